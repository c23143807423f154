"""Fit how a number spreads about its mean, from means that were predicted without its row."""

import numpy as np
from scipy.special import expit, softmax

from depnet.data.outlines import Outline
from depnet.gates.regression.additive import AdditiveFit, least_squares
from depnet.gates.regression.columns import Column, design
from depnet.regression.spreads import (
    LOG_ODDS,
    NumberSpread,
    StateSpread,
    centred,
    extremeness,
    mean_scores,
    normal_scores,
    widened,
)
from depnet.regression.terms import between

_CLASSES = 16
_TILT_STEPS = 3
_KNOT_ROWS, _MOST_KNOTS = 120, 12
_LEAST_GAP = 0.15
_SLOPE_VARIANCE = 0.1  # a priori, about 1
_PRIOR_ROWS = 1.0  # of the whole column, in each knot's counts


class Classes:
    """A number's classes: its states, or if it is binned, narrow ranges. The `means` that the
    methods take are those of the first rows."""

    def __init__(self, child: Column, weights: np.ndarray) -> None:
        self.variable, self.weights, self._outline = child.variable, weights, child.outline
        values = child.values[child.rows]
        if outline := child.outline:
            low, high = np.sort(
                [outline.level(values, inclusive) for inclusive in (False, True)], 0
            )
            # Ties are broken at random.
            self._levels = low + (high - low) * np.random.default_rng(0).random(len(low))
            self._edges = class_edges(outline, self.variable.cuts)
            self.of_rows = np.digitize(self._levels, self._edges[1:-1])
        else:
            self.of_rows = self.variable.states_of(values)
        self.count = len(self._edges) - 1 if outline else len(self.variable.states)

    def spread_about(self, means: np.ndarray) -> StateSpread | NumberSpread:
        weights = self.weights[rows := slice(len(means))]
        if self._outline:
            return number_spread(self._outline, self._edges, self._levels[rows], means, weights)
        return state_spread(self.variable.levels, self.of_rows[rows], means, weights)

    def chances(self, spread: StateSpread | NumberSpread, means: np.ndarray) -> np.ndarray:
        """(rows, classes)."""
        if isinstance(spread, StateSpread):
            return spread.chances(means)
        return np.diff(spread.below(means, np.tile(self._edges, (len(means), 1))))


def widening(
    parents: list[Column], child: Column, classes: Classes, chances: np.ndarray, means: np.ndarray
) -> AdditiveFit | None:
    """The tilts of a scale's `chances` in the first rows, if they clearly gain. One Newton step
    gives their direction, and a few more their level and size."""
    rows, levels = np.arange(len(means)), child.variable.levels
    scores, weights = extremeness(levels, chances), classes.weights[rows]
    seen, information = scores[rows, classes.of_rows[rows]], (chances * scores**2).sum(axis=1)
    information += 0.1 * information.mean() + 1e-12
    targets, worth = (seen / information)[:, None], weights * information / information.mean()
    inputs, owners, is_bend = design(parents, child.rows[rows])
    style = np.concatenate([_extreme_answers(parent, levels) for parent in parents])
    style /= (style @ inputs).std() or 1
    inputs = np.vstack([inputs, style @ inputs])
    owners, is_bend = np.append(owners, len(parents)), np.append(is_bend, False)
    fit = least_squares(inputs, owners, is_bend, targets, worth, len(rows), steps=5)
    gains = worth * (targets**2 - (targets - fit.unseen) ** 2)[:, 0]
    if gains.sum() <= np.sqrt(gains @ gains):
        return None
    inputs, found = np.column_stack([np.ones(len(rows)), fit.unseen]), np.array([0.0, 1.0])
    for _ in range(_TILT_STEPS):
        tilted = centred(levels, widened(levels, chances, inputs @ found), means)
        expected = (tilted * scores).sum(axis=1)
        variances = np.maximum((tilted * scores**2).sum(axis=1) - expected**2, information / 2)
        curvature = inputs.T * (weights * variances) @ inputs
        found += np.linalg.lstsq(curvature, inputs.T @ (weights * (seen - expected)))[0]
        found[1] = found[1].clip(0.5, 1.5)
    level, size = found
    slopes = fit.weights[:-1] + np.outer(style, fit.weights[-1])
    return fit._replace(intercept=level + size * fit.intercept, weights=size * slopes)


def _extreme_answers(parent: Column, levels: np.ndarray) -> np.ndarray:
    """The weights of a parent's features that tell how far out on the same scale it lies. Some
    people go to the ends of every item, which no item alone shows well."""
    if parent.is_label or not np.array_equal(parent.knots, levels):
        return np.zeros(parent.basis.shape[1])
    features = np.column_stack([parent.basis, np.ones(len(levels))])
    return np.linalg.lstsq(features, (levels - levels.mean()) ** 2)[0][:-1]


