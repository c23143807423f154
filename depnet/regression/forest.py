"""A fitted forest, as flat arrays."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from depnet.arrays.kernels import uncounted


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, depth first. A row goes to the next node, or to the one in `right`
    if its rank in the `tested` parent is above the threshold. A leaf tests -1.

    Each leaf has the mean of its rows, and their shares of the column's classes: its states, or
    for a binned column, narrower ranges (a quantile regression forest, Meinshausen 2006).
    """

    roots: np.ndarray
    weights: np.ndarray  # (trees,) adding up to 1
    tested: np.ndarray
    thresholds: np.ndarray
    right: np.ndarray
    means: np.ndarray  # (leaves,)
    shares: sparse.csr_array  # (leaves, classes)

    def leaves(self, ranks: np.ndarray) -> np.ndarray:
        """(rows, trees), from (rows, parents)."""
        nodes = descend(self.roots, self.tested, self.thresholds, self.right, ranks)
        return self._leaf_numbers[nodes.T]

    def mean(self, leaves: np.ndarray) -> np.ndarray:
        return self.means[leaves] @ self.weights

    def chances(self, leaves: np.ndarray) -> np.ndarray:
        """(rows, classes)."""
        rows, trees = leaves.shape
        entries = np.tile(self.weights, rows), leaves.ravel(), np.arange(rows + 1) * trees
        return sparse.csr_array(entries, shape=(rows, len(self.means))) @ self._dense

    def by_tree(self, leaves: np.ndarray) -> np.ndarray:
        """(trees, classes): each tree's own chances, averaged over the rows."""
        return np.array([self._dense[own].mean(axis=0) for own in leaves.T])

    @cached_property
    def _dense(self) -> np.ndarray:
        shares = self.shares.toarray()
        return shares / shares.sum(axis=1, keepdims=True)

    @cached_property
    def _leaf_numbers(self) -> np.ndarray:
        return np.cumsum(self.tested < 0) - 1


def descend(
    roots: np.ndarray,
    tested: np.ndarray,
    thresholds: np.ndarray,
    right: np.ndarray,
    ranks: np.ndarray,
) -> np.ndarray:
    """(trees, rows): the node at which each of (rows, parents) ends."""
    nodes = np.empty((len(roots), len(ranks)), dtype=np.int64)
    _descend(roots, tested, thresholds, right, np.ascontiguousarray(ranks, np.int32), nodes)
    return nodes


@uncounted
def _descend(
    roots: np.ndarray,
    tested: np.ndarray,
    thresholds: np.ndarray,
    right: np.ndarray,
    ranks: np.ndarray,
    out: np.ndarray,
) -> None:
    for tree in range(len(roots)):
        for row in range(len(ranks)):
            node = roots[tree]
            while tested[node] >= 0:
                node = right[node] if ranks[row, tested[node]] > thresholds[node] else node + 1
            out[tree, row] = node
