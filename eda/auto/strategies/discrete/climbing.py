"""The climb that opens a search."""

from itertools import cycle

from eda.auto.points import Moves
from eda.auto.strategy import Commons, Strategy


class Ascent(Strategy):
    """First-improvement hill climbing from the best point, shared by any number of lanes."""

    def __init__(self, commons: Commons) -> None:
        super().__init__(commons)
        self._moves = cycle(commons.shuffled_moves())
        self._from = commons.best
        self._failed: set[tuple[int, int]] = set()
        self._overtaken: list[tuple[int, int]] = []

    @property
    def finished(self) -> bool:
        return self._from == self.commons.best and len(self._failed) == len(self.commons.moves)

    def lane(self) -> Moves[None]:
        commons, codec = self.commons, self.commons.codec
        while True:
            point, score = commons.best, commons.best_score
            if point != self._from:
                self._from, self._failed = point, set()
            if self._overtaken:
                # Gains that lost to another lane's usually add up, so try them all at once.
                for mask, source in self._overtaken:
                    point ^= (point ^ source) & mask
                self._overtaken.clear()
                yield point
                continue
            variable, step = next(self._moves)
            neighbour = codec.shifted(point, variable, step)
            if (yield neighbour) <= score:
                if point == self._from:
                    self._failed.add((variable, step))
            elif neighbour != commons.best:
                self._overtaken.append((codec.mask(variable), neighbour))
