"""How much a normal outcome is expected to add to what has been found. Results are logarithms."""

from __future__ import annotations

import numpy as np
from scipy.special import erfcx

#: The front is thinned until the region beyond it splits into no more boxes than this.
_MOST_BOXES = 400
#: The reference point lies this share of each objective's range below the worst value seen.
REFERENCE_MARGIN = 0.1


def log_expected_improvement(
    means: np.ndarray, deviations: np.ndarray, best: np.ndarray | float
) -> np.ndarray:
    """Expected improvement (Jones, Schonlau and Welch 1998), accurate even where it is tiny."""
    z = (means - best) / deviations
    near = np.maximum(capped := np.minimum(z, 8), -1e4)
    ratio = np.log1p(near * np.sqrt(np.pi / 2) * erfcx(-near / np.sqrt(2)))
    gain = ratio - capped**2 / 2 - np.log(2 * np.pi) / 2
    return gain + np.log(deviations * np.maximum(z / 8, 1))


class LogHypervolumeImprovement:
    """Expected hypervolume improvement (Emmerich and others 2006), for independent objectives.

    The region that `front` does not dominate is cut into boxes, in each of which the gain is a
    product over objectives. The front is in the processes' targets, but volume is measured in the
    objectives' own units: `knots` has each one's distinct targets, and the values they stand for.
    """

    def __init__(self, front: np.ndarray, knots: list[tuple[np.ndarray, np.ndarray]]) -> None:
        self._cuts, self._slopes = [], []
        for column, (targets, outcomes) in zip(front.T, knots, strict=True):
            values = outcomes / 2 - outcomes[0] / 2  # halved, so as not to overflow
            values /= values[-1] or 1.0
            margin = REFERENCE_MARGIN * (np.ptp(targets) or 1.0)
            cuts = np.unique(np.append(column, min(targets[0], column.min()) - margin))
            # Past either end, a target is worth what it is on average over the better half.
            half = (len(targets) - 1) // 2
            slope = (values[-1] - values[half]) / (targets[-1] - targets[half] or 1.0) or 1.0
            heights = np.interp(cuts, targets, values) + slope * np.maximum(cuts - targets[-1], 0)
            heights[0] = -REFERENCE_MARGIN
            self._cuts.append(cuts)
            self._slopes.append(np.append(np.diff(heights) / np.diff(cuts), slope))
        ranks = np.column_stack(list(map(np.searchsorted, self._cuts, front.T)))
        self._lows, self._highs = _boxes(ranks, [len(cuts) for cuts in self._cuts])

    def __call__(self, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
        """`means` and `deviations` have shape (objectives, points)."""
        volumes = 1.0
        for j, (cuts, slopes) in enumerate(zip(self._cuts, self._slopes, strict=True)):
            beyond = np.exp(log_expected_improvement(means[j], deviations[j], cuts[:, None]))
            beyond[:-1] -= beyond[1:]
            above = np.zeros((len(cuts) + 1, means.shape[1]))
            np.cumsum((beyond * slopes[:, None])[::-1], axis=0, out=above[-2::-1])
            volumes = volumes * (above[self._lows[:, j]] - above[self._highs[:, j]])
        return np.log(np.maximum(np.sum(volumes, axis=0), 1e-300))


def _boxes(front: np.ndarray, tops: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The corners of disjoint boxes that fill what `front` leaves of the box from 0 to `tops`.

    If they grow too many, the points that are left are ignored. They are then the crowded ones.
    """
    lows, highs = np.zeros((1, len(tops)), dtype=np.int64), np.array([tops])
    is_large = len(front) ** (len(tops) // 2) * len(tops) > _MOST_BOXES
    for point in front[_far_apart(front) if is_large else np.argsort(-front[:, 0])]:
        if len(lows) > _MOST_BOXES:
            break
        is_hit = (lows < point).all(axis=1)
        low, high, parts = lows[is_hit], highs[is_hit], [(lows[~is_hit], highs[~is_hit])]
        for j, cut in enumerate(point):
            sticks_out = high[:, j] > cut
            parts.append((low[sticks_out], high[sticks_out]))
            parts[-1][0][:, j] = cut
            high[sticks_out, j] = cut
        lows, highs = (np.vstack(corners) for corners in zip(*parts, strict=True))
    return lows, highs


def _far_apart(points: np.ndarray) -> list[int]:
    order, gaps = [int(points.sum(axis=1).argmax())], np.full(len(points), np.inf)
    while len(order) < len(points):
        gaps = np.minimum(gaps, np.abs(points - points[order[-1]]).sum(axis=1))
        order.append(int(gaps.argmax()))
    return order
