"""An explanation as a dependency network."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from depnet.network.graph import DependencyNetwork
from eda.core.term_networks import of_terms
from eda.explanation.findings import SURE, Links
from eda.explanation.parts import Parts
from eda.explanation.shares import Shares
from problems.spaces.base import MAX_STATES
from problems.spaces.variables import Variable
from problems.terms import Terms

if TYPE_CHECKING:
    from eda.explanation.explanation import Explanation

_MOST_CELLS = 5_000_000  # of the rows that are predicted for the CPDs


def joined(explanations: Sequence[Explanation]) -> DependencyNetwork:
    """The links of any of several objectives, each as strong as it is in any."""
    graphs = {each.name: each.network() for each in explanations}
    first, *others = graphs.values()
    if not others:
        return first
    notes = [f"{name}: {note}" for name, graph in graphs.items() for note in graph.graph["notes"]]
    union = DependencyNetwork.from_links(list(first), None, [], source="explanation", notes=notes)
    edges = [edge for graph in graphs.values() for edge in graph.edges(data=True)]
    union.add_edges_from(sorted(edges, key=lambda edge: edge[2]["strength"]))
    return union


def network(
    explanation: Explanation, parts: Parts, shares: Shares, links: Links
) -> DependencyNetwork:
    sure, space = links.confidence >= SURE, explanation.space
    notes = [explanation.verdict, explanation.interactions_verdict]
    about = {"source": "explanation", "notes": notes}
    terms = _near_best(explanation, links.pairs[sure])
    graph = of_terms(terms, space.coded, **about) if terms else None
    if graph is None:
        graph = DependencyNetwork.from_links(parts.names, None, [], **about)
        for name, variable in zip(space.names, getattr(space, "variables", ()), strict=False):
            if name in graph and isinstance(variable, Variable) and variable.size <= MAX_STATES:
                graph.nodes[name]["states"] = tuple(variable.labels)
    for name, importance in zip(parts.names, shares.importance.tolist(), strict=True):
        if np.isfinite(importance):
            graph.nodes[name]["importance"] = importance
    for pair, *figures in zip(*(array[sure].tolist() for array in links[:4]), strict=True):
        a, b = (parts.names[end] for end in pair)
        attributes = dict(zip(Links._fields[1:], figures, strict=False))
        graph.add_edges_from([(a, b), (b, a)], **attributes)
    return graph


def _near_best(explanation: Explanation, pairs: np.ndarray) -> Terms | None:
    """The gains that are predicted for changing one variable of the best point, or a linked two."""
    space, best = explanation.space, explanation.best_row
    if best is None or space.coded.kind not in ("bits", "categories"):
        return None
    sizes = space.sizes.astype(int)
    if (sizes.sum() + sizes[pairs].prod(axis=1).sum()) * space.n > _MOST_CELLS:
        return None
    changes = [[(i, s) for s in range(size) if s != best[i]] for i, size in enumerate(sizes)]
    singles = [(change,) for own in changes for change in own]
    terms = [*singles, *(both for a, b in pairs for both in product(changes[a], changes[b]))]
    rows = np.tile(best, (len(terms) + 1, 1))
    variables, states = np.reshape([c for term in terms for c in term], (-1, 2)).astype(int).T
    orders = [len(term) for term in terms]
    rows[np.repeat(np.arange(len(terms)), orders), variables] = states
    means = explanation.at(rows)[0] * (-1 if explanation.sense == "min" else 1)
    gain = dict(zip(terms, means[:-1] - means[-1], strict=True))
    weights = [gain[t] - (len(t) > 1 and gain[t[:1]] + gain[t[1:]]) for t in terms]
    starts = np.cumsum([0, *orders])
    return Terms(starts, variables, states, np.array(weights), np.zeros(len(terms), dtype=bool))
