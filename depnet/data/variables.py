"""A discrete variable, and the translation between its values and its state numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, SupportsFloat, TypeAlias

import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.data.labels import Label, States, find_state, listed, plain, position

#: What is taken wherever a table is: a DataFrame, a 2-D array, columns by name, or a list of rows.
TableLike: TypeAlias = pd.DataFrame | np.ndarray | Mapping[Label, Sequence] | Sequence[Sequence]


class DiscreteVariable(NamedTuple):
    """A binned variable has `cuts` between its states, and the median of each bin."""

    name: Label
    states: States
    cuts: tuple[float, ...] = ()
    medians: tuple[float, ...] = ()

    @classmethod
    def of_node(cls, name: Label, attributes: Mapping[str, Sequence]) -> DiscreteVariable:
        found = cls(name, *(tuple(attributes.get(field, ())) for field in cls._fields[1:]))
        if found.cuts and not len(found.cuts) + 1 == len(found.medians) == len(found.states):
            raise ValueError(f"the cuts and medians of {name!r} do not fit its states.")
        return found

    def attributes(self) -> dict[str, tuple]:
        return {field: getattr(self, field) for field in self._fields[1:] if getattr(self, field)}

    def code(self, value: Label) -> int:
        """The state number of a label or, if binned, of a number."""
        if is_missing(value) and not any(value is state for state in self.states):
            return MISSING
        if self.cuts and _is_number(value):
            return int(np.searchsorted(self.cuts, _number(value), side="right"))
        return find_state(self.name, value, self.states)

    def codes(self, column: pd.Series) -> tuple[np.ndarray, list]:
        """A column's state numbers, and the labels in it that are no state and count as missing."""
        if self.cuts and pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
            bins = np.searchsorted(self.cuts, numbers, side="right")
            return np.where(np.isnan(numbers), MISSING, bins), []
        found, labels = pd.factorize(column)
        known = [(bool(self.cuts) and _is_number(label)) or self.has(label) for label in labels]
        if len(labels) and not any(known) and len(self.states) > 1:
            raise ValueError(
                f"column {self.name!r} holds {listed(labels, 5)}, but its known states are "
                f"{listed(self.states)}."
            )
        codes = [self.code(x) if ok else MISSING for x, ok in zip(labels, known, strict=True)]
        unseen = [plain(label) for label, ok in zip(labels, known, strict=True) if not ok]
        return np.array([*codes, MISSING], dtype=np.int16)[found], unseen

    def has(self, label: Label) -> bool:
        return position(label, self.states) is not None

    @property
    def index(self) -> pd.Index:
        return label_index(self.states).rename(self.name)


def label_index(labels: Sequence[Label]) -> pd.Index:
    """An index that keeps tuples whole, and labels of mixed types as they are."""
    is_mixed = len({type(label) for label in labels}) > 1
    return pd.Index(list(labels), dtype=object if is_mixed else None, tupleize_cols=False)


def _number(value: Label) -> float:
    """NaN for no number. Also from text: one stray word makes text of a whole column."""
    try:
        return float(value) if isinstance(value, str | SupportsFloat) else np.nan
    except (TypeError, ValueError):
        return np.nan


def _is_number(value: Label) -> bool:
    return not np.isnan(_number(value))


def is_missing(value: Label) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def as_frame(table: TableLike) -> pd.DataFrame:
    """A DataFrame as it is, or an array with its columns numbered from 0."""
    if isinstance(table, str | bytes) or hasattr(table, "__fspath__"):
        raise TypeError("expected a table, not a path; read it with depnet.read_table(path).")
    if isinstance(table, np.ndarray | pd.Series) and table.ndim != 2:
        raise ValueError(f"a table has rows and columns, but this has shape {table.shape}.")
    if not isinstance(table, pd.DataFrame | np.ndarray | Mapping | list | tuple):
        raise TypeError(f"expected a DataFrame or a 2-D array, not {type(table).__name__}.")
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"more than one column is named {listed(twice)}; rename them.")
    return frame
