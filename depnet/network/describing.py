"""A network in words: its size, strongest links, cycles and components."""

from __future__ import annotations

from collections.abc import Hashable
from numbers import Real
from typing import TYPE_CHECKING

import networkx as nx

from depnet.checks import whole_number
from depnet.confidence import SURE
from depnet.data.labels import counted, listed
from depnet.network.checking import add_confidences

if TYPE_CHECKING:
    import pandas as pd

_LEARNED = ("confidence", "effect")


def headline(network: nx.DiGraph) -> str:
    links, pairs = network.number_of_edges(), len(set(map(frozenset, network.edges)))
    in_pairs = f" in {counted(pairs, 'pair')}" if pairs < links else ""
    parts = [counted(len(network), "variable"), counted(links, "link") + in_pairs]
    lacking = sum("cpd" not in attributes for attributes in network.nodes.values())
    if lacking:
        parts.append("no CPDs" if lacking == len(network) else f"{lacking:,} without a CPD")
    elif "gate" in network.graph:
        parts.append(f"{network.graph['gate']} gate")
    return ", ".join(parts)


def _strongest_first(network: nx.DiGraph) -> list[tuple[Hashable, Hashable, dict]]:
    return sorted(network.edges(data=True), key=lambda edge: -abs(edge[2].get("strength", 0)))


def links(network: nx.DiGraph) -> pd.DataFrame:
    import pandas as pd

    from depnet.data.variables import label_index

    add_confidences(network)
    edges = _strongest_first(network)
    ends = {
        "parent": label_index([parent for parent, _, _ in edges]),
        "child": label_index([child for _, child, _ in edges]),
    }
    keys = dict.fromkeys(key for edge in edges for key in edge[2])
    keys = dict.fromkeys(["strength", *(_LEARNED if "confidence" in keys else ()), *keys])
    values = {key: [edge[2].get(key, float("nan")) for edge in edges] for key in keys}
    return pd.DataFrame({**ends, **{k: v for k, v in values.items() if k not in ends}})


def summary(network: nx.DiGraph, top: int) -> str:
    top = whole_number("top", top, least=0)
    lines = [f"Dependency network: {headline(network)}", *network.graph.get("notes", [])]
    add_confidences(network)
    if rated := [sure for *_, sure in network.edges(data="confidence") if isinstance(sure, Real)]:
        count = sum(float(sure) >= SURE for sure in rated)
        lines.append(f"Sure: {counted(count, 'link')} with a confidence of {SURE} or more")
    if top and network.number_of_edges():
        lines += ["", *_strongest(network, top)]
    return "\n".join([*lines, "", _cycles(network), *_components(network, top)])


def _strongest(network: nx.DiGraph, top: int) -> list[str]:
    """A pair that is linked both ways takes one line."""
    shown: dict[frozenset, tuple[str, dict]] = {}
    for parent, child, attributes in _strongest_first(network):
        if len(shown) == top:
            break
        arrow = "<->" if network.has_edge(child, parent) else "->"
        shown.setdefault(frozenset([parent, child]), (f"  {parent} {arrow} {child}", attributes))
    formats = {"strength": ".3g", "confidence": ".2f", "effect": "+.2f"}
    keys = [key for key in formats if any(key in own for _, own in shown.values())]
    rows = [["Strongest links", *keys]]
    for link, own in shown.values():
        rows.append([link, *(_number(own.get(key), formats[key]) for key in keys)])
    width = max(len(row[0]) for row in rows)
    return [(row[0].ljust(width) + "".join(f"{c:>12}" for c in row[1:])).rstrip() for row in rows]


def _number(value: object, form: str) -> str:
    return format(value, form) if isinstance(value, Real) else ""


def _cycles(network: nx.DiGraph) -> str:
    groups = [len(group) for group in nx.strongly_connected_components(network) if len(group) > 1]
    if not groups:
        return "Cycles: none"
    pairs = sum(network.has_edge(child, parent) for parent, child in network.edges) // 2
    return (
        f"Cycles: {counted(pairs, 'pair')} linked both ways; {counted(sum(groups), 'variable')} "
        f"on a cycle, in {counted(len(groups), 'group')}"
    )


def _components(network: nx.DiGraph, top: int) -> list[str]:
    order = {name: i for i, name in enumerate(network)}
    found = sorted(nx.weakly_connected_components(network), key=len, reverse=True)
    linked = [sorted(group, key=order.__getitem__) for group in found if len(group) > 1]
    lines = [f"Components: {len(found):,}"]
    lines += [f"  {len(group):,} variables: {listed(group, 8)}" for group in linked[:top]]
    if len(linked) > top:
        lines.append(f"  and {len(linked) - top:,} more")
    if alone := list(nx.isolates(network)):
        lines.append(f"  {len(alone):,} with no link: {listed(alone, 8)}")
    return lines
