"""Fit a table's joint distribution."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from depnet.arrays.statistics import MISSING, Associations
from depnet.data.outlines import Outline, without_strays
from depnet.data.variables import LEAST_LABEL_ROWS
from depnet.joint.distribution import JointDistribution
from depnet.joint.junction import known_states
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.checking import checked
from depnet.joint.numbers.fitting import MOST_FITTED_ROWS, Ladder, find_blocks
from depnet.joint.states.fitting import fit_states

_MOST_CELLS, _LEAST_ROWS = 10_000_000, 2000
_MOST_HELD, _LEAST_HELD = 1000, 5  # a fifth of the rows judges the parts


def fit_joint(
    columns: np.ndarray,
    numbers: Mapping[int, np.ndarray],
    cuts: Mapping[int, tuple[float, ...]],
    found: Associations,
    sizes: np.ndarray,
) -> JointDistribution:
    """From (variables, rows) states, and the values and cuts of the numeric variables."""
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
        outlines = [Outline.of(finite[i][~np.isnan(finite[i])], cuts[i]) for i in own]
        block = Block(own, labels, outlines, [], np.ones(0), [], np.zeros(0))
        table = np.transpose([values[i] for i in own])
        parted = np.transpose([o.parted(x) for o, x in zip(outlines, table.T, strict=True)])
        flags = block.flags(whole, sizes)
        flags[:, np.nansum(block.flags(rows[: len(whole)], sizes), axis=0) < LEAST_LABEL_ROWS] = 0
        ladder = Ladder(parted[: len(whole)], flags, outlines, held)
        block = replace(block, members=ladder.finished(), weights=ladder.weights)
        finished.append(checked(block, states, table, rows, rng))
    return JointDistribution(states, finished)
