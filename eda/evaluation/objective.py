"""Calling the objective and the constraints, here or in a worker."""

from __future__ import annotations

import signal
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from reprlib import repr as short_repr
from time import perf_counter, sleep
from typing import TypeAlias

import numpy as np

from eda.evaluation.outcomes import Outcomes, as_value, as_values, read_point, read_points
from problems.spaces.arrays import SearchSpace

ON_ERROR = ("raise", "skip")
#: What a cluster, a terminal or a user sends to all of a job's processes, to end it.
ENDING_SIGNALS = {"SIGHUP": 1, "SIGINT": 2, "SIGTERM": 15}
#: How long such a signal may take to reach the run, after it has reached one of its processes.
GRACE_SECONDS = 0.2
_MOST_CAUSES = 8

#: Takes a point, and gives one or more numbers that are at most 0 when it is satisfied.
Constraint: TypeAlias = Callable[..., object]
_VECTORIZED = "the vectorized objective's result"
#: A vectorized objective gets eight bytes a cell, where a population of bits holds one.
_MOST_CELLS_AT_ONCE = 2**25


@dataclass
class Rules:
    """What makes a point infeasible: the user's constraints, and a Problem's `violation`."""

    space: SearchSpace
    constraints: Sequence[Constraint]
    violation: Callable[..., np.ndarray] | None

    def __bool__(self) -> bool:
        return bool(self.constraints or self.violation)

    def violations(self, rows: np.ndarray) -> list[float]:
        if not self:
            return [0.0] * len(rows)
        totals = np.zeros(len(rows))
        if self.violation:
            totals += self.violation(self.space.decode(rows))
        for constraint in self.constraints:
            totals += [_excess(constraint(point)) for point in self.space.decode(rows)]
        return totals.tolist()

    def with_space(self, rows: np.ndarray, outcomes: Outcomes) -> Outcomes:
        """For rows that no search proposed: one that the space does not allow is infeasible."""
        barred = ~self.space.allowed(rows)
        return replace(outcomes, violations=np.maximum(outcomes.violations, barred).tolist())


@dataclass
class Objective:
    """All that it takes to evaluate rows. `objectives` is empty if they have no names."""

    function: Callable[..., object]
    rules: Rules
    vectorized: bool
    skip_errors: bool
    objectives: tuple[str, ...] = ()
    #: The other outputs that it must give, since they have limits.
    limited: tuple[str, ...] = ()

    def evaluate(self, rows: np.ndarray, outcomes: Outcomes, until: float = inf) -> None:
        """Append to `outcomes`, which keeps what was finished if an error passes through.

        The rows that are left when `perf_counter` passes `until` are not begun.
        """
        if self.vectorized and len(rows) > 1:
            if rows.size > _MOST_CELLS_AT_ONCE:
                for half in np.array_split(rows, 2):
                    if perf_counter() <= until:
                        self.evaluate(half, outcomes, until)
                return
            try:
                self._add_together(rows, outcomes)
                return
            except (Exception, SystemExit) as error:
                # One bad point must not fail the others, so each is tried alone.
                if not self._skips(error):
                    raise
        add = self._add_together if self.vectorized else self._add_one
        for i in range(len(rows)):
            try:
                self._add_patiently(add, rows[i : i + 1], outcomes)
            except (Exception, SystemExit) as error:
                if not self._skips(error):
                    raise
                outcomes.add_failure(error, len(self.objectives))
            if perf_counter() > until:
                return

    def value(self, row: np.ndarray) -> float:
        """Of an array of one row, where the objective has no name."""
        if self.vectorized:
            return as_values(self._call(self.rules.space.decode(row)), 1, _VECTORIZED)[0]
        returned = self._call(self.rules.space.decode(row)[0])
        return returned if type(returned) is float else as_value(returned)

    def _add_patiently(
        self, add: Callable[[np.ndarray, Outcomes], None], row: np.ndarray, outcomes: Outcomes
    ) -> None:
        """A program that was told to end says nothing of its point, unless that happens twice."""
        try:
            add(row, outcomes)
        except Exception as error:
            if not (self.skip_errors and _was_ended(error)):
                raise
            sleep(GRACE_SECONDS)
            add(row, outcomes)

    def _add_one(self, row: np.ndarray, outcomes: Outcomes) -> None:
        returned = self._call(self.rules.space.decode(row)[0])
        value, outputs = read_point(returned, self.objectives, self.limited)
        outcomes.violations += self.rules.violations(row)
        if outputs:
            outcomes.outputs[len(outcomes.values)] = outputs
        outcomes.values.append(value)

    def _add_together(self, rows: np.ndarray, outcomes: Outcomes) -> None:
        returned = self._call(self.rules.space.decode(rows))
        read = read_points(returned, len(rows), self.objectives, _VECTORIZED, self.limited)
        read.violations = self.rules.violations(rows)
        outcomes.extend(read)

    def _call(self, points: object) -> object:
        try:
            return self.function(points)
        except SystemExit as error:
            # Python would end without a word, and with status 0 it would look like success.
            if not self.skip_errors and not _is_from_signal(error):
                warnings.warn(
                    f"the objective called sys.exit({error.code!r}), which ends the run; "
                    'on_error="skip" would count a failed point and go on.',
                    stacklevel=1,
                )
            raise

    def _skips(self, error: BaseException) -> bool:
        return self.skip_errors and not _is_from_signal(error)


def constraint_list(constraints: Constraint | Sequence[Constraint] | None) -> list[Constraint]:
    listed = [constraints] if callable(constraints) else constraints or []
    if not isinstance(listed, list | tuple) or not all(map(callable, listed)):
        raise TypeError("constraints must be functions of a point, each at most 0 when satisfied.")
    return list(listed)


def _was_ended(error: BaseException | None) -> bool:
    """Whether it comes of a subprocess that one of those signals ended, by itself or in a shell."""
    for _ in range(_MOST_CAUSES):
        status = getattr(error, "returncode", None)
        if any(status in (-number, 128 + number) for number in ENDING_SIGNALS.values()):
            return True
        error = error and (error.__cause__ or error.__context__)
    return False


def _is_from_signal(error: BaseException) -> bool:
    """A handler that exits, or raises when the job is ended, speaks for the whole program."""
    is_exit = isinstance(error, SystemExit)
    numbers = [each for each in signal.Signals if is_exit or each.name in ENDING_SIGNALS]
    handlers = {getattr(signal.getsignal(number), "__code__", None) for number in numbers}
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__))


def _excess(returned: object) -> float:
    values = np.asarray(returned)
    # True would count as a violation, which is the opposite of what `lambda x: x[0] < 3` means.
    if values.dtype.kind not in "iuf":
        raise TypeError(
            "a constraint must return a number that is at most 0 when it is satisfied, "
            f"not {short_repr(returned)}."
        )
    return float(np.maximum(values, 0).sum())
