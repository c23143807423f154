"""Get the outcomes that an engine's current batch still wants: in this process, or from workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from math import ceil
from time import perf_counter
from typing import TYPE_CHECKING

from eda.evaluation.objective import Objective, Outcomes
from eda.runtime.engine import Engine
from problems.spaces.types import Rows

if TYPE_CHECKING:
    from eda.evaluation.workers import Reply, Submit

#: Cheap evaluations are sent in chunks that take about this many seconds.
CHUNK_SECONDS = 0.03
#: With no journal, outcomes may wait this long to be recorded: a progress bar's step.
_UNRECORDED_SECONDS = 0.1


class Serial:
    def __init__(self, engine: Engine, objective: Objective) -> None:
        self._engine, self._objective = engine, objective
        self._streams = not (engine.journal or engine.settings.callback or objective.objectives)
        is_plain = not (objective.rules or objective.skip_errors or objective.objectives)
        self._outcome = objective.value if is_plain else self._value_if_plain

    def evaluate(self) -> None:
        engine, objective = self._engine, self._objective
        numbers, rows = engine.next_batch()
        if not len(rows) or (self._streams and len(rows) == 1 and engine.stream(self._outcome)):
            return
        started = perf_counter()
        if objective.vectorized:
            outcomes = Outcomes([], [], {}, {})
            try:
                objective.evaluate(rows, outcomes)
            finally:
                count = len(outcomes.values)
                engine.record(numbers if count == len(rows) else numbers[:count], outcomes)
        else:
            self._one_by_one(numbers, rows)
        engine.timings["evaluation"] += perf_counter() - started

    def _one_by_one(self, numbers: Sequence[int], rows: Rows) -> None:
        """Outcomes that change nothing but a count are recorded together, which costs less."""
        engine, outcome_of = self._engine, self._outcome
        sign, goal = engine.settings.sign, engine.settings.goal
        patience, done = 0 if engine.journal else _UNRECORDED_SECONDS, 0
        while done < len(rows) and numbers[done] < engine.wanted:
            values: list[float] = []
            until = 0 if engine.stopping else min(perf_counter() + patience, engine.deadline)
            try:
                for i in range(done, len(rows)):
                    if isinstance(outcome := outcome_of(rows[i : i + 1]), Outcomes):
                        break
                    values.append(outcome)
                    if outcome != outcome or sign * outcome >= goal or perf_counter() > until:
                        break
            finally:
                plain = Outcomes(values, [0.0] * len(values), {}, {})  # type: ignore[arg-type]
                if values:
                    engine.record(numbers[done : done + len(values)], plain)
            done += len(values)
            if isinstance(outcome, Outcomes):
                engine.record(numbers[done : done + 1], outcome)
                done += 1

    def _value_if_plain(self, row: Rows) -> float | Outcomes:
        """One row's outcome, as a number if there is no more to it."""
        outcomes = Outcomes([], [], {}, {})
        self._objective.evaluate(row, outcomes)
        value = outcomes.values[0]
        if (
            isinstance(value, tuple)
            or outcomes.violations[0]
            or outcomes.errors
            or outcomes.outputs
        ):
            return outcomes
        return value


class Parallel:
    def __init__(
        self, engine: Engine, submit: Submit, workers: int, *, vectorized: bool, timed: bool
    ) -> None:
        self._engine, self._submit, self._workers = engine, submit, workers
        self._vectorized, self._timed = vectorized, timed
        self._chunk = 1
        self._running: dict[Future[Reply], list[int]] = {}
        self._unsent: deque[int] = deque()
        self._suspects: set[int] = set()

    def evaluate(self) -> None:
        engine = self._engine
        waiting, started = deque(engine.next_batch()[0]), perf_counter()
        try:
            while waiting and waiting[0] < engine.wanted:
                group, end = [], engine.group_end(waiting[0])
                while waiting and waiting[0] < end:
                    group.append(waiting.popleft())
                self._evaluate_group(group)
        finally:
            self._abandon()
        engine.timings["evaluation"] += perf_counter() - started

    def _evaluate_group(self, positions: list[int]) -> None:
        engine, running, unsent = self._engine, self._running, self._unsent
        share = ceil(len(positions) / self._workers)
        unsent.clear()
        unsent.extend(positions)
        self._suspects.clear()
        while running or (unsent and engine.wanted):
            # Twice the workers, so that none waits for its next piece.
            while unsent and engine.wanted and len(running) < 2 * self._workers:
                size = share if self._vectorized else min(self._chunk, share)
                if unsent[0] in self._suspects:
                    size = 1
                piece = [unsent.popleft() for _ in range(min(size, len(unsent)))]
                running[self._submit(engine.points.rows(piece))] = piece
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            for error in self._collect(done):
                raise error
            if not engine.wanted:
                for future in [future for future in running if future.cancel()]:
                    del running[future]

    def _collect(self, done: set[Future[Reply]]) -> list[BaseException]:
        """Record what has finished, queue again what was not begun, and return the errors."""
        engine, errors = self._engine, []
        for future in sorted(done, key=self._running.__getitem__):
            positions = self._running[future]
            if error := future.exception():
                errors.append(error)
            else:
                reply = future.result()
                count = len(reply.outcomes.values)
                engine.record(positions[:count], reply.outcomes)
                self._unsent.extendleft(reversed(positions[count:]))
                if reply.error:
                    errors.append(reply.error)
                elif not count:
                    self._suspects.update(positions)
                elif not self._timed:
                    fitting = int(CHUNK_SECONDS * count / max(reply.seconds, 1e-6))
                    self._chunk = max(1, min(fitting, 2 * self._chunk))
            # Last, so that a reply cut off by Ctrl-C is recorded on the way out.
            del self._running[future]
        if engine.journal:
            engine.journal.commit()
        return errors

    def _abandon(self) -> None:
        """Withdraw what has not begun, and keep what has come back."""
        if begun := [future for future in self._running if not future.cancel()]:
            # The error that ends the run may be the journal's own.
            with suppress(OSError):
                self._collect({future for future in begun if future.done()})
