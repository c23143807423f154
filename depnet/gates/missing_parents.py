"""Fit a gate that reads whole families, when many rows lack one parent or another."""

import numpy as np

from depnet.arrays.cpds import Conditionals, probabilities
from depnet.arrays.statistics import MISSING, Data, as_data
from depnet.arrays.structure import Structure
from depnet.gates import Gate, logistic
from depnet.joint.junction import choose
from depnet.sampling.chains import advance, blocks, scatter
from depnet.sampling.forward import find_cycle

_TOLERATED_SHARE = 0.05
_SWEEPS = 10


def fit_with_missing_parents(
    gate: Gate, data: Data, structure: Structure
) -> tuple[Conditionals, Data]:
    """One step of stochastic EM: each missing parent is drawn given the rest of its row.

    A missing child is never filled, so only what was observed counts as an outcome. The gate
    sees each variable twice: as it is, to be a child, and filled in, to be a parent. Returns
    the CPDs, and the data that the gate saw.
    """
    n = len(data.sizes)
    if not gate.joint or all(_lost(data, structure, i) <= _TOLERATED_SHARE for i in range(n)):
        return gate(data, structure), data
    filled = _drawn(logistic.fit(data, structure), data.columns.T.copy())
    twice = as_data(np.vstack([data.columns, filled.T]).T, np.tile(data.sizes, 2))
    cpds = gate(twice, Structure(np.pad(structure.starts, (0, n), "edge"), structure.parents + n))
    return Conditionals.joined(data.sizes, structure, [cpds.of(i) for i in range(n)]), twice


def _lost(data: Data, structure: Structure, i: int) -> float:
    """The share of the rows with variable i that lack one of its parents."""
    whole = np.bitwise_and.reduce(data.known[[i, *structure.parents_of(i)]])
    return 1 - np.bitwise_count(whole).sum() / max(np.bitwise_count(data.known[i]).sum(), 1)


def _drawn(cpds: Conditionals, rows: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    # In a Bayesian network a variable's children have a say too, which only the kernel reads.
    move = _sweep if find_cycle(cpds.structure) else advance
    for block in blocks(np.flatnonzero((rows == MISSING).any(axis=1)), cpds.sizes.sum()):
        free = rows[block] == MISSING
        states = scatter(cpds, rows[block], free, rng)
        move(cpds, states, free, _SWEEPS, rng)
        rows[block] = states
    return rows


def _sweep(
    cpds: Conditionals, states: np.ndarray, free: np.ndarray, sweeps: int, rng: np.random.Generator
) -> None:
    """Gibbs sampling of all rows at once. It is a small part of learning, unlike compiling."""
    gaps = {i: np.flatnonzero(free[:, i]) for i in np.flatnonzero(free.any(axis=0)).tolist()}
    for _ in range(sweeps):
        for i, at in gaps.items():
            states[at, i] = choose(probabilities(cpds, i, states[at]).T, rng)
