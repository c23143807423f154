"""Variables that are numbers between two bounds."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from decimal import Decimal

import numpy as np

from problems.checks import real_number, whole_number
from problems.spaces.types import Description, Value, When
from problems.spaces.variables.variable import Variable

MAX_INTEGER = 10**15  # codes are held as floats, which must stay exact
MAX_REAL = 1e150  # squares must stay finite
MAX_REAL_STEPS = 10**9  # finer steps could not be told from rounding
#: A value this share of a step from the grid is on it: 0.1 + 0.2 is 0.3, and so is a float32's.
_ROUNDING = 1e-4


class _Range(Variable):
    """With a `step`, code k stands for low + k * step."""

    def __init__(
        self, low: float, high: float, log: bool, step: float | None, when: When | None
    ) -> None:
        if not isinstance(log, bool):
            raise TypeError(f"log must be true or false, not {log!r}.")
        if log and low <= 0:
            raise ValueError(f"a log scale needs low above 0, not {low}.")
        if step and 0 < high - low < step * (1 - _ROUNDING):
            raise ValueError(f"a step of {step} is longer than the range from {low} to {high}.")
        self.low, self.high, self.log, self.step, self.when = low, high, log, step, when

    def numbers(self, codes: np.ndarray) -> np.ndarray:
        return self.low + codes.astype(float) * (self.step or 0)

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        if self.is_even:
            return super().from_unit(places)
        steps = self._origin * np.expm1(places * np.log1p(self.size / self._origin))
        return np.minimum(np.floor(steps), self.size - 1)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        if self.is_even:
            return super().to_unit(codes)
        return np.log1p((codes + 0.5) / self._origin) / np.log1p(self.size / self._origin)

    @property
    def _origin(self) -> float:
        """On a log scale, how many steps the first value's cell begins above 0."""
        first = self.low / (self.step or 1)
        return max(first - 0.5, first / 2)

    def _require_inside(self, value: float, slack: float = 0) -> None:
        if not self.low - slack <= value <= self.high + slack:
            raise ValueError(f"{value} is outside {self}.")

    def _off_grid(self, value: float) -> ValueError:
        return ValueError(f"{value} is not on the steps of {self}.")

    def _options(self) -> Description:
        return {"step": self.step} if self.step else {}

    def describe(self) -> Description:
        kind = "int" if isinstance(self, Int) else "real"
        return {"type": kind, "low": self.low, "high": self.high, "log": self.log} | self._options()

    def __repr__(self) -> str:
        options = [f"{name}={value}" for name, value in self._options().items()]
        return self._shown(f"{self.low}, {self.high}", "log=True" * self.log, *options)


class Int(_Range):
    """A whole number.

    low, high: its bounds, both included.
    log:       whether ratios matter, not differences; `low` must then be above 0.
    step:      the values are low, low + step and so on, as far as `high`.
    when:      other variables, each with the values for which this one is part of a point.

    Returns a variable for a `Space`.

    >>> Int(1, 9).size, Int(8, 512, step=8).size
    (9, 64)
    """

    low: int
    high: int
    step: int
    size: int

    def __init__(
        self, low: int, high: int, *, log: bool = False, step: int = 1, when: When | None = None
    ) -> None:
        low = whole_number("low", low, -MAX_INTEGER, MAX_INTEGER)
        high = whole_number("high", high, low, MAX_INTEGER)
        super().__init__(low, high, log, whole_number("step", step), when)
        self.size = (high - low) // self.step + 1
        self.ordered, self.is_even = self.size > 2, not log

    @property
    def labels(self) -> Sequence[Hashable]:
        return range(self.low, self.high + 1, self.step)

    def code(self, value: Value) -> int:
        number = whole_number("the value", value, -MAX_INTEGER)
        self._require_inside(number)
        code, rest = divmod(number - self.low, self.step)
        if rest:
            raise self._off_grid(number)
        return code

    def value(self, code: float) -> int:
        return self.low + int(code) * self.step

    def _options(self) -> Description:
        return super()._options() if self.step > 1 else {}


class Real(_Range):
    """A real number.

    low, high: its bounds, both included. If they are equal the variable is fixed.
    log:       whether each factor of ten gets equal attention; `low` must then be above 0.
    step:      if given, the values are low, low + step and so on, as far as `high`.
    when:      other variables, each with the values for which this one is part of a point.

    Returns a variable for a `Space`.

    >>> Real(1e-4, 1, log=True)
    Real(0.0001, 1.0, log=True)
    >>> Real(0, 1, step=0.1).value(3)
    0.3
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        when: When | None = None,
    ) -> None:
        low, high = real_number("low", low), real_number("high", high, most=MAX_REAL)
        if low < -MAX_REAL:
            raise ValueError(f"low must be at least {-MAX_REAL:g}, not {low:g}.")
        if high < low:
            raise ValueError(f"high must be at least {low:g}, which is low, not {high:g}.")
        step = None if step is None else real_number("step", step, above=0)
        super().__init__(low, high, log, step, when)
        self.size = math.inf if high > low else 1
        if step:
            steps = min((high - low) / step + _ROUNDING, 1e18) // 1
            self.size = whole_number("the number of steps", steps, 0, MAX_REAL_STEPS) + 1
        self.ordered, self.is_even = self.size > 2, not (log and step)

    @property
    def labels(self) -> Sequence[Hashable]:
        return [self.value(code) for code in range(int(self.size))]

    @property
    def code_range(self) -> tuple[float, float]:
        if self.size < math.inf:
            return super().code_range
        return self.code(self.low), self.code(self.high)

    def code(self, value: Value) -> float:
        number = real_number("the value", value)
        self._require_inside(number, _ROUNDING * (self.step or 0))
        if self.size == math.inf:
            return math.log(number) if self.log else number
        steps = (number - self.low) / (self.step or 1)
        if abs(steps - round(steps)) > _ROUNDING:
            raise self._off_grid(number)
        return min(round(steps), self.size - 1)

    def value(self, code: float) -> float:
        if self.step:
            # In decimals, so that three steps of 0.1 are 0.3.
            number = float(Decimal(repr(self.low)) + int(code) * Decimal(repr(self.step)))
            return self.high if number > self.high - _ROUNDING * self.step else number
        if self.size == 1:
            return self.low
        if not self.log:
            return code
        # Rounded, so that a starting value of 0.001 comes back as 0.001.
        return min(max(float(f"{math.exp(code):.14g}"), self.low), self.high)

    def numbers(self, codes: np.ndarray) -> np.ndarray:
        if self.size < math.inf:
            return super().numbers(codes)
        return np.exp(codes) if self.log else codes

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        if self.size < math.inf:
            return super().from_unit(places)
        low, high = self.code_range
        return np.clip(low * (1 - places) + high * places, low, high)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        if self.size < math.inf:
            return super().to_unit(codes)
        low, high = self.code_range
        return (codes - low) / (high - low)
