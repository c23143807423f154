"""Calling the objective in this process, and checking what it returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from eda.run import Run


def evaluate_each(run: Run, objective: Callable) -> None:
    """One call per point, stopping as soon as the run wants no more."""
    points, constraints, i = run.space.decode(run.rows), run.constraints, 0
    while i < run.wanted:
        violations = run.violations(run.rows[i : i + 1]) if constraints else (0.0,)
        run.record(i, (as_value(objective(points[i])),), violations)
        i += 1


def evaluate_together(run: Run, objective: Callable) -> None:
    """One call for the whole batch."""
    values = objective(run.space.decode(run.rows))
    values = as_values(values, len(run.rows), "the vectorized objective's result")
    run.record(0, values, run.violations(run.rows))


def as_value(returned: Any, source: str = "the objective") -> float:
    if isinstance(returned, float | int | np.integer):
        return float(returned)
    try:
        if np.ndim(returned) == 0 and np.asarray(returned).dtype.kind in "biufO":
            return float(returned)
    except (TypeError, ValueError):
        pass
    raise TypeError(
        f"{source} must return one real number for a point, but returned "
        f"{short_repr(returned)} ({type(returned).__name__})."
    )


def as_values(returned: Any, count: int, subject: str) -> list[float]:
    values = np.asarray(returned)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{subject} must be real numbers, not {short_repr(returned)}.")
    if values.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{subject} has shape {values.shape} for {count} points; give one value per point."
        )
    return values.ravel().astype(float).tolist()


def constraint_list(constraints: Callable | Sequence[Callable] | None) -> list[Callable]:
    listed: Any = [constraints] if callable(constraints) else constraints or []
    if not isinstance(listed, list | tuple) or not all(map(callable, listed)):
        raise TypeError("constraints must be functions of a point, each at most 0 when satisfied.")
    return list(listed)


def violation_of(constraints: Sequence[Callable], point: Any) -> float:
    return sum(max(as_value(g(point.copy()), "a constraint"), 0.0) for g in constraints)
