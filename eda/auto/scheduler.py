"""Share the evaluations among strategies that search on one archive."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from eda.auto.archive import Archive
from eda.auto.lanes import Lane, Lanes
from eda.auto.noise import Contest
from eda.auto.strategy import FIRST, Strategy
from eda.auto.unseen import Unseen
from eda.core.algorithm import Proposer
from eda.core.population import Population
from eda.core.task import Search, Task
from problems.spaces.types import Rows

#: Makes the strategies of one search.
Portfolio = Callable[[Archive, Task], Sequence[Strategy]]


class Scheduler(Proposer):
    """Gives each evaluation to the strategy that is owed most, and never waits for one.

    Every proposal passes through `propose`, which lets only new points through. The one exception
    is a repeat that the treatment of noise asks for.
    """

    def __init__(self, task: Task, portfolio: Portfolio) -> None:
        self.task, self.archive = task, Archive(task)
        self._contest = Contest(self.archive, task)
        self._unseen = Unseen(self.archive, task)
        self._waiting: dict[int, list[Lane]] = {}
        self._proposers: dict[int, Strategy] = {}
        #: The latest proposal, which spares packing its rows again when they come back whole.
        self._latest: tuple[Rows | None, list[tuple[int, int]]] = (None, [])
        self._lanes: list[Lanes] = []
        self._turn: Lanes | None = None
        self._turn_left = 0
        self._generation = 0
        self.observe(task.initial)
        if task.pending is not None:
            self.archive.pending.update(self._keyed(task.pending))
        self.strategies = portfolio(self.archive, task)
        self._lanes = [Lanes(strategy, self._waiting) for strategy in self.strategies]
        self._has_generations = any(strategy.has_generations for strategy in self.strategies)
        self._is_simple = task.objectives == 1 and not self._has_generations
        self._look_ahead()

    def natural_count(self) -> int | None:
        return self._generation or None

    def propose(self, count: int) -> Rows:
        archive, contest = self.archive, self._contest
        chosen: list[tuple[int, int]] = []
        silent: list[Lanes] = []
        while len(chosen) < count and not self.stop_reason:
            is_due = (archive.is_noisy or archive.nominated) and self.task.may_repeat
            if is_due and (repeat := contest.next_repeat()):
                chosen.append(repeat)
            elif wish := self._next_wish(count, silent):
                key, point = wish
                if key in archive.ids:  # known, but from too few values for this much noise
                    contest.top_up(key, point)
                else:
                    archive.pending[key] = point
                    chosen.append(wish)
            elif archive.is_noisy and self._may_go_on() and (repeat := contest.spare_repeat()):
                chosen.append(repeat)
            else:
                if not (chosen or archive.pending or contest.outstanding):
                    self.stop_reason = self.stop_reason or "exhausted"
                break
        rows = archive.codec.rows([point for _, point in chosen])
        if count:
            self._latest, self._generation = (rows, chosen), 0
        return rows

    def observe(self, outcomes: Population) -> None:
        archive, contest = self.archive, self._contest
        rows, keyed = self._latest
        if outcomes.rows is not rows:
            keyed = self._keyed(outcomes.rows)
        for (key, point), values, violation in zip(
            keyed, outcomes.table.tolist(), outcomes.violations.tolist(), strict=True
        ):
            archive.paid += 1
            archive.pending.pop(key, None)
            best, i = archive.best, archive.ids.get(key)
            if i is None:
                i = archive.add(key, point, values, violation)
                is_record = archive.is_record
            else:
                contest.add_repeat(i, point, values, violation)
                is_record = False
            if not archive.is_noisy or archive.objectives > 1:
                self._announce(key, is_record)
            elif contest.settles(i):
                self._announce(key, archive.best == i != best)
        if archive.is_noisy:
            contest.report()
        elif self._unseen.is_exhausted and not contest.outstanding:
            self.stop_reason = "exhausted"
        if self._lanes and self._has_generations:
            self._look_ahead()

    def exchange(self, outcome: Population) -> Rows:
        """`observe` the one outstanding row, and propose the next if that too comes alone.

        This is a sequential search's inner loop, so the usual case takes a shorter way to the
        same end: a new point, one objective and no noise.
        """
        archive = self.archive
        key, point = self._latest[1][0]
        is_usual = self._is_simple and key in archive.pending and outcome.rows is self._latest[0]
        if not is_usual or archive.is_noisy or archive.nominated:
            self.observe(outcome)
        else:
            archive.paid += 1
            del archive.pending[key]
            archive.add(key, point, outcome.values.tolist(), outcome.violations.item())
            self._announce(key, archive.is_record)
            if self._unseen.is_exhausted:
                self.stop_reason = "exhausted"
            elif self.task.batch == 1 and (wish := self._next_wish(1, [])):
                archive.pending[wish[0]] = wish[1]
                self._latest = (rows := archive.codec.rows(wish[1:]), [wish])
                return rows
        return self.propose(int((self._generation or self.task.batch) == 1))

    def cancel(self, rows: Rows) -> None:
        for key, _ in self._keyed(rows):
            self._withdraw(key)

    def search(self) -> Search:
        """As a generator, for an algorithm that wraps this one, and may move its points.

        A point that a local search has moved is worth what it was moved to.
        """
        archive = self.archive
        while len(rows := self.propose(self.natural_count() or self.task.batch)):
            asked, told = self._latest[1], (yield rows)
            self.observe(told)
            if told.rows is not rows:
                for (key, _), (moved, _) in zip(asked, self._keyed(told.rows), strict=True):
                    if key != moved:
                        archive.ids.setdefault(key, archive.ids[moved])
                        self._withdraw(key)
        return self.stop_reason or "converged"

    def _next_wish(self, count: int, silent: list[Lanes]) -> tuple[int, int] | None:
        """From the strategy whose turn it is. Those with nothing to give join `silent`."""
        while lanes := (self._turn if self._turn_left > 0 else self._next_turn(count, silent)):
            if wish := lanes.next_point():
                self._turn_left -= 1
                lanes.strategy.spent += 1
                self._proposers[wish[0]] = lanes.strategy
                return wish
            if lanes.strategy.stop_reason:
                self.stop_reason = lanes.strategy.stop_reason
                return None
            silent.append(lanes)
            lanes.owed = min(lanes.owed, 0)
            self._turn_left = 0
        point = self._unseen.point()
        return None if point is None else (self.archive.key(point), point)

    def _next_turn(self, count: int, silent: list[Lanes]) -> Lanes | None:
        claims = self._claims(silent)
        if not claims:
            return None
        total = sum(claims.values())
        chosen = self._turn = max(claims, key=lambda lanes: lanes.owed + claims[lanes] / total)
        # A wide batch is shared out point by point, so that it holds work of every strategy.
        self._turn_left = max(1, chosen.strategy.turn // count)
        for lanes, claim in claims.items():
            lanes.owed += self._turn_left * claim / total
        chosen.owed -= self._turn_left
        return chosen

    def _claims(self, silent: Sequence[Lanes]) -> dict[Lanes, float]:
        claims, is_empty = {}, not self.archive.scores
        for lanes in self._lanes:
            if lanes not in silent and not (is_empty and lanes.strategy.needs_a_point):
                claim = lanes.strategy.claim()
                if claim == FIRST:
                    return {lanes: 1.0}
                if claim:
                    claims[lanes] = claim
        return claims

    def _look_ahead(self) -> None:
        """If a strategy with generations searches alone, find out how large its next one is."""
        if self.archive.pending or self.stop_reason or len(claims := self._claims(())) != 1:
            return
        (lanes,) = claims
        if lanes.strategy.has_generations and lanes.think():
            width = 1 if lanes.strategy.most_lanes == 1 else lanes.strategy.width
            self._generation = -(-len(lanes.wanted) // width) * width
        self.stop_reason = lanes.strategy.stop_reason

    def _withdraw(self, key: int) -> None:
        if self.archive.pending.pop(key, None) is None:
            self._contest.cancel(key)
        self._announce(key, is_record=False)

    def _announce(self, key: int, is_record: bool) -> None:
        """Wake the lanes that wait for a point, and give credit for it."""
        if (proposer := self._proposers.pop(key, None)) and is_record:
            for strategy in self.strategies:
                strategy.hear_of_record(is_own=strategy is proposer)
        for lane in self._waiting.pop(key, ()):
            lane.missing -= 1
            if not lane.missing:
                lane.owner.ready.append(lane)

    def _may_go_on(self) -> bool:
        """Whether to repeat points in a space that has no new ones: the user may expect an end."""
        return self.task.may_repeat and (self.task.noisy or self.task.budget is not None)

    def _keyed(self, rows: np.ndarray) -> list[tuple[int, int]]:
        return [(self.archive.key(point), point) for point in self.archive.codec.points(rows)]
