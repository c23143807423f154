"""Tests of a pair of columns given others, by linear regression on features of each."""

from functools import cache, lru_cache
from numbers import Real
from typing import NamedTuple, cast

import numpy as np

from depnet.arrays.indicators import starts_of
from depnet.arrays.statistics import MISSING
from depnet.data.tables import EncodedTable

_MOST_STATES = 24  # the commonest; the others count as one
_MOST_FEATURES = 60  # that predict one column
_MOST_CANDIDATES = 600  # features; past it, those that correlate most with the column
_STRIP = 128  # features whose products with all others are taken at once, in a wide table
_JOINS = 0.1  # how many needless features may be expected to join a regression
_LEFT = 1e-4  # the share of its variance below which a feature is taken to be explained


class _Regression(NamedTuple):
    features: list[int]  # in the order that they joined
    offered: np.ndarray = np.empty(0)  # the variable of each feature that was tried
    gains: np.ndarray = np.empty(0)  # the chi-squared statistic of adding it at the end


class AdditiveTests:
    """Each column's features are orthonormal, and 0 in a gap. An ordered column's first feature
    is its trend. A number is tested by its first two, and the rest serve only to predict."""

    def __init__(self, table: EncodedTable) -> None:
        self.known = table.columns != MISSING
        own = [_features(table, i) for i in range(len(self.known))]
        self.features, self.starts = np.vstack(own), starts_of(np.array([len(f) for f in own]))
        self.owners = np.repeat(np.arange(len(own)), np.diff(self.starts))
        self.is_number = [i in table.numbers for i in range(len(own))]
        self.is_whole = self.known.all(axis=1)
        #: For each ordered variable, a score for each state.
        self.scores = {i: s for i in range(len(own)) if (s := _scores(table, i)) is not None}
        is_narrow = len(self.features) <= 5 * _MOST_CANDIDATES
        self._products = self.features @ self.features.T if is_narrow else None
        self._regression = cache(self._regress)
        self._strip = lru_cache(2)(self._multiply)  # columns are regressed in order

    def neighbours(self, i: int) -> list[int]:
        """The variables that predict one, the most telling first."""
        return list(dict.fromkeys(self.owners[self._regression(i).features].tolist()))

    def rough_test(self, a: int, b: int) -> float:
        """A quick p-value for a pair that is in neither regression; otherwise 0."""
        ends = (a, b), (b, a)
        if any(other in self.owners[self._regression(i).features] for i, other in ends):
            return 0.0
        return min(self._chance_of_adding(i, other) for i, other in ends)

    def _chance_of_adding(self, i: int, other: int) -> float:
        from scipy.special import chdtrc

        _, offered, gains = self._regression(i)
        best, tried = gains[offered == other].max(initial=0), np.ptp(self.starts[other : other + 2])
        return min(float(chdtrc(len(self._tested(i)), best) * tried), 1.0) if best > 0 else 1.0

    def test(self, a: int, b: int, given: list[int]) -> float:
        """The p-value of the partial correlations, in the rows that have the variables."""
        rows, count = self._whole_rows(a, b, given)
        picked = np.array([*self._regression(a).features, *self._regression(b).features], np.intp)
        trends = [self.starts[z] for z in given if z in self.scores]
        fixed = np.union1d(picked[np.isin(self.owners[picked], given)], trends).astype(np.intp)
        first, second = self._tested(a), self._tested(b)
        products = self._among(np.concatenate([first, second, fixed]), rows)
        k = len(first) + len(second)
        ridge = 1e-6 * count * np.eye(len(fixed))
        left = products[:k, :k] - products[:k, k:] @ np.linalg.solve(
            products[k:, k:] + ridge, products[k:, :k]
        )
        left /= max(count, 1)
        xs, ys = np.split(np.arange(k), [len(first)])
        # Two squares would share the product of their neighbours, which no feature stands for.
        both_numbers = self.is_number[a] and self.is_number[b]
        parts = [(xs[:1], ys), (xs, ys[:1])] if both_numbers else [(xs, ys)]
        if (a in self.scores and len(xs) > 1) or (b in self.scores and len(ys) > 1):
            parts.append((xs[:1] if a in self.scores else xs, ys[:1] if b in self.scores else ys))
        return min(1, len(parts) * min(_wilks(left, *part, count - len(fixed)) for part in parts))

    def _tested(self, i: int) -> np.ndarray:
        return np.arange(self.starts[i], self.starts[i + 1])[: 2 if self.is_number[i] else None]

    def _whole_rows(self, a: int, b: int, given: list[int]) -> tuple[np.ndarray | None, int]:
        """The rows with both ends and with as many of the others as leave a quarter of those."""
        if self.is_whole[[a, b, *given]].all():
            return None, self.known.shape[1]
        rows = self.known[a] & self.known[b]
        least = np.count_nonzero(rows) / 4
        for z in given:
            if np.count_nonzero(fewer := rows & self.known[z]) >= least:
                rows = fewer
        return rows, int(np.count_nonzero(rows))

    def _among(self, features: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        if rows is None and self._products is not None:
            return self._products[np.ix_(features, features)].astype(float)
        values = self.features[features]
        if rows is not None and (values := values.compress(rows, axis=1)).size:
            values -= values.mean(axis=1, keepdims=True)
        return (values @ values.T).astype(float)

    def _multiply(self, strip: int) -> np.ndarray:
        return self.features[strip * _STRIP : (strip + 1) * _STRIP] @ self.features.T

    def _candidates(self, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features of other columns to try, and their products with the tested ones."""
        if self._products is None:
            along = np.array([self._strip(at // _STRIP)[at % _STRIP] for at in tested.tolist()])
        else:
            along = self._products[tested]
        offered = np.flatnonzero(self.owners != self.owners[tested[0]])
        ranks = -(along**2).sum(axis=0)[offered]
        if len(offered) > _MOST_CANDIDATES:
            best = np.flatnonzero(ranks <= np.partition(ranks, _MOST_CANDIDATES)[_MOST_CANDIDATES])
            offered, ranks = offered[best], ranks[best]
        offered = offered[np.argsort(ranks, kind="stable")[:_MOST_CANDIDATES]]
        return offered, along[:, offered].astype(float)

    def _regress(self, i: int) -> _Regression:
        """Forward selection, by one step of a Cholesky factorisation for each feature taken."""
        from scipy.special import chdtri

        tested, rows = self._tested(i), np.count_nonzero(self.known[i])
        if not len(tested):
            return _Regression([])
        offered, along = self._candidates(tested)
        pool = self.features[offered] if self._products is None else None
        total = self.known.shape[1]
        spare, own = np.full(len(offered), float(total)), self._among(tested)
        factor, taken = np.empty((_MOST_FEATURES, len(offered))), list[int]()
        level = _JOINS / max(len(self.features), 10)
        needed, needed_by_trend = chdtri([len(tested), 1], level)
        floor = _LEFT * total * np.eye(len(tested))
        while len(offered):
            scale = (rows - len(taken)) * (spare > _LEFT * total) / np.maximum(spare, 1e-9)
            gains = scale * (along * np.linalg.solve(own + floor, along)).sum(axis=0)
            merits = gains - needed
            if i in self.scores:
                trend = scale * along[0] ** 2 / (own[0, 0] + floor[0, 0])
                merits = np.maximum(merits, trend - needed_by_trend)
            if merits[best := merits.argmax()] <= 0 or len(taken) >= min(_MOST_FEATURES, rows / 5):
                break
            if self._products is not None:
                column = self._products[offered[best], offered]
            else:
                column = cast("np.ndarray", pool) @ self.features[offered[best]]
            done = factor[: len(taken)]
            factor[len(taken)] = new = (column - done[:, best] @ done) / spare[best] ** 0.5
            explained = along[:, best] / spare[best] ** 0.5
            along, own = along - np.outer(explained, new), own - np.outer(explained, explained)
            spare = spare - new**2
            taken.append(int(offered[best]))
        else:
            return _Regression([])
        return _Regression(taken, self.owners[offered].astype(np.int32), gains.astype(np.float32))


def _wilks(covariance: np.ndarray, xs: np.ndarray, ys: np.ndarray, rows: int) -> float:
    """Bartlett's test that two sets of residuals are uncorrelated."""
    from scipy.special import chdtrc

    def whitening(at: np.ndarray) -> np.ndarray:
        values, vectors = np.linalg.eigh(covariance[np.ix_(at, at)])
        return vectors[:, values > _LEFT] / np.sqrt(values[values > _LEFT])

    cross = whitening(xs).T @ covariance[np.ix_(xs, ys)] @ whitening(ys)
    if not cross.size or (rows := rows - (sum(cross.shape) + 3) // 2) < 1:
        return 1.0
    squares = np.linalg.svd(cross, compute_uv=False) ** 2
    return float(chdtrc(cross.size, -rows * np.log1p(-squares.clip(0, 1 - _LEFT)).sum()))


def _scores(table: EncodedTable, i: int) -> np.ndarray | None:
    """The normal score of each state, if the states are bins or more than two numbers."""
    from scipy.special import ndtri

    states = table.variables[i].states
    are_numbers = len(states) > 2 and all(isinstance(state, Real) for state in states)
    if i not in table.numbers and not are_numbers:
        return None
    order = np.argsort(np.array(states)) if are_numbers else np.arange(len(states))
    counts = np.bincount(table.columns[i] - MISSING, minlength=len(states) + 1)[1:][order]
    return ndtri((counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1))[np.argsort(order)]


def _features(table: EncodedTable, i: int) -> np.ndarray:
    """(features, rows), each with a mean square of 1 over all rows."""
    from scipy.special import ndtri

    known = table.columns[i] != MISSING
    states = table.columns[i][known]
    common = np.argsort(-np.bincount(states), kind="stable")[:_MOST_STATES]
    raw = list(states == common[: max(np.count_nonzero(np.bincount(states)) - 1, 0), None])
    if i in table.numbers and raw:
        values = table.numbers[i][known]
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2)[which] / len(values)
        normal, finite = ndtri(ranks), values[np.isfinite(values)]
        plain = values.clip(finite.min(initial=0), finite.max(initial=0))
        raw = [normal, normal**2, plain / (abs(plain).max() or 1), ranks, ranks**2, *raw]
    elif (scores := _scores(table, i)) is not None and raw:
        raw = [scores[states], *raw]
    basis: list[np.ndarray] = []
    for feature in raw:
        feature = feature - feature.mean()
        whole = feature @ feature
        for earlier in basis:
            feature -= earlier * (earlier @ feature)
        if feature @ feature > 1e-6 * whole:
            basis.append(feature / np.linalg.norm(feature))
    found = np.zeros((len(basis), len(known)), dtype=np.float32)
    found[:, known] = np.reshape(basis, (len(basis), len(states))) * len(known) ** 0.5
    return found
