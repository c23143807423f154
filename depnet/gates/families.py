"""One variable and its parents as a regression problem, for the gates that fit them jointly."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from depnet.arrays.kernels import in_threads, kernel
from depnet.arrays.statistics import MISSING, Data

T = TypeVar("T")

# A regression reads a random subset of the rows if its matrices would have more cells than this.
FIT_CELLS = 16_000_000
SEARCH_CELLS = 3_000_000


class SearchLimits(NamedTuple):
    """What a search for parents must respect."""

    max_parents: int
    significance: float


# Given a variable and its candidate parents, returns the chosen ones.
Search = Callable[[Data, int, np.ndarray, SearchLimits], np.ndarray]


class Family(NamedTuple):
    """The distinct rows in which the child is known."""

    child: np.ndarray  # (rows,)
    parents: np.ndarray  # (parents, rows); MISSING for an empty cell
    weights: np.ndarray  # (rows,) how often each occurs
    owners: np.ndarray  # (indicators,) the parent, by position, that each indicator tests
    tested: np.ndarray  # (indicators,) and the state; a binary parent needs only state 1

    def indicators(self) -> np.ndarray:
        """(rows, indicators) of 0 and 1, with NaN where the parent is missing."""
        cells = self.parents[self.owners]
        flags = (cells == self.tested[:, None]).astype(np.float32)
        flags[cells == MISSING] = np.nan
        return flags.T


def family(data: Data, child: int, parents: np.ndarray, max_cells: int) -> Family:
    states = [np.arange(size == 2, size) for size in data.sizes[parents]]
    owners = np.repeat(np.arange(len(parents)), [len(s) for s in states])
    tested = np.concatenate([np.empty(0, dtype=np.int16), *states]).astype(np.int16)
    members, rows = np.append(parents, child), np.flatnonzero(data.columns[child] != MISSING)
    most = max_cells // (len(owners) + data.sizes[child])
    if len(rows) > most and np.log(data.sizes[members]).sum() > np.log(most):
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    first, weights = _distinct(data.columns, members, rows)
    cells = data.columns[np.ix_(members, first)]
    return Family(cells[-1], cells[:-1], weights, owners, tested)


@kernel
def _distinct(
    columns: np.ndarray, members: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct combination, and its count. Groups split column by column."""
    groups, count = np.zeros(len(rows), dtype=np.int64), 1
    for member in members:
        column, radix = columns[member], columns[member].max() + 2
        renamed, count = np.full(count * radix, -1, dtype=np.int32), 0
        for r in range(len(rows)):
            cell = groups[r] * radix + column[rows[r]] + 1
            if renamed[cell] < 0:
                renamed[cell] = count
                count += 1
            groups[r] = renamed[cell]
    first, weights = np.zeros(count, dtype=np.int64), np.zeros(count)
    for r in range(len(rows) - 1, -1, -1):
        first[groups[r]] = rows[r]
        weights[groups[r]] += 1
    return first, weights


@cache
def _native_pools() -> ThreadpoolController:
    """Found once, after scikit-learn has loaded its libraries, since looking takes 8 ms."""
    return ThreadpoolController()


def for_each_variable(work: Callable[[int], T], data: Data) -> list[T]:
    """`work(i)` for every variable, in threads. Each has one BLAS thread, so results repeat."""
    from sklearn.exceptions import ConvergenceWarning

    n, results = len(data.sizes), {}

    def share(part: int, parts: int) -> None:
        for i in range(part, n, parts):
            results[i] = work(i)

    with _native_pools().limit(limits=1), warnings.catch_warnings():
        # A fit that stops at its iteration limit is already closer than the data can tell.
        warnings.simplefilter("ignore", ConvergenceWarning)
        in_threads(share, steps=n * data.columns.size / 10)
    return [results[i] for i in range(n)]
