"""The code of a variable for what a cell of a table holds."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from reprlib import repr as short_repr

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import SYMBOLS, AmbiguousNumberError, Quantity, quantity
from problems.spaces.items import ItemSpace
from problems.spaces.types import Row
from problems.spaces.variables import Choice, Int, Real, Variable

#: A run this share of a range outside it still says much of the range's end; one further does not.
FARTHEST_OUTSIDE = 0.25
#: Numbers this close are one: a float32, or a cell shown to six digits.
_ROUNDING = 1e-6
_TRUTHS = dict.fromkeys(["true", "yes", "y", "on", "t", "x", "1", "✓"], True) | dict.fromkeys(
    ["false", "no", "n", "off", "f", "0"], False
)
_MAGNITUDES = ("K", "M", "G", "B", "m", "bn", "mn", "thousand", "million", "billion")
NOTHING = ("", "none", "null", "na", "n/a", "nan", "-")


def folded(text: object) -> str:
    """Without the differences that people do not mean: letter case, spacing, kinds of dash."""
    plain = unicodedata.normalize("NFKC", str(text)).casefold()
    return re.sub(r"[‐-―−]", "-", "".join(plain.split()))


class SettingReader:
    """Reads the cells of one variable. A blank cell is None."""

    def __init__(
        self,
        variable: Variable | ItemSpace,
        decimal: str | None,
        farthest: float = FARTHEST_OUTSIDE,
    ) -> None:
        self._variable, self._decimal, self._farthest = variable, decimal, farthest
        listed = variable.item if isinstance(variable, ItemSpace) else variable
        self._labels = list(map(str, listed.labels)) if isinstance(listed, Choice) else []
        self._written = {label: code for code, label in enumerate(self._labels)}
        self._folded: dict[str, list[int]] = defaultdict(list)
        for code, label in enumerate(self._labels):
            self._folded[folded(label)].append(code)
        #: The numbers that were read, for a check of their units.
        self.quantities: list[Quantity] = []

    @cached_property
    def _numbers(self) -> np.ndarray:
        numbers = pd.to_numeric(np.array(self._labels, object), errors="coerce").astype(float)
        return np.where(np.isinf(numbers), np.nan, numbers)

    def code(self, cell: object) -> tuple[float | Row, bool]:
        """The code, and whether it is the cell's own value and not just the nearest to it."""
        variable = self._variable
        if isinstance(variable, ItemSpace):
            return self._items(variable, cell), True
        if isinstance(variable, Choice):
            return self._choice(variable, cell)
        if cell is None and variable.size == 1:
            return 0, True
        assert isinstance(variable, Int | Real)
        return _on_range(variable, self._number(cell), self._farthest)

    def _number(self, cell: object) -> float:
        if cell is None:
            raise ValueError("it is blank")
        read = quantity(cell, self._decimal)
        if read is None or not math.isfinite(read.number):
            raise ValueError(f"{short_repr(cell)} is not a number")
        self.quantities.append(read)
        return read.number

    def _choice(self, variable: Choice, cell: object) -> tuple[float, bool]:
        with suppress(ValueError):
            return variable.code(cell), True
        text = "" if cell is None else str(cell).strip()
        if (code := self._labelled(text)) is not None:
            return code, True
        word, choices = folded(text), variable.choices
        meant = None if word in NOTHING else _TRUTHS.get(word, text)
        for code, choice in enumerate(choices):
            if choice is meant or (cell is None and len(choices) == 1):
                return code, True
        # pandas reads the text None as a blank, and the text True as a truth.
        if cell is None and (code := self._labelled("none")) is not None:
            return code, True
        if cell is None or quantity(cell, self._decimal) is None:
            close = get_close_matches(word, list(self._folded)[:1000], n=1)
            hint = f" (is it {self._labels[self._folded[close[0]][0]]!r}?)" if close else ""
            raise ValueError(f"{text!r} is none of its values{hint}" if text else "it is blank")
        return self._by_number(variable, cell)

    def _labelled(self, text: str) -> int | None:
        if text in self._written:
            return self._written[text]
        word = folded(text)
        codes = self._folded.get(word) or self._folded.get(word.rstrip(".,;") or word, [])
        if len(codes) > 1:
            raise ValueError(f"{text!r} may be {' or '.join(self._labels[i] for i in codes)}")
        return codes[0] if codes else None

    def _by_number(self, variable: Choice, cell: object) -> tuple[float, bool]:
        """A spreadsheet makes 7 of the label 007, and pandas makes 4.0 of 4 beside a blank."""
        number, numbers = self._number(cell), self._numbers
        gaps = np.abs(numbers - number)
        if (equal := np.flatnonzero(gaps == 0)).size == 1:
            return equal[0], True
        is_scale = not any(isinstance(choice, str | bool) for choice in variable.choices)
        if equal.size or not is_scale or np.isnan(gaps).all():
            raise ValueError(f"{short_repr(cell)} is not plainly one of its values")
        _require_near(number, np.nanmin(numbers), np.nanmax(numbers), self._farthest)
        nearest = int(np.nanargmin(gaps))
        return nearest, math.isclose(numbers[nearest], number, rel_tol=_ROUNDING)

    def _items(self, variable: ItemSpace, cell: object) -> Row:
        with suppress(ValueError, TypeError):
            return variable.code([] if cell is None else cell)
        text = str(cell).strip("[]() ")
        words = [word.strip(" '\"") for word in re.split("[,;]", text)]
        if len(words) == 1 and self._labelled(text) is None:
            words = text.split()
        codes = [self._labelled(word) for word in words if word]
        with suppress(ValueError, TypeError):
            return variable.code([variable.item.value(code) for code in codes])  # type: ignore[arg-type]
        raise ValueError(
            f"{short_repr(cell or '')} is no {variable.kind} of its items that it can take"
        )


