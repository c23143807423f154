"""One timed run of an algorithm on a problem."""

import json
import os
from collections.abc import Sized
from contextlib import suppress
from dataclasses import replace
from time import process_time
from warnings import catch_warnings

import numpy as np

from eda.core.algorithm import Algorithm
from eda.runtime.optimise import solve
from eda.runtime.result import Result
from eda.studies.entries.algorithms import described
from eda.studies.entries.problems import ProblemEntry
from eda.studies.store import Record
from problems.problem import Problem
from problems.scrambling import scramble

_warm: set[str] = set()


def measure(
    entry: ProblemEntry, algorithm: Algorithm, scrambled: bool, limits: Record, seed: int
) -> Record:
    problem = scramble(entry.problem, seed) if scrambled else entry.problem
    _warm_up(problem, algorithm)
    started = cpu_time()
    result = solve(problem, algorithm=algorithm, target=entry.target, seed=seed, **limits)
    cpu_seconds = cpu_time() - started
    history = result.history.to_numpy().tolist()
    has_goal = any(goal is not None for goal in (entry.target, problem.optimum, problem.ideal))
    success = result.stop_reason == "target" or result.optimal
    return {
        "success": bool(success) if has_goal else None,
        "sense": result.sense,
        "value": result.value,
        "violation": result.violation,
        "evaluations": result.evaluations,
        "evaluations_to_success": _first_hit(result, entry.target) if success else None,
        "stop_reason": result.stop_reason,
        "cpu_seconds": cpu_seconds,
        **{f"{phase}_seconds": seconds for phase, seconds in result.timings.items()},
        "history": [[int(at), value, violation] for at, value, violation in history],
        "points": _points(result) if entry.is_users else [],
    }


def cpu_time() -> float:
    """Of this process, and of the programs that it has run."""
    spent = os.times()
    return process_time() + spent.children_user + spent.children_system


def _points(result: Result) -> list[list]:
    """Two to measure again if the code changes: the first that gave a value, and the best."""
    tried = result._evaluations()
    tried, sign = tried[~tried.failed], 1 if result.sense == "max" else -1
    chosen = tried[[0, tried.best_first()[0]]] if len(tried) else tried
    outcomes = (sign * chosen.values).tolist(), chosen.violations.tolist()
    return [list(point) for point in zip(chosen.rows.tolist(), *outcomes, strict=True)]


def _first_hit(result: Result, target: float | None) -> int:
    """A batch is paid for whole, so the goal may have been reached before its end."""
    history, sign = result.history, 1 if result.sense == "max" else -1
    goal = sign * result.value if target is None else min(sign * target, sign * result.value)
    reached = (history["violation"] == 0) & (sign * history["value"] >= goal)
    return int(history["evaluations"][reached].iloc[0])


def _warm_up(problem: Problem, algorithm: Algorithm) -> None:
    """Keep imports and compiling out of the times, by a short run on a free stand-in objective."""
    key = json.dumps([problem.space.kind, problem.terms is None, described(algorithm)])
    if key not in _warm:
        _warm.add(key)
        stand_in = replace(problem, function=_stand_in, optimum=None, ideal=None, violation=None)
        if problem.gradient:
            stand_in = replace(stand_in, gradient=np.ones_like)
        # A point that is annealed from a problem's terms is dear, and a few are enough.
        budget = 3 * getattr(algorithm, "population", 300 if problem.terms is None else 3)
        with suppress(Exception), catch_warnings(action="ignore"):  # the real run will tell
            solve(stand_in, algorithm=algorithm, budget=budget, seed=0)


def _stand_in(points: Sized) -> np.ndarray:
    return np.random.default_rng(len(points)).random(len(points))
