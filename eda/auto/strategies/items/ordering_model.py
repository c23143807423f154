"""The model of an ordering's value as tables of weights, on which moves are quickly screened."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import RANDOM_RANGE, kernel, random_at
from eda.surrogate.features import Encoder
from eda.surrogate.kernels import Hyperparameter, Kernel, Matern, Scaled, Sum
from eda.surrogate.orderings import Ordering, View
from eda.surrogate.process import GaussianProcess, Observations
from eda.surrogate.relevances import usual_relevances
from eda.surrogate.transforms import Scale, Warp
from problems.spaces.base import SearchSpace
from problems.spaces.items.orderings import REVERSE, SHIFT, SWAP
from problems.spaces.types import Row, Rows

#: The tables of weights: for an item and the next, for the last and the first, and by position.
NEXT, CLOSING, PLACE = range(3)


class Move(NamedTuple):
    """A family of moves: one of the space's kinds, over at most `reach` positions."""

    kind: int
    reach: int


class OrderingModel:
    """For the permutation in `span`. Its posterior mean is a sum over `cells` of the `tables`."""

    def __init__(self, space: SearchSpace, span: slice) -> None:
        n, self._span, self._ordering = span.stop - span.start, span, Ordering(span)
        self._encoder = Encoder(space, np.setdiff1d(space.free, np.arange(span.start, span.stop)))
        parts: list[Kernel] = [self._ordering]
        if len(self._encoder.columns):  # so that their effects are not put down to the order
            others = Matern(self._encoder.coordinate_owners, usual_relevances(self._encoder))
            parts.append(Scaled(others, Hyperparameter(-2, 2)))
        self._process = GaussianProcess(Sum(*parts, constant=10), Hyperparameter(-3, 3))
        self._theta, self._fits = np.zeros(self._process.size), 0
        self.tables = np.zeros((3, n, n))
        #: Each view's share of the variance, beside the noise.
        self.shares = np.zeros(len(View))

    def fit(self, rows: Rows, scores: np.ndarray) -> None:
        data = Observations(self._encoder(rows), Warp(scores, Scale.linear(scores)).targets)
        if self._fits % 4 == 0:
            self._theta = self._process.fit(data, self._theta, steps=5)
        self._fits += 1
        posterior, n = self._process.posterior(self._theta, data), self.tables.shape[1]
        weights = np.exp(posterior.values[self._ordering.log_variances])
        self.shares = weights / (weights.sum() + posterior.noise)
        counts = _tallies(rows[:, self._span].astype(np.int64), posterior.alpha)
        path, tour, tables = counts[NEXT], counts[NEXT] + counts[CLOSING], self.tables
        tables[CLOSING] = weights[View.TOUR] * (tour + tour.T) + weights[View.DIRECTED_TOUR] * tour
        tables[NEXT] = weights[View.PATH] * (path + path.T) + weights[View.DIRECTED_PATH] * path
        tables[NEXT] += tables[CLOSING]
        nearness = 3 - 3 * abs(np.arange(n)[:, None] - np.arange(n)) / n
        tables[PLACE] = weights[View.POSITIONS] * counts[PLACE]
        tables[PLACE] += weights[View.NEARBY_POSITIONS] * counts[PLACE] @ nearness


def cells(orders: Rows) -> np.ndarray:
    """For each order, the 2 n cells of the flattened tables whose sum is its value."""
    n = orders.shape[1]
    pairs = orders * n + np.roll(orders, -1, axis=1)
    pairs[:, -1] += CLOSING * n * n
    return np.hstack([pairs, PLACE * n * n + orders * n + np.arange(n)])


def _tallies(orders: Rows, amounts: np.ndarray) -> np.ndarray:
    n = orders.shape[1]
    return np.bincount(cells(orders).ravel(), amounts.repeat(2 * n), 3 * n * n).reshape(3, n, n)


def searched(
    order: Row, tables: np.ndarray, move: Move, tries: int, key: int, heat: float | None = None
) -> Row:
    """The best of `tries` moves from `order`, by the tables.

    With a `heat` the moves are of every kind and build on each other: an annealing from that
    temperature down to 0. It may then end where it began.
    """
    best = order.astype(np.int64)
    _search(best, tables, move.kind, move.reach, tries, key, -1.0 if heat is None else heat)
    return best


@kernel
def _search(
    best: np.ndarray, tables: np.ndarray, kind: int, reach: int, tries: int, key: int, heat: float
) -> None:
    n = len(best)
    here, tried = best.copy(), best.copy()
    value = record = -np.inf
    # An annealing first values the order as it stands.
    for t in range(0 if heat < 0 else -1, tries):
        length = 1 + random_at(key, 4 * t) % reach
        low = random_at(key, 4 * t + 1) % (n - length)
        high, draw = low + length, random_at(key, 4 * t + 2)
        move = kind if heat < 0 else draw // 2 % 6
        turn = min(move - SWAP, length) if move < SHIFT + 3 else 1 + draw // 12 % length
        turn = turn if draw % 2 else length + 1 - turn
        for i in range(n):
            source = i
            if t >= 0 and low <= i <= high:
                if move == REVERSE or (move == SWAP and (i - low) * (i - high) == 0):
                    source = low + high - i
                elif move != SWAP:
                    source = i + turn if i + turn <= high else i + turn - length - 1
            tried[i] = here[source]
        total = tables[CLOSING, tried[n - 1], tried[0]] + tables[PLACE, tried[n - 1], n - 1]
        for i in range(n - 1):
            total += tables[NEXT, tried[i], tried[i + 1]] + tables[PLACE, tried[i], i]
        if total > record:
            record = total
            for i in range(n):
                best[i] = tried[i]
        if heat >= 0:
            luck = np.log((random_at(key, 4 * t + 3) + 1) / RANDOM_RANGE)
            if total >= value + heat * (1 - t / tries) * luck:
                here, tried, value = tried, here, total
