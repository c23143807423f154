"""The allowed points of a space at which some columns have given codes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from problems.spaces.base import SearchSpace
from problems.spaces.types import Mask, Row, Rows

#: Under rules, a space of up to this many points is searched for the slice's.
_MOST_LISTED = 200_000
#: Pinning and repairing take turns this often at most, which meets a linear limit to rounding.
_MOST_TURNS = 80


class Slice:
    """`pins` has a code for each pinned column. It does not count where the column is inactive."""

    def __init__(self, space: SearchSpace, pins: Mapping[int, float] | None = None) -> None:
        self.space, self.pins = space, dict(pins or {})
        self.columns = np.array(list(self.pins), dtype=np.intp)
        self._codes = np.array(list(self.pins.values()), dtype=space.dtype)

    def through(self, row: Row, columns: np.ndarray) -> Slice:
        """The part of it that has these columns as in `row`."""
        return Slice(self.space, dict(zip(columns.tolist(), row[columns], strict=True)) | self.pins)

    def holds(self, rows: Rows) -> Mask:
        return (self.pinned(rows) == rows).all(axis=1) & self.space.allowed(rows)

    def pinned(self, rows: Rows) -> Rows:
        """Allowed or not."""
        if not self.pins:
            return rows
        rows = rows.copy()
        rows[:, self.columns] = self._codes
        return self.space.canonical(rows)

    def near(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """For allowed rows, points of the slice near them. A row that has none is left out."""
        if not (self.pins and len(rows)):
            return rows
        space, rows = self.space, self.pinned(rows)
        is_good, gaps = space.allowed(rows), np.full(len(rows), np.inf)
        open_ = np.flatnonzero(~is_good)
        for _ in range(_MOST_TURNS if self.listed is None else 0):
            if not len(open_):
                break
            repaired = space.repair(rows[open_], rng)
            rows[open_] = self.pinned(repaired)
            is_good[open_] = space.allowed(rows[open_])
            before, gaps[open_] = gaps[open_], np.abs(repaired - rows[open_]).sum(axis=1)
            open_ = open_[~is_good[open_] & (gaps[open_] < 0.9 * before)]
        return rows[is_good]

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        """Up to `count`."""
        if self.pins and self.listed is not None:
            return rng.permutation(self.listed)[:count]
        return self.near(self.space.sample(count, rng), rng)

    def every_row(self, most: int) -> Rows | None:
        """All its points, if there are at most so many and they can be listed."""
        rows = self.listed if self.pins else None
        if rows is None and (rows := self.space.every_row(most)) is not None and self.pins:
            rows = rows[self.holds(rows)]
        return None if rows is None or len(rows) > most else rows

    @cached_property
    def listed(self) -> Rows | None:
        rows = None if self.space.is_plain else self.space.every_row(_MOST_LISTED)
        return None if rows is None else rows[self.holds(rows)]
