"""Problems of the `ioh` package. Every point goes through the original, so its logger works."""

from __future__ import annotations

from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from problems.problem import Problem
from problems.spaces.arrays import MAX_STATES, Categories, Reals, SearchSpace
from problems.spaces.named import Int, Space

#: How near a real-valued problem's optimum counts as reaching it, as in ioh's own logs.
PRECISION = 1e-8


def is_ioh(problem: object) -> bool:
    return any(base.__module__.startswith("ioh.") for base in type(problem).__mro__)


def from_ioh(problem: Any) -> Problem:
    """Whole numbers that do not start at 0 become a Space of Int, named x0, x1, ..."""
    about, low, high = problem.meta_data, problem.bounds.lb, problem.bounds.ub
    sense = "max" if about.optimization_type.name == "MAX" else "min"
    optimum = problem.optimum.y if isfinite(problem.optimum.y) else None
    space: SearchSpace
    if low.dtype.kind == "f":
        space = Reals(len(low), low, high)
        if optimum is not None:
            optimum += PRECISION if sense == "min" else -PRECISION
    elif not low.any() and high.max() < MAX_STATES:
        space = Categories(high + 1)
    else:
        space = Space({f"x{i}": Int(low[i], high[i]) for i in range(len(low))})
    # ioh states an optimum that is too low when the last block of traps is short.
    if about.name == "ConcatenatedTrap" and len(low) % 5:
        optimum = None
    name = f"ioh {about.name}, instance {about.instance}"
    return Problem(name, space, sense, partial(_values, problem), optimum)


def _values(problem: Any, X: Any) -> np.ndarray:
    return np.array([problem(list(x.values()) if isinstance(x, dict) else x.tolist()) for x in X])
