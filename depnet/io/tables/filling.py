"""Write a table's file again with its gaps filled, and every other cell as it was."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from depnet.data.labels import plain
from depnet.io.files import open_text, write_bytes
from depnet.io.tables.containers import table_file
from depnet.io.tables.frames import column_names, decimal_of
from depnet.io.tables.opening import Table
from depnet.io.tables.rows import guarded, tidied
from depnet.io.tables.spelling import stored_like, written_like
from depnet.io.tables.text import cell_reader
from depnet.io.tables.workbooks import Grid
from depnet.io.tables.workbooks.cells import Formatted, shown
from depnet.io.tables.workbooks.saving import edited_workbook, new_workbook
from depnet.io.tables.writing import (
    csv_text,
    parquet_bytes,
    quoted,
    separator_for,
    table_suffix,
    write_table,
)


class Filling:
    """`frame` is what was read from `source`, and `filled` is the same with values in its gaps.

    cells: for each column, the values that fill it, by the position of their rows.
    left:  the columns that keep gaps, by the reason for it.
    """

    def __init__(self, source: Table, frame: pd.DataFrame, filled: pd.DataFrame) -> None:
        self._source, self._frame, self._filled = source, frame, filled
        self._grid = source.stored if isinstance(source.stored, Grid) else None
        places = column_names(source, []) if source.columns else range(frame.shape[1])
        self._places = dict(zip(frame.columns, places, strict=True))
        self.cells: dict[Hashable, dict[int, object]] = {}
        self.left: dict[str, list[Hashable]] = defaultdict(list)
        formulas = self._grid.formulas if self._grid else ()
        for name, j in self._places.items():
            values = filled[name].array
            rows = np.flatnonzero(frame[name].isna() & filled[name].notna()).tolist()
            self.cells[name] = {
                i: plain(values[i]) for i in rows if (source.lines[i], j) not in formulas
            }
            if filled[name].isna().any():
                self.left["the network leaves them out"].append(name)
            if len(self.cells[name]) < len(rows):
                self.left["their gaps are the results of formulas"].append(name)

    def gaps(self) -> dict[Hashable, Counter[str]]:
        """How often each text was taken for a gap, in the columns that have any."""
        found = {}
        for name, j in self._places.items():
            if (is_gap := self._frame[name].isna().to_numpy()).any():
                columns = self._source.columns
                found[name] = Counter(
                    columns[j].texts()[is_gap] if columns else [""] * is_gap.sum()
                )
        return found

    def write(self, path: Path) -> None:
        """In the format that the name promises. The source's own keeps most."""
        source, suffix = self._source, table_suffix(path)
        if source.kind == "parquet":
            write_table(self._filled, path)
        elif suffix in (".parquet", ".pq"):
            write_bytes(path, parquet_bytes(self.typed_frame()))
        elif suffix != ".xlsx":
            text = self.text(separator_for(path, source.reading.separator))
            write_bytes(path, text.encode("utf-8" if self._grid else source.reading.encoding))
        elif self._grid and source.kind == "xlsx":
            with table_file(source.path) as (file, _):
                write_bytes(path, edited_workbook(file, self._grid.title, self._edits))
        else:
            write_bytes(
                path, new_workbook(self._sheet(), self._grid.title if self._grid else "table")
            )

    def text(self, separator: str | None = None) -> str:
        """A text file keeps its titles, comments, quotes and line ends."""
        own = self._source.reading.separator
        if self._source.kind == "parquet":
            return csv_text(self._filled)
        if not own:
            rows = ([guarded(shown(value, ".")) for value in row] for row in self._sheet())
            texts = pd.DataFrame(rows).fillna("").to_numpy()
            return "".join(_joined(list(row), separator or ",") + "\n" for row in texts)
        pieces: list[str] = []
        for line, record in self._records.items():
            edits, body = self._edits.get(line, {}), record.rstrip("\r\n")
            if separator not in (None, own):
                pieces += _joined(self._row(line), separator), record[len(body) :]
            elif edits:
                pieces += _replaced(body, own, edits), record[len(body) :]
            else:
                pieces.append(record)
        return "".join(pieces)

    @cached_property
    def _records(self) -> dict[int, str]:
        """A text file's rows as they are written, by the line on which each starts."""
        source = self._source
        with (
            table_file(source.path) as (file, _),
            open_text(file, source.reading.encoding, "") as f,
        ):
            lines = f.readlines()
        records = dict(enumerate(lines, 1))
        for line in (line for line in source.lines.tolist() if '"' in lines[line - 1]):
            rest = (lines[i].lstrip("\ufeff") for i in range(line - 1, len(lines)))
            next(reader := cell_reader(rest, source.reading.separator or ","))
            records[line] += "".join(records.pop(line + i) for i in range(1, reader.line_num))
        return records

    def _old_row(self, line: int) -> list:
        if self._grid:
            return self._grid.values.get(line, [])
        record = self._records[line].lstrip("\ufeff")
        return next(cell_reader(iter([record]), self._source.reading.separator or ","), [])

    def _row(self, line: int) -> list:
        row, edits = self._old_row(line), self._edits.get(line, {})
        row = row + [None if self._grid else ""] * (max(edits, default=-1) + 1 - len(row))
        return [edits.get(j, cell) for j, cell in enumerate(row)]

    @cached_property
    def _edits(self) -> dict[int, dict[int, object]]:
        """By line and column. A value is written as its column writes it, or others like it."""
        edits: dict[int, dict[int, object]] = defaultdict(dict)
        source, lines = self._source, self._source.lines.tolist()
        marks = {j: source.columns[j].marks() for j in self._places.values()}
        for name, j in ((name, j) for name, j in self._places.items() if self.cells[name]):
            known = self._frame[name].dropna().drop_duplicates()
            lines_by_value = dict(
                zip(known.tolist(), source.lines[known.index].tolist(), strict=True)
            )
            model = self._old_row(lines[known.index[0]])[j] if len(known) else ""
            decimal = decimal_of(source, source.columns[j], marks[j], set().union(*marks.values()))
            for i, value in self.cells[name].items():
                if value in lines_by_value:
                    value = self._old_row(lines_by_value[value])[j]
                elif isinstance(value, bool) or not isinstance(value, int | float):
                    value = value if self._grid else guarded(str(value))
                elif self._grid:
                    value = stored_like(value, model)
                else:
                    value = written_like(value, tidied(model), decimal)
                edits[lines[i]][j] = value
        return dict(edits)

    def _sheet(self) -> list[list]:
        if self._grid:
            return [self._row(line) for line in range(1, max(self._grid.values) + 1)]
        rows = {line: self._row(line) for line in self._records}
        body = [rows[line] for line in self._source.lines.tolist()]
        for name, j in self._places.items():
            for row, cell in zip(body, self._typed(name, j, body), strict=True):
                row[j : j + 1] = [cell]
        return [[None if cell == "" else cell for cell in row] for row in rows.values()]

    def _typed(self, name: Hashable, j: int, body: list[list]) -> list:
        """A text column as numbers, if they show what the text did: not so for 1E5 or +31."""
        column = self._filled[name]
        texts = [row[j] if j < len(row) else "" for row in body]
        as_text = [tidied(text) if text.startswith("'") else text for text in texts]
        if self._frame[name].dtype.kind not in "iuf":
            return as_text
        cells, spellings = [], dict[float, set[str]]()
        for text, value in zip(texts, column.astype(object), strict=True):
            found = re.fullmatch(r"-?\d+(?:[.,](\d+))?(e[+-]\d+)?", text.strip())
            if pd.isna(value) or not found or float(found[0].replace(",", ".")) != value:
                if pd.notna(value):
                    return as_text
                cells.append(text)
                continue
            decimals = found[1] or ""
            if decimals.strip("0"):
                spellings.setdefault(value, set()).add(decimals)
            is_padded = decimals.endswith("0") and not found[2]
            cells.append(Formatted(value, "0." + "0" * len(decimals)) if is_padded else value)
        return as_text if any(len(each) > 1 for each in spellings.values()) else cells

    def typed_frame(self) -> pd.DataFrame:
        """With one type for a column and no formats, as in Parquet."""
        if self._source.kind == "parquet":
            return self._filled
        columns = {}
        for name, cells in self._columns(as_text=False).items():
            values = [cell.value if isinstance(cell, Formatted) else cell for cell in cells]
            is_gap = self._filled[name].isna()
            is_number = self._grid and self._frame[name].dtype.kind in "iuf"
            columns[name] = self._filled[name] if is_number else pd.Series(values).mask(is_gap)
        return pd.DataFrame(columns).infer_objects()

    def _columns(self, *, as_text: bool) -> dict[Hashable, list]:
        """The table's own cells, as a text file or else a workbook would hold them."""
        body, columns = [self._row(line) for line in self._source.lines.tolist()], {}
        for name, j in self._places.items():
            own = [row[j] if row[j:] else None if self._grid else "" for row in body]
            if self._grid:
                columns[name] = [guarded(shown(cell, ".")) for cell in own] if as_text else own
            else:
                columns[name] = own if as_text else self._typed(name, j, body)
        return columns


