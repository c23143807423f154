"""Fit how a number spreads about its mean, from means that were predicted without its row."""

import numpy as np
from scipy.special import expit, softmax

from depnet.data.outlines import Outline
from depnet.regression.spreads import (
    LOG_ODDS,
    NumberSpread,
    StateSpread,
    mean_scores,
    normal_scores,
)
from depnet.regression.terms import between

_CLASSES = 16
_KNOT_ROWS, _MOST_KNOTS = 120, 12
_LEAST_GAP = 0.15
_SLOPE_VARIANCE = 0.1  # a priori, about 1
_PRIOR_ROWS = 1.0  # of the whole column, in each knot's counts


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
