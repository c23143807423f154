"""Optuna's distributions as variables, and its parameters' values as theirs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from typing import Any, TypeAlias, cast

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from problems.spaces.arrays import MAX_STATES
from problems.spaces.variables import Choice, Int, Real

#: What a trial is given for a parameter.
Setting: TypeAlias = bool | int | float | str | None
_Numeric: TypeAlias = FloatDistribution | IntDistribution


@dataclass(frozen=True)
class Parameter:
    """A parameter as it is searched. A value is a choice's index, a grid's step or a number.

    One whose range moves from trial to trial is searched by its place in the range, from 0 to 1.
    """

    distribution: BaseDistribution | None

    @cached_property
    def variable(self) -> Choice | Int | Real:
        return self._own_variable or Real(0, 1)

    @cached_property
    def in_own_terms(self) -> Choice | Int | Real:
        """A variable with the same codes whose values are the settings, for reading tables."""
        own, variable = self.distribution, self.variable
        if isinstance(own, CategoricalDistribution) and isinstance(variable, Choice):
            return Choice([own.choices[i] for i in variable.choices])
        if isinstance(own, FloatDistribution | IntDistribution) and _is_grid(own):
            levels = [_on_grid(own, i) for i in (0, _steps(own))]
            kind: Any = Int if isinstance(own, IntDistribution) else Real
            return kind(*levels, step=own.step) if self._own_variable else variable
        return variable

    def setting(self, value: float, asked: BaseDistribution) -> Setting:
        """What a trial that asks for the distribution `asked` gets for a `value`."""
        if self._own_variable is None:
            return setting_at(asked, value)
        if isinstance(own := self.distribution, CategoricalDistribution):
            return own.choices[int(value)]
        own = cast(_Numeric, own)
        return _on_grid(own, int(value)) if _is_grid(own) else value

    def value(self, setting: Setting, asked: BaseDistribution) -> float | None:
        """The reverse of `setting`; None if this parameter's range does not hold it."""
        if self._own_variable is None:
            return _place_of(self.distribution or asked, setting)
        if isinstance(own := self.distribution, CategoricalDistribution):
            return index_of(own, setting)
        own, number = cast(_Numeric, own), cast(float, setting)
        if not holds(own, number):
            return None
        if _is_grid(own):
            return round((number - own.low) / cast(float, own.step))
        return int(number) if isinstance(own, IntDistribution) else float(number)

    @cached_property
    def _own_variable(self) -> Choice | Int | Real | None:
        if (own := self.distribution) is None:
            return None
        if isinstance(own, CategoricalDistribution):
            if len(own.choices) > MAX_STATES:
                return Int(0, len(own.choices) - 1)
            return Choice(sorted({index_of(own, choice) or 0 for choice in own.choices}))
        own = cast(_Numeric, own)
        try:
            if _is_grid(own):
                return Int(0, _steps(own))
            if isinstance(own, IntDistribution):
                return Int(own.low, own.high, log=own.log)
            return Real(own.low, own.high, log=own.log)
        except ValueError:  # Wider than a variable may be.
            return None


def setting_at(distribution: BaseDistribution, place: float) -> Setting:
    """The setting at a `place` from 0 to 1; a uniform place gives a uniform setting."""
    if isinstance(distribution, CategoricalDistribution):
        count = len(distribution.choices)
        return distribution.choices[min(int(place * count), count - 1)]
    own = cast(_Numeric, distribution)
    if _is_grid(own):
        return _on_grid(own, min(int(place * (_steps(own) + 1)), _steps(own)))
    low, high = _ends(own)
    number = low * (1 - place) + high * place
    number = exp(number) if own.log else number
    if isinstance(own, IntDistribution):
        return min(max(round(number), own.low), own.high)
    return float(min(max(number, own.low), own.high))


def index_of(distribution: CategoricalDistribution, setting: Setting) -> int | None:
    """Optuna takes 1, 1.0 and True for one choice, but an objective can tell them apart."""
    choices = distribution.choices
    try:
        first = int(distribution.to_internal_repr(setting))
    except ValueError:
        return None
    alike = (i for i in range(first, len(choices)) if type(choices[i]) is type(setting))
    return next((i for i in alike if i == first or choices[i] == setting), first)


def is_same(one: Setting, other: Setting) -> bool:
    """As an objective sees them: 1 is not 1.0, and NaN is NaN."""
    return type(one) is type(other) and (one == other or (one != one and other != other))


def holds(distribution: BaseDistribution, setting: Setting) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return index_of(distribution, setting) is not None
    own = cast(_Numeric, distribution)
    if not isinstance(setting, int | float) or not own.low <= setting <= own.high:
        return False
    steps = (setting - own.low) / own.step if own.step else 0
    return abs(steps - round(steps)) < 1e-8 * max(1, steps)


def _place_of(distribution: BaseDistribution, setting: Setting) -> float | None:
    if not holds(distribution, setting):
        return None
    if isinstance(distribution, CategoricalDistribution):
        return ((index_of(distribution, setting) or 0) + 0.5) / len(distribution.choices)
    own, number = cast(_Numeric, distribution), cast(float, setting)
    if _is_grid(own):
        return ((number - own.low) / cast(float, own.step) + 0.5) / (_steps(own) + 1)
    low, high = _ends(own)
    number = log(number) if own.log else number
    # Halved, so that the widest range of floats does not overflow.
    return (number / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0.5


def _is_grid(distribution: _Numeric) -> bool:
    return distribution.step is not None and not distribution.log


def _steps(grid: _Numeric) -> int:
    if isinstance(grid, IntDistribution):
        return (grid.high - grid.low) // grid.step
    return round((grid.high - grid.low) / cast(float, grid.step))


def _on_grid(grid: _Numeric, steps: int) -> float:
    return min(grid.low + steps * cast(float, grid.step), grid.high)


def _ends(distribution: _Numeric) -> tuple[float, float]:
    margin = 0.5 * isinstance(distribution, IntDistribution)
    low, high = distribution.low - margin, distribution.high + margin
    return (log(low), log(high)) if distribution.log else (low, high)
