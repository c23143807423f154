"""Keep workers fed with numbered rows, and hand on what comes back as it ends."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from time import perf_counter
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from eda.evaluation.executors import error_of
from eda.evaluation.outcomes import Outcomes
from eda.evaluation.workload import Workload

if TYPE_CHECKING:
    from eda.evaluation.parcel import Reply
    from eda.evaluation.workers import Workers

#: Takes the numbers of some points, and their outcomes.
Receiver: TypeAlias = Callable[[list[int], Outcomes], object]

#: Cheap evaluations are sent in chunks that take about this many seconds.
CHUNK_SECONDS = 0.03
_FORGETTING = 0.9  # at each reply
#: Beside an evaluation this long, the trip to a worker is nothing, so none is queued behind it.
LONG_SECONDS = 0.5
#: If proposing takes this share of an evaluation's time, a point is kept ready for the next free
#: worker. That is not free: the point is chosen without one more result.
READY_ABOVE = 0.03


@dataclass
class _Piece:
    numbers: list[int]
    rows: list[np.ndarray]
    is_saved: bool = False


class Dispatcher:
    """Sends rows in pieces of a size that suits their cost, and again if they were not begun.

    `record` gets every outcome once, inside `collect` or `abandon`. `save` gets it before that, on
    any thread, as soon as it ends: the caller may be busy for seconds with its next proposal.
    """

    def __init__(
        self, pool: Workers, workers: int, record: Receiver, save: Receiver | None = None
    ) -> None:
        self._pool, self._workers, self._record, self._save = pool, workers, record, save
        self._vectorized, self._timed = pool.parcel.vectorized, bool(pool.parcel.timeout)
        self.workload = Workload(workers)
        self._chunk = self._share = 1
        #: The longest recent evaluation. By the latest alone, uneven ones would share chunks, and
        #: a kill would lose those that wait in them.
        self._slowest = CHUNK_SECONDS
        self._running: dict[Future[Reply], _Piece] = {}
        self._unsent: deque[tuple[int, np.ndarray]] = deque()
        #: Points that were in a piece which hung or crashed, and now go alone.
        self._suspects: set[int] = set()
        self._saving = threading.Lock()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._unsent)

    def wanted(self, least_piece: int = 1) -> int:
        """How many more rows it takes for no worker to wait."""
        load = self.workload
        ready = self._workers if self._chunk > 1 else load.pause > READY_ABOVE * load.piece
        places = self._workers + ready - len(self._running)
        return max(0, places * max(self._chunk, least_piece) - len(self._unsent))

    def send(self, numbers: Sequence[int], rows: np.ndarray) -> None:
        self._unsent.extend(zip(numbers, rows, strict=True))
        places = max(1, self._workers - len(self._running))
        self._share = max(1, ceil(len(self._unsent) / places))
        self._feed()

    def collect(self) -> None:
        """Wait for a reply, and record all that have come. An evaluation's error is raised."""
        self._feed()
        with self.workload.waiting():
            done, _ = wait(self._running, return_when=FIRST_COMPLETED)
        for error in self._take(done):
            raise error

    def withdraw(self) -> None:
        """Take back the points that have not begun."""
        self._unsent.clear()
        for future in [future for future in self._running if self._pool.withdraw(future)]:
            del self._running[future]

    def abandon(self) -> None:
        """Withdraw what has not begun, record what has come back, and wait for nothing."""
        self.withdraw()
        # The error that ends the run may be the journal's own.
        with suppress(OSError):
            self._take({future for future in self._running if future.done()})
        with self._saving:
            self._running.clear()
            self._unsent.clear()

    def _feed(self) -> None:
        unsent, load = self._unsent, self.workload
        is_quick = 0 < load.piece < LONG_SECONDS
        most = 2 * self._workers if is_quick else self._workers + (self._save is not None)
        size = self._share if self._vectorized else min(self._chunk, self._share)
        while unsent and len(self._running) < most:
            count = 1 if unsent[0][0] in self._suspects else min(size, len(unsent))
            taken = [unsent.popleft() for _ in range(count)]
            piece = _Piece([number for number, _ in taken], [row for _, row in taken])
            future = self._pool.submit(np.array(piece.rows))
            self._running[future] = piece
            future.add_done_callback(self._on_end)

    def _on_end(self, future: Future[Reply]) -> None:
        if not error_of(future):
            # `_take` tries again, where an error can be raised.
            with suppress(Exception):
                self._keep(future)

    def _keep(self, future: Future[Reply]) -> None:
        with self._saving:
            piece, reply = self._running.get(future), future.result()
            if piece is None or piece.is_saved:
                return
            if self._save and (count := len(reply.outcomes.values)):
                self._save(piece.numbers[:count], reply.outcomes)
            piece.is_saved = True
            self.workload.add(reply.seconds, ended=perf_counter())

    def _take(self, done: set[Future[Reply]]) -> list[BaseException]:
        """Record what has finished, queue again what was not begun, and return the errors."""
        errors = []
        for future in sorted(done, key=lambda future: self._running[future].numbers):
            piece = self._running[future]
            if not error_of(future):
                self._keep(future)
            reply = self._pool.reply(future, len(piece.numbers))
            if count := len(reply.outcomes.values):
                self._record(piece.numbers[:count], reply.outcomes)
            left = zip(piece.numbers[count:], piece.rows[count:], strict=True)
            self._unsent.extendleft(reversed(list(left)))
            if reply.error:
                errors.append(reply.error)
            elif not count:
                self._suspects.update(piece.numbers)
            elif not self._timed:
                self._slowest = max(reply.seconds / count, _FORGETTING * self._slowest, 1e-6)
                fitting = int(CHUNK_SECONDS / self._slowest)
                self._chunk = max(1, min(fitting, 2 * self._chunk))
            # Last, so that a reply cut off by Ctrl-C is recorded on the way out.
            del self._running[future]
        return errors
