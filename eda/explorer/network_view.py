"""The Network view: the picture, marginals under evidence, and downloads."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import numpy as np

from depnet.drawing import pages
from depnet.drawing.scene import MAX_NODES
from depnet.network.graph import DependencyNetwork
from eda.explorer.sources import has_cpds

_FORMATS = ("html", "png", "svg", "json", "graphml", "gexf", "dot", "csv", "bif", "xmlbif")
_BAYESIAN_FORMATS = ("bif", "xmlbif")
_ANSWER_COLUMNS = ("probability", "low", "high", "frequency", "rows")
_EXACT_KEY = "The chances are exact for this network."
_INTERVAL_KEY = "Beside each chance is its 95% interval."
_TABLE_KEY = " Green is the table's own frequency, among its rows that have this evidence."


def outline(network: DependencyNetwork) -> dict[str, Any]:
    """`states` is None if the network cannot be queried. `formats` says which can be written."""
    if len(network) > MAX_NODES:
        raise ValueError(f"the explorer shows at most {MAX_NODES:,} variables.")
    states = None
    if has_cpds(network):
        states = [list(map(str, cpd.states)) for _, cpd in network.nodes(data="cpd")]
    is_bayesian = states is not None and (
        nx.is_directed_acyclic_graph(network) or network.bayesian_form() is not None
    )
    return {
        "network": pages.network_data(network, with_cpds=False),
        "states": states,
        "formats": {name: is_bayesian or name not in _BAYESIAN_FORMATS for name in _FORMATS},
    }


def cpd(network: DependencyNetwork, node: int) -> dict[str, Any] | None:
    return pages.cpd_data(network, list(network)[node])


def marginals(network: DependencyNetwork, evidence: Sequence[Sequence[int]]) -> dict[str, Any]:
    """`evidence` is (variable, state) pairs, by position. `key` says how to read the answer."""
    names, states = list(network), [cpd.states for _, cpd in network.nodes(data="cpd")]
    found = network.marginals({names[i]: states[i][state] for i, state in evidence}, seed=0)
    has_table, has_doubt = found["rows"].notna().any(), (found["high"] > found["low"]).any()
    ends = np.cumsum([len(own) for own in states])[:-1]
    columns = (np.split(found[column].to_numpy(), ends) for column in _ANSWER_COLUMNS)
    return {
        "variables": [
            {"chances": chances, "low": low, "high": high, "observed": observed, "rows": rows[0]}
            for chances, low, high, observed, rows in zip(*columns, strict=True)
        ],
        "key": _INTERVAL_KEY + _TABLE_KEY * bool(has_table) if has_doubt else _EXACT_KEY,
    }


def exported(network: DependencyNetwork, suffix: str) -> bytes:
    if suffix not in _FORMATS:
        raise ValueError(f"unknown format {suffix!r}.")
    with TemporaryDirectory() as folder:
        path = Path(folder, f"network.{suffix}")
        network.export(path)
        return path.read_bytes()
