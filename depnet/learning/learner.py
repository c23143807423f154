"""Learn a dependency network from a table."""

from dataclasses import replace
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from depnet.arrays.cpds import TABLE, Conditionals, Packed
from depnet.arrays.indicators import table_associations
from depnet.arrays.statistics import as_data, associations
from depnet.arrays.structure import Structure
from depnet.checks import whole_number
from depnet.data.labels import listed
from depnet.data.tables import DEFAULT_BINS, Bins, EncodedTable, encode
from depnet.data.variables import TableLike
from depnet.gates import GateLike, find_gate, gate_name
from depnet.gates.families import SearchLimits
from depnet.learning.links.given import Constraints, Pairs, as_structure, numbered
from depnet.learning.links.screening import Screen
from depnet.learning.links.search import by_merit, by_score, table_search
from depnet.learning.links.small_effects import widened
from depnet.learning.missing_parents import fit_with_missing_parents
from depnet.network.flat_network import warn
from depnet.network.graph import DependencyNetwork
from depnet.network.origin import Origin

# "merit", "score", or the links themselves: a graph, (parent, child) pairs or {child: parents}.
Links: TypeAlias = str | Pairs | None

_COUNTED_PARENTS = 8


def learn(
    table: TableLike,
    gate: GateLike = "logistic",
    *,
    structure: Links = None,
    required: Pairs | None = None,
    forbidden: Pairs | None = None,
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
    required:     pairs of variables that must be linked, both ways.
    forbidden:    pairs that must not be, either way. For one way only, require (parent, child)
                  and forbid its reverse.
    max_parents:  by default 8; logistic and tree, searching by score, take as many as help.
    significance: about the share of a variable's parents that may be there by chance. Lower gives
                  fewer links.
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
    cpds, strengths, method = fit(
        encoded, gate, structure, max_parents, significance, required, forbidden
    )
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
    origin.links = np.column_stack([cpds.parents, cpds.structure.children])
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
    required: Pairs | None = None,
    forbidden: Pairs | None = None,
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
        is_open = method == "given" or (method == "score" and fitter.search)
        max_parents = len(sizes) if is_open else _COUNTED_PARENTS
    rules = SearchLimits(whole_number("max_parents", max_parents, least=0), float(significance))

    names, varying = [v.name for v in encoded.variables], np.flatnonzero(sizes > 1)
    constraints = Constraints.of(required, forbidden, names, varying)
    if not len(varying):
        return FittedGate(_with_constants(None, varying, sizes), np.empty(0), method)
    columns = encoded.columns if len(varying) == len(sizes) else encoded.columns[varying]
    data = as_data(columns.T, sizes[varying])
    # The kernel is faster, but only merit has to wait for the compiler in any case.
    found = (
        associations(data) if method == "merit" else table_associations(data.columns, data.sizes)
    )
    screen = Screen(constraints.allowed(found), data.sizes, rules.significance)
    if method == "given":
        pairs = numbered(links, names, varying, "structure")
        structure = constraints.applied(as_structure(pairs, len(varying)), None)
    else:
        constraints.require_room(rules.max_parents, [names[i] for i in varying])
        if method == "merit":
            structure = by_merit(screen, rules)
        else:
            structure = by_score(data, screen, fitter.search or table_search, rules)
        structure = constraints.applied(structure, rules.max_parents)
    cpds, seen = fit_with_missing_parents(fitter, data, structure)
    wanted = structure if method == "given" else constraints.required
    for i in varying[np.diff(cpds.parent_starts) < np.diff(wanted.starts)][:1]:
        raise ValueError(f"{names[i]!r} has too many parents for the {gate} gate; give it fewer.")
    if method == "score" and gate == "logistic":
        cpds = widened(seen, cpds, screen, rules)
    strengths = found.information[cpds.parents, cpds.structure.children]
    return FittedGate(_with_constants(cpds, varying, sizes), strengths, method)


def _with_constants(
    cpds: Conditionals | None, varying: np.ndarray, sizes: np.ndarray
) -> Conditionals:
    packed = [Packed(TABLE, np.ones(1), np.empty(0, dtype=np.int64))] * len(sizes)
    parents = [np.empty(0, dtype=np.int64)] * len(sizes)
    if cpds is not None:
        for at, i in enumerate(varying):
            packed[i], parents[i] = cpds.of(at), varying[cpds.structure.parents_of(at)]
    return Conditionals.joined(sizes, Structure.from_lists(parents), packed)
