"""The first points of a search, and the check for noise that nobody declared."""

from __future__ import annotations

from math import inf

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import UNUSABLE
from eda.auto.strategy import FIRST, Strategy
from eda.core.task import Steps, Task
from problems.spaces.types import Row


class LatinDesign(Strategy):
    """Points spread evenly along every variable."""

    most_lanes, needs_a_point = 1, False

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        size = min(tuning.DESIGN_POINTS + task.space.n, tuning.MOST_DESIGN_POINTS)
        size = max(0, size - len(archive) - len(archive.pending))
        self._size = -(-size // self.width) * self.width

    def claim(self) -> float:
        return FIRST if self.spent < self._size else 0.0

    def lane(self) -> Steps[None]:
        yield self.task.space.design(self._size, self.task.first_rng)
        self._size = 0


class NoiseCheck(Strategy):
    """Has the best point evaluated once more, a few times in a run.

    Where it can, it first tries a twin of the point, so that an exact objective sees no repeat.
    """

    most_lanes = 1

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self._checks = [inf, *(len(archive) + at for at in reversed(tuning.NOISE_CHECKS))]

    def claim(self) -> float:
        archive = self.archive
        return FIRST if len(archive) >= self._checks[-1] and not archive.is_noisy else 0.0

    def lane(self) -> Steps[None]:
        archive, row, score = self.archive, self.archive.best_row, self.archive.best_score
        if abs(score) < -UNUSABLE:
            usable = np.array([each for each in archive.scores if abs(each) < -UNUSABLE])
            if (twin := self._twin(row)) is not None:
                yield twin[None]
                change = abs(archive.score(archive.codec.pack(twin), score) - score)
                is_suspect = change > tuning.SUSPICIOUS_CHANGE * (score - np.median(usable))
            else:
                is_suspect = self._is_worth_a_blind_repeat(usable)
            if is_suspect:
                archive.nominate(row)
        self._checks.pop()

    def _is_worth_a_blind_repeat(self, scores: np.ndarray) -> bool:
        """Conditions, rules and items promise no repeat, as does a grid in a short run."""
        space = self.task.space
        is_short = self.archive.paid < tuning.NOISE_CHECKS[1]
        if not space.is_plain or (is_short and space.is_ordered.any()):
            return False
        # Ties show that a named space's objective is exact, or as good as exact.
        return not hasattr(space, "variables") or len(np.unique(scores)) == len(scores)

    def _twin(self, row: Row) -> Row | None:
        """The row with its reals nudged towards the middle; None if it has none."""
        space = self.task.space
        is_real = (space.sizes == inf) & space.active(row[None])[0]
        if not is_real.any():
            return None
        inward = np.where(2 * row > space.low + space.high, -1, 1) * is_real
        return row + inward * tuning.NUDGE * (space.high - space.low)
