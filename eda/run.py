"""The ask/tell loop that every optimisation goes through."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from math import inf, nan
from time import perf_counter
from typing import Any

import numpy as np

from eda.evaluation import as_values, constraint_list, violation_of
from eda.ledger import Ledger
from eda.population import Population
from eda.registry import algorithm_for
from eda.result import Result
from eda.task import Algorithm, Search, Task
from problems.checks import real_number, unknown, whole_number
from problems.problem import SENSES, Problem
from problems.space import SearchSpace

DEFAULT_BUDGET = 100_000


class Run:
    """One optimisation, driven by its caller.

    >>> import eda
    >>> run = Run(eda.Bits(8), algorithm="edna-rtr", target=8, seed=1)
    >>> while not run.done:
    ...     X = run.ask()
    ...     run.tell(X, X.sum(axis=1))
    >>> run.result().value
    8.0

    `space` may be a Problem, which also gives the sense and the default target. For the other
    arguments see `maximize`.
    """

    def __init__(
        self,
        space: SearchSpace | Problem,
        *,
        algorithm: str | Algorithm = "auto",
        sense: str | None = None,
        budget: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        initial: Any = None,
        callback: Callable[[Result], object] | None = None,
        constraints: Callable | Sequence[Callable] | None = None,
        noisy: bool = False,
        batch: int | None = None,
    ) -> None:
        self.problem = space if isinstance(space, Problem) else None
        self.space = space.space if isinstance(space, Problem) else space
        if not isinstance(self.space, SearchSpace):
            raise TypeError(f"expected a space such as eda.Bits(100), not {space!r}.")
        self.sense = _sense(sense, self.problem)
        self._sign = 1.0 if self.sense == "max" else -1.0
        if budget is None and seconds is None:
            budget = DEFAULT_BUDGET
        self.budget = None if budget is None else whole_number("budget", budget)
        self.seconds = None if seconds is None else real_number("seconds", seconds, above=0)
        self._optimum = _goal_of(self.problem, self._sign)
        self._goal = self._optimum if target is None else self._sign * real_number("target", target)
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of one Result, not {callback!r}.")
        self._callback = callback
        self.constraints = constraint_list(constraints)
        self.batch = 1 if batch is None else whole_number("batch", batch)
        fresh_seed = int(np.random.default_rng().integers(2**32))
        self.seed = fresh_seed if seed is None else whole_number("seed", seed, least=0)

        chosen = algorithm_for(self.space, algorithm)
        first_rng, rng = np.random.default_rng(self.seed).spawn(2)
        nothing = Population(self.space.sample(0, rng), np.empty(0), np.empty(0))
        self._task = Task(self.space.coded, rng, first_rng, nothing, self.batch, bool(noisy))
        # The problem's own terms would mislead an algorithm about a problem with more rules.
        self._task.problem = None if self.constraints else self.problem
        self.timings = self._task.report.timings
        self.stop_reason: str | None = None
        self._ledger = Ledger()
        self._started = perf_counter()
        self._ended: float | None = None
        self._deadline = inf if self.seconds is None else self._started + self.seconds
        has_initial = initial is not None and len(initial)
        self._search = self._steps(chosen, self.space.encode(initial) if has_initial else None)
        self._open(None)

    @property
    def done(self) -> bool:
        return self.stop_reason is not None

    def ask(self) -> Any:
        """The points to evaluate next: those of the current batch that have not been told."""
        if self.done:
            raise RuntimeError(f"the run has stopped ({self.stop_reason}); call result().")
        return self.space.decode(self.rows[self.outstanding()])

    def tell(self, X: Any, values: Any, violations: Any = None) -> None:
        """Give the values of some or all of the points asked, in any order. NaN is a failure.

        `violations` defaults to what the run's constraints give.
        """
        if self.done:
            raise RuntimeError(f"the run has stopped ({self.stop_reason}); call result().")
        rows = self.space.encode(X)
        values = as_values(np.atleast_1d(values), len(rows), "values")
        positions = self._locate(rows)
        if violations is None:
            violations = self.violations(rows)
        else:
            violations = as_values(np.atleast_1d(violations), len(rows), "violations")
        for position, value, violation in zip(positions, values, violations, strict=True):
            self.record(position, [value], [max(violation, 0.0)])
        self.settle()

    def result(self) -> Result:
        """The best so far. The run can go on afterwards."""
        ledger, report = self._ledger.copy(), self._task.report
        ledger.add(self.rows, self._values, self._violations)
        found = ledger.row is not None
        return Result(
            x=None if ledger.row is None else self.space.decode(ledger.row[None])[0],
            value=self._sign * ledger.value + 0.0 if found else nan,
            violation=ledger.violation,
            evaluations=ledger.evaluations,
            failures=ledger.failures,
            stop_reason=self.stop_reason,
            optimal=ledger.violation == 0 and ledger.value >= self._optimum,
            sense=self.sense,
            seed=self.seed,
            timings={**self.timings, "total": (self._ended or perf_counter()) - self._started},
            notes=report.notes.copy(),
            _improvements=[(at, self._sign * v + 0.0, c) for at, v, c in ledger.improvements],
            _build_network=report.network,
        )

    # What follows is for evaluators, which work on `rows` by position.

    def outstanding(self) -> list[int]:
        """Positions in `rows` whose outcome is still wanted."""
        return [i for i in range(self.wanted) if self._values[i] is None]

    def violations(self, rows: np.ndarray) -> list[float]:
        """The total violation of the problem's rules and the run's constraints."""
        totals = np.zeros(len(rows))
        if self.problem and self.problem.violation:
            totals += self.problem.violation(self.space.decode(rows))
        if self.constraints:
            totals += [violation_of(self.constraints, x) for x in self.space.decode(rows)]
        return totals.tolist()

    def record(self, start: int, values: Sequence[float], violations: Sequence[float]) -> None:
        """Hold the outcomes of `rows[start:start + len(values)]`; this may lower `wanted`."""
        for i, raw in enumerate(values, start):
            value, violation = self._sign * raw, violations[i - start]
            if value != value or not violation < inf:
                value, violation = -inf, inf
            self._values[i], self._violations[i] = value, violation
            if value >= self._goal and violation == 0:
                # Points that workers would evaluate side by side are finished together, so that
                # the count does not depend on how many workers there are.
                self.wanted = min(self.wanted, (i // self.batch + 1) * self.batch)
                self._cut = "target"
        if perf_counter() > self._deadline and self._cut != "target":
            self.wanted, self._cut = 0, "time"

    def settle(self) -> None:
        """If nothing is outstanding, show the batch to the algorithm and open the next, or stop."""
        values: Any = self._values
        if None in values[: self.wanted]:
            return
        self._ledger.add(self.rows, values, self._violations)
        self._values = []
        wants_stop = self._callback is not None and self._callback(self.result())
        if self._cut or wants_stop:
            self.stop(self._cut or "callback")
        else:
            self._open(Population(self.rows, np.array(values), np.array(self._violations)))

    def stop(self, reason: str) -> None:
        """End the run, keeping every outcome recorded so far."""
        self.stop_reason, self._ended = reason, perf_counter()
        self._search.close()

    def _steps(self, algorithm: Algorithm, initial: np.ndarray | None) -> Search:
        if initial is not None:
            self._task.initial = yield initial
        return (yield from algorithm.search(self._task))

    def _open(self, outcomes: Any) -> None:
        """Take the algorithm's next batch, cut down to what the budget has left."""
        try:
            rows = self._search.send(outcomes)
            while not len(rows):
                rows = self._search.send(Population(rows, np.empty(0), np.empty(0)))
        except StopIteration as end:
            rows = self._task.initial.rows[:0]
            self.stop(end.value or "converged")
        self._cut: str | None = None
        if self.budget is not None and len(rows) >= self.budget - self._ledger.evaluations:
            rows, self._cut = rows[: self.budget - self._ledger.evaluations], "budget"
        self.rows, self.wanted = rows, len(rows)
        self._values: list[float | None] = [None] * len(rows)
        self._violations = [0.0] * len(rows)

    def _locate(self, rows: np.ndarray) -> list[int]:
        waiting = defaultdict[bytes, deque[int]](deque)
        for i, value in enumerate(self._values):
            if value is None:
                waiting[self.rows[i].tobytes()].append(i)
        positions = []
        for number, row in enumerate(rows):
            if not waiting[row.tobytes()]:
                raise ValueError(
                    f"point {number} of X was not asked for, or has been told already; "
                    "pass the points from ask() unchanged."
                )
            positions.append(waiting[row.tobytes()].popleft())
        return positions


def _sense(sense: str | None, problem: Problem | None) -> str:
    if sense is not None and sense not in SENSES:
        raise unknown("sense", sense, SENSES)
    if problem and sense not in (None, problem.sense):
        raise ValueError(f"the sense of {problem.name} is {problem.sense!r}, not {sense!r}.")
    return problem.sense if problem else sense or "max"


def _goal_of(problem: Problem | None, sign: float) -> float:
    """The oriented value that is known to be optimal, less rounding; NaN if there is none."""
    best = problem and (problem.ideal if problem.optimum is None else problem.optimum)
    return nan if best is None else sign * best - 1e-13 * abs(best)
