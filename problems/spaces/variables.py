"""The variables of a named space. Each turns its values into codes, which are what rows hold."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from copy import deepcopy
from reprlib import repr as short_repr

import numpy as np

from problems.checks import real_number, whole_number
from problems.spaces.base import MAX_STATES
from problems.spaces.types import Description, Value

MAX_INTEGER = 10**15  # codes are held as floats, which must stay exact
_MUTABLE = {list, dict, set, np.ndarray}


class Variable(ABC):
    #: How many values it has, coded 0 to size - 1; infinite for a real.
    size: float
    #: Whether near values can be expected to behave alike.
    ordered: bool

    @abstractmethod
    def code(self, value: Value) -> float: ...

    @abstractmethod
    def value(self, code: float) -> Value: ...

    @abstractmethod
    def from_unit(self, places: np.ndarray) -> np.ndarray:
        """The codes at `places` between 0 and 1 along the variable's own scale."""

    @abstractmethod
    def to_unit(self, codes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def describe(self) -> Description:
        """JSON-ready data, in the words of a space file."""


class Choice(Variable):
    """One of `choices`, which have no order and may be any objects.

    choices: a list of at most 1,000 different values.

    Returns a variable for a `Space`.

    >>> Choice(["adam", "sgd", None]).size
    3
    """

    ordered = False
    size: int

    def __init__(self, choices: Iterable[Value]) -> None:
        # A set's order changes from one process to the next, and the run would change with it.
        if isinstance(choices, str | set | frozenset) or not isinstance(choices, Iterable):
            raise TypeError(f"Choice takes a list of values, not {short_repr(choices)}.")
        if isinstance(choices, range):
            whole_number("the number of choices", len(choices), most=MAX_STATES)
        self.choices = [c.item() if isinstance(c, np.generic) else c for c in choices]
        self.size = whole_number("the number of choices", len(self.choices), most=MAX_STATES)
        for i, choice in enumerate(self.choices):
            if self.code(choice) != i:
                raise ValueError(f"the choice {choice!r} is listed twice.")

    @property
    def labels(self) -> Sequence[Hashable]:
        """Distinct plain stand-ins for the choices, the same in every process."""
        labels = [_plain(choice) for choice in self.choices]
        if len(set(labels)) < self.size:
            return [f"{label} ({i})" for i, label in enumerate(labels)]
        return labels

    def code(self, value: Value) -> int:
        # 1, 1.0 and True are equal, yet may be three different settings.
        equal = [i for i, choice in enumerate(self.choices) if _equal(choice, value)]
        if not equal:
            raise ValueError(f"{short_repr(value)} is not one of {short_repr(self.choices)}.")
        return next((i for i in equal if type(self.choices[i]) is type(value)), equal[0])

    def value(self, code: float) -> Value:
        choice = self.choices[int(code)]
        return deepcopy(choice) if type(choice) in _MUTABLE else choice

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        return np.minimum(np.floor(places * self.size), self.size - 1)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        return (codes + 0.5) / self.size

    def describe(self) -> Description:
        return {"type": "choice", "choices": list(self.labels)}

    def __repr__(self) -> str:
        return f"Choice({short_repr(self.choices)})"


class _Range(Variable):
    def __init__(self, low: float, high: float, log: bool) -> None:
        if not isinstance(log, bool):
            raise TypeError(f"log must be true or false, not {log!r}.")
        if log and low <= 0:
            raise ValueError(f"a log scale needs low above 0, not {low}.")
        self.low, self.high, self.log = low, high, log

    def _require_inside(self, value: float) -> None:
        if not self.low <= value <= self.high:
            raise ValueError(f"{value} is outside {self}.")

    def describe(self) -> Description:
        kind = type(self).__name__.lower()
        return {"type": kind, "low": self.low, "high": self.high, "log": self.log}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.low}, {self.high}{', log=True' * self.log})"


class Int(_Range):
    """A whole number.

    low, high: its bounds, both included.
    log:       whether ratios matter, not differences; `low` must then be above 0.

    Returns a variable for a `Space`.

    >>> Int(1, 9).size
    9
    """

    low: int
    high: int
    size: int

    def __init__(self, low: int, high: int, *, log: bool = False) -> None:
        low = whole_number("low", low, -MAX_INTEGER, MAX_INTEGER)
        super().__init__(low, whole_number("high", high, low, MAX_INTEGER), log)
        self.size = self.high - self.low + 1
        self.ordered = self.size > 2

    @property
    def labels(self) -> Sequence[Hashable]:
        return range(self.low, self.high + 1)

    def code(self, value: Value) -> int:
        number = whole_number("the value", value, -MAX_INTEGER)
        self._require_inside(number)
        return number - self.low

    def value(self, code: float) -> int:
        return int(code) + self.low

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        if self.log:
            steps = (self.low - 0.5) * np.expm1(places * self._log_width(self.size))
        else:
            steps = places * self.size
        return np.minimum(np.floor(steps), self.size - 1)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        if self.log:
            return self._log_width(codes + 0.5) / self._log_width(self.size)
        return (codes + 0.5) / self.size

    def _log_width(self, steps: np.ndarray | int) -> np.ndarray:
        return np.log1p(steps / (self.low - 0.5))


class Real(_Range):
    """A real number.

    low, high: its bounds, both included.
    log:       whether each factor of ten gets equal attention; `low` must then be above 0.

    Returns a variable for a `Space`.

    >>> Real(1e-4, 1, log=True)
    Real(0.0001, 1.0, log=True)
    """

    size = math.inf
    ordered = True

    def __init__(self, low: float, high: float, *, log: bool = False) -> None:
        low = real_number("low", low, above=-1e150)
        super().__init__(low, real_number("high", high, above=low, most=1e150), log)
        self.code_range = self.code(self.low), self.code(self.high)

    def code(self, value: Value) -> float:
        number = real_number("the value", value)
        self._require_inside(number)
        return math.log(number) if self.log else number

    def value(self, code: float) -> float:
        if not self.log:
            return code
        # Rounded, so that a starting value of 0.001 comes back as 0.001.
        return min(max(float(f"{math.exp(code):.14g}"), self.low), self.high)

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        low, high = self.code_range
        return np.clip(low * (1 - places) + high * places, low, high)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        low, high = self.code_range
        return (codes - low) / (high - low)


def _equal(choice: Value, value: Value) -> bool:
    if isinstance(choice, np.ndarray) or isinstance(value, np.ndarray):
        return np.array_equal(choice, value)
    return choice is value or bool(choice == value)


def _plain(choice: Value) -> Hashable:
    is_finite = isinstance(choice, float) and math.isfinite(choice)
    if choice is None or isinstance(choice, str | int) or is_finite:
        return choice
    return getattr(choice, "__name__", None) or re.sub(r" at 0x\w+", "", repr(choice))
