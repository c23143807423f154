"""The model of one outcome: which process, under which priors, on which targets."""

from __future__ import annotations

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from eda.surrogate.features import Encoder, Features
from eda.surrogate.hamiltonian import HamiltonianChain
from eda.surrogate.kernels import Additive, Hyperparameter, Matern, Sum, mixture
from eda.surrogate.orderings import ordering_kernels
from eda.surrogate.process import GaussianProcess, Observations, Posterior
from eda.surrogate.relevances import usual_relevances
from eda.surrogate.transforms import Scale, Warp, learn_scale, robust_warp

#: Evaluations of the likelihood in the first fit, and in each that goes on from the last.
_FIRST_STEPS, _LATER_STEPS = 20, 4
#: Up to so many points, hyperparameters can be drawn: at these steps of a chain.
_MOST_IN_DOUBT, _CHAIN_STEPS = 150, 40
_KEPT_STEPS = range(6, _CHAIN_STEPS, 3)
#: The prior mean of the log noise: for an outcome believed exact, a noisy one, and if nobody knows.
_LOG_NOISE = {False: -6.0, True: -2.0, None: -4.0}


class Prior(NamedTuple):
    """What kind of landscape is expected. The two below came from sweeps on measured ones."""

    #: The mean and standard deviation of the log odds of the additive kernel's share.
    additive: tuple[float, float]
    #: The variance of the mean. A small one keeps far places from looking as good as those seen.
    constant: float
    #: Each proposal draws the log relevances this far about their fit, which is in doubt.
    relevance_sd: float = 0.0
    #: The noise that is added to the worst target, and less to better ones, to spare fitting it.
    tail_noise: float = 0.0
    #: How far the better half of the values also count by rank.
    rank_share: float = 0.0
    #: For each column, the log of how much more it is expected to matter than is usual.
    emphasis: np.ndarray | float = 0.0


#: A real calls for a model that can be exact. Choices alone make a rough, mostly additive one.
SMOOTH = Prior(additive=(0, 1.5), constant=1)
RUGGED = Prior((0.6, 0.5), constant=0.25, relevance_sd=0.45, tail_noise=0.12, rank_share=0.5)


class Regression:
    """A process that follows growing data: each fit goes on from the last.

    The kernel is a mixture of a Matérn one, which says nothing far from the data, and an additive
    one, which does. One relevance for each column serves both.
    """

    #: A fit takes the cube of this many points, again and again. The posterior takes all, once.
    _most_fitted = 400

    def __init__(self, encoder: Encoder, prior: Prior = SMOOTH) -> None:
        self.prior, self._log_relevances = prior, usual_relevances(encoder, prior.emphasis)
        self._column_count = int(np.count_nonzero(~encoder.is_described))
        # Basis functions vary by a quarter on a bit, so this total gives a variance near 1.
        total = 4 * encoder.shares.sum() / encoder.usually_active
        parts = mixture(
            Additive(encoder.basis_owners, self._log_relevances, total),
            Matern(encoder.coordinate_owners, self._log_relevances),
            Hyperparameter(*prior.additive),
        )
        self._kernel = Sum(*parts, *ordering_kernels(encoder.space), constant=prior.constant)
        self._theta: np.ndarray | None = None

    def condition(self, data: Observations, *, noisy: bool | None, refit: bool) -> None:
        self._process = GaussianProcess(self._kernel, Hyperparameter(_LOG_NOISE[noisy], 2.5))
        self._data = data
        vars(self).pop("posterior", None)
        if refit or self._theta is None:
            if len(data.targets) > self._most_fitted:
                ranks = np.linspace(0, len(data.targets) - 1, self._most_fitted).astype(int)
                data = data.subset(np.argsort(data.targets, kind="stable")[ranks])
            steps = _FIRST_STEPS if self._theta is None else _LATER_STEPS
            self._theta = self._process.fit(data, self._theta, steps)

    @cached_property
    def posterior(self) -> Posterior:
        assert self._theta is not None
        return self._process.posterior(self._theta, self._data)

    @property
    def relevances(self) -> np.ndarray:
        """Of the encoder's columns."""
        if self._theta is None:
            return np.exp(self._log_relevances.mean)
        return np.exp(self._process.values(self._theta)[self._log_relevances])

    def drawn_posterior(self, rng: np.random.Generator) -> Posterior:
        """With relevances drawn about their fit, unless there are points enough to be sure."""
        if not self.prior.relevance_sd or len(self._data.targets) > self._most_fitted:
            return self.posterior
        assert self._theta is not None
        theta = self._theta.copy()
        self._emphasis(theta)[:] += rng.normal(0, self.prior.relevance_sd, self._column_count)
        return self._process.posterior(theta, self._data)

    def _emphasis(self, theta: np.ndarray) -> np.ndarray:
        """The part of theta that says how much more than expected each column matters."""
        return theta[self._process.spans[self._log_relevances]][: self._column_count]

    def posteriors(self, rng: np.random.Generator) -> list[Posterior]:
        """Under hyperparameters drawn from their own posterior, unless many points settle them."""
        if len(self._data.targets) > _MOST_IN_DOUBT:
            return [self.posterior]
        assert self._theta is not None
        chain, drawn = HamiltonianChain(self._process, self._data, self._theta, rng), []
        for step in range(_CHAIN_STEPS):
            chain.step()
            if step in _KEPT_STEPS:
                drawn.append(self._process.posterior(chain.theta, self._data))
        return drawn


