"""The functional ANOVA of the surrogate, averaged over posterior draws of its hyperparameters."""

from __future__ import annotations

from statistics import fmean

import numpy as np
from scipy.special import chdtrc

from eda.explanation.models.decomposition import Components, Decomposition
from eda.explanation.models.evaluations import Evaluations
from eda.explanation.models.validation import validated
from eda.surrogate.anova.basis import MOST_CELLS, OrthonormalBasis
from eda.surrogate.anova.kernel import CONSTANT, Anova, Variances
from eda.surrogate.anova.sampling import Draw, process_of
from eda.surrogate.features import Features
from eda.surrogate.process import Factor, Observations, Posterior, amplitude_of
from problems.spaces.types import Rows

_LEAST_MISFIT = 1e-6
_NOTICED = 8.0  # the chi-square, beyond its degrees of freedom, at which a pair stands out
_MOST_HIDDEN = 2.0
_TESTED_EVERY = 3  # of the draws


def observations(basis: OrthonormalBasis, seen: Evaluations) -> Observations:
    """Repeats measure the noise, so what the process learns as noise is its misfit."""
    noise = _LEAST_MISFIT + seen.noise / seen.counts
    return Observations(basis(seen.rows), seen.values, known_noise=noise)


class AveragedProcess:
    def __init__(self, seen: Evaluations, draws: list[Draw]) -> None:
        self._kernel, self.basis = draws[0][0], draws[0][0].basis
        data = observations(self.basis, seen)
        self._inputs = data.inputs
        self._draws = [process_of(kernel).posterior(theta, data) for kernel, theta in draws]
        self._variances = [
            kernel.variances(draw.values)
            for (kernel, _), draw in zip(draws, self._draws, strict=True)
        ]
        known = _LEAST_MISFIT + seen.noise
        self.residual = fmean(draw.amplitude * (draw.noise + known) for draw in self._draws)
        self.errors, variances = self._left_out()
        self.skill, excess = validated(self.basis, seen, self.errors, variances)
        # The hyperparameters have bent to those very points, which hides about as much again.
        self.widening = excess * min(excess, _MOST_HIDDEN)

    def _left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The error and the variance of each point's prediction from all the others.

        The draws were made with that point in, so each is weighted as if it had not been (Gelfand,
        Dey and Chang 1992).
        """
        errors, variances = np.swapaxes([draw.leave_one_out() for draw in self._draws], 0, 1)
        surprises = (errors**2 / variances + np.log(variances)) / 2
        weights = np.exp(surprises - surprises.max(axis=0))
        error = np.average(errors, axis=0, weights=weights)
        return error, np.average(variances + (errors - error) ** 2, axis=0, weights=weights)

    def predict(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        step, found = max(1, MOST_CELLS // len(self._inputs) // len(self.basis)), []
        for at in range(0, len(rows), step):
            inputs = self.basis(rows[at : at + step])
            means, variances = np.swapaxes([draw.at(inputs)[1:3] for draw in self._draws], 0, 1)
            found.append([means.mean(axis=0), variances.mean(axis=0) + means.var(axis=0)])
        mean, variance = np.hstack(found)
        return mean, variance

    def main_effect(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        span, means, covariances = self.basis.span(column), [], []
        features = np.insert(self._inputs.basis[:, span], 0, 1, axis=1)
        for draw, variances in zip(self._draws, self._variances, strict=True):
            prior = np.r_[CONSTANT, variances.mains[span]]
            whitened = draw.factor.whiten(features * prior)
            means.append(draw.alpha @ features * prior)
            covariances.append(draw.amplitude * (np.diag(prior) - whitened.T @ whitened))
        among = np.cov(means, rowvar=False, bias=True)
        return np.mean(means, axis=0), np.mean(covariances, axis=0) + among

    def decomposition(self) -> Decomposition:
        d = len(self.basis)
        parts = Components(
            *np.swapaxes(list(map(self._components, self._draws, self._variances)), 0, 1)
        )
        pairs = np.column_stack(np.triu_indices(d, 1))
        columns, joint = parts.of(slice(1, d + 1)), parts.of(slice(d + 1, None))
        total = parts.expected[:, :1]
        tested = self._draws[::_TESTED_EVERY], self._variances[::_TESTED_EVERY]
        trends = np.mean(list(map(self._trends, *tested)), axis=0)
        support = np.ones(len(pairs))
        return Decomposition(total, columns, pairs, joint, support, self._unseen(), trends)

    def _trends(self, draw: Posterior, variances: Variances) -> list[float]:
        """For each column, Rao's score test of adding its slope to a process that lacks it.

        An effect is often plain where the search has been, though its share of the space is not.
        """
        basis, data, found = self.basis, draw.data, []
        kernels = _PowerKernels(self._kernel, variances, self._inputs, 1)
        K = draw.kernel(draw.values, self._inputs, self._inputs)
        for i, is_ordered in enumerate(basis.space.is_ordered[basis.columns]):
            own = self._inputs.basis[:, basis.span(i)][:, : 1 if is_ordered else None]
            factor = Factor(K - kernels.holding(i), draw.noise + data.known_noise)
            targets, features = np.split(
                factor.whiten(np.column_stack([data.targets, own])), [1], 1
            )
            slopes, _, freedom, _ = np.linalg.lstsq(features, targets, rcond=None)
            scale = amplitude_of(targets[:, 0], targets[:, 0]) * self.widening
            found.append(chdtrc(max(freedom, 1), np.sum((features @ slopes) ** 2) / scale))
        return found

    def _components(self, draw: Posterior, variances: Variances) -> np.ndarray:
        """The fields of `Components` for the whole objective, each column and each pair.

        A coefficient of prior variance v on the feature f has mean v f'alpha and variance
        v - v² f'C⁻¹f. Sums of their squares are therefore quadratic forms in `_PowerKernels`.
        """
        alpha, inverse = draw.alpha, draw.factor.inverse
        ones = np.ones((1, len(self.basis.owner)))
        prior = _PowerKernels(self._kernel, variances, Features(ones, ones, ones), 1).times(1.0)[0]
        squared, cubed = (_PowerKernels(self._kernel, variances, self._inputs, p) for p in (2, 3))
        slopes = squared.times(alpha)  # half the gradient of `estimate` by alpha
        estimate, influence = (alpha @ slopes).clip(1e-18), inverse @ slopes
        uncertain = draw.amplitude * (prior - squared.times(inverse).sum(axis=0))
        posterior = draw.amplitude * (alpha @ cubed.times(alpha) - np.sum(slopes * influence, 0))
        # The jackknife holds where the posterior does not: under outliers and uneven noise.
        jackknife = self.errors**2 @ influence**2
        chance = squared.times((inverse * self.errors**2) @ inverse).sum(axis=0)
        error = np.maximum(posterior, jackknife) / estimate
        return np.array([estimate, uncertain, error, chance]).clip(1e-18)

    def _unseen(self) -> float:
        """A variance that one pair in ten could have and yet be lost in the doubt."""
        basis = self.basis
        precision = np.mean([draw.factor.inverse / draw.amplitude for draw in self._draws], axis=0)
        information = self._kernel.pair_information(self._inputs, precision)
        freedom = 1 / np.bincount(basis.owner, (basis.spectrum / basis.activity[basis.owner]) ** 2)
        needed = (_NOTICED + np.outer(freedom, freedom)) / information.clip(1e-9)
        possible = needed[np.triu(basis.together, 1)]
        return float(np.quantile(possible, 0.9)) if len(possible) else 0.0


class _PowerKernels:
    """The kernel with each term's variance raised to a `power`, and its parts.

    The parts are all the terms, those that hold each column, and those that hold each pair.
    """

    def __init__(self, anova: Anova, variances: Variances, X: Features, power: int) -> None:
        self._features, self._starts = X.basis, anova.basis.starts[:-1]
        self._span = anova.basis.span
        self._mains, self._factor = variances.mains**power, variances.factor**power
        weighted = zip(variances.weights**power, anova.blocks(X, power), strict=True)
        self._singles = np.stack([weight * x @ x.T for weight, x in weighted], axis=1)
        self._product = np.prod(1 + self._singles, axis=1)
        self._within = self._singles / (1 + self._singles)  # times the product: terms with i
        self._extra = {}  # what a pair's own variance adds to its term in the product
        for (i, j), variance in variances.pairs.items():
            weight = variances.weights[i] * variances.weights[j]
            gain = (variances.factor + variance / weight) ** power - self._factor
            self._extra[i, j] = gain * self._singles[:, i] * self._singles[:, j]

    def holding(self, i: int) -> np.ndarray:
        """The part for column `i`."""
        own, mains = self._features[:, self._span(i)], self._mains[self._span(i)]
        spread = self._within[:, i] * self._product - self._singles[:, i]
        paired = sum(term for pair, term in self._extra.items() if i in pair)
        return (own * mains) @ own.T + self._factor * spread + paired

    def times(self, weights: np.ndarray | float) -> np.ndarray:
        """Each part's row sums, with its entries times `weights`. Of shape (points, parts)."""
        weights = np.broadcast_to(weights, self._product.shape)
        mains = self._features * (weights @ self._features) * self._mains
        mains = np.add.reduceat(mains, self._starts, axis=1)
        singles = np.einsum("aib,ab->ai", self._singles, weights)
        product = self._product * weights
        within = self._within * product[:, None]
        total = mains.sum(1) + self._factor * ((product - weights).sum(1) - singles.sum(1))
        columns = mains + self._factor * (within.sum(axis=2) - singles)
        joint = self._factor * within @ self._within.mT
        for (i, j), term in self._extra.items():
            extra = np.sum(term * weights, axis=1)
            for part in (total, columns[:, i], columns[:, j], joint[:, i, j]):
                part += extra
        return np.column_stack([total, columns, joint[:, *np.triu_indices(len(self._starts), 1)]])
