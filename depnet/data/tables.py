"""Turn a user's table into discrete variables, saying what was binned or left out."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.bins import binned
from depnet.data.columns import (
    Unit,
    are_written_numbers,
    as_numbers,
    look_alikes,
    plain_column,
    unit_of,
)
from depnet.data.kinds import (
    Kinds,
    coded_columns,
    guessed_kind,
    is_count,
    require_quantity,
    stated_kinds,
)
from depnet.data.labels import Label, find_variable, listed, plain
from depnet.data.variables import MAX_STATES, DiscreteVariable, Kind, TableLike, as_frame
from depnet.data.weights import in_proportion, weighted_rows

#: For one column: a number of bins, the cuts between them, or None for no bins.
ColumnBins: TypeAlias = int | Sequence[float] | None
Bins: TypeAlias = int | Mapping[Label, ColumnBins]

DEFAULT_BINS = 5
MAX_VARIABLES = 10_000
_FEW_VALUES = 12  # a column with no more distinct values keeps them as states, if they repeat
_IDENTIFIER_NAME = re.compile(r"(?i:((^|[\W_])(id|key|uuid)|^(row[\W_]?)?index)$)|[a-z]I[dD]$")
_LEAST_SERIAL, _YEARS = 1000, (1500, 2200)
_AMOUNT = re.compile(r"[-+]?[$€£¥]? ?-?\d[\d ,]*(\.\d+)? ?[^\d]{0,6}")


class NothingToLearnError(ValueError):
    """Every column of a table was left out."""


class EncodedTable(NamedTuple):
    variables: list[DiscreteVariable]
    columns: np.ndarray  # (variables, rows) state numbers
    notes: list[str]
    numbers: Mapping[int, np.ndarray] = {}  # each binned variable's values, by its position
    weights: np.ndarray | None = None  # sampling weights, with a mean of 1

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(variable.states) for variable in self.variables], dtype=np.int64)

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight would tell as much (Kish 1965)."""
        rows = self.columns.shape[1]
        return rows if self.weights is None else rows**2 / float(self.weights @ self.weights)

    def values(self, i: int) -> np.ndarray:
        """A variable's numbers, or else the `levels` of its states, with NaN for a gap."""
        if i in self.numbers:
            return self.numbers[i]
        return np.append(self.variables[i].levels, np.nan)[self.columns[i]]

    def take(self, rows: np.ndarray) -> "EncodedTable":
        return self._replace(
            columns=self.columns.take(rows, axis=1),
            numbers={i: own[rows] for i, own in self.numbers.items()},
            weights=None
            if self.weights is None
            else self.weights[rows] / self.weights[rows].mean(),
        )

    def only(self, kept: Sequence[int]) -> "EncodedTable":
        """With these variables alone."""
        return self._replace(
            variables=[self.variables[i] for i in kept],
            columns=self.columns[list(kept)],
            numbers={at: self.numbers[i] for at, i in enumerate(kept) if i in self.numbers},
        )

    def unweighted(self) -> "EncodedTable":
        """For what can only count rows: as many rows, each repeated in proportion to its weight."""
        if self.weights is None:
            return self
        order = np.lexsort(self.columns)  # so that like rows make up each other's rounding
        rows = order[in_proportion(self.weights[order], len(order))]
        return self._replace(weights=None).take(np.sort(rows))


