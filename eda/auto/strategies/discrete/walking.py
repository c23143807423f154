"""Tabu search that mostly tries the moves that looked good when they were last tried."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategy import DiscreteStrategy, Moves
from eda.core.task import Task


class _Gait(NamedTuple):
    likely: float  # the share of moves tried in each pass for looking best
    refreshed: float  # and the share tried for having waited longest
    tenure: int  # the most passes for which a step downhill may not be undone
    patience: int  # passes spent below the best score before going back to it


@dataclass
class _Walker:
    gait: _Gait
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
        # A success is a new point as good as the best, and a gain is a better one.
        self._spent_at_last_success = self._spent_at_last_gain = 0
        # A drift is a tie that moves a variable which no tie has moved: the plateau goes on.
        self._spent_at_last_drift, self._drifted = (
            -tuning.FIRST_DRIFT_AGE * len(self.codec.changes),
            0,
        )

    def _sweeps_since(self, spent: int) -> float:
        return (self.spent - spent) / (1 + len(self.codec.changes))

    def claim(self) -> float:
        flat = 1 + self._sweeps_since(self._spent_at_last_drift) / tuning.PLATEAU_SWEEPS
        idle = 1 + self._sweeps_since(self._spent_at_last_gain) / tuning.STREAK_SWEEPS
        on_plateaus = tuning.PLATEAU_CLAIM / flat**2
        for_lead = tuning.WALK_LEAD_CLAIM + tuning.STREAK_CLAIM / idle**2
        return tuning.WALK_CLAIM + on_plateaus + for_lead * self.lead

    def lane(self) -> Moves[None]:
        while True:
            walker = self._at_best()
            while (
                self.archive.best_score <= walker.record + self.archive.slack
                and walker.passes < walker.last_at_record + walker.gait.patience
            ):
                yield from self._pass(walker)
            yield walker.point

    def _at_best(self) -> _Walker:
        """A walker that knows what the archive does, and takes untried moves to be harmless."""
        codec, score = self.codec, self.archive.best_score
        neighbours = (codec.shifted(self.archive.best_point, *move) for move in self.codec.changes)
        gains = np.array([self.archive.score(x, score) for x in neighbours]) - score
        is_stuck = self._sweeps_since(self._spent_at_last_success) > tuning.STUCK_SWEEPS
        gait = _Gait(*(tuning.ROAMING_GAIT if is_stuck else tuning.NEARBY_GAIT))
        return _Walker(
            gait, self.archive.best_point, score, score, gains, np.zeros(len(gains)), [0] * codec.n
        )

    def _moves_to_try(self, walker: _Walker) -> list[int]:
        likely, refreshed = (int(share * len(walker.gains)) + 2 for share in walker.gait[:2])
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
                    self._note_success(
                        neighbour, is_gain=found > walker.record + self.archive.slack
                    )
                    walker.record, walker.last_at_record = found, walker.passes
            elif least_bad is None or found > least_bad[2]:
                least_bad = move, neighbour, found
        if walker.point == start and least_bad:
            self._step(walker, *least_bad)
            variable = self.codec.changes[least_bad[0]][0]
            walker.free_at[variable] = walker.passes + self.random.randint(2, walker.gait.tenure)

    def _note_success(self, point: int, *, is_gain: bool) -> None:
        self._spent_at_last_success = self.spent
        moved = point ^ self.archive.best_point
        if is_gain:
            self._spent_at_last_gain, self._drifted = self.spent, 0
        elif moved & ~self._drifted:
            self._spent_at_last_drift, self._drifted = self.spent, self._drifted | moved

    def _step(self, walker: _Walker, move: int, point: int, score: float) -> None:
        variable, step = self.codec.changes[move]
        way_back = move + self.codec.sizes[variable] - 2 * step
        walker.gains[way_back] = walker.score - score
        walker.point, walker.score = point, score
