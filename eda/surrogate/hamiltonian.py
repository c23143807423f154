"""Posterior draws of a process's hyperparameters, by Hamiltonian Monte Carlo (Neal 2011)."""

from __future__ import annotations

import numpy as np

from eda.surrogate.process import GaussianProcess, Observations

_LEAPS, _FIRST_STEP, _ACCEPTANCE = 3, 0.35, 0.75
_RANK = 10  # directions in which the data are taken to narrow the prior
_NUDGE = 0.05  # for finite differences
_FARTHEST = 8.0  # standard deviations of the prior


class HamiltonianChain:
    """`theta` starts at the `mode`. The step size keeps adapting to the share that is accepted."""

    def __init__(
        self,
        process: GaussianProcess,
        data: Observations,
        mode: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.theta, self._data, self._rng, self._step = mode, data, rng, _FIRST_STEP
        self.go_on_with(process)
        self._scales = self._inverse_root_of_hessian()

    def go_on_with(self, process: GaussianProcess) -> None:
        """Take a process with the same hyperparameters, whose other parts were drawn anew."""
        self.process = process
        self._density, self._gradient = process.log_posterior(self.theta, self._data)

    def step(self) -> None:
        theta, gradient, leap = self.theta, self._gradient, self._step * self._scales
        momentum, chance = self._rng.standard_normal(len(theta)), 0.0
        before = self._density - momentum @ momentum / 2
        for _ in range(_LEAPS):
            momentum = momentum + leap @ gradient / 2
            theta = theta + leap @ momentum
            if not np.abs(theta).max() <= _FARTHEST:
                break
            density, gradient = self.process.log_posterior(theta, self._data)
            momentum = momentum + leap @ gradient / 2
        else:
            gain = density - momentum @ momentum / 2 - before
            chance = float(np.exp(np.minimum(gain, 0))) if np.isfinite(gain) else 0.0
        self._step *= np.exp(0.4 * (chance - _ACCEPTANCE))
        if self._rng.random() < chance:
            self.theta, self._density, self._gradient = theta, density, gradient

    def _inverse_root_of_hessian(self) -> np.ndarray:
        """The Hessian is the prior's identity plus the likelihood's part, taken to be of low rank.

        A randomised range finder gives that part (Halko, Martinsson and Tropp 2011).
        """

        def times(directions: np.ndarray) -> np.ndarray:
            nudged = self.theta + _NUDGE * directions.T
            gradients = np.array([self.process.log_posterior(at, self._data)[1] for at in nudged])
            return (self._gradient - gradients).T / _NUDGE - directions

        probes = np.linalg.qr(self._rng.standard_normal((len(self.theta), _RANK)))[0]
        span = np.linalg.qr(times(probes))[0]
        curvatures, directions = np.linalg.eigh(span.T @ times(span))
        directions, changes = span @ directions, (1 + curvatures.clip(0)) ** -0.5 - 1
        return np.eye(len(span)) + directions * changes @ directions.T
