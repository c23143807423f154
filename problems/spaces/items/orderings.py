"""Moves on orderings, for many at once."""

import numpy as np

from problems.spaces.types import Rows

#: A move is between two positions. A shift takes the item at the first to the second; the longer
#: shifts take two or three items.
REVERSE, SWAP, SHIFT, SHIFT_TWO, SHIFT_THREE = range(5)
SIMPLE_KINDS = 3


def moved(rows: Rows, kind: np.ndarray, first: np.ndarray, second: np.ndarray) -> Rows:
    """The result of each move, on its own row or all on one."""
    at = np.arange(rows.shape[1])
    kind, first, second = kind[:, None], first[:, None], second[:, None]
    low, high = np.minimum(first, second), np.maximum(first, second)
    turn = np.minimum(kind - SWAP, high - low) * np.sign(second - first)
    source = np.where(kind < SHIFT, low + high - at, low + (at - low + turn) % (high - low + 1))
    touched = np.where(kind == SWAP, (at == low) | (at == high), (at >= low) & (at <= high))
    return np.take_along_axis(rows, np.where(touched, source, at), axis=1)


def random_moves(
    n: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Simple moves, each between two different positions."""
    first = rng.integers(n, size=count)
    second = (first + 1 + rng.integers(max(n - 1, 1), size=count)) % n
    return rng.integers(SIMPLE_KINDS, size=count), first, second


def crossed(these: Rows, those: Rows, rng: np.random.Generator) -> Rows:
    """A stretch of the first stays, as do the positions they share; the rest follow the second."""
    at = np.arange(these.shape[1])
    ends = np.sort(rng.integers(len(at) + 1, size=(len(these), 2)), axis=1)
    stays = (these == those) | ((at >= ends[:, :1]) & (at < ends[:, 1:]))
    placed = np.empty(these.shape, dtype=bool)
    np.put_along_axis(placed, these.astype(np.intp), stays, axis=1)
    children = these.copy()
    children[~stays] = those[~np.take_along_axis(placed, those.astype(np.intp), axis=1)]
    return children
