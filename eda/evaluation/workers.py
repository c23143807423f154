"""Evaluate rows in local processes, where a crash or a hang costs only its own point."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from time import perf_counter, sleep
from typing import Protocol, TypeAlias

import numpy as np

from eda.evaluation.executors import error_of, process_pool
from eda.evaluation.objective import ENDING_SIGNALS, GRACE_SECONDS
from eda.evaluation.parcel import Parcel, Reply
from eda.evaluation.programs.families import end_descendants

#: Called once in each new process.
Setup: TypeAlias = Callable[[], object]
#: The open files that a worker's pipes take here, and those left for everything else.
_FILES_PER_WORKER, _OTHER_FILES = 8, 64


class Workers(Protocol):
    """Somewhere to evaluate the rows of one run."""

    parcel: Parcel

    def submit(self, rows: np.ndarray) -> Future[Reply]: ...

    def withdraw(self, future: Future[Reply]) -> bool:
        """Cancel it, if it is sure not to have begun."""
        return future.cancel()

    def reply(self, future: Future[Reply], count: int) -> Reply:
        """Of a finished future of `count` rows, even if it failed."""
        return Reply(error=error) if (error := error_of(future)) else future.result()

    def close(self) -> None:
        """End whatever is still under way."""


class LocalWorkers(Workers):
    def __init__(self, parcel: Parcel, count: int, setup: Setup | None = None) -> None:
        _ = parcel.payload  # fails here, before any process starts
        _allow_open_files(count)
        self.parcel, self._threads = parcel, ThreadPoolExecutor(count)
        self._workers = [Worker(parcel, count, setup) for _ in range(count)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, rows: np.ndarray) -> Future[Reply]:
        return self._threads.submit(self._evaluate, rows)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with ThreadPoolExecutor(len(self._workers)) as closers:
            list(closers.map(Worker.close, self._workers))
        self._threads.shutdown()

    def _evaluate(self, rows: np.ndarray) -> Reply:
        worker = self._idle.get()
        try:
            return worker.evaluate(rows)
        finally:
            self._idle.put(worker)


class Worker:
    """One process that holds the objective, and is replaced if it dies or overruns."""

    def __init__(self, parcel: Parcel, among: int, setup: Setup | None = None) -> None:
        self.parcel, self._among, self._setup = parcel, among, setup
        self._busy = self._closed = False
        self._lock = threading.Lock()
        self._start()

    def evaluate(self, rows: np.ndarray, *, is_retry: bool = False) -> Reply:
        from loky.process_executor import TerminatedWorkerError

        timeout, future, is_blameless = self.parcel.timeout, None, False
        self._busy = True
        try:
            self._ready.result()  # starting up does not count against the time limit
            started = perf_counter()
            try:
                future = self._pool.submit(_evaluate_held, rows)
                return future.result(timeout and timeout * len(rows))
            except TimeoutError:
                error: OSError = TimeoutError(f"the evaluation took more than {timeout:g} s.")
            except TerminatedWorkerError as death:
                error = ChildProcessError("the worker process died during an evaluation.")
                # It died while idle, or was told to end. loky names the signal only in its message.
                is_blameless = future is None or any(name in str(death) for name in ENDING_SIGNALS)
        finally:
            self._busy = False
        seconds = perf_counter() - started
        if has_died := isinstance(error, ChildProcessError):
            sleep(GRACE_SECONDS)  # if the whole job is being ended, no failure must be stored
        with self._lock:
            if self._closed:
                return Reply(error=error)
            if has_died:  # its id may be another process's by now
                self._pool.shutdown(kill_workers=True)
            else:
                self._kill()
            self._start()
        if is_blameless and self.parcel.skip_errors and not is_retry:
            return self.evaluate(rows, is_retry=True)
        return self.parcel.failure(error, len(rows), seconds)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._busy or not self._ready.done():
                self._kill()
            else:
                self._pool.shutdown()

    def _start(self) -> None:
        self._pool = process_pool(1, among=self._among)
        self._ready = self._pool.submit(_hold, self.parcel, self._setup)

    def _kill(self) -> None:
        if self._ready.done() and not self._ready.exception():
            end_descendants(self._ready.result())
        self._pool.shutdown(kill_workers=True)


def _allow_open_files(workers: int) -> None:
    """The usual allowance, 1,024 on Linux and 256 on macOS, is too few for a large machine."""
    if sys.platform == "win32":
        return
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _FILES_PER_WORKER * workers + _OTHER_FILES
    if most != resource.RLIM_INFINITY and most < needed:
        raise ValueError(
            f"{workers} workers need {needed:,} open files, and this system allows {most:,}; "
            "use fewer, or raise `ulimit -n`."
        )
    if allowed != resource.RLIM_INFINITY and allowed < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, most))


_held = threading.local()


def _hold(parcel: Parcel, setup: Setup | None) -> int:
    """Returns the id of this process."""
    if setup:
        setup()
    parcel.open()
    _held.parcel = parcel
    return os.getpid()


def _evaluate_held(rows: np.ndarray) -> Reply:
    reply: Reply = _held.parcel.evaluate(rows)
    sys.stdout.flush()
    return reply
