"""A table of candidates: its limits, and the variables that its columns stand for."""

from __future__ import annotations

from collections.abc import Mapping
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from problems.checks import whole_number
from problems.spaces.features import MOST_LEVELS, table_of_levels
from problems.spaces.layout import MOST_CELLS
from problems.spaces.types import Value, is_frame
from problems.spaces.variables import Choice, Levels
from problems.spaces.variables.choices import LongChoice

if TYPE_CHECKING:
    import pandas as pd

_Kind = TypeVar("_Kind")

MAX_CANDIDATES = 1_000_000
#: Summed over the columns. Each is an object of its own, where a cell is only a code.
MAX_DISTINCT = 10_000_000
#: The share of a place that follows the rank, so that near values stay apart.
_BY_RANK = 0.05


class _Measured(Levels):
    """Levels that lie where their numbers do: on a log scale, if that spreads them far better.

    An empty cell lies at the mean.
    """

    is_even = False

    def __init__(self, levels: Levels) -> None:
        vars(self).update(vars(levels))
        numbers = np.array(self.choices, dtype=float)
        is_known = np.isfinite(numbers)
        known = numbers[is_known]
        numbers[is_known] = places = _spanning(known)
        if (
            known.min() > 0
            and _unevenness(logs := _spanning(np.log(known))) < _unevenness(places) / 3
        ):
            numbers[is_known] = logs
        numbers = np.nan_to_num(numbers, nan=numbers[is_known].mean(), posinf=1, neginf=0)
        self._order = np.argsort(numbers, kind="stable")
        places = (1 - _BY_RANK) * numbers + _BY_RANK * _spanning(self._order.argsort())
        self._places = (0.5 + places * (self.size - 1)) / self.size
        rising = self._places[self._order]
        self._borders = (rising[1:] + rising[:-1]) / 2

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        return self._places[codes.astype(np.intp)]

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        return self._order[self._borders.searchsorted(places)]

    def feature_table(self) -> np.ndarray | None:
        if self.size > MOST_LEVELS:
            return None
        return table_of_levels(self._places[self._order])[self._order.argsort()]

    def _shown(self, *arguments: str) -> str:
        return super()._shown(*arguments).replace(type(self).__name__, "Levels", 1)


def by_value(variable: _Kind) -> _Kind | Levels:
    """The variable as a column of candidates."""
    if not isinstance(variable, Levels) or not all(map(_is_measure, variable.choices)):
        return variable
    finite = {float(each) for each in variable.choices if each is not None} - {-np.inf, np.inf}
    return _Measured(variable) if len(finite) > 2 else variable


def _is_measure(value: Value) -> bool:
    return value is None or isinstance(value, float) or (type(value) is int and abs(value) < 2**63)


def _spanning(numbers: np.ndarray) -> np.ndarray:
    halves = numbers / 2  # so that the widest range of floats does not overflow
    return (halves - halves.min()) / (np.ptp(halves) or 1)


def _unevenness(places: np.ndarray) -> float:
    return float(np.abs(np.sort(places) - np.linspace(0, 1, len(places))).mean())


def checked_table(frame: object) -> pd.DataFrame:
    import pandas as pd

    if isinstance(frame, list | tuple) and all(isinstance(row, Mapping) for row in frame):
        frame = pd.DataFrame(list(frame), dtype=object)
    if not is_frame(frame):
        raise TypeError(
            f"Candidates takes a DataFrame or a list of dicts, not {short_repr(frame)}."
        )
    whole_number("the number of candidates", len(frame), most=MAX_CANDIDATES)
    whole_number("the number of cells of the candidates", frame.size, most=MOST_CELLS)
    table = frame.rename(columns=str)
    for name in table.columns[table.columns.duplicated()]:
        raise ValueError(f"the candidates have two columns called {name!r}.")
    return table


def coded_columns(table: pd.DataFrame) -> dict[str, tuple[Choice, np.ndarray]]:
    columns, distinct = {}, 0
    for name, column in table.items():
        columns[name] = _coded(column)
        if (distinct := distinct + columns[name][0].size) > MAX_DISTINCT:
            raise ValueError(
                f"the candidates' columns hold more than the limit of {MAX_DISTINCT:,} different "
                "values in all. Round the numbers, or leave out some columns."
            )
    return columns


def _coded(column: pd.Series) -> tuple[Choice, np.ndarray]:
    """The variable that a column stands for, and each row's code."""
    import pandas as pd

    kind = pd.api.types.infer_dtype(column, skipna=True) if column.dtype == object else None
    if kind in ("integer", "floating", "mixed-integer-float"):
        column = column.astype("Int64" if kind == "integer" else float)
    elif kind:
        return _coded_objects(column.where(column.notna(), None).tolist())
    is_ordered = column.dtype.kind in "iufMm" or getattr(column.dtype, "ordered", False)
    codes, distinct = pd.factorize(column, sort=is_ordered or column.dtype.kind == "b")
    values = list(distinct.tolist())
    if (codes < 0).any():
        codes, values = codes + 1, [None, *values]
    if not is_ordered:
        return LongChoice(values), codes
    # Levels sorts numbers, which an ordered category may list the other way.
    levels = Levels(values)
    if levels.choices == values:
        return levels, codes
    return levels, np.array([levels.code(value) for value in values])[codes]


def _coded_objects(cells: list[Value]) -> tuple[Choice, np.ndarray]:
    """For cells that pandas would merge, such as 1 and True, or cannot hash."""
    seen: dict[tuple[type, object], tuple[int, Value]] = {}
    keys = [(type(cell), repr(cell) if cell.__hash__ is None else cell) for cell in cells]
    codes = [
        seen.setdefault(key, (len(seen), cell))[0] for key, cell in zip(keys, cells, strict=True)
    ]
    return LongChoice([cell for _, cell in seen.values()]), np.array(codes)
