"""Find the table in a file: its header, and the text of its cells."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from depnet.data.labels import Label
from depnet.io.tables import limits
from depnet.io.tables.columns import MISSING, Column, each_column
from depnet.io.tables.containers import Format, table_file
from depnet.io.tables.layout import Layout, find_layout
from depnet.io.tables.parquet import read_parquet
from depnet.io.tables.rows import Row, is_comment, option, take_preview
from depnet.io.tables.text import TextFile

if TYPE_CHECKING:
    from depnet.io.tables.workbooks import Grid

_BLOCK_CELLS = 60_000


@dataclass(frozen=True)
class Reading:
    """The options of `read_table`. With `keeps_text`, such as 5 mg and 1 May 2024 stay as typed."""

    separator: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    missing: str | Iterable[str] | None = None
    skip_rows: int | None = None
    labels: str | Iterable[Label] = ()
    max_columns: int = limits.MAX_COLUMNS
    keeps_text: bool = False

    def __post_init__(self) -> None:
        if self.header is not None and not isinstance(self.header, bool):
            raise TypeError(f"header must be True, False or None, not {self.header!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if not isinstance(skipped := self.skip_rows or 0, Integral) or skipped < 0:
            raise ValueError(f"skip_rows must be a whole number from 0, not {skipped!r}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"unknown encoding {self.encoding!r}. Try cp1252 or utf-16.") from None

    def __deepcopy__(self, memo: object) -> Reading:
        """It never changes, and pandas would copy one in a table's `attrs` at every operation."""
        return self


@dataclass
class Table:
    """A table's text, with no blank row, comment or repeat of the header.

    reading: the options, with the separator of text, and a sheet's decimal mark, as found.
    lines:   where in the file each row starts, from 1.
    stored:  a sheet's values, or a Parquet file's, which stand in place of its `columns`.
    """

    path: Path
    kind: Format
    reading: Reading
    header: list[str] | None
    columns: list[Column]
    lines: np.ndarray
    stored: Grid | pd.DataFrame | None = None


def open_table(
    path: Path,
    reading: Reading,
    notes: list[str],
    known_names: Callable[[list[str]], int] | None = None,
) -> Table:
    """`known_names` is for a caller who knows what the header holds, as in `find_layout`."""
    path.stat()  # so that a wrong path is reported as such, whatever its extension
    skipped, missing, text, grid = reading.skip_rows or 0, reading.missing, None, None
    if missing is not None:
        texts = (
            missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
        )
        missing = frozenset(["", *(str(each).strip() for each in texts)])
    reading = replace(reading, missing=missing)
    with table_file(path) as (file, kind):
        if reading.sheet is not None and kind in ("text", "parquet"):
            raise ValueError("only a workbook has sheets; leave out sheet (--sheet).")
        if kind == "parquet":
            frame = read_parquet(file, missing, reading.max_columns)
            return Table(path, kind, reading, list(frame), [], np.arange(len(frame)) + 2, frame)
        if kind == "text":
            text = TextFile(file, reading.separator, reading.encoding, skipped)
            reading = replace(reading, separator=text.separator)
        else:
            from depnet.io.tables.workbooks import read_sheet

            grid = read_sheet(file, kind, reading.sheet, notes)
            reading = replace(reading, separator=None, decimal=reading.decimal or grid.decimal())

    def rows(after: int) -> Iterator[Row]:
        every = (
            grid.rows(reading.decimal, not reading.keeps_text)
            if grid
            else text.rows()
            if text
            else ()
        )
        return (row for row in every if row[0] > after)

    preview, markers = take_preview(rows(skipped)), missing or MISSING
    layout = find_layout(preview, reading.header, markers, reading.skip_rows, notes, known_names)
    limits.require_shape(0, max(layout.least_width, len(layout.names or ())), reading.max_columns)
    if not preview:
        return Table(path, kind, reading, None, [], np.empty(0, int))
    if cells := text and text.regular_columns(layout.first_line, layout.width):
        lines = np.arange(len(cells[0])) + layout.first_line
    else:
        cells, lines = _columns(rows(layout.first_line - 1), layout)
    columns = each_column(Column.of, len(lines), cells)
    is_spare = _rows_like([""] * layout.width, columns)
    if layout.names and layout.width > 1:  # files joined end to end keep their headers
        is_spare |= _rows_like(layout.names, columns)
    if is_spare.any():
        columns, lines = [column.take(~is_spare) for column in columns], lines[~is_spare]
    limits.require_shape(len(lines), layout.width)
    return Table(path, kind, reading, layout.names, columns, lines, grid)


def _rows_like(cells: list[str], columns: list[Column]) -> np.ndarray:
    found = np.ones(len(columns[0].codes), bool)
    for cell, column in zip(cells, columns, strict=True):
        found &= pc.equal(column.words, cell).to_numpy(zero_copy_only=False)[column.codes]
        if not found.any():
            break
    return found


def _columns(rows: Iterable[Row], layout: Layout) -> tuple[list[pa.Array], np.ndarray]:
    """The cells of each column, and the line of each row."""
    blocks, waiting, lines, width = [], list[str](), [], layout.width
    for line, cells in rows:
        if cells := cells if len(cells) == width else _fitted(line, cells, layout):
            waiting += cells
            lines.append(line)
        if len(waiting) > _BLOCK_CELLS:
            limits.require_shape(len(lines), width)
            blocks.append(pa.array(waiting, pa.string()))
            waiting = []
    flat = pa.concat_arrays([*blocks, pa.array(waiting, pa.string())])
    return [flat.take(np.arange(j, len(flat), width)) for j in range(width)], np.array(lines, int)


def _fitted(line: int, cells: list[str], layout: Layout) -> list[str]:
    """A row of another length: nothing if it is blank or a comment, else it must lose no cell."""
    if not "".join(cells).strip() or is_comment(cells):
        return []
    if len(cells) < layout.least_width or "".join(cells[layout.width :]).strip():
        cause = (
            "Is it cut short, or a note below the table?"
            if len(cells) < layout.width
            else "A cell that holds the separator needs quotes."
        )
        raise ValueError(
            f"line {line} has {len(cells)} cell{'s' * (len(cells) != 1)}, but the table has "
            f"{layout.width} columns. {cause} If the separator was mistaken, give it, as in "
            f"{option('separator', ';')}."
        )
    return (cells + [""] * layout.width)[: layout.width]
