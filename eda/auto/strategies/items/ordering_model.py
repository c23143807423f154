"""A model of an ordering's value: a weight for each adjacent pair, and for each item's position.

A tour is a sum over pairs, and an assignment or a schedule is nearly one over positions. Which of
these views holds is learned, as the weights of their kernels.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depnet.arrays.kernels import RANDOM_RANGE, kernel, random_at
from eda.auto.strategies.items.kernel_mix import KernelMix
from problems.spaces.items.orderings import REVERSE, SHIFT, SWAP
from problems.spaces.types import Row, Rows

#: The views, in the order of their kernels. A tour also counts the pair of its last and first item.
TOUR, DIRECTED_TOUR, PATH, DIRECTED_PATH, POSITIONS, NEARBY_POSITIONS = range(6)
#: The tables of weights: for an item and the next, for the last and the first, and by position.
NEXT, CLOSING, PLACE = range(3)


class Move(NamedTuple):
    """A family of moves: one of the space's kinds, over at most `reach` positions."""

    kind: int
    reach: int


class OrderingModel:
    def __init__(self, n: int) -> None:
        self.mix, self.tables = KernelMix(), np.zeros((3, n, n))

    def fit(self, orders: Rows, scores: np.ndarray, others: Sequence[np.ndarray]) -> None:
        """`others` are kernels for what else the scores depend on."""
        orders, n = orders.astype(np.int64), orders.shape[1]
        self.mix.fit([*likenesses(orders), *others], scores, steps=2)
        weights, counts = self.mix.weights / n, tallies(orders, self.mix.duals)
        closed = counts[NEXT] + counts[CLOSING]
        self.tables[CLOSING] = weights[TOUR] * (closed + closed.T) + weights[DIRECTED_TOUR] * closed
        self.tables[NEXT] = (
            self.tables[CLOSING]
            + weights[PATH] * (counts[NEXT] + counts[NEXT].T)
            + weights[DIRECTED_PATH] * counts[NEXT]
        )
        nearness = 3 - 3 * abs(np.arange(n)[:, None] - np.arange(n)) / n
        self.tables[PLACE] = weights[POSITIONS] * counts[PLACE]
        self.tables[PLACE] += weights[NEARBY_POSITIONS] * counts[PLACE] @ nearness


def cells(orders: Rows) -> np.ndarray:
    """For each order, the 2 n cells of the flattened tables whose sum is its value."""
    n = orders.shape[1]
    pairs = orders * n + np.roll(orders, -1, axis=1)
    pairs[:, -1] += CLOSING * n * n
    return np.hstack([pairs, PLACE * n * n + orders * n + np.arange(n)])


def tallies(orders: Rows, amounts: np.ndarray) -> np.ndarray:
    n = orders.shape[1]
    return np.bincount(cells(orders).ravel(), amounts.repeat(2 * n), 3 * n * n).reshape(3, n, n)


def likenesses(orders: Rows) -> np.ndarray:
    """Each view's kernel. Equal orders exceed unrelated ones by about 1."""
    places = orders.argsort(axis=1)
    after = np.take_along_axis(np.roll(orders, -1, axis=1), places, axis=1)
    before = np.take_along_axis(np.roll(orders, 1, axis=1), places, axis=1)
    found = np.empty((6, len(orders), len(orders)))
    _compare(*(a.astype(np.int16) for a in (places, after, before)), orders[:, [0, -1]], found)
    return found / orders.shape[1]


@kernel
def _compare(
    places: np.ndarray, after: np.ndarray, before: np.ndarray, ends: np.ndarray, found: np.ndarray
) -> None:
    count, n = places.shape
    for a in range(count):
        for b in range(count):
            along = against = same = gaps = 0
            for item in range(n):
                along += after[a, item] == after[b, item]
                against += after[a, item] == before[b, item]
                same += places[a, item] == places[b, item]
                gaps += abs(places[a, item] - places[b, item])
            found[TOUR, a, b], found[DIRECTED_TOUR, a, b] = along + against, along
            found[POSITIONS, a, b], found[NEARBY_POSITIONS, a, b] = same, 3 * (n - gaps / n)
            # A path lacks the closing pair of either tour.
            first, last, other_first, other_last = ends[a, 0], ends[a, 1], ends[b, 0], ends[b, 1]
            along -= (after[b, last] == first) + (after[a, other_last] == other_first)
            along += first == other_first and last == other_last
            against -= (before[b, last] == first) + (before[a, other_last] == other_first)
            against += first == other_last and last == other_first
            found[PATH, a, b], found[DIRECTED_PATH, a, b] = along + against, along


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
