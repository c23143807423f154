"""Gaussian networks: each real variable is a linear regression on its parents, plus noise.

Everything is learned from the correlation matrix, in standard units. A constant column is
uncorrelated with the rest, and every regression keeps a little noise, so singular data is safe.
"""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
from threadpoolctl import ThreadpoolController

from depnet.arrays.kernels import kernel
from depnet.arrays.structure import Structure

#: Added to the diagonal of a correlation matrix, which makes it positive definite.
RIDGE = 1e-10
#: Gibbs chains may spread over this many of a variable's standard deviations, and no more.
MAX_SPREAD = 3.0


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[object]:
    """Small matrices are faster on one thread, and their rounding then ignores the core count."""
    return _blas().limit(limits=1)


class Moments:
    """The means, standard deviations and correlations of rows of shape (count, n)."""

    def __init__(self, rows: np.ndarray) -> None:
        self.count, self.n = rows.shape
        # Offsets from a row, scaled to at most 1: constants stay exact and no square overflows.
        offsets = rows - rows[0]
        reach = np.abs(offsets).max(axis=0)
        offsets /= np.where(reach > 0, reach, 1)
        centre, spread = offsets.mean(axis=0), offsets.std(axis=0)
        self.mean, self.deviation = rows[0] + centre * reach, spread * reach
        self.standardised = (offsets - centre) / np.where(spread > 0, spread, 1)

    @cached_property
    def correlation(self) -> np.ndarray:
        with one_blas_thread():
            matrix = self.standardised.T @ self.standardised / self.count
        np.fill_diagonal(matrix, 1 + RIDGE)
        return matrix


