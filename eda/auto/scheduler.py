"""Share the evaluations among strategies that search on one archive.

The rule: **the next turn goes to the strategy that will then owe least.** Each point adds its price
to a strategy's debt, and a success forgives most of all that it has spent. A success is a new best
point, or a gain for the front. So strategies that find nothing share alike, one that succeeds takes
the lead, and one that only creeps cannot starve the others.

A point costs one evaluation, unless it takes long to choose (`pricing.py`). While a strategy is
urgent, the other cheap ones wait.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from eda.auto.archive import Archive
from eda.auto.driver import Coroutine, Driver
from eda.auto.noise import Race
from eda.auto.strategy import Strategy
from eda.auto.unseen import Unseen
from eda.core.algorithm import Proposer
from eda.core.population import Population
from eda.core.task import Search, Task
from problems.spaces.types import Rows

#: Makes the strategies of one search.
Portfolio = Callable[[Archive, Task], Sequence[Strategy]]


class Scheduler(Proposer):
    """Proposes the points of its strategies, and never waits for one.

    Every proposal passes through `propose`, which lets only new points through. The one exception
    is a repeat that the treatment of noise asks for.
    """

    def __init__(self, task: Task, portfolio: Portfolio) -> None:
        self.task, self.archive = task, Archive(task)
        self._race = Race(self.archive, task)
        self._unseen = Unseen(self.archive, task)
        self._waiting: dict[int, list[Coroutine]] = {}
        self._proposers: dict[int, Strategy] = {}
        #: The latest proposal, which spares packing its rows again when they come back whole.
        self._latest: tuple[Rows | None, list[tuple[int, int]]] = (None, [])
        self._drivers: list[Driver] = []
        self._turn: Driver | None = None
        self._turn_left, self._price = 0, 1.0
        self._generation = 0
        self.observe(task.initial)
        if task.pending is not None:
            self.archive.pending.update(self._keyed(task.pending))
        self._race.start()
        self.strategies = portfolio(self.archive, task)
        self._drivers = [Driver(strategy, self._waiting) for strategy in self.strategies]
        self._has_generations = any(strategy.has_generations for strategy in self.strategies)
        self._is_simple = task.objectives == 1 and not (self._has_generations or task.aims)
        self._size_generation()

    def natural_count(self) -> int | None:
        return self._generation or None

    def propose(self, count: int) -> Rows:
        archive, race = self.archive, self._race
        chosen: list[tuple[int, int]] = []
        silent: list[Driver] = []
        while len(chosen) < count and not self.stop_reason:
            if race.is_due and (repeat := race.next_repeat()):
                chosen.append(repeat)
            elif wish := self._next_wish(count, silent):
                key, point = wish
                if key in archive.ids:  # known, but from too few values for this much noise
                    race.top_up(key, point)
                else:
                    archive.pending[key] = point
                    chosen.append(wish)
            elif repeat := race.last_repeat():
                chosen.append(repeat)
            else:
                if not (chosen or archive.pending or race.outstanding):
                    self.stop_reason = self.stop_reason or "exhausted"
                break
        rows = archive.codec.rows([point for _, point in chosen])
        if count:
            self._latest, self._generation = (rows, chosen), 0
        return rows

    def observe(self, outcomes: Population) -> None:
        archive, race = self.archive, self._race
        rows, keyed = self._latest
        if outcomes.rows is not rows:
            keyed = self._keyed(outcomes.rows)
        told = zip(keyed, outcomes.table.tolist(), outcomes.violations.tolist(), strict=True)
        for place, ((key, point), values, violation) in enumerate(told):
            archive.paid += 1
            archive.pending.pop(key, None)
            best, i = archive.best, archive.ids.get(key)
            measured = None if outcomes.quantities is None else outcomes.quantities[place]
            if i is None:
                i = archive.add(key, point, values, violation)
                is_record = archive.is_record
            else:
                race.add_repeat(i, point, values, violation, measured)
                is_record = False
            if measured is not None:
                archive.add_quantities(i, measured)
            if not archive.is_raced:
                self._announce(key, is_record)
            elif race.settles(i):
                self._announce(key, archive.best == i != best)
        if archive.is_noisy:
            race.report()
        elif self._unseen.is_exhausted and race.has_checked:
            self.stop_reason = "exhausted"
        if self._drivers and self._has_generations:
            self._size_generation()

    def exchange(self, outcome: Population) -> Rows:
        """`observe` the one outstanding row, and propose the next if that too comes alone.

        This is a sequential search's inner loop, so the usual case takes a shorter way to the
        same end: a new point, one objective and no noise.
        """
        archive = self.archive
        key, point = self._latest[1][0]
        is_usual = self._is_simple and key in archive.pending and outcome.rows is self._latest[0]
        if not is_usual or archive.is_noisy:
            self.observe(outcome)
        else:
            archive.paid += 1
            del archive.pending[key]
            archive.add(key, point, outcome.values.tolist(), outcome.violations.item())
            self._announce(key, archive.is_record)
            is_next = self.task.batch == 1 and not (self._race.is_due or self._unseen.is_exhausted)
            if is_next and (wish := self._next_wish(1, [])):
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

    def _next_wish(self, count: int, silent: list[Driver]) -> tuple[int, int] | None:
        """From the strategy whose turn it is. Those with nothing to give join `silent`."""
        if self._unseen.are_all_taken and self.archive.least_repeats <= 1:
            return None  # they would take seconds to find that out
        while driver := (self._turn if self._turn_left > 0 else self._next_turn(count, silent)):
            strategy = driver.strategy
            if wish := driver.next_point():
                self._turn_left -= 1
                strategy.charge(self._price)
                self._proposers[wish[0]] = strategy
                return wish
            if strategy.stop_reason:
                self.stop_reason = strategy.stop_reason
                return None
            silent.append(driver)
            self._turn_left = 0
        point = self._unseen.point()
        return None if point is None else (self.archive.key(point), point)

    def _next_turn(self, count: int, silent: list[Driver]) -> Driver | None:
        self._turn = min(self._candidates(silent), key=_debt_after_a_turn, default=None)
        if self._turn:
            # A wide batch is shared out point by point.
            self._turn_left = max(1, self._turn.strategy.turn // count)
            self._price = self._turn.strategy.price()
        return self._turn

    def _candidates(self, silent: Sequence[Driver] = ()) -> list[Driver]:
        is_empty = not self.archive.scores
        ready = [
            driver
            for driver in self._drivers
            if driver not in silent
            and not (is_empty and driver.strategy.needs_a_point)
            and driver.strategy.is_ready()
        ]
        urgent = next((driver for driver in ready if driver.strategy.is_urgent()), None)
        return [each for each in ready if urgent in (None, each) or not each.strategy.gives_way]

    def _size_generation(self) -> None:
        """If a strategy with generations searches alone, find out how large its next one is."""
        if self.archive.pending or self.stop_reason or len(drivers := self._candidates()) != 1:
            return
        driver, strategy = drivers[0], drivers[0].strategy
        if strategy.has_generations and driver.think():
            width = 1 if strategy.max_searches == 1 else strategy.width
            self._generation = -(-len(driver.wanted) // width) * width
        self.stop_reason = strategy.stop_reason

    def _withdraw(self, key: int) -> None:
        if self.archive.pending.pop(key, None) is None:
            self._race.cancel(key)
        self._announce(key, is_record=False)

    def _announce(self, key: int, is_record: bool) -> None:
        """Wake the searches that wait for a point, and give credit for it."""
        if (proposer := self._proposers.pop(key, None)) and is_record:
            proposer.credit()
        for search in self._waiting.pop(key, ()):
            search.missing -= 1
            if not search.missing:
                search.owner.ready.append(search)

    def _keyed(self, rows: np.ndarray) -> list[tuple[int, int]]:
        return [(self.archive.key(point), point) for point in self.archive.codec.points(rows)]


def _debt_after_a_turn(driver: Driver) -> float:
    strategy = driver.strategy
    return strategy.debt + strategy.turn * strategy.price()
