"""Rows as Python integers, and outcomes as single numbers.

An integer is compact and hashable, and copying a group of variables is three operations on it.
"""

from collections.abc import Sequence
from functools import cached_property
from math import inf, log

import numpy as np

from problems.spaces.arrays import Categories
from problems.spaces.base import SearchSpace
from problems.spaces.types import Mask, Row, Rows

#: Scores at or below this stand for infeasible or failed points, and are only fit to compare.
UNUSABLE = -1e300


def score_of(value: float, violation: float) -> float:
    """One number by which feasible beats infeasible, and a smaller violation a larger one."""
    if violation:
        return UNUSABLE * (750 + log(min(violation, 1e308)))
    return min(max(value, UNUSABLE), -UNUSABLE)


FAILED = score_of(-inf, inf)


def single_columns(space: SearchSpace) -> Mask:
    """For each column, whether it is a variable of its own, not part of a subset or an ordering."""
    is_single = np.ones(space.n, dtype=bool)
    for span, _ in space.groups:
        is_single[span] = False
    return is_single


class Codec:
    """Variable i takes the `width` bits from `i * width` up."""

    def __init__(self, space: SearchSpace) -> None:
        self.n, dtype = space.n, np.dtype(space.dtype)
        #: Each variable's number of states; empty unless the space is bits or categories.
        self.sizes: list[int] = space.sizes.tolist() if isinstance(space, Categories) else []
        self.is_binary = space.kind == "bits"
        self.width = 1 if self.is_binary else 8 * dtype.itemsize
        self.field = (1 << self.width) - 1
        self.length = -(-self.n * self.width // 8)
        self._stored = dtype.newbyteorder("<")

    @cached_property
    def changes(self) -> list[tuple[int, int]]:
        """Every change of a single variable, as (variable, step)."""
        return [(i, step) for i, size in enumerate(self.sizes) for step in range(1, size)]

    def pack(self, row: Row) -> int:
        return self.points(row[None])[0]

    def points(self, rows: Rows) -> list[int]:
        if self.is_binary:
            stored = np.packbits(rows != 0, axis=1, bitorder="little").tobytes()
        else:  # adding 0 turns -0.0 into 0.0
            stored = (rows + 0).astype(self._stored, copy=False).tobytes()
        length = self.length
        return [
            int.from_bytes(stored[at : at + length], "little")
            for at in range(0, len(stored), length)
        ]

    def rows(self, points: Sequence[int]) -> Rows:
        if len(points) == 1:
            stored = points[0].to_bytes(self.length, "little")
        else:
            stored = b"".join([point.to_bytes(self.length, "little") for point in points])
        if not self.is_binary:
            return np.frombuffer(bytearray(stored), self._stored).reshape(-1, self.n)
        bits = _BITS_OF_BYTE.take(np.frombuffer(stored, np.uint8), 0)
        return np.ndarray((len(points), self.n), np.int16, bits, 0, (16 * self.length, 2))

    def row(self, point: int) -> Row:
        return self.rows([point])[0]

    def key(self, point: int) -> int:
        """What to look a point up by: itself, or a 64-bit digest if it is long."""
        return point if self.length <= 16 else hash(point.to_bytes(self.length, "little"))

    def mask(self, variable: int) -> int:
        return self.field << variable * self.width

    def shifted(self, point: int, variable: int, step: int) -> int:
        """The point with one variable moved `step` states on, wrapping round."""
        if self.is_binary:
            return point ^ (1 << variable)
        place = variable * self.width
        state = (point >> place) & self.field
        return point ^ ((state ^ (state + step) % self.sizes[variable]) << place)


_BITS_OF_BYTE = ((np.arange(256)[:, None] >> np.arange(8)) & 1).astype(np.int16)
