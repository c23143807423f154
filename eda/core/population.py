"""Evaluated points, as an algorithm sees them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eda.core.ranking import standings


@dataclass(slots=True)
class Population:
    """Rows with their outcomes. Higher values are better, whatever the run's sense.

    rows:       the points as the space codes them, of shape (points, variables).
    values:     one for each point; -inf if it failed. With several objectives, the first.
    violations: 0 for a feasible point, and inf for a failed one.
    objectives: with several, all their values, of shape (points, objectives); otherwise None.
    quantities: if outcomes have limits or values to match, a column for each of `Task.aims.names`
                as it was measured, and a last for the violation without the limits; otherwise None.

    Indexing by a slice, a mask or a list of positions gives another Population.

    >>> tried = Population(np.eye(3), np.array([1.0, 5.0, 3.0]), np.array([0.0, 0.5, 0.0]))
    >>> tried.best_first().tolist(), tried.fitness().tolist()
    ([2, 0, 1], [1.0, 0.0, 2.0])
    >>> both = Population.join(tried[:1], Population.of_failures(np.ones((1, 3))))
    >>> both.failed.tolist()
    [False, True]
    >>> both.score([1], tried[[2]])
    >>> both.values.tolist()
    [1.0, 3.0]
    """

    rows: np.ndarray
    values: np.ndarray
    violations: np.ndarray
    objectives: np.ndarray | None = None
    quantities: np.ndarray | None = None

    @staticmethod
    def join(*parts: Population) -> Population:
        """Returns a copy of all the `parts`, one after another."""
        several = [part.objectives for part in parts if part.objectives is not None]
        filled = [part.quantities for part in parts if len(part)]
        measured = [each for each in filled if each is not None]
        return Population(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.violations for part in parts]),
            np.concatenate(several) if several else None,
            np.concatenate(measured) if measured and len(measured) == len(filled) else None,
        )

    @staticmethod
    def of_failures(rows: np.ndarray, objectives: int = 1) -> Population:
        """Returns `rows` as failed points of a run with that many `objectives`."""
        several = np.full((len(rows), objectives), -np.inf) if objectives > 1 else None
        return Population(rows, np.full(len(rows), -np.inf), np.full(len(rows), np.inf), several)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray | slice | list[int]) -> Population:
        several = None if self.objectives is None else self.objectives[chosen]
        measured = None if self.quantities is None else self.quantities[chosen]
        return Population(
            self.rows[chosen], self.values[chosen], self.violations[chosen], several, measured
        )

    @property
    def failed(self) -> np.ndarray:
        """A mask of the points whose evaluation failed."""
        return self.violations == np.inf

    @property
    def table(self) -> np.ndarray:
        """The values with shape (points, objectives), however many objectives there are."""
        return self.values[:, None] if self.objectives is None else self.objectives

    def score(self, places: np.ndarray | list[int], outcomes: Population) -> None:
        """Give the points at `places` the values and violations of `outcomes`, in place."""
        self.values[places], self.violations[places] = outcomes.values, outcomes.violations
        if self.objectives is not None:
            self.objectives[places] = outcomes.objectives
        if outcomes.quantities is not None:
            if self.quantities is None:
                self.quantities = np.full((len(self), outcomes.quantities.shape[1]), np.nan)
            self.quantities[places] = outcomes.quantities

    def best_first(self) -> np.ndarray:
        """Returns indices by least violation, then highest value, then position.

        With several objectives, the non-dominated rank and then crowding stand for the value.
        """
        if self.objectives is not None:
            return np.argsort(-self.fitness(), kind="stable")
        if self.violations.any():
            return np.lexsort((-self.values, self.violations))
        return np.argsort(-self.values, kind="stable")

    def fitness(self) -> np.ndarray:
        """Returns one number per row, for comparing these rows: the values, if all are feasible.

        With several objectives, it is the row's standing in the order of `best_first`.
        """
        if self.objectives is not None:
            return standings(self.objectives, self.violations)
        if not self.violations.any():
            return self.values
        outcomes = np.column_stack([-self.violations, self.values])
        return np.unique(outcomes, axis=0, return_inverse=True)[1].ravel().astype(float)
