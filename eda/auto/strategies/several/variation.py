"""Children of the front's members. Each way of making them is a strategy, and earns its share."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import single_columns
from eda.auto.strategy import Strategy
from eda.core.task import Steps, Task
from problems.spaces.base import SearchSpace
from problems.spaces.types import Mask, Rows


class Variation(Strategy):
    """Half of the parents are the best in a random direction, and half are any members."""

    turn = tuning.LONG_TURN

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self.space, self.rng = task.space, task.rng

    def search(self) -> Steps[None]:
        archive = self.archive
        while True:
            if len(archive.front) > 2:
                yield self._children(self._parents())
            else:  # too few to learn from, or none that is feasible
                ids = self.rng.choice([archive.best, *archive.front.ids], tuning.LONG_TURN)
                yield self.space.mutate(archive.rows(ids), self.rng)

    @abstractmethod
    def _children(self, parents: np.ndarray) -> Rows:
        """One for each of these places in the front."""

    def _parents(self) -> np.ndarray:
        front, half = self.archive.front, tuning.LONG_TURN // 2
        directions = (front.scalarisation(self.rng, is_sum=False) for _ in range(half))
        leaders = [scalarise(front.values).argmax() for scalarise in directions]
        return np.append(leaders, self.rng.integers(len(front), size=tuning.LONG_TURN - half))

    def _mates(self, parents: np.ndarray) -> np.ndarray:
        """For each, another member: as likely the nearest ten on the front as the next ninety."""
        front = self.archive.front
        scaled = front.values / front.extent
        gaps = np.sum([np.abs(column - column[parents, None]) for column in scaled.T], axis=0)
        ranks = (len(front) ** self.rng.random(len(parents))).astype(int)
        return np.array([np.argpartition(g, r)[r] for g, r in zip(gaps, ranks, strict=True)])

    def _rows(self, members: np.ndarray) -> Rows:
        return self.archive.rows(self.archive.front.ids[members])


class FrontMutation(Variation):
    def _children(self, parents: np.ndarray) -> Rows:
        return self.space.mutate(self._rows(parents), self.rng)


class Crossover(Variation):
    def _children(self, parents: np.ndarray) -> Rows:
        return self.space.recombine(self._rows(parents), self._rows(self._mates(parents)), self.rng)


class DifferentialMutation(Variation):
    """Ordered variables move by the gap between two mates, and so along the best trade-offs."""

    @staticmethod
    def suits(task: Task) -> bool:
        return bool(_amounts(task.space).any())

    def _children(self, parents: np.ndarray) -> Rows:
        space, rng, rows = self.space, self.rng, self._rows(parents)
        a, b = (space.to_unit(self._rows(self._mates(parents))) for _ in range(2))
        places = space.to_unit(rows)
        is_between = rng.random((len(rows), 1)) < 0.5
        step = rng.uniform(*tuning.MATE_STEPS, is_between.shape) * (
            a - np.where(is_between, places, b)
        )
        moved = space.codes_at((places + step).clip(0, 1))
        return space.repair(np.where(_amounts(space), moved, rows), rng)


def _amounts(space: SearchSpace) -> Mask:
    return space.is_ordered & single_columns(space)
