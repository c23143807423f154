"""Where work runs: here, in local processes (loky), on the user's Executor, or on Dask."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from problems.checks import whole_number

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from distributed import Client
    from loky import ProcessPoolExecutor

#: What a user may pass as `executor`.
Pool: TypeAlias = "Executor | Client"

MAX_WORKERS = 512
#: loky would replace a worker that has grown by 300 MB, which a cached model or data set does.
_GROWTH_LIMIT = "LOKY_MAX_MEMORY_LEAK_SIZE"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class ExecutorLostError(ConnectionError):
    """Work that was handed over will never be done."""

    def __str__(self) -> str:
        return "the Dask scheduler was lost, or the executor was shut down; what finished is kept."


class InProcess(Executor):
    """Does each piece of work as it is submitted."""

    def submit(self, function: Callable, /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def open_executor(
    workers: int | None = None, executor: Pool | None = None, scheduler: str | None = None
) -> Iterator[Executor]:
    """`workers` local processes, an Executor or Dask Client, or the Dask scheduler at an address.

    With none of them, or one worker, work is done in this process as it is submitted. What is
    opened here is closed on the way out, unfinished work included; a given `executor` stays open.
    """
    count = worker_count(workers, executor, scheduler)
    if scheduler is not None:
        with connect(scheduler) as client:
            yield as_executor(client)
    elif executor is not None:
        yield as_executor(executor)
    elif count == 1:
        yield InProcess()
    else:
        pool = process_pool(count, among=count)
        try:
            yield pool
        finally:
            pool.shutdown(kill_workers=True)


def worker_count(
    workers: int | None, executor: Pool | None = None, scheduler: str | None = None
) -> int:
    """How many pieces of work can run at once, as far as that is known."""
    places = {"workers": workers, "executor": executor, "scheduler": scheduler}
    if len(given := [name for name, place in places.items() if place is not None]) > 1:
        raise ValueError(f"{' and '.join(given)} each say where to run; give only one.")
    if is_dask_client(executor):
        return max(1, sum(executor.nthreads().values()))
    if executor is not None:
        # Executor has no public word for its size, but the standard pools and loky share this one.
        return getattr(executor, "_max_workers", None) or os.cpu_count() or 1
    return 1 if workers is None else whole_number("workers", workers, most=MAX_WORKERS)


def is_dask_client(executor: object) -> TypeGuard[Client]:
    return hasattr(executor, "get_executor") and hasattr(executor, "nthreads")


def as_executor(executor: Pool) -> Executor:
    if is_dask_client(executor):
        # Dask would otherwise answer a repeated call from memory.
        return executor.get_executor(pure=False)
    if not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}."
        )
    return executor


def error_of(future: Future) -> BaseException | None:
    """Of a finished future. Dask cancels its work when it loses the scheduler."""
    if future.cancelled() or isinstance(future.exception(), CancelledError):
        return ExecutorLostError()
    return future.exception()


def connect(scheduler: str) -> Client:
    """A Dask Client, to be closed by the caller."""
    try:
        from distributed import Client
    except ImportError:
        raise ImportError('a scheduler needs Dask: pip install ".[dask]"') from None
    try:
        return Client(scheduler, timeout=10, set_as_default=False)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {scheduler}.") from error


def process_pool(size: int, *, among: int) -> ProcessPoolExecutor:
    """A loky pool, each of whose processes shares the cores with `among` in all."""
    import loky

    from eda.evaluation.programs.families import lifeline

    _start_trackers()
    threads = str(max(1, loky.cpu_count() // among))
    return loky.ProcessPoolExecutor(
        size,
        initializer=_serve,
        initargs=(lifeline(),),
        env={name: os.environ.get(name, threads) for name in _THREAD_LIMITS}
        | {_GROWTH_LIMIT: "1e18"},
    )


def _start_trackers() -> None:
    """They free a killed run's semaphores, which is as it should be and needs no warning."""
    from multiprocessing import resource_tracker

    from loky.backend import resource_tracker as loky_tracker

    # Each is a new interpreter, and is given this one's -W options.
    sys.warnoptions.append(quiet := "ignore:resource_tracker:UserWarning")
    try:
        loky_tracker.ensure_running()
        if os.name == "posix":
            resource_tracker.ensure_running()
    finally:
        sys.warnoptions.remove(quiet)


def _serve(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, even if it is killed."""
    from eda.evaluation.programs.families import tie_to_parent

    del os.environ[_GROWTH_LIMIT]  # loky has read it, and the objective may have pools of its own
    # A handler, since the programs that a worker starts would inherit SIG_IGN.
    signal.signal(signal.SIGINT, lambda *_: None)
    tie_to_parent(lifeline)
