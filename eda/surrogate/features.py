"""Points as the arrays that kernels compare, so that comparing is a matrix product."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

import numpy as np

from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

#: The sizes of a continuous column's basis functions: a slope, a bend and two waves.
_BASIS_SIZES = (0.6, 0.6, 0.15, 0.1)


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each point. Each coordinate and each basis function belongs to one column.

    rows:        the points as the space codes them.
    coordinates: squared distances between these say how unlike two points are: up to 1 a column.
    basis:       functions of single columns, of which an additive model is a sum.
    """

    rows: Rows
    coordinates: np.ndarray
    basis: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray | slice) -> Features:
        return Features(self.rows[chosen], self.coordinates[chosen], self.basis[chosen])


class Encoder:
    """Gathers the features that a space's variables give, for any mix of codes, allowed or not.

    Features have mean 0 over a column's values, and are 0 where the column is inactive.

    columns:    those that are encoded: first the ones with a feature table, then the `continuous`.
                One with descriptors is there once for each of its tables, which have `shares`
                of it, and of which all but the first `is_described`.
    fine:       the continuous columns that can be moved alone, which a permutation's cannot.
    low, width: for each of the space's columns, the window of places that the features span.
    coordinate_owners, basis_owners: the column of each feature, as an index of `columns`.
    """

    def __init__(self, space: SearchSpace, columns: np.ndarray | None = None) -> None:
        self.space, columns = space, space.free if columns is None else columns
        given = [space.feature_parts(column) for column in columns.tolist()]
        counts, parts = np.array(list(map(len, given)), dtype=int), list(chain(*given))
        self._tabled, self.continuous = columns.repeat(counts), columns[counts == 0]
        self.columns = np.append(self._tabled, self.continuous)
        self.shares, self.is_described = (
            np.ones(len(self.columns)),
            np.zeros(len(self.columns), bool),
        )
        self.shares[: len(parts)] = [part.share for part in parts]
        self.is_described[: len(parts)] = [part.is_described for part in parts]
        grouped = [column for span, _ in space.groups for column in range(span.start, span.stop)]
        self.fine = np.setdiff1d(self.continuous, grouped)
        self.low, self.width = np.zeros(space.n), np.ones(space.n)

        # All tables in one flat array, a feature after another, for a single lookup.
        tables = [part.table - part.table.mean(axis=0) for part in parts]
        self._lengths, widths = np.array([t.shape for t in tables], dtype=int).reshape(-1, 2).T
        self._flat = np.concatenate([np.empty(0), *(table.T.ravel() for table in tables)])
        self._owners = np.repeat(np.arange(len(tables)), widths)
        self._starts = np.cumsum(self._lengths[self._owners]) - self._lengths[self._owners]
        others = np.arange(len(tables), len(self.columns))
        self.coordinate_owners = np.append(self._owners, others)
        self.basis_owners = np.append(self._owners, np.tile(others, len(_BASIS_SIZES)))

        #: How many of the columns a point usually has active.
        self.usually_active = float(max(len(columns), 1))
        if not space.is_plain:
            is_active = space.active(space.sample(64, np.random.default_rng(0)))
            self.usually_active = max(is_active[:, columns].sum(axis=1).mean(), 1.0)

    def __call__(self, rows: Rows, places: np.ndarray | None = None) -> Features:
        """`places` stand in for `space.to_unit(rows)`, and may lie between a column's codes."""
        codes = rows[:, self._tabled].astype(np.intp) % self._lengths
        coordinates = basis = self._flat.take(codes[:, self._owners] + self._starts)
        if len(at := self.continuous):
            places = self.space.to_unit(rows) if places is None else places
            centred = (places[:, at] - self.low[at]) / self.width[at] - 0.5
            basis = np.hstack([coordinates, *_basis(2 * centred)])
            coordinates = np.hstack([coordinates, centred])
        X = Features(rows, coordinates, basis)
        return X if self.space.is_plain else self.masked(X, self.space.active(rows))

    def masked(self, X: Features, is_kept: np.ndarray) -> Features:
        """With zeros for the columns that are not kept, of which the features then say nothing."""
        if is_kept.all():
            return X
        coordinates = X.coordinates * is_kept[:, self.columns[self.coordinate_owners]]
        return Features(X.rows, coordinates, X.basis * is_kept[:, self.columns[self.basis_owners]])


def _basis(x: np.ndarray) -> list[np.ndarray]:
    """On -1 to 1. The first two make a bowl exactly."""
    # The waves are cos 3a and cos 4a, for an angle a from 0 to pi. One sine gives both, quickly.
    once = np.sin(-np.pi / 2 * x)
    twice = 2 * once * once - 1
    functions = x, 1.5 * x * x - 0.5, once * (2 * twice - 1), 2 * twice * twice - 1
    return [size * function for size, function in zip(_BASIS_SIZES, functions, strict=True)]
