"""The cells of a table of runs, from a file or a DataFrame, before they are given any meaning."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr
from typing import TypeAlias

import numpy as np
import pandas as pd

from depnet.io.files import head_of
from depnet.io.tables.numbers import decimal_marks
from depnet.io.tables.opening import Reading, open_table
from depnet.io.tables.workbooks import Grid
from depnet.io.tables.workbooks.cells import Formatted
from eda.sheets.columns import match_columns
from problems.spaces.layout import explained

#: A DataFrame, a list of dicts, a file, or None for no runs yet.
RunsLike: TypeAlias = pd.DataFrame | Sequence[Mapping[str, object]] | str | PathLike[str] | None

MAX_RUNS, MAX_CELLS = 100_000, 2_000_000


def read_cells(
    runs: RunsLike, names: Sequence[str], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    """As objects, with None for every kind of blank. A file's header is the row with `names`.

    `attrs` keeps how a file is written: its `reading` as it was found, its `suffix`, and by the
    place of each column of a workbook that has a number format, the last such cell in `formats`.
    """
    if isinstance(runs, str | PathLike):
        remarks: list[str] = []
        with explained(str(runs)):
            table = _from_file(Path(runs).expanduser(), names, reading, remarks)
        notes += [f"{Path(runs).name}: {remark}" for remark in remarks]
        return table
    if runs is None or isinstance(runs, list | tuple):
        runs = pd.DataFrame(list(runs or []), dtype=object)
    if not isinstance(runs, pd.DataFrame):
        raise TypeError(f"runs must be a DataFrame or a file's path, not {short_repr(runs)}.")
    cells = _from_frame(runs)
    cells.attrs = {"reading": reading} | runs.attrs
    return cells


def decimal_of(cells: pd.DataFrame, names: Sequence[str]) -> str | None:
    """The mark that was given, or else the one that the columns `names` show, if they agree."""
    marks = decimal_marks(cells.to_numpy()[:, cells.columns.isin(names)].flat)
    return cells.attrs["reading"].decimal or (marks.pop() if len(marks) == 1 else None)


def _from_frame(runs: pd.DataFrame) -> pd.DataFrame:
    _require_size(*runs.shape)
    index = runs.index.to_flat_index()
    is_named = any(name is not None and name not in runs.columns for name in runs.index.names)
    if is_named and "reading" not in runs.attrs:  # a file's row numbers are no column of it
        runs = runs.reset_index(allow_duplicates=True)
    cells = np.empty(runs.shape, object)
    for j, (_, column) in enumerate(runs.items()):
        cells[:, j] = np.fromiter(_tidied(column), object, len(index))
    return pd.DataFrame(cells, index=index, columns=list(runs.columns), dtype=object)


def _from_file(
    path: Path, names: Sequence[str], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    own = replace(reading, header=True, missing=reading.missing or ())
    table = open_table(path, own, notes, lambda row: len(match_columns(row, names)))
    _require_size(len(table.lines), len(table.header or ()))
    if isinstance(table.stored, pd.DataFrame):
        cells = _from_frame(table.stored)
    else:
        cells = pd.DataFrame(dict(enumerate(c.texts() for c in table.columns)), dtype=object)
        cells = cells.mask(cells.isin(list(table.reading.missing or ())), None)
        cells = cells.set_axis(table.header or [], axis=1)
    cells.index = pd.Index(table.lines.tolist(), name="row")
    cells = cells[np.array([not _is_remark(row) for row in cells.to_numpy()], bool)]
    found, formats = table.reading, {}
    if table.kind == "text" and head_of(path).startswith(BOM_UTF8):
        found = replace(found, encoding="utf-8-sig")
    if isinstance(grid := table.stored, Grid):
        stored = (pair for line in cells.index for pair in enumerate(grid.values[line]))
        formats = {
            j: c for j, c in stored if type(c) is Formatted and type(c.value) in (int, float)
        }
    cells.attrs = {"reading": found, "suffix": path.suffix.lower(), "formats": formats}
    return cells


def _is_remark(row: np.ndarray) -> bool:
    return str(row[0]).startswith("# " if pd.notna(row[1:]).any() else "#")  # #7 numbers a run


def _require_size(rows: int, columns: int) -> None:
    if rows > MAX_RUNS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"a table of runs may have at most {MAX_RUNS:,} rows and {MAX_CELLS:,} cells."
        )


def _tidied(column: pd.Series) -> Iterable[object]:
    """`column.array` would serve for all, but is slow for plain numbers and objects."""
    kind = column.dtype.kind if isinstance(column.dtype, np.dtype) else "extension"
    if kind in "biu":
        return column.tolist()
    return map(_tidy, column.to_numpy() if kind in "fO" else column.array)


def _tidy(cell: object) -> object:
    if isinstance(cell, int | np.integer):
        return cell
    if isinstance(cell, str):
        return cell if cell.strip() else None
    if isinstance(cell, float):
        return None if cell != cell else float(cell)
    if isinstance(cell, np.floating):
        cell = float(str(cell))  # a float32's 0.1 is 0.1
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell
