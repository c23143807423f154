"""Draws of a kernel's variances, given the data.

Their logarithms have a normal prior and move by Hamiltonian Monte Carlo, from the mode and with
its curvature. Which pairs stand out is drawn by Gibbs steps in between.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import inf, log
from typing import NamedTuple

import numpy as np

from eda.explanation.models.kernel import Gram, Pairs, Solved, Variances
from eda.explanation.models.links import redrawn_pairs

# Priors of the logarithms, as (mean, standard deviation), for values of variance 1.
_SPREAD, _MISFIT, _NOISE = (-2.0, 2.5), (-5.0, 3.0), (-4.0, 5.0)
#: A column's relevance raises its main effect and, less steeply, its part in interactions.
_RELEVANCE, _RELEVANCE_IN_INTERACTIONS = 1.5, 0.7
#: How far each strays from that, and how far all the columns do together, for each band.
_OWN, _SHARED_BY_BAND = 0.8, (1.0, 2.5, 3.0)
_MAINS, _WEIGHTS = 0.3, 2.0  # their typical sums over the columns
_LARGEST_PRODUCT = 50.0  # as a logarithm; well before that, interactions look like noise

_NEWTON_STEPS, _LONGEST_STEP = 14, 1.5
_LEAPS, _FIRST_LEAP, _ACCEPTANCE = 3, 0.35, 0.75


class _State(NamedTuple):
    logs: np.ndarray
    variances: Variances
    solved: Solved
    density: float
    slope: np.ndarray


class VariancePosterior:
    """The logarithms are: one per band of each column, one per weight, spread, misfit, noise."""

    def __init__(self, gram: Gram, rng: np.random.Generator) -> None:
        self._gram, self._rng = gram, rng
        basis, n = gram.basis, len(gram.basis)
        groups, self._group = np.unique([basis.owner, basis.bands], axis=1, return_inverse=True)
        self._group = self._group.ravel()
        self._mains = groups.shape[1]
        owner = np.r_[groups[0], :n]
        kind = np.r_[groups[1], np.full(n, -1)]
        loading = _RELEVANCE * np.where(kind < 0, _RELEVANCE_IN_INTERACTIONS, 1)
        shared = np.where(kind < 0, 1.0, np.take(_SHARED_BY_BAND, kind))
        means, widths = np.transpose([_SPREAD, _MISFIT, _NOISE])
        covariance = np.diag(np.r_[np.full(len(kind), _OWN), widths] ** 2)
        covariance[:-3, :-3] += (owner[:, None] == owner) * np.outer(loading, loading)
        covariance[:-3, :-3] += (kind[:, None] == kind) * shared**2
        self._mean = np.r_[np.log(np.where(kind < 0, _WEIGHTS, _MAINS) / n) - kind.clip(0), means]
        self._precision = np.linalg.inv(covariance)

    def mode(self, start: _State | None = None, steps: int = _NEWTON_STEPS) -> _State:
        """By Newton steps. Unless it has a `start`, it also looks for pairs."""
        logs = self._mean.copy() if start is None else start.logs.copy()
        logs[-2] = max(logs[-2], -3)
        state = self._at(logs, start.variances.pairs if start else {})
        assert state is not None  # that much misfit conditions the matrix
        for step in range(steps):
            if start is None and step >= 3 and step % 2:
                state = self._with_new_pairs(state)
            move = np.linalg.solve(self._curvature(state), state.slope)
            move *= min(1.0, _LONGEST_STEP / (np.abs(move).max() + 1e-12))
            for share in (1, 0.3, 0.1):
                tried = self._at(state.logs + share * move, state.variances.pairs)
                if tried and tried.density > state.density:
                    state = tried
                    break
        return state

    def draws(self, state: _State, count: int) -> list[Variances]:
        rng, found, leap = self._rng, [], _FIRST_LEAP
        scales = np.linalg.inv(np.linalg.cholesky(self._curvature(state)))
        for step in range(count + count // 4):
            momentum = rng.standard_normal(len(state.logs))
            before = state.density - momentum @ momentum / 2
            end: _State | None = state
            for _ in range(_LEAPS):
                if end:
                    momentum = momentum + leap / 2 * scales @ end.slope
                    end = self._at(end.logs + leap * momentum @ scales, end.variances.pairs)
                if end:
                    momentum = momentum + leap / 2 * scales @ end.slope
            after = end.density - momentum @ momentum / 2 if end else -inf
            chance = np.exp(min(0.0, float(after - before)))
            leap *= np.exp(0.4 * (chance - _ACCEPTANCE))
            if end and rng.random() < chance:
                state = end
            if step % 2:
                state = self._with_new_pairs(state)
            found.append(state.variances)
        return found[-count:]

    def _with_new_pairs(self, state: _State) -> _State:
        pairs = redrawn_pairs(self._gram, state.variances.pairs, state.solved, self._rng)
        return state if pairs == state.variances.pairs else self._at(state.logs, pairs) or state

    def _at(self, logs: np.ndarray, pairs: Pairs) -> _State | None:
        gram, seen = self._gram, self._gram.seen
        if not np.abs(logs).max() < 40:
            return None
        sizes = np.exp(logs)
        mains, weights = sizes[self._group] * gram.basis.spectrum, sizes[self._mains : -3]
        noise = sizes[-1] if seen.scatter else 0.0
        variances = Variances(mains, weights, sizes[-3], sizes[-2], noise, pairs)
        if np.log1p(weights).sum() > _LARGEST_PRODUCT or not (solved := gram.solve(variances)):
            return None
        # Rasmussen and Williams 2006, equation 5.9.
        surprise = np.outer(solved.alpha, solved.alpha) - solved.inverse
        summing, diagonal = gram.summing(surprise), surprise.diagonal()
        of_mains = mains * np.sum((surprise @ gram.features) * gram.features, axis=0)
        of_spread = summing @ solved.spread
        of_weights = np.array([summing @ part for part in self._by_weight(variances, solved)])
        slope = np.r_[
            np.bincount(self._group, of_mains),
            of_weights,
            of_spread,
            variances.misfit * diagonal.sum(),
            noise * np.sum(diagonal / seen.counts),
        ]
        density = solved.log_likelihood
        if noise:
            density -= (seen.freedom * log(noise) + seen.scatter / noise) / 2
            slope[-1] += seen.scatter / noise - seen.freedom
        pull = self._precision @ (logs - self._mean)
        density -= (logs - self._mean) @ pull / 2
        return _State(logs, variances, solved, density, slope / 2 - pull)

    def _by_weight(self, variances: Variances, solved: Solved) -> Iterator[np.ndarray]:
        """The derivative of the covariance by the logarithm of each weight, as a triangle."""
        kernels, weights, factor = self._gram.kernels, variances.weights, variances.factor
        product = solved.spread + factor * (1 + weights @ kernels)
        rescaling = weights * np.expm1(np.log1p(weights).sum() - np.log1p(weights))
        for weight, kernel, share in zip(
            weights, kernels, rescaling / variances.unscaled, strict=True
        ):
            scaled = weight * kernel
            part = product / (1 + scaled)
            part -= factor
            part *= scaled
            part -= share * solved.spread
            yield part

    def _curvature(self, state: _State) -> np.ndarray:
        """The average information (Gilmour, Thompson and Cullis 1995), plus the prior's."""
        gram, seen = self._gram, self._gram.seen
        variances, solved, alpha = state.variances, state.solved, state.solved.alpha
        by_feature = gram.features * (variances.mains * (alpha @ gram.features))
        starts = np.searchsorted(self._group, np.arange(self._mains))
        changes = np.vstack(
            [
                np.add.reduceat(by_feature, starts, axis=1).T,
                [gram.square(part) @ alpha for part in self._by_weight(variances, solved)],
                gram.square(solved.spread) @ alpha,
                variances.misfit * alpha,
                variances.noise * alpha / seen.counts,
            ]
        )
        information = changes @ solved.inverse @ changes.T / 2
        information[-1, -1] += seen.freedom / 2 if variances.noise else 0
        return (information + information.T) / 2 + self._precision
