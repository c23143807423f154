"""A sparse polynomial chaos expansion: a short sum of products of features, fitted or known."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from eda.explanation.models.decomposition import Components, Decomposition
from eda.explanation.models.evaluations import ROUNDING, Evaluations
from eda.surrogate.anova.basis import MOST_CELLS, OrthonormalBasis
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows
from problems.terms import Terms

#: In a table of terms, each row lists features in rising order, after as many of these as it needs.
NOTHING = -1
_MOST_PRODUCTS, _MOST_COLUMNS = 500_000, 20_000  # of a known sum that is still expanded


def design(features: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Each term's value at each point."""
    padded = np.vstack([features.T, np.ones(len(features), features.dtype)])
    values = padded[terms[:, -1]]
    for factors in terms.T[:-1]:
        if len(present := np.flatnonzero(factors != NOTHING)):
            values[present] *= padded[factors[present]]
    return values.T


@dataclass
class Expansion:
    """The first term is the constant.

    covariance: of the coefficients; None if they are exact.
    support:    for each term, the chance that it is really there.
    residual:   the variance of one evaluation about the sum.
    unseen:     the largest variance that a term could have and yet be missed.
    """

    basis: OrthonormalBasis
    terms: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray | None
    support: np.ndarray
    residual: float = 0.0
    widening: float = 1.0
    unseen: float = 0.0
    skill: float = np.nan

    def predict(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        step, means, variances = max(1, MOST_CELLS // len(self.terms)), [], []
        for at in range(0, len(rows), step):
            values = design(self.basis.features(rows[at : at + step]), self.terms)
            means.append(values @ self.coefficients)
            doubt = 0 * values[:, :1] if self.covariance is None else values @ self.covariance
            variances.append(np.sum(doubt * values, axis=1).clip(0))
        return np.concatenate(means), np.concatenate(variances)

    def main_effect(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        span, last = self.basis.span(column), self.terms[:, -1]
        is_single = (self.terms[:, :-1] == NOTHING).all(axis=1)
        own = np.flatnonzero(is_single & (last >= span.start) & (last < span.stop))
        chosen, places = np.r_[0, own], np.r_[0, 1 + last[own] - span.start]
        mean = np.zeros(1 + span.stop - span.start)
        covariance = np.zeros((len(mean),) * 2)
        mean[places] = self.coefficients[chosen]
        if self.covariance is not None:
            covariance[np.ix_(places, places)] = self.covariance[np.ix_(chosen, chosen)]
        return mean, covariance

    def decomposition(self) -> Decomposition:
        n, learned = len(self.basis), self.coefficients**2
        doubt = 0 * learned if self.covariance is None else self.covariance.diagonal()
        doubt = doubt * self.widening**2
        owners = np.append(self.basis.owner, NOTHING)[self.terms]

        terms = Components(learned[None], doubt[None], doubt[None], 0 * doubt[None])
        term, place = np.nonzero(owners != NOTHING)
        columns = terms.of(term).summed(owners[term, place], n)
        first, second = np.transpose([(0, 0), *combinations(range(owners.shape[1]), 2)])[:, 1:]
        term, place = np.nonzero(owners[:, first] != NOTHING)
        keys = owners[term, first[place]] * n + owners[term, second[place]]
        keys, pair = np.unique(keys, return_inverse=True)
        support = np.zeros(len(keys))
        np.maximum.at(support, pair, self.support[term])
        pairs, joint = np.column_stack(np.divmod(keys, n)), terms.of(term).summed(pair, len(keys))
        total = terms.expected[:, 1:].sum(axis=1, keepdims=True)
        return Decomposition(total, columns, pairs, joint, support, self.unseen, np.ones(n))


def expanded(known: Terms, space: SearchSpace, seen: Evaluations, sign: float) -> Expansion | None:
    """`sign` times the `known` sum, with the constant that fits `seen`. None if it is too long."""
    orders, widest = np.diff(known.starts), int(space.sizes.max())
    counted = ~known.hard & (orders > 0)
    products = np.sum(float(widest) ** orders[counted].clip(max=64)) + space.n * widest**2
    if space.n > _MOST_COLUMNS or products > _MOST_PRODUCTS:
        return None
    basis = OrthonormalBasis(space, space.free)
    # "Is in this state" is a constant plus a few of the column's own features.
    options = np.full((space.n, widest), NOTHING)
    amounts = np.zeros((space.n, widest, widest))
    amounts[:, :, 0] = 1
    ladder = np.minimum(np.arange(widest)[:, None], space.sizes - 1).astype(space.dtype)
    features = basis.features(ladder)
    for i, column in enumerate(basis.columns):
        size, span = int(space.sizes[column]), basis.span(i)
        values = np.insert(features[:size, span], 0, 1, axis=1)
        options[column, 1 : values.shape[1]] = np.arange(span.start, span.stop)
        amounts[column, :size, : values.shape[1]] = np.linalg.pinv(values).T
    depth = int(orders[counted].max(initial=1))
    tables, weights = [np.full((1, depth), NOTHING)], [np.zeros(1)]
    for order in np.unique(orders[counted]):
        chosen = np.flatnonzero(counted & (orders == order))
        literals = known.starts[chosen, None, None] + np.arange(order)
        picks = np.indices([widest] * order).reshape(order, -1).T
        columns, states = known.variables[literals], known.states[literals]
        table = np.sort(options[columns, picks], axis=-1).reshape(-1, order)
        tables.append(np.pad(table, [(0, 0), (depth - order, 0)], constant_values=NOTHING))
        weights.append(
            np.ravel(known.weights[chosen, None] * amounts[columns, states, picks].prod(-1))
        )
    terms, places = np.unique(np.vstack(tables), axis=0, return_inverse=True)
    coefficients = np.bincount(places.ravel(), np.concatenate(weights)) * sign / seen.unit
    kept = np.abs(coefficients) > ROUNDING * np.abs(coefficients[1:]).max(initial=0)
    kept[0] = True
    model = Expansion(basis, terms[kept], coefficients[kept], None, np.ones(kept.sum()), skill=1.0)
    latest = seen[np.arange(len(seen))[-200:]]
    errors = latest.values - model.predict(latest.rows)[0]
    model.coefficients[0] += errors.mean()
    model.residual = float(errors.var())
    return model
