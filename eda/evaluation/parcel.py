"""What travels to a worker, and what comes back."""

from __future__ import annotations

import pickle
import sys
import traceback
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from time import perf_counter
from uuid import uuid4

import cloudpickle
import numpy as np

from eda.evaluation.objective import Objective
from eda.evaluation.outcomes import Outcomes, error_text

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
        # In a child of multiprocessing the script has this name, which no worker can import.
        if getattr(script := sys.modules.get("__main__"), "__name__", "") == "__mp_main__":
            cloudpickle.register_pickle_by_value(script)
        try:
            return cloudpickle.dumps(self._objective)
        except (pickle.PicklingError, TypeError, RuntimeError) as error:
            raise TypeError(
                f"the objective cannot be sent to another process ({error}). Create such things "
                "inside it, or pass executor=ThreadPoolExecutor(...)."
            ) from None

    def open(self) -> Objective:
        return self._objective or _unpacked(self.token, self.payload)

    def evaluate(self, rows: np.ndarray) -> Reply:
        objective, reply, started = self.open(), Reply(), perf_counter()
        try:
            objective.evaluate(rows, reply.outcomes, until=started + REPLY_SECONDS)
        except (Exception, SystemExit) as error:
            reply.error = error
        reply.seconds = perf_counter() - started
        return reply

    def failure(self, error: BaseException, count: int, seconds: float = 0.0) -> Reply:
        """The reply for `count` rows, one of which hung or took its process down."""
        if not (self.skip_errors or isinstance(error, TimeoutError)):
            return Reply(error=error)
        reply = Reply(seconds=seconds)
        if count == 1:
            reply.outcomes.add_failure(error, self.objectives)
        return reply

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "payload": self.payload, "_objective": None}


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
