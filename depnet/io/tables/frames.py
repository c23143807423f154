"""Make a DataFrame of a table's text."""

import re
from collections import Counter
from collections.abc import Hashable
from itertools import chain, count
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depnet.data.labels import find_variable
from depnet.io.tables.columns import Column, each_column
from depnet.io.tables.numbers import AmbiguousNumberError, quantity
from depnet.io.tables.opening import Table
from depnet.io.tables.rows import listed, option

#: What a row that sums up the others begins with.
SUMMARY = re.compile(
    r"((grand|sub)? ?total|sum|mean|average|avg|median|m(ax|in)(imum)?|std?(dev)?|sd|count)s?[.:]?"
)


def frame_of(table: Table, notes: list[str]) -> pd.DataFrame:
    """A last row that sums up the others is taken out of `table` too."""
    if isinstance(table.stored, pd.DataFrame):
        return table.stored
    if not table.columns:
        raise ValueError("there is no table in it.")
    if not len(table.lines):
        raise ValueError(
            f"it has a header but no rows. If its one row is data, give {option('header', False)}."
        )
    names, reading = column_names(table, notes), table.reading
    _drop_summary(table, min(names), notes)
    labels = [reading.labels] if isinstance(reading.labels, str) else reading.labels
    kept_as_text = {find_variable(name, names.values()) for name in labels}
    missing = cast("frozenset[str] | None", reading.missing)
    columns = {name: table.columns[j].with_gaps(name, missing, notes) for j, name in names.items()}
    marks = {name: column.marks() for name, column in columns.items() if name not in kept_as_text}
    every_mark = set().union(*marks.values())

    def values(name: Hashable, column: Column, notes: list[str]) -> ArrayLike:
        if name in kept_as_text:
            return column.labels(as_written=True)
        if len(marks[name]) > 1:
            notes.append(f"column {name!r} is read as labels: it has both kinds of decimal mark.")
            return column.labels()
        decimal = decimal_of(table, column, marks[name], every_mark)
        try:
            numbers = column.numbers(decimal, units=not reading.keeps_text)
        except AmbiguousNumberError as error:
            raise ValueError(f"column {name!r}: {error}") from None
        if numbers is None:
            notes.extend(column.doubts(name))
        elif not column.are_versions(name, decimal or ".", table.kind != "text", notes):
            return numbers
        return column.labels(as_written=reading.keeps_text)

    own_notes: list[list[str]] = [[] for _ in columns]
    made = each_column(values, len(table.lines), columns, columns.values(), own_notes)
    notes += chain.from_iterable(own_notes)
    return pd.DataFrame(dict(zip(columns, made, strict=True)), copy=len(columns) > 99)


def decimal_of(table: Table, column: Column, own: set[str], every: set[str]) -> str | None:
    """The mark of a column's 1,234 or 1.234, from its `own` marks or those of `every` column."""
    separator = table.reading.separator
    if table.reading.decimal or not separator:
        return table.reading.decimal
    if marks := own if len(own) == 1 else every if len(every) == 1 else None:
        return "," if "," in marks and (separator != "," or column.has(",")) else "."
    return "," if separator == ";" and not every and not column.has(r"\.") else None


def column_names(table: Table, notes: list[str]) -> dict[int, Hashable]:
    """By position, without the columns that spare separators leave: blank, and with no name."""
    header = table.header
    kept = [j for j, c in enumerate(table.columns) if (header and header[j]) or c.has(".")]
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


def _drop_summary(table: Table, first: int, notes: list[str]) -> None:
    """Max may be a name and Average a grade, so the row's numbers must bear its label out."""
    label = str(table.columns[first].words[int(table.columns[first].codes[-1])])
    if not SUMMARY.fullmatch(label.lower()):
        return
    texts = pd.DataFrame({j: column.texts() for j, column in enumerate(table.columns)})
    is_summary = texts[first].str.lower().str.fullmatch(SUMMARY.pattern).to_numpy(bool)
    if is_summary[: (start := -is_summary.sum())].any() or is_summary.all():
        return
    read = texts.map(lambda cell: quantity(cell, table.reading.decimal or "."))
    numbers = read.map(lambda each: each.number if each else np.nan)
    figures, given = numbers[:start].agg(["sum", "mean"]), numbers[start:].to_numpy()[:, None]
    if np.isclose(given, figures, rtol=0.01).any():
        notes.append(f"left out {listed(texts[first][start:])}, a summary of the rows above.")
        table.columns = [column.take(~is_summary) for column in table.columns]
        table.lines = table.lines[:start]
    else:
        notes.append(f"the last row, {label!r}, is read as data. If it is a summary, remove it.")
