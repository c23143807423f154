"""All that a search knows: the points paid for, their outcomes, and the points under way."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from math import inf, sqrt

import numpy as np

from eda.auto import tuning
from eda.auto.front import Front
from eda.auto.points import FAILED, UNUSABLE, Codec, score_of
from eda.core.population import Population
from eda.core.task import Task
from eda.surrogate import DESIGN_POINTS
from problems.spaces.types import Mask, Row, Rows

#: Points are numbered in the order of their first outcomes.
Ids = Sequence[int] | np.ndarray


class Archive:
    """Strategies read it, and only the scheduler writes it. Higher values are better.

    A point that was evaluated more than once holds its mean. It can be named by its id, by its row,
    or by the integer that `codec` packs the row into. Its *score* is its outcome as one number:
    with several objectives, their sum in units that the first points set.
    """

    def __init__(self, task: Task) -> None:
        self.codec = Codec(task.space)
        self.key = self.codec.key
        self.objectives = task.objectives
        #: The id under each key, and each id's score.
        self.ids: dict[int, int] = {}
        self.scores: list[float] = []
        #: The points that are being evaluated for the first time, by key.
        self.pending: dict[int, int] = {}
        #: The evaluations so far, repeats included.
        self.paid = 0
        self.best, self.best_point, self.best_score = 0, 0, -inf
        #: How many points were known when the best was found.
        self.improved_at = 0
        #: Good points from any strategy, for others to start from.
        self.promising: deque[int] = deque(maxlen=tuning.BACKLOG)
        #: Points that strategies believe in, and that the noise's race is to evaluate again.
        self.nominated: deque[int] = deque()
        #: Whether noise was declared or has been seen, and the variance of one score.
        self.is_noisy, self.noise_variance = task.noisy, 0.0
        self._may_race = task.may_repeat and task.objectives == 1
        #: How often each point is to be evaluated before its score is believed.
        self.least_repeats = 1
        #: With several objectives, their front, their weights in a score, and if those are final.
        self.front = Front(self.objectives)
        self.weights, self.is_scaled = np.ones(self.objectives), self.objectives == 1
        #: Whether the latest new point was the best so far, or a notable gain for the front.
        self.is_record = False
        #: By id, the mean of each point's `Population.quantities`, if it has any.
        self.quantities: dict[int, np.ndarray] = {}
        self._points: list[int | None] = []
        self._values = np.empty((0, self.objectives))
        self._violations, self._repeats = np.empty(0), np.empty(0, dtype=np.int64)
        self._room = self._capacity = max(16, tuning.MOST_ROW_BYTES // self.codec.length)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def values(self) -> np.ndarray:
        """Of shape (points, objectives); -inf where a point failed."""
        return self._values[: len(self)]

    @property
    def violations(self) -> np.ndarray:
        return self._violations[: len(self)]

    @property
    def repeats(self) -> np.ndarray:
        """How many values each mean is of."""
        return self._repeats[: len(self)]

    @property
    def failed(self) -> Mask:
        return self.violations == inf

    @property
    def is_raced(self) -> bool:
        """Whether a point must win a race of repeats to become the best."""
        return self.is_noisy and self._may_race

    @property
    def best_row(self) -> Row:
        return self.codec.row(self.best_point)

    @property
    def slack(self) -> float:
        """Differences in score up to this are put down to noise."""
        return tuning.TIE_ERRORS * sqrt(self.noise_variance / self.least_repeats)

    @property
    def kept(self) -> np.ndarray:
        """The ids whose rows are held: all, unless they would take hundreds of megabytes."""
        if len(self) <= self._capacity:
            return np.arange(len(self))
        return np.flatnonzero([point is not None for point in self._points])

    def point(self, i: int) -> int | None:
        return self._points[i]

    def rows(self, ids: Ids) -> Rows:
        """Of ids among those `kept`."""
        return self.codec.rows([self._points[i] or 0 for i in ids])

    def population(self, ids: Ids | None = None) -> Population:
        """A copy of these points, or of all that are `kept`."""
        ids = self.kept if ids is None else ids
        points = self.outcomes(self.rows(ids), ids)
        if self.quantities:
            unknown = next(iter(self.quantities.values())) * np.nan
            points.quantities = np.array([self.quantities.get(i, unknown) for i in ids])
        return points

    def outcomes(self, rows: Rows, ids: Ids) -> Population:
        """`rows` with the outcomes of `ids`, where -1 stands for a failure."""
        ids = np.asarray(ids, dtype=np.int64)
        values, violations = self._values[ids], self._violations[ids]
        if len(ids) and ids.min() < 0:
            values[ids < 0], violations[ids < 0] = -inf, inf
        return Population(rows, values[:, 0], violations, values if self.objectives > 1 else None)

    def pending_rows(self) -> Rows:
        return self.codec.rows(list(self.pending.values()))

    def find(self, row: Row) -> int | None:
        return self.ids.get(self.key(self.codec.pack(row)))

    def is_new(self, row: Row) -> bool:
        """Whether it is neither known nor pending."""
        return self.is_new_point(self.codec.pack(row))

    def is_new_point(self, point: int) -> bool:
        key = self.key(point)
        return key not in self.ids and key not in self.pending

    def knows(self, point: int) -> bool:
        return self.key(point) in self.ids

    def score(self, point: int, unknown: float = FAILED) -> float:
        i = self.ids.get(self.key(point))
        return unknown if i is None else self.scores[i]

    def nominate(self, row: Row) -> None:
        """Have a known row evaluated again, because it may be better than its values so far."""
        if (i := self.find(row)) is not None:
            self.nominated.append(i)

    def add(self, key: int, point: int, values: list[float], violation: float) -> int:
        """Enter a new point, and return its id."""
        i = self.ids[key] = len(self.scores)
        if i == len(self._repeats):
            self._grow()
        score = values[0] if self.objectives == 1 else self._sum(np.array(values))
        if violation or not UNUSABLE < score < -UNUSABLE:
            score, self._violations[i] = score_of(score, violation), violation
        if self.objectives > 1:
            self._values[i] = values
        else:  # several times faster
            self._values[i, 0] = values[0]
        self.scores.append(score)
        self._points.append(point)
        # Under noise one value proves little, and the race names the best.
        self.is_record = score > self.best_score and not (
            self.is_raced and self.best_score > UNUSABLE
        )
        if self.is_record:
            self.crown(i)
        if self.objectives > 1 and score > UNUSABLE:
            self._enter_front(i)
        self._room -= 1
        if self._room < 0:
            self._drop_rows()
        return i

    def add_repeat(self, i: int, point: int, values: list[float], violation: float) -> None:
        """Average a known point's outcomes. A failure is left out, unless there is nothing else."""
        self.restore(i, point)
        if self._violations[i] == inf:
            self._values[i], self._violations[i] = values, violation
        elif violation < inf:
            self._repeats[i] += 1
            share = 1 / self._repeats[i]
            self._violations[i] += share * (violation - self._violations[i])
            if np.isfinite(values).all() and np.isfinite(self._values[i]).all():
                self._values[i] += share * np.array(values) - share * self._values[i]
        before, self.scores[i] = self.scores[i], self._score(i)
        if self.objectives > 1 and self.scores[i] != before:
            self._review_front()
        if i == self.best or (self.scores[i] > self.best_score and not self.is_raced):
            self.crown(i)

    def add_quantities(self, i: int, measured: np.ndarray) -> None:
        """After the evaluation's values have been added. A failure has none."""
        if np.isfinite(measured).all():
            mean = self.quantities.get(i, measured)
            self.quantities[i] = mean + (measured - mean) / self._repeats[i]

    def restore(self, i: int, point: int) -> None:
        """Hold a row again, in case it was dropped."""
        self._points[i] = point

    def crown(self, i: int) -> None:
        """Make a point the best."""
        if i != self.best:
            self.improved_at = len(self.scores)
        self.best, self.best_point, self.best_score = i, self._points[i] or 0, self.scores[i]

    def _score(self, i: int) -> float:
        values = self._values[i]
        value = float(values[0]) if self.objectives == 1 else self._sum(values)
        return score_of(value, float(self._violations[i]))

    def _sum(self, values: np.ndarray) -> float:
        return float(values @ self.weights) if np.abs(values).max() < tuning.LARGEST_VALUE else -inf

    def _usable(self, ids: np.ndarray) -> np.ndarray:
        is_finite = (np.abs(self._values[ids]) < tuning.LARGEST_VALUE).all(axis=1)
        return ids[is_finite & (self._violations[ids] == 0)]

    def _enter_front(self, i: int) -> None:
        if not self.is_scaled:
            self._rescale()
        self.is_record = self.front.offer(i, self._values[i])
        if self.is_record:
            self.improved_at = len(self.scores)

    def _rescale(self) -> None:
        usable = self._usable(self.kept)
        spread, size = np.ptp(self._values[usable], axis=0), np.abs(self._values[usable[0]])
        self.front.units = np.where(spread > 0, spread, np.where(size > 0, size, 1.0))
        # Roots of different degrees, so that no terms of two objectives cancel in the sum.
        self.weights = 2 ** (1 / np.arange(2, 2 + self.objectives)) / self.front.units
        self.is_scaled = len(usable) >= DESIGN_POINTS
        for i in usable.tolist():
            self.scores[i] = self._score(i)
        self.crown(max(usable.tolist(), key=self.scores.__getitem__))

    def _review_front(self) -> None:
        """A member's luck may have kept out others, which are mostly among the latest points."""
        ids = self._usable(np.union1d(self.front.ids, self.kept[-tuning.FRONT_SIZE :]))
        self.front.rebuild(ids, self._values[ids])

    def _grow(self) -> None:
        more = len(self) + 64
        self._values = np.pad(self._values, ((0, more), (0, 0)))
        self._violations = np.pad(self._violations, (0, more))
        self._repeats = np.pad(self._repeats, (0, more), constant_values=1)

    def _drop_rows(self) -> None:
        ranked = sorted(self.kept.tolist(), key=self.scores.__getitem__)
        self._room = len(ranked) // 2
        for i in set(ranked[: self._room]) - {self.best, *self.front.ids.tolist()}:
            self._points[i] = None
