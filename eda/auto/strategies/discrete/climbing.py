"""The climb that opens a search."""

from itertools import cycle

from eda.auto.archive import Archive
from eda.auto.strategy import DiscreteStrategy, Moves
from eda.core.task import Task


class Climb(DiscreteStrategy):
    """First-improvement hill climbing from the best point, shared by any number of searches.

    It rests under noise, where every step would need confirming.
    """

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        #: The local optimum, once it is reached. All its neighbours are then in the archive.
        self.local_optimum: int | None = None
        self._changes = cycle(self.shuffled_changes())
        self._from: int | None = None
        self._failed: set[tuple[int, int]] = set()
        self._overtaken: list[tuple[int, int]] = []

    def is_ready(self) -> bool:
        return self.local_optimum is None and not self.archive.is_noisy

    def is_urgent(self) -> bool:
        return True

    def search(self) -> Moves[None]:
        archive, codec = self.archive, self.codec
        while self.is_ready():
            point, score = archive.best_point, archive.best_score
            if point != self._from:
                self._from, self._failed = point, set()
            if len(self._failed) == len(codec.changes):
                self.local_optimum = point
                archive.promising.appendleft(point)
            elif self._overtaken:
                # Gains that lost to another search's usually add up, so try them all at once.
                for mask, source in self._overtaken:
                    point ^= (point ^ source) & mask
                self._overtaken.clear()
                yield point
            else:
                variable, step = next(self._changes)
                neighbour = codec.shifted(point, variable, step)
                if (yield neighbour) <= score:
                    if point == self._from:
                        self._failed.add((variable, step))
                elif neighbour != archive.best_point:
                    self._overtaken.append((codec.mask(variable), neighbour))
