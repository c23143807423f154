"""The open files, and the questions that the page may ask about them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from depnet.gates import table_gates
from depnet.network.graph import DependencyNetwork
from eda.explorer import campaign_view, gate_view, network_view, run_view
from eda.explorer.campaign_view import Campaign, Roles
from eda.explorer.fields import optional_box
from eda.explorer.learner import Learner
from eda.explorer.made_up import LESSONS, RULES, MadeUp
from eda.explorer.sources import OpenedFile

Query = dict[str, Any]
_MOST_UPLOADS = 6


class ClosedFileError(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__("The explorer no longer has that file open; open it again.")
        self.key = key


class Session:
    """Each question names its file by key, so each tab can have its own. The first is kept."""

    def __init__(self, first: OpenedFile, mistake: str | None, workers: Executor) -> None:
        self._learner = Learner(workers)
        self._sources: dict[str, OpenedFile] = {}
        self.start = {
            "source": self.add(first),
            "mistake": mistake,
            "gates": table_gates(),
            "maxParents": gate_view.MAX_PARENTS,
            "rules": {rule: LESSONS[rule] for rule in RULES},
            "run": run_view.choices(),
        }
        self.questions: dict[str, Callable[[Query], Any]] = {
            "source": lambda query: self._source(query).outline(),
            "table": lambda query: self._table(query).outline(),
            "predictions": self._predictions,
            "curve": lambda query: self._learner.curve(self._table(query), query["gate"]),
            "network": lambda query: network_view.outline(self._network(query)),
            "cpd": lambda query: network_view.cpd(self._network(query), query["node"]),
            "marginals": lambda query: network_view.marginals(self._network(query), query["given"]),
            "own-marginals": lambda query: network_view.own_marginals(
                self._network(query), query["given"]
            ),
            "odd-cells": lambda query: network_view.odd_cells(
                self._network(query), self._table(query).frame
            ),
            "export": lambda query: network_view.exported(
                self._network(query), query["format"], query["strength"], query["confidence"]
            ),
            "roles": lambda query: self._source(query).campaign.roles(_roles(query)),
            "account": lambda query: self._source(query).campaign.account(_roles(query)),
            "suggestions": lambda query: campaign_view.suggestions(*self._round(query)),
            "suggestions-file": lambda query: campaign_view.suggestions_file(*self._round(query)),
        }

    def add(self, source: OpenedFile) -> dict[str, Any]:
        self._sources.setdefault(source.key, source)
        for stale in list(self._sources)[1:-_MOST_UPLOADS]:
            if stale != source.key:
                del self._sources[stale]
        return source.outline()

    def _network(self, query: Query) -> DependencyNetwork:
        source = self._source(query)
        if source.network is not None:
            return source.network if query["blankets"] else source.bayesian or source.network
        most_parents = optional_box("Most parents", query["max_parents"], 0)
        return self._learner.network(source.table, query["gate"], most_parents)

    def _round(self, query: Query) -> tuple[Campaign, Roles, float | None]:
        return self._source(query).campaign, _roles(query), query["count"]

    def _source(self, query: Query) -> OpenedFile:
        if query["source"] not in self._sources:
            raise ClosedFileError(query["source"])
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


def _roles(query: Query) -> Roles:
    return tuple(query["roles"])
