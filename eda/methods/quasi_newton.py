"""L-BFGS within bounds (Nocedal 1980), as a local search and with restarts.

SciPy's L-BFGS-B calls the objective itself, whereas a run must be handed each point. It also stops
at the first point that fails, and trains networks no better (`benchmarks/neural/lbfgs.py`).
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from itertools import count
from math import inf, sqrt
from typing import ClassVar

import numpy as np

from depnet.arrays.kernels import kernel
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import Search, Steps, Task
from eda.methods.gradients import uphill
from eda.methods.hybrid import side_by_side, standing
from problems.checks import real_number, whole_number

_MEMORY = 20
_FIRST_STEP = 0.02  # in ranges
_WINDOW = 15  # steps over which progress is judged


@register("local search", "lbfgs")
@dataclass(frozen=True, kw_only=True)
class QuasiNewton:
    """Up to `steps` steps of L-BFGS, which learns the curvature from successive gradients.

    steps: the most that one local search takes.

    >>> import eda
    >>> mix = eda.Hybrid("es", QuasiNewton(steps=10))
    >>> eda.maximize(sum, eda.Reals(3, 0, 1), algorithm=mix, target=3, seed=1).value
    3.0
    """

    steps: int = 20
    spaces: ClassVar[tuple[str, ...]] = ("reals",)

    def __post_init__(self) -> None:
        whole_number("steps", self.steps)

    def improve(self, start: Population, task: Task) -> Steps[None]:
        return _climb(start, task, int(self.steps), tolerance=0.0, rival=-inf)


@register("algorithm", "lbfgs")
@dataclass(frozen=True, kw_only=True)
class RestartedQuasiNewton:
    """L-BFGS, restarted in turn from fresh points and from disturbed copies of the best.

    A climb ends once its recent steps gain less than `tolerance` times the value. The search ends
    after `patience` climbs in a row that gain less than a thousandth.
    """

    patience: int = 30
    tolerance: float = 1e-7
    spaces: ClassVar[tuple[str, ...]] = ("reals",)

    def __post_init__(self) -> None:
        whole_number("patience", self.patience)
        real_number("tolerance", self.tolerance, above=0, most=1)

    def search(self, task: Task) -> Search:
        best, idle, climbs = task.initial[task.initial.best_first()[:1]], 0, 0
        while idle < self.patience:
            numbers = range(climbs, climbs + task.batch)
            seen = yield np.array([_restart(number, best, task) for number in numbers])
            starts = [seen[[i]] for i in range(len(seen))]
            if best and not climbs:
                starts[0] = best
            rival = best.values[0] if climbs and not best.violations[0] else -inf
            searches = [_climb(start, task, None, self.tolerance, rival) for start in starts]
            for end in (yield from side_by_side(searches, starts)):
                idle, climbs = idle + 1, climbs + 1
                if not best or standing(end) > standing(best):
                    if not best or not np.allclose(standing(end), standing(best), 1e-3, 0):
                        idle = 0
                    best = end
        return "converged"


def _restart(number: int, best: Population, task: Task) -> np.ndarray:
    """Fresh points lie at all distances from the middle, the first of them close to it."""
    space, rng = task.space, task.rng
    span, middle = space.high - space.low, (space.low + space.high) / 2
    if number % 2 and best:
        row = best.rows[0] + span * 0.2 * 0.1 ** rng.random() * rng.standard_normal(space.n)
    else:
        reach = 0.03 ** (rng.random() if number else 1)
        row = middle + span * reach * rng.uniform(-0.5, 0.5, space.n)
    return np.clip(row, space.low, space.high)


def _climb(
    point: Population, task: Task, steps: int | None, tolerance: float, rival: float
) -> Steps[None]:
    """Works in units of each variable's range. Gives up early if it will not catch `rival`."""
    if not np.isfinite(point.values[0]):
        return
    low, high = task.space.low, task.space.high
    span, recent = high - low, deque(point.values, maxlen=_WINDOW + 1)
    moves, turns = np.empty((2, _MEMORY, len(span)))
    pairs, stretch, slope = 0, 1.0, span * (yield from uphill(point, task))
    for step in count(1):
        row = point.rows[0]
        free = np.where(slope > 0, row < high, row > low)
        direction = _direction(slope * free, moves, turns, pairs) * free * stretch
        found = yield from _backtrack(point, direction * span, slope / span, task)
        if found is None:
            if not pairs or step == steps:
                return
            pairs, stretch = 0, 1.0
            continue
        point, value = found, found.values[0]
        recent.append(value)
        enough = max(tolerance * abs(value), 0.01 * (rival - value))
        if step == steps or value == inf or (step > _WINDOW and value - recent[0] <= enough):
            return
        before, slope = slope, span * (yield from uphill(point, task))
        move, turn = (point.rows[0] - row) / span, (before - slope) * free
        if (move * turn).sum() > 0:
            moves[pairs % _MEMORY], turns[pairs % _MEMORY] = move, turn
            pairs, stretch = pairs + 1, 1.0
        else:  # The slope grew steeper, which says nothing of curvature: stride further.
            stretch = min(3 * stretch, 1e6)


def _backtrack(
    point: Population, step: np.ndarray, slope: np.ndarray, task: Task
) -> Steps[Population | None]:
    """The first of ever shorter steps that gains enough (Armijo's rule), if any does."""
    row, value, space = point.rows[0], point.values[0], task.space
    for _ in range(12):
        moved = np.minimum(np.maximum(row + step, space.low), space.high)
        promised = (slope * (moved - row)).sum()
        if not promised > 0:
            return None
        tried = yield moved[None]
        gain = tried.values[0] - value
        if tried.violations[0] <= point.violations[0] and gain > 1e-4 * promised:
            return tried
        # To the top of the parabola through what is known, within reason.
        step = (moved - row) * (max(0.1, promised / (2 * (promised - gain))) if gain < 0 else 0.5)
    return None


@kernel
def _direction(slope: np.ndarray, moves: np.ndarray, turns: np.ndarray, pairs: int) -> np.ndarray:
    """The two-loop recursion. Overwrites `slope`."""
    if not pairs:
        return slope * (_FIRST_STEP / (sqrt(_dot(slope, slope)) + 1e-300))
    oldest, shares, bends = max(0, pairs - _MEMORY), np.empty(_MEMORY), np.empty(_MEMORY)
    for pair in range(pairs - 1, oldest - 1, -1):
        k = pair % _MEMORY
        bends[k] = _dot(moves[k], turns[k])
        shares[k] = _dot(moves[k], slope) / bends[k]
        for i in range(len(slope)):
            slope[i] -= shares[k] * turns[k, i]
    k = (pairs - 1) % _MEMORY
    slope *= bends[k] / _dot(turns[k], turns[k])
    for pair in range(oldest, pairs):
        k = pair % _MEMORY
        share = shares[k] - _dot(turns[k], slope) / bends[k]
        for i in range(len(slope)):
            slope[i] += share * moves[k, i]
    return slope


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
