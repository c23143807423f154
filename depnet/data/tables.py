"""Turn a user's table into discrete variables, saying what was binned or left out."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from depnet.arrays.statistics import MISSING
from depnet.checks import whole_number
from depnet.data.labels import Label, find_variable, listed, plain
from depnet.data.variables import DiscreteVariable, TableLike, as_frame

#: For one column: a number of bins, the cuts between them, or None for no bins.
ColumnBins: TypeAlias = int | Sequence[float] | None
Bins: TypeAlias = int | Mapping[Label, ColumnBins]

DEFAULT_BINS = 5
MAX_STATES = 256
MAX_VARIABLES = 10_000
_FEW_VALUES = 12  # a column with no more distinct values is neither binned nor an identifier
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|uuid)$)|[a-z]I[dD]$")


class EncodedTable(NamedTuple):
    variables: list[DiscreteVariable]
    columns: np.ndarray  # (variables, rows) state numbers
    notes: list[str]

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
    remarks: dict[str, list[Label]] = {}
    for name, column in frame.items():
        name = plain(name)
        variable, codes, remark = _encode(name, column, chosen.get(name, "auto"), count)
        if variable:
            columns[len(variables)] = codes
            variables.append(variable)
        if remark:
            remarks.setdefault(remark, []).append(name)
    notes = [f"{remark}: {listed(names)}." for remark, names in remarks.items()]
    if not variables:
        raise ValueError(f"no column is left to learn from. {' '.join(notes)}")
    return EncodedTable(variables, columns[: len(variables)], notes)


def _encode(
    name: Label, column: pd.Series, bins: ColumnBins | Literal["auto"], default_bins: int
) -> tuple[DiscreteVariable | None, np.ndarray | None, str]:
    """The variable and its state numbers unless the column is left out, and any remark."""
    try:
        codes, labels = pd.factorize(column)
    except TypeError:
        raise TypeError(
            f"column {name!r} holds lists or the like, not numbers or labels."
        ) from None
    if not len(labels):
        return None, None, "Left out, being empty"
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    kind = pd.api.types.infer_dtype(np.asarray(labels))
    is_numeric = kind in ("integer", "floating", "mixed-integer-float", "decimal")
    if isinstance(bins, str) and bins == "auto":
        many = len(labels) > _FEW_VALUES
        if many and _is_identifier(name, labels, codes, is_numeric):
            return None, None, "Left out as identifiers"
        bins = default_bins if many and is_numeric and not is_category else None
    elif bins is None and len(labels) > MAX_STATES:
        raise ValueError(
            f"{name!r} has {len(labels):,} values; at most {MAX_STATES} can be states."
        )
    if bins is not None:
        if not is_numeric:
            raise ValueError(f"column {name!r} cannot be binned, because it is not all numbers.")
        numbers = np.append(np.asarray(labels, dtype=float), np.nan)[codes]
        variable = _binned(name, numbers[codes != MISSING], bins)
        return variable, variable.codes(pd.Series(numbers))[0], "Binned"
    if len(labels) > MAX_STATES:
        return None, None, f"Left out, having more than {MAX_STATES} different labels"
    values = [plain(label) for label in labels]
    if is_category and len(column.cat.categories) <= MAX_STATES:
        states = [plain(label) for label in column.cat.categories]
    else:
        states = _sorted(values)
    if kind == "floating" and all(map(float.is_integer, numbers := np.array(states, float))):
        states = [int(s) for s in numbers]  # pandas makes floats of integers with a gap
    numbering = np.array([*map(states.index, values), MISSING], dtype=np.int16)
    remark = "Constant, so linked to nothing" if len(labels) == 1 else ""
    return DiscreteVariable(name, tuple(states)), numbering[codes], remark


def _sorted(labels: list) -> list:
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (type(label).__name__, str(label)))


def _is_identifier(name: Label, labels: pd.Index, codes: np.ndarray, is_numeric: bool) -> bool:
    """Text that hardly repeats; or such integers, if they count rows or are named like a key."""
    if len(labels) < 0.9 * np.count_nonzero(codes != MISSING):
        return False
    if not is_numeric:
        return True
    numbers = np.asarray(labels, dtype=float)
    if not np.isfinite(numbers).all() or (numbers != np.floor(numbers)).any():
        return False
    is_counter = len(labels) == len(codes) and np.ptp(numbers) < 1.1 * len(labels)
    return bool(is_counter or _IDENTIFIER_NAME.search(str(name)))


def _binned(name: Label, numbers: np.ndarray, bins: int | Sequence[float]) -> DiscreteVariable:
    if isinstance(bins, int | np.integer):
        cuts = _quantile_cuts(numbers, whole_number(f"bins for {name!r}", bins, least=2))
    else:
        cuts = list(bins) if np.ndim(bins) == 1 else []
        is_valid = cuts and all(isinstance(c, Real) and np.isfinite(float(c)) for c in cuts)
        if not is_valid or any(low >= high for low, high in pairwise(cuts)):
            raise ValueError(
                f"bins for {name!r} must be a count, a rising list of cut points or None, "
                f"not {bins!r}."
            )
    if not 0 < len(cuts) < MAX_STATES:
        raise ValueError(f"{name!r} would have {len(cuts) + 1} bins; 2 to {MAX_STATES} are needed.")
    texts = [repr(float(cut)).removesuffix(".0") for cut in cuts]
    states = [f"< {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f">= {texts[-1]}"]
    found = np.searchsorted(cuts, numbers, side="right")
    stand_ins = [np.nextafter(cuts[0], -np.inf), *cuts]  # for a bin that no row falls in
    members = [numbers[found == b] for b in range(len(states))]
    medians = [
        np.quantile(m, 0.5, method="lower") if len(m) else stand_in
        for m, stand_in in zip(members, stand_ins, strict=True)
    ]
    return DiscreteVariable(
        name, tuple(states), tuple(map(float, cuts)), tuple(map(float, medians))
    )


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
