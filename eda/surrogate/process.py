"""Gaussian process regression: the marginal likelihood, fitting and the posterior (R&W 2 and 5).

The amplitude has an inverse gamma prior and is integrated out, so it is no hyperparameter.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize

from eda.surrogate.features import Features
from eda.surrogate.kernels import Hyperparameter, Kernel, Values

#: The least noise, which keeps the covariance invertible.
LEAST_NOISE = 1e-8
#: The belief that the amplitude is 1 counts for this many points.
AMPLITUDE_PRIOR = 2.0


class Observations(NamedTuple):
    """Each target is a mean of `repeats`, and has `known_noise` beside the learned noise."""

    inputs: Features
    targets: np.ndarray
    repeats: np.ndarray | float = 1.0
    known_noise: np.ndarray | float = 0.0

    def subset(self, chosen: np.ndarray) -> Observations:
        each = (np.broadcast_to(part, self.targets.shape)[chosen] for part in self[1:])
        return Observations(self.inputs[chosen], *each)


class Factor:
    """The Cholesky factor of C = K + diag(noise), with more noise if rounding leaves C singular."""

    def __init__(self, K: np.ndarray, noise: np.ndarray | float = 0.0) -> None:
        for extra in (0.0, 1e-7, 1e-5, 1e-3, 1.0):
            C = K.copy()
            C.flat[:: len(C) + 1] += noise + extra
            L, failed = lapack.dpotrf(C.T, lower=True, overwrite_a=True)
            if not failed:
                break
        self.log_determinant = 2 * float(np.log(L.diagonal()).sum())
        # Multiplying by the inverse is twice as fast as solving, and is done many times.
        self._L_inverse = lapack.dtrtri(L, lower=True, overwrite_c=True)[0]

    def whiten(self, B: np.ndarray) -> np.ndarray:
        """L⁻¹ B, for a matrix B."""
        return blas.dtrmm(1.0, self._L_inverse, B, lower=True)

    def solve(self, B: np.ndarray) -> np.ndarray:
        """C⁻¹ B."""
        return self._L_inverse.T @ (self._L_inverse @ B)

    @cached_property
    def inverse(self) -> np.ndarray:
        return self._L_inverse.T @ self._L_inverse

    @property
    def inverse_diagonal(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self._L_inverse, self._L_inverse)


class Marginals(NamedTuple):
    """The posterior of the noiseless function at each of some points. `whitened` is L⁻¹ k."""

    inputs: Features
    mean: np.ndarray
    variance: np.ndarray
    whitened: np.ndarray


class Posterior:
    """Given the hyperparameters and the data (R&W algorithm 2.1).

    `noise` is that of one evaluation. Like the kernel, it is to be multiplied by `amplitude`.
    """

    def __init__(
        self, kernel: Kernel, values: Values, noise: float, data: Observations, K: np.ndarray
    ) -> None:
        self.kernel, self.values, self.noise, self.data = kernel, values, noise, data
        self.factor = Factor(K, noise / data.repeats + data.known_noise)
        self.alpha = self.factor.solve(data.targets)
        self.amplitude = amplitude_of(data.targets, self.alpha)
        #: The means at the observed points.
        self.fitted = K @ self.alpha

    def log_evidence(self, targets: np.ndarray | None = None) -> float:
        """The log marginal likelihood, less a constant, of its targets or others in their place."""
        amplitude = self.amplitude
        if targets is not None:
            amplitude = amplitude_of(targets, self.factor.solve(targets))
        count = len(self.alpha) + AMPLITUDE_PRIOR
        return -(count * float(np.log(amplitude)) + self.factor.log_determinant) / 2

    def at(self, X: Features) -> Marginals:
        across = self.kernel(self.values, X, self.data.inputs)
        whitened = self.factor.whiten(across.T)
        left = self.kernel.diagonal(self.values, X) - np.einsum("ij,ij->j", whitened, whitened)
        return Marginals(X, across @ self.alpha, self.amplitude * np.maximum(left, 1e-14), whitened)

    def covariance(self, these: Marginals, those: Marginals) -> np.ndarray:
        prior = self.kernel(self.values, these.inputs, those.inputs)
        return self.amplitude * (prior - these.whitened.T @ those.whitened)

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The error and the variance of each target's prediction from the others (R&W 5.12)."""
        precisions = self.factor.inverse_diagonal
        return self.alpha / precisions, self.amplitude / precisions


class GaussianProcess:
    """A prior: a kernel of mean 0, and normal noise. It holds no data and does not change."""

    def __init__(self, kernel: Kernel, log_noise: Hyperparameter) -> None:
        self.kernel, self.log_noise = kernel, log_noise
        #: Where each hyperparameter lies in theta, and the length of theta.
        self.spans: dict[Hyperparameter, slice] = {}
        self.size = 0
        for parameter in dict.fromkeys([*kernel.hyperparameters, log_noise]):
            self.spans[parameter] = slice(self.size, self.size + parameter.size)
            self.size += parameter.size

    def values(self, theta: np.ndarray) -> Values:
        return {parameter: parameter.value(theta[span]) for parameter, span in self.spans.items()}

    def posterior(self, theta: np.ndarray, data: Observations) -> Posterior:
        values = self.values(theta)
        return self._posterior(values, data, self.kernel(values, data.inputs, data.inputs))

    def log_posterior(self, theta: np.ndarray, data: Observations) -> tuple[float, np.ndarray]:
        """The log density of theta, less a constant, and its gradient (R&W 5.9)."""
        values = self.values(theta)
        K, backward = self.kernel.gram(values, data.inputs)
        posterior = self._posterior(values, data, K)
        by_K = np.outer(posterior.alpha, posterior.alpha / posterior.amplitude)
        by_K -= posterior.factor.inverse  # twice the gradient
        by_noise = np.sum(by_K.diagonal() / data.repeats) * (posterior.noise - LEAST_NOISE)
        gradient = -theta
        for parameter, part in [*backward(by_K), (self.log_noise, by_noise)]:
            span = self.spans[parameter]
            gradient[span] += parameter.by_theta(part, theta[span]) / 2
        return posterior.log_evidence() - theta @ theta / 2, gradient

    def fit(
        self, data: Observations, start: np.ndarray | None = None, steps: int = 100
    ) -> np.ndarray:
        """The most probable theta that L-BFGS-B finds in about `steps` evaluations."""

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            density, gradient = self.log_posterior(np.clip(theta, -8, 8), data)
            return -density, -gradient

        start = np.zeros(self.size) if start is None else start
        # With bounds it would first step by the whole gradient, and not by a length of 1.
        options = {"maxfun": steps - 1, "maxls": 5, "ftol": 1e-4}
        return np.clip(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x, -8, 8)

    def _posterior(self, values: Values, data: Observations, K: np.ndarray) -> Posterior:
        noise = float(np.exp(values[self.log_noise][0])) + LEAST_NOISE
        return Posterior(self.kernel, values, noise, data, K)


def amplitude_of(targets: np.ndarray, alpha: np.ndarray) -> float:
    return float(targets @ alpha + AMPLITUDE_PRIOR) / (len(targets) + AMPLITUDE_PRIOR)
