"""Variables whose values are listed."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from copy import deepcopy
from functools import cached_property
from reprlib import repr as short_repr

import numpy as np

from problems.checks import whole_number
from problems.spaces.base import MAX_STATES, MAX_VARIABLES
from problems.spaces.descriptors import Descriptors, DescriptorsLike
from problems.spaces.types import Description, Value, When
from problems.spaces.variables.variable import Variable

_MUTABLE = {list, dict, set, np.ndarray}
_SIMPLE = {str, int, float, bool, type(None)}


class Choice(Variable):
    """One of `choices`, which have no order and may be any objects.

    choices: a list of at most 1,000 different values.
    when:    other variables, each with the values for which this one is part of a point.
    descriptors: numbers that say which choices are alike, such as a ligand's properties: a
             DataFrame with a row for each choice, in their order or indexed by them. Gaps and
             constant columns do no harm. They are used as far as the results bear them out.

    Returns a variable for a `Space`.

    >>> Choice(["adam", "sgd", None]).size
    3
    """

    ordered = False
    size: int
    #: What a journal knows the choices by, once one has asked.
    fingerprints: list[str] | None = None
    descriptors: Descriptors | None = None
    _most = MAX_STATES

    def __init__(
        self,
        choices: Iterable[Value],
        *,
        when: When | None = None,
        descriptors: DescriptorsLike | None = None,
    ) -> None:
        self.choices, self.when = self._listed(choices), when
        self.size = whole_number("the number of choices", len(self.choices), most=self._most)
        self._types = set(map(type, self.choices))
        if not self._types <= _SIMPLE or len(set(self.choices)) < self.size:
            for i, choice in enumerate(self.choices):
                if self.code(choice) != i:
                    raise ValueError(f"the choice {choice!r} is listed twice.")
        if descriptors is not None and (given := Descriptors(descriptors, self.labels)).names:
            self.descriptors = given

    @cached_property
    def _simple(self) -> dict[tuple[type, Value], int]:
        """The first code of each plain value."""
        coded = reversed(list(enumerate(self.choices)))
        return {(type(choice), choice): i for i, choice in coded if type(choice) in _SIMPLE}

    def _listed(self, values: Iterable[Value]) -> list[Value]:
        # A set's order changes from one process to the next, and the run would change with it.
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            name = type(self).__name__
            raise TypeError(f"{name} takes a list of values, not {short_repr(values)}.")
        if isinstance(values, Sized):
            whole_number("the number of choices", len(values), most=self._most)
        return [value.item() if isinstance(value, np.generic) else value for value in values]

    @cached_property
    def labels(self) -> Sequence[Hashable]:
        labels = [_plain(choice) for choice in self.choices]
        if len(set(labels)) < self.size:
            return [f"{label} ({i})" for i, label in enumerate(labels)]
        return labels

    def code(self, value: Value) -> int:
        # 1, 1.0 and True are equal, yet may be three different settings.
        value = value.item() if isinstance(value, np.generic) else value
        if type(value) in _SIMPLE and (key := (type(value), value)) in self._simple:
            return self._simple[key]
        equal = [i for i, choice in enumerate(self.choices) if _equal(choice, value)]
        if not equal:
            raise ValueError(f"{short_repr(value)} is not one of {short_repr(self.choices)}.")
        return next((i for i in equal if type(self.choices[i]) is type(value)), equal[0])

    def holds(self, value: Value) -> bool:
        return any(_equal(choice, value) for choice in self.choices)

    def value(self, code: float) -> Value:
        choice = self.choices[int(code)]
        return deepcopy(choice) if type(choice) in _MUTABLE else choice

    @cached_property
    def reader(self) -> Callable[[float], Value]:
        if self.size > MAX_STATES or self._types & _MUTABLE:
            return self.value
        by_code: dict[float, Value] = dict(enumerate(self.choices))
        return by_code.__getitem__

    def numbers(self, codes: np.ndarray) -> np.ndarray:
        return self._numbers[codes.astype(np.intp)]

    @cached_property
    def _numbers(self) -> np.ndarray:
        if not all(map(_is_number, self.choices)):
            raise ValueError(f"the values {short_repr(self.choices)} are not all numbers.")
        return np.array(self.choices, dtype=float)

    def describe(self) -> Description:
        return {"type": "choice", "choices": list(self.labels)}

    def __repr__(self) -> str:
        return self._shown(short_repr(self.choices))


class Levels(Choice):
    """One of `levels`, which are ordered: neighbours can be expected to behave alike.

    levels: different values from least to most, such as "low", "medium", "high". Numbers are
            sorted. Each level is one step from the next, whatever its value.
    when:   other variables, each with the values for which this one is part of a point.

    Returns a variable for a `Space`.

    >>> Levels([110, 60, 80])
    Levels([60, 80, 110])
    """

    _most = MAX_VARIABLES

    def __repr__(self) -> str:
        return super().__repr__().removeprefix("Long")

    def __init__(self, levels: Iterable[Value], *, when: When | None = None) -> None:
        listed = self._listed(levels)
        super().__init__(sorted(listed) if all(map(_is_number, listed)) else listed, when=when)
        self.ordered = self.size > 2

    def describe(self) -> Description:
        return {"type": "levels", "levels": list(self.labels)}


class LongChoice(Choice):
    """A list that may be as long as a table: a column of candidates, or a permutation's items."""

    _most = MAX_VARIABLES


def _is_number(value: Value) -> bool:
    return isinstance(value, float | int | numbers.Real) and value == value


def _equal(choice: Value, value: Value) -> bool:
    if choice is value:
        return True
    if isinstance(choice, np.ndarray) or isinstance(value, np.ndarray):
        return np.array_equal(choice, value)
    try:
        return bool(choice == value)
    except (ValueError, TypeError):  # tables, and lists of arrays, have no one answer
        return False


def _plain(choice: Value) -> Hashable:
    is_finite = isinstance(choice, float) and math.isfinite(choice)
    if choice is None or isinstance(choice, str | int) or is_finite:
        return choice
    return getattr(choice, "__name__", None) or re.sub(r" at 0x\w+", "", repr(choice))
