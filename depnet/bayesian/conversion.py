"""Between pgmpy's Bayesian networks and ours."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from depnet.bayesian.blankets import OwnTable, full_table, tables_of
from depnet.data.labels import Label, States, plain
from depnet.network.cpd import CPD


def tables_from_pgmpy(model: DiscreteBayesianNetwork) -> list[OwnTable]:
    if not isinstance(model, DiscreteBayesianNetwork):
        raise TypeError(
            f"expected a pgmpy DiscreteBayesianNetwork, not {type(model).__name__}; "
            "for a file, use depnet.load(path)."
        )
    model.check_model()
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    return [
        OwnTable(
            name,
            tuple(map(plain, cpds[name].state_names[name])),
            tuple(cpds[name].variables[1:]),
            np.moveaxis(np.asarray(cpds[name].values, dtype=float), 0, -1),
        )
        for name in model
    ]


def tabular_cpd(cpd: CPD) -> TabularCPD:
    states = zip((cpd.variable, *cpd.parents), (cpd.states, *cpd.parent_states), strict=True)
    return _tabular(full_table(cpd), dict(states))


def _tabular(table: OwnTable, states: Mapping[Label, States]) -> TabularCPD:
    return TabularCPD(
        table.variable,
        len(table.states),
        table.values.reshape(-1, len(table.states)).T,
        evidence=list(table.parents) or None,
        evidence_card=list(table.values.shape[:-1]) or None,
        state_names={name: list(states[name]) for name in (table.variable, *table.parents)},
    )


def bayesian_network(network: nx.DiGraph) -> DiscreteBayesianNetwork:
    tables = tables_of(network)
    states = {table.variable: table.states for table in tables}
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(states)
    model.add_edges_from([(parent, table.variable) for table in tables for parent in table.parents])
    model.add_cpds(*(_tabular(table, states) for table in tables))
    return model