def unit_notes(name: str, quantities: Iterable[Quantity | None]) -> list[str]:
    """A unit is passed over, which is right only if all of a column's cells are in the same."""
    given = [each for each in quantities if each and math.isfinite(each.number)]
    units = {each.unit.casefold().rstrip("s.") or each.unit: each.unit for each in given}
    if len(named := [unit for unit in units.values() if unit]) > 1:
        raise AmbiguousNumberError(
            f"column {name!r} has numbers in {named[0]!r} and in {named[1]!r}; use one unit, and "
            "put remarks in brackets or in a column of their own."
        )
    if not named or not (bare := [abs(each.number) for each in given if not each.unit]):
        return []
    largest = max(abs(each.number) for each in given if each.unit)
    is_fraction = named == ["%"] and any(0 < number < 1 for number in bare) and max(bare) <= 1
    if is_fraction or (named[0] in _MAGNITUDES and max(bare) > 10 * largest):
        doubt = "a fraction" if is_fraction else "on another scale"
        raise AmbiguousNumberError(
            f"column {name!r} has numbers in {named[0]!r} beside {max(bare):g}, which may be "
            f"{doubt}; write them all one way."
        )
    note = f"In {name!r}, numbers with no unit are taken to be in {named[0]!r} too."
    return [] if named[0] in (*SYMBOLS, "C") else [note]


def _on_range(variable: Int | Real, number: float, farthest: float) -> tuple[float, bool]:
    low, high = variable.low, variable.high
    if not low <= number <= high:
        if variable.log and number <= 0:
            raise ValueError(f"{number:g} is not on its log scale")
        _require_near(number, low, high, farthest, is_log=variable.log)
    inside = min(max(number, low), high)
    if variable.size == math.inf:
        code = variable.code(inside)
    else:
        code = min(round((inside - low) / (variable.step or 1)), variable.size - 1)
    rounding = 0 if isinstance(variable, Int) else _ROUNDING
    return code, math.isclose(variable.value(code), number, rel_tol=rounding)


def _require_near(
    number: float, low: float, high: float, farthest: float, *, is_log: bool = False
) -> None:
    x, a, b = map(math.log, (number, low, high)) if is_log else (number, low, high)
    slack = max(_ROUNDING * abs(b), farthest * (b - a))
    if not a - slack <= x <= b + slack:
        raise ValueError(f"{number:g} is far outside {low:g} to {high:g}")
