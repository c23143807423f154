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
    methods: np.ndarray  # the model that gave each
    rows: np.ndarray  # that a count would need to be as sure

    @staticmethod
    def like_a_count(chances: np.ndarray, rows: np.ndarray, method: str) -> "Answer":
        errors = np.sqrt(chances.clip(0, 1) * (1 - chances.clip(0, 1)) / rows)
        return Answer(
            chances, errors, np.ones(len(rows), bool), 0, np.full(len(rows), method), rows
        )

    @staticmethod
    def sampled(
        chances: np.ndarray, errors: np.ndarray, converged: np.ndarray, sweeps: int, method: str
    ) -> "Answer":
        """As sure as so many independent draws as would give these errors."""
        spread = np.maximum(chances * (1 - chances), errors)
        draws = np.maximum(spread, 1e-100) / np.maximum(errors**2, 1e-200)
        return Answer(chances, errors, converged, sweeps, np.full(len(draws), method), draws)

    @staticmethod
    def joined(parts: list["Answer"]) -> "Answer":
        chances, errors, converged, methods, rows = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("chances", "errors", "converged", "methods", "rows")
        )
        return Answer(chances, errors, converged, max(p.sweeps for p in parts), methods, rows)

    @property
    def method(self) -> str:
        """Of several, the one that rests least on the CPDs."""
        ranked = ("table", "chains", "gibbs", "exact", "cpd")
        return next((method for method in ranked if method in self.methods), "given")

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's interval."""
        p, share = self.chances.clip(0, 1), _Z**2 / self.rows
        half = np.sqrt(share * p * (1 - p) + share**2 / 4)
        low, high = ((p + share / 2 + side * half) / (1 + share) for side in (-1, 1))
        # What is expected in less than half a row may never happen.
        least = 0.5 / self.rows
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
