"""An optimisation driven by its caller, through ask and tell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from eda.core.aims import Match, Require
from eda.core.algorithm import Algorithm
from eda.evaluation.objective import Constraint
from eda.evaluation.outcomes import Outcomes, as_values, read_points
from eda.runtime.earlier import EarlierLike
from eda.runtime.result import Result
from eda.runtime.resuming import open_engine
from eda.runtime.settings import MAX_BATCH, Settings
from problems.checks import whole_number
from problems.problem import Problem
from problems.spaces.base import SearchSpace
from problems.spaces.types import Points, PointsLike, Rows

#: Of some points: numbers or, for named objectives, also dicts or a DataFrame.
Values: TypeAlias = ArrayLike | Mapping[str, object] | Sequence[Mapping[str, object]]
#: A real that has been through a text file may come back this much changed, relative to its size.
_ROUNDING = 1e-12


class Run:
    """One optimisation, driven by its caller.

    space:       the variables; or a Problem, which also gives the sense and the default target.
    algorithm:   a name from `algorithms()`, `algorithm(name, ...)` or an `Algorithm`.
    sense:       "max", unless it is "min".
    objectives:  in place of `sense`, that of each of several by name, as in `optimize`.
    require, match: limits on named outputs, and values for them to hit, as in `optimize`.
    budget:      the most evaluations to pay for; 100,000 if `seconds` is not given either.
    seconds:     stop after this long.
    target:      stop at a feasible point that is at least this good; under noise, on average.
    seed:        the same seed, settings and calls give the same run.
    initial:     points to ask for first and start from.
    earlier:     related campaigns that steer the search, as in `maximize`.
    callback:    called with the Result so far after each batch; return True to stop.
    constraints: functions of a point that are at most 0 when satisfied.
    noisy:       whether one point may give different values. By default `auto` repeats its best
                 point once or twice to find out; False spares that.
    confirm:     this many of the `budget`, at its end, test the likeliest links directly.
    batch:       how many points `ask()` gives, unless the algorithm has generations.
    checkpoint:  keep the run in this file, and go on from what it holds. The run holds it until
                 it is done or closed; `with Run(...) as run:` closes it.

    Wherever points are taken, they may be one point, a list or array of them, or a DataFrame.

    >>> import eda
    >>> run = Run(eda.Bits(8), algorithm="edna-rtr", target=8, seed=1)
    >>> while not run.done:
    ...     X = run.ask()
    ...     run.tell(X, X.sum(axis=1))
    >>> run.result().value
    8.0
    """

    def __init__(
        self,
        space: SearchSpace | Problem,
        *,
        algorithm: str | Algorithm = "auto",
        sense: str | None = None,
        objectives: Mapping[str, str] | None = None,
        require: Require | None = None,
        match: Match | None = None,
        budget: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        initial: PointsLike | None = None,
        earlier: EarlierLike | None = None,
        callback: Callable[[Result], object] | None = None,
        constraints: Constraint | Sequence[Constraint] | None = None,
        noisy: bool | None = None,
        confirm: int = 0,
        batch: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        self._settings = Settings(
            space,
            algorithm=algorithm,
            sense=sense,
            objectives=objectives,
            require=require,
            match=match,
            budget=budget,
            seconds=seconds,
            target=target,
            seed=seed,
            initial=initial,
            earlier=earlier,
            callback=callback,
            constraints=constraints,
            noisy=noisy,
            confirm=confirm,
            batch=batch,
            checkpoint=checkpoint,
        )
        self._space = self._settings.space
        self._engine = open_engine(self._settings, lends=True)
        self._closed = False
        #: The numbers of the outstanding points, by their rows, for those below `_indexed`.
        self._numbers: dict[bytes, list[int]] = defaultdict(list)
        self._indexed = 0
        self._release_if_finished()
        self._look_ahead()  # so that an algorithm that cannot search this problem says so now

    @property
    def done(self) -> bool:
        """Whether the run has stopped, so that there is nothing more to ask for."""
        self._look_ahead()
        return self._closed or self._engine.stop_reason is not None

    def ask(self, count: int | None = None) -> Points:
        """Returns points to evaluate: a 2-D array, or a list of dicts in a named space.

        count: this many new points, whatever is outstanding. There are fewer if the budget or the
               space runs out, or the algorithm must wait for the rest of a generation. Without
               it, the outstanding points, or a new batch if there are none.

        >>> import eda
        >>> run = Run(eda.Bits(9), algorithm="umda", budget=5)
        >>> len(run.ask(2)), len(run.ask(8)), len(run.ask())
        (2, 3, 5)
        """
        if count is not None:
            count = whole_number("count", count, least=0, most=MAX_BATCH)
        if self.done:
            raise self._ended()
        rows = self._settings.no_rows
        with self._changing():
            if count != 0:
                _, rows = self._engine.propose(count) if count else self._engine.next_batch()
        return self._space.decode(rows)

    def tell(self, X: PointsLike, values: Values, *, violations: ArrayLike | None = None) -> None:
        """Give the results of some or all of the outstanding points, in any order.

        X:          points from `ask`. They may still be told after the run has stopped, and count.
        values:     one for each point. NaN or inf fails. With named `objectives`, a dict or a
                    sequence for each point, or a DataFrame.
        violations: one for each point; by default what the run's constraints give.
        """
        rows = self._outstanding_rows(X)
        outcomes = self._outcomes(rows, values, violations)
        numbers = self._numbers_of(rows)
        with self._changing():
            self._engine.record(numbers, outcomes)

    def add(self, X: PointsLike, values: Values, *, violations: ArrayLike | None = None) -> None:
        """Give results that were never asked for. They count as evaluations, like any others.

        The arguments are those of `tell`. Every algorithm starts from what is added before the
        first `ask`. `auto` also learns from what comes later.

        >>> import eda
        >>> run = Run(eda.Bits(3), budget=5)
        >>> run.add([[1, 1, 0], [0, 0, 1]], [2.0, 1.0])
        >>> run.result()
        <Result: max 2, 2 evaluations, stop_reason=None>
        """
        if self._closed or self._engine.stop_reason:
            raise self._ended()
        rows = self._settings.encode(X)
        outcomes = self._outcomes(rows, values, violations)
        with self._changing():
            if len(rows):
                outcomes = self._settings.rules.with_space(rows, outcomes)
                self._engine.record(self._engine.enter(rows), outcomes)

    def cancel(self, X: PointsLike) -> None:
        """Give up outstanding points that will not be evaluated. They are not charged.

        >>> import eda
        >>> run = Run(eda.Bits(9), algorithm="umda", budget=5)
        >>> run.cancel(run.ask(5)[:2])
        >>> len(run.ask()), len(run.ask(8))
        (3, 2)
        """
        numbers = self._numbers_of(self._outstanding_rows(X))
        with self._changing():
            if numbers:
                self._engine.cancel(numbers)

    def result(self) -> Result:
        """Returns the best so far. The run can go on afterwards."""
        return self._engine.result()

    def close(self) -> None:
        """Take no more results, and let go of the checkpoint so that another process can go on."""
        self._closed = True
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """What is done inside is in the journal by the end of it."""
        engine = self._engine
        try:
            yield
            if engine.journal:
                engine.journal.commit()
            engine.settle()
        except BaseException:
            # Neither an algorithm that has raised nor a journal with a gap can go on.
            engine.stop("error")
            raise
        finally:
            self._release_if_finished()

    def _look_ahead(self) -> None:
        """Between batches, let the search prepare the next, and find out if it has ended."""
        engine = self._engine
        if not (self._closed or engine.stop_reason or engine.points.waiting):
            with self._changing():
                engine.natural_count()

    def _ended(self) -> RuntimeError:
        reason = self._engine.stop_reason or "closed"
        return RuntimeError(f"the run has stopped ({reason}); call result().")

    def _is_finished(self) -> bool:
        return self._engine.stop_reason is not None and not self._engine.points.waiting

    def _release_if_finished(self) -> None:
        if self._is_finished():
            self._engine.close()

    def _outstanding_rows(self, X: PointsLike) -> Rows:
        if self._closed or self._is_finished():
            raise self._ended()
        return self._settings.encode(X)

    def _outcomes(self, rows: Rows, values: Values, violations: ArrayLike | None) -> Outcomes:
        names = self._settings.objectives
        told = values if names else np.atleast_1d(values)  # type: ignore[arg-type]
        outcomes = read_points(told, len(rows), names, limited=self._settings.limited)
        if outcomes.outputs:  # one table may be given as both the points and their values
            own = set(self._space.frame(rows[:0]).columns)
            for outputs in outcomes.outputs.values():
                for name in own & outputs.keys():
                    del outputs[name]
        if violations is None:
            given = self._settings.rules.violations(rows)
        else:
            given = as_values(np.atleast_1d(violations), len(rows), "violations")
        outcomes.violations = [max(violation, 0.0) for violation in given]
        return outcomes

    def _numbers_of(self, rows: Rows) -> list[int]:
        """The outstanding point that each row is; nothing is taken unless all of them are."""
        points = self._engine.points
        if self._indexed < points.next_number:
            new = [number for number in points.waiting if number >= self._indexed]
            for number, row in zip(new, self._as_told(new), strict=True):
                self._numbers[row.tobytes()].append(number)
            self._indexed = points.next_number
        numbers = []
        for place, row in enumerate(rows):
            if (key := row.tobytes()) not in self._numbers:
                key = self._nearly(row)
            if not (equal := self._numbers.get(key)):
                self._numbers.clear()
                self._indexed = 0
                raise ValueError(
                    f"point {place} of X was not asked for, or has been told already; pass the "
                    "points from ask() unchanged, or use add() for others."
                )
            numbers.append(equal.pop(0))
            if not equal:
                del self._numbers[key]
        return numbers

    def _as_told(self, numbers: list[int]) -> Rows:
        """As the caller will hand them back: a log scale does not survive the trip exactly."""
        return self._settings.encode(self._space.decode(self._engine.points.rows(numbers)))

    def _nearly(self, row: np.ndarray) -> bytes:
        """The key of an outstanding point that differs from `row` by rounding alone, if any."""
        slack = np.where(np.isinf(self._space.sizes), _ROUNDING * np.maximum(abs(row), 1e-3), 0)
        near = (
            key
            for key in self._numbers
            if (abs(np.frombuffer(key, row.dtype) - row) <= slack).all()
        )
        return next(near, b"")
