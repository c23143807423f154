"""Learn a dependency network from a table."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import NamedTuple, TypeAlias

import networkx as nx
import numpy as np

from depnet.arrays.cpds import TABLE, Conditionals, Packed
from depnet.arrays.statistics import as_data, associations
from depnet.arrays.structure import Structure, merit_structure
from depnet.checks import whole_number
from depnet.data.labels import find_variable, listed
from depnet.data.tables import DEFAULT_BINS, Bins, EncodedTable, encode
from depnet.data.variables import TableLike
from depnet.gates import GateLike, find_gate, gate_name
from depnet.gates.families import SearchLimits
from depnet.learning.missing_parents import fit_with_missing_parents
from depnet.learning.parent_search import MAX_CANDIDATES, score_structure, table_search
from depnet.network.flat_network import warn
from depnet.network.graph import DependencyNetwork
from depnet.network.origin import Origin

# "merit", "score", or the links themselves: a graph, (parent, child) pairs or {child: parents}.
Links: TypeAlias = str | nx.DiGraph | Mapping[Hashable, Iterable[Hashable]] | Iterable[tuple] | None

_COUNTED_PARENTS = 8


def learn(
    table: TableLike,
    gate: GateLike = "logistic",
    *,
    structure: Links = None,
    max_parents: int | None = None,
    significance: float = 0.05,
    bins: Bins = DEFAULT_BINS,
) -> DependencyNetwork:
    """The dependency network of a DataFrame or 2-D array, with its own names and labels.

    table:        a DataFrame, a 2-D array, or a dict of columns.
    gate:         mean, noisy-or, log-odds, table, logistic, tree, one that you registered, or
                  any scikit-learn classifier.
    structure:    "merit" (EDNA's rule), "score" (a search for each variable), or the links: a
                  graph, (parent, child) pairs or {child: parents}. By default, logistic and tree
                  search by their own score, and the other gates use merit.
    max_parents:  by default 8; or 100 where logistic and tree search by score.
    significance: the level of the tests that a parent must pass. Lower gives fewer links.
    bins:         how many bins a numeric column with more than 12 values gets; or a dict that
                  gives a column a count, its cut points, or None to keep its values as states.

    Returns the DependencyNetwork. What was binned, left out or constant is said in one warning, and
    kept in `graph["notes"]`.

    >>> net = learn({"a": [0, 0, 1, 1] * 9, "b": ["x", "x", "y", "y"] * 9}, gate="mean")
    >>> net.conditional("a", {"b": "y"}).round(2).to_dict()
    {0: 0.05, 1: 0.95}
    """
    fitter = find_gate(gate)
    encoded = encode(table, bins)
    cpds, strengths, method = fit(encoded, gate, structure, max_parents, significance)
    if encoded.notes:
        warn(" ".join(encoded.notes))
    about = {
        "source": "table",
        "gate": gate_name(gate),
        "structure": method,
        "rows": encoded.columns.shape[1],
    }
    names, states = [v.name for v in encoded.variables], [v.states for v in encoded.variables]
    network = DependencyNetwork.from_conditionals(
        cpds, strengths, names, states, **about, notes=encoded.notes
    )
    held = [cpd for _, cpd in network.nodes(data="cpd")]
    optimism = (
        np.array([cpd.parameter_count if cpd.parents else np.inf for cpd in held]) / about["rows"]
    )
    origin = Origin(tuple(names), encoded, (cpds, optimism if fitter.joint else optimism + np.inf))
    for variable, cpd in zip(encoded.variables, held, strict=True):
        network.nodes[variable.name].update(variable.attributes(), cpd=replace(cpd, origin=origin))
    return network


class FittedGate(NamedTuple):
    cpds: Conditionals
    strengths: np.ndarray  # each link's mutual information
    method: str


def fit(
    encoded: EncodedTable,
    gate: GateLike,
    links: Links,
    max_parents: int | None,
    significance: float,
) -> FittedGate:
    """The gate sees only the variables with more than one state."""
    fitter, sizes = find_gate(gate), encoded.sizes
    if not isinstance(significance, Real) or not 0 < significance <= 1:
        raise ValueError(f"significance must be above 0 and at most 1, not {significance!r}.")
    if fitter.binary and (wide := [v.name for v in encoded.variables if len(v.states) > 2]):
        raise ValueError(
            f"the {gate} gate needs variables with two states, and these have more: "
            f"{listed(wide, 8)}. Use another gate."
        )
    if links is None:
        links = "score" if fitter.search else "merit"
    method = links if isinstance(links, str) else "given"
    if isinstance(links, str) and links not in ("merit", "score"):
        raise ValueError(f"structure must be 'merit', 'score' or the links, not {links!r}.")
    if max_parents is None:
        max_parents = MAX_CANDIDATES if method == "score" and fitter.search else _COUNTED_PARENTS
    rules = SearchLimits(whole_number("max_parents", max_parents, least=0), float(significance))

    varying = np.flatnonzero(sizes > 1)
    if not len(varying):
        return FittedGate(_with_constants(None, varying, sizes), np.empty(0), method)
    columns = encoded.columns if len(varying) == len(sizes) else encoded.columns[varying]
    data = as_data(columns.T, sizes[varying])
    found = associations(data)
    if method == "merit":
        structure = merit_structure(
            found, data.sizes, max_parents=rules.max_parents, significance=rules.significance
        )
    elif method == "score":
        structure = score_structure(data, found, fitter.search or table_search, rules)
    else:
        structure = _given(links, [v.name for v in encoded.variables], varying)
    cpds = fit_with_missing_parents(fitter, data, structure)
    if method == "given":
        for i in varying[np.diff(cpds.parent_starts) != np.diff(structure.starts)][:1]:
            name = encoded.variables[i].name
            raise ValueError(f"{name!r} has too many parents for the {gate} gate; give it fewer.")
    children = np.repeat(np.arange(len(varying)), np.diff(cpds.parent_starts))
    strengths = found.information[cpds.parents, children]
    return FittedGate(_with_constants(cpds, varying, sizes), strengths, method)


def _given(links: Iterable, names: list[Hashable], varying: np.ndarray) -> Structure:
    if isinstance(links, nx.Graph):
        links = [(parent, child) for parent in links for child in links.adj[parent]]
    elif isinstance(links, Mapping):
        groups = {child: [p] if np.isscalar(p) else p for child, p in links.items()}
        links = [(parent, child) for child, parents in groups.items() for parent in parents]
    numbers = {names[i]: at for at, i in enumerate(varying)}
    parents: list[list[int]] = [[] for _ in varying]
    for link in links:
        if isinstance(link, str) or not hasattr(link, "__len__") or len(link) != 2:
            raise ValueError(f"a link is a (parent, child) pair, not {link!r}.")
        parent, child = (numbers.get(find_variable(name, names)) for name in link)
        if parent is None or child is None:  # a constant
            continue
        if parent == child:
            raise ValueError(f"{link[0]!r} cannot be its own parent.")
        if parent not in parents[child]:
            parents[child].append(parent)
    return Structure.from_lists(parents)


def _with_constants(
    cpds: Conditionals | None, varying: np.ndarray, sizes: np.ndarray
) -> Conditionals:
    packed = [Packed(TABLE, np.ones(1), np.empty(0, dtype=np.int64))] * len(sizes)
    parents = [np.empty(0, dtype=np.int64)] * len(sizes)
    if cpds is not None:
        for at, i in enumerate(varying):
            packed[i], parents[i] = cpds.of(at), varying[cpds.structure.parents_of(at)]
    return Conditionals.joined(sizes, Structure.from_lists(parents), packed)
