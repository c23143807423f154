"""An answer as arrays, with its interval."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import MISSING

_Z = 1.96  # for 95%


class Answer(NamedTuple):
    """The arrays have an entry for each state of all variables, or each cell of a joint table."""

    chances: np.ndarray
    errors: np.ndarray  # standard errors
    converged: np.ndarray
    sweeps: int
    method: str

    @property
    def draws(self) -> np.ndarray:
        """How many independent draws would give these errors."""
        spread = np.maximum(self.chances * (1 - self.chances), self.errors)
        return np.maximum(spread, 1e-100) / np.maximum(self.errors**2, 1e-200)

    def interval(self, rows: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's interval, for an answer that is as sure as a count of so many rows."""
        p, share = self.chances.clip(0, 1), _Z**2 / rows
        half = np.sqrt(share * p * (1 - p) + share**2 / 4)
        low, high = ((p + share / 2 + side * half) / (1 + share) for side in (-1, 1))
        # What is expected in less than half a row may never happen.
        least = 0.5 / rows
        return np.where(p < least, 0, low.clip(0, p)), np.where(1 - p < least, 1, high.clip(p, 1))


def tallies(
    states: np.ndarray,
    sizes: np.ndarray,
    together: list[int] | None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Count (variables, rows): the cells of the joint table of those `together`, or with None,
    the states of every variable. A row counts where it has no gap."""
    if together is None:
        pairs = zip(states, sizes, strict=True)
        return np.concatenate(
            [np.bincount(own - MISSING, weights, size + 1)[1:] for own, size in pairs]
        )
    known = (states[together] != MISSING).all(axis=0)
    cells = np.ravel_multi_index(states[together][:, known], sizes[together])
    return np.bincount(cells, None if weights is None else weights[known], sizes[together].prod())
