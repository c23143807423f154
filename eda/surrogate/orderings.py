"""A kernel for permutations: a weight for each adjacent pair, and for each item's position.

A tour is a sum over pairs, and an assignment or a schedule is nearly one over positions. Which of
these views holds is learned, as the variances of their kernels.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from depnet.arrays.kernels import kernel
from eda.surrogate.features import Features
from eda.surrogate.kernels import Backward, Gradients, Hyperparameter, Kernel, Values
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows


class View(IntEnum):
    """A tour, unlike a path, also counts the pair of its last and first item."""

    TOUR, DIRECTED_TOUR, PATH, DIRECTED_PATH, POSITIONS, NEARBY_POSITIONS = range(6)


class Ordering(Kernel):
    """For the permutation in the columns of `span`."""

    def __init__(self, span: slice) -> None:
        self._span = span
        self.log_variances = Hyperparameter(np.full(len(View), -2.0), sd=2.0)
        self.hyperparameters = [self.log_variances]
        self._latest: tuple[Features | None, np.ndarray] = None, np.empty(0)

    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        views = self._among(X) if X is Z else self._views(X.rows, Z.rows)
        return np.tensordot(np.exp(values[self.log_variances]), views, 1)

    def diagonal(self, values: Values, X: Features) -> float:
        own = self._views(X.rows[:1], X.rows[:1]).ravel()  # alike for every order
        return float(np.exp(values[self.log_variances]) @ own)

    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        def backward(by_K: np.ndarray) -> Gradients:
            by_variance = self._among(X).reshape(len(View), -1) @ by_K.ravel()
            yield self.log_variances, np.exp(values[self.log_variances]) * by_variance

        return self(values, X, X), backward

    def _among(self, X: Features) -> np.ndarray:
        """Kept, since a fit asks for the same points many times."""
        if self._latest[0] is not X:
            self._latest = X, self._views(X.rows, X.rows)
        return self._latest[1]

    def _views(self, these: Rows, those: Rows) -> np.ndarray:
        """Each view's kernel. Equal orders exceed unrelated ones by about 1."""
        views = np.empty((len(View), len(these), len(those)))
        _compare(*_by_item(these[:, self._span]), *_by_item(those[:, self._span]), views)
        return views


def ordering_kernels(space: SearchSpace) -> list[Ordering]:
    return [Ordering(span) for span, group in space.groups if group.kind == "permutation"]


def _by_item(orders: Rows) -> tuple[np.ndarray, ...]:
    """Each item's position, the item after it and the one before it; and the two ends."""
    orders, positions = orders.astype(np.int16), orders.argsort(axis=1)
    after, before = (np.take_along_axis(np.roll(orders, k, 1), positions, 1) for k in (-1, 1))
    parts = positions.astype(np.int16), after, before, orders[:, [0, -1]]
    return tuple(map(np.ascontiguousarray, parts))


@kernel
def _compare(
    positions: np.ndarray,
    after: np.ndarray,
    before: np.ndarray,
    ends: np.ndarray,
    other_positions: np.ndarray,
    other_after: np.ndarray,
    other_before: np.ndarray,
    other_ends: np.ndarray,
    views: np.ndarray,
) -> None:
    n = positions.shape[1]
    for a in range(len(positions)):
        for b in range(len(other_positions)):
            along = against = same = gaps = 0
            for item in range(n):
                along += after[a, item] == other_after[b, item]
                against += after[a, item] == other_before[b, item]
                same += positions[a, item] == other_positions[b, item]
                gaps += abs(positions[a, item] - other_positions[b, item])
            tour, directed_tour = along + against, along
            # A path lacks the closing pair of either tour.
            first, last = ends[a, 0], ends[a, 1]
            other_first, other_last = other_ends[b, 0], other_ends[b, 1]
            along -= (other_after[b, last] == first) + (after[a, other_last] == other_first)
            along += first == other_first and last == other_last
            against -= (other_before[b, last] == first) + (before[a, other_last] == other_first)
            against += first == other_last and last == other_first
            counts = tour, directed_tour, along + against, along, same
            for view, count in enumerate(counts):  # in the order of `View`
                views[view, a, b] = count / n
            views[len(counts), a, b] = 3 - 3 * gaps / n**2
