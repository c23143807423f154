"""What subsets and permutations have in common."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from numbers import Number
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any

import numpy as np

from problems.checks import whole_number
from problems.spaces import moves
from problems.spaces.base import SearchSpace
from problems.spaces.types import Amounts, Description, PointsLike, Row, Rows, Value, When, is_frame
from problems.spaces.variables.choices import LongChoice

if TYPE_CHECKING:
    import pandas as pd

MAX_ITEMS = 30_000  # codes are held in 16 bits


class ItemSpace(SearchSpace):
    """A column for each item. Taken alone, the items are its variables."""

    dtype = np.int16
    is_plain = False

    def __init__(self, items: int | Iterable[Value], when: When | None) -> None:
        self.when, self._is_numbered = when, isinstance(items, Number)
        if isinstance(items, str | set | frozenset) or not isinstance(items, Number | Iterable):
            name = type(self).__name__
            raise TypeError(f"{name} takes a count or a list of items, not {short_repr(items)}.")
        if isinstance(items, Number):
            items = range(whole_number("the number of items", items, most=MAX_ITEMS))
        #: Turns an item into its index and back.
        self.item = LongChoice(items)
        self.n = whole_number("the number of items", self.item.size, most=MAX_ITEMS)
        self.choices, self.names = self.item.choices, self.item.labels
        self.groups = [(slice(0, self.n), self)]

    @abstractmethod
    def _indices(self, codes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _codes(self, indices: list[int]) -> Row: ...

    def value(self, codes: Iterable[float]) -> list[Value]:
        return [self.item.value(i) for i in self._indices(np.asarray(codes)).tolist()]

    def code(self, value: Value) -> Row:
        """For a list of items, or for the text that a spreadsheet holds of one."""
        if isinstance(value, str):
            value = self._split(value)
        if isinstance(value, Mapping) or not isinstance(value, Iterable):
            raise TypeError(f"a value of {self} is a list of items, not {short_repr(value)}.")
        indices = [self.item.code(item) for item in value]
        if len(set(indices)) < len(indices):
            raise ValueError(f"{short_repr(list(value))} holds an item twice.")
        return self._codes(indices)

    def encode(self, points: PointsLike) -> Rows:
        given: Any = points
        if is_frame(points):
            written = [name for i in range(self.n) if (name := f"x{i}") in points]
            table = (points[written] if written else points).astype(object)
            lines = table.where(table.notna(), None).to_numpy().tolist()
            least = self._lengths[0]
            given = [line[:least] + [x for x in line[least:] if x is not None] for line in lines]
        elif isinstance(points, str) or not isinstance(points, Iterable):
            given = [points]
        elif self._is_one(given := points if isinstance(points, np.ndarray) else list(points)):
            given = [given]
        return np.array([self.code(point) for point in given], self.dtype).reshape(-1, self.n)

    def decode(self, rows: Rows) -> Any:
        if not self._is_numbered:
            return [self.value(row) for row in rows]
        points = [self._indices(row).astype(np.int64) for row in rows]
        least, most = self._lengths
        return points if least < most else np.array(points, np.int64).reshape(len(rows), most)

    def frame(self, rows: Rows) -> pd.DataFrame:
        import pandas as pd

        least, most = self._lengths
        lines = [(self.value(row) + [None] * most)[:most] for row in rows]
        columns = [f"x{i}" for i in range(most)]
        return pd.DataFrame(lines, columns=columns, dtype=object if least < most else None)

    def from_unit(self, places: np.ndarray) -> Rows:
        return self._ranked(np.atleast_2d(places)).astype(self.dtype).reshape(places.shape)

    @abstractmethod
    def _ranked(self, places: np.ndarray) -> np.ndarray: ...

    def repair(self, rows: Rows, rng: np.random.Generator) -> Rows:
        return self.canonical(rows).astype(self.dtype, copy=False)

    def describe(self) -> Description:
        return {"type": self.kind, "items": self.n if self._is_numbered else list(self.names)}

    @property
    def _lengths(self) -> tuple[int, int]:
        """The least and the most items in a point."""
        return self.n, self.n

    def _is_one(self, points: list[Value] | np.ndarray) -> bool:
        if not len(points):
            return np.ndim(points) == 1 and self._lengths[0] == 0
        if isinstance(points[0], str) or not isinstance(points[0], Iterable):
            return True
        # The items may be lists themselves.
        return not self._is_numbered and self.item.holds(points[0])

    def _split(self, text: str) -> list[Value]:
        named = {str(label): item for label, item in zip(self.names, self.choices, strict=True)}
        if text not in named:
            text = re.sub(r"^\s*[\[(]|[\])]\s*$", "", text)
        words = re.split("[,;]", text) if re.search("[,;]", text) or text in named else text.split()
        return [named.get(word, word) for word in (word.strip(" '\"") for word in words) if word]

    def _shown(self, *options: str) -> str:
        items = str(self.n) if self._is_numbered else short_repr(self.choices)
        condition = [f"when={self.when}"] if self.when else []
        return f"{type(self).__name__}({', '.join([items, *options, *condition])})"

    def _changes(self, rows: Rows, shares: Amounts, rng: np.random.Generator) -> np.ndarray:
        """How many moves each row makes. One move changes two columns or more."""
        return (moves.columns_to_change(self, rows, shares, rng).sum(axis=1) + 1) // 2