@dataclass(frozen=True)
class GaussianNetwork:
    """In standard units, variable i is `weights @ parents + noise[i] * N(0, 1)`.

    `weights` has an entry for each of `structure.parents`.
    """

    moments: Moments
    structure: Structure
    weights: np.ndarray
    noise: np.ndarray

    @classmethod
    def fit(cls, moments: Moments, structure: Structure) -> GaussianNetwork:
        """Least squares for each variable, with the noise corrected for the weights fitted."""
        starts, flat = structure
        weights, variances = np.empty(len(flat)), np.ones(moments.n)
        sizes = np.diff(starts)
        for size in np.unique(sizes[sizes > 0]):
            children = np.flatnonzero(sizes == size)
            places = starts[children, None] + np.arange(size)
            chosen, correlation = flat[places], moments.correlation
            with_child = correlation[chosen, children[:, None]]
            among = correlation[chosen[:, :, None], chosen[:, None, :]]
            weights[places] = np.linalg.solve(among, with_child[..., None])[..., 0]
            unexplained = 1 - (weights[places] * with_child).sum(axis=1)
            variances[children] = unexplained * moments.count / max(moments.count - size, 1)
        return cls(moments, structure, weights, np.sqrt(np.clip(variances, RIDGE, 1)))

    def forward(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Exact draws from an acyclic network: each variable after its parents."""
        n, parents_of = self.moments.n, self.structure.parents_of
        order, state = np.arange(n), np.zeros((n, count))
        if len(self.weights):
            graph = TopologicalSorter({child: parents_of(child).tolist() for child in range(n)})
            order = np.array(list(graph.static_order()))
        self._sweep(state, order, np.inf, rng)
        return self._to_rows(state)

    def gibbs(self, count: int, sweeps: int, rng: np.random.Generator) -> np.ndarray:
        """The ends of `count` Gibbs chains, each started at a row of the data.

        Regressions fitted one by one need not agree with any joint distribution, and their chains
        can diverge. So a variable whose chains spread past `MAX_SPREAD` is scaled back to it.
        """
        rows = self.moments.standardised
        state = np.ascontiguousarray(rows[rng.integers(len(rows), size=count)].T)
        for _ in range(sweeps):
            self._sweep(state, rng.permutation(self.moments.n), MAX_SPREAD, rng)
        return self._to_rows(state)

    def links(self) -> list[tuple[int, int, float]]:
        """(parent, child, weight in standard units) for each edge."""
        children = np.repeat(np.arange(self.moments.n), np.diff(self.structure.starts))
        columns = (self.structure.parents.tolist(), children.tolist(), self.weights.tolist())
        return list(zip(*columns, strict=True))

    def _sweep(
        self, state: np.ndarray, order: np.ndarray, limit: float, rng: np.random.Generator
    ) -> None:
        noise = rng.standard_normal(state.shape) * self.noise[:, None]
        _sweep(state, noise, order, *self.structure, self.weights, limit)

    def _to_rows(self, state: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(state.T) * self.moments.deviation + self.moments.mean


@kernel
def _sweep(
    state: np.ndarray,
    noise: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    parents: np.ndarray,
    weights: np.ndarray,
    limit: float,
) -> None:
    """Redraw each variable in every chain (a column of `state`). Overwrites `noise`."""
    chains = state.shape[1]
    for child in order:
        for edge in range(starts[child], starts[child + 1]):
            weight, parent = weights[edge], parents[edge]
            for chain in range(chains):
                noise[child, chain] += weight * state[parent, chain]
        squares = 0.0
        for chain in range(chains):
            squares += noise[child, chain] ** 2
        shrink = 1 / max(1.0, np.sqrt(squares / chains) / limit)
        for chain in range(chains):
            state[child, chain] = shrink * noise[child, chain]


def greedy_chain(moments: Moments) -> Structure:
    """MIMIC's greedy chain: from the variable of least variance, on to the best explained.

    The next variable is the one with the least variance given the last (Larrañaga and others
    2000), so a narrow variable tends to come early.
    """
    with np.errstate(divide="ignore"):
        spread = np.maximum(2 * np.log(moments.deviation), -1e4)
    unexplained = np.log(np.maximum(1 - moments.correlation**2, RIDGE))
    order = [int(spread.argmin())]
    for _ in range(moments.n - 1):
        spread[order[-1]] = np.inf
        order.append(int((spread + unexplained[order[-1]]).argmin()))
    varies = moments.deviation > 0
    before = {b: a for a, b in pairwise(order) if varies[a] and varies[b]}
    return Structure.from_lists([[before[i]] if i in before else [] for i in range(moments.n)])


def stepwise_parents(moments: Moments, max_parents: int) -> Structure:
    """For each variable on its own, keep adding the parent that most improves the BIC."""
    most = max(0, min(max_parents, moments.n - 1, moments.count - 3))
    chosen = np.full((moments.n, most), -1)
    _add_parents(moments.correlation, moments.count ** (-1 / moments.count), chosen)
    return Structure(np.append(0, (chosen >= 0).sum(axis=1).cumsum()), chosen[chosen >= 0])


@kernel
def _add_parents(correlation: np.ndarray, required_ratio: float, chosen: np.ndarray) -> None:
    """Forward selection by a growing Cholesky factor, one row for each parent taken."""
    n, most = chosen.shape
    factor, variance, covariance = np.empty((most, n)), np.empty(n), np.empty(n)
    for child in range(n):
        for j in range(n):
            variance[j], covariance[j] = correlation[j, j], correlation[child, j]
        for step in range(most):
            best, gain = -1, (1 - required_ratio) * variance[child] + 100 * RIDGE
            for j in range(n):
                is_new = j != child and variance[j] > 100 * RIDGE
                if is_new and covariance[j] ** 2 > gain * variance[j]:
                    best, gain = j, covariance[j] ** 2 / variance[j]
            if best < 0:
                break
            chosen[child, step], pivot = best, np.sqrt(variance[best])
            for j in range(n):
                shared = correlation[best, j]
                for earlier in range(step):
                    shared -= factor[earlier, best] * factor[earlier, j]
                factor[step, j] = shared / pivot
            for j in range(n):
                variance[j] -= factor[step, j] ** 2
                covariance[j] -= factor[step, j] * factor[step, child]


def partial_correlation_links(
    correlation: np.ndarray, weakest: float
) -> list[tuple[int, int, float]]:
    """Links both ways between variables still correlated by `weakest` given all the others."""
    precision = np.linalg.inv(correlation + RIDGE * np.eye(len(correlation)))
    root = np.sqrt(np.abs(precision.diagonal()))
    strength = np.abs(precision + precision.T) / (2 * np.outer(root, root))
    np.fill_diagonal(strength, 0)
    return [(i, j, strength[i, j]) for i, j in np.argwhere(strength >= weakest).tolist()]
