"""A point that nobody has tried, for when the strategies can think of none."""

from __future__ import annotations

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.core.task import Task
from problems.spaces.types import Rows


class Unseen:
    """Draws at random while that finds new points, and then goes through the rest in order."""

    def __init__(self, archive: Archive, task: Task) -> None:
        self._archive, self._task, self._space = archive, task, task.space
        self._count = task.space.count if task.space.is_plain else np.inf
        self._listed: list[int] | None = None
        self._next = 0

    @property
    def is_exhausted(self) -> bool:
        """Whether all points are known. Under rules, only `point` can find that out."""
        return len(self._archive.ids) >= self._count

    @property
    def are_all_taken(self) -> bool:
        """Whether all points are known or pending."""
        return len(self._archive.ids) + len(self._archive.pending) >= self._count

    def point(self) -> int | None:
        """None if all are known or pending, or, in a space too large to list, seem to be."""
        archive, space = self._archive, self._space
        if self.are_all_taken:
            return None
        rng = self._task.rng if len(archive) else self._task.first_rng
        if (point := self._first_new(space.sample(1, rng))) is not None:
            return point
        self._listed = self._listed or self._list()
        if self._listed is not None:
            return self._next_listed(self._listed)
        for doublings in range(tuning.UNSEEN_ROUNDS):
            drawn = space.sample(2**doublings, rng)
            if (point := self._first_new(np.vstack([drawn, space.mutate(drawn, rng)]))) is not None:
                return point
        return None

    def _list(self) -> list[int] | None:
        most = max(tuning.MOST_LISTED_CODES // self._space.n, 4 * len(self._archive))
        rows = self._space.every_row(most)
        if rows is None:
            return None
        return self._archive.codec.points(self._task.rng.permutation(rows))

    def _next_listed(self, points: list[int]) -> int | None:
        # Round and round, because a point that was passed over as pending may be cancelled.
        for _ in points:
            self._next = (self._next + 1) % len(points)
            if self._archive.is_new_point(points[self._next]):
                return points[self._next]
        return None

    def _first_new(self, rows: Rows) -> int | None:
        return next(filter(self._archive.is_new_point, self._archive.codec.points(rows)), None)
