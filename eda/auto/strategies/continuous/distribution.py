"""The normal distribution that CMA-ES draws from, and its update.

Equation numbers are those of Hansen, "The CMA evolution strategy: a tutorial" (2016). The update is
written out because the quadratic model works along the distribution's axes, and because a point
may come in generations after it was drawn. The tests compare it with the `cmaes` package.
"""

from __future__ import annotations

from math import exp, log, sqrt

import numpy as np

from eda.auto import tuning


class SearchDistribution:
    """Its covariance is diagonal if there are many variables, so that a step takes linear time."""

    def __init__(self, mean: np.ndarray, step: float, population: int) -> None:
        n = len(mean)
        self.mean, self.step, self.population, self.generation = mean.copy(), step, population, 0
        #: The principal axes as columns, or None; and the deviation along each, in steps.
        self.axes = None if n > tuning.MOST_FOR_FULL_COVARIANCE else np.eye(n)
        self.lengths = np.ones(n)
        self.covariance = np.ones(n) if self.axes is None else np.eye(n)
        self._step_path, self._path = np.zeros(n), np.zeros(n)

        preference = log((population + 1) / 2) - np.log(np.arange(1, population + 1))  # (49)
        good, bad = np.split(preference, [population // 2])
        self._mass = mass = good.sum() ** 2 / (good @ good)
        speed = (n + 2) / 3 if self.axes is None else 1  # Ros and Hansen (2008)
        self._rank_one = speed * 2 / ((n + 1.3) ** 2 + mass)  # (57)
        rank_mu = speed * 2 * (mass - 2 + 1 / mass) / ((n + 2) ** 2 + mass)  # (58)
        self._rank_mu = min(rank_mu, 1 - self._rank_one - 1e-8)
        bad_total = min(  # (50) to (52)
            1 + self._rank_one / self._rank_mu,
            1 + 2 * bad.sum() ** 2 / (bad @ bad) / (mass + 2),
            (1 - self._rank_one - self._rank_mu) / (n * self._rank_mu),
        )
        self._weights = np.append(good / good.sum(), -bad_total * bad / bad.sum())  # (53)
        self._step_rate = (mass + 2) / (n + mass + 5)  # (55)
        self._damping = 1 + 2 * max(0, sqrt((mass - 1) / (n + 1)) - 1) + self._step_rate
        self._path_rate = (4 + mass / n) / (n + 4 + 2 * mass / n)  # (56)
        self._usual_length = sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        steps = rng.standard_normal((count, len(self.mean))) * (self.step * self.lengths)
        return self.mean + (steps if self.axes is None else steps @ self.axes.T)

    def within_reach(self, points: np.ndarray) -> np.ndarray:
        """Points from elsewhere, drawn in until they could have come from here."""
        moves = points - self.mean
        distances = np.linalg.norm(self._whitened(moves), axis=1, keepdims=True) / self.step
        return self.mean + moves / np.maximum(1, distances / (sqrt(len(self.mean)) + 2))

    def update(self, ranked: np.ndarray) -> None:
        """Learn from a generation of points, the best first."""
        n, weights, rate = len(self.mean), self._weights, self._step_rate
        moves = (ranked - self.mean) / self.step
        white, good = self._whitened(moves), np.maximum(weights, 0)
        shift, white_shift = good @ moves, good @ white  # (41)
        self.generation += 1
        self.mean = self.mean + self.step * shift  # (42)

        self._step_path *= 1 - rate  # (43)
        self._step_path += sqrt(rate * (2 - rate) * self._mass) * (
            white_shift if self.axes is None else self.axes @ white_shift
        )
        length = sqrt(self._step_path @ self._step_path) / self._usual_length
        self.step *= exp(min(rate / self._damping * (length - 1), 10))  # (44)

        settled = sqrt(1 - (1 - rate) ** (2 * self.generation + 2))
        is_steady, rate = length / settled < 1.4 + 2 / (n + 1), self._path_rate
        self._path *= 1 - rate  # (45)
        self._path += is_steady * sqrt(rate * (2 - rate) * self._mass) * shift
        scaled = np.where(
            weights < 0, weights * n / ((white**2).sum(axis=1) + 1e-8), weights
        )  # (46)
        lost = self._rank_one * (1 - (not is_steady) * rate * (2 - rate))
        self.covariance *= 1 - lost - self._rank_mu * weights.sum()  # (47)
        if self.axes is None:
            self.covariance += self._rank_one * self._path**2 + self._rank_mu * scaled @ moves**2
            variances = self.covariance
        else:
            self.covariance += self._rank_one * np.outer(self._path, self._path)
            self.covariance += self._rank_mu * (moves.T * scaled) @ moves
            variances, self.axes = np.linalg.eigh(self.covariance)
        self.lengths = np.sqrt(np.maximum(variances, 1e-30 * variances.max()))

    def _whitened(self, moves: np.ndarray) -> np.ndarray:
        return (moves if self.axes is None else moves @ self.axes) / self.lengths
