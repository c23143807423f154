"""Turn a user's table into discrete variables, saying what was binned or left out."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.columns import (
    Unit,
    are_written_numbers,
    as_numbers,
    from_numbers,
    look_alikes,
    plain_column,
    unit_of,
)
from depnet.data.labels import Label, find_variable, listed, plain
from depnet.data.variables import DiscreteVariable, TableLike, as_frame

#: For one column: a number of bins, the cuts between them, or None for no bins.
ColumnBins: TypeAlias = int | Sequence[float] | None
Bins: TypeAlias = int | Mapping[Label, ColumnBins]

DEFAULT_BINS = 5
MAX_STATES = 256
MAX_VARIABLES = 10_000
_FEW_VALUES = 12  # a column with no more distinct values is neither binned nor an identifier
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

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(variable.states) for variable in self.variables], dtype=np.int64)


def encode(table: TableLike, bins: Bins = DEFAULT_BINS) -> EncodedTable:
    frame = as_frame(table)
    if frame.empty:
        raise ValueError(f"the table is empty: {len(frame)} rows and {frame.shape[1]} columns.")
    if frame.shape[1] > MAX_VARIABLES:
        raise ValueError(
            f"the table has {frame.shape[1]:,} columns; at most {MAX_VARIABLES:,} fit."
        )
    if isinstance(bins, Mapping):
        count, chosen = DEFAULT_BINS, {find_variable(k, frame.columns): bins[k] for k in bins}
    else:
        count, chosen = whole_number("bins", bins, least=2), {}
    variables: list[DiscreteVariable] = []
    columns = np.empty(frame.shape[::-1], dtype=np.int16)
    numbers: dict[int, np.ndarray] = {}
    remarks: dict[str, list[Label]] = {}
    for name, column in frame.items():
        name = plain(name)
        variable, codes, remark = _encode(name, column, chosen.get(name, "auto"), count)
        if variable:
            columns[len(variables)] = codes
            if variable.cuts:
                numbers[len(variables)] = variable.numbers(column).copy()
            variables.append(variable)
        if remark:
            remarks.setdefault(remark, []).append(name)
    notes = [f"{remark}: {listed(names)}." for remark, names in remarks.items()]
    if not variables:
        raise NothingToLearnError(f"no column is left to learn from. {' '.join(notes)}")
    return EncodedTable(variables, columns[: len(variables)], notes, numbers)


def _encode(
    name: Label, column: pd.Series, bins: ColumnBins | Literal["auto"], default_bins: int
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
    is_unwieldy = many and (len(labels) > MAX_STATES or _hardly_repeats(labels, codes))
    is_automatic = isinstance(bins, str) and bins == "auto"
    if unit is None and (is_unwieldy or not is_automatic) and are_written_numbers(labels):
        unit = ""
    if is_automatic:
        if many and _is_identifier(name, labels, codes, unit):
            return None, None, _why_left_out(labels, "Left out as identifiers")
        is_measured = many and unit in ("", "duration") and not is_category
        bins = default_bins if is_measured or (is_unwieldy and unit is not None) else None
    elif bins is None and len(labels) > MAX_STATES:
        raise ValueError(
            f"{name!r} has {len(labels):,} values; at most {MAX_STATES} can be states."
        )
    if bins is not None:
        if unit is None:
            raise ValueError(f"column {name!r} cannot be binned, because it is not all numbers.")
        numbers = as_numbers(column, unit)
        variable = _binned(name, numbers[codes != MISSING], cast("int | Sequence", bins), unit)
        return variable, variable.bins_of(numbers), "Binned"
    if len(labels) > MAX_STATES:
        remark = f"Left out, having more than {MAX_STATES} different labels"
        return None, None, _why_left_out(labels, remark)
    is_declared = is_category and len(column.cat.categories) <= MAX_STATES
    return _labelled(name, labels, codes, column.cat.categories if is_declared else None)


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


def _hardly_repeats(labels: pd.Index, codes: np.ndarray) -> bool:
    return bool(len(labels) >= 0.9 * np.count_nonzero(codes != MISSING))


def _is_identifier(name: Label, labels: pd.Index, codes: np.ndarray, unit: Unit | None) -> bool:
    """Text that hardly repeats; or such integers, if they count rows or are named like a key."""
    if unit or not _hardly_repeats(labels, codes):
        return False
    if unit is None:
        return True
    numbers = as_numbers(pd.Series(labels))
    if not np.isfinite(numbers).all() or (numbers != np.floor(numbers)).any():
        return False
    low, high = numbers.min(), numbers.max()
    is_dense = len(labels) == len(codes) and high - low < 1.1 * len(labels)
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


def _binned(
    name: Label, numbers: np.ndarray, bins: int | Sequence[float], unit: Unit
) -> DiscreteVariable:
    if isinstance(bins, int | np.integer):
        cuts = _quantile_cuts(numbers, whole_number(f"bins for {name!r}", bins, least=2))
    else:
        cuts = [plain(cut) for cut in bins] if np.ndim(bins) == 1 else []
        cuts = as_numbers(pd.Series(cuts), unit).tolist() if unit else cuts
        is_valid = cuts and all(isinstance(c, Real) and np.isfinite(float(c)) for c in cuts)
        if not is_valid or any(low >= high for low, high in pairwise(cuts)):
            raise ValueError(
                f"bins for {name!r} must be a count, a rising list of cut points or None, "
                f"not {bins!r}."
            )
    if not 0 < len(cuts) < MAX_STATES:
        raise ValueError(f"{name!r} would have {len(cuts) + 1} bins; 2 to {MAX_STATES} are needed.")
    if unit:
        times = from_numbers(cuts, "time" if unit == "date" else unit)
        texts = [str(time).removesuffix(" 00:00:00") for time in times]
    else:
        texts = [repr(float(cut)).removesuffix(".0") for cut in cuts]
    states = [f"< {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f">= {texts[-1]}"]
    variable = DiscreteVariable(name, tuple(states), tuple(map(float, cuts)), unit=unit)
    found = variable.bins_of(numbers)
    stand_ins = [np.nextafter(cuts[0], -np.inf), *cuts]  # for a bin that no row falls in
    members = [numbers[found == b] for b in range(len(states))]
    medians = [
        np.quantile(m, 0.5, method="lower") if len(m) else stand_in
        for m, stand_in in zip(members, stand_ins, strict=True)
    ]
    return variable._replace(medians=tuple(map(float, medians)))


def _quantile_cuts(numbers: np.ndarray, count: int) -> list[float]:
    """Cuts for bins of about equal weight. A very common value takes one bin, not several."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    below, cuts, start = np.append(0, counts.cumsum()), [], 0
    for left in range(min(count, len(values)), 1, -1):
        if start + 1 >= len(values):
            break
        goal = below[start] + (below[-1] - below[start]) / left
        start += 1 + int(np.abs(below[start + 1 : -1] - goal).argmin())
        # Moving a cut by a twentieth of a bin is a fair price for a label that can be read.
        slack = int(below[-1] / count / 20)
        low = np.searchsorted(below, below[start] - slack) - 1
        high = np.searchsorted(below, below[start] + slack, side="right") - 1
        cut = _roundest(values[max(low, 0)], values[start], values[min(high, len(values) - 1)])
        cuts.append(cut)
    return sorted(set(cuts))


def _roundest(above: float, near: float, most: float) -> float:
    """The number with the fewest digits in (above, most], by rounding `near`."""
    rounded = (float(f"{near:.{digits}g}") for digits in range(1, 18))
    return next(x for x in rounded if above < x <= most)
