"""The point to settle for: the best that the model is sure enough of, whether it was run or not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from eda.surrogate.beliefs import Belief
from eda.surrogate.features import Features
from eda.surrogate.model import SurrogateModel
from eda.surrogate.proposing import Proposer
from eda.surrogate.quantities import log_chance_within, miss
from eda.surrogate.slices import Slice
from problems.spaces.moves import distinct
from problems.spaces.types import Mask, Rows

#: A point is marked down by this many standard deviations, so that luck and guesses lose to proof.
_CAUTION = 1.0
#: How many standard deviations inside its limits a point must be: one that was run, and another.
_MARGIN_IF_RUN, _MARGIN = 1.3, 3.0
#: A point that is this likely not to fail is taken to work: a model of failures is never sure.
_WORKS = 0.8
#: Beside other objectives, a miss counts this many times its size, which mostly makes it a hit.
_MISS_WEIGHT = 10.0
_FINALISTS, _PATIENCE = 100, 8


class Choice(NamedTuple):
    """`rows` are those that were compared, the chosen one first. It is feasible by `chance`."""

    rows: Rows
    chance: float


def recommend(
    model: SurrogateModel,
    beliefs: Sequence[Belief],
    given: Slice,
    as_written: Callable[[Rows], Rows],
    rng: np.random.Generator,
) -> Choice | None:
    """A setting whose own runs were outside the limits is never chosen.

    `beliefs` has one for each outcome. If no point is safely within them, it is the likeliest.
    """
    merit, points = _Merit(model, given, rng), model.points
    found = Proposer(model, rng, given=given).ranked(merit, _PATIENCE)[:_FINALISTS]
    barred = {row.tobytes() for row in as_written(points.rows[points.violations > 0])}
    run = distinct(points.rows[points.violations == 0])
    rows = distinct(np.vstack([run, as_written(found)]))
    is_run = np.arange(len(rows)) < len(run)
    kept = given.holds(rows) & (is_run | [row.tobytes() not in barred for row in rows])
    if not kept.any():
        return None
    rows, is_run = rows[kept], is_run[kept]
    worth, margins = merit.parts(model.encoder(rows), beliefs, is_run)
    is_safe = margins >= np.where(is_run, _MARGIN_IF_RUN, _MARGIN)
    order = np.lexsort((-np.where(is_safe, worth, margins), ~is_safe))
    return Choice(rows[order], float(np.exp(log_ndtr(margins[order[0]]))))


class _Merit:
    """Several objectives count by the least of them, each as a share of its range on the front."""

    def __init__(self, model: SurrogateModel, given: Slice, rng: np.random.Generator) -> None:
        self._model, self._bounds, self._goals = model, model.bounds(), model.goals()
        self._likeliest = [Belief(outcome, is_exact=False) for outcome in model.outcomes]
        self._plain = [j for j in range(len(model.objectives)) if j not in self._goals]
        self._worst, self._spans = np.zeros((len(self._plain), 1)), np.ones((len(self._plain), 1))
        rows = given.pinned(model.points.rows)
        rows = np.vstack([rows[model.space.allowed(rows)], given.sample(8, rng)])
        inputs = model.encoder(rows)
        if len(self._plain) > 1 and len(rows):
            from moocore import is_nondominated

            margins = self.parts(inputs, self._likeliest)[1]
            means = np.array([model.outcomes[j].posterior.at(inputs).mean for j in self._plain])
            means = means[:, margins >= min(margins.max(), 0)]
            front = means[:, is_nondominated(-means.T)]
            self._spans = np.maximum(np.ptp(front, axis=1, keepdims=True), 0.1)
            self._worst = front.max(axis=1, keepdims=True) - self._spans
        self.incumbents = rows[np.argsort(-self(inputs))] if len(rows) else rows

    def __call__(self, X: Features) -> np.ndarray:
        worth, margins = self.parts(X, self._likeliest)
        # A little further in than need be, so that rounding the settings leaves it safe.
        return worth - np.logaddexp(0, 4 * (_MARGIN + 0.5 - margins)) / 4

    def parts(
        self, X: Features, believed: Sequence[Belief], is_run: Mask | bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each point is worth, and its chance of being feasible as a normal score."""
        model, worth = self._model, np.zeros(len(X))
        beliefs = [belief.marginals(X) for belief in believed]
        if self._plain:
            lows = np.array([beliefs[j][0] - _CAUTION * beliefs[j][1] for j in self._plain])
            shares = (lows - self._worst) / self._spans
            worth += 0.9 * shares.min(axis=0) + 0.1 * shares.mean(axis=0)
        for j, goal in self._goals.items():
            worth -= _MISS_WEIGHT * miss(*beliefs[j], goal)[0]
        log_chance = np.full(len(X), -1e-15)
        for j, (low, high) in self._bounds.items():
            log_chance += log_chance_within(*beliefs[j], low, high)
        if not model.is_feasible.all():
            at = model.feasibility.posterior.at(X)
            risk = np.minimum(log_ndtr(at.mean / np.sqrt(at.variance)) - np.log(_WORKS), 0)
            log_chance += np.where(is_run, 0, risk)
        return worth, ndtri_exp(log_chance)