def _knots(means: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Quantiles of the means, but none nearer to the last than a part of the misses there."""
    count = int(np.clip(len(means) // _KNOT_ROWS, 1, _MOST_KNOTS))
    knots: list[float] = []
    for rows in np.array_split(means.argsort(kind="stable"), count):
        knot, miss = float(np.median(means[rows])), abs(outcomes[rows] - means[rows]).mean()
        if not knots or knot - knots[-1] > _LEAST_GAP * miss:
            knots.append(knot)
    return np.array(knots)


def _nearness(knots: np.ndarray, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(knots, rows): each row's weight, shared between the knots on either side."""
    below, onward = between(knots, means)
    own = np.arange(len(knots))[:, None]
    return ((own == below) * (1 - onward) + (own == below + 1) * onward) * weights


def state_spread(
    levels: np.ndarray, states: np.ndarray, means: np.ndarray, weights: np.ndarray
) -> StateSpread:
    """Counts near each knot, tilted to have the knot as their mean (Rathouz and Gao 2009)."""
    low, high = levels.min(), levels.max()
    flags = states[:, None] == np.arange(len(levels))
    marginal = (weights @ flags + 1e-3) / weights.sum()
    knots = np.union1d(wide := _knots(means, levels[states]), levels)
    counts = _nearness(knots, means, weights) @ flags + _PRIOR_ROWS * marginal
    # A state's own knot may have few rows near it, so it borrows from the broader knots.
    broad = _nearness(wide, means, weights) @ flags
    broad = _nearness(wide, knots, np.ones(len(knots))).T @ (broad / broad.sum(1, keepdims=True))
    places, goals = (levels - low) / (high - low), (knots[:, None] - low) / (high - low)
    borrowed = _tilted(broad + marginal / weights.sum(), places, goals)
    return StateSpread(knots, _tilted(counts + _KNOT_ROWS / 8 * borrowed, places, goals))


def _tilted(counts: np.ndarray, places: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The nearest chances that have these means, by bisection."""
    logs, ends = np.log(counts), np.tile([-12.0, 12.0], (len(counts), 1))
    for _ in range(30):
        middle = ends.mean(axis=1, keepdims=True)
        chances = softmax(logs + np.sinh(middle) * places, axis=1)
        ends = np.where((chances @ places[:, None] < goals) == [True, False], middle, ends)
    return chances


def class_edges(outline: Outline, cuts: tuple[float, ...]) -> np.ndarray:
    """The levels that part a column into narrow classes. None spans a cut or parts a peak."""
    marks = outline.quantiles(np.linspace(0, 1, _CLASSES + 1)[1:-1])
    edges = [outline.level(marks, inclusive) for inclusive in (False, True)]
    is_peak = edges[1] - edges[0] > 0.5 / _CLASSES
    at_cuts = outline.level(np.array(cuts), inclusive=False)
    return np.unique(np.concatenate([[0, 1], edges[0], edges[1][is_peak], at_cuts]).round(12))


def number_spread(
    outline: Outline, edges: np.ndarray, levels: np.ndarray, means: np.ndarray, weights: np.ndarray
) -> NumberSpread:
    knots, scores, centres = (
        _knots(means, outline.quantiles(levels)),
        normal_scores(levels),
        mean_scores(outline, means),
    )
    slopes, residuals = [], []
    for near in _nearness(knots, means, weights) + 1e-12:
        (across, along), (_, noise) = near.sum() * np.cov(centres, scores, aweights=near, ddof=0)
        prior = max(noise - along**2 / max(across, 1e-12), 1e-12) / near.sum() / _SLOPE_VARIANCE
        slopes.append(np.clip((along + prior) / (across + prior), 0, 1.5))
        at = np.flatnonzero(near >= min(1e-9, near.max()))
        left = (scores - slopes[-1] * centres)[at]
        order = left.argsort()
        reached = (near[at][order].cumsum() - near[at][order] / 2) / near[at].sum()
        residuals.append(np.interp(expit(LOG_ODDS), reached, left[order]))
    found = np.array(residuals)
    # The tails fall as a logistic's does at first, and then ever more slowly.
    width = np.maximum(found[:, -3] - found[:, 2], 1e-3)[:, None]
    found[:, :2], found[:, -2:] = (
        found[:, 2:3] - width * [10, 0.7],
        found[:, -3:-2] + width * [0.7, 10],
    )
    found += 1e-9 * np.arange(len(LOG_ODDS))
    return NumberSpread(outline, knots, np.array(slopes), found, edges)
