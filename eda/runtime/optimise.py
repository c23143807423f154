"""Optimise in one call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from inspect import cleandoc
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, Unpack

from eda.core.aims import Match, Require
from eda.core.algorithm import Algorithm
from eda.evaluation.executors import worker_count
from eda.evaluation.objective import ON_ERROR, Constraint, Objective
from eda.runtime.earlier import EarlierLike
from eda.runtime.engine import Engine
from eda.runtime.evaluators import Asynchronous, Serial, Synchronous
from eda.runtime.result import Result
from eda.runtime.resuming import open_engine
from eda.runtime.settings import Settings
from problems.checks import real_number, unknown
from problems.ioh_problems import from_ioh, is_ioh
from problems.problem import Problem
from problems.spaces.base import SearchSpace
from problems.spaces.types import PointsLike

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from distributed import Client

    from eda.runtime.rechecking import Today

#: Takes a point, or several if it is vectorized.
Function: TypeAlias = Callable[..., object]
_Documented = TypeVar("_Documented", bound=Callable[..., Result])
_ARGUMENTS = """\
options:     any of the following.

algorithm:   a name from `algorithms()`, `algorithm(name, ...)` or an `Algorithm`; "auto" by
             default.
budget:      the most evaluations to pay for; 100,000 if `seconds` is not given either
             (10,000 for a Problem with terms).
seconds:     stop after this long.
target:      stop at a feasible point that is at least this good; under noise, on average.
seed:        the same seed and settings give the same run.
initial:     points to evaluate first and start from: a list, an array or a DataFrame.
earlier:     related campaigns, which steer the search as far as its results bear them out, and are
             never counted: a list of DataFrames, Results, graphs of which variables interact, and
             paths of tables, journals and networks. A table's result is named as the objective, or
             `value`. `Result.earlier` says how much each helped.
callback:    called with the Result so far after each batch; return True to stop.
progress:    show a progress bar on standard error.
constraints: functions of a point that are at most 0 when satisfied.
noisy:       whether the objective may give different values for one point. By default `auto`
             repeats its best point once or twice to find out; False spares that.
confirm:     this many of the `budget`, at its end, test the likeliest links directly.
batch:       how many points a sequential algorithm asks for at once; one per worker by default.
workers:     evaluate in this many processes.
executor:    evaluate on this concurrent.futures.Executor or Dask Client.
asynchronous: give a worker a new point as soon as it is free, without waiting for the rest of
             a batch. The run then depends on the order in which evaluations end.
checkpoint:  keep every evaluation in this file; the same call resumes from it.
on_error:    "raise" stops at an exception; "skip" counts a failed point and goes on.
timeout:     end an evaluation after this many seconds, and count a failed point.

Returns a `Result`. An exception, Ctrl-C included, passes through with the best so far as its
`result`."""


class Options(TypedDict, total=False):
    """The keywords of `maximize`, `minimize`, `optimize` and `solve`."""

    algorithm: str | Algorithm
    budget: int | None
    seconds: float | None
    target: float | None
    seed: int | None
    initial: PointsLike | None
    earlier: EarlierLike | None
    callback: Callable[[Result], object] | None
    progress: bool
    constraints: Constraint | Sequence[Constraint] | None
    noisy: bool | None
    confirm: int
    batch: int | None
    workers: int | None
    executor: Executor | Client | None
    asynchronous: bool
    checkpoint: str | PathLike[str] | None
    on_error: str
    timeout: float | None


def _takes_options(function: _Documented) -> _Documented:
    """Write out the shared arguments, so that `help` on any one function is whole."""
    if function.__doc__:
        function.__doc__ = cleandoc(function.__doc__).replace("{arguments}", _ARGUMENTS)
    return function


@_takes_options
def maximize(
    objective: Function, space: SearchSpace, *, vectorized: bool = False, **options: Unpack[Options]
) -> Result:
    """Find the point of `space` at which `objective` is highest.

    objective:   takes a point and returns a number. NaN or an infinity is a failed point.
    space:       `Bits`, `Categories`, `Reals`, or a `Space` of named variables.
    vectorized:  the objective takes several points at once, and returns a value for each.
    {arguments}

    >>> import eda
    >>> maximize(sum, eda.Bits(12), target=12, seed=1).value
    12.0
    """
    return _optimise(objective, space, "max", vectorized, options)


@_takes_options
def minimize(
    objective: Function, space: SearchSpace, *, vectorized: bool = False, **options: Unpack[Options]
) -> Result:
    """Find the point of `space` at which `objective` is lowest.

    objective:   takes a point and returns a number. NaN or an infinity is a failed point.
    space:       `Bits`, `Categories`, `Reals`, or a `Space` of named variables.
    vectorized:  the objective takes several points at once, and returns a value for each.
    {arguments}

    >>> import eda
    >>> space = eda.Space({"depth": eda.Int(1, 9), "prune": bool})
    >>> minimize(lambda x: abs(x["depth"] - 4) - x["prune"], space, budget=18, seed=1).x
    {'depth': 4, 'prune': True}
    """
    return _optimise(objective, space, "min", vectorized, options)


@_takes_options
def optimize(
    objective: Function,
    space: SearchSpace,
    *,
    objectives: Mapping[str, str] | None = None,
    require: Require | None = None,
    match: Match | None = None,
    vectorized: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Find the best trade-offs among several objectives, which the result gives as `front`.

    objective:   takes a point and returns a dict with each objective, or a sequence in their
                 order. Other keys of a dict are kept too: see `Result.evaluated`.
    space:       `Bits`, `Categories`, `Reals`, or a `Space` of named variables.
    objectives:  "min" or "max" for each, by name. With only one, the result has `x` and `value`.
    require:     limits on what the objective returns, by name: ">= 97", "< 0.5", "2 to 5" or
                 (2, 5). A point outside them is infeasible.
    match:       values to hit, by name. Each is one more objective: its distance from the value,
                 to be minimised. What was measured is among the `outputs`.
    vectorized:  the objective takes several points at once, and returns a row for each, or a
                 dict or DataFrame of columns.
    {arguments}

    >>> import eda
    >>> space = eda.Space({"level": eda.Int(1, 3), "tuned": bool})
    >>> def build(x):
    ...     return {"time": x["level"], "size": 9 - x["level"] - x["tuned"]}
    >>> optimize(build, space, objectives={"time": "min", "size": "min"}, budget=20).front
       level  tuned  time  size
    0      1   True   1.0   7.0
    1      2   True   2.0   6.0
    2      3   True   3.0   5.0
    """
    if objectives is None and not match:
        raise TypeError('name what is to be optimised, as in objectives={"yield": "max"}.')
    aims = {"objectives": objectives, "require": require, "match": match}
    return _optimise(objective, space, aims, vectorized, options)


