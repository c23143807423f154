"""One pyramid for the whole front: each point climbs and is mixed in a direction of its own."""

from __future__ import annotations

from contextlib import suppress

from eda.auto import tuning
from eda.auto.front import Scalarisation
from eda.auto.points import UNUSABLE
from eda.auto.strategies.discrete.pyramid import PyramidMixing
from eda.auto.strategy import Moves


class FrontMixing(PyramidMixing):
    """The levels, and so the linkage, are shared by all directions."""

    def note_progress(self) -> None:
        """Mixing in a random direction pays far more often than it adds to the front."""

    def search(self) -> Moves[None]:
        archive, front, chance = self.archive, self.archive.front, self.random.random
        while True:
            is_end = chance() < tuning.END_CHANCE
            end = self.random.randrange(archive.objectives) if is_end else None
            scalarise = front.scalarisation(self.rng, is_sum=chance() < 1 / 2, end=end)
            start = self.random_point()
            if len(front) and chance() < 1 / 2:
                start = archive.point(front.ids[scalarise(front.values).argmax()]) or 0
            yield from self._scalarised(self._improve(start), scalarise)

    def _scalarised(self, moves: Moves[None], scalarise: Scalarisation) -> Moves[None]:
        archive, point = self.archive, next(moves)
        with suppress(StopIteration):
            while True:
                if UNUSABLE < (score := (yield point)) < -UNUSABLE:
                    score = float(scalarise(archive.values[archive.ids[archive.key(point)]]))
                point = moves.send(score)
