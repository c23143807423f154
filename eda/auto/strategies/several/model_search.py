"""The front of sums of terms that are too entangled to enumerate. It costs no evaluations."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eda.auto import tuning
from eda.auto.front import Front, thinned, undominated
from eda.auto.strategies.probing.polynomial import STATES, Polynomial
from eda.core.task import Task
from problems.spaces.types import Row, Rows


class ModelSearch:
    """Anneals weighted sums of the `models`, and fills in between by Pareto local search."""

    def __init__(self, models: list[Polynomial], anchor: Row, task: Task) -> None:
        from scipy.sparse import csr_array

        self._task, self._sizes = task, task.space.sizes
        shared = list(dict.fromkeys(term for model in models for term in model.coefficients))
        parts = [model.terms(among=shared) for model in models]
        self._terms, self._weights = parts[0], np.column_stack([part.weights for part in parts])
        # Here the literals are numbered without gaps.
        self._first = np.append(0, np.cumsum(self._sizes))[:-1]
        self._variable = np.repeat(np.arange(len(anchor)), self._sizes)
        literals = self._first[self._terms.variables] + self._terms.states
        shape = len(self._weights), len(self._variable)
        self._holds = csr_array((np.ones(len(literals)), literals, self._terms.starts), shape)
        variables, states = np.divmod(np.array(list(models[0].singles)), STATES)
        self._known = np.append(self._first + anchor, self._first[variables] + states)
        self._explored: set[bytes] = set()

    def front(self, known: Rows, front: Front, work: float) -> tuple[Rows, np.ndarray]:
        """Rows and their gains over the anchor, for about `work` machine steps."""
        rows = np.vstack([known, *self._annealed(known, front, work / 2)])
        gains = (self._unmet(rows) == 0).T @ self._weights
        row_work = tuning.ARRAY_STEP_WORK * self._holds.nnz * gains.shape[1]
        while True:
            chosen = undominated(gains)
            if len(chosen) > 2 * tuning.FRONT_SIZE:
                chosen = chosen[thinned(gains[chosen], tuning.FRONT_SIZE)]
            rows, gains = rows[chosen], gains[chosen]
            order = self._task.rng.permutation(len(rows))
            new = [i for i in order if rows[i].tobytes() not in self._explored]
            new = new[: tuning.EXPLORED_AT_ONCE]
            work -= 2 * row_work * tuning.EXPLORED_AT_ONCE
            if not new or work < 0 or self._task.out_of_time():
                return rows, gains
            self._explored.update(row.tobytes() for row in rows[new])
            rows, gains = self._with_neighbours(rows, gains, np.array(new))

    def _annealed(self, known: Rows, front: Front, work: float) -> list[Row]:
        from eda.auto.strategies.annealing.annealer import Annealer

        task, found = self._task, list[np.ndarray]()
        for scalarise in (sums := front.weighted_sums(task.rng)):
            terms = replace(self._terms, weights=self._weights @ scalarise.weights)
            start = known[scalarise(front.values).argmax()]
            annealer = Annealer(terms, self._sizes, task.rng)
            found += annealer.improvements(start, work / len(sums), task.out_of_time)
        return found

    def _unmet(self, rows: Rows) -> np.ndarray:
        """Of shape (terms, rows): how many of a term's literals do not hold."""
        held = np.zeros((len(self._variable), len(rows)))
        held[self._first + rows, np.arange(len(rows))[:, None]] = 1
        return np.diff(self._terms.starts)[:, None] - self._holds @ held

    def _with_neighbours(
        self, rows: Rows, gains: np.ndarray, chosen: np.ndarray
    ) -> tuple[Rows, np.ndarray]:
        """Adds the single changes of the `chosen` rows that nothing dominates."""
        unmet, new = self._unmet(rows[chosen]), self._known
        old = (self._first + rows[chosen])[:, self._variable[new]].T
        changes = []
        for weights in self._weights.T:
            won, lost = (self._holds.T @ ((unmet == k) * weights[:, None]) for k in (1, 0))
            changes.append(won[new] - np.take_along_axis(lost, old, axis=0))
        at, source = np.nonzero(old != new[:, None])
        found = gains[chosen[source]] + np.stack(changes, axis=-1)[at, source]
        best = undominated(np.vstack([gains, found])) - len(gains)
        best = best[best >= 0]
        children, literals = rows[chosen[source[best]]], new[at[best]]
        variables = self._variable[literals]
        children[np.arange(len(best)), variables] = literals - self._first[variables]
        return np.vstack([rows, children]), np.vstack([gains, found[best]])