def encode(
    table: TableLike,
    bins: Bins = DEFAULT_BINS,
    kinds: Kinds | None = None,
    weights: Label | None = None,
) -> EncodedTable:
    frame = as_frame(table)
    if frame.empty:
        raise ValueError(f"the table is empty: {len(frame)} rows and {frame.shape[1]} columns.")
    if frame.shape[1] > MAX_VARIABLES:
        raise ValueError(
            f"the table has {frame.shape[1]:,} columns; at most {MAX_VARIABLES:,} fit."
        )
    remarks: dict[str, list[Label]] = {}
    shares = None
    if weights is not None:
        name = find_variable(weights, frame.columns)
        frame, shares = weighted_rows(frame, name)
        remarks[f"Weighted by {'counts' if shares is None else 'sampling weights'}"] = [name]
    if isinstance(bins, Mapping):
        count, chosen = DEFAULT_BINS, {find_variable(k, frame.columns): bins[k] for k in bins}
    else:
        count, chosen = whole_number("bins", bins, least=2), {}
    frame, stated = stated_kinds(frame, kinds)
    variables: list[DiscreteVariable] = []
    columns = np.empty(frame.shape[::-1], dtype=np.int16)
    numbers: dict[int, np.ndarray] = {}
    said: dict[Label, str] = {}

    def put(i: int, name: Label, kind: Kind | None) -> None:
        found = _encode(name, frame[name], chosen.get(name, "auto"), count, kind)
        variable, codes, said[name] = found
        numbers.pop(i, None)
        if variable:
            variables[i : i + 1], columns[i] = [variable], codes
            if variable.cuts:
                numbers[i] = variable.numbers(frame[name]).copy()

    for name in map(plain, frame):
        put(len(variables), name, stated.get(name))
    encoded = EncodedTable(variables, columns[: len(variables)], [], numbers, shares)
    for i in coded_columns(variables, encoded.values):
        if (name := variables[i].name) not in stated and chosen.get(name) is None:
            put(i, name, "label")
            said[name] = "Taken as labels, being numbers that look like codes"
    for name, remark in said.items():
        remarks.setdefault(remark, []).append(name)
    encoded.notes.extend(
        f"{remark}: {listed(names)}." for remark, names in remarks.items() if remark
    )
    if not variables:
        raise NothingToLearnError(f"no column is left to learn from. {' '.join(encoded.notes)}")
    return encoded


def _encode(
    name: Label,
    column: pd.Series,
    bins: ColumnBins | Literal["auto"],
    default_bins: int,
    kind: Kind | None,
) -> tuple[DiscreteVariable | None, np.ndarray | None, str]:
    """The variable and its state numbers unless the column is left out, and any remark."""
    try:
        column = plain_column(column)
        codes, labels = pd.factorize(column)
    except TypeError:
        raise TypeError(
            f"column {name!r} holds lists or the like, not numbers or labels."
        ) from None
    if not len(labels):
        return None, None, "Left out, being empty"
    many, unit = len(labels) > _FEW_VALUES, unit_of(labels)
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    is_personal = _hardly_repeats(labels, codes)  # as states, its values would name rows
    is_unwieldy = is_personal or len(labels) > MAX_STATES
    is_automatic = isinstance(bins, str) and bins == "auto"
    is_wanted = is_unwieldy or not is_automatic or kind not in (None, "label")
    if unit is None and is_wanted and are_written_numbers(labels):
        unit = ""
    if kind in ("count", "real"):
        require_quantity(name, kind, labels, unit)
    if is_automatic:
        if not kind and is_personal and _is_identifier(name, labels, codes, unit):
            return None, None, _why_left_out(labels, "Left out as identifiers")
        is_measured = many and unit in ("", "duration") and (not is_category or bool(kind))
        is_binned = is_measured or (is_unwieldy and unit is not None) or kind == "real"
        bins = default_bins if is_binned and kind != "label" and len(labels) > 1 else None
    if bins is not None:
        if unit is None or kind == "label":
            why = "it is to be a label" if kind == "label" else "it is not all numbers"
            raise ValueError(f"column {name!r} cannot be binned, because {why}.")
        numbers = as_numbers(column, unit)
        known = numbers[codes != MISSING]
        variable = binned(name, known, cast("int | Sequence", bins), unit)
        kind = kind or ("count" if not unit and is_count(known) else "real")
        return variable._replace(kind=kind), variable.bins_of(numbers), "Binned"
    if len(labels) > MAX_STATES:
        if kind or not is_automatic:
            raise ValueError(
                f"{name!r} has {len(labels):,} values; at most {MAX_STATES} can be states."
            )
        remark = f"Left out, having more than {MAX_STATES} different labels"
        return None, None, _why_left_out(labels, remark)
    is_declared = is_category and len(column.cat.categories) <= MAX_STATES
    declared = column.cat.categories if is_declared else None
    if kind not in (None, "label") and unit == "" and unit_of(labels) is None and not is_category:
        labels = pd.Index(as_numbers(pd.Series(labels)))
    variable, codes, remark = _labelled(name, labels, codes, declared)
    return variable._replace(kind=kind or guessed_kind(column, labels)), codes, remark


