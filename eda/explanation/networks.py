"""An explanation as a dependency network."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product

import numpy as np

from depnet.network.graph import DependencyNetwork
from eda.core.term_networks import of_terms
from eda.explanation.findings import Findings
from eda.explanation.sobol import SURE, Links
from problems.spaces.base import MAX_STATES
from problems.spaces.types import Row
from problems.spaces.variables import Variable
from problems.terms import Terms

_MOST_CELLS = 5_000_000  # of the rows that are predicted for the CPDs


def joined(graphs: Mapping[str, DependencyNetwork]) -> DependencyNetwork:
    """The links of any of several objectives, each as strong as it is in any."""
    first, *others = graphs.values()
    if not others:
        return first
    notes = [f"{name}: {note}" for name, graph in graphs.items() for note in graph.graph["notes"]]
    union = DependencyNetwork.from_links(list(first), None, [], source="explanation", notes=notes)
    edges = [edge for graph in graphs.values() for edge in graph.edges(data=True)]
    union.add_edges_from(sorted(edges, key=lambda edge: edge[2]["strength"]))
    return union


def network(found: Findings, best: Row | None, sign: float, notes: list[str]) -> DependencyNetwork:
    space, (parts, effects, links) = found.space, found.view()
    sure, about = links.confidence >= SURE, {"source": "explanation", "notes": notes}
    terms = None if best is None else _near_best(found, best, sign, links.pairs[sure])
    graph = of_terms(terms, space.coded, **about) if terms else None
    if graph is None:
        graph = DependencyNetwork.from_links(parts.names, None, [], **about)
        for name, variable in zip(space.names, getattr(space, "variables", ()), strict=False):
            if name in graph and isinstance(variable, Variable) and variable.size <= MAX_STATES:
                graph.nodes[name]["states"] = tuple(variable.labels)
    for name, importance in zip(parts.names, effects.importance.tolist(), strict=True):
        if np.isfinite(importance):
            graph.nodes[name]["importance"] = importance
    for pair, *figures in zip(*(array[sure].tolist() for array in links[:4]), strict=True):
        a, b = (parts.names[end] for end in pair)
        attributes = dict(zip(Links._fields[1:], figures, strict=False))
        graph.add_edges_from([(a, b), (b, a)], **attributes)
    return graph


def _near_best(found: Findings, best: Row, sign: float, pairs: np.ndarray) -> Terms | None:
    """The gains that are predicted for changing one variable of the best point, or a linked two."""
    space = found.space
    if space.coded.kind not in ("bits", "categories"):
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
    means = found.model.predict(rows)[0] * found.seen.unit * sign if found.model else 0 * rows[:, 0]
    gain = dict(zip(terms, means[:-1] - means[-1], strict=True))
    weights = [gain[t] - (len(t) > 1 and gain[t[:1]] + gain[t[1:]]) for t in terms]
    starts = np.cumsum([0, *orders])
    return Terms(starts, variables, states, np.array(weights), np.zeros(len(terms), dtype=bool))
