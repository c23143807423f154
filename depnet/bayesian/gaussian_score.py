"""The BIC of a Gaussian Bayesian network, from the correlation matrix alone."""

from math import log, pi

import numpy as np

from depnet.arrays.kernels import kernel
from depnet.bayesian.search import FamilyScore
from depnet.gaussian import RIDGE, Moments


class GaussianBIC(FamilyScore):
    """The score of pgmpy's BICGauss, which instead fits a regression to the rows per family."""

    def __init__(self, moments: Moments) -> None:
        super().__init__(moments.deviation > 0)
        self._moments = moments

    def _local_score(self, variable: int, parents: tuple[int, ...]) -> float:
        moments, rows = self._moments, self._moments.count
        family = [variable, *parents]
        share = 1 / np.linalg.inv(moments.correlation[np.ix_(family, family)])[0, 0]
        log_variance = log(max(share, RIDGE)) + 2 * log(moments.deviation[variable])
        return -rows / 2 * (log(2 * pi) + log_variance + 1) - (len(parents) + 2) / 2 * log(rows)

    def toggle_gains(self, child: int, parents: np.ndarray) -> np.ndarray:
        return _toggle_gains(self._moments.correlation, self._moments.count, child, parents)


@kernel
def _toggle_gains(
    correlation: np.ndarray, rows: int, child: int, parents: np.ndarray
) -> np.ndarray:
    """By Gauss-Jordan elimination on the rows of the parents and the child."""
    n, k = len(correlation), len(parents)
    reduced, variance, inverse = np.empty((k + 1, n)), np.empty(n), np.eye(k)
    for j in range(n):
        variance[j] = correlation[j, j]
        for a in range(k + 1):
            reduced[a, j] = correlation[parents[a] if a < k else child, j]
    for a in range(k):
        pivot = max(reduced[a, parents[a]], RIDGE)
        for j in range(n):
            variance[j] -= reduced[a, j] ** 2 / pivot
            reduced[a, j] /= pivot
        for j in range(k):
            inverse[a, j] /= pivot
        for b in range(k + 1):
            factor = reduced[b, parents[a]] if b != a else 0.0
            for j in range(n):
                reduced[b, j] -= factor * reduced[a, j]
            for j in range(k if b < k else 0):
                inverse[b, j] -= factor * inverse[a, j]
    # Now row k is the child's covariance given the parents, and column `child` has its weights.
    now, cost = max(variance[child], RIDGE), log(rows) / 2
    gains = np.full(n, -np.inf)
    for j in range(n):
        if variance[j] > 100 * RIDGE and now > 100 * RIDGE and k < rows - 2:
            after = max(now - reduced[k, j] ** 2 / variance[j], RIDGE)
            gains[j] = rows / 2 * log(now / after) - cost
    for a in range(k):
        after = now + reduced[a, child] ** 2 / max(inverse[a, a], 1.0)
        gains[parents[a]] = rows / 2 * log(now / after) + cost
    return gains
