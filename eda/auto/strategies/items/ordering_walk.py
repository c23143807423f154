"""A walk among orderings, whose moves are screened by a model and chosen by their record."""

from __future__ import annotations

from math import inf

import numpy as np

from depnet.arrays.kernels import random_key
from depnet.gaussian import one_blas_thread
from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import UNUSABLE
from eda.auto.strategies.items.group import GroupStrategy
from eda.auto.strategies.items.ordering_model import Move, OrderingModel, searched
from eda.core.task import Steps, Task
from problems.spaces.items import Permutation, orderings
from problems.spaces.types import Row

_TRIES_FOR_A_NEW_ROW = 8


class _Arms:
    """Options, each drawn in proportion to what it has lately gained."""

    def __init__(self, count: int) -> None:
        self._gains, self._uses = np.full(count, 0.5), np.ones(count)

    def draw(self, rng: np.random.Generator) -> int:
        rates = ((self._gains + 0.05) / (self._uses + 0.5)) ** 2
        chances = (rates + tuning.LEAST_ARM_SHARE * rates.mean()).cumsum()
        return int(chances.searchsorted(rng.random() * chances[-1]))

    def reward(self, arm: int, gain: float) -> None:
        self._gains *= 1 - 1 / tuning.ARM_MEMORY
        self._uses *= 1 - 1 / tuning.ARM_MEMORY
        self._gains[arm] += gain
        self._uses[arm] += 1


class OrderingWalk(GroupStrategy):
    """Takes any move that is no worse, and the least bad one if there has been none for long.

    No row is tried twice, which keeps it from falling straight back. Its searches share a walk.
    """

    def __init__(self, archive: Archive, task: Task, span: slice, group: Permutation) -> None:
        super().__init__(archive, task, span, group)
        n = group.n
        self.model = OrderingModel(task.space, span) if n <= tuning.MOST_MODELLED_ITEMS else None
        near = max(2, min(n // 5, 10))
        self._moves = [Move(kind, reach) for kind in range(5) for reach in (near, n - 1)]
        self._kinds, self._efforts = _Arms(len(self._moves)), _Arms(len(tuning.SCREENED) + 1)
        self._patience = max(8, round(tuning.WALK_PATIENCE * n * n))
        self._fitted_at, self._best_seen, self._typical_gain = 0, -1, 0.0
        self._stalled = self._detours = 0

    def search(self) -> Steps[None]:
        while True:
            self._follow_the_best()
            self._refit()
            kind, effort = self._kinds.draw(self.rng), self._efforts.draw(self.rng)
            before, row = self._score, self._step(self._moves[kind], effort)
            yield row[None]
            score = self.score(row)
            gain = self._relative(score, before)
            self._efforts.reward(effort, gain)
            if effort < len(tuning.SCREENED):
                self._kinds.reward(kind, gain)
            self._consider(row, score)

    def _follow_the_best(self) -> None:
        archive = self.archive
        if archive.best != self._best_seen:
            self._best_seen, self._detours = archive.best, 0
            self._go(archive.best_row, archive.best_score)

    def _go(self, row: Row, score: float) -> None:
        self._here, self._score, self._stalled = row, score, 0
        self._fallback: tuple[Row, float] = row, -inf

    def _consider(self, row: Row, score: float) -> None:
        if self.archive.is_noisy and self._score > -inf:
            self._score = self.score(self._here)
        stalled = self._stalled + 1
        if score >= self._score and (row != self._here).any():
            fallback, is_level = self._fallback, score == self._score
            self._go(row, score)
            if is_level:  # a tour has many ways to be written, and wandering among them is no gain
                self._stalled, self._fallback = stalled, fallback
        else:
            self._stalled = stalled
            if self._fallback[1] < score < self._score:
                self._fallback = row, score
        if self._stalled >= self._patience:
            self._detours += 1
            if self._detours % tuning.DETOURS and self._fallback[1] > UNUSABLE:
                self._go(*self._fallback)
            else:
                shaken = self.group.mutate(
                    self.archive.best_row[None, self.span], self.rng, shares=tuning.SHAKE
                )
                self._go(self.placed(self.archive.best_row, shaken)[0], -inf)

    def _step(self, move: Move, effort: int) -> Row:
        """A new allowed row near the walk, by less and less of the model's advice."""
        order, space = self._here[self.span], self.task.space
        tries = tuning.SCREENED[min(effort, len(tuning.SCREENED) - 1)]
        for attempt in range(_TRIES_FOR_A_NEW_ROW):
            if not self.model:
                found = orderings.moved(
                    order[None], *orderings.random_moves(len(order), 1, self.rng)
                )[0]
            elif effort == len(tuning.SCREENED) and not attempt:
                length = int(len(order) * 2 ** self.rng.uniform(0, 5))
                found = searched(order, self.model.tables, move, length, random_key(self.rng), 0.0)
            else:
                found = searched(order, self.model.tables, move, tries, random_key(self.rng))
                tries = max(1, tries // 2)
            rows = self.placed(self._here, found[None])
            if self.archive.is_new(rows[0]) and space.allowed(rows)[0]:
                return rows[0]
            if attempt > 3:
                move = self._moves[self.rng.integers(len(self._moves))]
        return space.mutate(self._here[None], self.rng)[0]

    def _relative(self, score: float, before: float) -> float:
        """A gain as a multiple of the usual one, which shrinks as the search goes on."""
        if score <= before or before == -inf:
            return 0.0
        if before <= UNUSABLE or score >= -UNUSABLE:
            return 1.0
        gain = score - before
        self._typical_gain += (gain - self._typical_gain) * (0.2 if self._typical_gain else 1)
        return gain / self._typical_gain

    def _refit(self) -> None:
        known = len(self.archive)
        if self.model and known - self._fitted_at > min(known // 40, tuning.LONGEST_UNFITTED):
            self._fitted_at = known
            rows, scores = self.evidence(self.archive.kept[-tuning.ORDERINGS_FITTED :])
            if len(rows) > 3:
                with self.task.phase("surrogate"), one_blas_thread():
                    self.model.fit(rows, scores)
