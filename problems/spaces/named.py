"""Spaces of named variables: any mix of them, or the rows of a table."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr
from typing import TYPE_CHECKING

import numpy as np

from problems.spaces import files, moves
from problems.spaces.arrays import Categories, Reals
from problems.spaces.base import SearchSpace
from problems.spaces.candidates import by_value, checked_table, coded_columns
from problems.spaces.combinations import Combinations
from problems.spaces.descriptors import Descriptors
from problems.spaces.items import ItemSpace
from problems.spaces.layout import explained
from problems.spaces.product import Product
from problems.spaces.rules.limits import LinearLimit
from problems.spaces.rules.region import Region
from problems.spaces.types import (
    Amounts,
    Combination,
    Description,
    Mask,
    NamedPoint,
    Row,
    Rows,
    Value,
)
from problems.spaces.variables import Choice, Int, Real, Variable

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Candidates", "Choice", "Int", "Real", "Space"]


class Space(Product):
    """Named variables. A point is a dict, without the variables whose `when` does not hold.

    variables: by name, each a `Choice`, `Levels`, `Int`, `Real`, `Subset`, `Permutation` or `bool`.
    allowed:   takes a point and says whether it may be evaluated. It is called often.
    forbidden: combinations that may not be, each as in {"solver": "lbfgs", "penalty": ["l1"]}.
    limits:    linear limits, each as in {"sum": {"a": 1, "b": 2}, "at_most": 10}, or with
               "at_least" or "equals".

    Returns a space, in which a point that breaks a rule is never proposed. `Space.read` makes one
    from a file.

    >>> space = Space({"kind": Choice(["a", "b"]), "depth": Int(1, 9, when={"kind": ["b"]})},
    ...               allowed=lambda x: x.get("depth") != 7)
    >>> space.decode(space.encode([{"kind": "a"}, {"kind": "b", "depth": 3}])), space.count
    ([{'kind': 'a'}, {'kind': 'b', 'depth': 3}], 9.0)
    """

    def __init__(
        self,
        variables: Mapping[str, Variable | ItemSpace | type[bool]],
        *,
        allowed: Callable[[NamedPoint], object] | None = None,
        forbidden: Sequence[Combination] = (),
        limits: Sequence[Mapping[str, Value]] = (),
    ) -> None:
        super().__init__(variables)
        if allowed is not None and not callable(allowed):
            raise TypeError(f"allowed must be a function of a point, not {short_repr(allowed)}.")
        self._function, self._stated = allowed, forbidden
        self._region: Region | None = None
        with explained("forbidden"):
            self._forbidden = Combinations(self.locate, forbidden)
        with explained("limits"):
            listed = limits if isinstance(limits, Sequence) else [limits]
            self._limits = [LinearLimit(self, limit) for limit in listed]
        if allowed or forbidden or limits:
            self._restrict(None)
        if self.is_plain:
            self.kind = self.coded.kind if self.coded is not self else "mixed"

    def _restrict(self, listed: Rows | None) -> None:
        self._whole = Product(dict(zip(self.names, self.variables, strict=True)))
        self._region = Region(self._whole, self._forbidden, self._limits, self._function, listed)
        self.is_plain, self.kind, self.coded = False, "structured", self

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Space:
        """Returns the space in the TOML file at `path`: its variables, and any rules."""
        return read_space(path, Path(path).parent.joinpath)

    @classmethod
    def from_description(cls, tables: Mapping[str, Value]) -> Space:
        """Returns the space for `tables`: a file's contents, or `describe()["variables"]`."""
        return _from_tables(tables)

    def extended(self, variables: Mapping[str, Variable]) -> Space:
        """Returns a space with these `variables` too, which its rules do not see."""
        own, function, rules = set(self.names), self._function, self.describe()

        def allowed(point: NamedPoint) -> object:
            return function and function({name: v for name, v in point.items() if name in own})

        return Space(
            {**dict(zip(self.names, self.variables, strict=True)), **variables},
            allowed=allowed if function else None,
            forbidden=self._stated,
            limits=rules.get("limits", ()),
        )

    def describe(self) -> Description:
        """A function given as `allowed` is left out."""
        limits = [limit.describe() for limit in self._limits]
        rules = {"forbidden": self._forbidden.describe(), "limits": limits}
        return super().describe() | {key: listed for key, listed in rules.items() if listed}

    @cached_property
    def coded(self) -> SearchSpace:
        if self.is_plain and self.dtype is np.int16:
            return _NamedCategories(self)
        if not self.is_plain or (self.sizes < np.inf).any():
            return self
        box = Reals(self.n, self.low, self.high)
        box.names = self.names
        return box

    # Each move is the one without rules, brought back among the allowed points.

    def allowed(self, rows: Rows) -> Mask:
        return self._region.allowed(rows) if self._region else super().allowed(rows)

    @cached_property
    def count(self) -> float:
        if not self._region:
            return super().count
        listed = self._region.listed
        return self._whole.count if listed is None else float(len(listed))

    def every_row(self, most: int) -> Rows | None:
        if not self._region:
            return super().every_row(most)
        listed = self._region.listed
        return None if listed is None or len(listed) > most else listed.copy()

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        return self._region.sample(count, rng) if self._region else super().sample(count, rng)

    def design(self, count: int, rng: np.random.Generator) -> Rows:
        if not self._region or not count:
            return super().design(count, rng)
        # Repairs would pile up on the region's border, so spread out some of its own points.
        return moves.spread_out(self, self.sample(min(8 * count, count + 1000), rng), count)

    def repair(self, rows: Rows, rng: np.random.Generator) -> Rows:
        rows = super().repair(rows, rng)
        return self._region.repair(rows, rng) if self._region else rows

    def neighbours(self, row: Row, rng: np.random.Generator, most: int = 1000) -> Rows:
        if not self._region:
            return super().neighbours(row, rng, most)
        rows = self._whole.neighbours(row, rng, most)
        rows = self._settled(rows, np.tile(row, (len(rows), 1)), rng)
        return moves.distinct(rows[(rows != row).any(axis=1)])

    def mutate(
        self, rows: Rows, rng: np.random.Generator, steps: Amounts = None, shares: Amounts = None
    ) -> Rows:
        return self._settled(super().mutate(rows, rng, steps, shares), rows, rng)

    def recombine(self, these: Rows, those: Rows, rng: np.random.Generator) -> Rows:
        return self._settled(super().recombine(these, those, rng), these, rng)

    def _settled(self, children: Rows, parents: Rows, rng: np.random.Generator) -> Rows:
        return self._region.settle(children, parents, rng) if self._region else children

    def __repr__(self) -> str:
        shown = [f"{name!r}: {v}" for name, v in zip(self.names[:6], self.variables, strict=False)]
        rules = ", with rules" if self._region else ""
        return f"Space({{{', '.join(shown)}{', ...' * (len(self) > 6)}}}{rules})"


