"""The dependency network as a graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np

from depnet.cpds import Conditionals


class DependencyNetwork(nx.DiGraph):
    """A directed graph, cycles allowed, in which each variable has a CPD given its parents.

    Everything lives in attributes, so `copy()` and networkx's algorithms work: nodes have
    `states` and `cpd`, edges have `strength`, and `graph` says how the network was found.
    """

    @classmethod
    def from_links(
        cls,
        names: Sequence[Hashable],
        states: Sequence[Sequence[Hashable]] | None,
        links: Iterable[tuple[int, int, float]],
        **about: Any,
    ) -> DependencyNetwork:
        """A network with no CPDs, from (parent, child, strength); no `states` for reals."""
        network = cls(**about)
        network.add_nodes_from(
            (name, {} if states is None else {"states": tuple(states[i])})
            for i, name in enumerate(names)
        )
        network.add_edges_from((names[p], names[c], {"strength": float(s)}) for p, c, s in links)
        return network

    @classmethod
    def from_conditionals(
        cls,
        cpds: Conditionals,
        strengths: np.ndarray,
        names: Sequence[Hashable],
        states: Sequence[Sequence[Hashable]] | None = None,
        **about: Any,
    ) -> DependencyNetwork:
        """The graph of fitted arrays. `strengths` has an entry for each of `cpds.parents`."""
        children = np.repeat(np.arange(len(names)), np.diff(cpds.parent_starts))
        links = zip(cpds.parents.tolist(), children.tolist(), strengths, strict=True)
        network = cls.from_links(names, states or [range(s) for s in cpds.sizes], links, **about)
        for i, name in enumerate(names):
            network.nodes[name]["cpd"] = cpds.of(i)
        return network
