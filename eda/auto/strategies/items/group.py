"""What the strategies for one subset or permutation share."""

from __future__ import annotations

import numpy as np

from eda.auto.archive import Archive
from eda.auto.points import UNUSABLE
from eda.auto.strategy import Strategy
from eda.core.task import Task
from problems.spaces.items import ItemSpace
from problems.spaces.types import Row, Rows


class GroupStrategy(Strategy):
    """Changes the columns in `span`, which hold `group`, and leaves the others as it finds them."""

    def __init__(self, archive: Archive, task: Task, span: slice, group: ItemSpace) -> None:
        super().__init__(archive, task)
        self.span, self.group, self.rng = span, group, task.rng
        self._others = np.setdiff1d(task.space.free, np.arange(span.start, span.stop))
        self._active_at = -1, True

    def is_ready(self) -> bool:
        """It rests while the group is no part of the best point."""
        archive = self.archive
        if self._others.size and self._active_at[0] != archive.best:
            self._active_at = archive.best, bool(self.is_active(archive.best_row[None])[0])
        return self._active_at[1]

    def is_active(self, rows: Rows) -> np.ndarray:
        return self.task.space.active(rows)[:, self.span.start]

    def placed(self, row: Row, values: Rows) -> Rows:
        """Copies of `row`, each with one of the group's `values`."""
        rows = np.tile(row, (len(values), 1))
        rows[:, self.span] = values
        return self.task.space.canonical(rows) if self._others.size else rows

    def score(self, row: Row) -> float:
        return self.archive.score(self.archive.codec.pack(row))

    def evidence(self, ids: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The rows and scores of those points that say something about the group."""
        rows, scores = self.archive.rows(ids), np.array([self.archive.scores[i] for i in ids])
        usable = (abs(scores) < -UNUSABLE) & self.is_active(rows)
        return rows[usable], scores[usable]
