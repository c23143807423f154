"""pgmpy's hill climbing and scores with nothing replaced, as a check on the quick ones."""

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BIC, BDeu

from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure


def stock_hill_climb(
    data: Data,
    *,
    equivalent_sample_size: float | None,
    max_parents: int,
    start: Structure | None,
    order: np.ndarray,
) -> Structure:
    """As `hill_climb`, on the BDeu score or, with no `equivalent_sample_size`, on the BIC."""
    # pgmpy breaks ties by label, so the labels are places in `order`. Its BDeu is wrong for a
    # constant, which cannot be linked anyway.
    variables = [i for i in order.tolist() if np.ptp(data.columns[i])]
    label = {variable: place for place, variable in enumerate(variables)}
    parents: list[list[int]] = [[] for _ in order]
    if len(variables) < 2 or max_parents == 0:
        return Structure.from_lists(parents)
    frame, graph = pd.DataFrame(data.columns[variables].T), DAG()
    graph.add_nodes_from(frame.columns)
    for child in variables:
        earlier = start.parents_of(child)[:max_parents].tolist() if start else []
        graph.add_edges_from([(label[p], label[child]) for p in earlier if p in label])
    states = {label[i]: list(range(data.sizes[i])) for i in variables}
    score = (
        BIC(frame, state_names=states)
        if equivalent_sample_size is None
        else BDeu(frame, equivalent_sample_size, state_names=states)
    )
    search = HillClimbSearch(
        score,
        graph,
        tabu_length=0,
        max_indegree=max_parents,
        return_type="dag",
        show_progress=False,
    )
    for parent, child in search.fit(frame).causal_graph_.edges:
        parents[variables[child]].append(variables[parent])
    return Structure.from_lists([sorted(group) for group in parents])
