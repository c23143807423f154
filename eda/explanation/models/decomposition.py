"""The functional ANOVA decomposition: what every model says of how the variance splits."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import chdtrc, erf

from eda.surrogate.anova.basis import OrthonormalBasis
from problems.spaces.types import Rows

#: Standard deviations from the middle of a normal distribution to the end of its central 90%.
Z90 = 1.6449


class Components(NamedTuple):
    """Variances of some parts of the objective. Arrays of shape (posterior draws, parts).

    estimate:  the variance of the part's posterior mean.
    uncertain: its posterior variance, averaged over the space.
    error:     the squared standard error of the root of `estimate`.
    chance:    the `estimate` that noise alone would give it.
    """

    estimate: np.ndarray
    uncertain: np.ndarray
    error: np.ndarray
    chance: np.ndarray

    @property
    def expected(self) -> np.ndarray:
        return self.estimate + self.uncertain

    def of(self, chosen: np.ndarray | slice) -> Components:
        return Components(*(each[:, chosen] for each in self))

    def summed(self, groups: np.ndarray, count: int) -> Components:
        """The parts added up in `count` groups, as if they were independent."""
        estimate, uncertain, error, chance = (
            np.array([np.bincount(groups, draw, count) for draw in each], float)
            for each in self._replace(error=self.error * self.estimate)
        )
        return Components(estimate, uncertain, error / (estimate + 1e-300), chance)

    def p_values(self, level: np.ndarray) -> np.ndarray:
        """For each part, of a chi-square test that its variance is at most `level`."""
        margin, error = (np.sqrt(self.estimate) - np.sqrt(level)).clip(0), self.error + 1e-30
        return chdtrc(np.maximum(self.chance / error, 1), margin**2 / error).mean(axis=0)

    def confidence_above(self, level: np.ndarray) -> np.ndarray:
        """For each part, the probability of the widest central interval that clears `level`.

        Variance that is only uncertain counts for nothing, so ignorance never looks like an effect.
        """
        margin = (np.sqrt(self.estimate) - np.sqrt(level + self.chance)).clip(0)
        return erf(margin / np.sqrt(2 * self.error + 1e-30)).mean(axis=0)

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` of each variance, along a new first axis."""
        normal = rng.standard_normal((count, *self.estimate.shape))
        along = np.sqrt(self.estimate) + np.sqrt(self.error) * normal
        return along**2 + (self.uncertain - self.error).clip(0)


class Decomposition(NamedTuple):
    """In standardised units.

    total:   the objective's variance without noise, of shape (posterior draws, 1).
    columns: for each column, of all the terms that it is in (Sobol's total effect).
    pairs:   of shape (pairs, 2): two columns, the lower first.
    joint:   for each pair, of all the terms that both are in (Liu and Owen 2006).
    support: for each pair, the chance that those terms were rightly taken in.
    unseen:  the variance that a pair could have, and be missed.
    trends:  for each column, the p-value of a test that the values tried do not go with it.
    """

    total: np.ndarray
    columns: Components
    pairs: np.ndarray
    joint: Components
    support: np.ndarray
    unseen: float
    trends: np.ndarray


class Model(Protocol):
    basis: OrthonormalBasis
    #: The share of the variance of points left out that it predicts; NaN if it is not known.
    skill: float
    #: The variance of one evaluation about the model, noise included.
    residual: float
    #: What standard deviations must be multiplied by, for intervals to hold on the points left out.
    widening: float

    def predict(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean and variance of the objective, without the residual."""

    def main_effect(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the constant and then the column's own coefficients."""

    def decomposition(self) -> Decomposition: ...
