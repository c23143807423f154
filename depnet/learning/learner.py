"""Learn a dependency network from a table."""

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from depnet.arrays.cpds import TABLE, Packed
from depnet.arrays.indicators import table_associations
from depnet.arrays.statistics import Data, as_data, associations
from depnet.arrays.structure import Structure
from depnet.checks import unknown, whole_number
from depnet.confidence.posterior import Confidences, confidences
from depnet.data.kinds import Kinds
from depnet.data.labels import Label, listed
from depnet.data.tables import DEFAULT_BINS, Bins, EncodedTable, encode
from depnet.data.variables import TableLike
from depnet.gates import GATES, REGRESSION, Gate, GateLike, find_gate, gate_name, table_gates
from depnet.gates.families import SearchLimits
from depnet.gates.missing_parents import fit_with_missing_parents
from depnet.gates.regression import learning
from depnet.gates.regression.columns import Sample
from depnet.gates.screening import Screen
from depnet.learning.links.given import Constraints, Pairs, as_structure, numbered
from depnet.learning.links.search import by_merit, by_score, table_search
from depnet.learning.links.small_effects import widened
from depnet.network.cpd import learned_cpd
from depnet.network.flat_network import warn
from depnet.network.graph import DependencyNetwork
from depnet.network.origin import Origin
from depnet.regression.model import Regression

# "merit", "score", or the links themselves: a graph, (parent, child) pairs or {child: parents}.
Links: TypeAlias = str | Pairs | None

_COUNTED_PARENTS = 8
_DOUBT = 4  # times the significance: a pair that leaves no more doubt is linked both ways
_SUSPECTS = 25  # the columns most associated with one, which multiple imputation reads too


def learn(
    table: TableLike,
    gate: GateLike = REGRESSION,
    *,
    structure: Links = None,
    required: Pairs | None = None,
    forbidden: Pairs | None = None,
    max_parents: int | None = None,
    significance: float = 0.05,
    bins: Bins = DEFAULT_BINS,
    kinds: Kinds | None = None,
    weights: Label | None = None,
) -> DependencyNetwork:
    """The dependency network of a DataFrame or 2-D array, with its own names and labels.

    table:        a DataFrame, a 2-D array, or a dict of columns.
    gate:         regression, mean, noisy-or, log-odds, table, logistic, tree, one that you
                  registered, or any scikit-learn classifier.
    structure:    "merit" (EDNA's rule), "score" (a search for each variable), or the links: a
                  graph, (parent, child) pairs or {child: parents}. By default, regression,
                  logistic and tree search by their own score, and the other gates use merit.
    required:     pairs of variables that must be linked, both ways.
    forbidden:    pairs that must not be, either way. For one way only, require (parent, child)
                  and forbid its reverse.
    max_parents:  by default 8; a gate that searches by its own score takes as many as help.
    significance: about the share of a variable's parents that may be there by chance. Lower gives
                  fewer links.
    bins:         how many bins a numeric column with more than 12 values gets; or a dict that
                  gives a column a count, its cut points, or None to keep its values as states.
    kinds:        {column: "label", "ordered", "count" or "real"}, where the guess is wrong. A list
                  of its labels, from the least, makes a column ordered.
    weights:      the name of a column of sampling weights, or of counts of like rows.

    Returns the DependencyNetwork. What was binned, left out or constant is said in one warning, and
    kept in `graph["notes"]`.

    >>> net = learn({"a": [0, 0, 1, 1] * 9, "b": ["x", "x", "y", "y"] * 9}, gate="mean")
    >>> net.conditional("a", {"b": "y"}).round(2).to_dict()
    {0: 0.05, 1: 0.95}
    """
    require_gate(gate)
    encoded = encode(table, bins, kinds, weights)
    network = fit(encoded, gate, structure, max_parents, significance, required, forbidden)
    if encoded.notes:
        warn(" ".join(encoded.notes))
    return network


def require_gate(gate: GateLike) -> None:
    if isinstance(gate, str) and gate not in table_gates():
        raise unknown("gate", gate, table_gates())
    if gate != REGRESSION:
        find_gate(gate)


class _Fitted(NamedTuple):
    """By position among the variables with more than one state, which are all that a gate sees."""

    structure: Structure
    models: Sequence[Packed | Regression]
    suspects: Structure | None = None
    confidences: Confidences | None = None


class _Task(NamedTuple):
    table: EncodedTable
    screen: Screen
    constraints: Constraints
    rules: SearchLimits
    structure: Structure | None  # unless the gate is to search