class Candidates(Space):
    """Choose among the rows of a table. A point is a dict of one row's cells.

    frame:     a DataFrame, or a list of dicts, with a row for each candidate. Repeats count once.
    variables: the columns to use, and what each is. By default all are used: numbers and ordered
               categories as `Levels`, and the others as a `Choice`. An empty cell is None.
               Levels that are numbers count by their values here, and not by their ranks.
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
        table = checked_table(frame)
        columns = {} if variables else coded_columns(table)
        variables = variables or {name: variable for name, (variable, _) in columns.items()}
        valued = {name: by_value(variable) for name, variable in dict(variables).items()}
        super().__init__(valued, allowed=allowed, forbidden=forbidden, limits=limits)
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


def read_space(path: str | PathLike[str], locate: Callable[[str], Path]) -> Space:
    """`locate` gives the path of each file that the space file names."""
    with explained(str(path)):
        return _from_tables(files.read_tables(path), locate)


def _from_tables(tables: Mapping[str, Value], locate: Callable[[str], Path] = Path) -> Space:
    variables, rules, candidates = files.contents(tables, locate)
    if candidates is None:
        return Space(variables, **rules)
    return Candidates(candidates, variables, **rules)


class _NamedCategories(Categories):
    """A finite Space as algorithms see it. Those that care about order look at `variables`."""

    def __init__(self, space: Space) -> None:
        self.variables = [v for v in space.variables if isinstance(v, Variable)]
        super().__init__([int(variable.size) for variable in self.variables])
        self.names = space.names
        self.labels = [variable.labels for variable in self.variables]
        self.is_ordered, self.ordered = space.is_ordered, bool(space.is_ordered.any())
        self._named = space

    def feature_table(self, column: int) -> np.ndarray | None:
        return self._named.feature_table(column)

    def descriptors(self, column: int) -> Descriptors | None:
        return self._named.descriptors(column)

    def to_unit(self, rows: Rows) -> np.ndarray:
        return self._named.to_unit(rows)

    def codes_at(self, places: np.ndarray) -> Rows:
        return self._named.codes_at(places)
