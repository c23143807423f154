"""The ANOVA kernel (Durrande and others 2013), whose terms are those of the functional ANOVA.

With k_i the kernel of column i's orthonormal features, it is the sum of

    a constant, and each feature's own variance     main effects, however rough
    c (prod(1 + w_i k_i) - 1 - sum(w_i k_i))        every order of interaction, spread widely
    c_ij (k_i k_j + k_i + k_j) for a few pairs      interactions that stand out

A pair brings main effects with it: without them, an effect seen at one level of the other variable
would be taken to reverse at the next, where nothing was seen.
"""

from __future__ import annotations

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from eda.surrogate.anova.basis import OrthonormalBasis
from eda.surrogate.features import Features
from eda.surrogate.kernels import Backward, Gradients, Hyperparameter, Kernel, Values

#: A column's importance raises its main effect and, by this power, its weight in interactions.
_IN_INTERACTIONS = 0.7
#: The variance of the constant. A search's values lie far from the mean over the space.
CONSTANT = 4.0

Pairs = dict[tuple[int, int], float]


class Variances(NamedTuple):
    """mains: of each feature's coefficient. weights: w_i. factor: c. pairs: c_ij."""

    mains: np.ndarray
    weights: np.ndarray
    factor: float
    pairs: Pairs


class Anova(Kernel):
    """It reads the `Features` that `basis` makes. The priors suit targets of variance 1."""

    def __init__(self, basis: OrthonormalBasis) -> None:
        self.basis, d = basis, len(basis)
        self.pairs: Pairs = {}
        groups, group = np.unique([basis.owner, basis.bands], axis=1, return_inverse=True)
        self._group = group.ravel()  # a band of a column, whose features share a variance
        # All are logarithms.
        self._importances = Hyperparameter(np.zeros(d), 1.5)
        self._bands = Hyperparameter(np.log(0.3 / d) - np.arange(3), [1.0, 2.5, 3.0])
        self._mains = Hyperparameter(np.zeros(groups.shape[1]), 0.8)
        self._weights = Hyperparameter(np.full(d, np.log(1.9 / d)), 0.8, common_sd=1.0)
        self._interactions = Hyperparameter(-2.0, 2.5)  # their variance in all
        self.hyperparameters = [
            self._importances,
            self._bands,
            self._mains,
            self._weights,
            self._interactions,
        ]
        self._cache: dict[Features, tuple[np.ndarray, np.ndarray]] = {}

    def with_pairs(self, pairs: Pairs) -> Self:
        changed = copy(self)
        changed.pairs = pairs
        return changed

    def variances(self, values: Values) -> Variances:
        basis, brought = self.basis, np.zeros(len(self.basis))
        for pair, variance in self.pairs.items():
            brought[list(pair)] += variance
        mains = self._own_mains(values)
        mains[basis.joint] += (brought[basis.owner] * basis.spectrum)[basis.joint]
        weights = np.exp(_IN_INTERACTIONS * values[self._importances] + values[self._weights])
        factor = np.exp(values[self._interactions][0]) / _mass(weights)
        return Variances(mains, weights, factor, self.pairs)

    def _own_mains(self, values: Values) -> np.ndarray:
        logs = values[self._importances][self.basis.owner] + values[self._bands][self.basis.bands]
        return self.basis.spectrum * np.exp(logs + values[self._mains][self._group])

    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        if X is Z:
            return self.gram(values, X)[0]
        variances = self.variances(values)
        kernels = [x @ z.T for x, z in zip(self.blocks(X), self.blocks(Z), strict=True)]
        mains = (X.basis * variances.mains) @ Z.basis.T
        return mains + np.add(*_interactions(variances, kernels)) + CONSTANT

    def diagonal(self, values: Values, X: Features) -> np.ndarray:
        variances, kernels = self.variances(values), [np.sum(x**2, 1) for x in self.blocks(X)]
        return X.basis**2 @ variances.mains + np.add(*_interactions(variances, kernels)) + CONSTANT

    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        mains, weights, factor, _ = variances = self.variances(values)
        kernels, places = self._triangles(X)
        spread, paired = _interactions(variances, list(kernels))

        def backward(by_K: np.ndarray) -> Gradients:
            by_mains = self._own_mains(values) * np.einsum("ij,ij->j", X.basis, by_K @ X.basis)
            by_entry = np.bincount(places.ravel(), by_K.ravel())
            by_interactions = by_entry @ spread
            by_product = by_entry * (spread + factor * (1 + weights @ kernels))
            by_weights = np.array(
                [by_product @ (k / (1 / w + k)) for w, k in zip(weights, kernels, strict=True)]
            )
            by_weights -= factor * weights * (kernels @ by_entry)
            others = np.expm1(np.log1p(weights).sum() - np.log1p(weights))
            by_weights -= by_interactions * weights * others / _mass(weights)
            by_columns = np.bincount(self.basis.owner, by_mains)
            yield self._importances, by_columns + _IN_INTERACTIONS * by_weights
            yield self._bands, np.bincount(self.basis.bands, by_mains, 3)
            yield self._mains, np.bincount(self._group, by_mains)
            yield self._weights, by_weights
            yield self._interactions, by_interactions

        return (X.basis * mains) @ X.basis.T + (spread + paired + CONSTANT)[places], backward

    def blocks(self, X: Features, power: int = 1) -> list[np.ndarray]:
        """For each column, features whose products make k_i, with a `power` of their variances."""
        joint = self.basis.joint
        scaled = X.basis[:, joint] * self.basis.spectrum[joint] ** (power / 2)
        return np.split(scaled, np.flatnonzero(np.diff(self.basis.owner[joint])) + 1, axis=1)

    def pair_information(self, X: Features, precision: np.ndarray) -> np.ndarray:
        """For each pair of columns, the trace of `precision` times the entrywise k_i k_j."""
        kernels, places = self._triangles(X)
        return (kernels * np.bincount(places.ravel(), precision.ravel())) @ kernels.T

    def _triangles(self, X: Features) -> tuple[np.ndarray, np.ndarray]:
        """The lower triangle of each k_i, and where each entry of a matrix lies in its triangle."""
        if X not in self._cache:
            below, beside = np.tril_indices(len(X))
            places = np.empty((len(X), len(X)), dtype=np.intp)
            places[below, beside] = places[beside, below] = np.arange(len(below))
            self._cache.clear()
            self._cache[X] = np.array([(x @ x.T)[below, beside] for x in self.blocks(X)]), places
        return self._cache[X]


def _interactions(variances: Variances, kernels: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The product's part and the pairs'. Taking first orders from the product would lose digits."""
    every, higher, paired = np.zeros((3, *kernels[0].shape))
    for weight, kernel in zip(variances.weights, kernels, strict=True):
        step = weight * kernel
        joined = step * every
        higher += joined
        every += joined
        every += step
    for (i, j), variance in variances.pairs.items():
        paired += variance * kernels[i] * kernels[j]
    return variances.factor * higher, paired


def _mass(weights: np.ndarray) -> float:
    """prod(1 + w) - 1 - sum(w); or 1 for a single column, which has no interaction to scale."""
    return float(weights[1:] @ np.expm1(np.cumsum(np.log1p(weights)))[:-1]) or 1.0