@_takes_options
def solve(problem: Problem | object, **options: Unpack[Options]) -> Result:
    """Optimise a Problem, or one of `ioh`'s, in its own sense, stopping at a known optimum.

    problem:     from `problems.get` or `problems.read`, or from `ioh.get_problem`.
    {arguments}

    >>> import problems
    >>> solve(problems.get("trap:4x5"), seed=1).optimal
    True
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
    objective: Function,
    space: SearchSpace | Problem,
    aim: str | Mapping[str, object],
    vectorized: bool,
    given: Options,
) -> Result:
    if not callable(objective):
        raise TypeError(f"the objective must be a function, not {objective!r}.")
    for name in given.keys() - Options.__annotations__.keys():
        if name in ("require", "match"):
            raise TypeError(
                f"{name} is for a function that returns named outputs, as in "
                'optimize(f, space, objectives={"yield": "max"}, require={"purity": ">= 97"}).'
            )
        raise TypeError(str(unknown("option", name, Options.__annotations__)))
    options: dict[str, Any] = dict(given)
    wants_progress, executor = options.pop("progress", False), options.pop("executor", None)
    workers = worker_count(options.pop("workers", None), executor)
    if (on_error := options.pop("on_error", "raise")) not in ON_ERROR:
        raise unknown("on_error", on_error, ON_ERROR)
    if (timeout := options.pop("timeout", None)) is not None:
        timeout = real_number("timeout", timeout, above=0, most=1e6)
    options |= {"sense": aim} if isinstance(aim, str) else aim
    settings = Settings(space, **options)
    names = settings.objectives, settings.limited
    job = Objective(objective, settings.rules, bool(vectorized), on_error == "skip", *names)

    with ExitStack() as stack:
        pool = None
        if executor is not None or workers > 1 or timeout is not None:
            from eda.evaluation.borrowed import open_workers
            from eda.evaluation.parcel import Parcel

            # First, so that the processes start up while the algorithm does.
            pool = open_workers(Parcel(job, timeout), workers, executor)
            stack.callback(pool.close)
        today = None
        if settings.checkpoint is not None:
            from eda.runtime.rechecking import Today

            today = Today(job, pool, settings)
        engine = open_engine(settings, today, workers=workers, vectorized=vectorized)
        if wants_progress:
            from eda.runtime.progress import progress_bar

            stack.enter_context(progress_bar(engine))
        if pool is None:
            return _finish(engine, Serial(engine, job).evaluate, today)
        width = workers if executor is None else max(workers, engine.width)
        evaluator = Asynchronous if settings.asynchronous else Synchronous
        return _finish(engine, evaluator(engine, pool, width).evaluate, today)


def _finish(engine: Engine, evaluate: Callable[[], None], today: Today | None) -> Result:
    try:
        try:
            while engine.stop_reason is None:
                evaluate()
                engine.settle()
        finally:
            if today and engine.journal:
                today.note_state(engine.journal)
            engine.close()
    except (Exception, KeyboardInterrupt) as error:
        engine.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "error")
        _attach(engine.result(), error)
        raise
    result = engine.result()
    if result.failures and result.failures == result.evaluations:
        raise _attach(result, ValueError(result.notes[-1]))
    return result


def _attach(result: Result, error: BaseException) -> BaseException:
    # Through __dict__, since an exception may be a frozen dataclass.
    vars(error)["result"] = result
    return error
