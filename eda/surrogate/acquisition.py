"""The acquisition function: what evaluating a point is worth, as a logarithm.

It is the expected improvement, times the chance of being feasible (Gardner and others 2014), times
a penalty near the pending points of a batch (after González and others 2016).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import log_ndtr

from eda.surrogate.batches import KrigingBeliever, unlikeness
from eda.surrogate.features import Features
from eda.surrogate.improvement import LogHypervolumeImprovement, log_expected_improvement
from eda.surrogate.model import SurrogateModel, best_first
from problems.spaces.types import Rows

#: The penalty has this power of the separation from the nearest pending point, up to 1,
_SEPARATION_POWER = 4
#: and up to this power of the mean unlikeness of them all, as far as the model is in doubt.
_UNLIKENESS_POWER = 3


class Acquisition:
    """For the next point, while the `pending` rows are under way.

    incumbents: the known rows to search around: the best first, or else the Pareto front.
    """

    def __init__(self, model: SurrogateModel, pending: Rows, rng: np.random.Generator) -> None:
        self.model, self.pending = model, pending
        #: All the rows that are known or pending.
        self.rows = np.vstack([model.points.rows, pending])
        inputs = model.encoder(self.rows) if len(pending) else model.inputs
        is_feasible = np.append(model.is_feasible, np.ones(len(pending), dtype=bool))
        # An objective that no feasible point has a value for cannot be improved on yet.
        usable = np.flatnonzero(model.is_measured[model.is_feasible].any(axis=0))
        outcomes = [model.objectives[j] for j in usable]
        is_measured = np.zeros((len(self.rows), len(outcomes)), dtype=bool)
        is_measured[: len(model.points)] = model.is_measured[:, usable]
        self._feasibility, self._objectives = None, list[KrigingBeliever]()
        self._pending_inputs = inputs[len(model.points) :]
        if not is_feasible.all():
            known = len(model.points)
            self._feasibility = KrigingBeliever(model.feasibility.posterior, self._pending_inputs)
            is_feasible[known:] = self._feasibility.means[known:] > 0
        if not outcomes:
            self.incumbents = model.points.rows[best_first(model.points)]
            return

        means = np.empty(is_measured.shape)
        for j, (outcome, has) in enumerate(zip(outcomes, is_measured.T, strict=True)):
            self._objectives.append(KrigingBeliever(outcome.drawn_posterior(rng), inputs[~has]))
            means[np.argsort(~has, kind="stable"), j] = self._objectives[j].means
        self._doubt = 0.0
        if len(pending) and model.may_be_noisy:
            self._doubt = max(outcome.doubt for outcome in outcomes)
        eligible = np.flatnonzero(is_feasible & is_measured.any(axis=1))
        believed = means[is_feasible]
        self._improvement: Callable[[np.ndarray, np.ndarray], np.ndarray]
        if len(self._objectives) == 1:
            self._improvement = partial(log_expected_improvement, best=believed.max())
            self.incumbents = self.rows[eligible[np.argsort(-means[eligible, 0], kind="stable")]]
        else:
            from moocore import is_nondominated

            knots = [outcome.warp.knots for outcome in outcomes]
            front = believed[is_nondominated(-believed)]
            self._improvement = LogHypervolumeImprovement(front, knots)
            self.incumbents = rng.permutation(
                self.rows[eligible[is_nondominated(-means[eligible])]]
            )

    def __call__(self, X: Features) -> np.ndarray:
        worth = np.zeros(len(X))
        if self._objectives:
            means, deviations, apart = zip(*(each(X) for each in self._objectives), strict=True)
            worth += self._improvement(np.array(means), np.array(deviations)).ravel()
            if count := len(self.pending):
                nearest = np.max([each[:, -count:] for each in apart], axis=0).min(axis=1)
                worth += _SEPARATION_POWER * np.log(np.clip(nearest, 1e-12, 1))
            if self._doubt:
                unlike = unlikeness(self.model.encoder, X, self._pending_inputs)
                worth += _UNLIKENESS_POWER * self._doubt * np.log(unlike + 1e-9).mean(axis=1)
        if self._feasibility:
            mean, deviation, _ = self._feasibility(X)
            worth += log_ndtr(mean / deviation)
        return worth
