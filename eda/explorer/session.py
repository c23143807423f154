"""The open files, and the questions that the page may ask about them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from itertools import count
from typing import Any

from depnet.gates import GATES
from depnet.network.graph import DependencyNetwork
from eda.explorer import gate_view, network_view, run_view
from eda.explorer.learner import Learner
from eda.explorer.made_up import RULES, MadeUp
from eda.explorer.sources import OpenedFile

Query = dict[str, Any]
_MOST_SOURCES = 4


class Session:
    """Sources are numbered, so that each browser tab can have its own. The first is always kept."""

    def __init__(self, first: OpenedFile, mistake: str | None, workers: Executor) -> None:
        self._learner = Learner(workers)
        self._sources: dict[int, OpenedFile] = {}
        self._numbers = count()
        self.start = {
            "source": self.add(first),
            "mistake": mistake,
            "gates": list(GATES),
            "maxParents": gate_view.MAX_PARENTS,
            "rules": list(RULES),
            "run": run_view.choices(),
        }
        self.questions: dict[str, Callable[[Query], Any]] = {
            "table": lambda query: self._table(query).outline(),
            "predictions": self._predictions,
            "curve": lambda query: self._learner.curve(self._table(query), query["gate"]),
            "network": lambda query: network_view.outline(self._network(query)),
            "cpd": lambda query: network_view.cpd(self._network(query), query["node"]),
            "marginals": lambda query: network_view.marginals(self._network(query), query["given"]),
            "export": lambda query: network_view.exported(self._network(query), query["format"]),
        }

    def add(self, source: OpenedFile) -> dict[str, Any]:
        number = next(self._numbers)
        self._sources[number] = source
        for stale in list(self._sources)[1:-_MOST_SOURCES]:
            del self._sources[stale]
        table = source.rows
        return {
            "number": number,
            "name": source.name,
            "description": source.description,
            "notes": source.notes,
            "journal": source.journal,
            "learning": table and {"gates": table.gates, "quick": table.is_quick},
        }

    def _network(self, query: Query) -> DependencyNetwork:
        source = self._source(query)
        if source.network is not None:
            return source.network
        return self._learner.network(source.table, query["gate"], query["max_parents"])

    def _source(self, query: Query) -> OpenedFile:
        if query["source"] not in self._sources:
            raise ValueError("that file is no longer open; open it again.")
        return self._sources[query["source"]]

    def _table(self, query: Query) -> gate_view.GateTable:
        if "recipe" in query:
            return gate_view.made_up_table(_recipe(query))
        return self._source(query).table

    def _predictions(self, query: Query) -> dict[str, Any]:
        if "recipe" in query:
            return gate_view.made_up_predictions(_recipe(query), query["given"])
        asked = (query[key] for key in ("variable", "state", "parents", "given"))
        return self._table(query).predictions(*asked)


def _recipe(query: Query) -> MadeUp:
    return MadeUp(**query["recipe"] | {"strengths": tuple(query["recipe"]["strengths"])})
