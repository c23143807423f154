"""Sparse regression on products of features: the model for many points or many variables.

Main effects are always in, shrunk by how much each column has shown (MacKay 1992). Products join
by forward selection, growing from terms already in as in MARS (Friedman 1991), and leave again
when later ones make them needless.
"""

from __future__ import annotations

from math import log
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import expit, gammaln

from eda.explanation.models.evaluations import ROUNDING, Evaluations
from eda.explanation.models.expansion import NOTHING, Expansion, design
from eda.surrogate.anova.basis import OrthonormalBasis

MOST_FEATURES = 2000
_MOST_PRODUCTS, _DEPTH = 1500, 6
_SHORTLIST = 400  # products that are weighed exactly in a round
_MOST_ROUNDS, _LEAST_ROUNDS = 16, 3
_WORK = 3e10  # multiplications in all the rounds: a few seconds
_SCORING_WORK = 4e9  # in one round's search for products
_LOOSE = 100.0  # the prior variance of the constant and of a product


class TermSelection:
    def __init__(self, basis: OrthonormalBasis, seen: Evaluations) -> None:
        self._basis, self._values = basis, seen.values
        self._features = features = basis.features(seen.rows)
        centred = features - features.mean(axis=0)
        hints = np.abs(seen.values @ centred) / (np.linalg.norm(centred, axis=0) + 1e-9)
        ranking = np.argsort(-hints * basis.spectrum**0.25, kind="stable")
        # Among far more features than points, too many would go with the values by luck.
        count = MOST_FEATURES if len(ranking[:MOST_FEATURES]) <= 2 * len(seen) else len(seen) // 10
        mains = np.sort(ranking[: max(count, 1)])
        self._terms = np.full((1 + len(mains), _DEPTH), NOTHING)
        self._terms[1:, -1], self._fixed = mains, 1 + len(mains)
        self._bands = basis.bands[mains]
        self._groups = np.unique(basis.owner[mains] * 3 + self._bands, return_inverse=True)[1]
        self._shape = basis.spectrum[mains]
        self._priors = np.r_[_LOOSE, self._shape / len(basis)]
        self._factors = np.intersect1d(ranking[:MOST_FEATURES], basis.joint)
        self._design = design(features, self._terms)
        self._gram = self._design.T @ self._design
        self._residual = 0.5 * float(np.var(seen.values)) + ROUNDING
        #: The squared t statistic that the best of that many useless products would reach.
        self._bar = 2 * log(len(self._factors) ** 2 + 20)

    def select(self) -> Self:
        work, idle = 0.0, 0
        for done in range(_MOST_ROUNDS):
            self._solve()
            before = self._residual
            self._adapt_priors()
            self._prune()
            work += len(self._terms) ** 3 + len(self._values) * len(self._terms) * _SHORTLIST
            if (done >= _LEAST_ROUNDS and (work > _WORK or idle > 1)) or self._is_exact:
                break
            candidates, scored = self._shortlist()
            work += scored
            grew = self._grow(candidates)
            idle = 0 if grew or self._residual < before / 2 else idle + 1
        self._solve()
        self._prune()
        return self

    @property
    def log_evidence(self) -> float:
        """Less a constant, as an information criterion has it."""
        products = len(self._terms) - self._fixed
        return -(len(self._values) * log(self._residual) + self._bar * products) / 2

    def take(self, more: Evaluations) -> None:
        """Add points, for the coefficients of the terms that are in."""
        rows = design(self._basis.features(more.rows), self._terms)
        self._design, self._gram = np.vstack([self._design, rows]), self._gram + rows.T @ rows
        self._values = np.r_[self._values, more.values]
        self._solve()

    def expansion(self, fresh_errors: np.ndarray | None = None) -> Expansion:
        """`fresh_errors` are those at points that had no part in the choice of terms."""
        covariance, products = self._inverse * self._residual, slice(self._fixed, None)
        # Also the jackknife's variance, since in a search's points a few rare ones settle a term.
        influence = self._design @ self._inverse
        left_out = self._errors / (1 - np.sum(influence * self._design, axis=1)).clip(1e-3)
        robust = left_out**2 @ influence[:, products] ** 2
        doubt = np.maximum(covariance.diagonal()[products], robust)
        if fresh_errors is not None:  # terms that were chosen to fit make errors look smaller
            doubt *= max(1, np.mean(fresh_errors**2) / (np.mean(left_out**2) + ROUNDING))
        # A longer product is the best of more rivals.
        orders, count = np.sum(self._terms[products] != NOTHING, axis=1), len(self._factors)
        bars = np.maximum(self._bar, 2 * (orders * log(count + 1) - gammaln(orders + 1)))
        support = np.ones(len(self._terms))
        support[products] = expit((self._coefficients[products] ** 2 / doubt - bars) / 2)
        first = covariance.diagonal()[1 : self._fixed][self._bands == self._bands.min()]
        return Expansion(
            self._basis,
            self._terms,
            self._coefficients,
            covariance,
            support,
            self._residual,
            unseen=2 * self._bar * max(np.median(first), self._residual / len(self._values)),
        )

    @property
    def _is_exact(self) -> bool:
        return self._residual < 10 * ROUNDING

    def _solve(self) -> None:
        ridge = np.full(len(self._terms), self._residual / _LOOSE)
        ridge[: self._fixed] = self._residual / self._priors
        ridge += 1e-11 * len(self._values)  # keeps features that the data cannot tell apart finite
        root = cho_factor(self._gram + np.diag(ridge), overwrite_a=True, check_finite=False)
        self._coefficients = cho_solve(root, self._values @ self._design, check_finite=False)
        upper = np.triu(lapack.dpotri(root[0], overwrite_c=True)[0])
        self._inverse = upper + np.triu(upper, 1).T
        self._errors = self._values - self._design @ self._coefficients
        self._determined = (1 - ridge * self._inverse.diagonal()).clip(0)
        self._freedom = max(len(self._values) - self._determined.sum(), 1)
        self._residual = float(self._errors @ self._errors / self._freedom) + ROUNDING

    def _adapt_priors(self) -> None:
        """Each band of each column counts its band's mean as half a coefficient of its own."""
        mains, bands, groups = slice(1, self._fixed), self._bands, self._groups
        squares, determined = self._coefficients[mains] ** 2 / self._shape, self._determined[mains]
        typical = np.bincount(bands, squares) / (np.bincount(bands, determined) + 1e-9)
        sizes = np.bincount(groups, squares)[groups] + typical[bands] / 2
        sizes /= np.bincount(groups, determined)[groups] + 1 / 2
        self._priors[mains] = sizes * self._shape + 1e-14

    def _prune(self) -> None:
        inverse, coefficients = self._inverse, self._coefficients
        products = np.arange(self._fixed, len(self._terms))
        weak = products[
            coefficients[products] ** 2 < self._bar * self._residual * inverse[products, products]
        ]
        if not len(weak):
            return
        # One at a time, since each may be weak only because another is in.
        inverse, coefficients = inverse[np.ix_(weak, weak)], coefficients[weak]
        is_in = np.ones(len(weak), dtype=bool)
        while is_in.any():
            losses = np.where(is_in, coefficients**2 / inverse.diagonal().clip(1e-300), np.inf)
            if losses[least := int(losses.argmin())] >= self._bar * self._residual:
                break
            through = inverse[least] / inverse[least, least]
            coefficients = coefficients - through * coefficients[least]
            inverse -= np.outer(through, inverse[least])
            is_in[least] = False
        kept = np.delete(np.arange(len(self._terms)), weak[~is_in])
        self._terms, self._design = self._terms[kept], self._design[:, kept]
        self._gram = self._gram[np.ix_(kept, kept)]
        self._solve()

    def _shortlist(self) -> tuple[np.ndarray, float]:
        """The products of a term and a feature that go best with the errors; and the work."""
        count, factors = len(self._values), self._factors
        can_grow = (self._terms[:, 0] == NOTHING) & np.isin(self._terms[:, -1], factors)
        can_grow[0] = not np.isin(factors, self._terms[: self._fixed, -1]).all()
        parents = np.flatnonzero(can_grow)
        if len(self._basis) < 2 or not len(parents):
            return self._terms[:0], 0
        most = max(1, int(_SCORING_WORK / count / len(factors)))
        parents = parents[np.argsort(-np.abs(self._coefficients[parents]), kind="stable")[:most]]
        left, right = (
            (part - part.mean(axis=0)).astype(np.float32)
            for part in (self._design[:, parents], self._features[:, factors])
        )
        left[:, parents == 0] = 1
        correlations = (left * self._errors[:, None].astype(np.float32)).T @ right
        scores = correlations**2 / ((left**2).T @ right**2 + 1e-6)
        owner = np.append(self._basis.owner, NOTHING)
        for owners in owner[self._terms[parents]].T:
            scores[owners[:, None] == owner[factors]] = 0
        best = np.argsort(-scores, axis=None)[: 3 * _SHORTLIST]
        parent, factor = np.divmod(best[scores.flat[best] > 0], len(factors))
        grown = np.sort(np.column_stack([self._terms[parents[parent], 1:], factors[factor]]))
        known = set(map(tuple, self._terms.tolist()))
        # What is left of a product with one factor out is worth a try too.
        fresh = [term for term in dict.fromkeys(map(tuple, grown.tolist())) if term not in known]
        parts = [
            (NOTHING, *term[:i], *term[i + 1 :])
            for term in [*map(tuple, self._terms[self._fixed :].tolist()), *fresh[:_SHORTLIST]]
            for i in range(_DEPTH)
            if term[i] != NOTHING != term[-3]
        ]
        missing = [term for term in dict.fromkeys(parts) if term not in known]
        listed = dict.fromkeys([*fresh[:_SHORTLIST], *missing[:_SHORTLIST]])
        return np.array(list(listed), int).reshape(-1, _DEPTH), count * scores.size

    def _grow(self, candidates: np.ndarray) -> bool:
        """Take the candidates that pass the bar, the best first, each given those before it."""
        values = design(self._features, candidates)
        across, among = self._design.T @ values, values.T @ values
        beyond, correlations = among - across.T @ (self._inverse @ across), self._errors @ values
        lengths, least = beyond.diagonal().copy(), 1e-6 * among.diagonal() + 1e-12
        room = min(_MOST_PRODUCTS - len(self._terms) + self._fixed, int(self._freedom / 3))
        chosen: list[int] = []
        left, steps = (
            self._residual * self._freedom,
            np.zeros((len(correlations), len(correlations))),
        )
        while len(chosen) < min(room, len(correlations)):
            gains = np.where(lengths > least, correlations**2 / np.maximum(lengths, least), 0)
            best, taken = int(gains.argmax()), len(chosen)
            left = max(left - gains[best], ROUNDING * self._freedom)
            if gains[best] <= self._bar * left / (self._freedom - taken):
                break
            steps[taken] = (beyond[best] - steps[:taken, best] @ steps[:taken]) / lengths[
                best
            ] ** 0.5
            correlations = correlations - steps[taken] * correlations[best] / lengths[best] ** 0.5
            lengths -= steps[taken] ** 2
            chosen.append(best)
        self._terms = np.vstack([self._terms, candidates[chosen]])
        self._design = np.hstack([self._design, values[:, chosen]])
        across, among = across[:, chosen], among[np.ix_(chosen, chosen)]
        self._gram = np.block([[self._gram, across], [across.T, among]])
        return bool(chosen)
