"""How long evaluations take, and how much of the time the workers spend on them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from time import perf_counter

#: The weight of the newest time in a running mean: a pause to compile is soon forgotten.
_NEWEST = 0.2
#: Workers that wait for more than this share of the time are worth a note,
_IDLE_WORTH_A_NOTE = 1 / 3
#: unless all their evaluations together took less than this many seconds.
_TRIFLE_SECONDS = 0.2


class Workload:
    """The clock runs from the start of the first evaluation to the end of the last."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        #: Running means, in seconds: of a piece of work, and of the run's own work between waits.
        self.piece = self.pause = 0.0
        self._busy = self._paused = 0.0
        self._first, self._last = inf, -inf
        self._woke: float | None = None

    def add(self, seconds: float, *, ended: float) -> None:
        self.piece += (seconds - self.piece) * (_NEWEST if self._busy else 1)
        self._busy += seconds
        self._first, self._last = min(self._first, ended - seconds), max(self._last, ended)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """The run waits for its workers inside this; outside, it is the one at work."""
        if self._woke is not None:
            pause = perf_counter() - self._woke
            self._paused += pause
            self.pause += (pause - self.pause) * _NEWEST
        yield
        self._woke = perf_counter()

    @property
    def idle_share(self) -> float:
        span = self._last - self._first
        return max(0.0, 1 - self._busy / (self.workers * span)) if span > 0 else 0.0

    def note(self) -> str | None:
        """For a run that waits for whole batches: what that cost, if it was much."""
        idle = self.idle_share
        if self.workers == 1 or idle <= _IDLE_WORTH_A_NOTE or self._busy < _TRIFLE_SECONDS:
            return None
        is_thinking = self._paused / (self._last - self._first) > idle / 2
        cause = "the next batch to be proposed" if is_thinking else "the rest of each batch"
        return (
            f"The {self.workers} workers sat idle for {idle:.0%} of the time, mostly waiting for "
            f"{cause}. With asynchronous=True (--asynchronous), a free worker gets a new point "
            "at once."
        )
