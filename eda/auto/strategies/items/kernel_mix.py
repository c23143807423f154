"""A Gaussian process whose kernel is a weighted sum of given ones, plus a constant and noise."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

#: Of standardised values. No part may vanish, or it could never come back.
_CONSTANT, _LEAST_WEIGHT, _LEAST_NOISE = 10.0, 1e-4, 1e-5


class KernelMix:
    """Each `fit` moves the weights on from the last, towards the most likely ones."""

    def __init__(self) -> None:
        #: Each kernel's variance and then the noise's, in units of the values' variance.
        self.weights = np.empty(0)

    def fit(self, kernels: Sequence[np.ndarray], values: np.ndarray, steps: int) -> None:
        """`steps` is at least 1. The update is MacKay's fixed point, damped."""
        self.targets = (values - values.mean()) / (values.std() or 1)
        parts = np.array([*kernels, np.eye(len(values))]).reshape(len(kernels) + 1, -1)
        if not self.weights.size:
            self.weights = np.append(np.full(len(kernels), 1 / len(kernels)), 0.05)
        least = np.append(np.full(len(kernels), _LEAST_WEIGHT), _LEAST_NOISE)
        self._solve(parts)
        for _ in range(steps):
            shown = parts @ np.outer(self.duals, self.duals).ravel()
            expected = parts @ self.inverse.ravel()
            # A quarter of an observation says that each weight is right as it is.
            doubt = 0.25 / self.weights
            ratio = (np.maximum(shown, 0) + doubt) / (np.maximum(expected, 0) + doubt)
            self.weights = np.clip(self.weights * np.clip(ratio, 0.2, 3) ** 0.8, least, 1e3)
            self._solve(parts)

    def covariance(self, kernels: Sequence[np.ndarray]) -> np.ndarray:
        """Between the points that these kernels compare."""
        return _CONSTANT + np.tensordot(self.weights[:-1], kernels, 1)

    def _solve(self, parts: np.ndarray) -> None:
        covariance = (self.weights @ parts).reshape(len(self.targets), -1) + _CONSTANT
        lower = lapack.dpotri(np.linalg.cholesky(covariance), lower=True)[0]
        self.inverse = lower + np.tril(lower, -1).T
        self.duals = self.inverse @ self.targets
