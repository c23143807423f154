"""A discrete variable, and the translation between its values and its state numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.data.columns import UNITS, Unit, as_numbers, from_numbers, plain_column
from depnet.data.labels import Label, States, find_state, listed, plain, position

#: What is taken wherever a table is: a DataFrame, a 2-D array, columns by name, or a list of rows.
TableLike: TypeAlias = pd.DataFrame | np.ndarray | Mapping[Label, Sequence] | Sequence[Sequence]
Kind: TypeAlias = Literal["label", "ordered", "count", "real"]
KINDS = ("label", "ordered", "count", "real")
MAX_STATES = 256
#: Nothing that is stored of a column's numbers rests on fewer rows, so that it is nobody's own.
LEAST_ROWS = 5


class DiscreteVariable(NamedTuple):
    """A binned variable has `cuts` between its states and the median of each bin, in its `unit`."""

    name: Label
    states: States
    cuts: tuple[float, ...] = ()
    medians: tuple[float, ...] = ()
    unit: Unit = ""
    kind: Kind = "label"

    @classmethod
    def of_node(cls, name: Label, attributes: Mapping[str, Sequence]) -> DiscreteVariable:
        states, cuts, medians = (tuple(attributes.get(field, ())) for field in cls._fields[1:4])
        if cuts and not len(cuts) + 1 == len(medians) == len(states):
            raise ValueError(f"the cuts and medians of {name!r} do not fit its states.")
        # A user may have attributes of these names too.
        unit, kind = attributes.get("unit"), attributes.get("kind")
        return cls(
            name,
            states,
            cuts,
            medians,
            cast("Unit", unit if unit in UNITS else ""),
            cast("Kind", kind if kind in KINDS else "real" if cuts else "label"),
        )

    def attributes(self) -> dict[str, tuple | str]:
        return {field: getattr(self, field) for field in self._fields[1:] if getattr(self, field)}

    @property
    def has_order(self) -> bool:
        """Whether more or less of it means something, as it does for one of two labels."""
        return self.kind != "label" or len(self.states) <= 2

    @property
    def is_number(self) -> bool:
        """Whether it is taken by value, so that any number is evidence on it."""
        are_numbers = (isinstance(s, Real | Decimal) for s in self.states)
        return bool(self.cuts) or (self.kind != "label" and all(are_numbers))

    @property
    def levels(self) -> np.ndarray:
        """The number that stands for each state: its value, its bin's median, or its rank."""
        if self.is_number:
            return np.array(self.medians or self.states, dtype=float)
        return np.arange(len(self.states), dtype=float)

    def numbers(self, column: pd.Series) -> np.ndarray:
        """A column as floats in the variable's unit, with NaN where it holds none."""
        return as_numbers(column, self.unit)

    def number(self, value: Label) -> float:
        return float(self.numbers(pd.Series([value]))[0])

    def values(self, numbers: Sequence[float] | np.ndarray) -> pd.Index:
        """The way back from `numbers`."""
        return from_numbers(numbers, self.unit)

    def bins_of(self, numbers: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(self.cuts, numbers, side="right")
        # A float32 0.7 that was widened on its way here lies just below a cut at 0.7.
        narrowed = [float(np.float32(cut)) if _fits_float32(cut) else np.nan for cut in self.cuts]
        bins += numbers == np.append(narrowed, np.nan)[bins]
        return np.where(np.isnan(numbers), MISSING, bins)

    def code(self, value: Label) -> int:
        """The state number of a label or, if binned, of a number."""
        if is_missing(value) and not any(value is state for state in self.states):
            return MISSING
        if self.cuts and not np.isnan(number := self.number(value)):
            return int(self.bins_of(np.array([number]))[0])
        return find_state(self.name, value, self.states)

    def codes(self, column: pd.Series) -> tuple[np.ndarray, list]:
        """A column's state numbers, and the labels in it that are no state and count as missing."""
        column = plain_column(column)
        bins = self.bins_of(self.numbers(column)) if self.cuts else np.full(len(column), MISSING)
        is_number = bins != MISSING
        found, labels = pd.factorize(column[~is_number])
        places = [position(label, self.states) for label in labels]
        unseen = [plain(label) for label, at in zip(labels, places, strict=True) if at is None]
        if 0 < len(unseen) == len(labels) and not is_number.any() and len(self.states) > 1:
            raise ValueError(
                f"column {self.name!r} holds {listed(labels, 5)}, but its known states are "
                f"{listed(self.states)}."
            )
        bins[~is_number] = np.array([MISSING if at is None else at for at in [*places, None]])[
            found
        ]
        return bins.astype(np.int16), unseen

    def has(self, label: Label) -> bool:
        return position(label, self.states) is not None

    @property
    def index(self) -> pd.Index:
        return label_index(self.states).rename(self.name)


def label_index(labels: Sequence[Label]) -> pd.Index:
    """An index that keeps tuples whole, and labels of mixed types as they are."""
    is_mixed = len({type(label) for label in labels}) > 1
    return pd.Index(list(labels), dtype=object if is_mixed else None, tupleize_cols=False)


def _fits_float32(number: float) -> bool:
    return abs(number) < 1e38 and plain(np.float32(number)) == number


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
