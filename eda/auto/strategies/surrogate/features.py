"""Points as the coordinates that the kernel compares, so that comparing is a matrix product."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eda.auto.strategies.surrogate import tuning
from problems.spaces.base import SearchSpace


class Features(NamedTuple):
    """Two sets of coordinates, a row for each point. Each coordinate belongs to one column.

    places: squared distances between these say how unlike two points are: up to 1 for a column.
    shapes: functions of single columns, of which the additive part is a sum.
    """

    places: np.ndarray
    shapes: np.ndarray

    def first(self, count: int) -> Features:
        return Features(self.places[:count], self.shapes[:count])


class Encoder:
    """Turns a space's unit places into `Features`.

    A column with many ordered values is *fine*: it is seen through a window, by default its range.
    An inactive column lies at the middle of its values, and adds nothing to the additive part.
    """

    def __init__(self, space: SearchSpace) -> None:
        is_fine = space.is_ordered & (space.sizes > tuning.MOST_COARSE_VALUES)
        self.fine = np.flatnonzero(is_fine)
        self._coarse = np.setdiff1d(space.free, self.fine)
        self._counts = space.sizes[self._coarse]
        self._sizes = np.minimum(self._counts, tuning.MOST_STATES).astype(np.int64)
        self.low, self.width = np.zeros(len(self.fine)), np.ones(len(self.fine))
        #: How many columns there are to weigh: the coarse ones, and then the fine.
        self.columns = len(self._coarse) + len(self.fine)
        #: How many of them a point usually has active.
        self.active_columns = float(self.columns)
        if not space.is_plain:
            is_active = space.active(space.sample(64, np.random.default_rng(0)))
            self.active_columns = max(is_active[:, space.free].sum(axis=1).mean(), 1.0)

        is_ordered = space.is_ordered[self._coarse] & (self._sizes > 2)
        # A coarse coordinate is 1 where its column's code lies in a range, and otherwise 0.
        ranges = [
            (column, *each)
            for column, size in enumerate(self._sizes.tolist())
            for each in _ranges(size, is_ordered[column])
        ]
        owners, self._firsts, self._lasts, self._heights = np.reshape(ranges, (-1, 4)).T
        self._owners = owners.astype(np.int64)
        self._sloped = np.flatnonzero(is_ordered)
        shares = (self._lasts - self._firsts + 1) / self._sizes[self._owners]
        halfway = np.full(len(self._sloped), np.sqrt(1 - tuning.ROUGH_SHARE) / 2)
        self._middle = np.append(shares * self._heights, halfway)
        coarse, fine = [self._owners, self._sloped], np.arange(len(self._coarse), self.columns)
        #: The column, from 0 to `columns`, of each coordinate.
        self.place_owners = np.concatenate([*coarse, fine])
        self.shape_owners = np.concatenate([*coarse, np.tile(fine, len(tuning.SHAPE_SIZES))])
        #: Each column's usual weight, relative to a choice's.
        self.usual_weights = np.append(
            np.where(is_ordered, tuning.ORDERED_WEIGHT, 1.0),
            np.full(len(self.fine), tuning.FINE_WEIGHT),
        )

    def __call__(self, units: np.ndarray, is_active: np.ndarray) -> Features:
        places, shapes = [], []
        if len(self._coarse):
            codes = (units[:, self._coarse] * self._counts).astype(np.int64) % self._sizes
            own = codes[:, self._owners]
            places.append(((own >= self._firsts) & (own <= self._lasts)) * self._heights)
            if len(self._sloped):
                sizes = self._sizes[self._sloped]
                slopes = (units[:, self._coarse[self._sloped]] * sizes - 0.5) / (sizes - 1)
                places.append(slopes * np.sqrt(1 - tuning.ROUGH_SHARE))
            shapes = [np.hstack(places) - self._middle]
        if len(self.fine):
            seen = (units[:, self.fine] - self.low) / self.width - 0.5
            places.append(seen)
            shapes += _shapes(2 * seen)
        features = Features(np.hstack(places), np.hstack(shapes))
        if not is_active.all():
            is_idle = ~is_active[:, np.append(self._coarse, self.fine)]
            middle = np.append(self._middle, np.zeros(len(self.fine)))
            np.copyto(features.places, middle, where=is_idle[:, self.place_owners])
            features.shapes[is_idle[:, self.shape_owners]] = 0
        return features


def _ranges(size: int, is_ordered: bool) -> list[tuple[int, int, float]]:
    """The first and last code and the height of each of a coarse column's coordinates."""
    if size == 2:
        return [(1, 1, 1.0)]
    if is_ordered:  # steps, whose squared distance grows evenly with the gap
        return [
            (code, size - 1, (tuning.ROUGH_SHARE / (size - 1)) ** 0.5) for code in range(1, size)
        ]
    return [(code, code, 0.5**0.5) for code in range(size)]


def _shapes(x: np.ndarray) -> list[np.ndarray]:
    """A slope, a bend and a few waves, from -1 to 1. The first two make a bowl exactly."""
    waves = [np.cos(k * np.pi / 2 * (x + 1)) for k in range(3, len(tuning.SHAPE_SIZES) + 1)]
    shapes = [x, 1.5 * x * x - 0.5, *waves]
    return [size * shape for size, shape in zip(tuning.SHAPE_SIZES, shapes, strict=True)]
