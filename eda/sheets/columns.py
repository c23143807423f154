"""Find a table's columns by names that may be written a little otherwise."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from eda.sheets.settings import folded
from problems.checks import alternatives


def _letters(name: Hashable) -> str:
    return re.sub(r"[\W_]+", "", folded(name))


def _without_unit(name: Hashable) -> str:
    """Or without the prefix that Optuna gives a parameter."""
    return _letters(re.sub(r"^params_|\(.*?\)|\[.*?\]|[/,].*", "", str(name)))


#: From the strictest to the loosest. A name takes the columns of the first that finds any.
_SPELLINGS: tuple[Callable[[Hashable], str], ...] = (str, folded, _letters, _without_unit)


def match_columns(header: Sequence[Hashable], names: Sequence[str]) -> dict[str, list[int]]:
    """The places of each name's columns. There are two if Temp and temp both occur."""
    found: dict[str, list[int]] = {}
    free = dict(enumerate(header))
    for spelling in _SPELLINGS:
        places: dict[str, list[int]] = {}
        for j, column in free.items():
            places.setdefault(spelling(column), []).append(j)
        for name in names:
            key = _letters(name) if spelling is _without_unit else spelling(name)
            if name not in found and key and (these := places.pop(key, None)):
                found[name] = these
                free = {j: column for j, column in free.items() if j not in these}
    twins: dict[str, list[int]] = {}
    for j, column in free.items():
        twins.setdefault(folded(column), []).append(j)
    return {name: places + twins.pop(folded(name), []) for name, places in found.items()}


def with_columns(table: pd.DataFrame, names: list[str], optional: Sequence[str]) -> pd.DataFrame:
    """The table with one column for each of `names`, under that name; blank if it may lack it."""
    header: list[Hashable] = list(table.columns)
    found = match_columns(header, names)
    columns = dict(enumerate(table.to_numpy(object, copy=True).T))
    for name, (first, *others) in found.items():
        for j in others:
            # Tables with Temp and temp, once joined, have each blank where the other is filled.
            ours, theirs = columns[first], columns.pop(j)
            differ = (pd.notna(ours) & pd.notna(theirs) & (ours != theirs)).any()
            if differ or folded(header[first]) != folded(header[j]):
                raise ValueError(
                    f"the columns {header[first]!r} and {header[j]!r} could both be {name!r}; "
                    "rename one of them."
                )
            ours[pd.isna(ours)] = theirs[pd.isna(ours)]
        header[first] = name
    for name in (name for name in names if name not in found):
        if name not in optional and table.notna().any(axis=None):
            hint = alternatives(name, map(str, table.columns))
            raise ValueError(f"the table has no column {name!r}.{hint}")
        columns[len(header)] = np.full(len(table), None)
        header.append(name)
    named = pd.DataFrame(columns, index=table.index, dtype=object)
    named.attrs = table.attrs
    return named.set_axis([header[j] for j in columns], axis=1)
