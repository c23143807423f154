"""How a number spreads about its predicted mean.

Both forms are learned from the rows whose means, predicted without them, lay near each of a few
knots: a distributional index model (Henzi, Kleger and Ziegel 2023), or predictive mean matching
without the rows. So zeros, skew and a spread that grows with the mean need no assumption.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from depnet.data.outlines import Outline
from depnet.regression.terms import between, interpolated

#: The log-odds at which a residual's quantiles are stored. The outer four are its tails.
LOG_ODDS = np.array([-30, -12, -5, -4, -3, *np.arange(-2.5, 3, 0.5), 3, 4, 5, 12, 30])
_TILT = 2.0  # the most that a tilt changes a state's log-odds
_EDGE = 1e-4  # keeps a normal score finite


class StateSpread(NamedTuple):
    """For a column whose values are its states. Each knot's chances have the knot as their mean."""

    knots: np.ndarray
    table: np.ndarray  # (knots, states)

    def chances(self, means: np.ndarray) -> np.ndarray:
        return interpolated(self.table, *between(self.knots, means))


def extremeness(levels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """(rows, states): each state's squared distance from the mean, less the part that is straight
    in the distance. Tilting by it widens a distribution, and hardly moves its mean."""
    apart = (levels - (chances @ levels)[:, None]) / np.ptp(levels)
    variance, skew = ((chances * apart**power).sum(axis=1, keepdims=True) for power in (2, 3))
    return apart**2 - variance - apart * skew / np.maximum(variance, 1e-12)


def widened(levels: np.ndarray, chances: np.ndarray, tilts: np.ndarray) -> np.ndarray:
    odds = chances * np.exp((tilts[:, None] * extremeness(levels, chances)).clip(-_TILT, _TILT))
    return odds / odds.sum(axis=1, keepdims=True)


def centred(levels: np.ndarray, chances: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Tilted toward these means, by two steps of Newton's method."""
    levels, means = levels / np.ptp(levels), means / np.ptp(levels)
    for _ in range(2):
        apart = levels - (own := chances @ levels)[:, None]
        slopes = (means - own) / np.maximum((chances * apart**2).sum(axis=1), 1e-300)
        odds = chances * np.exp((slopes[:, None] * apart).clip(-_TILT / 2, _TILT / 2))
        chances = odds / odds.sum(axis=1, keepdims=True)
    return chances


class NumberSpread(NamedTuple):
    """For a binned column. A number is known by its level, the share of the column below it.

    Near a knot, the level's normal score is `slope` times the mean's own, plus a residual.
    """

    outline: Outline
    knots: np.ndarray
    slopes: np.ndarray  # (knots,)
    residuals: np.ndarray  # (knots, LOG_ODDS)
    edges: np.ndarray  # the levels that part the forest's classes, from 0 to 1

    def below(self, means: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The chance of lying below each of (rows, any) levels."""
        first, onward = between(self.knots, means)
        centres, found = mean_scores(self.outline, means), np.zeros(levels.shape)
        scores = normal_scores(levels)
        for knot, (slope, residuals) in enumerate(zip(self.slopes, self.residuals, strict=True)):
            shares = (first == knot) * (1 - onward) + (first + 1 == knot) * onward
            at = np.flatnonzero(shares)
            odds = np.interp(scores[at] - slope * centres[at, None], residuals, LOG_ODDS)
            found[at] += shares[at, None] * expit(odds)
        return np.where(levels <= 0, 0, np.where(levels >= 1, 1, found))

    def draw(self, means: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A level for each mean."""
        first, onward = between(self.knots, means)
        knots = first + (rng.random(len(means)) < onward)
        at, further = between(LOG_ODDS, logit(rng.random(len(means))))
        residuals = (1 - further) * self.residuals[knots, at]
        residuals += further * self.residuals[knots, at + 1]
        return ndtr(self.slopes[knots] * mean_scores(self.outline, means) + residuals)


def normal_scores(levels: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(levels, _EDGE, 1 - _EDGE))


def mean_scores(outline: Outline, means: np.ndarray) -> np.ndarray:
    """Normal scores that rise smoothly from one peak of the column to the next."""
    values = np.unique(outline.tidied(outline.values))
    return np.interp(means, values, normal_scores(outline.middle(values)))
