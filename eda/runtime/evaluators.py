"""Get the outcomes that an engine wants: in this process, or from workers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil, inf, isfinite
from time import perf_counter
from typing import TYPE_CHECKING

from eda.evaluation.dispatch import Dispatcher
from eda.evaluation.objective import Objective
from eda.evaluation.outcomes import Outcomes
from eda.runtime.engine import Engine
from problems.spaces.types import Rows

if TYPE_CHECKING:
    from eda.evaluation.workers import Workers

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
                    if not isfinite(outcome) or sign * outcome >= goal or perf_counter() > until:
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


class Synchronous:
    """Workers share a batch, and the next is proposed when all of it is in."""

    def __init__(self, engine: Engine, pool: Workers, workers: int) -> None:
        self._engine = engine
        self._dispatcher = Dispatcher(pool, workers, engine.record)
        self._note: str | None = None

    def evaluate(self) -> None:
        engine, dispatcher = self._engine, self._dispatcher
        numbers, rows = engine.next_batch()
        started, first = perf_counter(), 0
        try:
            while first < len(numbers) and numbers[first] < engine.wanted:
                end = bisect_left(numbers, engine.group_end(numbers[first]) or inf)
                dispatcher.send(numbers[first:end], rows[first:end])
                while dispatcher.is_busy:
                    dispatcher.collect()
                    if engine.journal:
                        engine.journal.commit()
                    if not engine.wanted:
                        dispatcher.withdraw()
                first = end
        finally:
            dispatcher.abandon()
            engine.timings["evaluation"] += perf_counter() - started
            self._update_note()

    def _update_note(self) -> None:
        if self._note:
            self._engine.notes.remove(self._note)
        if note := self._dispatcher.workload.note():
            self._engine.notes.append(note)
        self._note = note


class Asynchronous:
    """A worker gets a new point as soon as it is free."""

    def __init__(self, engine: Engine, pool: Workers, workers: int) -> None:
        self._engine = engine
        self._dispatcher = Dispatcher(pool, workers, engine.record, self._save)
        self._least_piece = ceil(engine.width / workers) if pool.parcel.vectorized else 1

    def evaluate(self) -> None:
        """Goes on to the end of the run. Evaluations then under way are finished, and count."""
        engine, dispatcher = self._engine, self._dispatcher
        try:
            dispatcher.send(*engine.outstanding())
            while not engine.stop_reason:
                self._fill()
                if engine.stopping or not dispatcher.is_busy:
                    break
                self._collect()
                engine.settle()
            dispatcher.withdraw()
            while dispatcher.is_busy:
                self._collect()
                dispatcher.withdraw()
        finally:
            dispatcher.abandon()
        if engine.stop_reason:
            engine.stop(engine.stop_reason)  # again, for the clock

    def _fill(self) -> None:
        while count := self._dispatcher.wanted(self._least_piece):
            numbers, rows = self._engine.propose(count)
            if not len(numbers):
                return
            self._dispatcher.send(numbers, rows)

    def _collect(self) -> None:
        started = perf_counter()
        self._dispatcher.collect()
        self._engine.timings["evaluation"] += perf_counter() - started

    def _save(self, numbers: list[int], outcomes: Outcomes) -> None:
        if journal := self._engine.journal:
            self._engine.save(numbers, outcomes)
            journal.commit()
