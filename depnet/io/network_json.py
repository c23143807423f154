"""A network as versioned JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from depnet.arrays.cpds import FORMS, MEAN, NOISY_OR, SOFTMAX, TABLE, TREE, Packed
from depnet.data.labels import Label
from depnet.io.files import write_text
from depnet.io.json_values import from_json, to_json
from depnet.io.versioned_json import open_document
from depnet.network.checking import add_confidences, origin_of
from depnet.network.cpd import CPD

FORMAT, VERSION = "depnet-network", 3
BAYESIAN_SUFFIXES = (".bif", ".xmlbif", ".xml")
EXPORTED_SUFFIXES = (".graphml", ".gexf", ".dot", ".gv", ".csv", ".html", ".png", ".svg", ".pdf")
_NAMED_FIELDS = ("variable", "states", "parents", "parent_states")


def save(network: nx.DiGraph, path: str | PathLike[str]) -> None:
    path = Path(path).expanduser()
    if path.suffix.lower() in (*BAYESIAN_SUFFIXES, *EXPORTED_SUFFIXES):
        raise ValueError(f"save writes JSON; for a {path.suffix} file, use export.")
    add_confidences(network)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "graph": _attributes_to_json(network.graph),
        "nodes": [_node_to_json(*node) for node in network.nodes.items()],
        "edges": [
            {"parent": to_json(parent), "child": to_json(child), **_attributes_to_json(attributes)}
            for child in network
            for parent, attributes in network.pred[child].items()
        ],
    }
    if origin := origin_of(network):
        from depnet.io.joint_json import joint_to_json

        document["distribution"] = joint_to_json(origin.joint())
    write_text(
        path,
        json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n",
    )


def fill(network: nx.DiGraph, text: str) -> None:
    """Give an empty network all that `save` wrote."""
    build = partial(_from_document, network)
    open_document(text, build, kind="a saved network", format=FORMAT, version=VERSION, oldest=1)


def _attributes_to_json(attributes: Mapping) -> dict[str, Any]:
    for key in attributes:
        if not isinstance(key, str):
            raise TypeError(f"the attribute {key!r} cannot be saved, because its name is not text.")
    return {"attributes": {key: to_json(value) for key, value in attributes.items()}}


def _attributes(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: from_json(value) for key, value in entry["attributes"].items()}


def _node_to_json(name: Label, attributes: Mapping) -> dict[str, Any]:
    others = {key: value for key, value in attributes.items() if not isinstance(value, CPD)}
    entry = {"name": to_json(name), **_attributes_to_json(others)}
    if isinstance(cpd := attributes.get("cpd"), CPD):
        entry["cpd"] = {
            "form": cpd.form,
            "variable": to_json(cpd.variable),
            "states": to_json(list(cpd.states)),
            "parents": to_json(list(cpd.parents)),
            "parent_states": to_json([list(states) for states in cpd.parent_states]),
        }
        if cpd.regression:
            from depnet.io.regression_json import regression_to_json

            own = cpd.regression.variable.attributes()
            entry["cpd"]["column"] = {key: to_json(own[key]) for key in own if key != "states"}
            entry["cpd"] |= regression_to_json(cpd.regression)
        else:
            entry["cpd"]["numbers"] = cpd.packed.numbers.ravel().tolist()
            entry["cpd"]["keys"] = cpd.packed.keys.tolist()
    return entry


def _from_document(network: nx.DiGraph, document: dict[str, Any]) -> None:
    network.graph.update(_attributes(document["graph"]))
    for entry in document["nodes"]:
        name, attributes = from_json(entry["name"]), _attributes(entry)
        if name in network:
            raise ValueError(f"{name!r} is listed twice")
        if "cpd" in entry:
            attributes["cpd"] = _cpd_from_json(entry["cpd"])
        network.add_nodes_from([(name, attributes)])
    edges = document["edges"]
    edges.reverse()
    while edges:  # each is let go as it is taken, so that the largest file fits in 4 GB
        entry = edges.pop()
        ends = from_json([entry["parent"], entry["child"]])
        if not all(end in network for end in ends):
            raise ValueError(f"the edge {ends[0]!r} -> {ends[1]!r} names an unknown variable")
        network.add_edges_from([(*ends, _attributes(entry))])
    if "distribution" in document:
        _attach_distribution(network, document["distribution"])


def _attach_distribution(network: nx.DiGraph, entry: dict[str, Any]) -> None:
    from depnet.io.joint_json import joint_from_json
    from depnet.network.origin import Origin

    nodes = list(network.nodes.values())
    sizes = np.array([len(node["cpd"].states) for node in nodes])
    numeric = [i for i, node in enumerate(nodes) if node.get("cuts")]
    origin = Origin(tuple(network), None, joint_from_json(entry, sizes, numeric))
    for node in nodes:
        node["cpd"] = replace(node["cpd"], origin=origin)
    for i, outline in origin.joint().outlines.items():
        if outline.is_whole:  # all that version 2 says of a column's decimals
            nodes[i].setdefault("decimals", 0)


def _cpd_from_json(entry: dict[str, Any]) -> CPD:
    name, states, parents, parent_states = (from_json(entry[field]) for field in _NAMED_FIELDS)
    if entry["form"] == "regression":
        from depnet.data.variables import DiscreteVariable
        from depnet.io.regression_json import regression_from_json

        column = {key: from_json(value) for key, value in entry["column"].items()}
        variable = DiscreteVariable.of_node(name, column | {"states": states})
        sizes = [len(own) for _, own in zip(parents, parent_states, strict=True)]
        try:
            model = regression_from_json(entry, variable, sizes)
        except ValueError as error:
            raise ValueError(f"the CPD of {name!r} is damaged: {error}") from None
        return CPD(name, tuple(states), tuple(parents), tuple(map(tuple, parent_states)), model)
    if entry["form"] not in FORMS:
        raise ValueError(f"the CPD of {name!r} has the unknown form {entry['form']!r}")
    numbers, keys = np.array(entry["numbers"], dtype=float), np.array(entry["keys"], dtype=np.int64)
    packed, sizes = Packed(FORMS.index(entry["form"]), numbers, keys), list(map(len, parent_states))
    is_whole = len(parents) == len(sizes) and min([len(states), *sizes]) > 0
    if not (is_whole and _is_sound(packed, len(states), sizes)):
        raise ValueError(
            f"the CPD of {name!r} does not hold probabilities for its states and parents"
        )
    return CPD(name, tuple(states), tuple(parents), tuple(map(tuple, parent_states)), packed)


def _is_sound(packed: Packed, size: int, sizes: list[int]) -> bool:
    """Kernels check no bounds, so a file's arrays must be proved to fit before they get there."""
    form, numbers, keys = packed
    if numbers.ndim != 1 or keys.ndim != 1 or not np.isfinite(numbers).all():
        return False
    if form == NOISY_OR:
        fits = {size, *sizes} == {2} and len(numbers) == len(keys) == 1 + len(sizes)
        return bool(fits and np.isin(keys, (0, 1)).all() and (abs(numbers - 0.5) <= 0.5).all())
    if len(numbers) % size:
        return False
    rows = numbers.reshape(-1, size)
    if form in (MEAN, TABLE, TREE) and ((rows < 0).any() or not np.allclose(rows.sum(axis=1), 1)):
        return False
    if form in (MEAN, SOFTMAX):
        return len(rows) == 1 + sum(sizes)
    if form == TABLE:
        bounded = [-1, *keys.tolist(), math.prod(sizes)]
        is_rising = bounded == sorted(set(bounded))
        return len(rows) == 1 + len(keys) and is_rising and bounded[-1] < 2**63
    if form == TREE:
        return len(keys) == 4 * len(rows) > 0 and all(
            at < 0
            or (
                at < len(sizes)
                and 0 <= state < sizes[at]
                and node < min(a, b) <= max(a, b) < len(rows)
            )
            for node, (at, state, a, b) in enumerate(keys.reshape(-1, 4).tolist())
        )
    return _is_sound_product(keys.tolist(), len(numbers), size, sizes)


def _is_sound_product(keys: list[int], length: int, size: int, sizes: list[int]) -> bool:
    while len(keys) >= 2 and min(keys) >= 0:
        offset, count = keys[:2]
        own, keys = keys[2 : 2 + 2 * count], keys[2 + 2 * count :]
        if len(own) < 2 * count or any(at >= len(sizes) for at in own[::2]):
            return False
        reach = sum((sizes[at] - 1) * step for at, step in zip(own[::2], own[1::2], strict=True))
        if offset + reach + size > length:
            return False
    return not keys
