"""The cells of a table of runs, from a file or a DataFrame, before they are given any meaning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from eda.sheets.columns import match_columns
from problems.spaces.layout import explained

#: A DataFrame, a list of dicts, a file, or None for no runs yet.
RunsLike: TypeAlias = pd.DataFrame | Sequence[Mapping[str, object]] | str | PathLike[str] | None

MAX_RUNS, MAX_CELLS = 100_000, 2_000_000
#: The header is looked for among this many rows, which leaves room for titles and remarks.
_TOP_ROWS = 50


class Reading(NamedTuple):
    """How to read a file, as in `depnet.read_table`."""

    separator: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"


def read_cells(
    runs: RunsLike, names: Sequence[str], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    """As objects, with None for every kind of blank. A file's header is the row with `names`."""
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
    return _from_frame(runs)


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
    from depnet.io.tables import read_rows

    rows = read_rows(path, notes, reading.separator, reading.sheet, reading.encoding)
    top = list(islice(rows, _TOP_ROWS))
    if not top:
        return pd.DataFrame()
    fits = [(len(match_columns(cells, names)), sum(map(bool, cells))) for (_, cells), _ in top]
    # The first of those with most names; a title such as "Yield" has fewer cells than a header.
    at = max(range(len(top)), key=fits.__getitem__ if max(fits)[0] else lambda i: fits[i][1] > 1)
    (_, header), is_text = top[at]
    body = dict(_body((row for row, _ in chain(top[at + 1 :], rows)), header, is_text))
    return pd.DataFrame(list(body.values()), pd.Index(body, name="row"), header, dtype=object)


def _body(
    rows: Iterator[tuple[int, list[str]]], header: list[str], is_text: bool
) -> Iterator[tuple[int, list[str | None]]]:
    """A row may stop short, as one typed before its result is in does."""
    for count, (line, cells) in enumerate(rows, 1):
        _require_size(count, len(header))
        is_remark = cells[0].startswith("# " if any(cells[1:]) else "#")  # but #7 numbers a run
        if is_remark or cells == header:
            continue
        if is_text and any(cells[len(header) :]):
            raise ValueError(
                f"line {line} has {len(cells)} cells, but the header has {len(header)}. "
                "A cell that holds the separator needs quotes."
            )
        yield line, [cell or None for cell in (cells + [""] * len(header))[: len(header)]]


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
