"""Between pgmpy's Bayesian networks and dependency networks."""

import math
from collections.abc import Callable, Collection, Hashable

import networkx as nx
import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from depnet.arrays.cpds import PRODUCT, TABLE, Conditionals, Packed
from depnet.arrays.statistics import as_data, associations
from depnet.arrays.structure import Structure
from depnet.data.labels import plain
from depnet.network.checking import check
from depnet.sampling.forward import logic_sample

# Stands for ln 0. Its exponential is exactly 0, yet a chain can leave an impossible state.
_IMPOSSIBLE = -10_000.0
_STRENGTH_ROWS = 20_000

# A CPD as its variables, by number and with the child last, and an axis for each.
_Factor = tuple[list[int], np.ndarray]


def blanket_conditionals(
    model: DiscreteBayesianNetwork,
) -> tuple[Conditionals, np.ndarray, list, list[tuple]]:
    """Each variable's CPD given all others, the links' strengths, the names and the states.

    A strength is the mutual information in a fixed sample of the network.
    """
    if not isinstance(model, DiscreteBayesianNetwork):
        raise TypeError(
            f"expected a pgmpy DiscreteBayesianNetwork, not {type(model).__name__}; "
            "for a file, use depnet.load(path)."
        )
    if not len(model):
        raise ValueError("the Bayesian network has no variables.")
    model.check_model()
    names = list(model)
    numbers, tables = {name: i for i, name in enumerate(names)}, list(map(model.get_cpds, names))
    states = [tuple(map(plain, table.state_names[table.variable])) for table in tables]
    sizes, factors = np.array([len(own) for own in states]), []
    for table in tables:
        values = np.moveaxis(np.asarray(table.values, dtype=float), 0, -1)
        scope = [numbers[name] for name in (*table.variables[1:], table.variable)]
        factors.append((scope, values / values.sum(axis=-1, keepdims=True)))
    touching = [[factors[numbers[c]] for c in (name, *model.succ[name])] for name in names]
    blankets = [sorted({j for s, _ in own for j in s} - {i}) for i, own in enumerate(touching)]
    packed = [_product(i, blankets[i], own) for i, own in enumerate(touching)]
    cpds = Conditionals.joined(sizes, Structure.from_lists(blankets), packed)
    children = np.repeat(np.arange(len(names)), np.diff(cpds.parent_starts))
    return cpds, _information(sizes, factors)[cpds.parents, children], names, states


def _product(i: int, blanket: list[int], factors: list[_Factor]) -> Packed:
    """The factors are kept apart, since one table over a whole blanket can be vast."""
    tables: list[np.ndarray] = []
    keys: list[int] = []
    for scope, values in factors:
        table = np.moveaxis(values, scope.index(i), -1)
        others = [blanket.index(j) for j in scope if j != i]
        keys += [sum(map(len, tables)), len(others)]
        for axis, parent in enumerate(others):
            keys += [parent, math.prod(table.shape[axis + 1 :])]
        tables.append(np.log(table, out=np.full(table.shape, _IMPOSSIBLE), where=table > 0).ravel())
    return Packed(PRODUCT, np.concatenate(tables), np.array(keys))


def _information(sizes: np.ndarray, factors: list[_Factor]) -> np.ndarray:
    tables = [values.reshape(-1, values.shape[-1]) for _, values in factors]
    packed = [Packed(TABLE, np.vstack([t[0], t]), np.arange(len(t))) for t in tables]
    forward = Conditionals.joined(sizes, Structure.from_lists([s[:-1] for s, _ in factors]), packed)
    rows = logic_sample(forward, _STRENGTH_ROWS, np.random.default_rng(0))
    return associations(as_data(rows, sizes)).information


def tabular_cpd(
    network: nx.DiGraph, name: Hashable, rename: Callable[[Collection], list] = list
) -> TabularCPD:
    cpd = network.nodes[name]["cpd"]
    child, *parents = members = rename([name, *cpd.parents])
    return TabularCPD(
        child,
        len(cpd.states),
        cpd.table().to_numpy().T,
        evidence=parents or None,
        evidence_card=[len(states) for states in cpd.parent_states] or None,
        state_names=dict(zip(members, map(rename, (cpd.states, *cpd.parent_states)), strict=True)),
    )


def bayesian_network(
    network: nx.DiGraph, rename: Callable[[Collection], list] = list
) -> DiscreteBayesianNetwork:
    """`rename` is applied to every list of names or states."""
    check(network)
    if not nx.is_directed_acyclic_graph(network):
        cycle = [parent for parent, _ in nx.find_cycle(network)]
        raise ValueError(
            "a Bayesian network must be acyclic, but this network has the cycle "
            f"{' -> '.join(map(repr, [*cycle, cycle[0]]))}. GraphML and save can hold cycles."
        )
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(rename(network))
    model.add_edges_from([tuple(rename(edge)) for edge in network.edges])
    model.add_cpds(*(tabular_cpd(network, name, rename) for name in network))
    return model
