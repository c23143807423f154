"""Optimise in one call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from time import perf_counter
from typing import Any, TypedDict, Unpack

from eda.evaluation import evaluate_each, evaluate_together
from eda.result import Result
from eda.run import Run
from eda.task import Algorithm
from problems.checks import unknown
from problems.problem import Problem
from problems.space import SearchSpace


class Options(TypedDict, total=False):
    """The keywords of `maximize`, `minimize` and `solve`."""

    algorithm: str | Algorithm
    budget: int | None
    seconds: float | None
    target: float | None
    seed: int | None
    initial: Any
    callback: Callable[[Result], object] | None
    progress: bool
    constraints: Callable | Sequence[Callable] | None
    noisy: bool
    batch: int | None


def maximize(
    objective: Callable, space: SearchSpace, *, vectorized: bool = False, **options: Unpack[Options]
) -> Result:
    """Find the point of `space` at which `objective` is highest.

    The objective takes one point or, if `vectorized`, a 2-D array of them.

    algorithm:   a name from `algorithms()`, `algorithm(name, ...)` or an `EDA`; "auto" by default.
    budget:      the most evaluations to pay for; 100,000 if `seconds` is not given either.
    seconds:     stop after this long.
    target:      stop at the first feasible point that is at least this good.
    seed:        the same seed and settings give the same run.
    initial:     points to evaluate first and start from.
    callback:    called with the Result so far after each batch; return True to stop.
    progress:    show a progress bar on standard error.
    constraints: functions of a point that are at most 0 when satisfied.
    noisy:       the objective may give different values for one point.
    batch:       how many points a sequential algorithm asks for at once.

    An exception, Ctrl-C included, passes through with the best so far as its `result`.

    >>> import eda
    >>> maximize(sum, eda.Bits(12), target=12, seed=1).value
    12.0
    """
    return _optimise(objective, space, "max", vectorized, options)


def minimize(
    objective: Callable, space: SearchSpace, *, vectorized: bool = False, **options: Unpack[Options]
) -> Result:
    """As `maximize`, for the lowest value."""
    return _optimise(objective, space, "min", vectorized, options)


def solve(problem: Problem, **options: Unpack[Options]) -> Result:
    """Optimise a Problem in its own sense, stopping at its optimum if that is known.

    The keywords are those of `maximize`.
    """
    if not isinstance(problem, Problem):
        raise TypeError(
            f"solve takes a Problem from problems.get or problems.read, not {problem!r}; "
            "for a function use maximize or minimize."
        )
    return _optimise(problem.function, problem, problem.sense, True, options)


def _optimise(
    objective: Callable, space: SearchSpace | Problem, sense: str, vectorized: bool, given: Options
) -> Result:
    if not callable(objective):
        raise TypeError(f"the objective must be a function, not {objective!r}.")
    for name in given.keys() - Options.__annotations__.keys():
        raise TypeError(str(unknown("option", name, Options.__annotations__)))
    options: dict[str, Any] = dict(given)
    wants_progress = options.pop("progress", False)
    run = Run(space, sense=sense, **options)
    evaluate = evaluate_together if vectorized else evaluate_each
    try:
        with _progress_bar(run) if wants_progress else nullcontext():
            while run.stop_reason is None:
                started = perf_counter()
                evaluate(run, objective)
                run.timings["evaluation"] += perf_counter() - started
                run.settle()
    except (Exception, KeyboardInterrupt) as error:
        run.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "error")
        error.result = run.result()  # type: ignore[union-attr]
        raise
    return run.result()


def _progress_bar(run: Run) -> Any:
    from eda.progress import progress_bar

    return progress_bar(run)
