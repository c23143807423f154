"""Learning from a whole table, which is the explorer's slow work."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from functools import lru_cache, partial
from typing import Any

import depnet
from depnet.arrays.kernels import thread_count
from depnet.network.graph import DependencyNetwork
from eda.explorer.gate_view import GateTable

_FEW_CELLS = 10_000


class Learner:
    """Remembers its latest answers. A large table goes to one of the `workers`, a process that
    cannot hold up a control through the GIL, and that Ctrl-C can end at once."""

    def __init__(self, workers: Executor) -> None:
        self._workers = workers
        self.curve = lru_cache(64)(self._curve)
        self.network = lru_cache(12)(self._network)

    def _curve(self, table: GateTable, gate: str) -> list[dict[str, Any]]:
        """Its last entry is the gate's row of `compare_gates(seed=0)`."""
        options = {"gates": [gate], "structure": table.structure, "seed": 0}
        return self._call(depnet.learning_curve, table, options).reset_index().to_dict("records")

    def _network(self, table: GateTable, gate: str, max_parents: int | None) -> DependencyNetwork:
        return self._call(depnet.learn, table, {"gate": gate, "max_parents": max_parents})

    def _call(self, function: Callable, table: GateTable, options: dict[str, Any]) -> Any:
        work = partial(function, table.frame, bins=table.bins, **options)
        if table.frame.size <= _FEW_CELLS:
            return work()
        return self._workers.submit(_in_background, work).result()


def _in_background(work: Callable[[], Any]) -> Any:
    os.environ.setdefault("DEPNET_THREADS", str(max(1, thread_count() - 1)))  # a core for the page
    with warnings.catch_warnings(action="ignore"):  # the page already shows the table's notes
        return work()
