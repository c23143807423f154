"""The cells of a table of runs, from a file or a DataFrame, before they are given any meaning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr
from typing import TypeAlias

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import decimal_marks
from depnet.io.tables.opening import Reading, open_table
from eda.sheets.columns import match_columns
from problems.spaces.layout import explained

#: A DataFrame, a list of dicts, a file, or None for no runs yet.
RunsLike: TypeAlias = pd.DataFrame | Sequence[Mapping[str, object]] | str | PathLike[str] | None

MAX_RUNS, MAX_CELLS = 100_000, 2_000_000


def read_cells(
    runs: RunsLike, names: Sequence[str], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    """As objects, with None for every kind of blank. A file's header is the row with `names`.

    `attrs["reading"]` keeps the file's separator and the like, as they were found.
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
    cells.attrs["reading"] = runs.attrs.get("reading", reading)
    return cells


def decimal_of(cells: pd.DataFrame, names: Sequence[str]) -> str | None:
    """The mark that was given, or else the one that the columns `names` show, if they agree."""
    marks = decimal_marks(cells[list(names)].to_numpy().flat)
    return cells.attrs["reading"].decimal or (marks.pop() if len(marks) == 1 else None)


def _from_frame(runs: pd.DataFrame) -> pd.DataFrame:
    _require_size(*runs.shape)
    index = runs.index.to_flat_index()
    if any(name is not None and name not in runs.columns for name in runs.index.names):
        runs = runs.reset_index(allow_duplicates=True)
    columns = {
        j: np.fromiter(map(_tidy, column.array), object, len(index))
        for j, (_, column) in enumerate(runs.items())
    }
    return pd.DataFrame(columns, index=index, dtype=object).set_axis(list(runs.columns), axis=1)


def _from_file(
    path: Path, names: Sequence[str], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    own = replace(reading, header=True, missing=())
    table = open_table(path, own, notes, lambda row: len(match_columns(row, names)))
    _require_size(len(table.lines), len(table.header or ()))
    if isinstance(table.stored, pd.DataFrame):
        cells = _from_frame(table.stored)
    else:
        cells = pd.DataFrame(dict(enumerate(c.texts() for c in table.columns)), dtype=object)
        cells = cells.where(cells != "", None).set_axis(table.header or [], axis=1)
    cells.index = pd.Index(table.lines.tolist(), name="row")
    cells = cells[np.array([not _is_remark(row) for row in cells.to_numpy()], bool)]
    cells.attrs["reading"] = table.reading
    return cells


def _is_remark(row: np.ndarray) -> bool:
    return str(row[0]).startswith("# " if pd.notna(row[1:]).any() else "#")  # #7 numbers a run


def _require_size(rows: int, columns: int) -> None:
    if rows > MAX_RUNS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"a table of runs may have at most {MAX_RUNS:,} rows and {MAX_CELLS:,} cells."
        )


def _tidy(cell: object) -> object:
    if isinstance(cell, str):
        return cell if cell.strip() else None
    if isinstance(cell, np.floating):
        cell = float(str(cell))  # a float32's 0.1 is 0.1
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell
