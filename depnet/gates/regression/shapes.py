"""Shapes of a parent's effect that a smooth curve would get wrong: a jump, and a long tail."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depnet.data.variables import LEAST_ROWS
from depnet.gates.regression.additive import least_squares
from depnet.gates.regression.columns import Column, design
from depnet.regression.terms import between, interpolated

_MOST_STEPS, _ROWS, _OUTPUTS = 3, 10_000, 4
_TAIL, _LONG = 0.01, 0.5  # a share of the rows, and of the range of the others
_SHOWN, _TIGHT = 2.0, 0.3  # standard errors, and a share of the variance
_LEAST_SIDE = 10  # rows
# As chi-squares: what the best of all places must reach, and how far another may fall short of it.
_SURE, _AS_LIKELY = 22.0, 11.0


def drawn_in(values: np.ndarray) -> np.ndarray:
    """With the last few values of a long tail at the one before them."""
    ranked, few = np.sort(values, axis=None), min(2 * LEAST_ROWS, len(values) // 100)
    ends, reach = ranked[[few, -1 - few]], ranked[[0, -1]]
    is_long = (abs(reach - ends) > _LONG * np.ptp(ends)) & (np.ptp(ends) > 0)
    return values.clip(*np.where(is_long, ends, reach))


def with_level_tails(child: Column, parents: list[Column], weights: np.ndarray) -> list[Column]:
    """The effects stay level in the parents' long tails, unless many rows show that they go on.
    Two wild rows that agree would otherwise set a slope, and bear each other out."""
    level = [_levelled(parent) for parent in parents]
    if child.is_label or len(child.rows) < 4 * _LEAST_SIDE or level == parents:
        return parents
    rows, outcomes, errors = child.rows[:_ROWS], child.outcomes()[:_ROWS], []
    for own in (level, parents):
        fit = least_squares(*design(own, rows), outcomes, weights[rows], len(rows), steps=3)
        errors.append(weights[rows] * (outcomes - fit.unseen)[:, 0] ** 2)
    gains = errors[0] - errors[1]
    is_shown = gains.sum() > _SHOWN * np.sqrt(gains @ gains)
    # Where the parents leave little doubt, a few rows are enough.
    is_tight = errors[1].sum() < min(errors[0].sum(), _TIGHT * weights[rows].sum() * outcomes.var())
    return parents if is_shown or is_tight else level


def _levelled(parent: Column) -> Column:
    if not parent.outline or len(parent.knots) < 2:
        return parent
    share = min(max(_TAIL, LEAST_ROWS / len(parent.values)), 0.05)
    ends, reach = parent.outline.quantiles(np.array([share, 1 - share])), parent.knots[[0, -1]]
    is_long = abs(reach - ends) > _LONG * np.ptp(ends)
    if not is_long.any() or not np.ptp(ends):
        return parent
    knots = np.union1d(parent.knots, ends := np.where(is_long, ends, reach))
    basis = interpolated(parent.basis, *between(parent.knots, knots.clip(*ends)))
    return replace(parent, knots=knots, basis=basis)


def with_steps(child: Column, parents: list[Column], weights: np.ndarray) -> list[Column]:
    """With a step at each number where the outcome jumps, as at an age limit. It rises over the
    stretch in which the jump may lie (Siegmund 1988)."""
    parents, rows, outcomes = list(parents), child.rows[:_ROWS], child.outcomes()[:_ROWS]
    binned = [p for p, parent in enumerate(parents) if parent.outline and len(parent.knots) > 1]
    if not binned or len(rows) < 4 * _LEAST_SIDE or not outcomes.size:
        return parents
    outcomes = outcomes[:, np.argsort(-outcomes.sum(axis=0), kind="stable")[:_OUTPUTS]]
    for _ in range(_MOST_STEPS):
        inputs, owners, is_bend = design(parents, rows)
        fit = least_squares(inputs, owners, is_bend, outcomes, weights[rows], 0, steps=2)
        misses = outcomes - fit.intercept - inputs.T @ fit.weights
        found = {}
        for p in binned:
            own, values = owners == p, parents[p].values[rows]
            partial = misses + inputs[own].T @ fit.weights[own]
            beside, instead = (
                _best_step(values, inputs[f], partial) for f in (own, own & ~is_bend)
            )
            # A curve takes most of a step's credit, so a step also counts if it fits better alone.
            found[p] = instead if instead.after < beside.before - beside.noise else beside
        best = max(found, key=found.__getitem__)
        if found[best].score < _SURE:
            break
        parents[best] = _stepped(parents[best], found[best].low, found[best].high)
    return parents


class _Step(NamedTuple):
    score: float
    low: float  # the ends of the stretch in which it may lie
    high: float
    before: float  # the squared error without it
    after: float
    noise: float


def _best_step(values: np.ndarray, features: np.ndarray, targets: np.ndarray) -> _Step:
    order, count = values.argsort(), len(values)
    axes, sizes, _ = np.linalg.svd(np.vstack([np.ones(count), features]).T[order], False)
    axes, values = axes[:, sizes > 1e-4 * sizes[0]], values[order]
    misses = targets[order] - axes @ (axes.T @ targets[order])
    room = np.arange(1, count + 1) - (axes.cumsum(axis=0) ** 2).sum(axis=1)
    is_place = (np.diff(values, append=values[-1]) > 0) & (room > 1)
    is_place[: _LEAST_SIDE - 1] = is_place[-_LEAST_SIDE:] = False
    gains = is_place * (misses.cumsum(axis=0) ** 2).sum(axis=1) / np.maximum(room, 1)
    at, before = int(gains.argmax()), float((misses**2).sum())
    if not gains[at]:
        return _Step(0, 0, 0, before, before, 0)
    # The noise is that of the rows beside the step, which a few wild ones cannot then make.
    step = (np.arange(count) <= at) - axes @ axes[: at + 1].sum(axis=0)
    left = misses - np.outer(step, step @ misses) / room[at]
    noise = max(step**2 @ (left**2).sum(axis=1) / room[at], 1e-9 * gains[at])
    likely = np.flatnonzero(is_place & (gains >= gains[at] - _AS_LIKELY * noise))
    ends = values[likely[0]], values[likely[-1] + 1]
    return _Step(gains[at] / noise, *ends, before, before - gains[at], noise)


def _stepped(parent: Column, low: float, high: float) -> Column:
    grid = 10 ** np.floor(np.log10((high - low) / 4))  # so that the ends are nobody's values
    low, high = np.floor(low / grid + 1e-6) * grid, np.ceil(high / grid - 1e-6) * grid
    knots = np.union1d(parent.knots, low + (high - low) * np.array([0, 0.02, 0.98, 1]))
    rise = np.interp(parent.values, [low, high], [0, 1])
    step = (np.interp(knots, [low, high], [0, 1]) - rise.mean()) / (rise.std() or 1)
    basis = np.column_stack([step, interpolated(parent.basis, *between(parent.knots, knots))])
    return replace(parent, knots=knots, basis=basis, steps=(*parent.steps, (low, high)))
