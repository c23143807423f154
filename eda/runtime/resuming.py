"""Bring a new engine to where its journal left off, without calling the objective."""

from __future__ import annotations

import warnings
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.journal import Journal, Stored
from eda.runtime.ledger import Batch

if TYPE_CHECKING:
    from eda.runtime.engine import Engine


def resume(engine: Engine, path: str | PathLike[str]) -> None:
    """A journal that does not exist yet is one with nothing to replay."""
    settings = engine.settings

    def journalled(restart: int) -> dict:
        chosen = {"seed": engine.seed, "batch": engine.width, "restart": restart}
        return settings.journalled | chosen

    engine.journal = Journal(path, settings.space, journalled(0))
    stored = engine.journal.stored
    total, restart = len(stored.numbers), stored.settings["restart"]
    engine.seed = stored.settings["seed"] if settings.seed is None else settings.seed
    engine.width = settings.batch or stored.settings["batch"]
    _start(engine, stored, restart)
    if not _replay(engine, stored):
        engine.notes.append(
            f"The run departed from its journal after {engine.ledger.evaluations:,} evaluations "
            "(other settings, another version or another machine). The search starts anew from "
            f"all {total:,} stored evaluations."
        )
        warnings.warn(engine.notes[-1], stacklevel=2)
        restart = int(stored.numbers[-1]) + 1
        _start(engine, stored, restart)
    if not engine.stop_reason:
        engine.journal.change(journalled(restart))
    if settings.budget is not None and total > settings.budget:
        engine.notes.append(
            f"The journal holds {total:,} evaluations, more than the budget; "
            "the later ones are left out of this result."
        )


def _start(engine: Engine, stored: Stored, restart: int) -> None:
    """From the stored evaluations numbered below `restart`, as far as the budget goes."""
    count = min(int(stored.numbers.searchsorted(restart)), engine.settings.budget or restart)
    engine.batch = Batch(stored.rows[:count])
    engine.hold(range(count), stored.outcomes(0, count))
    engine.start(engine.batch, restart)


def _replay(engine: Engine, stored: Stored) -> bool:
    """Answer the algorithm from the journal; false if it asks for something else."""
    start, total = engine.ledger.evaluations, len(stored.numbers)
    while start < total and not engine.stop_reason:
        batch = engine.batch
        stop = int(stored.numbers.searchsorted(batch.first + len(batch.rows)))
        positions = (stored.numbers[start:stop] - batch.first).tolist()
        if not np.array_equal(batch.rows.take(positions, axis=0), stored.rows[start:stop]):
            return False
        engine.hold(positions, stored.outcomes(start, stop))
        start = stop
        if batch.outstanding():
            return start == total or batch.stop_reason is not None
        engine.settle(quietly=start < total)
    return start == total or engine.stop_reason in ("budget", "target")
