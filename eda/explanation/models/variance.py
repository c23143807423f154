"""What every model says of how the objective's variance splits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import erf

from eda.explanation.models.basis import Basis
from problems.spaces.types import Rows


class Energy(NamedTuple):
    """Sums of squared coefficients, each with a normal posterior. Arrays of one shape.

    learned:   the sum of their squared means.
    uncertain: the sum of their variances.
    freedom:   about how many coefficients share that.
    """

    learned: np.ndarray
    uncertain: np.ndarray
    freedom: np.ndarray

    @property
    def expected(self) -> np.ndarray:
        return self.learned + self.uncertain

    def confidence_above(self, level: np.ndarray) -> np.ndarray:
        """Of the widest central interval, along the estimate's own direction, that clears `level`.

        Variance that is only uncertain counts for nothing, so ignorance never looks like a link.
        """
        margin = (np.sqrt(self.learned) - np.sqrt(level)).clip(0)
        return erf(margin / np.sqrt(2 * self.uncertain / self.freedom + 1e-30))

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` of each, along a new first axis, from a non-central chi-square distribution."""
        each, shape = self.uncertain / self.freedom, (count, *self.learned.shape)
        along = np.sqrt(self.learned) + np.sqrt(each) * rng.standard_normal(shape)
        return along**2 + 2 * each * rng.standard_gamma((self.freedom - 1) / 2, shape)


@dataclass(frozen=True)
class Decomposition:
    """Variances in standardised units. The first axis of each array counts posterior draws.

    total:   the objective's, without noise.
    columns: for each column, of all the terms that it is in (Sobol's total effect).
    pairs:   of shape (pairs, 2): two columns, the lower first.
    joint:   for each pair, of all the terms that both are in (Liu and Owen 2006).
    support: for each pair, in all draws, the chance that those terms were rightly taken in.
    chance:  for each pair, what chance alone would lend it.
    unseen:  what a pair could have, and be missed.
    """

    total: np.ndarray
    columns: Energy
    pairs: np.ndarray
    joint: Energy
    support: np.ndarray
    chance: np.ndarray
    unseen: float = 0.0


class Prediction(NamedTuple):
    """Standardised values, with a 90% interval for one more evaluation."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


#: Standard deviations from the middle of a normal distribution to the end of its central 90%.
Z90 = 1.6449


class FittedObjective(Protocol):
    basis: Basis
    #: The share of the variance of points left out that it predicts; NaN if it is not known.
    skill: float
    #: The variance of one evaluation about the model, noise included.
    residual: float
    #: What its intervals were multiplied by, to hold 90% of the points left out.
    widening: float

    def predict(self, rows: Rows) -> Prediction: ...

    def main_effect(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the constant and then the column's own coefficients."""

    def decomposition(self) -> Decomposition: ...
