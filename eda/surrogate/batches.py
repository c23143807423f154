"""Points that are evaluated together: what is believed of them, and how alike they are."""

from __future__ import annotations

import numpy as np

from eda.surrogate.features import Encoder, Features
from eda.surrogate.kernels import Matern
from eda.surrogate.model import SurrogateModel
from eda.surrogate.process import Factor, Marginals, Posterior
from eda.surrogate.relevances import usual_relevances

#: Settings less unlike than this are nearly one: they differ by about a tenth of one real's range.
_NEARLY_ONE = 0.02


class KrigingBeliever:
    """A posterior in which some points are believed to score their means (Ginsbourger and others
    2010). That leaves all means alone, and takes away the variance around those points."""

    def __init__(self, posterior: Posterior, believed: Features) -> None:
        self._posterior, noise = posterior, posterior.amplitude * posterior.noise
        self._believed = posterior.at(believed) if len(believed) else None
        #: The means at the observed points, and then at the believed ones.
        self.means = posterior.fitted
        if self._believed:
            self.means = np.append(self.means, self._believed.mean)
            self._factor = Factor(posterior.covariance(self._believed, self._believed), noise)

    def __call__(self, X: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The means, the standard deviations, and the separations from each believed point."""
        at = self._posterior.at(X)
        if not self._believed:
            return at.mean, np.sqrt(at.variance), np.empty((len(X), 0))
        covariance = self._posterior.covariance(at, self._believed)
        left = at.variance - np.sum(self._factor.whiten(covariance.T) ** 2, axis=0)
        apart = _separations(self._posterior, at, self._believed, covariance)
        return at.mean, np.sqrt(np.maximum(left, 1e-14)), apart


def unlikeness(encoder: Encoder, X: Features, Z: Features) -> np.ndarray:
    """1 less the correlation that points have before any data, which no chance fit can bend."""
    relevances = usual_relevances(encoder)
    return 1 - Matern(encoder.coordinate_owners, relevances)({relevances: relevances.mean}, X, Z)


def replicates(model: SurrogateModel, X: Features) -> list[list[int]]:
    """Groups of points that noise would hide from the first of their group, in every objective.

    A model that is all doubt can say that only of points whose settings are nearly one.
    """
    is_near = unlikeness(model.encoder, X, X) < _NEARLY_ONE
    is_alike = np.ones_like(is_near)
    for outcome in model.outcomes:
        posterior = outcome.posterior
        at = posterior.at(X)
        is_hidden = _separations(posterior, at, at, posterior.covariance(at, at)) < 1
        is_alike &= is_hidden if outcome.doubt < 1 else is_near
    groups: list[list[int]] = []
    for i, alike in enumerate(is_alike):
        if group := next((group for group in groups if alike[group[0]]), None):
            group.append(i)
        else:
            groups.append([i])
    return [group for group in groups if len(group) > 1]


def _separations(
    posterior: Posterior, these: Marginals, those: Marginals, covariance: np.ndarray
) -> np.ndarray:
    """The expected squared differences between points, over that between two runs of one point."""
    squares = np.subtract.outer(these.mean, those.mean) ** 2 - 2 * covariance
    squares += np.add.outer(these.variance, those.variance)
    return squares / (2 * posterior.amplitude * posterior.noise)
