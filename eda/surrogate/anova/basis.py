"""The variables' features made orthonormal, so that variance is a sum of squared coefficients.

They have mean 0 over points drawn evenly from the space. Where a space has rules, each column keeps
the distribution that it has among the allowed points.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from eda.surrogate.features import Features
from problems.spaces.base import SearchSpace
from problems.spaces.features import joined
from problems.spaces.types import Rows

#: An ordered column's functions come in bands that end at these degrees: a slope and a bend, a
#: few more bends, and ripples. The first two bands take part in interactions.
BAND_ENDS = (2, 6, 32)
_POLYNOMIALS = 4  # and then cosines, which stay small at the ends of the range
_GRID = 840  # places on a scale; every count of levels up to 8 divides it
_SAMPLE = 2000  # points that stand for a space with rules
#: The largest working array, here and in explanations. More is done in chunks, or sampled.
MOST_CELLS = 4_000_000
_TIED = 0.2  # a squared correlation
_RAREST = 0.01  # of the weight is spread evenly, since stored points may break today's rules


class Curves:
    """The functions of an ordered column, from smooth to rough."""

    def __init__(self, places: np.ndarray, weights: np.ndarray, degree: int) -> None:
        self._degree = degree = min(degree, len(places) - 1)
        self._places = places if degree == len(places) - 1 else None
        raw = self._raw(places) * np.sqrt(weights)[:, None]
        self._mixing = np.linalg.pinv(np.linalg.qr(raw, mode="r"), rcond=1e-9)[:, 1:]
        degrees = np.arange(1.0, degree + 1)
        self.bands = np.searchsorted(BAND_ENDS, degrees)
        self.spectrum = degrees**-2

    def _raw(self, places: np.ndarray) -> np.ndarray:
        degree = self._degree
        smooth = np.polynomial.legendre.legvander(2 * places - 1, min(degree, _POLYNOMIALS))
        if self._places is not None:
            # By rank, because ripples over a few uneven levels would be nearly dependent.
            count = len(self._places)
            places = (np.interp(places, self._places, np.arange(count)) + 0.5) / count
        ripples = np.cos(np.pi * np.outer(places, np.arange(_POLYNOMIALS + 1, degree + 1)))
        return np.hstack([smooth, ripples])

    def __call__(self, places: np.ndarray) -> np.ndarray:
        return self._raw(places) @ self._mixing


class Contrasts:
    """The functions of an unordered column: the principal components of its feature table."""

    def __init__(self, table: np.ndarray, weights: np.ndarray) -> None:
        centred = table - weights @ table
        variances, directions = np.linalg.eigh(centred.T * weights @ centred)
        kept = variances > 1e-10 * variances[-1]
        self.spectrum = variances[kept]
        self._table = centred @ directions[:, kept] / np.sqrt(self.spectrum)
        self.bands = np.zeros(len(self.spectrum), dtype=int)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        return self._table[codes.astype(int) % len(self._table)]


@lru_cache(32)
def _even_curves(size: int, degree: int) -> Curves:
    return Curves((np.arange(size) + 0.5) / size, np.full(size, 1 / size), degree)


class OrthonormalBasis:
    """The functions of some `columns` of a space, side by side as *features*.

    Here columns are counted by their position in `columns`. For each feature, `owner` is its
    column, `bands` its band, and `spectrum` its prior variance relative to the others of its own.
    """

    def __init__(
        self, space: SearchSpace, columns: np.ndarray, degree: int = BAND_ENDS[-1]
    ) -> None:
        self.space, self.columns, self._degree = space, columns, degree
        self.functions = list(self._functions())
        widths = [len(own.spectrum) for own in self.functions]
        self.starts = np.cumsum([0, *widths])
        self.owner = np.repeat(np.arange(len(widths)), widths)
        self.bands = np.concatenate([own.bands for own in self.functions])
        spectra = [own.spectrum / own.spectrum.sum() for own in self.functions]
        self.spectrum = np.concatenate(spectra) * self.activity[self.owner]
        #: The features that take part in interactions.
        self.joint = np.flatnonzero(self.bands < 2)

    def __len__(self) -> int:
        return len(self.columns)

    def __call__(self, rows: Rows) -> Features:
        features = self.features(rows)
        return Features(rows, features, features)

    def span(self, column: int) -> slice:
        return slice(self.starts[column], self.starts[column + 1])

    def features(self, rows: Rows) -> np.ndarray:
        """Of shape (rows, features). Those of an inactive variable are 0."""
        places = self._places(rows)
        found = np.hstack([own(places[:, i]) for i, own in enumerate(self.functions)])
        if (self.activity < 1).any():
            scales = self.space.active(rows)[:, self.columns] / np.sqrt(self.activity)
            found *= scales[:, self.owner]
        return found

    def column_features(self, rows: Rows, column: int) -> np.ndarray:
        """Those of one column, at rows in which it is active."""
        return self.functions[column](self._places(rows)[:, column]) / self.activity[column] ** 0.5

    def _places(self, rows: Rows) -> np.ndarray:
        ordered = self.space.is_ordered[self.columns]
        codes = rows[:, self.columns]
        if not ordered.any():
            return codes
        return np.where(ordered, self.space.to_unit(rows)[:, self.columns], codes)

    @cached_property
    def reference(self) -> Rows:
        """Rows that stand for the whole space; for a plain one, a column at a time."""
        space = self.space
        if space.is_plain:
            grid = (np.arange(_GRID) + 0.5) / _GRID
            return space.from_unit(np.broadcast_to(grid[:, None], (_GRID, space.n)))
        count = max(100, min(_SAMPLE, MOST_CELLS // space.n))
        listed = space.every_row(count) if np.isfinite(space.count) else None
        # A list would count a branch by its points, and a draw counts it as one choice.
        if listed is not None and space.active(listed).all():
            return listed
        return space.sample(count, np.random.default_rng(0))

    @cached_property
    def active(self) -> np.ndarray:
        """For each row of `reference` and each column, whether it is part of the point."""
        if self.space.is_plain:
            return np.ones((1, len(self)), dtype=bool)
        return self.space.active(self.reference)[:, self.columns]

    @cached_property
    def activity(self) -> np.ndarray:
        return np.maximum(self.active.mean(axis=0), 1 / _SAMPLE)

    @cached_property
    def together(self) -> np.ndarray:
        """For each pair of columns, whether both vary among the points that have both."""
        if self.active.all():
            return np.ones((len(self),) * 2, dtype=bool)
        values = self.reference[:, self.columns].astype(float)
        varies = np.array([(values[on] != values[on][:1]).any(axis=0) for on in self.active.T])
        return (self.active.T.astype(np.float32) @ self.active > 0) & varies & varies.T

    @cached_property
    def ties(self) -> np.ndarray:
        """Pairs of columns that go together among the allowed points, the closest first."""
        if self.space.is_plain:
            return np.zeros((0, 2), dtype=int)
        features, owner = self.features(self.reference)[:, self.joint], self.owner[self.joint]
        starts, widths = np.searchsorted(owner, np.arange(len(self))), np.bincount(owner)
        # The sum of squared correlations between two columns' features, less what chance gives.
        squares = (features.T @ features / len(features)) ** 2
        shared = np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1)
        shared = np.triu(shared - np.outer(widths, widths) / len(features), 1)
        pairs = np.argwhere(shared > _TIED)
        return self.columns[pairs[np.argsort(-shared[*pairs.T], kind="stable")]]

    def _functions(self) -> Iterator[Curves | Contrasts]:
        space = self.space
        sizes, ordered = space.sizes[self.columns], space.is_ordered[self.columns]
        is_even = space.is_plain & (~ordered | (sizes == np.inf))
        places = np.empty((0, len(self))) if is_even.all() else self._places(self.reference)
        for i, size in enumerate(sizes):
            seen = places[:, i] if space.is_plain else places[self.active[:, i], i]
            if not ordered[i]:
                table = joined(space.feature_parts(self.columns[i]))
                codes = seen[: 0 if is_even[i] else None].astype(int) % len(table)
                counts = np.bincount(codes, minlength=len(table))
                weights = counts + (not counts.all()) * _RAREST * max(len(seen), 1) / len(table)
                yield Contrasts(table, weights / weights.sum())
                continue
            levels, counts = np.unique(seen, return_counts=True)
            if is_even[i] or len(levels) < 2:
                yield _even_curves(int(min(size, _GRID)), self._degree)
            else:
                yield Curves(levels, counts / counts.sum(), self._degree)
