"""Rows from delimited text, plain or compressed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from depnet.io.files import damage_reported, head_of, open_text
from depnet.io.signatures import binary_kind
from depnet.io.tables import limits
from depnet.io.tables.numbers import is_number
from depnet.io.tables.rows import Row, is_comment, option, take_preview

# A later one is more likely to occur inside a cell, so an earlier one wins a tie.
_SEPARATORS = "\t;|, "
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "\\s+": " "}


class TextFile:
    """A text table's separator, and its rows after the first `skip_rows` lines."""

    def __init__(self, path: Path, separator: str | None, encoding: str, skip_rows: int) -> None:
        self._utf8, self._skipped = _load(path, encoding), skip_rows
        self._line_count = self._utf8.count(b"\n") + (not self._utf8.endswith(b"\n"))
        limits.require_shape(self._line_count - 1, 1)
        declared = re.fullmatch(r'"?sep=(.)"?\s*', next(self._lines(), ""), re.IGNORECASE)
        if declared:  # Excel's way to state it
            self._skipped += 1
            separator = separator or declared[1]
        is_csv = bool({".csv", ".tsv"} & set(map(str.lower, path.suffixes)))
        self.separator = self._find_separator(is_csv) if separator is None else _checked(separator)

    def rows(self) -> Iterator[Row]:
        return _split(self._lines(), self.separator, self._skipped)

    def regular_columns(self, first_line: int, width: int) -> list[pa.ChunkedArray] | None:
        """The cells from `first_line` on, quickly, if every line is one row of `width` cells."""
        text, separator, count = self._utf8, self.separator.encode(), self._line_count
        if count * width > limits.MAX_CELLS:  # a line may be blank, or only a part of a row
            rows = min(count, text.count(separator) // max(width - 1, 1))
            limits.require_shape(rows - first_line + 1, width)
        has_odd_quotes = b'"' in text and (text.count(b'"') % 2 or separator + b' "' in text)
        if separator == b" " or has_odd_quotes or count * width > 2 * limits.MAX_CELLS:
            return None
        names = list(map(str, range(width)))
        source = ReadOptions(block_size=2**20 + 2**9 * width, column_names=names)
        source.skip_rows = first_line - 1
        lines = ParseOptions(delimiter=self.separator, ignore_empty_lines=False)
        as_text = ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
        try:
            table = read_csv(pa.BufferReader(text), source, lines, as_text)
        except ValueError:
            return None
        return table.columns if len(table) == count - first_line + 1 else None

    def _lines(self) -> Iterator[str]:
        for number, line in enumerate(io.BytesIO(self._utf8), 1):
            if len(text := line.decode()) >= (most := limits.MAX_LINE_CHARACTERS):
                raise ValueError(f"line {number} reaches the limit of {most:,} characters.")
            if number > self._skipped:
                yield text.removeprefix("\ufeff")

    def _find_separator(self, is_csv: bool) -> str:
        sample, size = [], 0
        for line in islice(filter(str.strip, self._lines()), 200):
            sample.append(line)
            size += len(line)
            if size > (limits.MAX_LINE_CHARACTERS if len(sample) < 20 else 2**18):
                break
        fits = {separator: _fit(sample, separator, is_csv) for separator in _SEPARATORS}
        best = max(fits, key=fits.__getitem__)
        if fits[best]:
            return best
        # One column, unless the first line has more: then the short rows are to be reported.
        return next((s for s in _SEPARATORS[:-1] if sample and s in sample[0]), "\t")


def _load(path: Path, encoding: str) -> bytes:
    utf8 = io.BytesIO()
    try:
        with damage_reported(), open_text(path, encoding) as file:
            while block := file.read(2**16):
                if "\0" in block:  # UTF-16 is valid UTF-8, but for these
                    raise UnicodeError
                utf8.write(block.encode())
                limits.require_bytes(utf8.tell())
    except UnicodeError:
        if kind := binary_kind(head_of(path)):
            raise ValueError(f"it is {kind}, not a table.") from None
        raise ValueError(
            f"it is not {encoding} text. Save it as UTF-8, or name its encoding, as in "
            f"{option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}."
        ) from None
    return utf8.getvalue()


def _checked(separator: str) -> str:
    separator = _NAMED_SEPARATORS.get(separator, separator)
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"separator must be one character, 'tab' or 'space', not {separator!r}.")
    return separator


def cell_reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split(lines: Iterable[str], separator: str, skipped: int = 0) -> Iterator[Row]:
    # The added blank line comes out as a row of its own unless a quote is left open.
    reader = cell_reader(chain(lines, ["\n"]), separator)
    line, cells = skipped + 1, []
    try:
        for cells in reader:
            start, line = line, skipped + reader.line_num + 1
            yield start, cells
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be split ({error}). Is a quote left open?") from None
    if cells:
        raise ValueError(f"a quote in the row at line {start} is never closed.")


def _fit(sample: list[str], separator: str, is_csv: bool) -> float:
    """The share of rows that `separator` splits into the usual number of cells; 0 if it is one."""
    if not re.search("[ \t]" if separator == " " else re.escape(separator), "".join(sample)):
        return 0
    split: list[Row] = []
    with suppress(ValueError):  # a sample may end in a quoted cell, and so may a wrong split
        split.extend(_split(sample, separator))
    rows = take_preview(iter(split))
    table = [cells for _, cells in rows if not is_comment(cells)] or [cells for _, cells in rows]
    if not table:
        return 0
    width, count = Counter(map(len, reversed(table))).most_common(1)[0]
    if width == 1:
        return 0
    start = next(i for i, cells in enumerate(table) if len(cells) == width)
    if separator != " ":
        return count / len(table)
    # Spaces are also found in labels, so they must make a table with no doubt about it.
    numbers = sum(map(is_number, table[-1]))
    doubts = is_csv + (len(table[0]) == 1) + (width == 2) + (not numbers)
    is_labels = doubts > 1 and (not numbers or width == 2 > numbers)
    is_delimited = any(s in "".join(table[start]) for s in ";|") or any(
        "," in cell and not is_number(cell) for cell in table[start]
    )
    if is_labels or is_delimited or any(cell.endswith(",") for cell in table[-1]):
        return 0
    return count / len(table)
