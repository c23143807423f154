"""One timed run of an algorithm on a problem."""

import json
from contextlib import suppress
from dataclasses import replace
from time import process_time
from typing import Any
from warnings import catch_warnings

import numpy as np

from eda.optimise import solve
from eda.studies.entries import ProblemEntry, described
from eda.studies.trials import Record
from eda.task import Algorithm
from problems.problem import Problem
from problems.scrambling import scramble

_warm: set[str] = set()


def measure(
    entry: ProblemEntry, algorithm: Algorithm, scrambled: bool, limits: dict[str, Any], seed: int
) -> Record:
    problem = scramble(entry.problem, seed) if scrambled else entry.problem
    _warm_up(problem, algorithm)
    started = process_time()
    result = solve(problem, algorithm=algorithm, target=entry.target, seed=seed, **limits)
    cpu_seconds = process_time() - started
    history = result.history.to_numpy().tolist()
    has_goal = any(goal is not None for goal in (entry.target, problem.optimum, problem.ideal))
    return {
        "success": result.stop_reason == "target" or result.optimal if has_goal else None,
        "sense": result.sense,
        "value": result.value,
        "violation": result.violation,
        "evaluations": result.evaluations,
        "evaluations_to_best": int(history[-1][0]) if history else None,
        "stop_reason": result.stop_reason,
        "cpu_seconds": cpu_seconds,
        **{f"{phase}_seconds": seconds for phase, seconds in result.timings.items()},
        "history": [[int(at), value, violation] for at, value, violation in history],
    }


def _warm_up(problem: Problem, algorithm: Algorithm) -> None:
    """Keep imports and compiling out of the times, by a short run on a free stand-in objective."""
    key = json.dumps([problem.space.kind, described(algorithm)])
    if key not in _warm:
        _warm.add(key)
        stand_in = replace(problem, function=_stand_in, optimum=None, ideal=None, violation=None)
        if problem.gradient:
            stand_in = replace(stand_in, gradient=np.ones_like)
        budget = 3 * getattr(algorithm, "population", 300)
        with suppress(Exception), catch_warnings(action="ignore"):  # the real run will tell
            solve(replace(stand_in, terms=None), algorithm=algorithm, budget=budget, seed=0)


def _stand_in(points: Any) -> np.ndarray:
    return np.random.default_rng(len(points)).random(len(points))
