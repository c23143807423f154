"""Tabu search that mostly tries the moves that looked good when they were last tried."""

from dataclasses import dataclass

import numpy as np

from eda.auto.commons import Commons, Strategy
from eda.auto.points import Moves

_LIKELY = 0.13  # the share of moves tried in each pass for looking best
_REFRESHED = 0.07  # and the share tried for having waited longest
_PATIENCE = 40  # passes spent below the best score before going back to it
_TENURE = (2, 4)  # passes for which a step downhill may not be undone


@dataclass
class _Walker:
    point: int
    score: float
    record: float
    gains: np.ndarray  # of each move, when it was last tried
    tried_at: np.ndarray
    free_at: list[int]  # the pass from which each variable may change again
    passes: int = 0
    last_at_record: int = 0


class Walk(Strategy):
    """Crosses plateaus and shallow valleys near the best point, at a fraction of a climb's cost."""

    def __init__(self, commons: Commons) -> None:
        super().__init__(commons)
        self._spent_at_last_success = 0

    def claim(self) -> float:
        idle = (self.spent - self._spent_at_last_success) / (1 + len(self.commons.moves))
        return 0.05 + (1.5 + 5 * self.lead) / (1 + idle / 10) ** 2

    def lane(self) -> Moves[None]:
        commons = self.commons
        while True:
            walker = self._at_best()
            while (
                commons.best_score <= walker.record + commons.slack
                and walker.passes < walker.last_at_record + _PATIENCE
            ):
                yield from self._pass(walker)
            yield walker.point

    def _at_best(self) -> _Walker:
        """A walker that knows what memory does, and takes untried moves to be harmless."""
        commons, codec, score = self.commons, self.commons.codec, self.commons.best_score
        neighbours = (codec.shifted(commons.best, *move) for move in commons.moves)
        gains = np.array([commons.scores.get(codec.key(x), score) for x in neighbours]) - score
        return _Walker(commons.best, score, score, gains, np.zeros(len(gains)), [0] * codec.n)

    def _moves_to_try(self, walker: _Walker) -> list[int]:
        likely, refreshed = (int(share * len(walker.gains)) + 2 for share in (_LIKELY, _REFRESHED))
        order = self.commons.rng.permutation(len(walker.gains))
        order = order[np.argsort(-walker.gains[order], kind="stable")]
        waiting = order[likely:][np.argsort(walker.tried_at[order[likely:]], kind="stable")]
        chosen = np.concatenate([order[:likely], waiting[:refreshed]])
        walker.tried_at[chosen] = walker.passes
        return chosen.tolist()

    def _pass(self, walker: _Walker) -> Moves[None]:
        """Take every move tried that does no harm or, failing that, the least harmful."""
        commons, start, least_bad = self.commons, walker.point, None
        walker.passes += 1
        for move in self._moves_to_try(walker):
            variable, step = commons.moves[move]
            if walker.free_at[variable] > walker.passes:
                continue
            neighbour = commons.codec.shifted(walker.point, variable, step)
            is_new = not commons.knows(neighbour)
            found = yield neighbour
            walker.gains[move] = gain = found - walker.score
            if gain > 0 or (gain == 0 and is_new):
                self._step(walker, move, neighbour, found)
                if is_new and found >= walker.record:
                    walker.record, walker.last_at_record = found, walker.passes
                    self._spent_at_last_success = self.spent
            elif least_bad is None or found > least_bad[2]:
                least_bad = move, neighbour, found
        if walker.point == start and least_bad:
            self._step(walker, *least_bad)
            variable = commons.moves[least_bad[0]][0]
            walker.free_at[variable] = walker.passes + commons.random.randint(*_TENURE)

    def _step(self, walker: _Walker, move: int, point: int, score: float) -> None:
        variable, step = self.commons.moves[move]
        way_back = move + self.commons.codec.sizes[variable] - 2 * step
        walker.gains[way_back] = walker.score - score
        walker.point, walker.score = point, score
