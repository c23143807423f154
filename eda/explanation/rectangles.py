"""Direct evidence of a link: four evaluations that differ only in two variables.

If the two do not interact, f(a, b) - f(a', b) - f(a, b') + f(a', b') is 0, but for noise.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from eda.explanation.models.evaluations import Evaluations
from eda.surrogate.anova.basis import MOST_CELLS
from problems.spaces.types import Rows

#: Degrees of freedom among repeats, without which noise could pass for an interaction.
LEAST_REPEATS = 2
CORNER_SIGNS = np.array([1, -1, -1, 1])
_LARGEST_GROUP = 150  # points that agree in all the rest, among which rectangles are sought


class Rectangles:
    """`residual` is the variance of one evaluation about a model of what was `seen`."""

    def __init__(self, seen: Evaluations, residual: float) -> None:
        # A few repeats may understate noise, and the model's misfit includes it.
        self._noise = max(seen.noise, residual)
        self._seen, width = seen, seen.rows.shape[1]
        self._salts = np.random.default_rng(0).integers(2**63, size=(width,)) | 1
        chunks = np.array_split(seen.rows, 1 + seen.rows.size // MOST_CELLS)
        self._whole = np.concatenate([self._hashes(rows, slice(None)) for rows in chunks])

    def _hashes(self, rows: Rows, columns: slice) -> np.ndarray:
        """They add up over columns, so that two columns can be taken out of a row's."""
        bits = rows[:, columns].astype(float).view(np.int64)
        return (bits ^ (bits >> 32)) @ self._salts[columns]

    def corners(self, first: slice, second: slice) -> np.ndarray:
        """The points of rectangles that share none, of shape (rectangles, 4)."""
        a, b = (self._hashes(self._seen.rows, columns) for columns in (first, second))
        _, group, sizes = np.unique(self._whole - a - b, return_inverse=True, return_counts=True)
        groups: dict[int, list[int]] = defaultdict(list)
        for point in np.flatnonzero(sizes[group] >= 4).tolist():
            groups[group[point]].append(point)
        found = [r for own in groups.values() for r in _apart(own[::-1][:_LARGEST_GROUP], a, b)]
        return np.array(found, dtype=int).reshape(-1, 4)

    def p_value(self, corners: np.ndarray, least: float) -> float:
        """The chance of contrasts as large as these without a link; 1 if they are below `least`."""
        contrasts = self._seen.values[corners] @ CORNER_SIGNS
        if not np.any(contrasts**2 / 16 > max(least, 1e-18)):
            return 1.0
        if not self._seen.scatter:
            return chance_of_equal_repeats(self._seen)
        # One stray value makes a large contrast, so the largest is left out.
        kept = np.argsort(np.abs(contrasts), kind="stable")[:-1]
        if not len(kept):
            return 1.0
        corners, contrasts = corners[kept], contrasts[kept]
        weights = 1 / (self._noise * np.sum(1 / self._seen.counts[corners], axis=1))
        # Those on the same levels of the two are pooled, which a steady link gains by.
        diagonals = self._whole[corners[:, 3]] - self._whole[corners[:, 0]]
        sides = self._whole[corners[:, 1]] - self._whole[corners[:, 0]]
        pool = np.unique([diagonals, sides], axis=1, return_inverse=True)[1].ravel()
        pooled = np.bincount(pool, contrasts * weights) ** 2 / np.bincount(pool, weights)
        apart = chdtrc(len(corners), contrasts**2 @ weights)
        return float(min(1, 2 * apart, 2 * chdtrc(len(pooled), pooled.sum())))


def chance_of_equal_repeats(seen: Evaluations) -> float:
    """That all repeats agree, if values were drawn at random. Rounded or counted ones often do."""
    return float(np.prod(seen.frequencies ** (seen.counts - 1)))


def _apart(points: list[int], a: np.ndarray, b: np.ndarray) -> Iterator[tuple[int, ...]]:
    free = {(a[point], b[point]): point for point in points}
    for (a1, b1), (a2, b2) in combinations(list(free), 2):
        (a1, a2), (b1, b2) = sorted([a1, a2]), sorted([b1, b2])
        cells = [(a1, b1), (a2, b1), (a1, b2), (a2, b2)]
        if a1 != a2 and b1 != b2 and all(cell in free for cell in cells):
            yield tuple(free.pop(cell) for cell in cells)
