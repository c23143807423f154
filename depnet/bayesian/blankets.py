"""A Bayesian network's tables as each variable's CPD given its Markov blanket, and back again."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from depnet.arrays.cpds import PRODUCT, TABLE, Conditionals, Packed
from depnet.arrays.structure import Structure
from depnet.data.labels import Label, States, listed
from depnet.network.checking import check
from depnet.network.cpd import CPD

MAX_VARIABLES, MAX_STATES, MAX_LINKS = 10_000, 1_000, 500_000
#: A table is kept once for each of its variables.
MAX_CELLS = 50_000_000
# Stands for ln 0. Its exponential is exactly 0, yet a chain can leave an impossible state.
_IMPOSSIBLE = -10_000.0
_STRENGTH_ROWS = 20_000
_ROUNDING = 0.01 + 1e-5  # how far from 1 a row may add up, as in pgmpy


class OwnTable(NamedTuple):
    """P(variable | parents) in a Bayesian network: an axis for each parent, then the variable's."""

    variable: Label
    states: States
    parents: tuple[Label, ...]
    values: np.ndarray

    @property
    def scope(self) -> tuple[Label, ...]:
        return (*self.parents, self.variable)

    @property
    def packed(self) -> Packed:
        rows = self.values.reshape(-1, len(self.states))
        return Packed(TABLE, np.append(rows.mean(axis=0), rows), np.arange(len(rows)))


def require_size(shapes: Sequence[Sequence[int]]) -> None:
    """Refuse tables of these shapes before they are made."""
    for what, count, most in (
        ("variables", len(shapes), MAX_VARIABLES),
        ("states of a variable", max((shape[-1] for shape in shapes), default=0), MAX_STATES),
        (
            "cells, times their tables' variables",
            sum(len(s) * math.prod(s) for s in shapes),
            MAX_CELLS,
        ),
        ("links", sum(len(shape) * (len(shape) - 1) for shape in shapes), MAX_LINKS),
    ):
        if count > most:
            raise ValueError(f"the Bayesian network is above the limit of {most:,} {what}.")


def blanket_conditionals(
    tables: Sequence[OwnTable],
) -> tuple[Conditionals, np.ndarray, list[Label], list[States]]:
    """Each variable's CPD given all others, the links' strengths, the names and the states.

    A strength is the mutual information in a fixed sample of the network.
    """
    if not tables:
        raise ValueError("the Bayesian network has no variables.")
    require_size([table.values.shape for table in tables])
    _require_acyclic(_arrows(tables))
    tables = [_normalised(table) for table in tables]
    numbers = {table.variable: i for i, table in enumerate(tables)}
    touching = [[table] for table in tables]  # its own comes first: `own_tables` looks there
    for table in tables:
        for parent in table.parents:
            touching[numbers[parent]].append(table)
    names = list(numbers)
    blankets = [
        sorted({numbers[name] for table in own for name in table.scope} - {i})
        for i, own in enumerate(touching)
    ]
    packed = [
        _product(name, [names[j] for j in blanket], own)
        for name, blanket, own in zip(names, blankets, touching, strict=True)
    ]
    sizes = np.array([len(table.states) for table in tables])
    cpds = Conditionals.joined(sizes, Structure.from_lists(blankets), packed)
    arrows = Structure.from_lists([[numbers[p] for p in table.parents] for table in tables])
    forward = Conditionals.joined(sizes, arrows, [table.packed for table in tables])
    return cpds, _strengths(forward, blankets), names, [table.states for table in tables]


def _arrows(tables: Sequence[OwnTable]) -> nx.DiGraph:
    return nx.DiGraph([(parent, table.variable) for table in tables for parent in table.parents])


def _require_acyclic(graph: nx.DiGraph, advice: str = "") -> None:
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [parent for parent, _ in nx.find_cycle(graph)]
        raise ValueError(
            "a Bayesian network must be acyclic, but this network has the cycle "
            f"{' -> '.join(map(repr, [*cycle, cycle[0]]))}.{advice}"
        )


def _normalised(table: OwnTable) -> OwnTable:
    totals = table.values.sum(axis=-1, keepdims=True)
    is_sound = (abs(totals[..., 0] - 1) <= _ROUNDING) & (table.values >= 0).all(axis=-1)
    if not is_sound.all():
        row = table.values.reshape(-1, len(table.states))[np.argmin(is_sound)]
        raise ValueError(
            f"the table of {table.variable!r} has the row {listed(row, 8)}, which does not hold "
            "probabilities that add up to 1."
        )
    return table._replace(values=table.values / totals)


def _product(name: Label, blanket: list[Label], tables: list[OwnTable]) -> Packed:
    """The factors are kept apart, since one table over a whole blanket can be vast."""
    places, start = {other: at for at, other in enumerate(blanket)}, 0
    factors: list[np.ndarray] = []
    keys: list[int] = []
    for table in tables:
        values = np.moveaxis(table.values, table.scope.index(name), -1)
        others = [places[other] for other in table.scope if other != name]
        keys += [start, len(others)]
        for axis, parent in enumerate(others):
            keys += [parent, math.prod(values.shape[axis + 1 :])]
        factors.append(np.log(values, out=np.full(values.shape, _IMPOSSIBLE), where=values > 0))
        start += values.size
    return Packed(PRODUCT, np.concatenate(factors, axis=None), np.array(keys))


