"""Covariance functions (R&W chapter 4). Kernels share a hyperparameter by holding the same one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from eda.surrogate.features import Features


class Hyperparameter:
    """A vector with a normal prior. Its entries stray by `sd` each, and by `common_sd` together."""

    def __init__(self, mean: ArrayLike, sd: ArrayLike, common_sd: float = 0.0) -> None:
        self.mean, self.sd = np.atleast_1d(np.asarray(mean, float)), np.asarray(sd, float)
        self.common_sd = common_sd
        #: How many entries of theta it takes.
        self.size = len(self.mean) + bool(common_sd)

    def value(self, theta: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * theta[: len(self.mean)] + self.common_sd * theta[-1]

    def by_theta(self, gradient: np.ndarray | float, theta: np.ndarray) -> np.ndarray:
        """Turns a gradient by the value into one by theta, at that theta."""
        own = self.sd * np.atleast_1d(gradient)
        return np.append(own, self.common_sd * np.sum(gradient)) if self.common_sd else own


Values = dict[Hyperparameter, np.ndarray]
Gradients = Iterator[tuple[Hyperparameter, np.ndarray | float]]
#: Takes the gradient of some number by K, which is symmetric, and gives it by the hyperparameters.
Backward = Callable[[np.ndarray], Gradients]


class Kernel(ABC):
    hyperparameters: Sequence[Hyperparameter] = ()

    @abstractmethod
    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        """The covariances, as a new array of shape (len(X), len(Z))."""

    @abstractmethod
    def diagonal(self, values: Values, X: Features) -> np.ndarray | float:
        """The variances."""

    @abstractmethod
    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        """K, which is only to be read, and the chain rule through it."""


class Matern(Kernel):
    """Matérn 5/2 (R&W 4.17) of variance 1, in which anything may interact.

    `owners` gives each coordinate's entry of `log_relevances`.
    """

    def __init__(self, owners: np.ndarray, log_relevances: Hyperparameter) -> None:
        self._owners, self._log_relevances = owners, log_relevances
        self.hyperparameters = [log_relevances]

    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        r = self._distances(self._weights(values), X.coordinates, Z.coordinates)
        covariance = r / 3
        covariance += 1
        covariance *= r
        covariance += 1
        covariance *= np.exp(np.negative(r, out=r), out=r)
        return covariance

    def diagonal(self, values: Values, X: Features) -> float:
        return 1.0

    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        weights, x = self._weights(values), X.coordinates
        r = self._distances(weights, x, x)
        decay = np.exp(-r)
        leading = (1 + r) * decay

        def backward(by_K: np.ndarray) -> Gradients:
            by_square = by_K * leading  # times -1/6, the gradient by r²
            by_weight = (_column_products(x, by_square @ x) - by_square.sum(axis=0) @ x**2) / 3
            yield self._log_relevances, np.bincount(self._owners, weights * by_weight)

        return leading + r * r / 3 * decay, backward

    def _weights(self, values: Values) -> np.ndarray:
        return 5 * np.exp(values[self._log_relevances])[self._owners]

    @staticmethod
    def _distances(weights: np.ndarray, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        squares = (x * (-2 * weights)) @ z.T
        squares += (x**2 @ weights)[:, None]
        squares += z**2 @ weights
        return np.sqrt(np.abs(squares, out=squares), out=squares)


class Additive(Kernel):
    """A sum of effects of single columns: what it learns of a value holds wherever that occurs.

    `owners` gives each basis function's entry of `log_variances`. With a `total`, the variances
    are scaled to that sum.
    """

    def __init__(
        self, owners: np.ndarray, log_variances: Hyperparameter, total: float | None = None
    ) -> None:
        self._owners, self._log_variances, self._total = owners, log_variances, total
        self.hyperparameters = [log_variances]

    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        return (X.basis * self._variances(values)[self._owners]) @ Z.basis.T

    def diagonal(self, values: Values, X: Features) -> np.ndarray:
        return X.basis**2 @ self._variances(values)[self._owners]

    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        def backward(by_K: np.ndarray) -> Gradients:
            variances = self._variances(values)
            by_log = variances * np.bincount(
                self._owners, _column_products(X.basis, by_K @ X.basis)
            )
            if self._total:
                by_log -= by_log.sum() * variances / self._total
            yield self._log_variances, by_log

        return self(values, X, X), backward

    def _variances(self, values: Values) -> np.ndarray:
        variances = np.exp(values[self._log_variances])
        return variances * (self._total / variances.sum()) if self._total else variances


class Sum(Kernel):
    """The sum of the `parts` and a `constant`, which is the variance of an unknown mean."""

    def __init__(self, *parts: Kernel, constant: float = 0.0) -> None:
        self._parts, self._constant = parts, constant
        self.hyperparameters = [each for part in parts for each in part.hyperparameters]

    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        covariance = self._parts[0](values, X, Z)
        for part in self._parts[1:]:
            covariance += part(values, X, Z)
        covariance += self._constant
        return covariance

    def diagonal(self, values: Values, X: Features) -> np.ndarray | float:
        return sum((part.diagonal(values, X) for part in self._parts), self._constant)

    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        grams, backwards = zip(*(part.gram(values, X) for part in self._parts), strict=True)

        def backward(by_K: np.ndarray) -> Gradients:
            for each in backwards:
                yield from each(by_K)

        return sum(grams[1:], grams[0] + self._constant), backward


class Scaled(Kernel):
    """A kernel times a learned variance."""

    def __init__(self, kernel: Kernel, log_variance: Hyperparameter) -> None:
        self._kernel, self._parameter = kernel, log_variance
        self.hyperparameters = [*kernel.hyperparameters, log_variance]

    def __call__(self, values: Values, X: Features, Z: Features) -> np.ndarray:
        covariance = self._kernel(values, X, Z)
        covariance *= self._factor(values)[0]
        return covariance

    def diagonal(self, values: Values, X: Features) -> np.ndarray | float:
        return self._factor(values)[0] * self._kernel.diagonal(values, X)

    def gram(self, values: Values, X: Features) -> tuple[np.ndarray, Backward]:
        (K, inner), (factor, derivative) = self._kernel.gram(values, X), self._factor(values)

        def backward(by_K: np.ndarray) -> Gradients:
            yield self._parameter, derivative * float(np.vdot(by_K, K))
            for parameter, gradient in inner(by_K):
                yield parameter, factor * gradient

        return factor * K, backward

    def _factor(self, values: Values) -> tuple[float, float]:
        """The factor, and its derivative by the hyperparameter."""
        variance = float(np.exp(values[self._parameter][0]))
        return variance, variance


class _Share(Scaled):
    def __init__(self, kernel: Kernel, log_odds: Hyperparameter, sign: int) -> None:
        super().__init__(kernel, log_odds)
        self._sign = sign

    def _factor(self, values: Values) -> tuple[float, float]:
        share = float(expit(self._sign * values[self._parameter][0]))
        return share, self._sign * share * (1 - share)


def mixture(first: Kernel, second: Kernel, log_odds: Hyperparameter) -> list[Kernel]:
    """The parts of a `Sum` that is a share of `first`, with these odds, and the rest `second`."""
    return [_Share(first, log_odds, 1), _Share(second, log_odds, -1)]


def _column_products(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", these, those)
