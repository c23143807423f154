"""QAPLIB files: a size n, then the matrices A and B."""

from functools import partial

import numpy as np

from problems.formats.source import InstanceText
from problems.problem import Problem
from problems.spaces.items import MAX_ITEMS, Permutation

#: Some copies put the best known cost, and perhaps a bound, on the line of the size.
_MOST_IN_HEADER = 3


def read_qaplib(source: InstanceText) -> Problem:
    """QAPLIB quadratic assignment: minimise the sum of A[i, j] * B[x[i], x[j]]."""
    source.require_plain_numbers()
    numbers, line = source.numbers, source.first_line
    n = source.count("facilities", numbers[0], line, least=1, most=MAX_ITEMS)
    if not fits_qaplib(source):
        if len(numbers) == n + 2:
            raise source.error("this is a solution (n, its cost, an ordering), not an instance.")
        source.require_count("numbers in two matrices", 2 * n * n, len(numbers) - 1, line)
    a, b = numbers[-2 * n * n :].reshape(2, n, n)
    first = np.arange(n * n) + len(numbers) - 2 * n * n
    if not (b % 1).any():
        source.require_exact(first, times=np.abs(b).max())
    return Problem(source.path.name, Permutation(n), "min", partial(_costs, a, b))


def fits_qaplib(source: InstanceText) -> bool:
    if not len(source.numbers):
        return False
    header = len(source.numbers) - 2 * source.numbers[0] ** 2
    return bool(header == 1 or header == source.row_widths[0] <= _MOST_IN_HEADER)


def _costs(a: np.ndarray, b: np.ndarray, orders: np.ndarray) -> np.ndarray:
    return np.array([np.vdot(a, b[order][:, order]) for order in orders])
