"""What every space can do.

Algorithms work on *rows*: a 2-D array of codes. Users see *points*. `encode` and `decode` go
between the two, and the other methods are the moves that an algorithm needs, on rows.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from problems.spaces import moves
from problems.spaces.columns import Columns
from problems.spaces.types import Amounts, Description, Mask, PointsLike, Row, Rows

if TYPE_CHECKING:
    import pandas as pd

MAX_VARIABLES = 1_000_000
MAX_STATES = 1_000


class SearchSpace(Columns, ABC):
    """What a run and its algorithm need of a space. Every space is one.

    kind:     "bits", "categories", "reals" or "mixed" if it is plain, and otherwise "subset",
              "permutation" or "structured". Algorithms say which they search.
    names:    of the variables.
    n:        the columns of a row. In a `Space`, a subset or permutation has one for each item.
    sizes:    how many codes each column has, from 0 up; infinite for a real.
    is_plain: whether any mix of codes is a point of its own, and allowed.

    The methods that make rows return only canonical, allowed ones, except `from_unit`.

    >>> import eda
    >>> space, rng = eda.Categories([2, 3]), np.random.default_rng(0)
    >>> row = space.encode([1, 2])[0]
    >>> space.count, sorted(space.neighbours(row, rng).tolist())
    (6.0, [[0, 2], [1, 0], [1, 1]])
    """

    kind: str
    names: Sequence[Hashable]
    is_plain = True
    #: The subsets and permutations among its variables, each with its columns.
    groups: Sequence[tuple[slice, SearchSpace]] = ()
    #: What each column's codes are called in a network; None for 0, 1, 2, ...
    labels: Sequence[Sequence[Hashable]] | None = None

    @abstractmethod
    def encode(self, points: PointsLike) -> Rows:
        """Rows for one point, several or a DataFrame, refusing any outside the space."""

    @abstractmethod
    def decode(self, rows: Rows) -> Any:
        """A sequence of points that shares no memory with `rows`."""

    @abstractmethod
    def describe(self) -> Description:
        """JSON-ready data, equal for equal spaces."""

    def frame(self, rows: Rows) -> pd.DataFrame:
        """The points as a table with a column for each variable, which `encode` takes back."""
        import pandas as pd

        return pd.DataFrame(self.decode(rows), columns=[f"x{i}" for i in range(self.n)])

    @cached_property
    def coded(self) -> SearchSpace:
        """The simplest space with the same rows, which is what an algorithm searches."""
        return self

    # The variables

    @cached_property
    def spans(self) -> list[slice]:
        """Each variable's columns."""
        return [slice(i, i + 1) for i in range(self.n)]

    @cached_property
    def owner(self) -> np.ndarray:
        """Each column's variable, as an index of `names`."""
        return np.arange(self.n)

    @cached_property
    def column_names(self) -> Sequence[Hashable]:
        return self.names

    # Which rows are points

    @cached_property
    def count(self) -> float:
        """How many points there are at most; exactly, if `every_row` lists them."""
        with np.errstate(over="ignore"):
            return float(self.sizes.prod(dtype=float))

    def every_row(self, most: int) -> Rows | None:
        """All the points, or None if there may be more than `most`."""
        return moves.grid(self.sizes).astype(self.dtype) if self.count <= most else None

    def canonical(self, rows: Rows) -> Rows:
        """The same points, written so that equal settings are equal rows."""
        return rows

    def allowed(self, rows: Rows) -> Mask:
        """For each canonical row, whether it may be evaluated."""
        return np.ones(len(rows), dtype=bool)

    def repair(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """For each row of codes within their ranges, itself or an allowed row near it."""
        return rows.astype(self.dtype, copy=False)

    # Moves

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        """Rows drawn evenly on each variable's scale."""
        return self.from_unit(rng.random((count, self.n)))

    def design(self, count: int, rng: np.random.Generator) -> Rows:
        """Rows that fill the space, from a Latin hypercube. In a small space some may be equal."""
        from scipy.stats import qmc

        return self.repair(self.from_unit(qmc.LatinHypercube(self.n, seed=rng).random(count)), rng)

    def neighbours(self, row: Row, rng: np.random.Generator, most: int = 1000) -> Rows:
        """Distinct rows that are one change from `row`: all, or a random `most` of them.

        An ordered variable with many values takes a few steps, from short to long.
        """
        return moves.single_changes(self, row, self.free, most, rng)

    def mutate(
        self,
        rows: Rows,
        rng: np.random.Generator,
        steps: Amounts = None,
        shares: Amounts = None,
    ) -> Rows:
        """A child of each row, in which about `shares` of the columns change, and at least one.

        An ordered variable moves by about `steps` of its range, and a choice becomes another.
        Both broadcast against `rows`. By default mostly one or two variables change, now and then
        many, by steps of any size. A child equals its parent if no change was found.
        """
        changed = moves.columns_to_change(self, rows, shares, rng)
        return moves.changed_codes(self, rows, changed, steps, rng)

    def recombine(self, these: Rows, those: Rows, rng: np.random.Generator) -> Rows:
        """A child of each pair of rows, which keeps what the two have in common."""
        return np.where(rng.random(these.shape) < 0.5, these, those)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SearchSpace) and self.describe() == other.describe()

    def __hash__(self) -> int:
        return hash((self.kind, self.n))
