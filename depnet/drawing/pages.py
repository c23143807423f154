"""Self-contained pages: styles, scripts and data in one file that asks the network for nothing."""

from __future__ import annotations

import base64
import hashlib
import json
import math
from collections.abc import Hashable, Sequence
from html import escape
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import networkx as nx
import numpy as np

from depnet.drawing import palette
from depnet.drawing.lettering import short_names
from depnet.drawing.scene import GRAPH_NODES, Scene
from depnet.network.describing import headline

STATIC = files(__package__) / "static"
_LIBRARY = files(__package__) / "vendor" / "echarts.min.js"
_SHARED = ("style.css", "dom.js", "chart.js", "viewport.js", "graph.js", "matrix.js", "network.js")
_LONGEST_LABEL = 24
_CPD_ROWS = 200
_WHOLE_TABLE_ROWS = 64
_CPD_CELLS_IN_ALL = 400_000
_MEANINGS = {
    "regression": "Effects that add up to the mean or the log-odds, which a forest may refine.",
    "mean": "Probabilities given each parent alone; the gate averages them.",
    "softmax": "Weights: those that apply are added, and softmax makes them probabilities.",
    "noisy-or": "The chance that each cause alone has the effect.",
    "table": "Probabilities for the configurations of the parents that were seen.",
    "tree": "Probabilities at each leaf of the decision tree.",
}


def page(title: str, data: dict[str, Any], assets: Sequence[Traversable]) -> str:
    """A page with the network view and `assets` (.js and .css), whose scripts find `data` in DATA.

    Its policy lets only those scripts run, and lets them reach only the page's own server.
    """
    everything = [*(STATIC / name for name in _SHARED), *assets]
    style, script = (
        "\n".join(a.read_text(encoding="utf-8") for a in everything if a.name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    library = _LIBRARY.read_text(encoding="utf-8")
    digests = (base64.b64encode(hashlib.sha256(s.encode()).digest()) for s in (library, script))
    allowed = " ".join(f"'sha256-{digest.decode()}'" for digest in digests)
    policy = (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    colours = {
        "categories": palette.CATEGORIES,
        "ramp": palette.RAMP,
        "negativeRamp": palette.NEGATIVE_RAMP,
        "unsignedRamp": palette.UNSIGNED_RAMP,
        "positive": palette.POSITIVE,
        "negative": palette.NEGATIVE,
        "doubtful": palette.DOUBTFUL,
    }
    # With no "<" in it, no text of a user's can end the element.
    payload = as_json({**data, "palette": colours}).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>:root {{ --ink: {palette.INK}; --muted: {palette.MUTED}; --faint: {palette.FAINT};
  --accent: {palette.CATEGORIES[0]}; --highlight: {palette.CATEGORIES[5]}; }}
{style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{payload}</script>
<script>{library}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def framed(html: str, caption: str, height: int) -> str:
    """A page inside a notebook's. The caption is what is left where frames are stripped."""
    return (
        f'<div><p>{escape(caption)}</p><iframe sandbox="allow-scripts" title="{escape(caption)}" '
        f'style="width: 100%; height: {height}px; border: 0" srcdoc="{escape(html)}">'
        "</iframe></div>"
    )


def as_json(data: object) -> str:
    """Strict JSON: arrays become lists, and numbers that are not finite become null."""
    return json.dumps(_plain(data), separators=(",", ":"))


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def link_data(scene: Scene) -> dict[str, Any]:
    return {
        "parents": scene.parents,
        "children": scene.children,
        "strengths": scene.strengths,
        "confidences": None if np.isnan(scene.confidences).all() else scene.confidences,
        "effects": scene.effects if scene.is_signed else None,
    }


def network_data(network: nx.DiGraph, *, with_cpds: bool) -> dict[str, Any]:
    """What the network view in network.js draws."""
    scene = Scene.of(network)
    data = {
        "headline": headline(network),
        "notes": [*map(str, network.graph.get("notes", ())), *filter(None, [scene.note])],
        "names": scene.names,
        "labels": short_names(scene.names, _LONGEST_LABEL),
        "links": link_data(scene),
        "typical": scene.typical,
        "order": scene.clusters.order,
        "groups": scene.clusters.groups,
        "positions": scene.positions.round(3),
        "mode": "graph" if len(scene.variables) <= GRAPH_NODES else "matrix",
    }
    if with_cpds:
        cells = _CPD_CELLS_IN_ALL // max(len(scene.variables), 1)
        data["cpds"] = [cpd_data(network, name, cells) for name in scene.variables]
    return data


def cpd_data(
    network: nx.DiGraph, variable: Hashable, most_cells: int = _CPD_CELLS_IN_ALL
) -> dict[str, Any] | None:
    """A small CPD in full; a larger one as its parameters, cut to about `most_cells`."""
    if (cpd := network.nodes[variable].get("cpd")) is None:
        return _regression_data(network, variable)
    configurations = math.prod(map(len, cpd.parent_states))
    is_whole = configurations <= _WHOLE_TABLE_ROWS
    if not is_whole and cpd.form not in _MEANINGS:
        meaning = f"It is a {cpd.form}, too large to list: {configurations:,} configurations."
        return {"meaning": meaning, "headings": [], "columns": [], "labels": [], "rows": []}
    table = cpd.table() if is_whole else cpd.parameters()
    by_parent = bool(cpd.parents) and (is_whole or cpd.form == "table")
    headings = list(map(str, cpd.parents)) if by_parent else [""]
    shown = table.head(min(_CPD_ROWS, max(1, most_cells // (table.shape[1] + len(headings)))))
    meaning = "The probability of each state." if is_whole else _MEANINGS[cpd.form]
    if len(shown) < len(table):
        meaning += f" These are the first {len(shown):,} of {len(table):,} rows."
    return {
        "meaning": meaning,
        "probabilities": is_whole or cpd.form not in ("softmax", "regression"),
        "headings": headings,
        "columns": list(map(str, table.columns)),
        "labels": [list(map(str, at if len(headings) > 1 else [at])) for at in shown.index],
        "rows": shown.to_numpy().round(6),
    }


def _regression_data(network: nx.DiGraph, variable: Hashable) -> dict[str, Any] | None:
    node = network.nodes[variable]
    if not {"intercept", "deviation"} <= node.keys():
        return None
    weights = [(p, w) for p, _, w in network.in_edges(variable, data="weight", default=0)]
    terms = [("(intercept)", node["intercept"]), *weights, ("(deviation)", node["deviation"])]
    return {
        "meaning": "Normal, around the intercept plus each parent times its weight.",
        "headings": [""],
        "columns": ["value"],
        "labels": [[str(name)] for name, _ in terms],
        "rows": [[value] for _, value in terms],
    }
