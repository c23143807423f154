"""One pyramid for the whole front: each point climbs and is mixed in a direction of its own."""

from __future__ import annotations

from contextlib import suppress

from eda.auto import tuning
from eda.auto.front import Aim
from eda.auto.points import UNUSABLE
from eda.auto.strategies.discrete.pyramid import PyramidMixing
from eda.auto.strategy import Moves


class FrontMixing(PyramidMixing):
    """The levels, and so the linkage, are shared by all directions."""

    success_memory = tuning.FRONT_SUCCESS_MEMORY

    def claim(self) -> float:
        for_mixing = tuning.FRONT_MIXING_SHARE * super().claim()
        return tuning.AIMING_CLAIM + tuning.FRONT_SUCCESS_CLAIM * self.success + for_mixing

    def lane(self) -> Moves[None]:
        archive, front, chance = self.archive, self.archive.front, self.random.random
        while True:
            is_end = chance() < tuning.END_CHANCE
            end = self.random.randrange(archive.objectives) if is_end else None
            aim = front.aim(self.rng, is_sum=chance() < 1 / 2, end=end)
            start = self.random_point()
            if len(front) and chance() < 1 / 2:
                start = archive.point(front.ids[aim(front.values).argmax()]) or 0
            yield from self._aimed(self._improve(start), aim)

    def _aimed(self, moves: Moves[None], aim: Aim) -> Moves[None]:
        archive, point = self.archive, next(moves)
        with suppress(StopIteration):
            while True:
                if UNUSABLE < (score := (yield point)) < -UNUSABLE:
                    score = float(aim(archive.values[archive.ids[archive.key(point)]]))
                point = moves.send(score)
