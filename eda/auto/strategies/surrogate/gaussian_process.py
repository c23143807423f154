"""A Gaussian process over mixed variables (Rasmussen and Williams 2006, chapters 2 and 5).

The kernel is Matérn 5/2 with a length for each variable. Two values of a choice are either the
same or one unit apart.
"""

from __future__ import annotations

import numpy as np

from problems.spaces.base import SearchSpace

_PRIOR_WIDTH = 1.5  # of the logarithm of a length


class GaussianProcess:
    """Each `fit` takes a few steps of likelihood ascent from where the last one left off."""

    def __init__(self, space: SearchSpace, *, noisy: bool) -> None:
        self._space = space
        self._least_noise = np.log(1e-2 if noisy else 1e-8)
        #: Logarithms of each variable's length, as a multiple of its spread, and of the noise.
        self._logs = np.append(np.full(space.n, self._typical_length), max(-7, self._least_noise))
        self._steps = np.full(space.n + 1, 0.3)
        self._slopes = np.zeros(space.n + 1)
        self.lengths = np.ones(space.n)

    @property
    def _typical_length(self) -> float:
        return float(np.log(2 * np.sqrt(self._space.n)))

    def fit(self, places: np.ndarray, targets: np.ndarray, steps: int) -> None:
        """`targets` have mean 0 and variance 1."""
        self._places, space = places, self._space
        spread = np.where(space.is_ordered, np.maximum(places.std(axis=0), 1e-9), 0.5)
        spread = np.maximum(spread, 0.5 / space.sizes)
        gaps = (places[:, None] - places).reshape(-1, space.n)
        gaps = np.where(space.is_ordered, gaps**2, gaps != 0)
        for step in range(steps + 1):
            self.lengths = spread * np.exp(self._logs[:-1])
            distances = np.sqrt(5 * gaps @ self.lengths**-2).reshape(len(places), -1)
            self.noise = np.exp(self._logs[-1])
            covariance = _matern(distances) + self.noise * np.eye(len(places))
            self._whiten = np.linalg.inv(np.linalg.cholesky(covariance))
            self._weights = self._whiten.T @ (self._whiten @ targets)
            self.variance = max(targets @ self._weights / len(places), 1e-12)
            if step < steps:
                self._ascend(gaps, distances)

    def predict(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean at each place, and rows whose products are the correlation explained."""
        correlations = self.correlations(places, self._places)
        return correlations @ self._weights, correlations @ self._whiten.T

    def correlations(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        return _matern(np.sqrt(5 * self.squared_distances(these, those)))

    def squared_distances(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        ordered = self._space.is_ordered
        # From a point among them, so that nothing cancels once the points are very close.
        a, b = (((p - those[0]) / self.lengths)[:, ordered] for p in (these, those))
        squares = np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0)
        for i in np.flatnonzero(~ordered):
            squares += (these[:, i, None] != those[:, i]) / self.lengths[i] ** 2
        return squares

    def _ascend(self, gaps: np.ndarray, distances: np.ndarray) -> None:
        """One step of Rprop on the marginal likelihood (eq. 5.9), with a prior on the lengths."""
        pull = (
            np.outer(self._weights, self._weights) / self.variance - self._whiten.T @ self._whiten
        )
        by_length = (pull * (1 + distances) * np.exp(-distances)).ravel() @ gaps
        by_length *= 5 / 6 / self.lengths**2
        by_length -= (self._logs[:-1] - self._typical_length) / _PRIOR_WIDTH**2
        slopes = np.sign(np.append(by_length, self.noise * np.trace(pull) / 2 - 0.05))
        self._steps = np.clip(self._steps * np.where(slopes == self._slopes, 1.2, 0.5), 0.05, 0.7)
        self._slopes = slopes
        self._logs += slopes * self._steps
        self._logs[:-1] = np.clip(self._logs[:-1], -2, 7)
        self._logs[-1] = np.clip(self._logs[-1], self._least_noise, 0)


def _matern(distances: np.ndarray) -> np.ndarray:
    return (1 + distances + distances**2 / 3) * np.exp(-distances)
