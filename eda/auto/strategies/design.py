"""The first points of a search that no surrogate opens."""

from __future__ import annotations

from eda.auto.archive import Archive
from eda.auto.strategy import Strategy
from eda.core.task import Steps, Task
from eda.surrogate import DESIGN_POINTS


class LatinDesign(Strategy):
    """A Latin hypercube: points spread evenly along every variable."""

    max_searches, needs_a_point = 1, False

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        size = DESIGN_POINTS + min(task.space.n, 2 * DESIGN_POINTS)
        size = max(0, size - len(archive) - len(archive.pending))
        self._size = -(-size // self.width) * self.width

    def is_ready(self) -> bool:
        return self.spent < self._size

    def is_urgent(self) -> bool:
        return True

    def search(self) -> Steps[None]:
        yield self.task.space.design(self._size, self.task.first_rng)
        self._size = 0