def write_stacked(fillings: Sequence[Filling], path: Path | None) -> None:
    """Fillings of one table below one another, numbered in a first column. No path prints them."""
    source, names = fillings[0]._source, list(fillings[0]._frame)
    suffix, counter = path and table_suffix(path), "imputation"
    while counter in names:
        counter += "_"
    if source.kind == "parquet" or suffix in (".parquet", ".pq"):
        frames = {number: each.typed_frame() for number, each in enumerate(fillings, 1)}
        frame = pd.concat(frames, names=[counter]).reset_index(level=0)
        return write_table(frame, path) if path else print(csv_text(frame), end="")
    header, rows = [counter, *map(str, names)], list[list]()
    for number, each in enumerate(fillings, 1):
        columns = each._columns(as_text=suffix != ".xlsx").values()
        rows += ([number, *cells] for cells in zip(*columns, strict=True))
    if path and suffix == ".xlsx":
        cells = [[None if cell == "" else cell for cell in row] for row in rows]
        return write_bytes(path, new_workbook([header, *cells]))
    own = source.reading.separator
    separator = separator_for(path or Path(".csv"), own)
    lines = [map(guarded, header), *(map(str, row) for row in rows)]
    text = "".join(_joined(list(line), separator) + "\n" for line in lines)
    encoding = source.reading.encoding if own else "utf-8"
    return write_bytes(path, text.encode(encoding)) if path else print(text, end="")


def _joined(cells: list[str], separator: str) -> str:
    return separator.join(quoted(cell, separator) for cell in cells)


def _replaced(record: str, separator: str, edits: dict[int, object]) -> str:
    """The record with some of its cells replaced."""
    between = r"[ \t]" if separator == " " else re.escape(separator)
    cell = rf'\ufeff? *(?:"(?:[^"]|"")*")?(?:(?!{between})[\s\S])*'
    start, pieces = len(record) - len(record.lstrip(" \t" * (separator == " "))), list[str]()
    found = re.compile(rf"({cell})({between}{'+' * (separator == ' ')}|\Z)").finditer(record, start)
    for j, (old, after) in enumerate(each.groups() for each in found):
        pieces += quoted(str(edits[j]), separator) if j in edits else old, after
        if not after:
            break
    for later in range(j + 1, max(edits) + 1):
        pieces += separator, quoted(str(edits.get(later, "")), separator)
    return record[:start] + "".join(pieces)
