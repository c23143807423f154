"""One parent's part in a regression."""

from typing import NamedTuple

import numpy as np

RANK_STEPS = 1024  # between two knots, as a forest reads a number
POINTS = 8  # in a bin, to average over when only the bin is known


def between(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knot at or below each value, and how far it is toward the next. The ends hold."""
    places = np.interp(values, knots, np.arange(len(knots)))
    below = np.minimum(places.astype(np.intp), max(len(knots) - 2, 0))
    return below, places - below


def interpolated(table: np.ndarray, below: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """Rows of a (knots, ...) table, at the places that `between` gives."""
    if not onward.any():
        return table[below]
    return table[below] + onward[:, None] * np.diff(table, axis=0)[below]


class Term(NamedTuple):
    """Functions of a parent that are straight between knots. A label has a knot for each state."""

    knots: np.ndarray
    effects: np.ndarray  # (knots, outputs) in the additive model
    leverages: np.ndarray  # (knots,) the variance of the effect, as a share of one row's
    ranks: np.ndarray  # (knots,) the order in which the forest reads them
    points: np.ndarray  # (states, POINTS) numbers that stand for each of the parent's states

    @property
    def is_binned(self) -> bool:
        return bool(np.ptp(self.points, axis=1).any())

    @property
    def has_step(self) -> bool:
        """Whether a number's effect jumps. Inside a step it is wholly unsure: its leverage is 1."""
        return 1 in self.leverages and self.is_binned

    def effect(self, values: np.ndarray) -> np.ndarray:
        if self.effects.shape[1] == 1:
            return np.interp(values, self.knots, self.effects[:, 0])[:, None]
        return interpolated(self.effects, *between(self.knots, values))

    def leverage(self, values: np.ndarray) -> float:
        """Of the mean effect of these values. The errors at different knots average out."""
        below, onward = between(self.knots, values)
        parts = np.append(1 - onward, onward)
        shares = np.bincount(np.append(below, below + 1), parts, len(self.knots) + 1)[:-1]
        return float(shares**2 @ self.leverages / (parts @ parts) / len(values))

    def rank(self, values: np.ndarray) -> np.ndarray:
        return np.rint(np.interp(values, self.knots, self.ranks * RANK_STEPS))