def fit(
    encoded: EncodedTable,
    gate: GateLike,
    links: Links,
    max_parents: int | None,
    significance: float,
    required: Pairs | None = None,
    forbidden: Pairs | None = None,
) -> DependencyNetwork:
    fitter = None if gate == REGRESSION else find_gate(gate)
    if not isinstance(significance, Real) or not 0 < significance <= 1:
        raise ValueError(f"significance must be above 0 and at most 1, not {significance!r}.")
    wide = [v.name for v in encoded.variables if len(v.states) > 2]
    if fitter and fitter.binary and wide:
        raise ValueError(
            f"the {gate} gate needs variables with two states, and these have more: "
            f"{listed(wide, 8)}. Use another gate."
        )
    has_search = not fitter or fitter.search
    if links is None:
        links = "score" if has_search else "merit"
    method = links if isinstance(links, str) else "given"
    if isinstance(links, str) and links not in ("merit", "score"):
        raise ValueError(f"structure must be 'merit', 'score' or the links, not {links!r}.")
    if max_parents is None:
        is_open = method == "given" or (method == "score" and has_search)
        max_parents = len(encoded.variables) if is_open else _COUNTED_PARENTS
    rules = SearchLimits(whole_number("max_parents", max_parents, least=0), float(significance))

    names, varying = [v.name for v in encoded.variables], np.flatnonzero(encoded.sizes > 1)
    constraints = Constraints.of(required, forbidden, names, varying)
    about = {"source": "table", "gate": gate_name(gate), "structure": method}
    if not len(varying):
        return _network(encoded, gate, _Fitted(Structure.from_lists([]), []), np.empty(0), about)
    table = encoded if len(varying) == len(names) else encoded.only(varying.tolist())
    data = as_data(table.unweighted().columns.T, table.sizes)
    # The kernel is faster, but only merit has to wait for the compiler in any case.
    found = (
        associations(data) if method == "merit" else table_associations(data.columns, data.sizes)
    )
    if table.weights is not None:
        worth = found.support * table.effective_rows / len(table.weights)
        found = found._replace(support=np.ceil(worth).astype(found.support.dtype))
    screen, structure = Screen(constraints.allowed(found), data.sizes, rules.significance), None
    if method == "given":
        pairs = numbered(links, names, varying, "structure")
        structure = constraints.applied(as_structure(pairs, len(varying)), None)
    else:
        constraints.require_room(rules.max_parents, [names[i] for i in varying])
    if method == "merit":
        structure = constraints.applied(by_merit(screen, rules), rules.max_parents)
    task = _Task(table, screen, constraints, rules, structure)
    fitted = _on_states(task, fitter, data) if fitter else _by_value(task)
    wanted = structure if structure and method == "given" else constraints.required
    for i in varying[np.diff(fitted.structure.starts) < np.diff(wanted.starts)][:1]:
        raise ValueError(f"{names[i]!r} has too many parents for the {gate} gate; give it fewer.")
    strengths = found.information[fitted.structure.parents, fitted.structure.children]
    return _network(encoded, gate, fitted, strengths, about)


def _on_states(task: _Task, gate: Gate, data: Data) -> _Fitted:
    _, screen, constraints, rules, structure = task
    if not structure:
        found = by_score(data, screen, gate.search or table_search, rules)
        structure = constraints.applied(found, rules.max_parents)
    cpds, seen = fit_with_missing_parents(gate, data, structure)
    if not task.structure and gate is GATES["logistic"]:
        cpds = widened(seen, cpds, screen, rules)
    return _Fitted(cpds.structure, [cpds.of(i) for i in range(len(data.sizes))])


def _by_value(task: _Task) -> _Fitted:
    table, screen, constraints, rules, structure = task
    rng, variables = np.random.default_rng(0), range(len(table.variables))
    sample = Sample.of(table, rng)
    if structure:
        return _Fitted(structure, learning.fit(sample, structure, variables, rng))
    offered = learning.offered(sample, screen)
    found = learning.search(sample, offered, rules)
    # The test of links also counts tables, and so sees some that no additive model shows.
    sure = confidences(table, zip(found.parents.tolist(), found.children.tolist(), strict=True))
    least = max(1 - _DOUBT * rules.significance, 0.5)
    ranked = sorted(sure, key=sure.__getitem__, reverse=True)
    likely = [link for pair in ranked if sure[pair] >= least for link in (pair, pair[::-1])]
    structure = _merged(found, as_structure(likely, len(variables)), rules.max_parents)
    structure = constraints.applied(structure, rules.max_parents)
    near = Structure.from_lists([own[:_SUSPECTS] for own in offered])
    suspects = _merged(structure, near, rules.max_parents)
    return _Fitted(structure, learning.fit(sample, structure, variables, rng), suspects, sure)


def _merged(first: Structure, second: Structure, most: int) -> Structure:
    lists = ([*first.parents_of(i), *second.parents_of(i)] for i in range(len(first.starts) - 1))
    return Structure.from_lists([[*dict.fromkeys(own)][:most] for own in lists])


def _network(
    encoded: EncodedTable, gate: GateLike, fitted: _Fitted, strengths: np.ndarray, about: dict
) -> DependencyNetwork:
    variables, varying = encoded.variables, np.flatnonzero(encoded.sizes > 1)
    places = {i: at for at, i in enumerate(varying.tolist())}

    def among_all(own: Structure) -> Structure:
        return Structure.from_lists(
            [
                varying[own.parents_of(places[i])] if i in places else []
                for i in range(len(variables))
            ]
        )

    structure, names = among_all(fitted.structure), [v.name for v in variables]
    origin = Origin(tuple(names), encoded, gate=gate)
    origin.links = np.column_stack([structure.parents, structure.children])
    origin.suspects = among_all(fitted.suspects) if fitted.suspects else None
    if fitted.confidences is not None:
        at = varying.tolist()
        origin.confidences = {(at[a], at[b]): own for (a, b), own in fitted.confidences.items()}
    links = zip(*origin.links.T.tolist(), strengths, strict=True)
    about |= {"rows": encoded.columns.shape[1], "notes": encoded.notes}
    network = DependencyNetwork.from_links(names, None, links, **about)
    constant = Packed(TABLE, np.ones(1), np.empty(0, dtype=np.int64))
    for i, variable in enumerate(variables):
        model = fitted.models[places[i]] if i in places else constant
        cpd = learned_cpd(variable, [variables[p] for p in structure.parents_of(i)], model, origin)
        network.nodes[variable.name].update(variable.attributes(), cpd=cpd)
    return network
