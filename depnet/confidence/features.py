"""Each column as a few uncorrelated features, and the covariances of all those."""

import numpy as np
from scipy.special import ndtri

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.confidence.columns import Columns

#: The share of its variance below which a feature counts as explained.
EXPLAINED = 1e-4
_MOST_LABELS, _ROWS_A_LABEL = 32, 8
_MOST_KNOTS, _ROWS_A_KNOT = 4, 150
_LEAST_SWEEPS, _MOST_SWEEPS = 3, 20


class Features:
    """A label has its indicators. An ordered column has its normal scores, which are its trend, and
    then what a curve needs besides.

    `values` is (features, rows), with a draw in each gap. `covariance` allows for the gaps.
    """

    def __init__(self, columns: Columns) -> None:
        own = [_features(columns, i) for i in range(len(columns.codes))]
        self.starts = starts_of(np.array([len(features) for features in own]))
        self.owners = np.repeat(np.arange(len(own)), np.diff(self.starts))
        self.values, self.weights = np.vstack(own), columns.weights
        self.known = columns.codes != MISSING
        self.rows = (self.known * self.weights) @ self.known.T  # that have each pair of columns
        self.is_ordered = np.array([values is not None for values in columns.values])
        self.covariance = self._covariance() if self.known.all() else self._fill_gaps()
        self.values = self.values.astype(np.float32)

    def of(self, *columns: int) -> np.ndarray:
        """The positions of some columns' features."""
        return np.array([at for i in columns for at in range(*self.starts[i : i + 2])], np.intp)

    def response(self, i: int) -> np.ndarray:
        """The features by which a column is predicted."""
        return self.of(i)[: 1 if self.is_ordered[i] else None]

    def whole_rows(self, *columns: int) -> np.ndarray:
        return np.flatnonzero(self.known[list(columns)].all(axis=0))

    def _covariance(self) -> np.ndarray:
        shares = self.weights / self.weights.sum()
        self.values -= (self.values @ shares)[:, None]
        scaled = self.values * np.sqrt(shares)
        return scaled @ scaled.T

    def _fill_gaps(self) -> np.ndarray:
        """Stochastic EM (Celeux and Diebolt 1985). Filling a gap with the mean would leave the
        columns on either side of it looking linked."""
        rng, total = np.random.default_rng(0), 0
        gaps = {i: np.flatnonzero(~known) for i, known in enumerate(self.known) if not known.all()}
        # A prior of independence, which matters only with few rows for each feature.
        ridge = EXPLAINED + (len(self.values) / self.rows.diagonal().mean()) ** 3
        sweeps = min(round(_LEAST_SWEEPS / self.known.mean(axis=1).min() ** 2), _MOST_SWEEPS)
        for sweep in range(3 * sweeps):
            covariance = self._covariance()
            total += covariance * (sweep >= sweeps)
            precision = np.linalg.inv(covariance + ridge * np.eye(len(covariance)))
            for i, rows in gaps.items():
                own = slice(*self.starts[i : i + 2])
                spread = np.linalg.inv(precision[own, own])
                noise = np.linalg.cholesky(spread) @ rng.normal(size=(len(spread), len(rows)))
                self.values[own, rows] += noise - spread @ precision[own] @ self.values[:, rows]
        return (total + self._covariance()) / (2 * sweeps + 1)


def _features(columns: Columns, i: int) -> np.ndarray:
    """(features, rows): orthonormal, and 0 in a gap."""
    counts, values = columns.counts(i), columns.values[i]
    if values is None:
        groups = columns.groups(i, int(np.clip(counts.sum() / _ROWS_A_LABEL, 3, _MOST_LABELS)))
        raw = list(groups == np.arange(groups.max())[:, None])
    else:
        quantiles = columns.quantiles(i)
        scores, finite = ndtri(quantiles), values[np.isfinite(values)]
        plain = values.clip(finite.min(initial=0), finite.max(initial=0))
        knots = np.linspace(0, 1, min(int(counts.sum() / _ROWS_A_KNOT), _MOST_KNOTS) + 2)[1:-1]
        raw = [scores, scores**2, plain / abs(plain).max(initial=1e-300)]
        raw += [(scores - ndtri(knot)).clip(0) for knot in knots]
    shares, basis = counts / counts.sum(), [np.ones(len(counts))]
    for feature in raw:
        left = feature - feature @ shares
        whole = left**2 @ shares
        left = left - np.array(basis).T @ (np.array(basis) @ (left * shares))
        if left**2 @ shares > EXPLAINED * whole:
            basis.append(left / np.sqrt(left**2 @ shares))
    return np.column_stack([basis, np.zeros(len(basis))])[1:, columns.codes[i]]
