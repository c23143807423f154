"""Trees of blocks, in which solved blocks become the symbols of the level above."""

from functools import partial

import numpy as np

from problems.checks import whole_number
from problems.problem import Problem
from problems.spaces.arrays import Bits

_MAX_LEVELS = 20


def hiff(levels: int) -> Problem:
    """Hierarchical if-and-only-if on 2^L bits: each aligned block of equal bits adds its size."""
    n = 2 ** whole_number("levels", levels, least=0, most=_MAX_LEVELS)
    return Problem(f"hiff:{levels}", Bits(n), "max", _hiff, optimum=float((levels + 1) * n))


def htrap(order: int, levels: int) -> Problem:
    """Hierarchical trap on K^L bits: zeros and ones tie below the root, where ones win."""
    n = whole_number("order", order, least=2) ** whole_number("levels", levels, most=_MAX_LEVELS)
    name = f"htrap:{order}x{levels}"
    return Problem(name, Bits(n), "max", partial(_htrap, order), optimum=float(levels * n))


def _hiff(X: np.ndarray) -> np.ndarray:
    total = np.full(len(X), float(X.shape[1]))
    ones, size = X, 1
    while ones.shape[1] > 1:
        ones, size = ones[:, ::2] + ones[:, 1::2], size * 2
        total += size * ((ones == 0) | (ones == size)).sum(axis=1)
    return total


def _htrap(order: int, X: np.ndarray) -> np.ndarray:
    null = order + 1  # large enough to show in any sum that includes it
    total = np.zeros(len(X))
    symbols, size = X, 1
    while symbols.shape[1] > 1:
        ones = np.minimum(symbols.reshape(len(X), -1, order).sum(axis=2), null)
        size *= order
        low = 0.9 if ones.shape[1] == 1 else 1.0
        scores = np.append(low * np.linspace(1, 0, order), [1.0, 0.0])
        total += size * scores[ones].sum(axis=1)
        symbols = np.array([0, *[null] * (order - 1), 1, null])[ones]
    return total
