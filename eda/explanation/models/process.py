"""A Gaussian process averaged over its variances: the model for up to hundreds of points."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from eda.explanation.models.checking import checked
from eda.explanation.models.kernel import CONSTANT, Gram, Solved, Variances
from eda.explanation.models.variance import Z90, Decomposition, Energy, Prediction
from problems.spaces.types import Rows

_CELLS = 2_000_000  # of the kernels between new points and observed ones, at a time
_NOTICED = 8.0  # the chi-square, beyond its degrees of freedom, at which a pair stands out
#: The support of a link that noise may have made, the own parts over which it rises to 1, and the
#: skill from which it is 1 anyway.
_IF_MAYBE_NOISE, _OWN_PART, _NO_ROOM_FOR_NOISE = 0.75, (0.2, 0.4), 0.97
_MOST_HIDDEN = 2.0
_FEW_STRAYS = 3  # a link must not rest on so few points


class AveragedProcess:
    def __init__(self, gram: Gram, draws: list[Variances]) -> None:
        self.basis, self._gram = gram.basis, gram
        solved = [(variances, gram.solve(variances)) for variances in draws]
        self._draws = [(variances, own) for variances, own in solved if own]
        self.residual = fmean(float(gram.nugget(variances, 1)) for variances in draws)
        errors, variances = self.left_out
        self.skill, excess = checked(self.basis, gram.seen, errors, Z90 * np.sqrt(variances))
        # The variances have bent to those very points, which hides about as much again.
        self.widening = excess * min(excess, _MOST_HIDDEN)

    @cached_property
    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The error and the variance of each point's prediction from all the others.

        The variances were drawn with that point in, so each draw is weighted as if it had not
        been (Gelfand, Dey and Chang 1992).
        """
        precisions = np.array([solved.inverse.diagonal() for _, solved in self._draws])
        errors = np.array([solved.alpha for _, solved in self._draws]) / precisions
        surprises = (errors**2 * precisions - np.log(precisions)) / 2
        weights = np.exp(surprises - surprises.max(axis=0))
        error = np.average(errors, axis=0, weights=weights)
        return error, np.average(1 / precisions + (errors - error) ** 2, axis=0, weights=weights)

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of one more evaluation of each row."""
        gram, found = self._gram, []
        step = max(1, _CELLS // (len(gram.seen) * max(len(self.basis), len(self._draws))))
        for at in range(0, len(rows), step):
            features, means, spreads = self.basis.features(rows[at : at + step]), [], []
            covariances = gram.between(features, [variances for variances, _ in self._draws])
            for (variances, solved), (across, own) in zip(self._draws, covariances, strict=True):
                left = own - np.sum((across @ solved.inverse) * across, axis=1)
                means.append(across @ solved.alpha)
                spreads.append(left.clip(0) + gram.nugget(variances, 1))
            found.append([np.mean(means, axis=0), np.mean(spreads, axis=0) + np.var(means, axis=0)])
        mean, variance = np.hstack(found)
        return mean, variance

    def predict(self, rows: Rows) -> Prediction:
        mean, variance = self.moments(rows)
        reach = self.widening * Z90 * np.sqrt(variance)
        return Prediction(mean, mean - reach, mean + reach)

    def main_effect(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        span, means, covariances = self.basis.span(column), [], []
        features = np.insert(self._gram.features[:, span], 0, 1, axis=1)
        for variances, solved in self._draws:
            prior = np.r_[CONSTANT, self._gram.mains(variances)[span]]
            across = features * prior
            means.append(solved.alpha @ across)
            covariances.append(np.diag(prior) - across.T @ solved.inverse @ across)
        among = np.cov(means, rowvar=False, bias=True)
        return np.mean(means, axis=0), (np.mean(covariances, axis=0) + among) * self.widening**2

    def decomposition(self) -> Decomposition:
        basis, gram = self.basis, self._gram
        squared = gram.triangles(gram.joint_blocks(gram.features, power=1))
        parts = zip(*(self._split(squared, *draw) for draw in self._draws), strict=True)
        total, columns, joint, of_mains, of_pairs, chance, own = (
            np.array(part).clip(1e-18) for part in parts
        )
        first, second = np.triu_indices(len(basis), 1)
        spectrum = basis.spectrum / basis.activity[basis.owner]
        widths = 1 / np.bincount(basis.owner, spectrum**2)
        # Doubt is largest in the coefficients of lowest order, and spread thinly over the rest.
        of_pairs *= (1 - np.eye(len(basis))) / np.outer(widths, widths)
        of_mains = np.maximum(of_mains / widths, of_pairs.max(axis=2))
        joint, of_pairs = joint[..., first, second], of_pairs[:, first, second]
        return Decomposition(
            total.sum(axis=1),
            Energy(columns[:, 0], columns[:, 1], np.maximum(columns[:, 1] / of_mains, 1)),
            np.column_stack([first, second]),
            Energy(joint[:, 0], joint[:, 1], np.maximum(joint[:, 1] / of_pairs, 1)),
            self._support(own[:, first, second].sum(axis=0) / joint[:, 0].sum(axis=0)),
            chance[:, first, second],
            self._unseen(widths),
        )

    def _support(self, own: np.ndarray) -> np.ndarray:
        """`own` is the part of each pair's variance that involves no third column.

        Uneven noise can pass for the rest, unless repeats or the fit show that there is none.
        """
        seen = self._gram.seen
        if (seen.freedom and not seen.scatter) or self.skill > _NO_ROOM_FOR_NOISE:
            return np.ones(len(own))
        return np.interp(own, _OWN_PART, (_IF_MAYBE_NOISE, 1))

    def _unseen(self, widths: np.ndarray) -> float:
        """A variance that one pair in ten could have and yet be lost in the doubt."""
        gram, inverse = self._gram, np.mean([solved.inverse for _, solved in self._draws], axis=0)
        information = (gram.kernels * gram.summing(inverse)) @ gram.kernels.T
        needed = (_NOTICED + np.outer(widths, widths)) / information.clip(1e-9)
        possible = needed[np.triu(self.basis.together, 1)]
        return float(np.quantile(possible, 0.9)) if len(possible) else 0.0

    def _split(
        self, squared: np.ndarray, variances: Variances, solved: Solved
    ) -> Iterator[ArrayLike]:
        """Learned and uncertain variance in all, by column and by pair; the terms' doubt.

        Then, by pair, what chance would lend it and what is learned of its own term.

        A coefficient of prior variance v on the feature f has mean v f'a and variance
        v - v^2 f'K^-1 f. Summed over terms, both are products of the `squared` kernels.
        """
        gram, basis = self._gram, self.basis
        c, w, mains = variances.factor, variances.weights, gram.mains(variances)
        scaled = w[:, None] ** 2 * squared
        product = np.prod(1 + scaled, axis=0)
        within = scaled / (1 + scaled)
        # The prior variance of each pair's own term: from the spread part, and in all.
        thin = c * np.outer(w, w)
        whole = thin.copy()
        for (i, j), variance in variances.pairs.items():
            whole[i, j] = whole[j, i] = thin[i, j] + variance

        def sums(matrix: np.ndarray) -> tuple[np.ndarray, ...]:
            summing = gram.summing(matrix)
            own = mains**2 * np.sum((matrix @ gram.features) * gram.features, axis=0)
            singles, twos = scaled @ summing, (squared * summing) @ squared.T
            extra, weighted = (whole**2 - thin**2) * twos, summing * product
            spread = c**2 * (weighted.sum() - summing.sum() - singles.sum())
            columns = np.bincount(basis.owner, own) + c**2 * (within @ weighted - singles)
            joint = c**2 * (within * weighted) @ within.T + extra
            total = own.sum() + spread + extra.sum() / 2
            return total, columns + extra.sum(axis=1), joint, own, whole**2 * twos

        mass = np.bincount(basis.owner[basis.joint], basis.spectrum[basis.joint])
        masses, load = np.outer(mass, mass), w * mass
        extra, every = (whole - thin) * masses, np.log1p(load).sum()
        share = load / (1 + load)
        priors = (
            mains.sum() + c * (np.expm1(every) - load.sum()) + extra.sum() / 2,
            np.bincount(basis.owner, mains)
            + c * load * np.expm1(every - np.log1p(load))
            + extra.sum(axis=1),
            c * np.exp(every) * np.outer(share, share) + extra,
        )
        learned, known = sums(np.outer(solved.alpha, solved.alpha)), sums(solved.inverse)
        for prior, found, settled in zip(priors, learned, known, strict=False):
            yield [found, prior - settled]
        yield np.bincount(basis.owner, mains - known[3])
        yield whole * masses - known[4]
        # Noise passes for interactions of high order, and so do a few stray values. Chance is what
        # a pair would be lent if all that is not predicted were noise, and what strays lend it.
        inverse, strays = solved.inverse, gram.seen.strays[:_FEW_STRAYS]
        chance = sums((inverse * self.left_out[0] ** 2) @ inverse)[2]
        if len(strays):
            theirs = np.linalg.solve(inverse[np.ix_(strays, strays)], solved.alpha[strays])
            alpha = solved.alpha - inverse[:, strays] @ theirs
            chance += (learned[2] - sums(np.outer(alpha, alpha))[2]).clip(0)
        yield chance
        yield learned[4]
