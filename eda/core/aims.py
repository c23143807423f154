"""What is asked of named outcomes: to be high or low, to hit a value, to stay within limits."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isfinite, nan, nextafter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

#: For each outcome, text such as ">= 97" or "2 to 5", or the two ends with None for an open one.
Require: TypeAlias = Mapping[str, str | Sequence[float | None]]
Match: TypeAlias = Mapping[str, float | str]

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*%?"
_SPELLINGS = {"≥": ">=", "≤": "<=", "=>": ">=", "=<": "<=", "at least": ">=", "at most": "<="}


class Limit(NamedTuple):
    """The least and the most that an outcome may be, and the two in words."""

    low: float
    high: float
    text: str


@dataclass(frozen=True)
class Aims:
    """The objectives are those with a sense, and then the distances from the values to match.

    A table of *quantities* has a column for each of `names`, as it was measured.

    >>> aims = read_aims({"yield": "max"}, {"purity": ">= 97"}, {"pH": 7})
    >>> aims.names, aims.objectives
    (['yield', 'pH', 'purity'], {'yield': 'max', '|pH - 7|': 'min'})
    >>> run = np.array([[80, 7.5, 95]])
    >>> aims.gains(run).tolist(), aims.excess(run).tolist()
    ([[80.0, -0.5]], [2.0])
    """

    senses: dict[str, str]
    limits: dict[str, Limit] = field(default_factory=dict)
    matches: dict[str, float] = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        return not (self.limits or self.matches)

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.senses, *self.matches, *self.limits]))

    @cached_property
    def others(self) -> list[str]:
        """The names that only have limits."""
        return self.names[len(self.objectives) :]

    @cached_property
    def objectives(self) -> dict[str, str]:
        misses = (f"|{name} {'-+'[v < 0]} {abs(v):.12g}|" for name, v in self.matches.items())
        return self.senses | dict.fromkeys(misses, "min")

    @cached_property
    def signs(self) -> np.ndarray:
        """For each name, -1 if lower is better or safer, and otherwise 1."""
        capped = {name for name, limit in self.limits.items() if limit.low == -inf}
        senses = dict.fromkeys(capped - set(self.matches), "min") | self.senses
        return np.array([-1.0 if senses.get(name) == "min" else 1.0 for name in self.names])

    def marks(self, name: str) -> list[float]:
        """The values of an outcome that matter: its limits, and the one to match."""
        ends = self.limits[name][:2] if name in self.limits else ()
        return [mark for mark in (*ends, self.matches.get(name, inf)) if isfinite(mark)]

    def gains(self, quantities: np.ndarray) -> np.ndarray:
        """The objectives, with higher better."""
        first, count = len(self.senses), len(self.objectives)
        gains = quantities[..., :count] * self.signs[:count]
        gains[..., first:] = -np.abs(gains[..., first:] - list(self.matches.values()))
        return gains

    def excess(self, quantities: np.ndarray, if_unknown: float = nan) -> np.ndarray:
        """How far each row is outside the limits, in all."""
        total = np.zeros(quantities.shape[:-1])
        for name, (low, high, _) in self.limits.items():
            values = quantities[..., self.names.index(name)]
            with np.errstate(invalid="ignore"):
                gaps = np.abs(values - np.clip(values, low, high))
            total += np.where(np.isnan(gaps), if_unknown, gaps)
        return total

    def describe(self) -> dict[str, Any]:
        """The limits and matches, as `read_aims` takes them back."""
        texts = {name: limit.text for name, limit in self.limits.items()}
        return {"require": texts, "match": self.matches}


def signs_of(senses: Mapping[str, str]) -> tuple[float, ...]:
    """What each objective is multiplied by, so that higher is better."""
    return tuple(1.0 if sense == "max" else -1.0 for sense in senses.values())


def read_aims(
    senses: Mapping[str, str], require: Require | None = None, match: Match | None = None
) -> Aims:
    for keyword, given, example in (("require", require, '">= 97"'), ("match", match, "97")):
        if given is not None and not (
            isinstance(given, Mapping) and all(isinstance(name, str) for name in given)
        ):
            raise TypeError(
                f'{keyword} takes outcomes by name, as in {{"purity": {example}}}, not {given!r}.'
            )
    limits = {name: _limit(name, given) for name, given in (require or {}).items()}
    matches = {name: _value_to_match(name, given) for name, given in (match or {}).items()}
    for name, value in matches.items():
        if name in senses:
            raise ValueError(f"{name!r} cannot both match a value and be {senses[name]}imised.")
        if name in limits and not limits[name].low <= value <= limits[name].high:
            raise ValueError(f"{name!r} cannot both be {value:g} and {limits[name].text}.")
    return Aims(dict(senses), limits, matches)


def _value_to_match(name: str, given: object) -> float:
    with suppress(TypeError, ValueError):
        if not isinstance(given, bool) and isfinite(value := float(str(given).rstrip("% "))):
            return value
    raise ValueError(f"the value for {name!r} to match must be a number, not {given!r}.")


def _limit(name: str, given: object) -> Limit:
    if not (bounds := _bounds(given)):
        raise ValueError(
            f"the limit on {name!r} must read like '>= 97', '< 0.5' or '2 to 5', not {given!r}."
        )
    low, high = -inf, inf
    for sign, number in bounds:
        if ">" in sign:
            low = max(low, number if "=" in sign else nextafter(number, inf))
        else:
            high = min(high, number if "=" in sign else nextafter(number, -inf))
    text = " and ".join(f"{sign} {number!r}".removesuffix(".0") for sign, number in bounds)
    if low >= high:
        advice = "; to hit one value, match it" * (low == high)
        raise ValueError(f"the limit on {name!r} leaves no room: {text}{advice}.")
    return Limit(low, high, text)


def _bounds(given: object) -> list[tuple[str, float]]:
    """Each as a comparison and a number. There are none if it cannot be read."""
    if isinstance(given, str):
        text = given.strip().lower().replace("−", "-")
        for spelling, sign in _SPELLINGS.items():
            text = text.replace(spelling, sign)
        if ends := re.fullmatch(rf"{_NUMBER}\s*(?:to|\.\.|[-–])\s*{_NUMBER}", text):
            return _bounds(ends.groups())
        parts = re.split(r"\s*(?:,|;|&|and)\s*(?=[<>])", text)
        found = [re.fullmatch(rf"([<>]=?)\s*{_NUMBER}", part) for part in parts]
        return [(each[1], float(each[2])) for each in found if each] if all(found) else []
    with suppress(TypeError, ValueError):
        pairs = zip((">=", "<="), given, (-inf, inf), strict=True)  # type: ignore[call-overload]
        bounds = [(sign, float(end)) for sign, end, far in pairs if end not in (None, far)]
        return bounds if all(isfinite(number) for _, number in bounds) else []
    return []
