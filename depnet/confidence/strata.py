"""Evidence from counts within the strata that a few neighbours make. It allows any interaction."""

import numpy as np
from scipy.special import gammaln

from depnet.arrays.indicators import starts_of
from depnet.confidence.columns import Columns
from depnet.confidence.features import Features

_MOST_CELLS = 2_000_000
# A column may split a stratum into parts that differ a lot, a little or not at all. These are the
# concentrations of the Dirichlet priors of the first two, and the prior shares of all three.
_CONCENTRATIONS, _SHARES = (2.0, 30.0), np.array([0.35, 0.25, 0.4])


class Strata:
    """A full table of one column's counts, given others. Rows with a gap in any are left out."""

    def __init__(self, columns: Columns, features: Features) -> None:
        self.features, self.weights = features, columns.weights
        self.states, self.sizes = columns.grouped()

    def evidence(self, child: int, given: list[int], offered: np.ndarray) -> np.ndarray:
        """The log Bayes factor of adding each offered column to the `given` ones."""
        rows = self.features.whole_rows(child, *given)
        strata = self._numbered(given, rows)
        states, size = self.states[child, rows], self.sizes[child]
        # Where the child never varies, nothing can be learned.
        seen = np.bincount(strata * size + states, minlength=(strata.max(initial=0) + 1) * size)
        varies = np.count_nonzero(seen.reshape(-1, size), axis=1) > 1
        kept, count = varies[strata], np.count_nonzero(varies)
        starts = starts_of(self.sizes[offered] + 1)  # a gap comes before each column's states
        if not 0 < count * size * starts[-1] <= _MOST_CELLS:
            return np.zeros(len(offered))
        rows, cells = rows[kept], (varies.cumsum() - 1)[strata[kept]] * size + states[kept]
        keys = (self.states[offered][:, rows] + starts[:-1, None] + 1) * (count * size) + cells
        counts = np.bincount(
            keys.ravel(), np.tile(self.weights[rows], len(offered)), starts[-1] * count * size
        ).reshape(-1, count, size)
        counts[starts[:-1]] = 0
        return _split_evidence(counts, starts)

    def checked(self, child: int, given: list[int], other: int) -> float:
        return float(self.evidence(child, given, np.array([other]))[0])

    def error(self, child: int, given: list[int], rows: np.ndarray) -> tuple[float, int]:
        """The squared error of the child's features in some rows, and the parameters of each."""
        weights, strata = self.weights[rows], self._numbered(given, rows)
        values = self.features.values[self.features.response(child)][:, rows]
        totals = np.bincount(strata, weights)
        means = np.array([np.bincount(strata, weights * own) / totals for own in values])
        return ((values - means[:, strata]) ** 2 @ weights).sum(), len(totals)

    def _numbered(self, given: list[int], rows: np.ndarray) -> np.ndarray:
        """The stratum of each row."""
        strata = np.zeros(len(rows), dtype=np.intp)
        for i in given:
            keys = strata * self.sizes[i] + self.states[i, rows]
            strata = ((np.bincount(keys) > 0).cumsum() - 1)[keys]
        return strata


def _split_evidence(counts: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """From counts of (states of all offered columns, strata, states of the child).

    Each part of a stratum has a Dirichlet prior about the stratum's own frequencies. Those are then
    no evidence, so their likelihood is divided out, as a Dirichlet-multinomial of equal variance.
    """
    offered, (_, strata, size) = len(starts) - 1, counts.shape
    # A "test" is one offered column in one stratum, and a "part" one of that column's states in it.
    tests = np.repeat(np.arange(offered), np.diff(starts))[:, None] * strata + np.arange(strata)
    cells = np.flatnonzero(counts > 0)
    seen, (part, state) = counts.ravel()[cells], np.divmod(cells, size)
    test, length = tests.ravel()[part], offered * strata
    firsts = np.flatnonzero(np.diff(part, prepend=-1))
    part_rows, part_test = np.add.reduceat(seen, firsts), test[firsts]
    pooled = np.bincount(test * size + state, seen, length * size)
    rows = np.bincount(test, seen, length).clip(1e-9)
    pools = np.flatnonzero(pooled > 0)
    pool_test = pools // size
    together = np.bincount(part_test, part_rows * (part_rows - 1).clip(0), length)
    together = (together / (rows * (rows - 1)).clip(1e-9)).clip(1e-6, 1)
    centres, pool_centres = (
        pooled[test * size + state] / rows[test],
        pooled[pools] / rows[pool_test],
    )

    def rising(prior: np.ndarray | float, count: np.ndarray) -> np.ndarray:
        return gammaln(prior + count) - gammaln(prior)

    logs = np.zeros((len(_SHARES), length))
    for at, concentration in enumerate(_CONCENTRATIONS):
        matched = (1 + concentration) / together - 1
        logs[at] = (
            np.bincount(test, rising(concentration * centres, seen), length)
            - np.bincount(part_test, rising(concentration, part_rows), length)
            - np.bincount(
                pool_test, rising(matched[pool_test] * pool_centres, pooled[pools]), length
            )
            + rising(matched, rows)
        )
    top = logs.max(axis=0)
    return (top + np.log(_SHARES @ np.exp(logs - top))).reshape(offered, strata).sum(axis=1)
