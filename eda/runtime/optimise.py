"""Optimise in one call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import Any, TypedDict, Unpack

from eda.core.algorithm import Algorithm
from eda.evaluation.executors import worker_count
from eda.evaluation.objective import ON_ERROR, Objective
from eda.runtime.engine import Engine
from eda.runtime.evaluators import Parallel, Serial
from eda.runtime.result import Result
from eda.runtime.settings import Settings
from problems.checks import real_number, unknown
from problems.ioh_problems import from_ioh, is_ioh
from problems.problem import Problem
from problems.spaces.arrays import SearchSpace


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
    workers: int | None
    executor: Any
    checkpoint: str | PathLike[str] | None
    on_error: str
    timeout: float | None


def maximize(
    objective: Callable, space: SearchSpace, *, vectorized: bool = False, **options: Unpack[Options]
) -> Result:
    """Find the point of `space` at which `objective` is highest.

    The objective takes one point or, if `vectorized`, a 2-D array of them.

    algorithm:   a name from `algorithms()`, `algorithm(name, ...)` or an `EDA`; "auto" by default.
    budget:      the most evaluations to pay for; 100,000 if `seconds` is not given either
                 (10,000 for a Problem with terms).
    seconds:     stop after this long.
    target:      stop at the first feasible point that is at least this good.
    seed:        the same seed and settings give the same run.
    initial:     points to evaluate first and start from.
    callback:    called with the Result so far after each batch; return True to stop.
    progress:    show a progress bar on standard error.
    constraints: functions of a point that are at most 0 when satisfied.
    noisy:       the objective may give different values for one point.
    batch:       how many points a sequential algorithm asks for at once; one per worker by default.
    workers:     evaluate in this many processes.
    executor:    evaluate on this concurrent.futures.Executor or Dask Client.
    checkpoint:  keep every evaluation in this file; the same call resumes from it.
    on_error:    "raise" stops at an exception; "skip" counts a failed point and goes on.
    timeout:     end an evaluation after this many seconds, and count a failed point.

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


def solve(problem: Problem | Any, **options: Unpack[Options]) -> Result:
    """Optimise a Problem, or one of `ioh`'s, in its own sense, stopping at a known optimum.

    The keywords are those of `maximize`.
    """
    if is_ioh(problem):
        if options.get("executor") or options.get("timeout") or (options.get("workers") or 1) > 1:
            raise ValueError("an ioh problem counts and logs in this process, so takes no workers.")
        adapted = from_ioh(problem)
        # One point at a time, so that its log ends where the run does.
        return _optimise(lambda x: adapted.function([x])[0], adapted, adapted.sense, False, options)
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
    wants_progress, executor = options.pop("progress", False), options.pop("executor", None)
    workers = worker_count(options.pop("workers", None), executor)
    if (on_error := options.pop("on_error", "raise")) not in ON_ERROR:
        raise unknown("on_error", on_error, ON_ERROR)
    if (timeout := options.pop("timeout", None)) is not None:
        timeout = real_number("timeout", timeout, above=0, most=1e6)
    settings = Settings(space, sense=sense, **options)
    job = Objective(objective, settings.rules, bool(vectorized), on_error == "skip")

    with ExitStack() as stack:
        submit = None
        if executor is not None or workers > 1 or timeout is not None:
            from eda.evaluation.workers import Parcel, open_workers

            # First, so that the processes start up while the algorithm does.
            submit = stack.enter_context(open_workers(Parcel(job, timeout), workers, executor))
        engine = Engine(settings, workers=workers, vectorized=vectorized)
        if wants_progress:
            from eda.runtime.progress import progress_bar

            stack.enter_context(progress_bar(engine))
        if submit is None:
            return _finish(engine, Serial(engine, job).evaluate)
        width = workers if executor is None else max(workers, engine.width)
        parallel = Parallel(engine, submit, width, vectorized=vectorized, timed=bool(timeout))
        return _finish(engine, parallel.evaluate)


def _finish(engine: Engine, evaluate: Callable[[], None]) -> Result:
    try:
        try:
            while engine.stop_reason is None:
                evaluate()
                engine.settle()
        finally:
            engine.close()
    except (Exception, KeyboardInterrupt) as error:
        engine.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "error")
        _attach(engine.result(), error)
        raise
    result = engine.result()
    if result.failures and result.x is None:
        raise _attach(result, ValueError(result.notes[-1]))
    return result


def _attach(result: Result, error: BaseException) -> BaseException:
    # Through __dict__, since an exception may be a frozen dataclass.
    vars(error)["result"] = result
    return error
