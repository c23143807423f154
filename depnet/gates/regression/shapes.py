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
_LEAST_JUMP = 0.25  # in standard deviations of the outcome
_NEAR, _ABRUPT = 0.25, 10.0  # the share of rows on each side of a jump, and the chi-square in them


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
    least = _LEAST_JUMP**2 * outcomes.var(axis=0).max()
    for _ in range(_MOST_STEPS):
        inputs, owners, is_bend = design(parents, rows)
        fit = least_squares(inputs, owners, is_bend, outcomes, weights[rows], 0, steps=2)
        misses = outcomes - fit.intercept - inputs.T @ fit.weights
        found = {}
        for p in binned:
            own, values = owners == p, parents[p].values[rows]
            partial = misses + inputs[own].T @ fit.weights[own]
            found[p] = instead = _best_step(values, inputs[own & ~is_bend], partial, least)
            if instead.before - instead.after > _SURE / 2 * instead.noise:
                # A curve takes most of a step's credit, so a step counts if it fits better alone.
                beside = _best_step(values, inputs[own], partial, least)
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


def _best_step(
    values: np.ndarray, features: np.ndarray, targets: np.ndarray, least: float
) -> _Step:
    """Its score is 0 unless the square of its jump is at `least` so large."""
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
    score, near = gains[at] / noise, max(round(_NEAR * count), 2 * _LEAST_SIDE)
    if score >= _SURE:  # a steep stretch of a curve may fit as well, but it has no one place
        score *= np.ptp(likely) < near and _is_abrupt(values, targets[order], at, near, least)
    return _Step(score, *ends, before, before - gains[at], noise)


def _is_abrupt(values: np.ndarray, targets: np.ndarray, at: int, near: int, least: float) -> bool:
    """Whether the gap at a place is plain, and half of it stays in as few rows as could show it."""
    counts = np.minimum([at + 1, len(values) - at - 1], near)
    gap, variance = _gap(values, targets, at, counts)
    if gap @ gap <= max(_ABRUPT * variance, least):
        return False
    few = (counts * min(2 * _ABRUPT * variance / (gap @ gap), 1 / 3)).astype(int)
    return bool(2 * gap @ _gap(values, targets, at, few.clip(LEAST_ROWS))[0] > gap @ gap)


def _gap(
    values: np.ndarray, targets: np.ndarray, at: int, counts: np.ndarray
) -> tuple[np.ndarray, float]:
    """Between two lines, fitted to so many rows on either side of a place in rising `values` (a
    regression discontinuity); and its variance."""
    ends, variance, cut = [], 0.0, values[at : at + 2].mean()
    for side in (slice(at + 1 - counts[0], at + 1), slice(at + 1, at + 1 + counts[1])):
        line = np.vander((values[side] - cut) / np.ptp(values), 2)
        if not np.ptp(values[side]):  # a peak, such as a zero, has a level of its own
            line[:, 0] = 0
        solver = np.linalg.pinv(line)
        fit, leverages = solver @ targets[side], (line * solver.T).sum(axis=1)
        misses = (targets[side] - line @ fit) / np.maximum(1 - leverages, 0.05)[:, None]
        ends.append(fit[1])
        variance += solver[1] ** 2 @ (misses**2).sum(axis=1)
    return ends[1] - ends[0], variance


def _stepped(parent: Column, low: float, high: float) -> Column:
    grid = 10 ** np.floor(np.log10((high - low) / 4))  # so that the ends are nobody's values
    low, high = np.floor(low / grid + 1e-6) * grid, np.ceil(high / grid - 1e-6) * grid
    knots = np.union1d(parent.knots, low + (high - low) * np.array([0, 0.02, 0.98, 1]))
    rise = np.interp(parent.values, [low, high], [0, 1])
    step = (np.interp(knots, [low, high], [0, 1]) - rise.mean()) / (rise.std() or 1)
    basis = np.column_stack([step, interpolated(parent.basis, *between(parent.knots, knots))])
    return replace(parent, knots=knots, basis=basis, steps=(*parent.steps, (low, high)))
