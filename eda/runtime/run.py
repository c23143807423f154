"""An optimisation driven by its caller, through ask and tell."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np

from eda.core.algorithm import Algorithm
from eda.evaluation.objective import Outcomes, as_values
from eda.runtime.engine import Engine
from eda.runtime.ledger import Batch
from eda.runtime.result import Result
from eda.runtime.settings import Settings
from problems.problem import Problem
from problems.spaces.arrays import SearchSpace


class Run:
    """One optimisation, driven by its caller.

    >>> import eda
    >>> run = Run(eda.Bits(8), algorithm="edna-rtr", target=8, seed=1)
    >>> while not run.done:
    ...     X = run.ask()
    ...     run.tell(X, X.sum(axis=1))
    >>> run.result().value
    8.0

    `space` may be a Problem, which also gives the sense and the default target; otherwise `sense`
    is "max" unless it is "min". For the other arguments see `maximize`.

    A run holds its `checkpoint` until it is done or closed; `with Run(...) as run:` closes it.
    """

    def __init__(
        self,
        space: SearchSpace | Problem,
        *,
        algorithm: str | Algorithm = "auto",
        sense: str | None = None,
        budget: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        initial: Any = None,
        callback: Callable[[Result], object] | None = None,
        constraints: Callable | Sequence[Callable] | None = None,
        noisy: bool = False,
        batch: int | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        settings = Settings(
            space,
            algorithm=algorithm,
            sense=sense,
            budget=budget,
            seconds=seconds,
            target=target,
            seed=seed,
            initial=initial,
            callback=callback,
            constraints=constraints,
            noisy=noisy,
            batch=batch,
            checkpoint=checkpoint,
        )
        self._space, self._rules = settings.space, settings.rules
        self._engine = Engine(settings)
        self._closed = False
        self._indexed: Batch | None = None
        self._waiting: dict[bytes, deque[int]] = {}
        self._release_if_finished()

    @property
    def done(self) -> bool:
        return self._closed or self._engine.stop_reason is not None

    def ask(self) -> Any:
        """The points to evaluate next: those of the current batch that have not been told."""
        if self.done:
            raise self._ended()
        batch = self._engine.batch
        return self._space.decode(batch.rows[batch.outstanding()])

    def tell(self, X: Any, values: Any, *, violations: Any = None) -> None:
        """Give the values of some or all of the points asked, in any order. NaN is a failure.

        `violations` defaults to what the run's constraints give. Points that were asked for may
        still be told after the run has stopped, and then count.
        """
        engine = self._engine
        if self._closed or (self.done and None not in engine.batch.values):
            raise self._ended()
        rows = self._space.encode(X)
        values = as_values(np.atleast_1d(values), len(rows), "values")
        if violations is None:
            violations = self._rules.violations(rows)
        else:
            violations = as_values(np.atleast_1d(violations), len(rows), "violations")
        outcomes = Outcomes(values, [max(violation, 0.0) for violation in violations])
        positions = self._take_positions(rows)
        try:
            engine.record(positions, outcomes)
            if engine.journal:
                engine.journal.commit()
            engine.settle()
        except BaseException:
            # Neither an algorithm that has raised nor a journal with a gap can go on.
            engine.stop("error")
            raise
        finally:
            self._release_if_finished()

    def result(self) -> Result:
        """The best so far. The run can go on afterwards."""
        return self._engine.result()

    def close(self) -> None:
        """Take no more results, and let go of the checkpoint so that another process can go on."""
        self._closed = True
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ended(self) -> RuntimeError:
        reason = self._engine.stop_reason or "closed"
        return RuntimeError(f"the run has stopped ({reason}); call result().")

    def _release_if_finished(self) -> None:
        if self.done and None not in self._engine.batch.values:
            self._engine.close()

    def _take_positions(self, rows: np.ndarray) -> list[int]:
        """Where in the batch each row waits; nothing is taken unless all of them do."""
        batch = self._engine.batch
        if self._indexed is not batch:
            # As the caller will hand them back: a log scale does not survive the trip exactly.
            asked = self._space.encode(self._space.decode(batch.rows))
            self._indexed, self._waiting = batch, defaultdict(deque)
            for i, row in enumerate(asked):
                if batch.values[i] is None:
                    self._waiting[row.tobytes()].append(i)
        positions = []
        for number, row in enumerate(rows):
            if not self._waiting[row.tobytes()]:
                self._indexed = None
                raise ValueError(
                    f"point {number} of X was not asked for, or has been told already; "
                    "pass the points from ask() unchanged."
                )
            positions.append(self._waiting[row.tobytes()].popleft())
        return positions
