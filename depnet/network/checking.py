"""Whether a network's nodes, edges and CPDs fit together, and if not, what is missing."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

import networkx as nx

from depnet.data.labels import listed
from depnet.network.cpd import CPD

if TYPE_CHECKING:
    from depnet.network.origin import Origin

_SET_ONE = "set_mean, set_noisy_or or set_table"


def check(network: nx.DiGraph, names: Iterable[Hashable] | None = None) -> None:
    """Raise a ValueError that lists the faults of the variables named, or of all."""
    if not len(network):
        raise ValueError("the network has no variables.")
    if not any("cpd" in attributes for attributes in network.nodes.values()):
        raise ValueError(
            f"the network has no CPDs (none for {listed(network, 8)}), so it holds only links and "
            f"no probabilities. Give each variable its states and a CPD with {_SET_ONE}, or "
            "learn a network from a table with depnet.learn."
        )
    faults = [f for name in (network if names is None else names) for f in _faults(network, name)]
    if faults:
        shown = faults[:20] + [f"and {len(faults) - 20} more"] * (len(faults) > 20)
        raise ValueError("the network is incomplete:\n  " + "\n  ".join(shown))


def add_confidences(network: nx.DiGraph) -> None:
    """Give each learned link its `confidence` and `effect`, worked out when first shown."""
    held = (cpd for _, cpd in network.nodes(data="cpd") if isinstance(cpd, CPD))
    for origin in {cpd.origin: None for cpd in held if cpd.origin and cpd.origin.table}:
        for link, found in origin.link_attributes.items():
            if network.has_edge(*link):
                network.edges[link].update(found | network.edges[link])


def origin_of(network: nx.DiGraph) -> "Origin | None":
    """The table that a network was learned from, unless a CPD or a variable has changed since."""
    origins = {getattr(cpd, "origin", None) for _, cpd in network.nodes(data="cpd")}
    origin = origins.pop() if len(origins) == 1 else None
    return origin if origin and origin.names == tuple(network) else None


def states_of(network: nx.DiGraph, name: Hashable) -> tuple:
    states = _declared(network, name)
    if not states:
        raise ValueError(
            f"{name!r} has no states; give them with add_node({name!r}, states=[...])."
        )
    if len(set(map(repr, states))) < len(states):
        raise ValueError(f"{name!r} has a state twice: {listed(states)}.")
    return states


def _declared(network: nx.DiGraph, name: Hashable) -> tuple:
    states = network.nodes[name].get("states")
    return tuple(states) if isinstance(states, Iterable) else ()


def _faults(network: nx.DiGraph, name: Hashable) -> Iterator[str]:
    try:
        states = states_of(network, name)
    except ValueError as fault:
        yield str(fault)
        return
    cpd = network.nodes[name].get("cpd")
    if not isinstance(cpd, CPD):
        yield f"{name!r} has no CPD; give it one with {_SET_ONE}."
        return
    if cpd.variable != name:
        yield f"{name!r} holds the CPD of {cpd.variable!r}; rename columns before learning."
    if cpd.states != states:
        yield f"{name!r} has the states {listed(states)}, but its CPD has {listed(cpd.states)}."
    for parent, expected in zip(cpd.parents, cpd.parent_states, strict=True):
        if parent not in network:
            yield f"the CPD of {name!r} needs {parent!r}, which is not in the network."
        elif not network.has_edge(parent, name):
            yield f"the CPD of {name!r} needs the edge {parent!r} -> {name!r}, which is missing."
        elif _declared(network, parent) != expected:
            yield f"the CPD of {name!r} needs {parent!r} to have the states {listed(expected)}."
    for parent in network.pred[name]:
        if parent not in cpd.parents:
            yield (
                f"the CPD of {name!r} has no probabilities for the edge {parent!r} -> {name!r}; "
                "set a new CPD, or remove the edge."
            )
