"""Linear limits: a weighted sum of variables stays within bounds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf
from textwrap import shorten

import numpy as np

from problems.checks import real_number, unknown
from problems.spaces.combinations import TOLERANCE
from problems.spaces.layout import Layout
from problems.spaces.types import Description, Mask, Rows, Value
from problems.spaces.variables import Real, Variable

_BOUNDS = ("at_least", "at_most", "equals")
#: Reals that are moved to a limit stop this share short of it, so that a user's own `<=` holds,
#: and keep this many digits, so that two moves to one place give one point.
_MARGIN, _DIGITS = 1e-10, 13
_INFEASIBLE = 2  # a status of scipy's milp


class LinearLimit:
    """From a dict of `sum` and `at_least`, `at_most` or `equals`. An inactive variable adds 0."""

    def __init__(self, space: Layout, given: Mapping[str, Value]) -> None:
        if isinstance(given, Mapping):
            given = {str(key).lower(): value for key, value in given.items()}
            for key in given.keys() - {"sum", *_BOUNDS}:
                raise unknown("key", key, ["sum", *_BOUNDS])
        terms = given.get("sum") if isinstance(given, Mapping) else None
        if not terms or not isinstance(terms, Mapping | list | tuple) or len(given) < 2:
            raise ValueError(
                "each needs a sum, which lists variables or gives each its weight, and a number "
                "for at_least, at_most or equals."
            )
        weights = terms if isinstance(terms, Mapping) else dict.fromkeys(terms, 1)
        self._sum = {name: real_number(f"the weight of {name!r}", w) for name, w in weights.items()}
        self._bounds = {key: real_number(key, given[key]) for key in _BOUNDS if key in given}
        self._low = max(self._bounds.get(key, -inf) for key in ("at_least", "equals"))
        self._high = min(self._bounds.get(key, inf) for key in ("at_most", "equals"))
        self._weights = np.array(list(self._sum.values()))
        self._columns = np.array([space.spans[space.index(name)].start for name in self._sum])
        self._variables = [_numeric(space, name) for name in self._sum]
        ends = self._numbers(np.array([space.low, space.high]))
        self._least, self._most = ends.min(axis=0), ends.max(axis=0)
        self._is_real = np.array([variable.size == inf for variable in self._variables])
        self._is_always_active = np.array([not variable.when for variable in self._variables])
        self._reach = float(abs(self._weights) @ (self._most - self._least)) or 1.0
        ends = np.array([self._low, self._high])
        margins = _MARGIN * np.where(np.isfinite(ends) & (ends != 0), abs(ends), self._reach)
        self._aims = ends + [1, -1] * np.minimum(margins, max(self._high - self._low, 0) / 2)

    def excess(self, rows: Rows, active: Mask) -> np.ndarray:
        """How far each row's sum is past the limit, as a share of what the sum can vary."""
        return abs(self._gap(self._numbers(rows) * active[:, self._columns])) / self._reach

    def approach(self, rows: Rows, active: Mask) -> None:
        """Move the reals of the sum towards the limit, in place, each by a share of its range."""
        counted = active[:, self._columns]
        numbers = self._numbers(rows) * counted
        totals = numbers @ self._weights
        gap = np.where(self._gap(numbers), totals - totals.clip(*self._aims), 0)[:, None]
        room = np.where(gap * self._weights > 0, numbers - self._least, self._most - numbers)
        # Those that are at a bound already leave the work to the others.
        pull = (
            self._weights * (self._most - self._least) ** 2 * (counted & self._is_real & (room > 0))
        )
        shifts = gap * pull / np.maximum(pull @ self._weights, 1e-300)[:, None]
        numbers = np.clip(_rounded(numbers - shifts), self._least, self._most)
        for i in np.flatnonzero(shifts.any(axis=0)):
            variable, at = self._variables[i], shifts[:, i] != 0
            codes = (
                np.log(numbers[at, i])
                if isinstance(variable, Real) and variable.log
                else numbers[at, i]
            )
            rows[at, self._columns[i]] = np.clip(codes, *variable.code_range)

    @property
    def has_reals(self) -> bool:
        return bool(self._is_real.any())

    def describe(self) -> Description:
        return {"sum": self._sum, **self._bounds}

    def __str__(self) -> str:
        terms = (name if w == 1 else f"{w:g} * {name}" for name, w in self._sum.items())
        bounds = (f"{key.replace('_', ' ')} {bound:g}" for key, bound in self._bounds.items())
        return f"{' + '.join(terms)} {' and '.join(bounds)}"

    def _numbers(self, rows: Rows) -> np.ndarray:
        pairs = zip(self._variables, self._columns, strict=True)
        return np.column_stack([variable.numbers(rows[:, column]) for variable, column in pairs])

    def _gap(self, numbers: np.ndarray) -> np.ndarray:
        totals = numbers @ self._weights
        gap = np.maximum(totals - self._high, 0) + np.minimum(totals - self._low, 0)
        # Only what rounding can explain is let through.
        return np.where(abs(gap) > 1e-3 * TOLERANCE * (abs(numbers) @ abs(self._weights)), gap, 0)


def require_consistent(limits: Sequence[LinearLimit], columns: int) -> None:
    """Refuse limits that no numbers within the variables' ranges can meet, whole or not."""
    from scipy.optimize import milp
    from scipy.sparse import csr_array

    least, most = np.zeros((2, columns))
    for limit in limits:
        # An inactive variable adds 0.
        ends = np.array([limit._least, limit._most, limit._least * limit._is_always_active])
        least[limit._columns], most[limit._columns] = ends.min(axis=0), ends.max(axis=0)
    # The solver's tolerances suit numbers near 1.
    sizes = np.maximum(abs(least), abs(most)).clip(1e-300)
    terms = [limit._weights * sizes[limit._columns] for limit in limits]
    scales = np.array([abs(each).sum() or 1 for each in terms])
    starts = np.cumsum([0, *map(len, terms)])
    cells = np.concatenate(terms) / scales.repeat(np.diff(starts))
    places = np.concatenate([limit._columns for limit in limits])
    sums = csr_array((cells, places, starts), (len(limits), columns))
    low, high = np.transpose([(limit._low, limit._high) for limit in limits]) / scales
    bounds, rules = (least / sizes, most / sizes), (sums, low, high)
    if milp(np.zeros(columns), bounds=bounds, constraints=rules).status == _INFEASIBLE:
        shown = shorten("; ".join(map(str, limits)), 200)
        raise ValueError(
            "nothing is allowed: no values within the variables' ranges meet the limits "
            f"{shown}. Loosen them, or widen the ranges."
        )


def _rounded(numbers: np.ndarray) -> np.ndarray:
    scale = 10.0 ** (_DIGITS - np.ceil(np.log10(abs(numbers) + 1e-280)))
    return np.round(numbers * scale) / scale


def _numeric(space: Layout, name: str) -> Variable:
    variable = space.variables[space.index(name)]
    try:
        if not isinstance(variable, Variable):
            raise ValueError("it is a list of items.")
        variable.numbers(np.zeros(0))
    except ValueError as error:
        raise ValueError(f"{name!r} cannot be added up: {error}") from None
    return variable
