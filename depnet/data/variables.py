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
MAX_STATES, MAX_DECIMALS = 256, 9
#: Nothing that is stored of a column's numbers rests on fewer rows, so that it is nobody's own.
LEAST_ROWS = 5
#: A label in fewer rows gets no effect of its own, which would describe those rows.
LEAST_LABEL_ROWS = 3


class DiscreteVariable(NamedTuple):
    """A binned variable has `cuts` between its states and the median of each bin, in its `unit`."""

    name: Label
    states: States
    cuts: tuple[float, ...] = ()
    medians: tuple[float, ...] = ()
    unit: Unit = ""
    kind: Kind = "label"
    decimals: int | None = None  # to which a binned column's numbers are written, if they are round

    @classmethod
    def of_node(cls, name: Label, attributes: Mapping[str, Sequence]) -> DiscreteVariable:
        states, cuts, medians = (tuple(attributes.get(field, ())) for field in cls._fields[1:4])
        if cuts and not len(cuts) + 1 == len(medians) == len(states):
            raise ValueError(f"the cuts and medians of {name!r} do not fit its states.")
        # A user may have attributes of these names too.
        unit, kind, decimals = map(attributes.get, cls._fields[4:])
        return cls(
            name,
            states,
            cuts,
            medians,
            cast("Unit", unit if unit in UNITS else ""),
            cast("Kind", kind if kind in KINDS else "real" if cuts else "label"),
            decimals if isinstance(decimals, int) and 0 <= decimals <= MAX_DECIMALS else None,
        )

    def attributes(self) -> dict[str, object]:
        pairs = zip(self._fields[1:], self[1:], strict=True)
        return {field: own for field, own in pairs if own or own == 0}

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

    def states_of(self, values: np.ndarray) -> np.ndarray:
        """Each value's bin, or else the state whose level is nearest."""
        if self.cuts:
            return self.bins_of(values)
        order = (levels := self.levels).argsort()
        nearest = order[np.searchsorted(levels[order[:-1]] / 2 + levels[order[1:]] / 2, values)]
        return np.where(np.isnan(values), MISSING, nearest)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that the column could hold."""
        if not self.cuts:
            return self.levels[self.states_of(values)]
        return values if self.decimals is None else values.round(self.decimals) + 0.0

    def cells(self, values: np.ndarray) -> pd.Index:
        """Values as the column would hold them: labels, whole numbers, dates and so on."""
        if not self.cuts:
            return self.index.take(self.states_of(values))
        found = self.values(self.rounded(values))
        is_whole = self.decimals == 0 and not self.unit and (abs(values) < 2**62).all()
        return found.astype(np.int64) if is_whole else found

    def code(self, value: Label) -> int:
        """The state number of a label, or of a number if the variable is one."""
        if is_missing(value) and not any(value is state for state in self.states):
            return MISSING
        if self.is_number and not np.isnan(number := self.number(value)):
            return int(self.states_of(np.array([number]))[0])
        return find_state(self.name, value, self.states)

    def codes(self, column: pd.Series) -> tuple[np.ndarray, list]:
        """A column's state numbers, and the labels in it that are no state and count as missing."""
        column = plain_column(column)
        bins = np.full(len(column), MISSING)
        if self.is_number:
            bins = self.states_of(self.numbers(column))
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
