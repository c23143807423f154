"""The open files, and the questions that the page may ask about them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from depnet.gates import table_gates
from depnet.network.graph import DependencyNetwork
from eda.explorer import briefs, gate_view, network_view, run_view
from eda.explorer.campaign_view import CampaignView, Query
from eda.explorer.fields import READING_BOXES, optional_box
from eda.explorer.learner import Learner
from eda.explorer.made_up import LESSONS, RULES, MadeUp
from eda.explorer.shelf import Shelf
from eda.explorer.sources import OpenedFile


class Session:
    def __init__(self, shelf: Shelf, workers: Executor) -> None:
        self.shelf, self._learner, refusal = shelf, Learner(workers), shelf.refusal
        self.start = {
            "first": shelf.first,
            "refusal": refusal and {"message": refusal.message, "source": refusal.source},
            "readingBoxes": READING_BOXES,
            "roles": {"results": briefs.RESULTS, "valued": (briefs.MATCHED, briefs.GIVEN)},
            "gates": table_gates(),
            "maxParents": gate_view.MAX_PARENTS,
            "rules": {rule: LESSONS[rule] for rule in RULES},
            "run": run_view.choices(),
        }
        self.questions: dict[str, Callable[[Query], Any]] = {
            "source": lambda query: shelf.outline(query["source"]),
            "changed": lambda query: shelf.has_changed(query["source"]),
            "reread": lambda query: shelf.reread(query["source"], query["reading"]),
            "leave-out": lambda query: shelf.with_earlier(query["source"], [], query["name"]),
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
            **CampaignView(shelf).questions,
        }

    def _network(self, query: Query) -> DependencyNetwork:
        source = self._source(query)
        if source.network is not None:
            return source.network if query["blankets"] else source.bayesian or source.network
        most_parents = optional_box("Most parents", query["max_parents"], 0)
        return self._learner.network(source.table, query["gate"], most_parents)

    def _source(self, query: Query) -> OpenedFile:
        return self.shelf.exactly(query["source"])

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
