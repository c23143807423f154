"""Make a DataFrame of rows of text."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from depnet.data.labels import find_variable
from depnet.io.tables import limits
from depnet.io.tables.cells import Cells
from depnet.io.tables.columns import Column, decimal_marks, typed
from depnet.io.tables.layout import Layout
from depnet.io.tables.rows import Row, listed, option

#: Above this many cells, integers take their smallest type and labels are categorical.
COMPACT_CELLS = 10_000_000
_WIDE = 500
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?$"


class CellRules(NamedTuple):
    """The options of `read_table` that say what a cell means."""

    missing: Collection[str]
    decimal: str | None
    labels: Collection[Hashable]


def build_frame(
    layout: Layout,
    body: Iterable[Row | pa.Array],
    rules: CellRules,
    separator: str,
    notes: list[str],
) -> pd.DataFrame:
    """A sheet has no `separator`."""
    limits.require_shape(0, layout.width)
    cells = Cells(body, layout)
    if not cells.rows:
        raise ValueError("it holds only comments below its header.")
    compact, is_sheet = cells.rows * layout.width > COMPACT_CELLS, not separator
    names = _names(cells, layout.names, notes)
    kept_as_text = {find_variable(name, names.values()) for name in rules.labels}
    is_wide = layout.width > _WIDE and rules.decimal != "," and not kept_as_text
    plain = _plain_numbers(cells, rules.missing, compact) if is_wide else {}
    columns = [
        Column.of(name, *cells.column(j), rules.missing)
        for j, name in names.items()
        if j not in plain
    ]
    del cells
    if not plain:
        _note_repeated_header(columns, notes)
    if columns and columns[0].name == next(iter(names.values())):
        _note_totals(columns[0], notes)
    values = {c.name: c.labels(compact, is_sheet) for c in columns if c.name in kept_as_text}
    columns = [column for column in columns if column.name not in kept_as_text]
    for column, mark in zip(columns, decimal_marks(columns, rules.decimal, separator), strict=True):
        values[column.name] = column.values(mark, compact, is_sheet, notes)
    ordered = {name: plain[j] if j in plain else values[name] for j, name in names.items()}
    return pd.DataFrame(ordered, copy=is_wide)


def _plain_numbers(cells: Cells, missing: Collection[str], compact: bool) -> dict[int, ArrayLike]:
    """The columns with only numbers like -12.5. All words are read at once, which in a wide table
    is many times faster than column by column."""
    words = cells.words
    if pc.any(pc.match_substring(words, ",")).as_py():  # then the decimal mark is in question
        return {}
    is_gap = pc.is_in(words, pa.array(list(missing), words.type))
    is_number = pc.and_not(pc.match_substring_regex(words, _PLAIN_NUMBER), is_gap)
    numbers = pc.if_else(is_number, words, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    gaps, found = is_gap.to_numpy(zero_copy_only=False), {}
    for j in range(cells.width):
        own, is_missing = numbers[places := cells.places(j)], gaps[places]
        known = own[~is_missing]
        if len(known) and not np.isnan(known).any():
            is_whole = ((known == np.floor(known)) & (np.abs(known) <= 2**53)).all()
            own = np.where(is_missing, 0, own).astype(np.int64) if is_whole else own
            found[j] = typed(own, is_missing, compact)
    return found


def _names(cells: Cells, header: list[str] | None, notes: list[str]) -> dict[int, Hashable]:
    """By position, without the columns that spare separators leave: blank, and with no name."""
    is_filled = pc.greater(pc.binary_length(cells.words), 0).to_numpy(zero_copy_only=False)
    kept = [
        j for j in range(cells.width) if (header and header[j]) or is_filled[cells.places(j)].any()
    ]
    if header is None:
        return {j: j - kept[0] for j in range(kept[0], kept[-1] + 1)}
    names = _distinct([header[j] or f"Unnamed: {j}" for j in kept], notes)
    return dict(zip(kept, names, strict=True))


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