class OutcomeModel(Regression):
    """A regression on the warped values of an outcome, of which higher are better."""

    def update(
        self, X: Features, values: np.ndarray, repeats: np.ndarray, noisy: bool | None, refit: bool
    ) -> None:
        self._values, self._noisy = values, noisy
        self._take(
            robust_warp(values, self.prior.rank_share), Observations(X, values, repeats), refit
        )

    def simplified(self) -> OutcomeModel:
        """Itself, or a model on a plain linear or log scale that clearly predicts better.

        The robust warp is safe, but bends sums and products that a plain scale gives exactly.
        """
        if not self.warp.targets.any():
            return self
        plain = copy(self)
        plain.prior, plain._theta = self.prior._replace(tail_noise=0.0), None
        plain._take(Warp(self._values, Scale.linear(self._values)), self._data, refit=True)
        if (scale := learn_scale(self._values, plain.posterior.log_evidence)) != plain.warp.scale:
            plain._take(Warp(self._values, scale), self._data, refit=True)

        def error(model: OutcomeModel) -> float:
            predicted = model.warp.inverse(model.warp.targets - model.posterior.leave_one_out()[0])
            heights, values = self.warp.knots
            return float(np.sum((np.interp(predicted, values, heights) - self.warp.targets) ** 2))

        # Among few points luck would decide, so the errors must be e³ times as likely.
        # Under known noise it is the other way about, since ranks stretch noise where runs crowd.
        edge = np.exp((6 if self._noisy else -6) / len(self._values))
        return plain if error(plain) < error(self) * edge else self

    def _take(self, warp: Warp, data: Observations, refit: bool) -> None:
        self.warp = warp
        data = data._replace(targets=warp.targets, known_noise=self._tail_noise(warp.targets))
        self.condition(data, noisy=self._noisy, refit=refit)

    def errors_left_out(self) -> np.ndarray:
        """How far each value is from its prediction by the others, in its own unit."""
        predicted = self.warp.inverse(self.warp.targets - self.posterior.leave_one_out()[0])
        return np.abs(predicted - self._values)

    @property
    def widening(self) -> float:
        """How much worse points left out were predicted than the model expected; at least 1."""
        errors, variances = self.posterior.leave_one_out()
        return max(1.0, float(np.mean(errors**2 / variances))) ** 0.5

    @property
    def skill(self) -> float:
        """The share of the targets' variance that is predicted, each from all the others."""
        return 1 - float(np.mean(self.posterior.leave_one_out()[0] ** 2))

    @property
    def doubt(self) -> float:
        """From 0 for a model that predicts all, to 1 for one with no more skill than luck gives.

        Fitting bends the hyperparameters to the points left out, which lends pure noise some skill.
        """
        left_by_luck = max(0.95 - 2 / np.sqrt(len(self.warp.targets)), 1e-9)
        return min((1 - self.skill) / left_by_luck, 1.0)

    def _tail_noise(self, targets: np.ndarray) -> np.ndarray:
        return self.prior.tail_noise * ndtr(-targets) ** 2
