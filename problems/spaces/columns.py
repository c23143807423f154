"""The columns of a space's rows: the codes that each holds, and where they lie."""

from __future__ import annotations

from functools import cached_property
from math import inf

import numpy as np
from numpy.typing import DTypeLike

from problems.spaces.descriptors import Descriptors
from problems.spaces.features import Part, usual_table
from problems.spaces.types import Mask, Rows

#: Places that differ by less than this are one, so that rounding cannot make a point look new.
_GRAIN = 2.0**-40
#: The share of what tells choices apart that their descriptors are expected to hold.
_DESCRIBED = 0.6


class Columns:
    """What moves need of a space. Each of `n` columns has `sizes` codes, of type `dtype`."""

    n: int
    sizes: np.ndarray
    dtype: DTypeLike = np.float64

    @cached_property
    def low(self) -> np.ndarray:
        """Each column's least code."""
        return np.zeros(self.n)

    @cached_property
    def high(self) -> np.ndarray:
        """Each column's greatest code."""
        return self.sizes - 1.0

    @cached_property
    def is_ordered(self) -> Mask:
        """For each column, whether near places can be expected to behave alike."""
        return self.sizes == inf

    @cached_property
    def free(self) -> np.ndarray:
        """The columns that have more than one code."""
        return np.flatnonzero(self.sizes > 1)

    def active(self, rows: Rows) -> Mask:
        """For each code, whether its variable is part of that point."""
        return np.ones(rows.shape, dtype=bool)

    def feature_table(self, column: int) -> np.ndarray | None:
        """A row of coordinates for each code; None if the column's place is its one coordinate."""
        return usual_table(float(self.sizes[column]), bool(self.is_ordered[column]))

    def descriptors(self, column: int) -> Descriptors | None:
        """What is known of the column's choices, if anything."""
        return None

    def feature_parts(self, column: int) -> list[Part]:
        """Its feature table, and those that its descriptors give; none if it has no table."""
        if (table := self.feature_table(column)) is None:
            return []
        if not (descriptors := self.descriptors(column)):
            return [Part(table)]
        described = [part._replace(share=_DESCRIBED * part.share) for part in descriptors.parts]
        return [Part(table, 1 - _DESCRIBED), *described]

    def to_unit(self, rows: Rows) -> np.ndarray:
        """Each code's place from 0 to 1 on its variable's own scale: features for a kernel."""
        start, width = self._scale
        return (rows - start) / width

    def from_unit(self, places: np.ndarray) -> Rows:
        """The canonical rows at these places, allowed or not."""
        return self.codes_at(places)

    def codes_at(self, places: np.ndarray) -> Rows:
        """Each column's code at its place, whatever the other columns hold."""
        start, width = self._scale
        places = np.round(places / _GRAIN) * _GRAIN
        codes = np.where(self.sizes < inf, np.floor(places * width), start + places * width)
        codes = np.where(places < 1, np.clip(codes, self.low, self.high), self.high)
        return codes.astype(self.dtype)

    def distance(self, these: Rows, those: Rows) -> np.ndarray:
        """A matrix: the gaps between ordered places, plus 1 for each other column that differs."""
        from scipy.spatial.distance import cdist

        a, b, ordered = self.to_unit(these), self.to_unit(those), self.is_ordered
        gaps = cdist(a[:, ordered], b[:, ordered], "cityblock")
        if not ordered.all():
            gaps += (~ordered).sum() * cdist(a[:, ~ordered], b[:, ~ordered], "hamming")
        return gaps

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The code at place 0, and the width. A whole code is the middle of its cell."""
        is_whole = self.sizes < inf
        return self.low - 0.5 * is_whole, self.high - self.low + is_whole
