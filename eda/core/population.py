"""Evaluated points, as an algorithm sees them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(slots=True)
class Population:
    """Rows with their outcomes. Higher values are better, whatever the run's sense.

    A violation is 0 for a feasible point. A failed point has value -inf and violation inf.
    """

    rows: np.ndarray
    values: np.ndarray
    violations: np.ndarray

    @staticmethod
    def join(*parts: Population) -> Population:
        return Population(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.violations for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray | slice | list[int]) -> Population:
        return Population(self.rows[chosen], self.values[chosen], self.violations[chosen])

    @property
    def failed(self) -> np.ndarray:
        return self.violations == np.inf

    def best_first(self) -> np.ndarray:
        """Indices by least violation, then highest value, then position."""
        if self.violations.any():
            return np.lexsort((-self.values, self.violations))
        return np.argsort(-self.values, kind="stable")

    def fitness(self) -> np.ndarray:
        """One number per row, for comparing these rows: the values, if all are feasible."""
        if not self.violations.any():
            return self.values
        outcomes = np.column_stack([-self.violations, self.values])
        return np.unique(outcomes, axis=0, return_inverse=True)[1].ravel().astype(float)
