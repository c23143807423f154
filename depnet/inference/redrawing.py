"""Another network that the table could as well have given, for proper multiple imputation.

The CPDs are fitted again under a Bayesian bootstrap of the rows (Rubin 1981). A saved network has
no rows, so it draws as many as it learned from.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from depnet.arrays.cpds import Packed
from depnet.arrays.statistics import MISSING, as_data
from depnet.arrays.structure import Structure
from depnet.data.tables import EncodedTable
from depnet.gates import GATES, find_gate
from depnet.gates.missing_parents import fit_with_missing_parents
from depnet.gates.regression import learning
from depnet.gates.regression.columns import Sample
from depnet.inference import estimates
from depnet.inference.evidence import Given
from depnet.network.cpd import learned_cpd
from depnet.network.flat_network import FlatNetwork, warn
from depnet.network.origin import Origin
from depnet.regression.model import Regression

_MOST_ROWS = 50_000


def redrawn(flat: FlatNetwork, wanted: np.ndarray, rng: np.random.Generator) -> FlatNetwork:
    """With new CPDs for the variables `wanted`, at least. One that was not learned stays."""
    if not (origin := flat.origin):
        return flat
    gate = origin.gate or flat.network.graph.get("gate")
    if not flat.by_value and not origin.gate and gate not in GATES:
        warn(f"The gate {gate!r} is not at hand, so the draws leave out the doubt in the model.")
        return flat
    table, network = origin.table or _like_the_table(flat, rng), flat.network.copy()
    varying = np.flatnonzero(flat.sizes > 1)
    models: Mapping[int, Packed | Regression]
    if flat.by_value:
        # A link that just missed the test is in doubt too, so the near misses take part.
        structure, sample = origin.suspects or flat.structure, Sample.of(table, rng)
        sample = replace(sample, weights=sample.weights * rng.exponential(size=len(sample.weights)))
        children = np.intersect1d(wanted, varying).tolist()
        models = dict(zip(children, learning.fit(sample, structure, children, rng), strict=True))
    else:
        rows, structure = np.arange(table.columns.shape[1]), flat.structure
        table = table.take(rng.choice(rows, len(rows)))
        data = as_data(table.unweighted().columns[varying].T, flat.sizes[varying])
        inner = Structure.from_lists([np.searchsorted(varying, flat.parents[i]) for i in varying])
        cpds = fit_with_missing_parents(find_gate(gate), data, inner)[0] if len(varying) else None
        models = {i: cpds.of(at) for at, i in enumerate(varying.tolist()) if cpds}
        origin = Origin(origin.names, table)
    for i, variable in enumerate(flat.variables):
        cpd = replace(flat.held[i], origin=origin)
        if i in models:
            parents = [flat.variables[p] for p in structure.parents_of(i)]
            cpd = learned_cpd(variable, parents, models[i], origin)
            network.add_edges_from((parent.name, variable.name) for parent in parents)
        network.nodes[variable.name]["cpd"] = cpd
    return FlatNetwork(network)


def _like_the_table(flat: FlatNetwork, rng: np.random.Generator) -> EncodedTable:
    """As many rows as the table was worth, and in each column as many gaps."""
    count = int(np.clip(flat.joint.states.rows * flat.joint.efficiency, 2, _MOST_ROWS))
    rows = estimates.draw(flat, Given(len(flat.sizes)), count, True, None, rng)
    known = [cpd.regression.rows if cpd.regression else count for cpd in flat.held]
    is_kept = rng.permuted(np.arange(count)[:, None] < np.ceil(known), axis=0)
    values = np.where(is_kept, rows.levelled(flat.variables), np.nan)
    numbers = {i: values[:, i] for i, variable in enumerate(flat.variables) if variable.cuts}
    columns = np.ascontiguousarray(np.where(is_kept, rows.states, MISSING).T, dtype=np.int16)
    return EncodedTable(flat.variables, columns, [], numbers)
