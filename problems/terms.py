"""An objective over bits, stated as a sum of weighted terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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
        return self.totals(X)[0]

    def violations(self, X: np.ndarray) -> np.ndarray:
        return self.totals(X)[1]

    def totals(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value and the violation of each row, for the price of one."""
        signs, ones, amounts = self._matrices
        totals = np.empty((2, len(X)))
        step = max(1, min(256, 2**21 // max(1, len(ones))))
        for at in range(0, len(X), step):
            columns = X[at : at + step, : signs.shape[1]].T.astype(signs.dtype, order="C")
            # A sparse product adds in term order, so a point's value does not depend on its batch.
            totals[:, at : at + step] = amounts @ (signs @ columns == ones).astype(float)
        return self.constant + totals[0], totals[1]

    @cached_property
    def _matrices(self) -> tuple["csr_array", np.ndarray, "csr_array"]:
        """Term t holds where (signs @ x)[t] equals ones[t], and then adds amounts[:, t]."""
        from scipy.sparse import csr_array

        width = self.variables.max(initial=0) + 1
        dtype = np.int16 if np.diff(self.starts).max(initial=0) < 2**15 else np.int32
        entries = np.where(self.states == 1, 1, -1).astype(dtype)
        signs = csr_array((entries, self.variables, self.starts), (len(self.weights), width))
        ones = np.diff(np.append(0, np.cumsum(self.states == 1))[self.starts]).astype(dtype)
        amounts = csr_array(np.array([np.where(self.hard, 0.0, self.weights), self.hard]))
        return signs, ones[:, None], amounts
