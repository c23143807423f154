"""A function to optimise, with its space, its sense and whatever else is known about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from problems.checks import unknown
from problems.spaces.base import SearchSpace
from problems.spaces.types import is_frame
from problems.terms import Terms

SENSES = ("max", "min")


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Call it with one point for a float, or with several, or a DataFrame, for an array.

    name:      what results and reports call it.
    space:     the space of its points.
    sense:     "max" or "min".
    function:  takes a batch of points and returns their values.
    optimum:   the best value there is, if known.
    ideal:     a value that cannot be beaten but may be out of reach, such as every clause holding.
    violation: takes a batch, and returns 0 for each feasible point and more for the others.
    terms:     the function itself as a sum of terms, for algorithms that can use it.
    factors:   groups of variables such that the function is a sum of one part per group.
    gradient:  takes one point and returns the function's gradient there.

    >>> import eda
    >>> ones = Problem("ones", eda.Bits(3), "max", lambda X: X.sum(axis=1), optimum=3)
    >>> ones([1, 0, 1]), eda.solve(ones, seed=0).value
    (2.0, 3.0)
    """

    name: str
    space: SearchSpace
    sense: str
    function: Callable[[Any], np.ndarray]
    optimum: float | None = None
    ideal: float | None = None
    violation: Callable[[Any], np.ndarray] | None = None
    terms: Terms | None = None
    factors: Sequence[Sequence[int]] | None = None
    gradient: Callable[[np.ndarray], np.ndarray] | None = None

    def __post_init__(self) -> None:
        if self.sense not in SENSES:
            raise unknown("sense", self.sense, SENSES)

    def __call__(self, x: Any) -> Any:
        values = self.function(self.space.decode(self.space.encode(x)))
        is_one_point = isinstance(x, dict) or (not is_frame(x) and np.isscalar(x[0]))
        return float(values[0]) if is_one_point else values

    def __repr__(self) -> str:
        known = "" if self.optimum is None else f", optimum {self.optimum:g}"
        return f"<Problem {self.name}: {self.sense} over {self.space}{known}>"
