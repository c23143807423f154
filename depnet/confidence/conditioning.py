"""The covariances of all features with some columns regressed out.

A stepwise search asks for one set of columns after another, each a column more or less than the
last. So one Cholesky factor is kept, and grown a column at a time.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from depnet.confidence.features import Features

_RIDGE = 1e-7


class Left(NamedTuple):
    """What the given columns leave of a child's features and of each offered column's."""

    fixed: np.ndarray  # the features of the given columns
    root: np.ndarray  # whitens those
    explained: np.ndarray  # covariances of the whitened with all features
    child: np.ndarray  # (its features, its features)
    across: np.ndarray  # (offered, features, the child's features)
    own: np.ndarray  # (offered, features, features)


class Conditioner:
    """Every column's features are padded with zeros to one width, so that all go at once."""

    def __init__(self, features: Features) -> None:
        self.features, self.widths = features, np.diff(features.starts)
        self._is_real = np.arange(self.widths.max()) < self.widths[:, None]
        self._padded = (features.starts[:-1, None] + np.arange(self.widths.max())) * self._is_real
        self._whole = features.covariance[self._padded[:, :, None], self._padded[:, None]]
        self._whole *= self._is_real[:, :, None] & self._is_real[:, None]
        self._forget()

    def left(self, child: int, given: list[int], offered: np.ndarray) -> Left:
        if len(spare := [i for i in self._held if i not in given]) > 1:
            self._forget()
            spare = []
        if more := [i for i in given if i not in self._held]:
            self._hold(more)
        features, width = self.features, self.widths[offered].max()
        response, fixed = features.response(child), features.of(*self._held)
        root, explained, own = self._root, self._explained, self._own[offered, :width, :width]
        of_child = explained[:, response]
        if spare:  # put back what only that column explains
            is_spare = features.owners[fixed] == spare[0]
            only = np.linalg.qr(root[:, is_spare])[0]
            fixed, root = fixed[~is_spare], root[:, ~is_spare]
            root, of_child = (each - only @ (only.T @ each) for each in (root, of_child))
            parts = self._by_column(only.T @ explained, offered, width)
            own += parts @ parts.swapaxes(1, 2)
        rows = features.covariance[response] - of_child.T @ explained
        across = self._by_column(rows, offered, width)
        return Left(fixed, root, explained, rows[:, response], across, own)

    def _by_column(self, rows: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
        """From (rows, all features) to (columns, features, rows)."""
        return rows.T[self._padded[columns, :width]] * self._is_real[columns, :width, None]

    def _forget(self) -> None:
        self._held: list[int] = []
        self._root, self._explained = np.empty((0, 0)), self.features.covariance[:0]
        self._own = self._whole

    def _hold(self, more: list[int]) -> None:
        new, before = self.features.of(*more), len(self._root)
        shared = self._explained[:, new].T
        rows = self.features.covariance[new] - shared @ self._explained
        root = np.zeros((before + len(new),) * 2)
        root[:before, :before] = self._root
        root[before:, before:] = corner = inverse_root(rows[:, new])
        root[before:, :before] = -corner @ (shared @ self._root)
        rows = corner @ rows
        parts = self._by_column(rows, np.arange(len(self.widths)), self.widths.max())
        self._held += more
        self._root, self._explained = root, np.vstack([self._explained, rows])
        self._own = self._own - parts @ parts.swapaxes(1, 2)


def inverse_root(covariance: np.ndarray) -> np.ndarray:
    """What whitens some features, which may repeat each other."""
    ridged = covariance + _RIDGE * np.eye(len(covariance))
    return dtrtri(np.linalg.cholesky(ridged), lower=True)[0] if len(ridged) else ridged
