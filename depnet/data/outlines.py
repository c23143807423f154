"""One numeric column's range and shape."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from depnet.data.variables import LEAST_ROWS

_KNOTS, _PEAKS = 48, 200
_LARGE_PEAK, _FEW = 0.1, 0.02
_STRAY_GAP = 4  # times the range of the numbers before it


def margins(low: Any, high: Any) -> tuple[Any, Any]:
    """Beyond these, a number is far outside a column that reaches from `low` to `high`."""
    return low - (high - low) / 4, high + (high - low) / 4


def without_strays(numbers: np.ndarray) -> np.ndarray:
    """With NaN for the few that lie far beyond all others, as a slip of the pen or a code does.

    They are too few to have a component, and would set the column's mean and spread by themselves.
    """
    ranked = np.sort(numbers[np.isfinite(numbers)])
    few = min(max(LEAST_ROWS - 1, len(ranked) // 200), len(ranked) // 20)
    kept = []
    for side in (ranked, -ranked[::-1]):
        tail = side[len(side) - few - 1 :]
        spans = tail[:-1] - side[few : few + 1]
        is_gap = (spans > 0) & (np.diff(tail) / _STRAY_GAP > spans)
        kept.append(tail[is_gap.argmax()] if is_gap.any() else np.finfo(float).max)
    return np.where((numbers <= kept[0]) & (numbers >= -kept[1]), numbers, np.nan)


class Outline(NamedTuple):
    """A column's distribution function, straight between knots. A repeated value is a peak.

    The knots are rounded and lie inside the column's range, so that they are nobody's values.
    """

    values: np.ndarray
    levels: np.ndarray
    is_whole: bool  # if so, each number stands for the half unit on either side of it

    @staticmethod
    def of(numbers: np.ndarray, cuts: tuple[float, ...]) -> Outline:
        distinct, counts = np.unique(numbers, return_counts=True)
        above = counts.cumsum() / len(numbers)
        below, is_whole = np.append(0, above[:-1]), bool((distinct % 1 == 0).all())
        count = int(np.clip(len(numbers) // LEAST_ROWS, 2, _KNOTS))
        wanted = np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2  # denser in the tails
        at_cuts = np.searchsorted(distinct, cuts)
        common = np.argsort(-counts, kind="stable")[:_PEAKS]
        common = common[counts[common] >= LEAST_ROWS]
        at = np.concatenate([np.searchsorted(above, wanted), at_cuts, at_cuts - 1, common])
        at = np.unique(at.clip(0, len(distinct) - 1))
        is_peak, half = counts[at] >= LEAST_ROWS, 0.5 * is_whole
        values = np.where(is_peak, distinct[at], _rounded_inward(distinct[at], is_whole))
        middle = (below[at] + above[at]) / 2
        levels = np.where(is_peak | is_whole, [below[at], middle, above[at]], middle).T.ravel()
        levels[0], levels[-1] = 0, 1
        ends = np.sort(np.transpose([values - half, values, values + half]).ravel())
        return Outline(ends, levels, is_whole)

    @property
    def reach(self) -> tuple[float, float]:
        return self.values[0] + self.is_whole / 2, self.values[-1] - self.is_whole / 2

    @property
    def bulk(self) -> tuple[float, float]:
        """The reach, without a few numbers further from the rest than the rest are wide."""
        low, high = self.reach
        first, last = np.interp([_FEW, 1 - _FEW], self.levels, self.values)
        inner = self.values[(self.values >= first) & (self.values <= last)]
        if len(inner) and (width := inner[-1] - inner[0]) > 0:
            for near, far in pairwise(self.values[self.values <= inner[0]][::-1]):
                low = max(low, near) if near - far > width else low
            for near, far in pairwise(self.values[self.values >= inner[-1]]):
                high = min(high, near) if far - near > width else high
        return low, high

    @property
    def peak(self) -> float:
        """The largest share of the column that one value has."""
        return float(self._shares(self.values).max())

    def _shares(self, numbers: np.ndarray) -> np.ndarray:
        return self.level(numbers, inclusive=True) - self.level(numbers, inclusive=False)

    def parted(self, numbers: np.ndarray) -> np.ndarray:
        """With a large peak at either end, such as the zero of an amount, moved away from the
        rest. A Gaussian on it would otherwise spill over the numbers next to it."""
        (low, high), shares = self.reach, self._shares(np.array(self.reach))
        middle = np.interp((1 + shares[0] - shares[1]) / 2, self.levels, self.values)
        gaps = np.array([middle - low, high - middle])
        gaps *= (shares >= _LARGE_PEAK) & (gaps > LEAST_ROWS * self.is_whole)
        return numbers - gaps[0] * (numbers <= low) + gaps[1] * (numbers >= high)

    def tidied(self, numbers: np.ndarray) -> np.ndarray:
        """Inside the column's range, and whole if it is."""
        return np.clip(np.rint(numbers) if self.is_whole else numbers, *self.reach) + 0.0

    def level(self, numbers: np.ndarray, inclusive: bool) -> np.ndarray:
        """The share of the column below each number, or also at it."""
        if self.is_whole:
            numbers = np.floor(numbers) + 0.5 if inclusive else np.ceil(numbers) - 0.5
        # At a peak, interpolation takes the last of the equal knots.
        if inclusive:
            return np.interp(numbers, self.values, self.levels)
        return np.interp(-numbers, -self.values[::-1], self.levels[::-1])

    def bin_levels(self, cuts: tuple[float, ...]) -> np.ndarray:
        """The levels at which the bins start, and 1."""
        return np.array([0, *self.level(np.array(cuts), inclusive=False), 1])

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return self.tidied(np.interp(levels, self.levels, self.values))

    def middle(self, numbers: np.ndarray) -> np.ndarray:
        return (self.level(numbers, inclusive=False) + self.level(numbers, inclusive=True)) / 2


def _rounded_inward(values: np.ndarray, is_whole: bool) -> np.ndarray:
    """To about a tenth of the gap to the nearer neighbour."""
    if len(values) < 2:
        return values
    gaps = np.diff(values)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    steps = np.maximum(10 ** np.floor(np.log10(nearest / 4)), is_whole)
    rounded = np.round(values / steps)
    rounded[0], rounded[-1] = np.ceil(values[0] / steps[0]), np.floor(values[-1] / steps[-1])
    return np.clip(rounded * steps, values[0], values[-1])
