"""Find a number at which the outcome jumps, as at an age limit, and give that parent a step.

A curve would blur the jump. The step rises over the stretch in which it may lie (Siegmund 1988).
"""

from dataclasses import replace

import numpy as np

from depnet.gates.regression.additive import least_squares
from depnet.gates.regression.columns import Column, design
from depnet.regression.terms import between, interpolated

_MOST_STEPS, _ROWS, _OUTPUTS = 3, 10_000, 4
_LEAST_SIDE = 10  # rows
# As chi-squares: what the best of all places must reach, and how far another may fall short of it.
_SURE, _AS_LIKELY = 22.0, 7.35


def with_steps(child: Column, parents: list[Column], weights: np.ndarray) -> list[Column]:
    parents, rows, outcomes = list(parents), child.rows[:_ROWS], child.outcomes()[:_ROWS]
    binned = [p for p, parent in enumerate(parents) if parent.outline and len(parent.knots) > 1]
    if not binned or len(rows) < 4 * _LEAST_SIDE or not outcomes.size:
        return parents
    outcomes = outcomes[:, np.argsort(-outcomes.sum(axis=0), kind="stable")[:_OUTPUTS]]
    for _ in range(_MOST_STEPS):
        inputs, owners, is_bend = design(parents, rows)
        fit = least_squares(inputs, owners, is_bend, outcomes, weights[rows], 0, steps=2)
        misses = outcomes - fit.intercept - inputs.T @ fit.weights
        found = {
            p: _best_step(parents[p].values[rows], inputs[owners == p], misses) for p in binned
        }
        best = max(found, key=found.__getitem__)
        if found[best][0] < _SURE:
            break
        parents[best] = _stepped(parents[best], *found[best][1:])
    return parents


def _best_step(
    values: np.ndarray, features: np.ndarray, misses: np.ndarray
) -> tuple[float, float, float]:
    """The score of the best step beside a parent's own features, and the ends of its stretch."""
    order, count = values.argsort(), len(values)
    axes, sizes, _ = np.linalg.svd(np.vstack([np.ones(count), features]).T[order], False)
    axes, values = axes[:, sizes > 1e-4 * sizes[0]], values[order]
    misses = misses[order] - axes @ (axes.T @ misses[order])
    room = np.arange(1, count + 1) - (axes.cumsum(axis=0) ** 2).sum(axis=1)
    is_place = (np.diff(values, append=values[-1]) > 0) & (room > 1)
    is_place[: _LEAST_SIDE - 1] = is_place[-_LEAST_SIDE:] = False
    gains = is_place * (misses.cumsum(axis=0) ** 2).sum(axis=1) / np.maximum(room, 1)
    at = int(gains.argmax())
    if not gains[at]:
        return 0, 0, 0
    # The noise is that of the rows beside the step, which a few wild ones cannot then make.
    step = (np.arange(count) <= at) - axes @ axes[: at + 1].sum(axis=0)
    left = misses - np.outer(step, step @ misses) / room[at]
    noise = max(step**2 @ (left**2).sum(axis=1) / room[at], 1e-9 * gains[at])
    likely = np.flatnonzero(is_place & (gains >= gains[at] - _AS_LIKELY * noise))
    return gains[at] / noise, values[likely[0]], values[likely[-1] + 1]


def _stepped(parent: Column, low: float, high: float) -> Column:
    grid = 10 ** np.floor(np.log10((high - low) / 4))  # so that the ends are nobody's values
    low, high = np.floor(low / grid + 1e-6) * grid, np.ceil(high / grid - 1e-6) * grid
    knots = np.union1d(parent.knots, low + (high - low) * np.array([0, 0.02, 0.98, 1]))
    rise = np.interp(parent.values, [low, high], [0, 1])
    step = (np.interp(knots, [low, high], [0, 1]) - rise.mean()) / (rise.std() or 1)
    basis = np.column_stack([step, interpolated(parent.basis, *between(parent.knots, knots))])
    return replace(parent, knots=knots, basis=basis, steps=(*parent.steps, (low, high)))
