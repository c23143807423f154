"""Points as rows for a table of runs, with its own columns, headings and ways of writing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import decimal_marks, quantity
from depnet.io.tables.rows import guarded
from depnet.io.tables.spelling import stored_like, written_like
from depnet.io.tables.workbooks.cells import Formatted
from depnet.io.tables.writing import parquet_bytes, quoted, separator_for, table_suffix
from eda.sheets.cells import decimal_of
from eda.sheets.columns import match_columns
from eda.sheets.runs import Runs, read_runs
from eda.sheets.settings import folded
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

_TRUTHS = [("no", "yes"), ("n", "y"), ("off", "on"), ("0", "1"), ("false", "true")]


def as_typed(points: pd.DataFrame) -> pd.DataFrame:
    """With None for a blank, and a list of plain items as a person would write it in a cell."""

    def typed(cell: object) -> object:
        if isinstance(cell, list) and cell and all(str(item).isalnum() for item in cell):
            return " ".join(map(str, cell))
        return cell

    return points.astype(object).map(typed).astype(object).where(points.notna(), None)


def sheet_of(space: SearchSpace, runs: Runs, rows: Rows) -> pd.DataFrame:
    """Blank but for the settings. A number is text only where its column writes a unit."""
    sheet, decimal = _laid_out(space, runs, rows), _decimal(runs)
    return _each_number(
        sheet, runs, lambda x, model, _: written_like(x, model, decimal) if _unit(model) else x
    )


def text_of(space: SearchSpace, runs: Runs, rows: Rows, separator: str | None = None) -> str:
    """With the header. For a workbook it has tabs, at which a spreadsheet splits a paste."""
    sheet, decimal = _laid_out(space, runs, rows), _decimal(runs)
    separator = separator or runs.cells.attrs["reading"].separator or "\t"
    numbers = _each_number(sheet, runs, lambda x, model, _: written_like(x, model, decimal))
    blank = '""' * (separator == " " or sheet.shape[1] == 1)

    def text(cell: object, number: object) -> str:
        own = str(number) if type(cell) in (int, float) else guarded(str(cell))
        return blank if cell in (None, "") else quoted(own, separator)

    lines = [map(text, map(str, sheet.columns), sheet.columns)]
    lines += map(partial(map, text), sheet.to_numpy(), numbers.to_numpy())
    return "".join(separator.join(line) + "\n" for line in lines)


def file_of(space: SearchSpace, runs: Runs, rows: Rows, path: Path) -> bytes:
    """The content of a file of this name. Text has the table's separator and encoding."""
    suffix, form = table_suffix(path), runs.cells.attrs
    if suffix in (".parquet", ".pq"):
        return parquet_bytes(sheet_of(space, runs, rows))
    if suffix != ".xlsx":
        own = form["reading"].separator
        separator = own if own and suffix == form.get("suffix") else separator_for(path, own)
        return text_of(space, runs, rows, separator).encode(form["reading"].encoding)
    from depnet.io.tables.workbooks.saving import new_workbook

    formats, decimal = form.get("formats", {}), _decimal(runs)

    def stored(number: float, model: str, j: int) -> object:
        if j in formats:
            return stored_like(number, formats[j], shows_all=True)
        return written_like(number, model, decimal) if _unit(model) else number

    sheet = _each_number(_laid_out(space, runs, rows), runs, stored)
    blanks = {j: Formatted(None, model.code) for j, model in formats.items()}
    body = [
        [blanks.get(j) if cell is None else cell for j, cell in enumerate(row)]
        for row in sheet.to_numpy().tolist()
    ]
    return new_workbook([[str(name) or None for name in sheet.columns], *body])


def _laid_out(space: SearchSpace, runs: Runs, rows: Rows) -> pd.DataFrame:
    """A variable that the table lacks comes after its columns, unless the others imply it."""
    points, header = as_typed(space.frame(rows)), list(runs.cells.columns)
    found = match_columns(header, runs.names)
    cells = np.full((len(rows), len(header)), None)
    for name in points.columns.intersection(list(found)):
        j = max(found[name], key=lambda j: runs.cells.iloc[:, j].count())
        truths = _truths(runs.cells.iloc[:, j])
        for i, cell in enumerate(points[name]):
            cells[i, j] = truths[cell] if isinstance(cell, bool) else cell
    sheet = pd.DataFrame(cells, columns=header, dtype=object)
    lacking = [name for name in points.columns if name not in found]
    with suppress(ValueError):
        if lacking and runs.cells.size and np.array_equal(read_runs(space, sheet, []).rows, rows):
            lacking = []
    outcomes = {name: None for name in runs.names if name not in found and name not in points}
    whole = pd.concat([sheet, points[lacking].assign(**outcomes)], axis=1).astype(object)
    return whole.where(whole.notna(), None)


def _truths(column: pd.Series) -> tuple[object, object]:
    """The column's own words for false and true."""
    for word, _ in Counter(cell for cell in column if isinstance(cell, str)).most_common():
        for no, yes in (pair for pair in _TRUTHS if folded(word) in pair):
            case = str.upper if word.isupper() else str.title if word.istitle() else str.lower
            return case(no), case(yes)
    return False, True


def _each_number(
    sheet: pd.DataFrame, runs: Runs, write: Callable[[float, str, int], object]
) -> pd.DataFrame:
    """`write` is given a number, a cell of its column to go by, and the column's place."""
    cells = sheet.to_numpy(object, copy=True)
    for j, column in enumerate(cells.T):
        rows = [i for i, cell in enumerate(column) if type(cell) in (int, float)]
        model = _model(runs.cells.iloc[:, j]) if rows and j < runs.cells.shape[1] else ""
        for i in rows:
            column[i] = write(column[i], model, j)
    return pd.DataFrame(cells, columns=sheet.columns, dtype=object)


def _model(column: pd.Series) -> str:
    """A number with the column's unit, if it has one, and with its fewest decimals."""
    texts = [cell for cell in column.unique() if isinstance(cell, str)]
    numbers = [text for text in texts if (read := quantity(text, ".")) and not read.remark]
    return min(
        numbers, key=lambda n: (not _unit(n), len("".join(re.findall(r"[.,]\d+", n)))), default=""
    )


def _unit(model: str) -> str:
    return read.unit if (read := quantity(model, ".")) else ""


def _decimal(runs: Runs) -> str:
    """Between semicolons it is a comma, unless a number shows a point."""
    table = runs.table
    if mark := decimal_of(table, runs.names):
        return mark
    cells = [cell for cell in set(map(str, table.to_numpy().flat)) if quantity(cell, ".")]
    if len(marks := decimal_marks(cells)) == 1:
        return marks.pop()
    return "," if table.attrs["reading"].separator == ";" and "." not in "".join(cells) else "."
