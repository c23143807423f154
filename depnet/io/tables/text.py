"""Rows from delimited text, plain or compressed."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from depnet.data.labels import as_seen
from depnet.io.files import damage_reported, open_text
from depnet.io.tables import limits
from depnet.io.tables.rows import BLOCK_CELLS, Row, is_comment, is_number, take_preview

# A later one is more likely to occur inside a cell, so an earlier one wins a tie.
_SEPARATORS = "\t;|, "
_BLOCK_CHARACTERS = 2**22
_DIGITS = pa.array(list("0123456789"), pa.large_string())
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "\\s+": " "}


class TextFile:
    """A text table's separator, and its rows after the first `skip_rows` lines."""

    def __init__(self, path: Path, separator: str | None, encoding: str, skip_rows: int) -> None:
        self._open = partial(open_text, path, encoding)
        self._skipped = skip_rows
        self._line_count = self._measure()
        declared = re.fullmatch(r'"?sep=(.)"?\s*', next(self._lines(), ""), re.IGNORECASE)
        if declared:  # Excel's way to state it
            self._skipped += 1
            separator = separator or declared[1]
        self.separator = self._find_separator() if separator is None else _checked(separator)

    def rows(self) -> Iterator[Row]:
        return _split(self._lines(), self.separator, self._skipped)

    def body(self, first_line: int, width: int) -> Iterator[Row | pa.Array]:
        """The rows from `first_line` on. Plain stretches come faster, as flat arrays of cells."""
        self._require_fit(first_line - 1, width)
        lines: Iterator[str] = islice(self._lines(), first_line - 1 - self._skipped, None)
        done = first_line - 1
        while self.separator != " " and (block := list(islice(lines, 1 + BLOCK_CELLS // width))):
            text = "".join(block)
            if '"' in text:  # from here on, a line need not be a row
                lines = chain(block, lines)
                break
            cells = _digits(text, self.separator, width) or _plain(block, self.separator, width)
            yield from [cells] if cells else _split(block, self.separator, done)
            done += len(block)
        yield from _split(lines, self.separator, done)

    def _require_fit(self, above: int, width: int) -> None:
        """A line may be blank or only a part of a row, so the separators must tell the same."""
        if (self._line_count - above) * width > limits.MAX_CELLS and self.separator != " ":
            with self._open() as file:
                blocks = iter(partial(file.read, _BLOCK_CHARACTERS), "")
                separators = sum(block.count(self.separator) for block in blocks)
            rows = min(self._line_count, separators // max(width - 1, 1))
            limits.require_shape(rows - above, width)

    def _measure(self) -> int:
        """Refuse a file past the limits before any of it is kept. Returns its number of lines."""
        size = lines = 0
        with damage_reported(), self._open() as file:
            while block := file.read(_BLOCK_CHARACTERS):
                if "\0" in block:  # UTF-16 is valid UTF-8, but for these
                    raise UnicodeError
                size += len(block) if block.isascii() else len(block.encode())
                lines += block.count("\n")
                limits.require_bytes(size)
                limits.require_shape(lines - 1, 1)
        return lines

    def _lines(self) -> Iterator[str]:
        with self._open() as file:
            lines = iter(partial(file.readline, limits.MAX_LINE_CHARACTERS), "")
            for number, line in enumerate(lines, 1):
                if len(line) == limits.MAX_LINE_CHARACTERS:
                    raise ValueError(
                        f"line {number} reaches the limit of {len(line):,} characters."
                    )
                if number > self._skipped:
                    yield as_seen(line)

    def _find_separator(self) -> str:
        sample, size = [], 0
        for line in islice(filter(str.strip, self._lines()), 200):
            sample.append(line)
            size += len(line)
            if size > (limits.MAX_LINE_CHARACTERS if len(sample) < 20 else 2**18):
                break
        fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
        best = max(fits, key=fits.__getitem__)
        if fits[best]:
            return best
        # One column, unless the first line has more: then the short rows are to be reported.
        return next((s for s in _SEPARATORS[:-1] if sample and s in sample[0]), "\t")


def _checked(separator: str) -> str:
    separator = _NAMED_SEPARATORS.get(separator, separator)
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"separator must be one character, 'tab' or 'space', not {separator!r}.")
    return separator


def _split(lines: Iterable[str], separator: str, skipped: int = 0) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    # The added blank line comes out as a row of its own unless a quote is left open.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    line, cells = skipped + 1, []
    try:
        for cells in reader:
            start, line = line, skipped + reader.line_num + 1
            yield start, cells
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be split ({error}). Is a quote left open?") from None
    if cells:
        raise ValueError(f"a quote in the row at line {start} is never closed.")


def _digits(text: str, separator: str, width: int) -> pa.Array | None:
    """The cells, if each is one digit and every line has `width`: the largest tables are so."""
    if not text.isascii() or len(text) % (2 * width):
        return None
    grid = np.frombuffer(text.encode(), np.uint8).reshape(-1, 2 * width)
    digits = grid[:, ::2] - ord("0")
    gaps = np.array([*[ord(separator)] * (width - 1), ord("\n")])
    if digits.max() > 9 or (grid[:, 1::2] != gaps).any():
        return None
    return pa.DictionaryArray.from_arrays(digits.ravel(), _DIGITS)


def _plain(lines: list[str], separator: str, width: int) -> pa.Array | None:
    """The cells of lines without quotes, if every line has `width`."""
    rows = pc.split_pattern(pa.array(lines, pa.large_string()), separator)
    return rows.flatten() if (pc.list_value_length(rows).to_numpy() == width).all() else None


def _fit(sample: list[str], separator: str) -> float:
    """The share of rows that `separator` splits into the usual number of cells; 0 if it is one."""
    rows = take_preview(_until_error(_split(sample, separator)))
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
    has_numbers = any(map(is_number, table[-1]))
    is_labels = len(table[0]) == 1 and (width == 2 or not has_numbers)
    is_delimited = any(s in "".join(table[start]) for s in ";|") or any(
        "," in cell and not is_number(cell) for cell in table[start]
    )
    if is_labels or is_delimited or any(cell.endswith(",") for cell in table[-1]):
        return 0
    return count / len(table)


def _until_error(rows: Iterator[Row]) -> Iterator[Row]:
    """A sample may end inside a quoted cell, and a wrong separator may leave a quote open."""
    try:
        yield from rows
    except ValueError:
        return
