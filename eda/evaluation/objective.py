"""Calling the objective and the constraints, here or in a worker, and checking what they return."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf, nan
from reprlib import repr as short_repr
from time import perf_counter
from typing import Any

import numpy as np

from problems.spaces.arrays import SearchSpace

ON_ERROR = ("raise", "skip")


@dataclass(slots=True)
class Outcomes:
    """Of some rows, in the objective's own sense. A failed point has value NaN."""

    values: list[float] = field(default_factory=list)
    violations: list[float] = field(default_factory=list)
    #: Why points failed, by their index in `values`.
    errors: dict[int, str] = field(default_factory=dict)

    def add_failure(self, error: BaseException) -> None:
        self.errors[len(self.values)] = error_text(error)
        self.values.append(nan)
        self.violations.append(0.0)


@dataclass
class Rules:
    """What makes a point infeasible: the user's constraints, and a Problem's `violation`."""

    space: SearchSpace
    constraints: Sequence[Callable]
    violation: Callable | None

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


@dataclass
class Objective:
    """All that it takes to evaluate rows."""

    function: Callable
    rules: Rules
    vectorized: bool
    skip_errors: bool

    def evaluate(self, rows: np.ndarray, outcomes: Outcomes, until: float = inf) -> None:
        """Append to `outcomes`, which keeps what was finished if an error passes through.

        The rows that are left when `perf_counter` passes `until` are not begun.
        """
        if self.vectorized and len(rows) > 1:
            try:
                values = self._values(rows)
                outcomes.violations += self.rules.violations(rows)
                outcomes.values += values
                return
            except Exception:
                # One bad point must not fail the others, so each is tried alone.
                if not self.skip_errors:
                    raise
        for i in range(len(rows)):
            row = rows[i : i + 1]
            try:
                value = self.value(row)
                outcomes.violations += self.rules.violations(row)
                outcomes.values.append(value)
            except Exception as error:
                if not self.skip_errors:
                    raise
                outcomes.add_failure(error)
            if perf_counter() > until:
                return

    def value(self, row: np.ndarray) -> float:
        """Of an array of one row."""
        if self.vectorized:
            return self._values(row)[0]
        returned = self.function(self.rules.space.decode(row)[0])
        return returned if type(returned) is float else as_value(returned)

    def _values(self, rows: np.ndarray) -> list[float]:
        returned = self.function(self.rules.space.decode(rows))
        return as_values(returned, len(rows), "the vectorized objective's result")


_NUMBERS = (float, int, np.integer, np.floating)


def as_value(returned: Any) -> float:
    try:
        if isinstance(returned, _NUMBERS):
            return float(returned)
        if np.size(returned) == 1 and (array := np.asarray(returned)).dtype.kind in "biufO":
            return float(array.item())
    except OverflowError:
        raise ValueError(
            "the objective returned a number too large for a float; return its logarithm."
        ) from None
    except (TypeError, ValueError):
        pass
    raise TypeError(
        "the objective must return one real number for a point, but returned "
        f"{short_repr(returned)} ({type(returned).__name__})."
    )


def as_values(returned: Any, count: int, subject: str) -> list[float]:
    values = np.asarray(returned)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{subject} must be real numbers, not {short_repr(returned)}.")
    if values.shape != (count,):
        if values.shape != (count, 1):
            raise ValueError(
                f"{subject} has shape {values.shape}, not ({count},); give one value per point."
            )
        values = values[:, 0]
    return values.astype(float, copy=False).tolist()


def constraint_list(constraints: Callable | Sequence[Callable] | None) -> list[Callable]:
    listed: Any = [constraints] if callable(constraints) else constraints or []
    if not isinstance(listed, list | tuple) or not all(map(callable, listed)):
        raise TypeError("constraints must be functions of a point, each at most 0 when satisfied.")
    return list(listed)


def error_text(error: BaseException) -> str:
    line = f"{type(error).__name__}: {error}".removesuffix(": ")[:2000]
    return line.encode(errors="backslashreplace").decode()


def _excess(returned: Any) -> float:
    values = np.asarray(returned)
    # True would count as a violation, which is the opposite of what `lambda x: x[0] < 3` means.
    if values.dtype.kind not in "iuf":
        raise TypeError(
            "a constraint must return a number that is at most 0 when it is satisfied, "
            f"not {short_repr(returned)}."
        )
    return float(np.maximum(values, 0).sum())