def _labelled(
    name: Label, labels: pd.Index, codes: np.ndarray, declared: pd.Index | None
) -> tuple[DiscreteVariable, np.ndarray, str]:
    """A variable whose states are the labels, or else the categories that were `declared`."""
    values = [plain(label) for label in labels]
    states = _sorted(values) if declared is None else [plain(label) for label in declared]
    plainest = look_alikes(states)
    states = list(dict.fromkeys(state for state in states if state not in plainest))
    numbering = [states.index(plainest.get(value, value)) for value in values]
    if all(isinstance(state, float) and state.is_integer() for state in states):
        states = [int(state) for state in states]  # pandas makes floats of integers with a gap
    remark = "Labels that differ only in spaces or unseen marks count as one" if plainest else ""
    if len(set(numbering)) == 1:
        remark = "Constant, so linked to nothing"
    numbered = np.array([*numbering, MISSING], dtype=np.int16)[codes]
    return DiscreteVariable(name, tuple(states)), numbered, remark


def _sorted(labels: list) -> list:
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (type(label).__name__, str(label)))


def numbers_the_rows(name: Label, column: pd.Series) -> bool:
    """Whether a column of numbers is one that `learn` leaves out as an identifier."""
    codes, labels = column.factorize()
    is_personal = column.dtype.kind in "iuf" and _hardly_repeats(labels, codes)
    return is_personal and _is_identifier(name, labels, codes, "")


def _hardly_repeats(labels: pd.Index, codes: np.ndarray) -> bool:
    """Two values are a pair of labels, unless they are the whole of a table."""
    is_pair = len(labels) == 2 and (len(codes) > 2 or set(labels) == {0, 1})
    return not is_pair and len(labels) >= max(0.9 * np.count_nonzero(codes != MISSING), 2)


def _is_identifier(name: Label, labels: pd.Index, codes: np.ndarray, unit: Unit | None) -> bool:
    """Of columns that hardly repeat: text; or integers that count rows or are named like a key."""
    if unit:
        return False
    if unit is None:
        return True
    numbers = as_numbers(pd.Series(labels))
    if not np.isfinite(numbers).all() or (numbers != np.floor(numbers)).any():
        return False
    low, high = numbers.min(), numbers.max()
    is_dense = _FEW_VALUES < len(labels) == len(codes) and high - low < 1.1 * len(labels)
    # A run that starts elsewhere is a sweep, such as of temperatures or of years.
    is_serial = low in (0, 1) or (low >= _LEAST_SERIAL and not _YEARS[0] <= low < high <= _YEARS[1])
    return bool((is_dense and is_serial) or _IDENTIFIER_NAME.search(str(name)))


def _why_left_out(labels: pd.Index, otherwise: str) -> str:
    """Quantities with a unit or a stray word are worth correcting, so they get their own note."""
    sample = [str(label) for label in labels[:200]]
    are_amounts = sum(bool(_AMOUNT.fullmatch(text)) for text in sample) > 0.8 * len(sample)
    if are_amounts and not all(map(str.isdecimal, sample)):
        return "Left out until their words or units are removed, being numbers held as text"
    return otherwise
