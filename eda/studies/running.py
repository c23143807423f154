"""Carry out many independent runs of any kind: stored, resumable, in parallel."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import closing
from importlib.metadata import version
from os import PathLike

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from eda.evaluation.executors import ExecutorLostError, Pool, error_of, open_executor, worker_count
from eda.studies.measuring import cpu_time
from eda.studies.reusing import Origin, reusable, stamped
from eda.studies.store import Record, open_store
from eda.studies.trials import Trial

_CLUSTER_WIDTH = 1024  # runs handed at once to a scheduler, whose size may change


def run_trials(
    trials: Sequence[Trial],
    out: str | PathLike[str] | None = None,
    about: Record | None = None,
    origins: Mapping[str, Origin] | None = None,
    *,
    workers: int | None = None,
    executor: Pool | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Record]:
    """A record for each trial: its labels, `status`, `error`, `cpu_seconds` and its measures.

    Runs that the folder `out` holds are not repeated, unless they failed or the code of their
    problem's origin has changed. `about` is stored too.
    """
    worker_count(workers, executor, scheduler)
    made_by = {"version": version("depnet")}
    with open_store(out) as store:
        distinct, origins = {trial.key: trial for trial in trials}, origins or {}
        done = reusable(store, distinct.values(), origins)
        store.set_plan({**(about or {}), "trials": [[t.key, t.labels] for t in trials]})
        waiting = deque(trial for key, trial in distinct.items() if key not in done)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        bar = Progress(
            *columns, console=Console(stderr=True), redirect_stdout=False, disable=not progress
        )
        line = bar.add_task("runs", total=len(distinct), completed=len(distinct) - len(waiting))
        try:
            with bar, closing(_outcomes(waiting, workers, executor, scheduler)) as outcomes:
                for trial, record in outcomes:
                    done[trial.key] = stamped(record, trial, origins) | made_by
                    store.add(trial.key, done[trial.key])
                    bar.advance(line)
        finally:
            for origin in origins.values():
                origin.note_state()
            with store.together():
                for key, record in done.items():
                    if (now := stamped(record, distinct[key], origins)) != record:
                        store.add(key, now)
    return [trial.labels | done[trial.key] for trial in trials]


def stored_trials(folder: str | PathLike[str]) -> tuple[list[Record], Record]:
    """The records so far of the study last run in `folder`, and its `about`."""
    with open_store(folder, create=False) as store:
        about, records = store.plan(), store.records()
    return [labels | records[key] for key, labels in about.pop("trials") if key in records], about


def _outcomes(
    waiting: deque[Trial],
    workers: int | None,
    executor: Pool | None,
    scheduler: str | None,
) -> Generator[tuple[Trial, Record], None, None]:
    """A dying worker breaks a whole pool, so the trials caught in it go again, one by one."""
    suspects: deque[Trial] = deque()
    while waiting or suspects:
        with open_executor(workers, executor, scheduler) as pool:
            if suspects:
                for trial in (yield from _feed(pool, suspects, 1)):
                    yield trial, _failure("the worker process died")
                continue
            width = _CLUSTER_WIDTH if scheduler else worker_count(workers, executor)
            suspects += yield from _feed(pool, waiting, width)
        if suspects and executor is not None:
            raise OSError("the executor broke. Run the study again, with a new one, to go on.")


def _feed(
    pool: Executor, waiting: deque[Trial], width: int
) -> Generator[tuple[Trial, Record], None, list[Trial]]:
    """Keep `width` trials running. If the pool breaks, return those that were lost with it."""
    running: dict[Future, Trial] = {}
    lost: list[Trial] = []
    try:
        while running or (waiting and not lost):
            while waiting and not lost and len(running) < width:
                trial = waiting.popleft()
                try:
                    running[pool.submit(_attempt, trial.perform)] = trial
                except BrokenExecutor:
                    lost.append(trial)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trial, error = running.pop(future), error_of(future)
                if isinstance(error, ExecutorLostError):
                    raise error
                if isinstance(error, BrokenExecutor):
                    lost.append(trial)
                else:
                    yield trial, _failure(error) if error else future.result()
    finally:
        for future in running:
            future.cancel()
    return lost


def _attempt(perform: Callable[[], Record]) -> Record:
    started = cpu_time()
    try:
        measures = perform()
    except (Exception, SystemExit) as error:
        return _failure(error)
    return {"status": "done", "error": None, "cpu_seconds": cpu_time() - started, **measures}


def _failure(cause: BaseException | str) -> Record:
    text = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
    return {"status": "failed", "error": text}
