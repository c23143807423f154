"""A fitted regression, and its forecasts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from depnet.data.outlines import Outline
from depnet.data.variables import DiscreteVariable
from depnet.joint.junction import choose
from depnet.regression.forecasts import Forecast, StateForecast
from depnet.regression.forest import Forest
from depnet.regression.spreads import NumberSpread, StateSpread, centred, widened
from depnet.regression.terms import POINTS, Term

_STEEP, _LEAST_DAMPING = 0.1, 0.2
_GUESS_STEPS = 2**14
_WINDOW = 0.02  # the share of a column on either side of a number that counts as the same


class Lookup(NamedTuple):
    """A value that one or two parents settle, as a route does its distance, and the reverse."""

    parents: np.ndarray  # by position
    keys: list[np.ndarray]  # some values of each, rising
    table: np.ndarray  # an axis for each parent's keys; NaN where too few rows agree
    reliability: float  # how often the rule holds where there is one

    def settled(self, values: np.ndarray) -> np.ndarray:
        """From all parents' values as (rows, parents); NaN where there is no rule."""
        pairs = list(zip(self.keys, values[:, self.parents].T, strict=True))
        places = tuple(np.searchsorted(keys[:-1], own) for keys, own in pairs)
        is_key = [keys[at] == own for (keys, own), at in zip(pairs, places, strict=True)]
        return np.where(np.all(is_key, axis=0), self.table[places], np.nan)


