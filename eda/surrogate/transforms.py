"""Outcomes as the targets of a process, and back (Snelson, Rasmussen and Ghahramani 2004)."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri


class Scale(NamedTuple):
    """The scale on which effects add up. Both ways keep the order of the values.

    name: "linear" or "log".
    sign: 1 if no value seen was negative, -1 if none was positive, and otherwise 0.
    """

    name: str
    sign: int

    @classmethod
    def linear(cls, values: np.ndarray) -> Scale:
        return cls("linear", int((values >= 0).all()) - int((values <= 0).all()))

    def forward(self, values: np.ndarray) -> np.ndarray:
        return self.sign * np.log(self.sign * values) if self.name == "log" else values

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        """It stays on the side of 0 where all values lay, so no time or size comes out negative."""
        if self.name == "log":
            return self.sign * np.exp(np.minimum(self.sign * scaled, 700))
        return np.where(self.sign * scaled < 0, 0.0, scaled)

    def log_slopes(self, values: np.ndarray) -> np.ndarray:
        return -np.log(np.abs(values)) if self.name == "log" else np.zeros(len(values))


class Arcsinh(NamedTuple):
    """A scale that is linear within `width` of `centre`, and logarithmic beyond, on both sides."""

    centre: float
    width: float
    sign: int
    name: str = "arcsinh"

    def forward(self, values: np.ndarray) -> np.ndarray:
        return np.arcsinh((values - self.centre) / self.width)

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        values = self.centre + self.width * np.sinh(np.clip(scaled, -300, 300))
        return Scale("linear", self.sign).inverse(values)

    def log_slopes(self, values: np.ndarray) -> np.ndarray:
        return -np.log(np.hypot(values - self.centre, self.width))


def learn_scale(
    values: np.ndarray, log_evidence: Callable[[np.ndarray], float], odds_on_linear: float = 1.0
) -> Scale:
    """The scale on which the values are most probable (Box and Cox 1964).

    `log_evidence` gives a model's log marginal likelihood of targets of mean 0 and variance 1.
    """
    linear = Scale.linear(values)
    if not (linear.sign * values > 0).all():
        return linear
    relative = values / np.abs(values).max()  # so that no square overflows
    if not relative.all() or np.ptp(relative) < 1e-9:
        return linear

    def log_density(scale: Scale) -> float:
        scaled = scale.forward(relative)
        log_slopes = scale.log_slopes(relative) - np.log(scaled.std())
        log_weight = log_slopes.sum() + np.log(odds_on_linear) * (scale is linear)
        return log_evidence((scaled - scaled.mean()) / scaled.std()) + float(log_weight)

    return max(linear, linear._replace(name="log"), key=log_density)


class Warp:
    """A rising map from some values to `targets` of mean 0 and variance 1.

    It is linear on the `scale` between its `knots`: the distinct targets, and the values that they
    stand for. `scores` gives the knots' heights, from their values on that scale and their counts.
    """

    def __init__(
        self,
        values: np.ndarray,
        scale: Scale | Arcsinh,
        scores: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda scaled, counts: scaled,
    ) -> None:
        distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        self.scale, self._scaled = scale, scale.forward(distinct)
        heights = np.zeros(len(distinct))
        if self._scaled[0] < self._scaled[-1]:
            heights = scores(self._scaled / np.abs(self._scaled).max(), counts)
            heights = heights - heights @ counts / len(values)
            heights /= np.sqrt(heights**2 @ counts / len(values))
        self.targets, self.knots = heights[which], (heights, distinct)

    def forward(self, values: np.ndarray) -> np.ndarray:
        """The targets of any values. If those seen are equal, all others lie 2 from them."""
        heights, distinct = self.knots
        if not heights.any():
            return np.where(np.isinf(values), values, 2 * np.sign(values - distinct[0]))
        with np.errstate(all="ignore"):
            targets = _extended(self.scale.forward(values), self._scaled, heights)
        return np.where(np.isfinite(targets), targets, np.copysign(np.inf, values - distinct[0]))

    def inverse(self, targets: np.ndarray) -> np.ndarray:
        """If the values are equal, it is that value."""
        if not self.knots[0].any():
            return np.full(np.shape(targets), self.knots[1][0])
        with np.errstate(all="ignore"):
            return self.scale.inverse(_extended(targets, self.knots[0], self._scaled))


def _extended(x: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Interpolates, and past either end goes on at the mean slope of that half."""
    half = len(xs) // 2
    low, high = ((ys[b] - ys[a]) / (xs[b] - xs[a]) for a, b in ((0, half), (-half - 1, -1)))
    return np.interp(x, xs, ys) + low * np.minimum(x - xs[0], 0) + high * np.maximum(x - xs[-1], 0)


def robust_warp(values: np.ndarray, rank_share: float = 0.0) -> Warp:
    """One in which a few disasters cannot set the scale. Higher values are better.

    Those below the median become their normal scores. Those above it keep their distances, but
    move towards their normal scores by `rank_share`.
    """

    def scores(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
        shares = (np.cumsum(counts) - counts / 2) / len(values)
        below_best = int(np.searchsorted(distinct, distinct[-1])) - 1
        middle = min(int(np.searchsorted(shares, 0.5)), below_best)
        gains, normal = np.maximum(distinct - distinct[middle], 0), ndtri(shares)
        normal -= normal[middle]
        gains, ranks = (
            each / np.sqrt(each[middle:] ** 2 @ counts[middle:] / counts[middle:].sum())
            for each in (gains / gains[-1], np.maximum(normal, 0))
        )
        return gains + rank_share * (ranks - gains) + np.minimum(normal, 0)

    return Warp(values, Scale.linear(values), scores)
