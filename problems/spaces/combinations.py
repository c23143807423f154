"""Combinations of values, which conditions ask for and rules forbid."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf
from reprlib import repr as short_repr

import numpy as np

from problems.checks import real_number, unknown
from problems.spaces.items import ItemSpace, Subset
from problems.spaces.types import Combination, Description, Mask, Rows, Value, When
from problems.spaces.variables import Choice, Int, Variable

#: From a variable's name to its index, its first column and the variable itself.
Locate = Callable[[str], tuple[int, int, Variable | ItemSpace]]

#: Bounds are met to this share of their size, since 0.1 + 0.2 is above 0.3.
TOLERANCE = 1e-9


class Combinations:
    """Holds where any of the combinations does. An inactive variable has no value."""

    def __init__(self, locate: Locate, given: When) -> None:
        listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        self._options = [_tests(locate, combination) for combination in listed]
        #: The indices of the variables that it reads.
        self.reads = {test.index for tests in self._options for test in tests}

    def count(self, rows: Rows, active: Mask) -> np.ndarray:
        """How many of the combinations hold in each row."""
        total = np.zeros(len(rows), dtype=int)
        for tests in self._options:
            total += np.logical_and.reduce([test.holds(rows, active) for test in tests])
        return total

    def describe(self) -> list[Description]:
        return [{test.name: test.described for test in tests} for tests in self._options]


def _tests(locate: Locate, combination: Combination) -> list[_ValueTest]:
    if not isinstance(combination, Mapping) or not combination:
        raise TypeError(f"give variables with their values, not {short_repr(combination)}.")
    return [_ValueTest(locate, name, values) for name, values in combination.items()]


class _ValueTest:
    """A variable has one of some values or lies in a range, or a subset holds one of some items."""

    def __init__(self, locate: Locate, name: str, values: Value) -> None:
        self.name = name
        self.index, self._column, variable = locate(name)
        if isinstance(variable, ItemSpace) and not isinstance(variable, Subset):
            raise ValueError(f"{name!r} is an ordering, which only allowed= can look into.")
        self._is_subset = isinstance(variable, Subset)
        self._variable: Variable = variable.item if isinstance(variable, ItemSpace) else variable
        self._bounds: tuple[float, float] | None = None
        if isinstance(values, range) and values.step == 1 and isinstance(variable, Int):
            values = {"low": values.start, "high": values.stop - 1}
        try:
            is_range = isinstance(values, Mapping) and not self._is_subset
            self.described = self._read_range(values) if is_range else self._read_values(values)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{name!r}: {error}") from None

    def _read_range(self, ends: Mapping[str, float]) -> Value:
        for key in ends.keys() - {"low", "high"}:
            raise unknown("key", key, ["low", "high"])
        given = {key: real_number(key, end) for key, end in ends.items()}
        low, high = given.get("low", -inf), given.get("high", inf)
        least, most = np.sort(self._variable.numbers(np.array(self._variable.code_range)))
        if low > high or (self._variable.ordered and (low > most or high < least)):
            raise ValueError(f"no value of {self._variable} lies from {low:g} to {high:g}.")
        slack = (
            0.0
            if isinstance(self._variable, Int)
            else TOLERANCE * min(abs(low), abs(high), most - least)
        )
        self._bounds = low - slack, high + slack
        return given

    def _read_values(self, values: Value) -> Value:
        variable = self._variable
        if variable.size == inf:
            raise ValueError('a real takes a range, as in {"low": 0.5} or {"low": 0, "high": 1}.')
        is_one = isinstance(values, str) or not isinstance(values, Iterable)
        if is_one or (
            isinstance(variable, Choice) and type(values) is tuple and variable.holds(values)
        ):
            values = [values]
        codes = sorted({int(variable.code(value)) for value in values})
        if not codes:
            raise ValueError("the list of values is empty.")
        self._codes = np.array(codes)
        is_listed = isinstance(variable, Choice)
        return [variable.labels[code] if is_listed else variable.value(code) for code in codes]

    def holds(self, rows: Rows, active: Mask) -> Mask:
        codes = rows[:, self._column]
        if self._is_subset:
            found = rows[:, self._column + self._codes].any(axis=1)
        elif self._bounds:
            numbers = self._variable.numbers(codes)
            found = (numbers >= self._bounds[0]) & (numbers <= self._bounds[1])
        else:
            found = (
                codes == self._codes[0] if len(self._codes) == 1 else np.isin(codes, self._codes)
            )
        return found & active[:, self._column]
