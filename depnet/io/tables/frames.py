"""Make a DataFrame of rows of text."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from depnet.io.tables import limits
from depnet.io.tables.cells import Cells
from depnet.io.tables.columns import Column, decimal_marks
from depnet.io.tables.layout import Layout
from depnet.io.tables.rows import Row, listed, option

#: Above this many cells, integers take their smallest type and labels are categorical.
COMPACT_CELLS = 10_000_000


def build_frame(
    layout: Layout,
    body: Iterable[Row | pa.Array],
    missing: Collection[str],
    decimal: str | None,
    separator: str,
    notes: list[str],
) -> pd.DataFrame:
    limits.require_shape(0, layout.width)
    cells = Cells(body, layout)
    if not cells.rows:
        raise ValueError("it holds only comments below its header.")
    columns = _columns(cells, layout.names, missing, notes)
    _note_totals(columns[0], notes)
    _note_repeated_header(columns, notes)
    compact = cells.rows * layout.width > COMPACT_CELLS
    del cells
    marks = decimal_marks(columns, decimal, separator)
    pairs = zip(columns, marks, strict=True)
    return pd.DataFrame({c.name: c.values(mark, compact, notes) for c, mark in pairs}, copy=False)


def _columns(
    cells: Cells, header: list[str] | None, missing: Collection[str], notes: list[str]
) -> list[Column]:
    """The columns, without those that spare separators leave: blank, and with no name."""
    columns, kept = [], []
    for j in range(cells.width):
        words, codes = cells.column(j)
        columns.append(Column.of(j, words, codes, missing))
        if (header and header[j]) or len(words) > 1 or words[0].as_py():
            kept.append(j)
    if header is None:
        columns = columns[kept[0] : kept[-1] + 1]
        names: list[Hashable] = list(range(len(columns)))
    else:
        columns = [columns[j] for j in kept]
        names = _distinct([header[j] or f"Unnamed: {j}" for j in kept], notes)
    for column, name in zip(columns, names, strict=True):
        column.name = name
    return columns


def _distinct(names: list[str], notes: list[str]) -> list[Hashable]:
    """A repeated name becomes name.1, name.2 and so on, as in pandas."""
    taken = set(names)
    suffixes = {name: count(1) for name, times in Counter(names).items() if times > 1}
    if suffixes:
        notes.append(
            f"the header repeats {listed(suffixes)}; the repeats are numbered. "
            f"If the first row is data, give {option('header', False)}."
        )
    distinct: dict[Hashable, None] = {}
    for name in names:
        if name in distinct:
            name = next(new for n in suffixes[name] if (new := f"{name}.{n}") not in taken)
        distinct[name] = None
    return list(distinct)


def _note_repeated_header(columns: list[Column], notes: list[str]) -> None:
    """Files joined end to end keep their headers."""
    repeats = np.ones(len(columns[0].codes), bool)
    for column in columns:
        repeats &= column.codes == column.words.index(str(column.name)).as_py()
        if not repeats.any():
            return
    if len(columns) > 1 and isinstance(columns[0].name, str):
        notes.append(f"row {repeats.argmax() + 1} of the data repeats the header, and is kept.")


def _note_totals(first: Column, notes: list[str]) -> None:
    label = first.words[int(first.codes[-1])].as_py() or ""
    is_alone = (first.codes == first.codes[-1]).sum() == 1
    if is_alone and label.lower().rstrip(":") in ("total", "totals", "grand total", "sum"):
        notes.append(f"the last row, {label!r}, is read as data. If it is a summary, remove it.")
