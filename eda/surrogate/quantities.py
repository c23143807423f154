"""Outcomes that are to stay within limits or to hit a value, modelled as they were measured."""

from __future__ import annotations

from copy import copy
from math import inf

import numpy as np
from scipy.special import log_ndtr, ndtr

from eda.surrogate.features import Encoder, Features
from eda.surrogate.improvement import log_expected_improvement
from eda.surrogate.outcome import SMOOTH, OutcomeModel
from eda.surrogate.process import Observations
from eda.surrogate.transforms import Arcsinh, Scale, Warp

#: The log odds against a bent scale, before any data.
_BEND_COST = 2.0


class QuantityModel(OutcomeModel):
    """On a smooth scale, since ranks would put a kink at every value, and so beside its `marks`:
    the limits, or the value to hit. The scale is the one on which the values are most probable."""

    def __init__(self, encoder: Encoder, marks: list[float]) -> None:
        super().__init__(encoder, SMOOTH)
        self._marks = marks
        self._choice = 0

    def update(
        self, X: Features, values: np.ndarray, repeats: np.ndarray, noisy: bool | None, refit: bool
    ) -> None:
        self._values, self._noisy = values, noisy
        data, scales = Observations(X, values, repeats), self._scales()
        self._choice = min(self._choice, len(scales) - 1)
        self._take(Warp(values, scales[self._choice]), data, refit)
        if refit and len(scales) > 1:
            choice = int(np.argmax([self._log_density(scale) for scale in scales]))
            if choice != self._choice:
                self._choice = choice
                self._take(Warp(values, scales[choice]), data, refit)

    def simplified(self) -> OutcomeModel:
        """With a fit of its own for the scale that looks best, since a fit favours its scale."""
        other = copy(self)
        other._theta = None
        other.update(self._data.inputs, self._values, self._data.repeats, self._noisy, True)  # type: ignore[arg-type]
        return max(self, other, key=lambda model: model._log_density(model.warp.scale))

    def _scales(self) -> list[Scale | Arcsinh]:
        """Linear; logarithmic from either end or from a mark; and the plain logarithm."""
        distinct, linear = np.unique(self._values), Scale.linear(self._values)
        scales: list[Scale | Arcsinh] = [linear]
        if len(distinct) < 5:
            return scales
        for centre in (distinct[0], distinct[-1], *self._marks):
            widths = np.quantile(np.abs(distinct - centre), [0.25, 0.6])
            scales += [Arcsinh(centre, width, linear.sign) for width in widths.tolist()]
        return scales + [linear._replace(name="log")] * bool((linear.sign * distinct > 0).all())

    def _log_density(self, scale: Scale | Arcsinh) -> float:
        scaled = scale.forward(self._values)
        size = np.abs(scaled).max()
        if not (spread := np.std(scaled / (size or 1.0))):
            return -inf
        targets = (scaled / size - np.mean(scaled / size)) / spread
        slopes = scale.log_slopes(self._values) - np.log(spread) - np.log(size)
        cost = _BEND_COST * (scale.name != "linear")
        return self.posterior.log_evidence(targets) + float(slopes.sum()) - cost


def bounds_of(warp: Warp, low: float, high: float) -> tuple[float, float]:
    """Limits as targets. One that runs have met exactly, as a count of 0 does, lies halfway to the
    next value, or half of what is believed of those runs would fall outside it."""
    heights, values = warp.knots
    padded = np.r_[heights[0] - 4, heights, heights[-1] + 4]
    ends = warp.forward(np.array([low, high]))
    for end, (limit, step) in enumerate([(low, -1), (high, 1)]):
        for i in np.flatnonzero(values == limit) + 1:
            ends[end] = (padded[i] + padded[i + step]) / 2
    return float(ends[0]), float(ends[1])


def log_chance_within(
    means: np.ndarray, deviations: np.ndarray, low: float, high: float
) -> np.ndarray:
    """That a normal outcome lies from `low` to `high`, accurate even where it is tiny."""
    above, below = (means - low) / deviations, (high - means) / deviations
    nearer, further = log_ndtr(np.minimum(above, below)), log_ndtr(-np.maximum(above, below))
    with np.errstate(invalid="ignore"):
        chance = nearer + np.log1p(-np.exp(np.fmin(further - nearer, -1e-12)))
    return np.maximum(chance, -1e12)


def miss(means: np.ndarray, deviations: np.ndarray, goal: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of a normal outcome's distance from `goal`."""
    gap = np.abs(means - goal)
    z = gap / deviations
    more = deviations * np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) - 2 * gap * ndtr(-z)
    return gap + more, np.sqrt(np.maximum(deviations**2 - more * (2 * gap + more), 1e-14))


def log_expected_approach(
    means: np.ndarray, deviations: np.ndarray, goal: float, nearest: float
) -> np.ndarray:
    """By how much an outcome is expected to come nearer to `goal` than the distance `nearest`.

    The gain is a tent over the goal, which is a sum of three expected improvements (compare
    Uhrenholt and Jensen 2019). One too narrow for that sum gives the density times its area.
    """
    short = -np.abs(means - goal)
    near, middle, far = (
        log_expected_improvement(short, deviations, at) for at in (-nearest, 0.0, nearest)
    )
    rest = np.maximum(1 - 2 * np.exp(middle - near) + np.exp(far - near), 1e-12)
    narrow = np.log(nearest**2 / (deviations * np.sqrt(2 * np.pi))) - (short / deviations) ** 2 / 2
    return np.where(nearest < 1e-3 * deviations, narrow, near + np.log(rest))
