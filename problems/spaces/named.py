"""A space of named variables of any mix of kinds."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping
from functools import cached_property
from inspect import signature
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any

import numpy as np

from problems.checks import unknown, whole_number
from problems.spaces.arrays import Categories, Reals
from problems.spaces.base import MAX_STATES, MAX_VARIABLES, SearchSpace
from problems.spaces.types import Description, NamedPoint, PointsLike, Rows, is_frame
from problems.spaces.variables import Choice, Int, Real, Variable

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Choice", "Int", "Real", "Space"]

_TYPES: dict[str, Any] = {"choice": Choice, "int": Int, "real": Real, "bool": lambda: bool}


class Space(SearchSpace):
    """Named variables, each a `Choice`, an `Int`, a `Real` or `bool`. A point is a dict.

    variables: the variables by name.

    Returns a space. `Space.read` makes one from a file.

    >>> space = Space({"kind": Choice(["a", "b"]), "depth": Int(1, 9), "prune": bool})
    >>> space.decode(space.encode({"kind": "b", "depth": 3, "prune": True}))
    [{'kind': 'b', 'depth': 3, 'prune': True}]
    """

    def __init__(self, variables: Mapping[str, Variable | type[bool]]) -> None:
        if not isinstance(variables, Mapping):
            raise TypeError(f"Space takes a dict of variables, not {short_repr(variables)}.")
        self.n = whole_number("the number of variables", len(variables), most=MAX_VARIABLES)
        self.names: list[str] = list(variables)
        self.variables = [_checked(name, variable) for name, variable in variables.items()]
        self.sizes = np.array([variable.size for variable in self.variables], dtype=float)
        self.is_ordered = np.array([variable.ordered for variable in self.variables])
        ranges = [v.code_range if isinstance(v, Real) else (0, v.size - 1) for v in self.variables]
        self.low, self.high = np.array(ranges, dtype=float).T.copy()
        self._on_logs = [
            (i, v) for i, v in enumerate(self.variables) if isinstance(v, Int) and v.log
        ]
        self.dtype = np.int16 if self.sizes.max() <= MAX_STATES else np.float64
        self.kind = self.coded.kind if self.coded is not self else "mixed"

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Space:
        """The space in a TOML file: a table for each variable, with its `type` and arguments."""
        try:
            return cls.from_description(tomllib.loads(Path(path).read_text("utf-8-sig")))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def from_description(cls, tables: Mapping[str, Any]) -> Space:
        """The space that a file's contents, or `describe()["variables"]`, stand for."""
        variables = {}
        for name, table in tables.items():
            try:
                variables[name] = _from_table(table)
            except (ValueError, TypeError) as error:
                raise ValueError(f"variable {name!r}: {error}") from None
        return cls(variables)

    @cached_property
    def coded(self) -> SearchSpace:
        if self.dtype is np.int16:
            return _NamedCategories(self)
        if (self.sizes < np.inf).any():
            return self
        box = Reals(self.n, self.low, self.high)
        box.names = self.names
        return box

    def to_unit(self, rows: Rows) -> np.ndarray:
        places = super().to_unit(rows)
        for i, variable in self._on_logs:
            places[..., i] = variable.to_unit(rows[..., i])
        return places

    def from_unit(self, places: np.ndarray) -> Rows:
        rows = super().from_unit(places)
        for i, variable in self._on_logs:
            rows[..., i] = variable.from_unit(places[..., i])
        return rows

    def encode(self, points: PointsLike) -> Rows:
        given: Any = points
        if is_frame(points):
            table = points[[name for name in self.names if name in points]].astype(object)
            given = table.where(table.notna(), None).to_dict("records") or [{}] * len(table)
        elif isinstance(points, Mapping) or not isinstance(points, Iterable):
            given = [points]
        return np.array([self._codes(point) for point in given], self.dtype).reshape(-1, self.n)

    def decode(self, rows: Rows) -> list[NamedPoint]:
        names, variables = self.names, self.variables
        return [
            {name: v.value(code) for name, v, code in zip(names, variables, row, strict=True)}
            for row in rows.tolist()
        ]

    def frame(self, rows: Rows) -> pd.DataFrame:
        import pandas as pd

        points, columns = self.decode(rows), {}
        for name in self.names:
            values = [point[name] for point in points]
            # Left to itself pandas would turn None into NaN, and 1 beside 0.5 into 1.0.
            is_mixed = len(set(map(type, values))) > 1
            columns[name] = pd.Series(values, dtype=object if is_mixed else None)
        return pd.DataFrame(columns)

    def describe(self) -> Description:
        tables = {name: v.describe() for name, v in zip(self.names, self.variables, strict=True)}
        # The names again, because their order matters and dicts compare without it.
        return {"type": "named", "names": self.names, "variables": tables}

    def _codes(self, point: Any) -> list[float]:
        if not isinstance(point, Mapping):
            raise TypeError(f"a point of a Space is a dict, not {short_repr(point)}.")
        for name in point.keys() - self.names:
            raise unknown("variable", name, self.names)
        codes = []
        for name, variable in zip(self.names, self.variables, strict=True):
            if name not in point:
                raise ValueError(f"the point has no value for {name!r}.")
            try:
                codes.append(variable.code(point[name]))
            except (ValueError, TypeError) as error:
                raise type(error)(f"variable {name!r}: {error}") from None
        return codes

    def __repr__(self) -> str:
        shown = [f"{name!r}: {v}" for name, v in zip(self.names[:6], self.variables, strict=False)]
        return f"Space({{{', '.join(shown)}{', ...' * (self.n > 6)}}})"


class _NamedCategories(Categories):
    """A finite Space as algorithms see it. Those that care about order look at `variables`."""

    def __init__(self, space: Space) -> None:
        self.variables = [v for v in space.variables if isinstance(v, Choice | Int)]
        super().__init__([variable.size for variable in self.variables])
        self.names = space.names
        self.labels = [variable.labels for variable in self.variables]
        self.is_ordered, self.ordered = space.is_ordered, bool(space.is_ordered.any())
        self._named = space

    def to_unit(self, rows: Rows) -> np.ndarray:
        return self._named.to_unit(rows)

    def from_unit(self, places: np.ndarray) -> Rows:
        return self._named.from_unit(places)


def _checked(name: Any, variable: Any) -> Variable:
    if not isinstance(name, str):
        raise TypeError(f"a variable's name must be text, not {name!r}.")
    if variable is bool:
        return Choice([False, True])
    if not isinstance(variable, Variable):
        raise TypeError(
            f"variable {name!r} must be Choice([...]), Int(low, high), Real(low, high) or bool, "
            f"not {short_repr(variable)}."
        )
    return variable


def _from_table(table: Any) -> Any:
    if not isinstance(table, dict) or "type" not in map(str.lower, table):
        raise ValueError(
            f"give it a type ({', '.join(_TYPES)}), as in "
            '{ type = "int", low = 1, high = 9 } or { type = "choice", choices = ["a", "b"] }.'
        )
    arguments = {key.lower(): value for key, value in table.items()}
    kind = str(arguments.pop("type")).lower()
    if kind not in _TYPES:
        raise unknown("type", kind, _TYPES)
    accepted = signature(_TYPES[kind]).parameters
    for key in arguments.keys() - accepted.keys():
        raise unknown("key", key, accepted)
    for key, parameter in accepted.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise ValueError(f"type {kind!r} needs {key}.")
    return _TYPES[kind](**arguments)
