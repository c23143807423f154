"""The next points, from all the runs so far and nothing else."""

from __future__ import annotations

from math import floor, inf, log10

import numpy as np

from eda.core.population import Population
from eda.core.registry import algorithm_for
from eda.core.task import Task
from eda.sheets.runs import Runs
from problems.spaces.base import SearchSpace
from problems.spaces.named import Space
from problems.spaces.types import Rows
from problems.spaces.variables import Real

#: `auto` is told that this many more runs will follow. So it takes them for costly, and leaves
#: them to its model, which unlike its other strategies needs no memory from round to round.
_RUNS_TO_COME = 100
#: A point may turn out to be in the table once it is rounded. This many tries replace those.
_ATTEMPTS = 20
#: A real keeps this many digits after the first of its range's width, so that it can be typed.
_DIGITS = 4


def next_rows(space: SearchSpace, runs: Runs, signs: np.ndarray, count: int, seed: int) -> Rows:
    """Up to `count` allowed points that are in no row of the table; fewer if they run out."""
    # Each round has a stream of its own, or its random points would be the last round's.
    rng, first_rng = np.random.default_rng([seed, len(runs.rows)]).spawn(2)
    waiting = runs.rows[runs.pending]
    task = Task(space.coded, rng, first_rng, _outcomes(runs, signs), count + len(waiting))
    task.budget, task.objectives = len(runs.rows) + _RUNS_TO_COME, len(signs)
    task.pending, task.may_repeat = waiting if len(waiting) else None, False
    search = algorithm_for(space, "auto", len(signs)).start(task)  # type: ignore[attr-defined]

    taken, chosen = {row.tobytes() for row in runs.rows[runs.exact]}, list[np.ndarray]()

    def take(rows: Rows) -> None:
        for row in rows[space.allowed(rows)]:
            if len(chosen) < count and row.tobytes() not in taken:
                taken.add(row.tobytes())
                chosen.append(row)

    for _ in range(_ATTEMPTS):
        if len(chosen) < count and not search.stop_reason:
            take(_as_written(space, search.propose(count - len(chosen))))
    # The search counts a point as tried if a run near it stood for it.
    take(runs.rows[~runs.exact])
    return np.array(chosen, dtype=space.dtype).reshape(-1, space.n)


def _as_written(space: SearchSpace, rows: Rows) -> Rows:
    """As the table will give them back, with reals cut to a few digits where the rules allow."""
    if not isinstance(space, Space) or not len(rows):
        return rows
    points, named = space.decode(rows), zip(space.names, space.variables, strict=True)
    reals = {name: v for name, v in named if isinstance(v, Real) and v.size == inf}
    rounded = [x | {k: _rounded(x[k], v) for k, v in reals.items() if k in x} for x in points]
    short = space.encode(rounded)
    return np.where(space.allowed(short)[:, None], short, space.encode(points)) + 0


def _rounded(number: float, variable: Real) -> float:
    low, high = variable.low, variable.high
    scale = min(number, high - low) if variable.log else high - low
    short = round(number, _DIGITS - floor(log10(scale)))
    return short if low < number < high and low <= short <= high else number


def _outcomes(runs: Runs, signs: np.ndarray) -> Population:
    failed = runs.failed[~runs.pending]
    gains = np.where(failed[:, None], -np.inf, runs.values[~runs.pending] * signs)
    violations, several = np.where(failed, np.inf, 0.0), gains if len(signs) > 1 else None
    return Population(runs.rows[~runs.pending], gains[:, 0], violations, several)
