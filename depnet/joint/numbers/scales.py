"""Scales on which numeric columns are nearly Gaussian."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_LEAST_GAIN = 0.08  # nats a row that bending a scale must add
_BENDS = (0.05, 0.15, 0.5, 1.5)  # in standard deviations; a smaller one is more like a logarithm


class Scale(NamedTuple):
    """For some columns, z = (asinh((x - origin) / bend) - centre) / spread.

    That is a logarithm far from the origin, and a straight line if the bend is wide.
    """

    origin: np.ndarray
    bend: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @staticmethod
    def of(numbers: np.ndarray, reaches: np.ndarray, may_bend: bool) -> Scale:
        """From (rows, columns) with NaN for a gap, and each column's two ends."""
        fits = [
            _fit(c[~np.isnan(c)], low, high, may_bend)
            for c, (low, high) in zip(numbers.T, reaches, strict=True)
        ]
        return Scale(*np.array(fits).T)

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        return (np.arcsinh((numbers - self.origin) / self.bend) - self.centre) / self.spread

    def log_slope(self, numbers: np.ndarray) -> np.ndarray:
        return -np.log(np.hypot(numbers - self.origin, self.bend) * self.spread)

    def back(self, z: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        """The mean of x, if z is Gaussian with this mean and variance."""
        inner = np.clip(z * self.spread + self.centre, -50, 50)
        return self.origin + self.bend * np.sinh(inner) * np.exp(variance * self.spread**2 / 2)

    def column(self, at: int | np.ndarray) -> Scale:
        return Scale(*(field[at] for field in self))


def _fit(numbers: np.ndarray, low: float, high: float, may_bend: bool) -> tuple[float, ...]:
    width = (high - low) or 1.0
    deviation = float(np.std((numbers - low) / width)) * width or 1.0
    middle = float(np.mean(np.clip(numbers, *np.quantile(numbers, [0.3, 0.7]))))
    options = [(middle, 1e4 * deviation)]
    if may_bend and low < high:
        options += [(at, share * deviation) for at in (low, middle, high) for share in _BENDS]
    origins, bends = np.array(options).T[..., None]
    bent = np.arcsinh((numbers[:2000] - origins) / bends)
    spreads = np.where(bent.std(axis=1) > 0, bent.std(axis=1), 1e-4)
    fits = -np.log(spreads) - np.log(np.hypot(numbers[:2000] - origins, bends)).mean(axis=1)
    fits[0] += _LEAST_GAIN
    best = int(fits.argmax())
    return *options[best], bent[best].mean(), spreads[best]
