"""Turn a column's text into integers, reals or labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import takewhile
from typing import TypeVar
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from depnet.data.labels import reading
from depnet.io.tables.dates import iso_dates
from depnet.io.tables.numbers import SYMBOLS, Quantity, decimal_marks, is_number, quantity
from depnet.io.tables.rows import listed, option, tidied

MISSING = frozenset(["", "?", "NA", "N/A", "NaN"])

# A column with more distinct values is not taken for versions, or not even suspected of it.
_FEW_VERSIONS, _MOST_VERSIONS = 60, 256
_SAMPLE = 200
_Made = TypeVar("_Made")
# What `quantity` would leave as it is, but for the decimal mark. Most numbers are so.
_PLAIN = r"^-?(0|[1-9]\d*)([{}]\d+)?([eE][+-]?\d+)?$"
_SHORT_WORDS = {"NO", "OK", "ON", "UP", "HI", "LO"}
# Among numbers these can only mean no value. None and a dash may mean zero, so they are not here.
_NO_NUMBER = r"(?i)^(n[./]?a\.?|null|missing|<NA>|#(N/A|[A-Z/0]+[!?])|Err:\d+)$"


def gap_words(words: Iterable[str], missing: Collection[str] | None) -> Collection[str]:
    """Those given, or else the usual ones. But NA among codes such as DE and FR is a code."""
    if missing is not None:
        return missing
    others = set(words) - MISSING
    codes = {word for word in others if re.fullmatch("[A-Z][A-Z0-9]{1,4}", word)}
    has_pairs = any(len(code) == 2 and code.isalpha() for code in codes - _SHORT_WORDS)
    return MISSING - {"NA"} if has_pairs and 2 * len(codes) > len(others) else MISSING


@dataclass
class Column:
    """Row i holds `words[codes[i]]`, which is null if missing. Few words stand twice, or none."""

    words: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.Array | pa.ChunkedArray) -> "Column":
        cells = pa.chunked_array(cells)
        if len(cells[:1000].unique()) > 900:  # then finding the repeats costs more than it saves
            return cls(_tidied(cells.combine_chunks()), np.arange(len(cells), dtype=np.uint32))
        encoded = cells.dictionary_encode().combine_chunks()
        distinct = _tidied(encoded.dictionary).dictionary_encode()
        codes = distinct.indices.to_numpy().astype(np.min_scalar_type(len(distinct)))
        return cls(distinct.dictionary, codes.take(encoded.indices.to_numpy()))

    def take(self, rows: np.ndarray) -> "Column":
        codes, used = pd.factorize(self.codes[rows])
        return Column(self.words.take(used), codes.astype(self.codes.dtype))

    def texts(self) -> np.ndarray:
        return self.words.to_numpy(zero_copy_only=False)[self.codes]

    def with_gaps(
        self, name: Hashable, missing: Collection[str] | None, notes: list[str]
    ) -> "Column":
        ends = [end or "" for end in pc.min_max(self.words).as_py().values()]
        if missing is None and ends[0] >= "$" and ends[1] <= ":":  # all start as numbers do
            return self
        has_na = missing is None and pc.any(pc.equal(self.words, "NA")).as_py()
        gaps = gap_words(self.words[:1000].to_pylist() if has_na else (), missing)
        if has_na and "NA" not in gaps:
            notes.append(
                f"'NA' is read as a code in column {name!r}, like its others. "
                f"If it means no value, give {option('missing', 'NA')}."
            )
        is_gap = pc.is_in(self.words, pa.array(list(gaps), self.words.type))
        column = Column(pc.if_else(is_gap, None, self.words), self.codes)
        return column if missing is not None else column._with_gaps_among_numbers(name, notes)

    def _with_gaps_among_numbers(self, name: Hashable, notes: list[str]) -> "Column":
        if not any(map(is_number, _sample(self.words[:16]))):
            return self
        is_gap = pc.match_substring_regex(self.words, _NO_NUMBER)
        column = Column(pc.if_else(is_gap, None, self.words), self.codes)
        if not pc.any(is_gap).as_py() or not all(map(is_number, _sample(column.words))):
            return self
        gaps = self.words.filter(is_gap).unique().to_pylist()
        notes.append(f"in column {name!r}, {listed(gaps)} among the numbers is read as no value.")
        return column

    @cached_property
    def _may_be_numbers(self) -> bool:
        first = _sample(self.words[:8])
        return all(quantity(word, ".") for word in first) and bool(re.search(r"\d", str(first)))

    def marks(self) -> set[str]:
        """The decimal marks that it shows beyond doubt, if it seems to hold numbers."""
        if not self._may_be_numbers:
            return set()
        has_comma = b"," in self.words.buffers()[-1].to_pybytes()  # far quicker than word by word
        with_comma = (
            self.words.filter(pc.match_substring(self.words, ",")) if has_comma else self.words[:0]
        )
        words = pa.concat_arrays([with_comma[:_SAMPLE], self.words[:_SAMPLE]]).drop_null()
        shapes = pc.replace_substring_regex(words, r"\B0|[2-9]", "1")  # few, where words are many
        return decimal_marks(shapes.unique().to_pylist())

    def has(self, pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(self.words, pattern)).as_py())

    def numbers(self, decimal: str | None, *, units: bool) -> ArrayLike | None:
        """Integers if all are whole. None for labels, and for numbers that would not stay exact."""
        start = pc.ascii_ltrim(self.words, "+-") if self._may_be_numbers else None
        if (
            not start
            or pc.any(pc.and_(pc.greater_equal(start, "00"), pc.less(start, "0:"))).as_py()
        ):
            return None  # 007 and 02134 are codes, which would not survive as numbers
        words, floats = self.words, None
        with suppress(pa.ArrowInvalid):
            floats = words.cast(pa.float64()) if decimal != "," else None
        if floats is None and (words := self._plain(decimal, units)) is None:
            return None
        reals = (floats or words.cast(pa.float64())).to_numpy(zero_copy_only=False)
        is_missing, is_large = np.isnan(reals), np.abs(reals) >= 2**53
        large = [Decimal(word) for word in words.filter(is_large).to_pylist()]
        if not (is_missing | (reals == np.floor(reals))).all() or any(
            abs(n) >= 2**63 for n in large
        ):
            is_lost = any(n.as_tuple().exponent == 0 and float(n) != n for n in large)
            return None if is_lost else reals[self.codes]
        whole = np.where(is_missing | is_large, 0, reals).astype(np.int64)
        whole[is_large] = list(map(int, large))
        whole, is_missing = whole[self.codes], is_missing[self.codes]
        return pd.arrays.IntegerArray(whole, is_missing) if is_missing.any() else whole

    def _plain(self, decimal: str | None, has_units: bool) -> pa.Array | None:
        """The words as a program writes numbers, if all are numbers in one unit."""
        is_plain = pc.match_substring_regex(self.words, _PLAIN.format(decimal or "."))
        is_odd = pc.invert(is_plain.fill_null(True))
        odd = self.words.filter(is_odd).to_pylist()
        read = list(filter(None, takewhile(bool, (_measure(w, decimal or ".") for w in odd))))
        units = {each.unit for each in read} | ({""} if pc.any(is_plain).as_py() else set())
        if len(read) < len(odd) or len(units - {""} if units & set(SYMBOLS) else units) > 1:
            return None
        if not has_units and any(each.unit for each in read):
            return None
        for word in (word for word in odd if "," in word and not decimal):
            quantity(word, None)  # refuses 1,234, since nothing tells what it is
        words = pc.replace_substring(self.words, ",", ".") if decimal == "," else self.words
        return pc.replace_with_mask(words, is_odd, pa.array([q.plain for q in read], words.type))

    def labels(self, *, as_written: bool = False) -> ArrayLike:
        words = self.words
        if not as_written and (dates := iso_dates(words)) is not None:
            words = pa.array(dates, from_pandas=True)
        return words.cast(pa.large_string()).take(self.codes).to_pandas()

    def are_versions(self, name: Hashable, decimal: str, is_sheet: bool, notes: list[str]) -> bool:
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
            is_uneven = twin in words or min(places) < len(fraction)
            if is_sheet and len(words) <= _FEW_VERSIONS and is_uneven:
                return True
            if twin in words and twin != whole:
                notes.append(
                    f"column {name!r} has {twin!r} and {word!r}, read as the same number. "
                    f"If they are different labels, give {option('labels', name)}."
                )
                break
        return False

    def doubts(self, name: Hashable) -> Iterable[str]:
        """About a column of labels: a word among numbers, and Yes beside yes, but not Aa and aa."""
        first = [word for word in self.words.take(self.codes[:_SAMPLE]).to_pylist() if word]
        if 5 * sum(n * is_number(word) for word, n in Counter(first).items()) >= 4 * len(first):
            words = self.words.filter(pc.match_substring_regex(self.words, r"[^-\d.,]|-$"))
            if strays := [word for word in _sample(words) if not is_number(word)]:
                yield (
                    f"column {name!r} is read as labels, because its numbers are mixed with "
                    f"{listed(strays)}. If that is a gap, give {option('missing', strays[0])}."
                )
        words = self.words.filter(pc.greater(pc.utf8_length(self.words), 2)).unique()
        plain = pc.utf8_lower(words)
        if len(words) <= _MOST_VERSIONS:
            plain = pa.array([reading(normalize("NFKC", w)) for w in plain.to_pylist()], words.type)
        if pc.count_distinct(plain).as_py() < len(words):
            twins = words.filter(pc.equal(plain, plain.to_pandas().mode()[0])).to_pylist()
            yield f"column {name!r} keeps {listed(twins)} as different labels."


def each_column(work: Callable[..., _Made], rows: int, *items: Iterable) -> list[_Made]:
    """`map`, in threads if the columns are long: Arrow works on them without the GIL."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list((pool.map if rows > 10_000 else map)(work, *items))


def _tidied(words: pa.Array) -> pa.Array:
    words = pc.ascii_trim_whitespace(words)
    is_odd = pc.or_(pc.invert(pc.string_is_ascii(words)), pc.starts_with(words, "'"))
    odd = pa.array(map(tidied, words.filter(is_odd).to_pylist()), words.type)
    return pc.replace_with_mask(words, is_odd, odd) if len(odd) else words


def _measure(word: str, decimal: str) -> Quantity | None:
    """The quantity, if the word is no more than one: 12 kg is, but the seat 12B is not."""
    read = quantity(word, decimal)
    if not read or read.remark:
        return None
    is_unit = read.unit in ("", *SYMBOLS) or word.endswith((f" {read.unit}", f"°{read.unit}"))
    return read if is_unit else None


def _sample(words: pa.Array) -> list[str]:
    return words[:_SAMPLE].drop_null().to_pylist()
