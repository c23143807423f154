"""Discrete points as Python integers, on which copying a group of variables is three operations."""

from collections.abc import Generator, Sequence
from math import log, prod
from typing import TypeVar

import numpy as np

from problems.spaces.arrays import Categories

_Returned = TypeVar("_Returned")
#: A line of search: it yields one point at a time and is sent its score, higher being better.
Moves = Generator[int, float, _Returned]

#: Scores at or below this stand for infeasible or failed points, and are only fit to compare.
UNUSABLE = -1e300


def score_of(value: float, violation: float) -> float:
    """One number by which feasible beats infeasible, and a smaller violation a larger one."""
    if violation:
        return UNUSABLE * (750 + log(min(violation, 1e308)))
    return min(max(value, UNUSABLE), -UNUSABLE)


def violation_of(scores: np.ndarray) -> np.ndarray:
    """The violations behind scores, to about twelve digits: 0 if feasible, inf if failed."""
    logs = np.maximum(scores / UNUSABLE, 0) - 750
    return np.where(logs > 700, np.inf, np.exp(np.minimum(logs, 700)) * (scores < UNUSABLE))


class Codec:
    """Variable i takes the `width` bits from `i * width` up."""

    def __init__(self, space: Categories) -> None:
        self.space, self.n, self.sizes = space, space.n, space.sizes.tolist()
        self.is_binary = space.kind == "bits"
        self.width = 1 if self.is_binary else 16
        self.field = (1 << self.width) - 1
        self.length = -(-self.n * self.width // 8)
        self.everything = (1 << self.n * self.width) - 1
        # No run can exhaust a larger space, so the exact count does not matter.
        self.count = prod([size for size in self.sizes if size > 1][:64])

    def pack(self, row: np.ndarray) -> int:
        stored = np.packbits(row, bitorder="little") if self.is_binary else row.astype("<i2")
        return int.from_bytes(stored.tobytes(), "little")

    def rows(self, points: Sequence[int]) -> np.ndarray:
        stored = b"".join([point.to_bytes(self.length, "little") for point in points])
        if not self.is_binary:
            return np.frombuffer(stored, "<i2").reshape(-1, self.n)
        bits = _BITS_OF_BYTE.take(np.frombuffer(stored, np.uint8), 0)
        return np.ndarray((len(points), self.n), np.int16, bits, 0, (16 * self.length, 2))

    def key(self, point: int) -> int:
        """What to remember a point by: itself, or a 64-bit digest if it is long."""
        return point if self.length <= 16 else hash(point.to_bytes(self.length, "little"))

    def mask(self, variable: int) -> int:
        return self.field << variable * self.width

    def numbered(self, number: int) -> int:
        """The point at this place in an enumeration of the space."""
        point = 0
        for variable, size in enumerate(self.sizes):
            number, state = divmod(number, size)
            point |= state << variable * self.width
        return point

    def shifted(self, point: int, variable: int, step: int) -> int:
        """The point with one variable moved `step` states on, wrapping round."""
        if self.is_binary:
            return point ^ (1 << variable)
        state = (point >> variable * 16) & self.field
        return point ^ ((state ^ (state + step) % self.sizes[variable]) << variable * 16)


_BITS_OF_BYTE = ((np.arange(256)[:, None] >> np.arange(8)) & 1).astype(np.int16)
