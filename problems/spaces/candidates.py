"""A space whose points are the rows of a table."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from reprlib import repr as short_repr
from typing import TYPE_CHECKING

import numpy as np

from problems.checks import whole_number
from problems.spaces import moves
from problems.spaces.layout import MOST_CELLS
from problems.spaces.named import Space
from problems.spaces.types import Combination, Description, NamedPoint, Value, is_frame
from problems.spaces.variables import Choice, Levels, Variable
from problems.spaces.variables.choices import LongChoice

if TYPE_CHECKING:
    import pandas as pd

MAX_CANDIDATES = 1_000_000
#: Summed over the columns. Each is an object of its own, where a cell is only a code.
MAX_DISTINCT = 10_000_000


class Candidates(Space):
    """Choose among the rows of a table. A point is a dict of one row's cells.

    frame:     a DataFrame, or a list of dicts, with a row for each candidate. Repeats count once.
    variables: the columns to use, and what each is. By default all are used: numbers and ordered
               categories as `Levels`, and the others as a `Choice`. An empty cell is None.
    allowed, forbidden, limits: rules that leave out some of the rows, as in a `Space`.

    Returns a space in which only those rows are proposed.

    >>> import eda
    >>> stock = Candidates([{"metal": "Pd", "load": 1}, {"metal": "Pd", "load": 5},
    ...                     {"metal": "Ni", "load": 10}])
    >>> eda.maximize(lambda x: x["load"], stock, budget=3).x
    {'metal': 'Ni', 'load': 10}
    """

    def __init__(
        self,
        frame: pd.DataFrame | Sequence[Mapping[str, Value]],
        variables: Mapping[str, Variable | type[bool]] | None = None,
        *,
        allowed: Callable[[NamedPoint], object] | None = None,
        forbidden: Sequence[Combination] = (),
        limits: Sequence[Mapping[str, Value]] = (),
    ) -> None:
        table = _checked(frame)
        columns = {} if variables else _columns(table)
        variables = variables or {name: variable for name, (variable, _) in columns.items()}
        super().__init__(variables, allowed=allowed, forbidden=forbidden, limits=limits)
        if columns:
            rows = np.column_stack([codes for _, codes in columns.values()]).astype(self.dtype)
        else:
            rows = self.encode(table)
        self._rows = moves.distinct(rows)
        self._restrict(self._rows)

    def describe(self) -> Description:
        return super().describe() | {"candidates": self._rows.tolist()}

    def __repr__(self) -> str:
        return f"Candidates({len(self._rows):,} rows of {short_repr(self.names)})"


def _checked(frame: object) -> pd.DataFrame:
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


def _columns(table: pd.DataFrame) -> dict[str, tuple[Choice, np.ndarray]]:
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
