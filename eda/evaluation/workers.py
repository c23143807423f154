"""Evaluate rows in other processes, where a crash or a hang costs only its own point."""

from __future__ import annotations

import pickle
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from multiprocessing import current_process
from queue import SimpleQueue
from time import perf_counter
from typing import cast
from uuid import uuid4

import cloudpickle
import numpy as np

from eda.evaluation.executors import Pool, as_executor, is_dask_client, process_pool
from eda.evaluation.objective import Objective
from eda.evaluation.outcomes import Outcomes, error_text

Submit = Callable[[np.ndarray], "Future[Reply]"]
#: A worker that has spent this long on some rows replies with what it has, so that a slow
#: evaluation is saved as it ends, however cheap the ones before it were.
REPLY_SECONDS = 0.05


@dataclass
class Reply:
    """The outcomes of the first of some rows: up to one that raised `error`, or used up the time.

    With no outcomes and no error, one of several rows hung or crashed, so each must go alone.
    """

    outcomes: Outcomes = field(default_factory=Outcomes)
    error: BaseException | None = None
    seconds: float = 0.0

    def __reduce__(self) -> tuple:
        return _reply_from, (self.outcomes, self.error and _portable(self.error), self.seconds)


class Parcel:
    """An objective that can cross any executor, lambdas too, and is unpacked once per process."""

    def __init__(self, objective: Objective, timeout: float | None) -> None:
        self._objective: Objective | None = objective
        self.timeout, self.skip_errors, self.token = timeout, objective.skip_errors, uuid4().hex
        self.objectives, self.vectorized = len(objective.objectives), objective.vectorized

    @cached_property
    def payload(self) -> bytes:
        try:
            return cloudpickle.dumps(self._objective)
        except (pickle.PicklingError, TypeError, RuntimeError) as error:
            raise TypeError(
                f"the objective cannot be sent to another process ({error}). Create such things "
                "inside it, or pass executor=ThreadPoolExecutor(...)."
            ) from None

    def open(self) -> Objective:
        return self._objective or _unpacked(self.token, self.payload)

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "payload": self.payload, "_objective": None}


@contextmanager
def open_workers(parcel: Parcel, count: int, executor: Pool | None) -> Iterator[Submit]:
    """A function that starts evaluating rows: on `executor`, or else in `count` new processes."""
    if executor is not None:
        # Dask keeps the objective on the cluster, and can restore it if a worker dies.
        sent = parcel
        if is_dask_client(executor):
            sent = cast(Parcel, executor.submit(_same, parcel, pure=False))
        evaluate = _evaluate if parcel.timeout is None else _evaluate_in_child
        pool = as_executor(executor)
        yield lambda rows: pool.submit(evaluate, sent, rows)
        return
    _ = parcel.payload  # fails here, before any process starts
    workers = [_Worker(parcel, among=count) for _ in range(count)]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def evaluate_on_idle(rows: np.ndarray) -> Reply:
        worker = idle.get()
        try:
            return worker.evaluate(rows)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(count) as threads, ThreadPoolExecutor(count) as closers:
        try:
            yield lambda rows: threads.submit(evaluate_on_idle, rows)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            list(closers.map(_Worker.close, workers))


class _Worker:
    """One process that holds the objective, and is replaced if it dies or overruns."""

    def __init__(self, parcel: Parcel, among: int) -> None:
        self.parcel, self._among = parcel, among
        self._busy = self._closed = False
        self._lock = threading.Lock()
        self._start()

    def evaluate(self, rows: np.ndarray) -> Reply:
        from loky.process_executor import TerminatedWorkerError

        timeout = self.parcel.timeout
        self._busy = True
        try:
            self._ready.result()  # starting up does not count against the time limit
            started = perf_counter()
            try:
                future = self._pool.submit(_evaluate_held, rows)
                return future.result(timeout and timeout * len(rows))
            except TimeoutError:
                error: OSError = TimeoutError(f"the evaluation took more than {timeout:g} s.")
            except TerminatedWorkerError:
                error = ChildProcessError("the worker process died during an evaluation.")
        finally:
            self._busy = False
        seconds = perf_counter() - started
        with self._lock:
            if self._closed:
                return Reply(error=error)
            self._pool.shutdown(kill_workers=True)
            self._start()
        return self._after(error, rows, seconds)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._pool.shutdown(kill_workers=self._busy or not self._ready.done())

    def _start(self) -> None:
        self._pool = process_pool(1, among=self._among)
        self._ready = self._pool.submit(_hold, self.parcel)

    def _after(self, error: OSError, rows: np.ndarray, seconds: float) -> Reply:
        if not (self.parcel.skip_errors or isinstance(error, TimeoutError)):
            return Reply(error=error)
        reply = Reply(seconds=seconds)
        if len(rows) == 1:
            reply.outcomes.add_failure(error, self.parcel.objectives)
        return reply


_held = threading.local()


def _hold(parcel: Parcel) -> None:
    parcel.open()
    _held.parcel = parcel


def _evaluate_held(rows: np.ndarray) -> Reply:
    reply = _evaluate(_held.parcel, rows)
    sys.stdout.flush()
    return reply


def _evaluate(parcel: Parcel, rows: np.ndarray) -> Reply:
    objective, reply, started = parcel.open(), Reply(), perf_counter()
    try:
        objective.evaluate(rows, reply.outcomes, until=started + REPLY_SECONDS)
    except Exception as error:
        reply.error = error
    reply.seconds = perf_counter() - started
    return reply


def _evaluate_in_child(parcel: Parcel, rows: np.ndarray) -> Reply:
    """An Executor cannot end one of its tasks, so the task keeps a process that it can end."""
    worker = getattr(_held, "worker", None)
    if worker is None or worker.parcel.token != parcel.token:
        if worker is not None:
            worker.close()
        # Dask's workers are daemons, which may not have children lest they be left behind.
        # Ours watch their parent.
        current_process().daemon = False
        worker = _held.worker = _Worker(parcel, among=1)
    return worker.evaluate(rows)


def _same(parcel: Parcel) -> Parcel:
    return parcel


@lru_cache(maxsize=2)
def _unpacked(token: str, payload: bytes) -> Objective:
    """The token keeps one run from meeting the state that an earlier one left in its objective."""
    return pickle.loads(payload)


def _portable(error: BaseException) -> bytes:
    """The error with its traceback as a note, or a stand-in if it cannot make the trip."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    try:
        copy = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RuntimeError(error_text(error))
    if frames:
        copy.add_note(f"In the worker:\n{frames.rstrip()}")
    return cloudpickle.dumps(copy)


def _reply_from(outcomes: Outcomes, error: bytes | None, seconds: float) -> Reply:
    return Reply(outcomes, pickle.loads(error) if error else None, seconds)
