"""The acquisition function: what evaluating a point is worth, as a logarithm.

It is the expected improvement, times the chance of being feasible and of meeting each limit
(Gardner and others 2014), times a penalty near the pending points of a batch (after González and
others 2016).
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
from eda.surrogate.quantities import log_chance_within, log_expected_approach, miss
from eda.surrogate.slices import Slice
from problems.spaces.types import Rows

#: The penalty has this power of the separation from the nearest pending point, up to 1,
_SEPARATION_POWER = 4
#: and up to this power of the mean unlikeness of them all, as far as the model is in doubt.
_UNLIKENESS_POWER, _TELLING_POINTS = 3, 30
#: The chance of meeting a limit counts up to this power, as far as its model can be trusted: only
#: a run within it can be settled for.
_CHANCE_POWER = 4
#: On a front, a miss of this many standard deviations of its outcome is worth half of a hit.
_HALF_HIT = 0.1
#: Doubt in any one objective promises a place on a front, which would draw the search away from
#: what the models know. So standard deviations count at this share there.
_FRONT_DEVIATIONS = 0.6


class Acquisition:
    """For the next point, while the `pending` rows are under way.

    given:      the points that can be had. What is to be improved on is the best of the known rows
                as they would be there. By default that is all of them, as they are.
    incumbents: the known rows to search around: the best first, or else the Pareto front.
    """

    def __init__(
        self,
        model: SurrogateModel,
        pending: Rows,
        rng: np.random.Generator,
        given: Slice | None = None,
    ) -> None:
        self.model, self.pending, known = model, pending, len(model.points)
        #: All the rows that are known or pending.
        self.rows = np.vstack([model.points.rows, pending])
        inputs = model.encoder(self.rows) if len(pending) else model.inputs
        self._pending_inputs = inputs[known:]
        is_feasible = np.append(model.is_feasible, np.ones(len(pending), dtype=bool))
        self._feasibility = None
        if not is_feasible.all():
            self._feasibility = KrigingBeliever(model.feasibility.posterior, self._pending_inputs)
            is_feasible[known:] = self._feasibility.means[known:] > 0
        is_measured = np.pad(model.is_measured, ((0, len(pending)), (0, 0)))
        # An objective that no feasible point has a value for cannot be improved on yet.
        self._usable = np.flatnonzero(is_measured[is_feasible, : len(model.objectives)].any(axis=0))
        self._bounds, self._goals = model.bounds(), model.goals()
        self._believers: dict[int, KrigingBeliever] = {}
        means = np.empty(is_measured.shape)
        for j in dict.fromkeys([*self._usable.tolist(), *self._bounds]):
            has = is_measured[:, j]
            believer = KrigingBeliever(model.outcomes[j].drawn_posterior(rng), inputs[~has])
            self._believers[j], means[np.argsort(~has, kind="stable"), j] = believer, believer.means
        # Until noise is shown, a limited outcome's scatter may be its own, and a run is as it was.
        self._scatters, self._powers = dict.fromkeys(self._bounds, 0.0), {}
        for j in self._bounds:
            outcome = model.outcomes[j]
            self._powers[j] = 1 + (_CHANCE_POWER - 1) * (1 - outcome.doubt)
            if not model.is_noisy:
                self._scatters[j] = outcome.posterior.amplitude * outcome.posterior.noise
                means[is_measured[:, j], j] = outcome.warp.targets
        if not len(self._usable):
            self.incumbents = model.points.rows[best_first(model.points)]
            return

        self._doubt = 0.0
        if len(pending) and model.may_be_noisy:
            self._doubt = max(model.objectives[j].doubt for j in self._usable)
        # Until noise is shown, the scatter among choices is mostly their own, so a close neighbour
        # is a new draw. And among few of them, a lack of skill is no sign of noise.
        self._is_rough = not (model.is_noisy or len(model.encoder.fine) or len(model.outcomes) > 1)
        if self._is_rough:
            self._doubt *= min(known / _TELLING_POINTS, 1) ** 2
        rows, is_known = self.rows, is_measured[:, self._usable].any(axis=1)
        if given and given.pins:
            inputs = model.encoder(rows := given.pinned(rows))
            for j, believer in self._believers.items():
                means[:, j] = believer(inputs)[0]
        excess = np.zeros(len(rows))
        for j, (low, high) in self._bounds.items():
            excess += np.abs(means[:, j] - means[:, j].clip(low, high))
        for j in self._goals.keys() & self._believers.keys():
            at = model.outcomes[j].posterior.at(inputs)
            means[:, j] = -miss(at.mean, np.sqrt(at.variance), self._goals[j])[0]
        if given:
            excess[~model.space.allowed(rows)] = np.inf
        means, is_within = means[:, self._usable], is_feasible & (excess == 0)
        # Until a point is within the limits, any that is would be a gain.
        believed = means[is_within] if is_within.any() else means.min(axis=0, keepdims=True)
        self._improvement = self._improvement_on(believed)
        eligible = np.flatnonzero(is_feasible & is_known)
        eligible = eligible[np.lexsort((-means[eligible, 0], excess[eligible]))]
        if len(self._usable) > 1 and is_within[eligible].any():
            from moocore import is_nondominated

            eligible = eligible[is_within[eligible]]
            eligible = rng.permutation(eligible[is_nondominated(-means[eligible])])
        self.incumbents = rows[eligible]

    def _improvement_on(
        self, believed: np.ndarray
    ) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        usable, goals = self._usable.tolist(), self._goals
        if len(usable) == 1 and usable[0] in goals:
            return partial(log_expected_approach, goal=goals[usable[0]], nearest=-believed.max())
        if len(usable) == 1:
            return partial(log_expected_improvement, best=believed.max())
        from moocore import is_nondominated

        knots, misses = [self.model.objectives[j].warp.knots for j in usable], {}
        for i, j in enumerate(usable):
            if j in goals:
                gains = -np.r_[np.geomspace(np.abs(knots[i][0] - goals[j]).max() + 1, 0.01, 30), 0]
                knots[i], misses[i] = (gains, 1 / (_HALF_HIT - gains)), goals[j]
        volume = LogHypervolumeImprovement(believed[is_nondominated(-believed)], knots)

        def improvement(means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
            for i, goal in misses.items():
                distances, deviations[i] = miss(means[i], deviations[i], goal)
                means[i] = -distances
            return volume(means, _FRONT_DEVIATIONS * deviations)

        return improvement

    def __call__(self, X: Features) -> np.ndarray:
        worth, beliefs = np.zeros(len(X)), {j: each(X) for j, each in self._believers.items()}
        if len(self._usable):
            means, deviations, _ = zip(*(beliefs[j] for j in self._usable.tolist()), strict=True)
            worth += self._improvement(np.array(means), np.array(deviations)).ravel()
            if (count := len(self.pending)) and not self._is_rough:
                nearest = np.max([apart[:, -count:] for *_, apart in beliefs.values()], axis=0)
                worth += _SEPARATION_POWER * np.log(np.clip(nearest.min(axis=1), 1e-12, 1))
            if self._doubt:
                unlike = unlikeness(self.model.encoder, X, self._pending_inputs)
                worth += _UNLIKENESS_POWER * self._doubt * np.log(unlike + 1e-9).mean(axis=1)
        for j, (low, high) in self._bounds.items():
            mean, deviation, _ = beliefs[j]
            deviation = np.sqrt(deviation**2 + self._scatters[j])
            worth += self._powers[j] * log_chance_within(mean, deviation, low, high)
        if self._feasibility:
            mean, deviation, _ = self._feasibility(X)
            worth += log_ndtr(mean / deviation)
        return worth
