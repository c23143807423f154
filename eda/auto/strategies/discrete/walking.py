"""Tabu search that mostly tries the moves that looked good when they were last tried."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategy import DiscreteStrategy, Moves
from eda.core.task import Task


class _Phase(NamedTuple):
    likely: float  # the share of moves tried in each pass for looking best
    refreshed: float  # and the share tried for having waited longest
    tenure: int  # the most passes for which a step downhill may not be undone
    patience: int  # passes spent below the best score before going back to it


@dataclass
class _Walker:
    phase: _Phase
    point: int
    score: float
    record: float
    gains: np.ndarray  # of each move, when it was last tried
    tried_at: np.ndarray
    free_at: list[int]  # the pass from which each variable may change again
    passes: int = 0
    last_at_record: int = 0


class TabuWalk(DiscreteStrategy):
    """Crosses plateaus and shallow valleys near the best point, at a fraction of a climb's cost."""

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        #: When it last matched the best score, and the variables that such ties have moved.
        self._matched_at = self._drifted = 0

    def search(self) -> Moves[None]:
        while True:
            walker = self._at_best()
            while (
                self.archive.best_score <= walker.record + self.archive.slack
                and walker.passes < walker.last_at_record + walker.phase.patience
            ):
                yield from self._pass(walker)
            yield walker.point

    def _at_best(self) -> _Walker:
        """A walker that knows what the archive does, and takes untried moves to be harmless."""
        codec, score = self.codec, self.archive.best_score
        neighbours = (codec.shifted(self.archive.best_point, *move) for move in self.codec.changes)
        gains = np.array([self.archive.score(x, score) for x in neighbours]) - score
        is_stuck = self.spent - self._matched_at > tuning.STUCK_SWEEPS * len(gains)
        phase = _Phase(*(tuning.DIVERSIFYING if is_stuck else tuning.INTENSIFYING))
        return _Walker(
            phase, self.archive.best_point, score, score, gains, np.zeros(len(gains)), [0] * codec.n
        )

    def _moves_to_try(self, walker: _Walker) -> list[int]:
        likely, refreshed = (int(share * len(walker.gains)) + 2 for share in walker.phase[:2])
        order = self.rng.permutation(len(walker.gains))
        order = order[np.argsort(-walker.gains[order], kind="stable")]
        waiting = order[likely:][np.argsort(walker.tried_at[order[likely:]], kind="stable")]
        chosen = np.concatenate([order[:likely], waiting[:refreshed]])
        walker.tried_at[chosen] = walker.passes
        return chosen.tolist()

    def _pass(self, walker: _Walker) -> Moves[None]:
        """Take every move tried that does no harm or, failing that, the least harmful."""
        start, least_bad = walker.point, None
        walker.passes += 1
        for move in self._moves_to_try(walker):
            variable, step = self.codec.changes[move]
            if walker.free_at[variable] > walker.passes:
                continue
            neighbour = self.codec.shifted(walker.point, variable, step)
            is_new = not self.archive.knows(neighbour)
            found = yield neighbour
            walker.gains[move] = gain = found - walker.score
            if gain > 0 or (gain == 0 and is_new):
                self._step(walker, move, neighbour, found)
                if is_new and found >= walker.record:
                    self._note_match(neighbour, is_gain=found > walker.record + self.archive.slack)
                    walker.record, walker.last_at_record = found, walker.passes
            elif least_bad is None or found > least_bad[2]:
                least_bad = move, neighbour, found
        if walker.point == start and least_bad:
            self._step(walker, *least_bad)
            variable = self.codec.changes[least_bad[0]][0]
            walker.free_at[variable] = walker.passes + self.random.randint(2, walker.phase.tenure)

    def _note_match(self, point: int, *, is_gain: bool) -> None:
        self._matched_at, moved = self.spent, point ^ self.archive.best_point
        if is_gain:
            self._drifted = 0
        elif moved & ~self._drifted:  # the plateau goes on
            self._drifted |= moved
            self.note_progress()

    def _step(self, walker: _Walker, move: int, point: int, score: float) -> None:
        variable, step = self.codec.changes[move]
        way_back = move + self.codec.sizes[variable] - 2 * step
        walker.gains[way_back] = walker.score - score
        walker.point, walker.score = point, score
