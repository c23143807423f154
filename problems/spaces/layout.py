"""Named variables side by side in a row, some of them only under a condition."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from math import prod
from operator import call
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any

import numpy as np

from problems.checks import unknown, whole_number
from problems.spaces.base import MAX_STATES, MAX_VARIABLES, SearchSpace
from problems.spaces.combinations import Combinations
from problems.spaces.descriptors import Descriptors
from problems.spaces.items import ItemSpace
from problems.spaces.types import (
    Description,
    Mask,
    NamedPoint,
    PointsLike,
    Row,
    Rows,
    Value,
    is_frame,
)
from problems.spaces.variables import Choice, Variable

if TYPE_CHECKING:
    import pandas as pd

#: The most points that are counted one by one, and the most codes that a list of them may hold.
MOST_COUNTED, MOST_CELLS = 2**17, 2**25


class Layout(SearchSpace):
    """Which columns each variable has, when it is active, and how points are written there."""

    kind = "structured"

    def __init__(self, variables: Mapping[str, Variable | ItemSpace | type[bool]]) -> None:
        if not isinstance(variables, Mapping):
            raise TypeError(f"Space takes a dict of variables, not {short_repr(variables)}.")
        whole_number("the number of variables", len(variables), most=MAX_VARIABLES)
        self.names: list[str] = list(variables)
        self.variables = [_checked(name, variable) for name, variable in variables.items()]
        widths = [v.n if isinstance(v, ItemSpace) else 1 for v in self.variables]
        self.n = whole_number("the number of variables and items", sum(widths), most=MAX_VARIABLES)
        self.spans = [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]
        self.owner = np.repeat(np.arange(len(widths)), widths)
        traits = np.array([_traits(variable) for variable in self.variables])[self.owner]
        self.sizes, self.low, self.high, ordered = traits.T.copy()
        self.is_ordered = ordered > 0
        self.dtype = np.int16 if self.sizes.max() <= MAX_STATES else np.float64

        placed = list(zip(self.spans, self.variables, strict=True))
        self.groups = [(span, v) for span, v in placed if isinstance(v, ItemSpace)]
        self._uneven = [(s, v) for s, v in placed if isinstance(v, ItemSpace) or not v.is_even]
        self._conditions = self._read_conditions()
        self.is_plain = not self.groups and not self._conditions

    def index(self, name: str) -> int:
        if name not in self._indices:
            raise unknown("variable", name, self.names[:1000])
        return self._indices[name]

    def locate(self, name: str) -> tuple[int, int, Variable | ItemSpace]:
        """A variable's index, its first column, and the variable."""
        index = self.index(name)
        return index, self.spans[index].start, self.variables[index]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def column_names(self) -> Sequence[Hashable]:
        return [
            name if item is None else f"{name}[{item}]"
            for name, v in zip(self.names, self.variables, strict=True)
            for item in (map(str, v.names) if isinstance(v, ItemSpace) else [None])
        ]

    # Conditions

    def _read_conditions(self) -> dict[int, Combinations]:
        """By variable, each after those that it depends on."""
        found = {}
        for i, variable in enumerate(self.variables):
            if variable.when:
                with explained(f"variable {self.names[i]!r}: when"):
                    found[i] = Combinations(self.locate, variable.when)
        try:
            order = TopologicalSorter({i: sorted(c.reads) for i, c in found.items()}).static_order()
            return {i: found[i] for i in order if i in found}
        except CycleError as error:
            circle = ", ".join(repr(self.names[i]) for i in error.args[1][:10])
            raise ValueError(f"conditions cannot go round in a circle: {circle}.") from None

    def active(self, rows: Rows) -> Mask:
        active = super().active(rows)
        for i, condition in self._conditions.items():
            active[:, self.spans[i]] = condition.count(rows, active)[:, None] > 0
        return active

    def canonical(self, rows: Rows) -> Rows:
        if self.groups:
            rows = rows.copy()
            for span, group in self.groups:
                rows[:, span] = group.canonical(rows[:, span])
        if self._conditions:
            rows = np.where(self.active(rows), rows, self._resting).astype(rows.dtype)
        return rows

    @cached_property
    def _resting(self) -> Row:
        """The codes of inactive variables. The middle of a scale is nearest to all of it."""
        return self.codes_at(np.where(self.is_ordered, 0.5, 0.0))

    @cached_property
    def count(self) -> float:
        if self._conditions and (rows := self._enumerated(MOST_COUNTED)) is not None:
            return float(len(rows))
        return prod(v.count if isinstance(v, ItemSpace) else float(v.size) for v in self.variables)

    def every_row(self, most: int) -> Rows | None:
        return self._enumerated(most) if self._conditions or self.count <= most else None

    def _enumerated(self, most: int) -> Rows | None:
        """Variable by variable, each multiplying only the rows in which it is active."""
        rows, active = self._resting[None], np.ones((1, self.n), dtype=bool)
        for i in [*(i for i in range(len(self)) if i not in self._conditions), *self._conditions]:
            span, variable = self.spans[i], self.variables[i]
            if i in self._conditions:
                active[:, span] = self._conditions[i].count(rows, active)[:, None] > 0
            size = variable.count if isinstance(variable, ItemSpace) else variable.size
            if size == 1 or not (here := active[:, span.start]).any():
                continue
            if len(rows) + int(here.sum()) * (size - 1) > min(most, MOST_CELLS // self.n):
                return None
            codes: Any = (
                variable.every_row(most)
                if isinstance(variable, ItemSpace)
                else np.arange(size)[:, None]
            )
            copies = np.where(here, int(size), 1)
            rows, active = rows.repeat(copies, axis=0), active.repeat(copies, axis=0)
            rows[active[:, span.start], span] = np.tile(codes, (here.sum(), 1))
        return rows

    # Points

    def encode(self, points: PointsLike) -> Rows:
        given: Any = points
        if is_frame(points):
            table = points[[name for name in self.names if name in points]].astype(object)
            given = table.where(table.notna(), None).to_dict("records") or [{}] * len(table)
        elif isinstance(points, Mapping) or not isinstance(points, Iterable):
            given = [points]
        given = list(given)
        rows = np.tile(self._resting, (len(given), 1))
        faults = [fault for pair in enumerate(given) for fault in self._write(rows, *pair)]
        active = self.active(rows)
        # What is given for a variable that is no part of the point does not matter.
        for line, column, error in faults:
            if active[line, column]:
                raise error
        return np.where(active, rows, self._resting)

    def _write(self, rows: Rows, line: int, point: object) -> Iterator[tuple[int, int, Exception]]:
        if not isinstance(point, Mapping):
            raise TypeError(f"a point of a Space is a dict, not {short_repr(point)}.")
        for name in point.keys() - self._indices.keys():
            self.index(name)
        for name, variable, span in zip(self.names, self.variables, self.spans, strict=True):
            try:
                if name not in point:
                    raise KeyError(name)
                rows[line, span] = variable.code(point[name])
                continue
            except KeyError:
                fault: Exception = ValueError(f"the point has no value for {name!r}.")
            except (ValueError, TypeError) as error:
                fault = type(error)(f"variable {name!r}: {error}")
            if not variable.when:
                raise fault
            yield line, span.start, fault

    def decode(self, rows: Rows) -> list[NamedPoint]:
        # A rule that is a function has thousands of points decoded for each evaluation.
        names, readers, cells = self.names, self._readers, rows.tolist()
        if self.groups:
            cells = [[row[at] for at in self._places] for row in cells]
        points = [dict(zip(names, map(call, readers, row), strict=False)) for row in cells]
        if self._conditions:
            for line, i in np.argwhere(~self.active(rows)[:, self._starts]).tolist():
                del points[line][self.names[i]]
        return points

    @cached_property
    def _starts(self) -> list[int]:
        return [span.start for span in self.spans]

    @cached_property
    def _readers(self) -> list[Callable[..., Value]]:
        return [v.value if isinstance(v, ItemSpace) else v.reader for v in self.variables]

    @cached_property
    def _places(self) -> list[int | slice]:
        placed = zip(self.variables, self.spans, strict=True)
        return [span if isinstance(v, ItemSpace) else span.start for v, span in placed]

    def frame(self, rows: Rows) -> pd.DataFrame:
        """An inactive variable's cell is empty."""
        import pandas as pd

        points, columns = self.decode(rows), {}
        for name in self.names:
            values = [point.get(name) for point in points]
            # Left to itself pandas would turn None into NaN, and 1 beside 0.5 into 1.0.
            types = {type(point[name]) for point in points if name in point}
            is_mixed = types != {float} and len(set(map(type, values))) > 1
            columns[name] = pd.Series(values, dtype=object if is_mixed else None)
        return pd.DataFrame(columns)

    def describe(self) -> Description:
        tables = {name: v.describe() for name, v in zip(self.names, self.variables, strict=True)}
        for i, condition in self._conditions.items():
            options = condition.describe()
            tables[self.names[i]]["when"] = options if len(options) > 1 else options[0]
        # The names again, because their order matters and dicts compare without it.
        return {"type": "named", "names": self.names, "variables": tables}

    # Geometry

    def feature_table(self, column: int) -> np.ndarray | None:
        variable = self.variables[self.owner[column]]
        if isinstance(variable, ItemSpace):
            return variable.feature_table(column - self.spans[self.owner[column]].start)
        return variable.feature_table()

    def descriptors(self, column: int) -> Descriptors | None:
        variable = self.variables[self.owner[column]]
        return variable.descriptors if isinstance(variable, Choice) else None

    def to_unit(self, rows: Rows) -> np.ndarray:
        places = super().to_unit(rows)
        for span, variable in self._uneven:
            places[..., span] = variable.to_unit(rows[..., span])
        return places

    def codes_at(self, places: np.ndarray) -> Rows:
        rows = super().codes_at(places)
        for span, variable in self._uneven:
            rows[..., span] = variable.from_unit(places[..., span])
        return rows

    def from_unit(self, places: np.ndarray) -> Rows:
        return self.canonical(self.codes_at(np.atleast_2d(places))).reshape(places.shape)


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Put `where` before the message of a mistake."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{where}: {error}") from None


_BOOL = Choice([False, True])


def _checked(name: object, variable: object) -> Variable | ItemSpace:
    if not isinstance(name, str):
        raise TypeError(f"a variable's name must be text, not {name!r}.")
    if variable is bool:
        return _BOOL
    if not isinstance(variable, Variable | ItemSpace):
        raise TypeError(
            f"variable {name!r} must be Choice([...]), Int(low, high), Real(low, high), bool, "
            f"Levels, Subset or Permutation, not {short_repr(variable)}."
        )
    return variable


def _traits(variable: Variable | ItemSpace) -> tuple[float, float, float, float]:
    """The size, least code, greatest code and orderedness of each of its columns."""
    if isinstance(variable, ItemSpace):
        return variable.sizes[0], 0.0, variable.high[0], variable.is_ordered[0]
    return float(variable.size), *variable.code_range, variable.ordered