class Bounds(NamedTuple):
    """Parents, by position, that a number never passes, as a loan does not the price."""

    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class Regression:
    """A label has an output of the additive model for each state. A number has one for its mean,
    and a scale may have a second that widens it, as for someone who gives extreme answers."""

    variable: DiscreteVariable
    rows: float
    intercept: np.ndarray  # (outputs,)
    terms: list[Term]
    floor: np.ndarray  # (states,) chances that hold whatever the parents say, adding up to little
    spread: StateSpread | NumberSpread | None = None  # None for a label
    forest: Forest | None = None
    mean_weight: float = 0.0  # of the forest in a number's mean
    shape_weight: float = 0.0  # and in the probabilities
    # An average with a forest is too timid. This stretches a label's log-odds, or the distance of
    # a number's mean from the column's `centre`.
    sharpness: float = 1.0
    centre: float = 0.0
    lookup: Lookup | None = None
    bounds: Bounds | None = None

    def inputs(self, states: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        """The parents' values as (rows, parents), to average over: one array, or if only the bin
        of some number is known, one for each of a few points in it."""
        is_open, found = np.isnan(values), []
        pairs = list(enumerate(self.terms))
        is_wide = any(is_open[:, p].any() and term.is_binned for p, term in pairs)
        turns = np.tile(np.arange(POINTS), (len(pairs), 1))
        for turn in np.random.default_rng(0).permuted(turns, axis=1).T[: POINTS if is_wide else 1]:
            found.append(values.copy())
            for p, term in pairs:
                found[-1][is_open[:, p], p] = term.points[states[is_open[:, p], p], turn[p]]
        return found

    def additive(self, values: np.ndarray) -> np.ndarray:
        """(rows, outputs), from the parents' values as (rows, parents)."""
        total = np.tile(self.intercept, (len(values), 1))
        for term, own in zip(self.terms, values.T, strict=True):
            total += term.effect(own)
        return total

    def guesses(self, scores: np.ndarray) -> np.ndarray:
        """From the additive model's scores: a label's chances, or a number's (rows, 1) mean."""
        return scores[:, :1].clip(*self.reach) if self.spread else softmax(scores, axis=1)

    def ranks(self, values: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        """What the forest reads: the parents' ranks, and then those of the `guesses`."""
        if outline := self.outline:
            guesses = np.interp(guesses, outline.values, outline.levels)
        elif self.spread:
            guesses = (guesses - self.reach[0]) / np.ptp(self.reach)
        ranks = [term.rank(own) for term, own in zip(self.terms, values.T, strict=True)]
        return np.column_stack([*ranks, np.rint(_GUESS_STEPS * guesses)]).astype(np.int32)

    def leaves(self, values: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        if not self.forest:
            return np.empty((len(values), 0), dtype=np.intp)
        return self.forest.leaves(self.ranks(values, guesses))

    def given(self, values: np.ndarray) -> Forecast:
        guesses = self.guesses(scores := self.additive(values))
        leaves = self.leaves(values, guesses)
        settled = self.lookup.settled(values) if self.lookup else np.full(len(values), np.nan)
        if self.spread is None:
            chances = self._blended(guesses, leaves) ** self.sharpness
            chances /= chances.sum(axis=1, keepdims=True)
        else:
            means = guesses[:, 0]
            if self.forest:
                means += self.mean_weight * (self.forest.mean(leaves) - means)
                means = (self.centre + self.sharpness * (means - self.centre)).clip(*self.reach)
            if isinstance(self.spread, NumberSpread):
                limits = np.tile(self.reach, (len(values), 1))
                if self.bounds:
                    lower, upper = (values[:, side] for side in self.bounds)
                    ends = lower.max(axis=1, initial=-np.inf), upper.min(axis=1, initial=np.inf)
                    limits = np.transpose(ends).clip(*self.reach)
                return NumberForecast(self, self.spread, means, leaves, settled, limits)
            chances = self._blended(self.spread.chances(means), leaves)
            if scores.shape[1] > 1:
                chances = widened(self.variable.levels, chances, scores[:, 1])
            chances = centred(self.variable.levels, chances, means)
        if self.lookup:
            at = np.flatnonzero(~np.isnan(settled))
            chances[at] *= 1 - self.lookup.reliability
            chances[at, self.variable.states_of(settled[at])] += self.lookup.reliability
        return StateForecast(self.variable, chances * (1 - self.floor.sum()) + self.floor)

    def _blended(self, chances: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        if self.forest and self.shape_weight:
            weight = min(self.shape_weight, 1)
            return (1 - weight) * chances + weight * self.forest.chances(leaves)
        return chances

    def support(self, values: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """For `chances` that average these rows' forecasts: how many rows a count would need to be
        as sure of each state. The trees' disagreement shows a threshold or a rare corner."""
        leverage = (1 + (len(self.spread.knots) if self.spread and self.terms else 0)) / self.rows
        # An error in a smooth curve of log-odds moves a chance little that is nearly 0 or 1.
        damping = 1 if self.spread else np.clip(chances * (1 - chances) / _STEEP, _LEAST_DAMPING, 1)
        for term, own in zip(self.terms, values.T, strict=True):
            leverage += term.leverage(own) * (
                damping if term.is_binned and not term.has_step else 1
            )
        return 1 / np.minimum(leverage + self.disagreement(values, chances), 1)

    def disagreement(self, values: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The variance of each state's chance among the trees, as a share of one row's."""
        if not self.forest:
            return np.zeros(len(chances))
        each = self.forest.by_tree(self.leaves(values, self.guesses(self.additive(values))))
        if isinstance(self.spread, NumberSpread):
            each = np.diff(_below(each, self.spread.edges, self.bin_levels[None]))
        variance = self.forest.weights @ (each - self.forest.weights @ each) ** 2
        weight = max(self.mean_weight, self.shape_weight)
        return weight**2 * variance / np.maximum(chances * (1 - chances), 1 / self.rows)

    @property
    def has_jumps(self) -> bool:
        """A lookup or a step, which no smooth model would follow."""
        return bool(self.lookup) or any(term.has_step for term in self.terms)

    @property
    def outline(self) -> Outline | None:
        return self.spread.outline if isinstance(self.spread, NumberSpread) else None

    @property
    def reach(self) -> tuple[float, float]:
        if self.outline:
            return self.outline.reach
        return self.variable.levels.min(), self.variable.levels.max()

    @cached_property
    def bin_levels(self) -> np.ndarray:
        assert isinstance(self.spread, NumberSpread)
        return self.spread.outline.bin_levels(self.variable.cuts)

    @property
    def parameter_count(self) -> int:
        free = len(self.variable.states) - 1
        outputs = len(self.intercept) if self.spread else free
        count = free + outputs * sum(len(term.knots) - 1 for term in self.terms)
        return count + (outputs * len(self.forest.means) if self.forest else 0)


@dataclass(frozen=True)
class NumberForecast:
    """A mixture of the spread about the mean, the forest's classes, and any looked-up number."""

    model: Regression
    spread: NumberSpread
    centres: np.ndarray
    leaves: np.ndarray
    settled: np.ndarray  # NaN where the lookup has nothing
    limits: np.ndarray  # (rows, 2) at which a number that would pass them stops

    def chances(self) -> np.ndarray:
        floor, levels = self.model.floor, np.tile(self.model.bin_levels, (len(self.centres), 1))
        chances = np.maximum(np.diff(self._below(levels)), 0) * (1 - self._certainty[:, None])
        at = np.flatnonzero(self._certainty)
        chances[at, self.model.variable.bins_of(self.settled[at])] += self._certainty[at]
        return chances * (1 - floor.sum()) + floor

    def means(self) -> np.ndarray:
        centres = self.centres.clip(*self.limits.T)
        return centres + self._certainty * np.nan_to_num(self.settled - centres)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        levels, edges = self.spread.draw(self.centres, rng), self.spread.edges
        at = np.flatnonzero(rng.random(len(levels)) < self.model.shape_weight)
        if self.model.forest and len(at):
            classes = choose(self.model.forest.chances(self.leaves[at]).T, rng)
            levels[at] = rng.uniform(edges[classes], edges[classes + 1])
        numbers = self.model.variable.rounded(
            self.spread.outline.quantiles(levels).clip(*self.limits.T)
        )
        return np.where(rng.random(len(levels)) < self._certainty, self.settled, numbers)

    def tail(self, values: np.ndarray) -> np.ndarray:
        outline, (low, high) = self.spread.outline, self.spread.outline.bulk
        ends = np.transpose([outline.level(values, inclusive) for inclusive in (False, True)])
        least = 0.25 / self.model.rows
        below = self._below(ends.clip(least, 1 - least)).mean(axis=1)
        # Past the column's ends, the tail goes on falling with the distance.
        beyond = np.maximum(values - high, low - values).clip(0) / ((high - low) or 1)
        tail = np.maximum(2 * np.minimum(below, 1 - below), 1e-12) / (1 + beyond.clip(0, 1e9)) ** 8
        return tail * (1 - self._certainty) + self._certainty * (values == self.settled) / 2

    def odds(self, values: np.ndarray, marginal: np.ndarray) -> np.ndarray:
        ends = np.transpose(
            [self.spread.outline.level(values, inclusive) for inclusive in (False, True)]
        )
        ends = (ends + np.array([-_WINDOW, _WINDOW])).clip(0, 1)
        own = np.diff(self._below(ends))[:, 0].clip(0, 1) * (1 - self._certainty)
        own += self._certainty * (values == self.settled)
        return np.diff(ends)[:, 0] * (1 - own) / np.maximum(own, 0.01 / self.model.rows)

    @cached_property
    def _certainty(self) -> np.ndarray:
        lookup = self.model.lookup
        return ~np.isnan(self.settled) * (lookup.reliability if lookup else 0.0)

    def _below(self, levels: np.ndarray) -> np.ndarray:
        found = self.spread.below(self.centres, levels)
        if self.model.forest and self.model.shape_weight:
            by_forest = _below(self.model.forest.chances(self.leaves), self.spread.edges, levels)
            found += self.model.shape_weight * (by_forest - found)
        if self.model.bounds:
            low = self.spread.outline.level(self.limits[:, :1], inclusive=False)
            high = self.spread.outline.level(self.limits[:, 1:], inclusive=True)
            found = np.where(levels > high, 1, np.where(levels < low, 0, found))
        return found


def _below(chances: np.ndarray, edges: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The chance of lying below each level, from (rows, classes) chances between the edges."""
    inside = ((levels[..., None] - edges[:-1]) / np.diff(edges)).clip(0, 1)
    return (inside * chances[:, None]).sum(axis=-1)
