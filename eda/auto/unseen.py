"""A point that nobody has tried, for when the strategies can think of none."""

from __future__ import annotations

from math import inf, prod

import numpy as np

from eda.auto.archive import Archive
from eda.core.task import Task


class Unseen:
    """Draws at random. In a finite space a known draw is replaced by the next point in order."""

    def __init__(self, archive: Archive, task: Task) -> None:
        self._archive, self._task = archive, task
        sizes = archive.codec.sizes or [v.size for v in getattr(task.space, "variables", [])]
        self._sizes = sizes if sizes and max(sizes) < inf else []
        # No run can exhaust a larger space, so the exact count does not matter.
        self._count = prod([size for size in sizes if size > 1][:64]) if self._sizes else inf
        self._enumerated = 0

    @property
    def is_exhausted(self) -> bool:
        return len(self._archive.ids) >= self._count

    def point(self) -> int | None:
        archive, task = self._archive, self._task
        if len(archive.ids) + len(archive.pending) >= self._count:
            return None
        row = task.space.sample(1, task.rng if len(archive) else task.first_rng)[0]
        for _ in range(int(self._count) if self._sizes else 100):
            if archive.is_new(row):
                return archive.codec.pack(row)
            row = self._next_in_order() if self._sizes else task.space.sample(1, task.rng)[0]
        return archive.codec.pack(row) if archive.is_new(row) else None

    def _next_in_order(self) -> np.ndarray:
        number, row = self._enumerated, np.empty(len(self._sizes))
        for i, size in enumerate(self._sizes):
            number, row[i] = divmod(number, int(size))
        self._enumerated += 1
        return row
