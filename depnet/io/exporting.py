"""Write a network for other tools. A user's text stays text in each."""

import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path

import networkx as nx

from depnet import drawing
from depnet.data.labels import as_texts, distinct_texts, plain
from depnet.drawing.palette import link_colour
from depnet.io.files import loadable, write_text
from depnet.io.network_json import save
from depnet.network.checking import add_confidences
from depnet.network.describing import links

_DRAWINGS = (".html", ".png", ".svg", ".pdf")
_GRAPHML_WORDS = ("node_default", "edge_default")
_GEXF_WORDS = (
    *_GRAPHML_WORDS,
    "parents",
    "pid",
    "id",
    "key",
    "type",
    "viz",
    "mode",
    "start",
    "end",
    "spells",
    "slices",
)


def export(network: nx.DiGraph, path: str | PathLike[str]) -> None:
    path = Path(path).expanduser()
    suffix = export_suffix(path)
    if suffix == ".json":
        save(network, path)
    elif suffix in _DRAWINGS:
        drawing.export(network, path)
    else:
        write_text(path, _WRITERS[suffix](network))


def export_suffix(path: Path) -> str:
    known = [".json", *_WRITERS, *_DRAWINGS]
    if path.suffix.lower() not in known:
        raise ValueError(f"{path}: its extension must name a format: {', '.join(known)}.")
    return path.suffix.lower()


def _flat(attributes: Mapping, reserved: Collection[str]) -> dict[str, float | str]:
    """Numbers as they are, a CPD as its form, and the rest as text; a list is JSON.

    A name that the format has `reserved` gets an underscore.
    """
    flat = {}
    for key, value in attributes.items():
        value = getattr(value, "form", "") if key == "cpd" else plain(value)
        if isinstance(value, list | tuple | range):
            value = json.dumps([plain(item) for item in value], ensure_ascii=False, default=str)
        name = as_texts([key])[0] + "_" * (key in reserved)
        flat[name] = value if isinstance(value, int | float) else as_texts([value])[0]
    return flat


def _of_one_type(elements: Iterable[dict[str, float | str]]) -> None:
    """The formats declare one type for an attribute, whichever nodes or edges have it."""
    types: dict[str, set[type]] = {}
    for own in (elements := list(elements)):
        for key, value in own.items():
            types.setdefault(key, set()).add(type(value))
    mixed = {key: str if str in found else float for key, found in types.items() if len(found) > 1}
    for own in elements:
        own.update({key: mixed[key](own[key]) for key in mixed.keys() & own})


def _flat_graph(network: nx.DiGraph, reserved: Collection[str]) -> nx.DiGraph:
    """Each strength is also the `weight` that layouts look for."""
    add_confidences(network)
    names = dict(zip(network, as_texts(network), strict=True))
    graph = nx.DiGraph()
    graph.graph.update(_flat(network.graph, reserved))
    graph.add_nodes_from((names[name], _flat(own, reserved)) for name, own in network.nodes.items())
    for parent, child, own in network.edges(data=True):
        weight = {"weight": abs(float(own["strength"]))} if "strength" in own else {}
        graph.add_edges_from([(names[parent], names[child], weight | _flat(own, reserved))])
    _of_one_type(graph.nodes.values())
    _of_one_type(graph.edges.values())
    return graph


def _xml(write: Callable[[nx.DiGraph, io.BytesIO], None], graph: nx.DiGraph) -> str:
    buffer = io.BytesIO()
    write(graph, buffer)
    return buffer.getvalue().decode()


def _dot_text(value: object) -> str:
    """Graphviz reads backslash escapes and HTML entities inside a quoted string."""
    text = str(value).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return '"' + re.sub(r"&(?=#?\w+;)", "&amp;", text) + '"'


def _dot(network: nx.DiGraph) -> str:
    """Nodes have plain ids, and their names as labels. A link is drawn as in the pictures."""
    add_confidences(network)
    ids = {name: f"n{i}" for i, name in enumerate(network)}
    names = zip(ids.values(), as_texts(network), strict=True)
    lines = [f"{node} [label={_dot_text(name)}];" for node, name in names]
    strongest = max((abs(s) for *_, s in network.edges(data="strength", default=0)), default=0) or 1
    for parent, child, own in network.edges(data=True):
        style = {key: own[key] for key in ("strength", "confidence", "effect") if key in own}
        if "strength" in own:
            style["penwidth"] = f"{0.5 + 3 * abs(own['strength']) / strongest:.2f}"
        if isinstance(effect := own.get("effect"), float):
            style["color"] = link_colour(effect)
        listed = ", ".join(f"{key}={_dot_text(value)}" for key, value in style.items())
        lines.append(f"{ids[parent]} -> {ids[child]}{f' [{listed}]' if listed else ''};")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _edge_csv(network: nx.DiGraph) -> str:
    from depnet.io.tables.writing import csv_text

    distinct_texts(network)
    return csv_text(links(network))


def _bayesian(network: nx.DiGraph, *, as_xml: bool) -> str:
    from depnet.bayesian.blankets import require_size, tables_of
    from depnet.io.bayesian_files import bif, xmlbif

    tables = tables_of(network)
    require_size([table.values.shape for table in tables])
    return loadable((xmlbif if as_xml else bif).write(tables))


_WRITERS: dict[str, Callable[[nx.DiGraph], str]] = {
    ".graphml": lambda network: _xml(nx.write_graphml_xml, _flat_graph(network, _GRAPHML_WORDS)),
    ".gexf": lambda network: _xml(nx.write_gexf, _flat_graph(network, _GEXF_WORDS)),
    ".dot": _dot,
    ".gv": _dot,
    ".csv": _edge_csv,
    ".bif": partial(_bayesian, as_xml=False),
    ".xmlbif": partial(_bayesian, as_xml=True),
    ".xml": partial(_bayesian, as_xml=True),
}
