"""What is believed of an outcome's true mean, with the doubt about its hyperparameters.

The likeliest hyperparameters serve to choose runs. They flatter the point that they rank first,
mostly by taking noise for signal, so what is promised of it is an average over their posterior.
"""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri, stdtrit

from eda.surrogate.features import Features
from eda.surrogate.outcome import OutcomeModel
from problems.spaces.moves import keys

#: No kernel is quite right. On noisy campaigns, this factor brought 90% intervals from 83% to 89%.
_WIDER = 1.25


class Belief:
    """In the outcome's targets. Without `rng` it keeps to the likeliest hyperparameters.

    is_exact: whether a run is known to give the same again. What the process takes for noise is
              then part of the truth: known where there was a run, and unknown elsewhere.
    largest:  the size that no value can pass.
    """

    def __init__(
        self,
        outcome: OutcomeModel,
        is_exact: bool,
        rng: np.random.Generator | None = None,
        largest: float = np.inf,
    ) -> None:
        self.outcome, self._is_exact, self._widening = outcome, is_exact, outcome.widening * _WIDER
        self._hedge, self._largest = outcome.doubt**2 / 2, largest
        self._left_out = float(np.median(outcome.posterior.leave_one_out()[1]))
        self._posteriors = outcome.posteriors(rng) if rng and not is_exact else [outcome.posterior]
        scatter = float(np.mean([each.amplitude * each.noise for each in self._posteriors]))
        #: The variance of one run about its true mean.
        self.noise, self._roughness = (0.0, scatter) if is_exact else (scatter, 0.0)

    def marginals(self, X: Features) -> tuple[np.ndarray, np.ndarray]:
        """The means and the standard deviations."""
        each = [posterior.at(X) for posterior in self._posteriors]
        means = np.array([at.mean for at in each])
        variances = np.mean([at.variance for at in each], axis=0) + means.var(axis=0)
        mean, factors, hedges = self._adjusted(X, means.mean(axis=0), variances)
        return mean, np.hypot(factors * np.sqrt(variances + self._roughness), hedges)

    def joint(self, X: Features) -> tuple[np.ndarray, np.ndarray]:
        """The means and their covariance."""
        each = [(posterior, posterior.at(X)) for posterior in self._posteriors]
        means = np.array([at.mean for _, at in each])
        spread = means - means.mean(axis=0)
        covariance = sum(p.covariance(at, at) for p, at in each) + spread.T @ spread
        covariance = covariance / len(each)
        mean, factors, hedges = self._adjusted(X, means.mean(axis=0), covariance.diagonal())
        covariance = covariance + self._roughness * np.eye(len(X))
        return mean, covariance * np.outer(factors, factors) + np.outer(hedges, hedges)

    def values(self, X: Features, *, of_one_run: bool = False) -> np.ndarray:
        """In the outcome's own unit: each point's mean over many runs, and a 90% interval for that
        mean, or for one run."""
        mean, deviation = self.marginals(X)
        scores = stdtrit(len(self.outcome.warp.targets), [0.5, 0.05, 0.95])
        noise = np.sqrt(self.noise) * ndtri(np.linspace(0.05, 0.95, 10))
        targets = mean[:, None] + np.outer(deviation, scores)
        found = (self.in_units(targets[..., None] + noise) / len(noise)).sum(axis=-1)
        if of_one_run:
            reach = np.outer(np.sqrt(deviation**2 + self.noise), scores[1:])
            found[:, 1:] = self.in_units(mean[:, None] + reach)
        return found

    def in_units(self, targets: np.ndarray) -> np.ndarray:
        return self.outcome.warp.inverse(targets).clip(-self._largest, self._largest)

    def _adjusted(
        self, X: Features, means: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The means, what to multiply their standard deviations by, and a further one in common.

        New points are chosen where a fit flatters them. So they move towards an ordinary run as
        far as the model is in doubt: halfway, if it has no skill. That was judged on points left
        out, so it holds less for those that are better known.
        """
        data, wanted = self.outcome.posterior.data, keys(X.rows)
        shares = np.where(np.isin(wanted, keys(data.inputs.rows)), 0, self._hedge)
        shares = shares * np.minimum((variances + self.noise + self._roughness) / self._left_out, 1)
        factors, hedges = np.full(len(X), self._widening), shares * np.hypot(1, means)
        if self._is_exact:
            _, asked, run = np.intersect1d(wanted, keys(data.inputs.rows), return_indices=True)
            means[asked], factors[asked] = data.targets[run], 1e-9
        return (1 - shares) * means, factors, hedges
