"""Which pairs of variables go together more than chance allows, each pair taken alone."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import Associations

_BLOCK_CELLS = 1_000_000


class Screen(NamedTuple):
    """G-tests of every pair. A pair with no support, such as a forbidden one, never passes."""

    found: Associations
    sizes: np.ndarray
    significance: float

    def statistics(self, children: int | slice) -> tuple[np.ndarray, np.ndarray]:
        """Against every variable: G with Williams' correction for small counts, and its freedom."""
        own, rows = self.sizes[children, None], self.found.support[children]
        excess = 1 + (own + 1) * (self.sizes + 1) / (6.0 * np.maximum(rows, 1))
        return 2.0 * rows * self.found.information[children] / excess, (own - 1) * (self.sizes - 1)

    def chances(self, child: int, others: np.ndarray) -> np.ndarray:
        from scipy.special import chdtrc

        statistic, freedom = self.statistics(child)
        return chdtrc(freedom[others], statistic[others])

    def possible(self, child: int) -> np.ndarray:
        """The variables that could be its parents."""
        return np.flatnonzero(self.found.support[child])

    def ranked(self, child: int, passed: np.ndarray | None) -> np.ndarray:
        """The possible parents, or only those that `passed`, most associated first."""
        others = self.possible(child) if passed is None else np.flatnonzero(passed[child])
        statistic, freedom = (own[others] for own in self.statistics(child))
        return others[np.argsort((freedom - statistic) / np.sqrt(freedom), kind="stable")]

    def passed(self) -> np.ndarray:
        """(child, parent): Benjamini and Hochberg's step-up rule, for each child."""
        from scipy.special import chdtrc, chdtri

        n = len(self.sizes)
        levels = self.significance * np.minimum(np.arange(1, n + 1) / max(n - 1, 1), 1)
        distinct, kind = np.unique(self.sizes - 1, return_inverse=True)
        least, ample = (chdtri(np.outer(distinct, distinct), p) for p in levels[[-1, 0]])
        passed, step = np.zeros((n, n), dtype=bool), _BLOCK_CELLS // n
        for start in range(0, n, step):
            block = slice(start, start + step)
            statistic, freedom = self.statistics(block)
            chances = np.where(statistic > ample[kind[block]][:, kind], 0.0, 2.0)
            close = (statistic > least[kind[block]][:, kind]) & (chances > 0)
            chances[close] = chdtrc(freedom[close], statistic[close])
            cutoffs = (levels * (np.sort(chances, axis=1) <= levels)).max(axis=1, keepdims=True)
            passed[block] = (chances <= cutoffs) & (self.found.support[block] > 0)
        return passed
