"""Evaluate rows on the user's Executor or Dask cluster, which stays open afterwards."""

from __future__ import annotations

import threading
import warnings
from concurrent.futures import Executor, Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import current_process
from typing import TYPE_CHECKING, cast
from weakref import WeakSet

import numpy as np

from eda.evaluation.executors import ExecutorLostError, Pool, as_executor, error_of, is_dask_client
from eda.evaluation.parcel import Parcel, Reply
from eda.evaluation.workers import LocalWorkers, Worker, Workers

if TYPE_CHECKING:
    from distributed import Client


def open_workers(parcel: Parcel, count: int, executor: Pool | None) -> Workers:
    """On `executor`, or else in `count` new processes. The caller closes them."""
    if executor is None:
        return LocalWorkers(parcel, count)
    if is_dask_client(executor):
        return DaskWorkers(parcel, executor)
    return ExecutorWorkers(parcel, as_executor(executor), count)


class ExecutorWorkers(Workers):
    """One crash breaks a process pool for good. If errors are skipped, ours then stand in."""

    def __init__(self, parcel: Parcel, executor: Executor, count: int) -> None:
        self.parcel, self._executor, self._count = parcel, executor, count
        self._stand_ins: LocalWorkers | None = None

    def submit(self, rows: np.ndarray) -> Future[Reply]:
        if self._stand_ins:
            return self._stand_ins.submit(rows)
        evaluate = Parcel.evaluate if self.parcel.timeout is None else _evaluate_in_child
        try:
            return self._executor.submit(evaluate, self.parcel, rows)
        except BrokenProcessPool:
            if not self.parcel.skip_errors:
                raise
            return self._stand_in().submit(rows)

    def reply(self, future: Future[Reply], count: int) -> Reply:
        if self.parcel.skip_errors and isinstance(error_of(future), BrokenProcessPool):
            return Reply()  # Every point in the pool fails with it, so each is tried again.
        return super().reply(future, count)

    def close(self) -> None:
        if self._stand_ins:
            self._stand_ins.close()

    def _stand_in(self) -> LocalWorkers:
        warnings.warn(
            "a process of the executor died, which breaks it for good; the run goes on in "
            f"{self._count} of its own.",
            stacklevel=1,
        )
        # Executor has no public word for these, but the standard pool and loky share them.
        setup = getattr(self._executor, "_initializer", None)
        setup = setup and partial(setup, *getattr(self._executor, "_initargs", ()))
        self._stand_ins = LocalWorkers(self.parcel, self._count, setup)
        return self._stand_ins


class DaskWorkers(Workers):
    """Once a point has killed workers, evaluations run in children, to see which is to blame."""

    def __init__(self, parcel: Parcel, client: Client) -> None:
        self.parcel, self._client, self._executor = parcel, client, as_executor(client)
        # Dask keeps the objective on the cluster, and can restore it if a worker dies.
        self._sent = cast(Parcel, client.submit(_same, parcel, pure=False))
        self._uses_children = parcel.timeout is not None
        self._in_children: WeakSet[Future[Reply]] = WeakSet()
        self._all: WeakSet[Future[Reply]] = WeakSet()

    def submit(self, rows: np.ndarray) -> Future[Reply]:
        if self._client.status in ("closing", "closed"):
            raise ExecutorLostError
        evaluate = _evaluate_in_child if self._uses_children else Parcel.evaluate
        self._all.add(future := self._executor.submit(evaluate, self._sent, rows))
        if self._uses_children:
            self._in_children.add(future)
        return future

    def withdraw(self, future: Future[Reply]) -> bool:
        """Never: Dask would let go of one that is under way, and its result would be lost."""
        return False

    def reply(self, future: Future[Reply], count: int) -> Reply:
        from distributed import KilledWorker

        if self.parcel.skip_errors and isinstance(error := error_of(future), KilledWorker):
            self._uses_children = True
            return self.parcel.failure(error, count) if future in self._in_children else Reply()
        return super().reply(future, count)

    def close(self) -> None:
        for future in list(self._all):
            future.cancel()


_held = threading.local()


def _evaluate_in_child(parcel: Parcel, rows: np.ndarray) -> Reply:
    """An Executor cannot end one of its tasks, so the task keeps a process that it can end."""
    worker = getattr(_held, "worker", None)
    if worker is None or worker.parcel.token != parcel.token:
        if worker is not None:
            worker.close()
        # Dask's workers are daemons, which may not have children lest they be left behind.
        # Ours watch their parent.
        current_process().daemon = False
        worker = _held.worker = Worker(parcel, among=1)
    return worker.evaluate(rows)


def _same(parcel: Parcel) -> Parcel:
    return parcel
