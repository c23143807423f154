"""Spaces whose points are arrays."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from problems.checks import whole_number
from problems.spaces.base import MAX_STATES, MAX_VARIABLES, SearchSpace
from problems.spaces.types import Description, PointsLike, Rows, is_frame

__all__ = ["MAX_STATES", "MAX_VARIABLES", "Bits", "Categories", "Reals", "SearchSpace"]


class _ArraySpace(SearchSpace):
    def _matrix(self, points: PointsLike) -> np.ndarray:
        if is_frame(points):
            # The columns that `frame` and a journal write are found among any others.
            written = [f"x{i}" for i in range(self.n)]
            table = points[written] if set(written) <= set(points.columns) else points
            is_numeric = all(dtype.kind in "biuf" for dtype in table.dtypes)
            points = table.to_numpy(float, na_value=np.nan) if is_numeric else table.values.tolist()
        try:
            matrix = np.atleast_2d(np.asarray(points))
        except ValueError:
            raise ValueError(f"every point of {self} must have {self.n} values.") from None
        if matrix.ndim != 2 or matrix.shape[1] != self.n:
            raise ValueError(
                f"a point of {self} has {self.n} values, but got shape {np.asarray(points).shape}."
            )
        if matrix.dtype.kind not in "biuf":
            raise TypeError(f"points of {self} hold numbers, not {matrix.dtype.name} values.")
        return matrix

    def _require_inside(self, matrix: np.ndarray, inside: np.ndarray) -> None:
        if not inside.all():
            row, column = np.argwhere(~inside)[0]
            raise ValueError(f"value {matrix[row, column]} at position {column} is outside {self}.")


class Categories(_ArraySpace):
    """Unordered choices: variable i takes the values 0 to `sizes[i] - 1`.

    sizes: each variable's number of states, at most 1,000.

    Returns a space whose points are 1-D arrays of `int64`.

    >>> Categories([3, 3, 5]).encode([2, 0, 4]).tolist()
    [[2, 0, 4]]
    """

    dtype = np.int16

    def __init__(self, sizes: Sequence[int] | np.ndarray) -> None:
        if np.ndim(sizes) != 1:
            raise TypeError("Categories takes a list with each variable's number of states.")
        self.n = whole_number("the number of variables", len(sizes), most=MAX_VARIABLES)
        for size in set(sizes):
            whole_number("a variable's number of states", size, most=MAX_STATES)
        self.sizes = np.array(sizes, dtype=np.int64)
        self.kind = "bits" if (self.sizes == 2).all() else "categories"
        self.names = range(self.n)

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        if self.kind == "bits":
            octets = rng.integers(256, size=(count, -(-self.n // 8)), dtype=np.uint8)
            return np.unpackbits(octets, axis=1, count=self.n).astype(np.int16)
        return rng.integers(self.sizes, size=(count, self.n), dtype=np.int16)

    def encode(self, points: PointsLike) -> Rows:
        matrix = self._matrix(points)
        inside = (matrix >= 0) & (matrix < self.sizes)
        if matrix.dtype.kind == "f":
            inside &= matrix == np.floor(matrix)
        self._require_inside(matrix, inside)
        return matrix.astype(np.int16, order="C")

    def decode(self, rows: Rows) -> np.ndarray:
        # Wide and signed, so that 2 * x - 1 and x @ x cannot overflow.
        return rows.astype(np.int64)

    def describe(self) -> Description:
        if self.kind == "bits":
            return {"type": "bits", "n": self.n}
        return {"type": "categories", "sizes": self.sizes.tolist()}

    def __repr__(self) -> str:
        if self.kind == "bits":
            return f"Bits({self.n})"
        return f"Categories({np.array2string(self.sizes, separator=', ', threshold=12)})"


class Bits(Categories):
    """`n` variables that are each 0 or 1.

    n: the number of bits, at most a million.

    Returns a space whose points are 1-D arrays of `int64`.

    >>> import eda
    >>> eda.maximize(sum, Bits(5), budget=32, seed=0).x.tolist()
    [1, 1, 1, 1, 1]
    """

    def __init__(self, n: int) -> None:
        super().__init__([2] * whole_number("the number of bits", n, most=MAX_VARIABLES))


class Reals(_ArraySpace):
    """Real variables in a box.

    n:         how many, at most a million.
    low, high: the bounds, both included: one number for all, or one for each.

    Returns a space whose points are 1-D arrays of floats.

    >>> Reals(2, low=0, high=[1, 10]).encode([0.5, 7]).tolist()
    [[0.5, 7.0]]
    """

    kind = "reals"

    def __init__(self, n: int, low: ArrayLike, high: ArrayLike) -> None:
        self.n = whole_number("the number of variables", n, most=MAX_VARIABLES)
        self.names = range(self.n)
        self.sizes = np.full(self.n, np.inf)
        self.low, self.high = self._bound("low", low), self._bound("high", high)
        for i in np.flatnonzero(self.low >= self.high)[:1]:
            raise ValueError(
                f"low must be below high, but variable {i} has low={self.low[i]:g} "
                f"and high={self.high[i]:g}. To fix a variable, use a Space with Real(x, x)."
            )

    def _bound(self, name: str, bound: ArrayLike) -> np.ndarray:
        values = np.asarray(bound, dtype=float)
        if values.shape not in ((), (self.n,)):
            raise ValueError(f"{name} must be one number or {self.n}, not shape {values.shape}.")
        if not (np.abs(values) <= 1e150).all():
            raise ValueError(f"{name} must be finite, and at most 1e150 in size.")
        return np.full(self.n, values)

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        return rng.uniform(self.low, self.high, size=(count, self.n))

    def encode(self, points: PointsLike) -> Rows:
        matrix = self._matrix(points)
        self._require_inside(matrix, (matrix >= self.low) & (matrix <= self.high))
        return matrix.astype(np.float64, order="C")

    def decode(self, rows: Rows) -> np.ndarray:
        return rows.astype(np.float64)

    def describe(self) -> Description:
        return {"type": "reals", "low": self.low.tolist(), "high": self.high.tolist()}

    def __repr__(self) -> str:
        if np.ptp(self.low) == np.ptp(self.high) == 0:
            return f"Reals({self.n}, {self.low[0]:g}, {self.high[0]:g})"
        return f"Reals({self.n}, with bounds for each)"
