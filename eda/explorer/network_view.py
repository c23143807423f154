"""The Network view: the picture, marginals under evidence, odd cells, and downloads."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import networkx as nx
import numpy as np
import pandas as pd

from depnet.drawing import network_page, pages
from depnet.drawing.scene import MAX_NODES, drawn_strength
from depnet.io.exporting import export
from depnet.network.checking import add_confidences, origin_of
from depnet.network.graph import DependencyNetwork
from eda.explorer.sources import has_cpds
from eda.reports.odd_cells import oddest

_FORMATS = ("html", "png", "svg", "json", "graphml", "gexf", "dot", "csv", "bif", "xmlbif")
_BAYESIAN_FORMATS = ("bif", "xmlbif")
_MODEL_FORMATS = ("json", *_BAYESIAN_FORMATS)
_MOST_ODD, _LEAST_ODDS, _MOST_READ_CELLS = 20, 100, 500_000
_EXACT_KEY = "The chances are exact for this network."
_INTERVAL_KEY = "Beside each chance is its 95% interval."
_TABLE_KEY = " Green is the table's own frequency, among its rows that have this evidence."


def outline(network: DependencyNetwork) -> dict[str, Any]:
    """`states` is None if the network cannot be queried. `formats` says which can be written.

    A network `isCompared` if it holds its table's distribution, which answers apart from its CPDs.
    """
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
        "isCompared": states is not None and origin_of(network) is not None,
        "formats": {name: is_bayesian or name not in _BAYESIAN_FORMATS for name in _FORMATS},
    }


def cpd(network: DependencyNetwork, node: int) -> dict[str, Any] | None:
    return pages.cpd_data(network, list(network)[node])


def marginals(network: DependencyNetwork, evidence: Sequence[Sequence[int]]) -> dict[str, Any]:
    """`evidence` is (variable, state) pairs, by position. `key` says how to read the answer."""
    found = _by_variable(network, evidence, None)
    is_exact = all(np.allclose(own["low"], own["high"], rtol=0, atol=1e-9) for own in found)
    has_table = any(own["rows"].notna().any() for own in found)
    return {
        "variables": [
            {
                "chances": own["probability"].to_numpy(),
                "low": None if is_exact else own["low"].to_numpy(),
                "high": None if is_exact else own["high"].to_numpy(),
                "observed": own["frequency"].to_numpy(),
                "rows": own["rows"].iloc[0],
            }
            for own in found
        ],
        "key": (_EXACT_KEY if is_exact else _INTERVAL_KEY) + _TABLE_KEY * has_table,
    }


def own_marginals(network: DependencyNetwork, evidence: Sequence[Sequence[int]]) -> list[dict]:
    """What the CPDs alone answer, which is where gates differ."""
    return [
        {"chances": own["probability"].to_numpy(), "converged": bool(own["converged"].all())}
        for own in _by_variable(network, evidence, "network")
    ]


def _by_variable(
    network: DependencyNetwork, evidence: Sequence[Sequence[int]], method: Literal["network"] | None
) -> list[pd.DataFrame]:
    names, states = list(network), [cpd.states for _, cpd in network.nodes(data="cpd")]
    given = {names[i]: states[i][state] for i, state in evidence}
    found = network.marginals(given, method=method, seed=0)
    return [found.iloc[a:b] for a, b in pairwise(accumulate(map(len, states), initial=0))]


def odd_cells(network: DependencyNetwork, table: pd.DataFrame) -> dict[str, Any]:
    """The oddest first. One cell in `odds` is as odd by chance. `known` counts the cells read."""
    read = table.head(max(_MOST_READ_CELLS // table.shape[1], 1))
    scores, cells = network.surprise(read), []
    for cell in oddest(network, read, scores, _MOST_ODD):
        if (odds := np.exp(cell["surprise"])) >= _LEAST_ODDS:
            value = f"{own:.15g}" if isinstance(own := cell["value"], float) else str(own)
            shown = {"column": str(cell["column"]), "expected": _rounded(cell["expected"])}
            cells.append(cell | shown | {"value": value, "odds": odds})
    known = scores.count().sum()
    return {"cells": cells, "rows": len(read), "known": known, "isWhole": len(read) == len(table)}


def _rounded(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def exported(network: DependencyNetwork, suffix: str, strength: float, confidence: float) -> bytes:
    """With the links of at least that strength and confidence. A page opens with its filters set
    so, and a model stays whole."""
    if suffix not in _FORMATS:
        raise ValueError(f"unknown format {suffix!r}.")
    if suffix == "html":
        return network_page(network, "network", strength=strength, confidence=confidence).encode()
    with TemporaryDirectory() as folder:
        path = Path(folder, f"network.{suffix}")
        export(
            network if suffix in _MODEL_FORMATS else _filtered(network, strength, confidence), path
        )
        return path.read_bytes()


def _filtered(network: DependencyNetwork, strength: float, confidence: float) -> nx.DiGraph:
    add_confidences(network)
    shown = nx.DiGraph(network)
    shown.remove_edges_from(
        (parent, child)
        for parent, child, own in network.edges(data=True)
        if drawn_strength(own.get("strength")) < strength
        or (isinstance(sure := own.get("confidence"), Real) and float(sure) < confidence)
    )
    return shown
