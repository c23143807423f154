"""Turn a column's text into integers, reals or labels."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from depnet.data.labels import reading
from depnet.io.tables.rows import listed, option

# A column with more distinct values is not taken for versions, or not even suspected of it.
_FEW_VERSIONS, _MOST_VERSIONS = 60, 256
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
        if not self._has_digits:
            return ""
        return "".join(
            mark
            for mark, pattern in _NUMBER.items()
            if all(_all(pc.match_substring_regex(words, pattern)) for words in self._few_then_rest)
        )

    @cached_property
    def _has_digits(self) -> bool:
        return any(_any(pc.match_substring_regex(words, r"\d")) for words in self._few_then_rest)

    @property
    def _few_then_rest(self) -> tuple[pa.Array, pa.Array]:
        """The first few words usually answer a question about all of them."""
        return self.words[:20], self.words[20:]

    def example_with(self, mark: str) -> str | None:
        found = self.words.filter(pc.match_substring(self.words, mark))
        return found[0].as_py() if len(found) else None

    def values(
        self, decimal: str | None, compact: bool, is_sheet: bool, notes: list[str]
    ) -> ArrayLike:
        """Numbers written with `decimal`, or labels if that is None."""
        numbers = None if decimal is None else self._numbers(decimal)
        if decimal is None or numbers is None:
            self._note_stray_words(notes)
            self._note_spellings(notes)
        elif not self._are_versions(decimal, is_sheet, notes):
            is_real = pa.types.is_floating(numbers.type)
            filled = numbers.fill_null(np.nan if is_real else 0).to_numpy()
            is_missing = numbers.is_null().to_numpy(zero_copy_only=False)
            return typed(filled[self.codes], is_missing[self.codes], compact)
        return self.labels(compact, is_sheet)

    def labels(self, compact: bool, is_sheet: bool) -> ArrayLike:
        words = self.words
        if is_sheet:  # where a number was given an exponent, to settle its decimal mark
            words = pc.replace_substring_regex(words, r"^(-?\d+[.,]\d{3})e0$", r"\1")
        if compact:
            return pd.Categorical(words.to_pandas()).take(self.codes)
        return words.take(self.codes).to_pandas()

    def _are_versions(self, decimal: str, is_sheet: bool, notes: list[str]) -> bool:
        """3.10 beside 3.1 or 3.9 is text if it is in a sheet; elsewhere it is in doubt."""
        if len(self.words) > _MOST_VERSIONS:
            return False
        words = set(filter(None, self.words.to_pylist()))
        parts = [word.partition(decimal) for word in sorted(words)]
        places = {len(fraction) for _, _, fraction in parts if fraction.isdecimal()}
        for whole, mark, fraction in parts:
            if not (fraction.isdecimal() and fraction.endswith("0")):
                continue
            word, twin = whole + mark + fraction, (whole + mark + fraction.rstrip("0")).rstrip(mark)
            if (
                is_sheet
                and len(words) <= _FEW_VERSIONS
                and (twin in words or min(places) < len(fraction))
            ):
                return True
            if twin in words and twin != whole:
                notes.append(
                    f"column {self.name!r} has {twin!r} and {word!r}, read as the same number. "
                    f"If they are different labels, give {option('labels', self.name)}."
                )
                break
        return False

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
        if not self._has_digits:
            return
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
        if len(words) <= _MOST_VERSIONS:
            plain = pa.array([reading(normalize("NFKC", w)) for w in plain.to_pylist()], words.type)
        if pc.count_distinct(plain).as_py() < len(words):
            commonest = plain.to_pandas().mode()[0]
            twins = words.filter(pc.equal(plain, commonest)).to_pylist()
            notes.append(f"column {self.name!r} keeps {listed(twins)} as different labels.")

    def _rows(self, chosen: pa.Array) -> int:
        """How many rows hold one of the chosen words."""
        return int(chosen.fill_null(False).to_numpy(zero_copy_only=False)[self.codes].sum())


def typed(numbers: np.ndarray, is_missing: np.ndarray, compact: bool) -> ArrayLike:
    """Reals as they are; integers with a mask if any is missing, and small if `compact`."""
    if numbers.dtype.kind == "f":
        return numbers
    if compact:
        reach = max(-int(numbers.min()) - 1, int(numbers.max()))
        numbers = numbers.astype(np.min_scalar_type(-reach - 1))
    return pd.arrays.IntegerArray(numbers, is_missing) if is_missing.any() else numbers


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
