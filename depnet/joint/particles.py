"""Weighted rows from a joint distribution, under one piece of evidence that involves numbers."""

from typing import NamedTuple

import numpy as np

from depnet.arrays.indicators import alike_rows, starts_of
from depnet.joint.distribution import JointDistribution
from depnet.joint.junction import Weights, normalised
from depnet.joint.numbers.drawing import Draws

_LEAST_LABEL_DRAWS = 1500


class Particles(NamedTuple):
    states: np.ndarray  # (rows, variables); those of numeric variables mean nothing
    numbers: np.ndarray
    weights: np.ndarray
    variety: float  # how many independent draws of the labels the rows are worth


def draw_particles(
    joint: JointDistribution,
    labels: Weights,
    points: np.ndarray,
    ranges: np.ndarray,
    guide: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> Particles:
    """Draw labels, weigh them by the numbers given, resample, and draw the other numbers.

    `points` has each variable's number or NaN. `ranges` is (2, variables): the shares of the
    column that lie below a range and below its top. `guide` is a weight for each state of every
    variable, which leans the draws toward labels that explain the numbers; it is divided out.
    """
    sizes, is_plain = joint.states.sizes, np.isnan(points).all() and (np.diff(ranges.T) == 1).all()
    drawn = count if is_plain else max(count, _LEAST_LABEL_DRAWS)
    states = joint.states.draw(joint.tilted(labels, guide[None]), np.zeros(drawn, dtype=int), rng)
    logs = -np.log(guide[starts_of(sizes)[:-1] + states]).sum(axis=1)
    prepared = []
    for block in joint.blocks:
        first, which = alike_rows(states[:, block.labels])
        limits = np.transpose([block.limits(j, ranges[:, i]) for j, i in enumerate(block.columns)])
        numbers = np.tile(block.marked(points[None]), (len(first), 1))
        draws = Draws(block, numbers, block.flags(states[first], sizes), limits)
        prepared.append((draws, which))
        logs += draws.log_fit[which]
    shares = normalised(logs)[0]
    taken = np.arange(count) if is_plain else resampled(shares, count, rng)
    numbers, weights = np.tile(points, (count, 1)), np.ones(count)
    for draws, which in prepared:
        own, kept = draws.draw(which[taken], rng)
        columns = draws.block.columns
        numbers[:, columns] = np.where(
            np.isnan(points[columns]), draws.block.unmarked(own), points[columns]
        )
        weights *= np.maximum(kept / kept.max(initial=1e-300), 1e-30)
    return Particles(states[taken], numbers, weights, 1 / (shares @ shares) if drawn else 0)


def resampled(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Row numbers in random order, each as nearly as can be in proportion to its weight."""
    reached = weights.cumsum()
    marks = (np.arange(count) + rng.random()) / max(count, 1) * reached[-1]
    return rng.permutation(np.searchsorted(reached[:-1], marks, side="right"))
