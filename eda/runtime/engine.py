"""The state of one optimisation: its search, its limits, the best so far and the journal.

`Run` and the one-call functions drive it the same way: have it `propose` numbered points, `record`
their outcomes in any order, and `settle`. The search observes what has arrived, in the order
asked, when nothing is outstanding and before each step. So the steps alone say how to replay it.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf, isnan, nan
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.layout import UNHEARD, Step
from eda.core.algorithm import Proposer
from eda.core.earlier import all_links
from eda.core.population import Population
from eda.core.task import Report, Task
from eda.evaluation.outcomes import Outcomes
from eda.runtime.estimating import as_setting
from eda.runtime.ledger import Keeper, Ledger
from eda.runtime.opening import Opening
from eda.runtime.outstanding import Outstanding
from eda.runtime.result import Result
from eda.runtime.reviewing import failure_report, make_result
from eda.runtime.settings import Settings
from eda.runtime.target import Target
from problems.spaces.types import Rows

if TYPE_CHECKING:
    from eda.checkpoint.journal import Journal

#: While nothing has succeeded: after how many failures to warn, and after how many to stop.
WARN_AFTER_FAILURES, STOP_AFTER_FAILURES = 10, 100
#: Those that a search cannot plan for.
_EARLY_ENDS = ("time", "callback", "interrupted", "error")


class Engine:
    """`lends` says that a caller takes the points away, and may bring them back at any time."""

    def __init__(
        self, settings: Settings, seed: int, width: int, *, vectorized: bool, lends: bool
    ) -> None:
        self.settings, self.seed, self._lends = settings, seed, lends
        self._whole_batches = vectorized or isnan(settings.goal)
        self.journal: Journal | None = None
        self.first_error: str | None = None
        self.deadline = inf
        self.notes = list(settings.notes)
        self.ledger = Ledger()
        self._keeper = Keeper(settings.no_rows, len(settings.signs))
        self.points = Outstanding(settings.no_rows, settings.signs, settings.aims)
        #: How many steps were taken, and how many outcomes have arrived.
        self.steps = self.paid = 0
        #: The limit that was met. Points numbered from `wanted` on then need not be evaluated.
        self.stopping: str | None = None
        self.wanted: float = inf
        self.stop_reason: str | None = None
        self._target = Target(settings.goal, is_noisy=settings.noisy)
        self._has_asked_again = False
        self._overlaps = settings.asynchronous
        self._new_failures = self._shown = 0
        self._started, self._ended = perf_counter(), 0.0

        rng = np.random.default_rng(seed)
        nothing = Population.of_failures(settings.no_rows, len(settings.signs))
        task = Task(settings.space.coded, rng, rng, nothing, 1, settings.noisy, settings.problem)
        task.objectives, task.out_of_time = len(settings.signs), self._is_out_of_time
        task.may_repeat, task.earlier = settings.may_repeat, settings.sources or ()
        task.known_links, task.aims = all_links(task.earlier), settings.aims
        self.timings = task.report.timings
        wrap = self._confirming if settings.confirm else None
        self._search = Opening(
            settings.algorithm, task, seed, settings.initial, self._waiting_rows, wrap
        )
        self.hint(width, settings.budget_hint)

    def propose(self, count: int | None = None) -> tuple[Sequence[int], Rows]:
        """Up to `count` new points, or else the search's own batch, as far as the budget goes."""
        if self.stopping or self.stop_reason or (room := self._room()) <= 0:
            return (), self.settings.no_rows
        self._overlaps |= bool(self.points.waiting)
        self._observe()
        if self.stopping:
            return (), self.settings.no_rows
        if len(rows := self._repeats(int(min(count or self.width, room)))):
            return self.enter(rows), rows
        whole = self.natural_count() if count is None else count
        asked = int(min(whole, room))
        rows = self.settings.no_rows if self._search.stop_reason else self._search.propose(asked)
        if self._is_out_of_time():
            self._limit("time")
            return (), rows[:0]
        if not len(rows) and not self.points.waiting:
            self.stop(self._search.stop_reason or "converged")
            return (), rows
        if len(rows) > asked:
            raise ValueError(f"the algorithm proposed {len(rows):,} points, not {asked:,}.")
        numbers = self.points.enter(rows)
        if self.journal and (self._lends or self._overlaps or asked != whole or count):
            kept = rows if self._lends else None
            self.journal.note(self.steps, Step("propose", list(numbers), asked, rows=kept))
        self.steps += 1
        return numbers, rows

    def outstanding(self) -> tuple[Sequence[int], Rows]:
        """The points that are proposed, still wanted, and have no outcome."""
        budget = self.settings.budget
        most = None if budget is None else max(0, budget - self.paid)
        numbers = self.points.first_waiting(self.wanted, most)
        return numbers, self.points.rows(numbers)

    def next_batch(self) -> tuple[Sequence[int], Rows]:
        """The outstanding points, or if there are none the search's next batch."""
        return self.outstanding() if self.points.waiting else self.propose()

    def enter(self, rows: Rows) -> Sequence[int]:
        """Number points that the search did not propose. They are then outstanding."""
        self._observe()
        self._overlaps |= bool(self.points.waiting)
        self._search.expect(rows)
        numbers = self.points.enter(rows)
        self._took(Step("enter", list(numbers), rows=rows))
        return numbers

    def cancel(self, numbers: Sequence[int]) -> None:
        self._observe()
        self._search.cancel(self.points.cancel(numbers))
        self._took(Step("cancel", list(numbers)))

    def resize(self, width: int, budget: int | None) -> None:
        """As `hint`, in the middle of a search."""
        self.hint(width, budget)
        self._took(Step("resize", batch=width, budget=budget))

    def hint(self, width: int, budget: int | None) -> None:
        """Tell the search how many points are evaluated at once, and in all."""
        self.width, task = width, self._search.task
        task.batch, task.budget = min(width, budget or width), budget

    def save(self, numbers: Sequence[int], outcomes: Outcomes) -> None:
        """Journal outcomes that will be recorded later. Any thread may call it."""
        lots = [self.points.waiting.get(number) for number in numbers]
        if self.journal and lots and all(lots):
            rows = [lot.rows[n - lot.first] for n, lot in zip(numbers, lots, strict=True) if lot]
            self.journal.add(numbers, np.array(rows), outcomes, UNHEARD)

    def record(self, numbers: Sequence[int], outcomes: Outcomes) -> None:
        """Take the outcomes of outstanding points, even after the run has stopped."""
        if not self.journal:
            failures = self.hold(numbers, outcomes)
        elif len(numbers) and numbers[0] in self.points.waiting:
            try:
                self.journal.add(numbers, self.points.rows(numbers), outcomes, self.steps)
            finally:
                failures = self.hold(numbers, outcomes)
        else:
            return
        # The worst infinity is a penalty, which a search may meet many times before anything else.
        if failures and (failures := failures - outcomes.values.count(-self.settings.sign * inf)):
            self._watch_failures(failures)
        if perf_counter() > self.deadline:
            self._limit("time")

    def hold(self, numbers: Sequence[int], outcomes: Outcomes) -> int:
        """As `record`, without the journal or the clock. Returns how many of them failed."""
        points, goal = self.points, self.settings.goal
        start = len(points.numbers)
        points.receive(numbers, outcomes)
        values, violations = points.values[start:], points.violations[start:]
        self.paid += len(values)
        if goal == goal and values and max(values) >= goal and not self._doubts_target():
            for number, value, violation in zip(
                points.numbers[start:], values, violations, strict=True
            ):
                if value >= goal and violation == 0:
                    self.stopping, self.wanted = "target", min(self.wanted, self.group_end(number))
        if outcomes.errors and self.first_error is None:
            self.first_error = next(iter(outcomes.errors.values()))
        return violations.count(inf) if any(violations) else 0

    def settle(self, *, quietly: bool = False) -> None:
        """After outcomes were recorded: once a batch is in, call the callback, and stop if due."""
        if self.stop_reason:
            return
        waiting, callback = self.points.waiting, self.settings.callback
        if self.paid >= (self.settings.budget or inf):
            self._limit("budget")
        is_whole = not waiting or next(iter(waiting)) >= self.wanted
        if not waiting:
            self._observe()
        if callback and self.paid > self._shown and (is_whole or self._overlaps) and not quietly:
            self._shown = self.paid
            if callback(self.result(at_a_glance=True)):
                self._limit("callback")
                is_whole = True
        if self.stopping and is_whole:
            self.stop(self.stopping)
        elif not waiting and self._search.stop_reason and not self._target.repeats_wanted:
            self.stop(self._search.stop_reason)

    def natural_count(self) -> int:
        """The size of the search's next batch. Asking may show that the search has ended."""
        return self._search.natural_count()

    def stream(self, value_of: Callable[[Rows], float | Outcomes]) -> bool:
        """Evaluate the one outstanding point, and more for as long as only a count comes of them.

        A sequential search spends most of its run here, at a third of the cost of `record` and
        `settle`, which get the first row that is the best so far, fails, is infeasible or meets a
        limit. It is for runs with one objective and no journal or callback. False if it cannot.
        """
        if self.ledger.value >= self.settings.goal or (self.deadline < inf and self._is_unchecked):
            return False  # `propose` may have a point to repeat
        if (exchange := self._search.exchanger()) is None:
            return False
        ledger, sign, deadline = self.ledger, self.settings.sign, self.deadline
        best = ledger.value if ledger.violation == 0 else nan
        last = (self.settings.budget or inf) - 1
        rows, spent, array, zeros = self.points.cancel(self.points.latest), 0.0, np.array, np.zeros
        keep, most_kept, started = self._keeper.add_plain, self._keeper.most, perf_counter()
        try:
            while True:
                value = value_of(rows)
                now = perf_counter()
                spent += now - started
                if isinstance(value, Outcomes) or not -inf < sign * value <= best:
                    break
                if now > deadline or ledger.evaluations >= last:
                    break
                if ledger.evaluations < most_kept:
                    keep(rows, sign * value)
                ledger.evaluations += 1
                rows = exchange(Population(rows, array([sign * value]), zeros(1)))
                if not len(rows) or (started := perf_counter()) > deadline:
                    return True
        finally:
            self.timings["evaluation"] += spent
            self.points.next_number = self.paid = ledger.evaluations
            if perf_counter() > deadline and ledger.evaluations:
                self._limit("time")
        outcomes = value if isinstance(value, Outcomes) else Outcomes([value], [0.0])
        self.record(self.points.enter(rows), outcomes)
        return True

    def group_end(self, number: int) -> int:
        """Where the numbers end of the points that are finished together with this one.

        A run that reaches its target finishes that group, and workers never run ahead of it, so
        the count does not depend on how many there are. Groups grow with the run, to a fiftieth
        of it, so that workers on a cheap objective seldom wait for each other.
        """
        if self._overlaps or number not in (batch := self.points.latest):
            return 0
        if self._whole_batches:
            return batch.stop
        size = self.width
        if size > 1:
            size *= 1 + batch.start // (50 * size)
        return batch.start + ((number - batch.start) // size + 1) * size

    def stop(self, reason: str) -> None:
        """End the run, keeping every outcome recorded so far."""
        self.stop_reason, self._ended = reason, perf_counter()
        self._search.end()

    def close(self) -> None:
        if not (journal := self.journal):
            return
        if journal.has_grown and (estimate := self._report().estimate):
            journal.change({"estimate": as_setting(estimate, self.paid)})
        journal.close()

    def result(self, *, at_a_glance: bool = False) -> Result:
        """A glance may come after every batch, so its front fits no model."""
        settings, arrivals = self.settings, self.points.arrivals()
        result = make_result(
            settings.space,
            settings.senses,
            self.ledger.including(arrivals),
            self._keeper.so_far(self.ledger.evaluations, arrivals),
            self._report(),
            seed=self.seed,
            is_noisy=settings.noisy,
            is_unchecked=self._is_unchecked and self.stop_reason in _EARLY_ENDS,
            first_error=self.first_error,
            stop_reason=self.stop_reason,
            optimum=settings.optimum,
            algorithm=settings.algorithm_name,
            problem=settings.problem_name,
            terms=settings.problem.terms if settings.problem else None,
        )
        result.notes[:0], result._sources = self.notes, settings.sources or ()
        result._models_front = not at_a_glance
        result.timings["total"] = (self._ended or perf_counter()) - self._started
        return result

    def begin_from(self, rows: Rows, outcomes: Outcomes, first_number: int) -> None:
        """Make stored evaluations the initial points, and number new ones from `first_number`."""
        self._search.reseed([self.seed, first_number])
        self.hold(self.enter(rows), self.settings.rules.with_space(rows, outcomes))
        self._observe()
        self.points.next_number, self.steps = first_number, 0

    def repeat(self, count: int | None) -> tuple[Sequence[int], Rows]:
        """Make a proposal again, whatever the limits are now."""
        self._overlaps |= bool(self.points.waiting)
        self._observe()
        count = count or self.natural_count()
        rows = self.settings.no_rows if self._search.stop_reason else self._search.propose(count)
        self.steps += 1
        return self.points.enter(rows), rows

    def _observe(self) -> None:
        if arrivals := self.points.arrivals():
            self._keeper.add(arrivals, self.ledger.evaluations)
            self.ledger.add(arrivals)
            self.points.forget_arrivals()
            self._search.observe(arrivals.outcomes)
            if self.ledger.value >= self.settings.goal and self.stopping != "target":
                self._target.observe(arrivals.outcomes)
                if self._target.is_met:
                    self.stopping, self.wanted = "target", 0

    @property
    def _is_unchecked(self) -> bool:
        return self.settings.suspects_noise and not self._search.task.report.has_repeated

    def _doubts_target(self) -> bool:
        """Whether a value that meets the target may be luck, which repeats could show."""
        settings = self.settings
        if settings.noisy or (settings.may_repeat and self._search.task.report.estimate):
            return True
        is_on_trial = self._target.row is not None
        return is_on_trial or (self._is_unchecked and self.paid < (settings.budget or inf))

    def _repeats(self, most: int) -> Rows:
        """Of a point on trial for the target; or of the best, if time may run out before the search
        looks for noise. They are no proposals, so a replay does not depend on either limit."""
        row, count = self._target.row, min(self._target.repeats_wanted, most)
        is_late = 0 < self.deadline - perf_counter() < (self.settings.seconds or 0) / 2
        may_check = self._is_unchecked and not (self._has_asked_again or self.ledger.violation)
        if row is None and is_late and may_check:
            row, count, self._has_asked_again = self.ledger.row, 1, True
        if row is None or (self._waiting_rows() == row).all(axis=1).any():
            return self.settings.no_rows
        return np.tile(row, (count, 1))

    def _report(self) -> Report:
        """A run that met its target answers with the point that met it."""
        report = self._search.task.report
        is_met = self.stop_reason == "target"
        return replace(report, estimate=self._target.estimate) if is_met else report

    def _took(self, step: Step) -> None:
        if self.journal:
            self.journal.note(self.steps, step)
        self.steps += 1

    def _room(self) -> float:
        return (self.settings.budget or inf) - self.paid - len(self.points.waiting)

    def _limit(self, reason: str) -> None:
        self.stopping, self.wanted = self.stopping or reason, 0

    def _is_out_of_time(self) -> bool:
        # A run makes at least one evaluation, and a caller who was told to go on gets points.
        return perf_counter() > self.deadline and self.paid > 0 and not self._lends

    def _confirming(self, start: Callable[[Task], Proposer], task: Task) -> Proposer:
        from eda.explanation.confirming import Confirming

        return Confirming(
            start,
            task,
            self.settings.confirm,
            evaluated=lambda: self._keeper.so_far(self.ledger.evaluations, None)().outcomes,
            committed=lambda: self.ledger.evaluations + len(self.points.waiting),
        )

    def _waiting_rows(self) -> Rows:
        return self.points.rows(list(self.points.waiting))

    def _watch_failures(self, count: int) -> None:
        # Replayed failures are not counted, so that a run can be resumed with a mended objective.
        before, self._new_failures = self._new_failures, self._new_failures + count
        if not any(
            before < n <= before + count for n in (WARN_AFTER_FAILURES, STOP_AFTER_FAILURES)
        ):
            return
        ledger = self.ledger.including(self.points.arrivals())
        if ledger.row is None and self._new_failures >= STOP_AFTER_FAILURES:
            self._limit("failed")
        elif ledger.row is None:
            warnings.warn(failure_report(ledger, self.first_error), stacklevel=2)
