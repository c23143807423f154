"""A network reduced to what a picture needs: names, links, an order, groups and positions."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from numbers import Real
from typing import SupportsFloat

import networkx as nx
import numpy as np
from scipy import sparse

from depnet.drawing.clustering import Clusters, cluster, undirected
from depnet.drawing.layout import positions
from depnet.network.checking import add_confidences

MAX_NODES = 10_000
MAX_LINKS = 100_000
#: With more variables than this, the matrix is easier to read than the graph.
GRAPH_NODES = 120


@dataclass(eq=False)
class Scene:
    """Links are held as arrays, weakest first. One with no confidence or effect has NaN."""

    variables: list[Hashable]
    parents: np.ndarray
    children: np.ndarray
    strengths: np.ndarray
    confidences: np.ndarray
    effects: np.ndarray
    note: str = ""

    @classmethod
    def of(cls, network: nx.DiGraph) -> Scene:
        """Past the limits it keeps the strongest links, and says so in `note`."""
        if not isinstance(network, nx.DiGraph):
            raise TypeError(f"expected a DependencyNetwork, not {network!r}.")
        add_confidences(network)
        links = [(drawn_strength(s), p, c) for p, c, s in network.edges(data="strength") if p != c]
        whole = len(network) <= MAX_NODES and len(links) <= MAX_LINKS
        links = nlargest(MAX_LINKS, links, key=lambda link: link[0])
        ranked = dict.fromkeys([*(end for link in links for end in link[1:]), *network])
        kept = set(list(ranked)[:MAX_NODES])
        numbers = {name: i for i, name in enumerate(name for name in network if name in kept)}
        rows = [(numbers[p], numbers[c], s) for s, p, c in links[::-1] if {p, c} <= kept]
        parents, children, strengths = np.reshape(rows, (-1, 3)).T
        note = f"Only {len(kept):,} variables and their {len(rows):,} strongest links are drawn."
        variables = list(numbers)
        edges = [network[variables[p]][variables[c]] for p, c, _ in rows]
        confidences, effects = (
            np.array([own[key] if isinstance(own.get(key), Real) else np.nan for own in edges])
            for key in ("confidence", "effect")
        )
        ends = parents.astype(int), children.astype(int)
        return cls(variables, *ends, strengths, confidences, effects, "" if whole else note)

    @property
    def is_signed(self) -> bool:
        return not np.isnan(self.effects).all()

    @property
    def names(self) -> list[str]:
        return [str(variable) for variable in self.variables]

    @property
    def strongest(self) -> float:
        """What a picture's scale ends at; never zero."""
        return float(self.strengths.max(initial=0)) or 1.0

    @property
    def typical(self) -> float:
        """The median of the variables' strongest links. Any weaker link is drawn fainter."""
        best = np.zeros(len(self.variables))
        np.maximum.at(best, self.children, self.strengths)
        return float(np.median(best[best > 0])) if best.any() else 1.0

    @cached_property
    def _pairs(self) -> sparse.csr_array:
        return undirected(len(self.variables), self.parents, self.children, self.strengths)

    @cached_property
    def clusters(self) -> Clusters:
        return cluster(self._pairs)

    @cached_property
    def positions(self) -> np.ndarray:
        return positions(self._pairs, self.clusters)


def drawn_strength(strength: SupportsFloat | None) -> float:
    """A link made by hand may have no strength; all such links are drawn alike."""
    size = 1.0 if strength is None else abs(float(strength))
    return float(f"{size:.5g}") if np.isfinite(size) else 0.0
