"""The covariance of a Gaussian process whose parts are the terms of a variance decomposition.

With k_i the centred kernel of column i, it is the sum of

    a constant, and each feature's own variance     an additive model, however rough
    c_ij (k_i k_j + k_i + k_j) for a few pairs      links that stand out
    c (prod(1 + w_i k_i) - 1 - sum(w_i k_i))        every order of interaction, spread widely
    misfit, and noise that repeats average away

The third is the ANOVA kernel of Durrande and others (2013), less its first orders. A link brings
main effects with it: without them, an effect seen at one level of the other variable would be
taken to reverse at the next, where nothing was seen.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from eda.explanation.models.basis import Basis
from eda.explanation.models.observations import Observations

#: The variance of the constant. A search's values lie far from the mean over the space.
CONSTANT = 4.0
_LEAST_MISFIT = 1e-6  # keeps the matrix well conditioned

Pairs = dict[tuple[int, int], float]


class Variances(NamedTuple):
    mains: np.ndarray
    weights: np.ndarray
    spread: float  # the variance of the third part
    misfit: float
    noise: float
    pairs: Pairs

    @property
    def factor(self) -> float:
        """c, which gives the third part its variance."""
        return self.spread / self.unscaled if len(self.weights) > 1 else 0.0

    @property
    def unscaled(self) -> float:
        before = np.expm1(np.cumsum(np.log1p(self.weights)))[:-1]
        return float(self.weights[1:] @ before) or 1.0

    def interactions(self, kernels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The second and third parts, from `kernels` of shape (columns, entries)."""
        product, step = np.ones(kernels.shape[1]), np.empty(kernels.shape[1])
        for weight, kernel in zip(self.weights, kernels, strict=True):
            np.multiply(kernel, weight, out=step)
            step *= product
            product += step
        linked = np.zeros(kernels.shape[1])
        for (i, j), variance in self.pairs.items():
            linked += variance * kernels[i] * kernels[j]
        return linked, self.factor * (product - 1 - self.weights @ kernels)


class Solved(NamedTuple):
    inverse: np.ndarray
    alpha: np.ndarray  # the inverse times the values
    log_likelihood: float
    spread: np.ndarray  # the third part, as a triangle


class Gram:
    """Each column's kernel among the observed points. Symmetric matrices are kept as triangles."""

    def __init__(self, basis: Basis, seen: Observations) -> None:
        self.basis, self.seen = basis, seen
        self.features = basis.features(seen.rows)
        self.joint_starts = np.searchsorted(basis.owner[basis.joint], np.arange(len(basis) + 1))
        below, beside = np.tril_indices(len(seen))
        self._entries = below * len(seen) + beside
        self._places = np.empty((len(seen),) * 2, dtype=np.intp)
        self._places[below, beside] = self._places[beside, below] = np.arange(len(below))
        self._twice = np.where(below == beside, 1.0, 2.0)
        self.blocks = self.joint_blocks(self.features)
        self.kernels = self.triangles(self.blocks)

    def joint_blocks(self, features: np.ndarray, power: float = 0.5) -> list[np.ndarray]:
        """For each column, its features for interactions, scaled by a power of their variance."""
        joint = self.basis.joint
        scaled = features[:, joint] * self.basis.spectrum[joint] ** power
        return np.split(scaled, self.joint_starts[1:-1], axis=1)

    def triangles(self, blocks: list[np.ndarray]) -> np.ndarray:
        return np.array([(block @ block.T).take(self._entries) for block in blocks])

    def square(self, triangle: np.ndarray) -> np.ndarray:
        return triangle[self._places]

    def summing(self, matrix: np.ndarray) -> np.ndarray:
        """A vector whose product with a triangle sums `matrix` times that triangle's matrix."""
        return matrix.take(self._entries) * self._twice

    def mains(self, variances: Variances) -> np.ndarray:
        """The variance of each feature: its own, and what its column's links bring."""
        basis, mains = self.basis, variances.mains.copy()
        brought = np.zeros(len(basis))
        for pair, variance in variances.pairs.items():
            brought[list(pair)] += variance
        mains[basis.joint] += (brought[basis.owner] * basis.spectrum)[basis.joint]
        return mains

    def solve(self, variances: Variances) -> Solved | None:
        """None if the covariance is not positive definite, through rounding."""
        seen, (linked, spread) = self.seen, variances.interactions(self.kernels)
        matrix = self.square(linked + spread + CONSTANT)
        matrix += (self.features * self.mains(variances)) @ self.features.T
        matrix.flat[:: len(seen) + 1] += self.nugget(variances, seen.counts)
        root, failed = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
        if failed or not np.isfinite(half_log_det := np.log(root.diagonal()).sum()):
            return None
        inverse = self.square(lapack.dpotri(root, overwrite_c=True)[0].T.take(self._entries))
        alpha = inverse @ seen.values
        return Solved(inverse, alpha, float(-seen.values @ alpha / 2 - half_log_det), spread)

    @staticmethod
    def nugget(variances: Variances, counts: np.ndarray | int) -> np.ndarray | float:
        return _LEAST_MISFIT + variances.misfit + variances.noise / counts

    def between(self, features: np.ndarray, each: list[Variances]) -> list[tuple[np.ndarray, ...]]:
        """For each: new points' covariances with the observed ones, and their own variances."""
        blocks = self.joint_blocks(features)
        across = np.array([(a @ b.T).ravel() for a, b in zip(blocks, self.blocks, strict=True)])
        own = np.array([np.sum(block**2, axis=1) for block in blocks])
        return [
            (
                np.add(*v.interactions(across)).reshape(len(features), -1)
                + (features * self.mains(v)) @ self.features.T
                + CONSTANT,
                np.add(*v.interactions(own)) + features**2 @ self.mains(v) + CONSTANT,
            )
            for v in each
        ]