def _strengths(forward: Conditionals, blankets: list[list[int]]) -> np.ndarray:
    from scipy.special import entr

    from depnet.sampling.forward import logic_sample

    # Fewer rows for a large network, so that the work stays within seconds.
    count = int(np.clip(4e8 // (len(blankets) + sum(map(len, blankets))), 1000, _STRENGTH_ROWS))
    columns = logic_sample(forward, count, np.random.default_rng(0)).T.copy()

    def entropy(codes: np.ndarray) -> float:
        return float(entr(np.bincount(codes) / count).sum())

    alone = list(map(entropy, columns))
    shared = {
        (i, j): alone[i] + alone[j] - entropy(columns[i] * forward.sizes[j] + columns[j])
        for i, blanket in enumerate(blankets)
        for j in blanket
        if i < j
    }
    pairs = [(min(i, j), max(i, j)) for i, blanket in enumerate(blankets) for j in blanket]
    return np.maximum([shared[pair] for pair in pairs], 0.0)


def own_tables(network: nx.DiGraph) -> list[OwnTable] | None:
    """The tables that `blanket_conditionals` was given; None if the CPDs are not of its making."""
    try:
        check(network)
    except ValueError:
        return None
    factors = {name: list(_factors(cpd)) for name, cpd in network.nodes(data="cpd")}
    if not all(factors.values()):
        return None
    logs = {name: own[0] for name, own in factors.items()}
    arrows = _arrows(list(logs.values()))
    arrows.add_nodes_from(logs)
    for name, (_, *others) in factors.items():
        children = [logs[child] for child in arrows.succ[name]]
        if sorted(map(_fingerprint, others)) != sorted(map(_fingerprint, children)):
            return None
    with np.errstate(over="ignore"):
        tables = [table._replace(values=np.exp(table.values)) for table in logs.values()]
    are_sound = all(np.allclose(table.values.sum(axis=-1), 1) for table in tables)
    if not (are_sound and nx.is_directed_acyclic_graph(arrows)):
        return None
    return [table._replace(values=_as_written(table.values)) for table in tables]


def _factors(cpd: CPD) -> Iterator[OwnTable]:
    """Each factor of a product as a table of logarithms; none for a CPD of another form."""
    if cpd.regression:  # packing one would tabulate it
        return
    form, numbers, packed_keys = cpd.packed
    keys, at = packed_keys.tolist() if form == PRODUCT else [], 0
    while at < len(keys):
        start, count = keys[at : at + 2]
        places, steps = (keys[at + k : at + 2 + 2 * count : 2] for k in (2, 3))
        grid = np.ix_(*(range(len(cpd.parent_states[p])) for p in places), range(len(cpd.states)))
        cells = start + sum(axis * step for axis, step in zip(grid, [*steps, 1], strict=True))
        yield OwnTable(
            cpd.variable, cpd.states, tuple(cpd.parents[p] for p in places), numbers[cells]
        )
        at += 2 + 2 * count


def _fingerprint(table: OwnTable) -> tuple[list[str], bytes]:
    """The same for the same factor, in whatever order its axes are."""
    names = list(map(repr, table.scope))
    return sorted(names), table.values.transpose(np.argsort(names)).tobytes()


def _as_written(values: np.ndarray) -> np.ndarray:
    """A logarithm blurs the last digit, so that 0.1 comes back as 0.10000000000000002."""
    short = values.round(12)
    return np.where(abs(short - values) <= 1e-14 * values, short, values)


def tables_of(network: nx.DiGraph) -> list[OwnTable]:
    """The tables of a network that came from a Bayesian network, or that has no cycle."""
    if tables := own_tables(network):
        return tables
    check(network)
    _require_acyclic(network, " GraphML and save can hold cycles.")
    return [full_table(cpd) for _, cpd in network.nodes(data="cpd")]


def full_table(cpd: CPD) -> OwnTable:
    shape = [*map(len, cpd.parent_states), len(cpd.states)]
    return OwnTable(cpd.variable, cpd.states, cpd.parents, cpd.table().to_numpy().reshape(shape))


def fill_acyclic(empty: nx.DiGraph, network: nx.DiGraph, tables: Sequence[OwnTable]) -> None:
    """Give `empty` the tables and their arrows, with the other attributes that `network` has."""
    states = {table.variable: table.states for table in tables}
    empty.graph.update(network.graph)
    empty.add_nodes_from(network.nodes.items())
    for table in tables:
        name, parents = table.variable, table.parents
        empty.add_edges_from((parent, name, network.edges[parent, name]) for parent in parents)
        parent_states = tuple(states[parent] for parent in parents)
        empty.nodes[name]["cpd"] = CPD(name, table.states, parents, parent_states, table.packed)
