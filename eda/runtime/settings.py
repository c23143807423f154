"""A run's options, checked and with their defaults filled in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Sized
from math import isnan, nan
from os import PathLike
from pathlib import Path

import numpy as np

from eda.core.aims import Aims, Match, Require, read_aims, signs_of
from eda.core.algorithm import Algorithm
from eda.core.earlier import Source
from eda.core.registry import algorithm_for
from eda.evaluation.objective import Constraint, Rules, constraint_list
from eda.evaluation.outcomes import Json
from eda.runtime.earlier import EarlierLike, named, read_earlier
from eda.runtime.result import Result
from problems.checks import real_number, unknown, whole_number
from problems.problem import SENSES, Problem
from problems.spaces.base import SearchSpace
from problems.spaces.types import PointsLike, Rows

DEFAULT_BUDGET = 100_000
#: A point annealed from a problem's terms takes milliseconds, where others take microseconds.
DEFAULT_BUDGET_WITH_TERMS = 10_000
MAX_BATCH = 1_000_000
MAX_OBJECTIVES, MAX_LIMITS = 20, 100


class Settings:
    """See `maximize` for the arguments. `optimum` and `goal` are oriented: higher is better."""

    def __init__(
        self,
        space: SearchSpace | Problem,
        *,
        algorithm: str | Algorithm = "auto",
        sense: str | None = None,
        objectives: Mapping[str, str] | None = None,
        require: Require | None = None,
        match: Match | None = None,
        budget: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        initial: PointsLike | None = None,
        earlier: EarlierLike | None = None,
        callback: Callable[[Result], object] | None = None,
        constraints: Constraint | Sequence[Constraint] | None = None,
        noisy: bool | None = None,
        batch: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
        asynchronous: bool = False,
        confirm: int = 0,
    ) -> None:
        problem = space if isinstance(space, Problem) else None
        self.space = space.space if isinstance(space, Problem) else space
        if not isinstance(self.space, SearchSpace):
            raise TypeError(f"expected a space such as eda.Bits(100), not {space!r}.")
        #: None unless outcomes have limits or values to match.
        self.aims: Aims | None = None
        #: The names of the values that the function returns; none if there is one, which is bare.
        self.objectives: tuple[str, ...] = ()
        #: Those of its other outputs that have limits.
        self.limited: tuple[str, ...] = ()
        if objectives is None and not match:
            if require:
                raise ValueError(
                    "require limits named outputs, so the objective needs a name too, as in "
                    'optimize(f, space, objectives={"yield": "max"}, require={"purity": ">= 97"}).'
                )
            self.senses = {"value": _sense(sense, problem)}
        elif sense is not None or problem:
            if objectives is None:
                raise ValueError("match names an objective, so it is for optimize, or for a Run.")
            raise ValueError(
                "objectives gives each its own sense, so it takes no sense or Problem."
            )
        else:
            aims = checked_aims(
                self.space, {} if objectives is None else objectives, require, match
            )
            self.senses, self.aims = aims.objectives, None if aims.is_plain else aims
            self.objectives, self.limited = (*aims.senses, *aims.matches), tuple(aims.others)
        self.algorithm = algorithm_for(self.space, algorithm, len(self.senses))
        self.signs = signs_of(self.senses)
        self.sense, self.sign = next(iter(self.senses.values())), self.signs[0]
        if target is not None and len(self.senses) > 1:
            raise ValueError("target is for one objective; with several, stop from a callback.")
        self.rules = Rules(self.space, constraint_list(constraints), problem and problem.violation)
        # The problem's own terms would mislead an algorithm about a problem with more rules.
        self.problem = None if self.rules.constraints else problem

        #: What the search is told: a default says nothing of what evaluations cost.
        self.budget_hint = None if budget is None else whole_number("budget", budget)
        if budget is None and seconds is None:
            has_terms = self.problem is not None and self.problem.terms is not None
            budget = DEFAULT_BUDGET_WITH_TERMS if has_terms else DEFAULT_BUDGET
        self.budget = None if budget is None else whole_number("budget", budget)
        self.confirm = _checked_confirm(confirm, self.budget_hint)
        self.seconds = None if seconds is None else real_number("seconds", seconds, above=0)
        self.optimum = _optimum_of(problem, self.sign)
        self.goal = self.optimum if target is None else self.sign * real_number("target", target)
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of one Result, not {callback!r}.")
        self.callback = callback

        self.seed = None if seed is None else whole_number("seed", seed, least=0)
        self.batch = None if batch is None else whole_number("batch", batch, most=MAX_BATCH)
        self.noisy, self.asynchronous = bool(noisy), bool(asynchronous)
        self.may_repeat = noisy is None or self.noisy
        is_exact = problem is not None and bool(problem.terms or not isnan(self.optimum))
        #: Whether a value may be luck until some point has been repeated.
        self.suspects_noise = (
            noisy is None and not is_exact and getattr(self.algorithm, "looks_for_noise", False)
        )
        self.no_rows = np.zeros((0, self.space.n), self.space.dtype)
        self.initial = self.no_rows if initial is None else self.encode(initial)
        if len(self.initial) and not (allowed := self.space.allowed(self.initial)).all():
            raise ValueError(
                f"the initial point {self.space.decode(self.initial[~allowed])[0]} is not allowed "
                "in this space, so it may not be evaluated. Leave it out, or give its known "
                "result to Run.add."
            )
        if checkpoint is not None and not isinstance(checkpoint, str | PathLike):
            raise TypeError(f"checkpoint must be the path of a file, not {checkpoint!r}.")
        self.checkpoint = checkpoint
        #: None if `earlier` was not given, in which case a journal may have them.
        self.sources: list[Source] | None = None
        self.notes: list[str] = []
        if earlier is not None:
            _require_others(earlier, checkpoint)
            self.sources, self.notes = read_earlier(earlier, self.space, self.senses, self.aims)
        self.algorithm_name = algorithm if isinstance(algorithm, str) else type(algorithm).__name__
        self.problem_name = problem.name if problem else None
        #: What a journal keeps of them, beside the space, seed and batch.
        self.journalled: dict[str, Json] = {
            "sense": self.sense,
            "objectives": [[name, self.senses.get(name, "min")] for name in self.objectives],
            "aims": self.aims.describe() if self.aims else None,
            "problem": self.problem_name,
            "constraints": len(self.rules.constraints),
            "algorithm": self.algorithm_name,
            "noisy": self.noisy,
            "asynchronous": self.asynchronous,
        }

    def encode(self, points: PointsLike) -> Rows:
        """As the space does, but an empty list is no points."""
        is_empty = isinstance(points, Sized) and not isinstance(points, dict) and not len(points)
        return self.no_rows if is_empty else self.space.encode(points)


def checked_aims(
    space: SearchSpace, objectives: Mapping[str, str], require: Require | None, match: Match | None
) -> Aims:
    if not isinstance(objectives, Mapping) or not all(isinstance(name, str) for name in objectives):
        raise TypeError(
            'objectives must give the sense of each by name, as in {"time": "min", "yield": "max"}'
            f", not {objectives!r}."
        )
    aims = read_aims(objectives, require, match)
    whole_number("the number of objectives", len(aims.objectives), most=MAX_OBJECTIVES)
    whole_number("the number of limits", len(aims.limits), least=0, most=MAX_LIMITS)
    for name, sense in objectives.items():
        if sense not in SENSES:
            raise ValueError(f"objective {name!r}: {unknown('sense', sense, SENSES)}")
    for name in filter(space.names.__contains__, aims.names):
        if name in aims.others:
            raise ValueError(f"{name!r} is a variable, so limit it by its range in the space.")
        raise ValueError(f"{name!r} is a variable, so it cannot be an objective too.")
    return aims


def _require_others(earlier: EarlierLike, checkpoint: str | PathLike[str] | None) -> None:
    paths = [Path(x).expanduser() for x in named(earlier).values() if isinstance(x, str | PathLike)]
    if checkpoint and Path(checkpoint).resolve() in map(Path.resolve, paths):
        raise ValueError(
            f"{checkpoint} is both the checkpoint and an earlier campaign; "
            "give the new run a checkpoint of its own."
        )


def _checked_confirm(confirm: int | None, budget: int | None) -> int:
    if confirm is None or not (count := whole_number("confirm", confirm, least=0)):
        return 0
    from eda.explanation.confirming import LEAST_TO_CONFIRM

    if budget is None or count >= budget:
        raise ValueError(f"confirm={count} is part of the budget, so give a budget above that.")
    return whole_number("confirm", count, least=LEAST_TO_CONFIRM)


def _sense(sense: str | None, problem: Problem | None) -> str:
    if sense is not None and sense not in SENSES:
        raise unknown("sense", sense, SENSES)
    if problem and sense not in (None, problem.sense):
        raise ValueError(f"the sense of {problem.name} is {problem.sense!r}, not {sense!r}.")
    return problem.sense if problem else sense or "max"


def _optimum_of(problem: Problem | None, sign: float) -> float:
    """The oriented value that is known to be optimal, less rounding; NaN if there is none."""
    if problem is None:
        return nan
    best = problem.ideal if problem.optimum is None else problem.optimum
    return nan if best is None else sign * best - 1e-13 * abs(best)
