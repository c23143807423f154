"""A run's search: the initial points, the earlier campaigns' guesses, and then the algorithm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eda.core.algorithm import Algorithm, GeneratorProposer, Proposer
from eda.core.earlier import have_results
from eda.core.population import Population
from eda.core.task import Report, Task
from eda.surrogate import GUIDED_POINTS, MOST_PENDING
from problems.spaces.types import Rows


class Opening(Proposer):
    """Starts the algorithm late, so that all that comes before is among its initial points.

    Until then `task` is only the pattern of the algorithm's own. `wrap` takes a way to start
    the algorithm and its task, and gives the proposer that stands for it.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        task: Task,
        seed: int | list[int],
        initial: Rows,
        waiting: Callable[[], Rows],
        wrap: Callable[[Callable[[Task], Proposer], Task], Proposer] | None = None,
    ) -> None:
        self.task = task
        self._algorithm, self._seed, self._queue, self._waiting = algorithm, seed, initial, waiting
        self._start: Callable[[Task], Proposer] | None = getattr(algorithm, "start", None)
        self._proposer: Proposer | None = None
        self._wrap = wrap
        self._has_proposed = False
        #: Guesses that were found together with those already given.
        self._spare = initial[:0]
        # Known terms say more than any other campaign can.
        self._is_guided = have_results(task.earlier) and not (task.problem and task.problem.terms)

    @property
    def stop_reason(self) -> str | None:  # type: ignore[override]
        return self._proposer.stop_reason if self._proposer else None

    def natural_count(self) -> int:
        if len(self._queue):
            return len(self._queue)
        if self._room_for_guesses(self._queue):
            return self.task.batch
        proposer = self._proposer or self._begin(self._queue)
        return (proposer and proposer.natural_count()) or self.task.batch

    def propose(self, count: int) -> Rows:
        if self._has_proposed and self._proposer:
            return self._proposer.propose(count)
        rows, self._queue = self._queue[:count], self._queue[count:]
        if room := min(count - len(rows), self._room_for_guesses(rows)):
            rows, self._proposer = np.concatenate([rows, self._guesses(room, rows)]), None
        if len(rows) < count and (proposer := self._proposer or self._begin(rows)):
            self._has_proposed = True
            own = proposer.propose(count - len(rows))
            return np.concatenate([rows, own]) if len(rows) else own
        return rows

    def reseed(self, seed: list[int]) -> None:
        """For a search that follows an earlier one, and must not draw the same points."""
        self._seed = seed

    def expect(self, rows: Rows) -> None:
        """Hear that these rows, which were never proposed, are now outstanding."""
        if not self._has_proposed:
            self._proposer = None
        if len(self._queue):
            known = {row.tobytes() for row in rows}
            self._queue = self._queue[[row.tobytes() not in known for row in self._queue]]

    def observe(self, outcomes: Population) -> None:
        if self._proposer:
            self._proposer.observe(outcomes)
        else:
            self.task.initial = Population.join(self.task.initial, outcomes)

    def cancel(self, rows: Rows) -> None:
        if self._proposer:
            self._proposer.cancel(rows)

    def end(self) -> None:
        """Let go of the algorithm's state. Its report stays."""
        self._proposer = None

    def exchanger(self) -> Callable[[Population], Rows] | None:
        """The quickest way to trade one outcome for the next row: see `GeneratorProposer`."""
        if (proposer := self._proposer) is None:
            return None
        task, none = self.task, self._queue

        def exchange(outcome: Population) -> Rows:
            proposer.observe(outcome)
            is_alone = (proposer.natural_count() or task.batch) == 1
            return proposer.propose(1) if is_alone and not proposer.stop_reason else none

        return getattr(proposer, "exchange", exchange)

    def _room_for_guesses(self, just_given: Rows) -> int:
        known = len(self.task.initial)
        if not self._is_guided or self._has_proposed or known >= GUIDED_POINTS:
            return 0
        return max(MOST_PENDING - known - len(self._waiting()) - len(just_given), 0)

    def _guesses(self, count: int, just_given: Rows) -> Rows:
        from depnet.gaussian import one_blas_thread
        from eda.surrogate.model import SurrogateModel
        from eda.surrogate.opening import opening_rows

        task = self.task
        taken = np.concatenate([task.initial.rows, self._waiting(), just_given])
        known = {row.tobytes() for row in taken}
        rows = self._spare[[row.tobytes() not in known for row in self._spare]]
        if len(rows) < count:
            with task.phase("surrogate"), one_blas_thread():
                model = SurrogateModel(task.space, task.objectives, task.earlier)
                rows = opening_rows(model, max(count, GUIDED_POINTS), taken, task.rng)
        self._spare = rows[count:]
        return rows[:count]

    def _begin(self, just_given: Rows) -> Proposer | None:
        pending = np.concatenate([self._waiting(), just_given])
        if len(pending) and not self._start:
            return None  # a generator could not hear of them later
        first_rng, rng = np.random.default_rng(self._seed).spawn(2)
        self.task = task = replace(
            self.task,
            rng=rng,
            first_rng=first_rng,
            pending=pending if len(pending) else None,
            report=Report(timings=self.task.report.timings),
        )
        start = self._start or (lambda own: GeneratorProposer(self._algorithm.search(own), own))
        self._proposer = self._wrap(start, task) if self._wrap else start(task)
        return self._proposer
