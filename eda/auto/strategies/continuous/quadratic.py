"""A quadratic model that spares CMA-ES most evaluations while the objective is smooth.

After Hansen, "A global surrogate assisted CMA-ES", GECCO 2019. We fit in the coordinates of the
search distribution, and propose the model's best point within reach of that distribution.
"""

from __future__ import annotations

from math import ceil, sqrt

import numpy as np

from eda.auto import tuning
from eda.core.population import Population


class QuadraticModel:
    """Linear at first, then with squares, then with products, as evaluations allow.

    A fit takes up to a millisecond or two, so the model retires after the first evaluations:
    those are all that a costly objective gets.
    """

    def __init__(self, n: int) -> None:
        self._n = n
        self._most_terms = (n + 1) * (n + 2) // 2 if n <= tuning.MOST_CROSSED else 2 * n + 1
        self._pairs = np.triu_indices(min(n, tuning.MOST_CROSSED))
        self._allowance = min(tuning.MODELLED_PER_VARIABLE * (n + 2), tuning.MOST_MODELLED)
        self._points, self._values = np.empty((0, n)), np.empty(0)
        #: The best point of the latest fit.
        self.proposal: np.ndarray | None = None

    @property
    def is_active(self) -> bool:
        return self._allowance > 0

    def remember(self, points: np.ndarray, seen: Population) -> None:
        self._allowance -= len(seen)
        kept = max(2 * self._most_terms, tuning.CHECKED_POINTS)
        # An infeasible or failed point has no usable value, and suspends the model while held.
        usable = (seen.violations == 0) & (np.abs(seen.values) < tuning.LARGEST_VALUE)
        self._points = np.concatenate([self._points, points])[-kept:]
        self._values = np.concatenate([self._values, np.where(usable, seen.values, np.nan)])[-kept:]

    def fit(
        self, points: np.ndarray, mean: np.ndarray, whitening: np.ndarray
    ) -> tuple[np.ndarray | None, bool]:
        """Predictions for `points`, and whether the model puts the latest points in order.

        `(points - mean) @ whitening` is standard normal.
        """
        n, values = len(mean), self._values
        self.proposal = None
        sizes = 0, n + 1, 2 * n + 1, self._most_terms
        terms = max(t for t in sizes if tuning.POINTS_PER_TERM * t <= len(values))
        if not terms or not np.ptp(values) > 0:
            return None, False
        if terms <= 2 * n + 1:  # Squares alone are of use only along the user's own axes.
            whitening = np.diag(np.linalg.norm(whitening, axis=1))
        design = self._design((self._points - mean) @ whitening, terms)
        coefficients = _regress(design, values)
        best = _best_step(*self._derivatives(coefficients))
        self.proposal = mean + np.linalg.solve(whitening.T, best)
        latest = slice(-tuning.CHECKED_POINTS, None)
        agreement = _kendall(design[latest] @ coefficients, values[latest])
        predicted = self._design((points - mean) @ whitening, terms) @ coefficients
        return predicted, agreement >= tuning.TRUSTED_CORRELATION

    def _design(self, z: np.ndarray, terms: int) -> np.ndarray:
        crossed = terms > 2 * z.shape[1] + 1
        second = z[:, self._pairs[0]] * z[:, self._pairs[1]] if crossed else z * z
        return np.column_stack([np.ones(len(z)), z, second])[:, :terms]

    def _derivatives(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient at the mean, and the Hessian or its diagonal."""
        n = self._n
        slope, second = coefficients[1 : n + 1], coefficients[n + 1 :]
        if len(second) <= n:
            return slope, 2 * second if len(second) else np.zeros(n)
        upper = np.zeros((n, n))
        upper[self._pairs] = second
        return slope, upper + upper.T


def _regress(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Least squares on the better points, the best weighing most."""
    wanted = max(tuning.FITTED_SHARE * len(values), tuning.POINTS_PER_TERM * design.shape[1])
    count = min(len(values), ceil(wanted))
    chosen = np.argsort(-values, kind="stable")[:count]
    weights = np.linspace(tuning.BEST_WEIGHT, 1, count)
    rows = design[chosen] * weights[:, None]
    targets = (values[chosen] - values[chosen[0]]) / np.ptp(values) * weights
    gram = rows.T @ rows
    gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-12) + 1e-30
    return np.linalg.solve(gram, rows.T @ targets)


def _best_step(slope: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """The model's maximum; along a direction with none, a long step uphill."""
    bends, axes = np.linalg.eigh(hessian) if hessian.ndim == 2 else (hessian, np.eye(len(slope)))
    least_bend = np.linalg.norm(slope) / (3 * sqrt(len(slope))) + 1e-300
    return axes @ (slope @ axes / np.where(bends < -1e-6 * least_bend, -bends, least_bend))


def _kendall(a: np.ndarray, b: np.ndarray) -> float:
    agreement = np.sign(a[:, None] - a) * np.sign(b[:, None] - b)
    return agreement.sum() / (len(a) * (len(a) - 1))
