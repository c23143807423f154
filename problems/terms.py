"""An objective over bits, stated as a sum of weighted terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Terms:
    """value(x) = constant + the weights of the soft terms that hold at x.

    Term t covers the entries `starts[t]:starts[t + 1]` of `variables` and `states`. It holds when
    each of those variables is in that state, and names no variable twice. A `hard` term must not
    hold: it adds 1 to the violation, and nothing to the value. A clause is the term that
    falsifies it.

    >>> both_on = Terms(np.array([0, 2]), np.array([0, 1]), np.array([1, 1]), np.array([5.0]),
    ...                 hard=np.array([False]))
    >>> both_on.values(np.array([[1, 1], [0, 1]])).tolist()
    [5.0, 0.0]
    """

    starts: np.ndarray
    variables: np.ndarray
    states: np.ndarray
    weights: np.ndarray
    hard: np.ndarray
    constant: float = 0.0

    def values(self, X: np.ndarray) -> np.ndarray:
        return self.constant + self._total(X, np.where(self.hard, 0.0, self.weights))

    def violations(self, X: np.ndarray) -> np.ndarray:
        return self._total(X, self.hard.astype(float))

    @cached_property
    def _signs(self) -> tuple[Any, np.ndarray]:
        """A matrix and a vector: term t holds where (matrix @ x)[t] equals vector[t]."""
        from scipy.sparse import csr_array

        width = self.variables.max(initial=0) + 1
        signs = np.where(self.states == 1, 1, -1).astype(np.int32)
        matrix = csr_array((signs, self.variables, self.starts), (len(self.weights), width))
        ones = np.concatenate([[0], np.cumsum(self.states == 1)])
        return matrix, np.diff(ones[self.starts])[:, None]

    def _total(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        matrix, ones = self._signs
        totals = np.empty(len(X))
        step = max(1, 2**20 // max(1, len(weights)))
        for at in range(0, len(X), step):
            columns = X[at : at + step, : matrix.shape[1]].T.astype(np.int32, order="C")
            holds = np.ascontiguousarray((matrix @ columns == ones).T)
            # Summed row by row, so a point's value does not depend on the batch around it.
            totals[at : at + step] = (holds * weights).sum(axis=1)
        return totals
