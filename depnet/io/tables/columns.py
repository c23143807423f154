"""Turn a column's text into integers, reals or labels."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from depnet.io.tables.rows import listed, option

_GROUPING = {".": ",", ",": "."}


def _number_pattern(decimal: str) -> str:
    """No leading zeros: 007 and 02134 are codes, which would not survive as numbers."""
    grouped = rf"[1-9]\d{{0,2}}([{_GROUPING[decimal]} \x{{a0}}\x{{202f}}'’]\d{{3}})+"
    digits = rf"(0|[1-9]\d*|{grouped})([{decimal}]\d*)?|[{decimal}]\d+"
    return rf"^[+\-−]?(({digits})([eE][+-]?\d+)?|(?i:inf|infinity|nan))$"


_NUMBER = {decimal: _number_pattern(decimal) for decimal in _GROUPING}


@dataclass
class Column:
    """`words` are the distinct texts, null if missing; row i holds `words[codes[i]]`."""

    name: Hashable
    words: pa.Array
    codes: np.ndarray

    @classmethod
    def of(
        cls, name: Hashable, words: pa.Array, codes: np.ndarray, missing: Collection[str]
    ) -> "Column":
        is_missing = pc.is_in(words, pa.array(list(missing), words.type))
        small_codes = codes.astype(np.min_scalar_type(len(words)))
        return cls(name, pc.if_else(is_missing, None, words), small_codes)

    @cached_property
    def decimals(self) -> str:
        """The decimal marks with which every cell is a number: none, one or both."""
        if not any(_any(pc.match_substring_regex(words, r"\d")) for words in self._few_then_rest):
            return ""
        return "".join(
            mark
            for mark, pattern in _NUMBER.items()
            if all(_all(pc.match_substring_regex(words, pattern)) for words in self._few_then_rest)
        )

    @property
    def _few_then_rest(self) -> tuple[pa.Array, pa.Array]:
        """The first few words usually answer a question about all of them."""
        return self.words[:20], self.words[20:]

    def example_with(self, mark: str) -> str | None:
        found = self.words.filter(pc.match_substring(self.words, mark))
        return found[0].as_py() if len(found) else None

    def values(self, decimal: str | None, compact: bool, notes: list[str]) -> ArrayLike:
        """Numbers written with `decimal`, or labels if that is None."""
        numbers = None if decimal is None else self._numbers(decimal)
        if numbers is None:
            self._note_stray_words(notes)
            self._note_spellings(notes)
            if compact:
                return pd.Categorical(self.words.to_pandas()).take(self.codes)
            return self.words.take(self.codes).to_pandas()
        if pa.types.is_floating(numbers.type):
            return numbers.to_numpy(zero_copy_only=False)[self.codes]
        integers = numbers.fill_null(0).to_numpy()
        if compact:
            integers = pd.to_numeric(integers, downcast="integer")
        if not numbers.null_count:
            return integers[self.codes]
        is_missing = numbers.is_null().to_numpy(zero_copy_only=False)
        return pd.arrays.IntegerArray(integers[self.codes], is_missing[self.codes])

    def _is_number(self, decimal: str) -> pa.Array:
        return pc.match_substring_regex(self.words, _NUMBER[decimal])

    def _numbers(self, decimal: str) -> pa.Array | None:
        """Integers if all are whole, and None if they are too long to be kept exactly."""
        text = self.words
        if _any(pc.match_substring_regex(text, rf"[^0-9\-{'.' * (decimal == '.')}]")):
            text = pc.replace_substring(text, "−", "-")
            text = pc.replace_substring_regex(text, rf"^\+|[^0-9A-Za-z+\-{decimal}]", "")
            text = pc.replace_substring(text, decimal, ".")
        if not _any(pc.match_substring_regex(text, r"[^0-9\-]")):
            try:
                return text.cast(pa.int64())
            except pa.ArrowInvalid:
                return None
        reals = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        known = reals[~np.isnan(reals)]
        is_whole = ((known == np.floor(known)) & (np.abs(known) <= 2**53)).all()
        return pa.array(reals, from_pandas=True).cast(pa.int64() if is_whole else pa.float64())

    def _note_stray_words(self, notes: list[str]) -> None:
        point, comma = self._is_number("."), self._is_number(",")
        is_number = pc.or_(point, comma)
        is_code = pc.match_substring_regex(self.words, r"^[\d.,]+$")
        is_stray = pc.invert(pc.or_(is_number, is_code))
        if 0 < 4 * self._rows(is_stray) <= self._rows(is_number):
            strays = self.words.filter(is_stray)[:6].to_pylist()
            notes.append(
                f"column {self.name!r} is read as labels, because its numbers are mixed with "
                f"{listed(strays)}. If that means no value, give {option('missing', strays[0])}."
            )
        elif _all(is_number) and _any(pc.xor(point, comma)):
            notes.append(
                f"column {self.name!r} is read as labels, because its numbers do not all have "
                f"the expected decimal mark: {listed(self.words[:6].to_pylist())}."
            )

    def _note_spellings(self, notes: list[str]) -> None:
        """Yes beside yes is probably one label; genotypes such as Aa and aa are not."""
        words = self.words.filter(pc.greater(pc.utf8_length(self.words), 2))
        plain = pc.utf8_lower(words)
        if pc.count_distinct(plain).as_py() < len(words):
            commonest = plain.to_pandas().mode()[0]
            twins = words.filter(pc.equal(plain, commonest)).to_pylist()
            notes.append(f"column {self.name!r} keeps {listed(twins)} as different labels.")

    def _rows(self, chosen: pa.Array) -> int:
        """How many rows hold one of the chosen words."""
        return int(chosen.fill_null(False).to_numpy(zero_copy_only=False)[self.codes].sum())


def decimal_marks(columns: list[Column], given: str | None, separator: str) -> list[str | None]:
    """Each column's decimal mark, or None for labels. In doubt, the other columns decide."""
    if given:
        return [given if given in column.decimals else None for column in columns]
    certain = {column.decimals for column in columns} & set(_GROUPING)
    return [
        _settle(column, certain, separator)
        if len(column.decimals) == 2
        else column.decimals or None
        for column in columns
    ]


def _settle(column: Column, certain: set[str], separator: str) -> str:
    """The mark of a column such as 1,234 or 1.234, which is a number either way."""
    with_comma, with_point = column.example_with(","), column.example_with(".")
    if not with_comma and (not with_point or "," not in certain or separator == ","):
        return "."
    if len(certain) == 1:
        return next(iter(certain))
    if separator == ";" and not certain and not with_point:
        return ","
    raise ValueError(
        f"{with_comma or with_point!r} in column {column.name!r} may have a decimal mark or a "
        f"thousands separator. Give {option('decimal', ',')} or {option('decimal', '.')}."
    )


def _any(flags: pa.Array) -> bool:
    return bool(pc.any(flags).as_py())


def _all(flags: pa.Array) -> bool:
    return bool(pc.all(flags, min_count=0).as_py())
