"""Which variables are each one's parents, and the merit rule that chooses them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import in_threads, kernel
from depnet.arrays.statistics import Associations


class Structure(NamedTuple):
    """The parents of variable i are `parents[starts[i]:starts[i + 1]]`. Cycles are allowed."""

    starts: np.ndarray
    parents: np.ndarray

    @staticmethod
    def from_lists(lists: Sequence[Sequence[int] | np.ndarray]) -> Structure:
        return Structure(*join(lists, np.int64))

    @property
    def children(self) -> np.ndarray:
        """The child of each entry of `parents`."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def parents_of(self, child: int) -> np.ndarray:
        return self.parents[self.starts[child] : self.starts[child + 1]]


def join(pieces: Sequence, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """Where each piece starts (and the last ends), and all of them as one flat array."""
    flat: list[np.ndarray] = [np.asarray(piece, dtype=dtype).ravel() for piece in pieces]
    return np.cumsum([0, *map(len, flat)]), np.concatenate([np.empty(0, dtype), *flat])


def merit_structure(
    found: Associations,
    sizes: np.ndarray,
    *,
    max_parents: int = 8,
    significance: float = 0.05,
    order: np.ndarray | None = None,
    start: Structure | None = None,
) -> Structure:
    """Choose each variable's parents greedily, as EDNA does (Gámez, Mateo and Puerta 2008).

    The next parent j of variable i has the highest I(i; j) - sum_p I(p; j) / (parents + 1),
    over the parents p so far. The paper gives no stopping rule. Ours: the merit must be
    positive, and j must pass a G-test of independence from i at the `significance` level.

    Ties go to the variable that comes first in `order`. The parents in `start` are considered
    before any other, and stay if they still qualify.
    """
    n = len(sizes)
    critical, size_class = _critical_values(tuple(sizes.tolist()), significance)
    order = np.arange(n) if order is None else order
    start = start or Structure(np.zeros(n + 1, dtype=np.int64), np.empty(0, dtype=np.int64))
    chosen = np.full((n, min(max_parents, n - 1)), -1)
    in_threads(
        lambda part, parts: _choose(
            *found, critical, size_class, order, *start, chosen, part, parts
        ),
        steps=n * n * 4,
    )
    is_parent, starts = chosen >= 0, np.zeros(n + 1, dtype=np.int64)
    is_parent.sum(axis=1).cumsum(out=starts[1:])
    return Structure(starts, chosen[is_parent])


@lru_cache(maxsize=1)
def _critical_values(sizes: tuple[int, ...], significance: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the G-test, for each pair of distinct sizes; and which of those each variable has."""
    from scipy.special import chdtri

    distinct, size_class = np.unique(sizes, return_inverse=True)
    return chdtri(np.maximum(np.outer(distinct - 1, distinct - 1), 1), significance), size_class


@kernel
def _choose(
    information: np.ndarray,
    support: np.ndarray,
    critical: np.ndarray,
    size_class: np.ndarray,
    order: np.ndarray,
    earlier_starts: np.ndarray,
    earlier_parents: np.ndarray,
    chosen: np.ndarray,
    part: int,
    parts: int,
) -> None:
    n = len(order)
    candidates, passes = np.empty(n + 1, dtype=np.uint32), np.empty(n, dtype=np.bool_)
    relevance, redundancy = np.empty(n), np.empty(n)
    for i in range(part, n, parts):
        # Read in sequence and kept without a branch, which few would pass.
        limits, count = critical[size_class[i]], 0
        for j in range(n):
            passes[j] = 2 * support[i, j] * information[i, j] > limits[np.uint64(size_class[j])]
        for j in order:
            candidates[count] = j
            count += passes[np.uint64(j)]
        for c in range(count):
            relevance[c], redundancy[c] = information[i, candidates[c]], 0.0
        taken, earlier = 0, earlier_starts[i]
        while taken < chosen.shape[1]:
            only = earlier_parents[earlier] if earlier < earlier_starts[i + 1] else -1
            earlier += 1
            best, best_merit, share = -1, 0.0, 1 / (taken + 1)
            for c in range(count):
                merit = relevance[c] - redundancy[c] * share
                if merit > best_merit and (only < 0 or candidates[c] == only):
                    best, best_merit = c, merit
            if best >= 0:
                chosen[i, taken] = candidates[best]
                taken += 1
                shared = information[candidates[best]]
                for c in range(count if taken < chosen.shape[1] else 0):
                    redundancy[c] += shared[candidates[c]]
                redundancy[best] = np.inf
            elif only < 0:
                break
