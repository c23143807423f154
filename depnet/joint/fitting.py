"""Fit a table's joint distribution."""

from dataclasses import replace

import numpy as np

from depnet.arrays.indicators import table_associations
from depnet.arrays.statistics import MISSING
from depnet.data.outlines import Outline, without_strays
from depnet.data.pools import Pools
from depnet.data.tables import EncodedTable
from depnet.joint.distribution import JointDistribution
from depnet.joint.junction import known_states
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.checking import checked
from depnet.joint.numbers.fitting import MOST_FITTED_ROWS, Ladder, find_blocks
from depnet.joint.parting import parted_gaussians, parted_states
from depnet.joint.states.fitting import fit_states

_MOST_CELLS, _LEAST_ROWS = 10_000_000, 2000
_MOST_HELD, _LEAST_HELD = 1000, 5  # a fifth of the rows judges the parts


def fit_joint(table: EncodedTable) -> JointDistribution:
    pools = [
        Pools.of(own, table.weights, len(variable.states), variable.kind == "label")
        for own, variable in zip(table.columns, table.variables, strict=True)
    ]
    joined = np.array(
        [own.joined(states) for own, states in zip(pools, table.columns, strict=True)]
    )
    variables, columns, _, numbers, _ = table._replace(columns=joined).unweighted()
    found = table_associations(columns, sizes := table.sizes)
    rng = np.random.default_rng(0)
    order = rng.permutation(columns.shape[1])[: max(_MOST_CELLS // len(sizes), _LEAST_ROWS)]
    rows, held = np.ascontiguousarray(columns[:, order].T), min(len(order) // 5, _MOST_HELD)
    held *= held >= _LEAST_HELD
    states = fit_states(rows, sizes, found.information, rng)
    finite = {i: without_strays(own) for i, own in numbers.items()}
    values = {i: own[order] for i, own in finite.items() if not np.isnan(own[order]).all()}
    finished, whole = [], rows[:MOST_FITTED_ROWS].copy()
    # Gaussians would pay dearly for each pattern of missing labels, so those are drawn first.
    is_label = ~np.isin(np.arange(len(sizes)), list(numbers))
    if values and len(at := np.flatnonzero((whole[:, is_label] == MISSING).any(axis=1))):
        whole[at] = states.draw(known_states(whole[at], sizes), np.arange(len(at)), rng)
    for own, labels in find_blocks(found, sizes, list(values)) if values else []:
        outlines = [Outline.of(finite[i][~np.isnan(finite[i])], variables[i].cuts) for i in own]
        block = Block(own, labels, outlines, [], np.ones(0), [], np.zeros(0))
        cells = np.transpose([values[i] for i in own])
        parted = np.transpose([o.parted(x) for o, x in zip(outlines, cells.T, strict=True)])
        ladder = Ladder(parted[: len(whole)], block.flags(whole, sizes), outlines, held)
        block = replace(block, members=ladder.finished(), weights=ladder.weights)
        block = checked(block, states, cells, rows, rng)
        members = [
            member._replace(mixture=parted_gaussians(member.mixture, [pools[i] for i in labels]))
            for member in block.members
        ]
        finished.append(replace(block, members=members))
    states = replace(states, members=[parted_states(member, pools) for member in states.members])
    return JointDistribution(states, finished, min(table.effective_rows / columns.shape[1], 1))
