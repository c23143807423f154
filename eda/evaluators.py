"""Get the outcomes that an engine's current batch still wants: in this process, or from workers."""

from __future__ import annotations

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from math import ceil
from time import perf_counter
from typing import TYPE_CHECKING

from eda.engine import Engine
from eda.evaluation import Objective, Outcomes

if TYPE_CHECKING:
    from eda.workers import Reply, Submit

#: Cheap evaluations are sent in chunks that take about this many seconds.
CHUNK_SECONDS = 0.04


class Serial:
    def __init__(self, engine: Engine, objective: Objective) -> None:
        self._engine, self._objective = engine, objective
        watched = engine.journal or engine.settings.callback or objective.rules
        self._streams = not (watched or objective.skip_errors)

    def evaluate(self) -> None:
        engine, objective, batch = self._engine, self._objective, self._engine.batch
        if self._streams and len(batch.rows) == 1:
            engine.stream(objective.value)
            return
        started, positions = perf_counter(), batch.outstanding()
        if objective.vectorized:
            outcomes = Outcomes()
            try:
                objective.evaluate(batch.rows.take(positions, axis=0), outcomes)
            finally:
                engine.record(positions[: len(outcomes.values)], outcomes)
        else:
            for i in positions:
                if i >= batch.wanted:
                    break
                outcomes = Outcomes([], [], {})
                objective.evaluate(batch.rows[i : i + 1], outcomes)
                engine.record((i,), outcomes)
        engine.timings["evaluation"] += perf_counter() - started


class Parallel:
    def __init__(
        self, engine: Engine, submit: Submit, workers: int, *, vectorized: bool, timed: bool
    ) -> None:
        self._engine, self._submit, self._workers = engine, submit, workers
        self._vectorized, self._timed = vectorized, timed
        self._chunk = 1
        self._running: dict[Future[Reply], list[int]] = {}

    def evaluate(self) -> None:
        engine, batch, started = self._engine, self._engine.batch, perf_counter()
        waiting = deque(batch.outstanding())
        try:
            while waiting and waiting[0] < batch.wanted:
                group, end = [], engine.group_end(waiting[0])
                while waiting and waiting[0] < end:
                    group.append(waiting.popleft())
                self._evaluate_group(group)
        finally:
            for future in self._running:
                future.cancel()
        engine.timings["evaluation"] += perf_counter() - started

    def _evaluate_group(self, positions: list[int]) -> None:
        batch, running, sent = self._engine.batch, self._running, 0
        share = ceil(len(positions) / self._workers)
        while running or (sent < len(positions) and batch.wanted):
            # Twice the workers, so that none waits for its next piece.
            while sent < len(positions) and batch.wanted and len(running) < 2 * self._workers:
                size = share if self._vectorized else min(self._chunk, share)
                piece = positions[sent : sent + size]
                running[self._submit(batch.rows[piece])] = piece
                sent += size
            self._collect()
            if not batch.wanted:
                for future in [future for future in running if future.cancel()]:
                    del running[future]

    def _collect(self) -> None:
        """Record what has finished, then raise the first error among it."""
        engine, errors = self._engine, []
        done, _ = wait(self._running, return_when=FIRST_COMPLETED)
        for future in sorted(done, key=self._running.__getitem__):
            positions = self._running.pop(future)
            if error := future.exception():
                errors.append(error)
                continue
            reply = future.result()
            engine.record(positions[: len(reply.outcomes.values)], reply.outcomes)
            if reply.error:
                errors.append(reply.error)
            elif not self._timed:
                fitting = int(CHUNK_SECONDS * len(positions) / max(reply.seconds, 1e-6))
                self._chunk = max(1, min(fitting, 2 * self._chunk))
        if engine.journal:
            engine.journal.commit()
        if errors:
            raise errors[0]
