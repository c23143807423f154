"""The state of one optimisation: its algorithm, its limits, the best so far and the journal.

`Run` and the one-call functions both drive it the same way: `record` outcomes for the rows of
`batch`, by position and in any order, then `settle`.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from math import inf, isnan, nan
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from eda.core.population import Population
from eda.core.task import Search, Task
from eda.evaluation.objective import Outcomes
from eda.runtime.ledger import Batch, Ledger
from eda.runtime.result import Result
from eda.runtime.settings import Settings

if TYPE_CHECKING:
    from eda.checkpoint.journal import Journal

#: While nothing has succeeded: after how many failures to warn, and after how many to stop.
WARN_AFTER_FAILURES, STOP_AFTER_FAILURES = 10, 100


class Engine:
    # Set by `start`, which is called again if a replay departs from its journal.
    batch: Batch
    ledger: Ledger
    stop_reason: str | None
    _search: Search
    _asked: int
    _ended: float | None

    def __init__(self, settings: Settings, *, workers: int = 1, vectorized: bool = False) -> None:
        self.settings = settings
        self._whole_batches = vectorized or isnan(settings.goal)
        fresh_seed = int(np.random.default_rng().integers(2**32))
        self.seed = fresh_seed if settings.seed is None else settings.seed
        self.width = settings.batch or workers
        self.journal: Journal | None = None
        self.first_error: str | None = None
        self.deadline = inf
        self.notes: list[str] = []
        self._new_failures = 0
        self._started = perf_counter()
        try:
            if settings.checkpoint is None:
                self.start(Batch(settings.no_rows))
            else:
                from eda.runtime.resuming import resume

                resume(self, settings.checkpoint)
        except BaseException:
            self.close()
            raise
        if settings.seconds is not None:
            self.deadline = perf_counter() + settings.seconds

    def record(self, positions: Sequence[int], outcomes: Outcomes) -> None:
        """Hold the outcomes of the batch's rows at `positions`. This may lower `batch.wanted`."""
        batch = self.batch
        failures = self.hold(positions, outcomes)
        if self.journal:
            numbers = [batch.first + i for i in positions]
            self.journal.add(numbers, batch.rows.take(positions, axis=0), outcomes)
        if failures:
            self._watch_failures(failures)
        self.watch_clock()

    def watch_clock(self) -> None:
        if perf_counter() > self.deadline and self.batch.stop_reason != "target":
            self.batch.wanted, self.batch.stop_reason = 0, "time"

    def settle(self, *, quietly: bool = False) -> None:
        """If nothing is outstanding, show the batch to the algorithm and open the next, or stop."""
        batch, callback = self.batch, self.settings.callback
        if self.stop_reason or None in batch.values[: batch.wanted]:
            return
        wants_stop = callback is not None and not quietly and callback(self.result())
        if batch.stop_reason or wants_stop:
            self.stop(batch.stop_reason or "callback")
            return
        self.ledger.add(batch)
        self.batch = self._between
        self._asked += len(batch.rows)
        self._advance(batch.population())

    def stream(self, value_of: Callable[[np.ndarray], float]) -> None:
        """Evaluate batches of one row for as long as nothing comes of them but a count.

        A sequential algorithm spends most of its run here, at a third of the cost of `record`
        and `settle`, which get the first row that is the best so far, fails or meets a limit.
        It is for runs with no journal, callback or rules.
        """
        ledger, sign, deadline = self.ledger, self.settings.sign, self.deadline
        best = ledger.value if ledger.violation == 0 else nan
        last = inf if self.settings.budget is None else self.settings.budget - 1
        rows, self.batch, spent = self.batch.rows, self._between, 0.0
        send, array, zeros = self._search.send, np.array, np.zeros
        try:
            while len(rows) == 1:
                started = perf_counter()
                value = value_of(rows)
                now = perf_counter()
                spent += now - started
                if not sign * value <= best or now > deadline or ledger.evaluations >= last:
                    self._open(rows)
                    self.record([0], Outcomes([value], [0.0]))
                    return
                ledger.evaluations += 1
                outcome = Population(rows, array([sign * value]), zeros(1))
                try:
                    rows = send(outcome)
                except StopIteration as end:
                    self.stop(end.value or "converged")
                    return
            self._open(rows)
        finally:
            self.timings["evaluation"] += spent

    def group_end(self, position: int) -> int:
        """Where the rows end that are finished together with the one at `position`.

        A run that reaches its target finishes that group, and workers never run ahead of it, so
        the count does not depend on how many there are. Groups grow with the run, to a fiftieth
        of it, so that workers on a cheap objective seldom wait for each other.
        """
        if self._whole_batches:
            return len(self.batch.rows)
        size = self.width
        if size > 1:
            size *= 1 + self.batch.first // (50 * size)
        return (position // size + 1) * size

    def stop(self, reason: str) -> None:
        """End the run, keeping every outcome recorded so far."""
        self.stop_reason, self._ended = reason, perf_counter()
        self._search.close()

    def close(self) -> None:
        if self.journal:
            self.journal.close()

    def result(self) -> Result:
        settings, report = self.settings, self._task.report
        ledger = self.ledger.copy()
        ledger.add(self.batch)
        notes = [*self.notes, *report.notes]
        if ledger.failures:
            notes.append(self._failure_report(ledger))
        if ledger.row is not None and ledger.violation > 0:
            notes.append("No feasible point was found; this one has the least violation.")
        row, value = ledger.row, ledger.value
        if report.estimate and ledger.violation == 0 and self.stop_reason != "target":
            row, value = report.estimate
        return Result(
            x=None if row is None else settings.space.decode(row[None])[0],
            value=nan if row is None else settings.sign * float(value) + 0.0,
            violation=ledger.violation,
            evaluations=ledger.evaluations,
            failures=ledger.failures,
            stop_reason=self.stop_reason,
            optimal=ledger.violation == 0 and bool(value >= settings.optimum),
            sense=settings.sense,
            seed=self.seed,
            timings={**self.timings, "total": (self._ended or perf_counter()) - self._started},
            notes=notes,
            _improvements=[(at, settings.sign * v + 0.0, c) for at, v, c in ledger.improvements],
            _build_network=report.network,
        )

    def start(self, known: Batch, restart: int = 0) -> None:
        """Begin a search from the `known` outcomes, numbering new rows from `restart`."""
        settings = self.settings
        seed = [self.seed, restart] if restart else self.seed
        first_rng, rng = np.random.default_rng(seed).spawn(2)
        self._task = Task(
            settings.space.coded,
            rng,
            first_rng,
            known.population(),
            self.width,
            settings.noisy,
            settings.problem,
        )
        self.timings = self._task.report.timings
        self.stop_reason = None
        self._ended = None
        self.batch = self._between = Batch(settings.no_rows)
        self.ledger, self._asked = Ledger(), restart
        self.ledger.add(known)
        self._search = self._steps()
        if self.ledger.violation == 0 and self.ledger.value >= settings.goal:
            self.stop("target")
        elif self.ledger.evaluations == settings.budget:
            self.stop("budget")
        else:
            self._advance(None)

    def _steps(self) -> Search:
        task = self._task
        known = {row.tobytes() for row in task.initial.rows}
        rows = self.settings.initial
        rows = rows[[row.tobytes() not in known for row in rows]]
        if len(rows):
            task.initial = Population.join(task.initial, (yield rows))
        return (yield from self.settings.algorithm.search(task))

    def _advance(self, outcomes: Population | None) -> None:
        try:
            rows = self._search.send(outcomes)  # type: ignore[arg-type]
        except StopIteration as end:
            self.stop(end.value or "converged")
        else:
            self._open(rows)

    def _open(self, rows: np.ndarray) -> None:
        """Make a batch of the algorithm's rows, cut down to what the budget has left."""
        # `stream` counts evaluations without numbering them.
        self._asked = max(self._asked, self.ledger.evaluations)
        budget = self.settings.budget
        if not len(rows):
            self._advance(Batch(rows).population())
        elif budget is not None and len(rows) >= budget - self.ledger.evaluations:
            self.batch = Batch(rows[: budget - self.ledger.evaluations], self._asked, "budget")
        else:
            self.batch = Batch(rows, self._asked)

    def hold(self, positions: Sequence[int], outcomes: Outcomes) -> int:
        """As `record`, without the journal or the limits. Returns how many of them failed."""
        batch, sign, goal, failures = self.batch, self.settings.sign, self.settings.goal, 0
        values, violations = batch.values, batch.violations
        for i, value, violation in zip(
            positions, outcomes.values, outcomes.violations, strict=True
        ):
            value *= sign
            if value != value or not violation < inf:
                value, violation = -inf, inf
                failures += 1
            violations[i], values[i] = violation, value
            if value >= goal and violation == 0:
                batch.wanted, batch.stop_reason = min(batch.wanted, self.group_end(i)), "target"
        if outcomes.errors and self.first_error is None:
            self.first_error = next(iter(outcomes.errors.values()))
        return failures

    def _watch_failures(self, count: int) -> None:
        # Replayed failures are not counted, so that a run can be resumed with a mended objective.
        before, self._new_failures = self._new_failures, self._new_failures + count
        if not any(
            before < n <= before + count for n in (WARN_AFTER_FAILURES, STOP_AFTER_FAILURES)
        ):
            return
        ledger = self.ledger.copy()
        ledger.add(self.batch)
        if ledger.row is None and self._new_failures >= STOP_AFTER_FAILURES:
            self.batch.wanted, self.batch.stop_reason = 0, "failed"
        elif ledger.row is None:
            warnings.warn(self._failure_report(ledger), stacklevel=2)

    def _failure_report(self, ledger: Ledger) -> str:
        share = "All" if ledger.row is None else f"{ledger.failures:,} of"
        cause = f"the first error was {self.first_error}" if self.first_error else "they gave NaN."
        return f"{share} {ledger.evaluations:,} evaluations failed; {cause}"
