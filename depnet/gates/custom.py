"""A user's one-function gate, tabulated so that kernels and saved files need no Python."""

from collections.abc import Callable
from itertools import product

import numpy as np

from depnet.arrays.cpds import TABLE, Conditionals, Packed
from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure
from depnet.gates.pairwise import fit_mean

Combine = Callable[[np.ndarray, float], float]

MAX_CONFIGURATIONS = 4096


def fit(name: str, combine: Combine, data: Data, structure: Structure) -> Conditionals:
    """Each variable keeps its first parents, as many as have MAX_CONFIGURATIONS together."""
    sizes = data.sizes
    offered = map(structure.parents_of, range(len(sizes)))
    kept = [p[np.cumprod(sizes[p], dtype=float) <= MAX_CONFIGURATIONS] for p in offered]
    structure = Structure.from_lists(kept)
    pairs = fit_mean(data, structure)
    cpds = [
        _tabulate(name, combine, pairs.of(i).numbers.reshape(-1, sizes[i]), sizes[parents])
        for i, parents in enumerate(kept)
    ]
    return Conditionals.joined(sizes, structure, cpds)


def _tabulate(name: str, combine: Combine, pairs: np.ndarray, parent_sizes: np.ndarray) -> Packed:
    marginal = pairs[0]
    if not len(parent_sizes):
        return Packed(TABLE, marginal, np.empty(0, dtype=np.int64))
    first_rows = 1 + parent_sizes.cumsum() - parent_sizes
    inputs = pairs[first_rows + np.array(list(product(*map(range, parent_sizes))))]
    answers = [[combine(given[:, s], p) for s, p in enumerate(marginal)] for given in inputs]
    rows = np.array(answers, dtype=float)
    if rows.ndim != 2:
        raise ValueError(f"the gate {name!r} must return one number, not {answers[0][0]!r}.")
    for c, s in np.argwhere(~((rows >= 0) & (rows <= 1 + 1e-9)))[:1]:
        raise ValueError(
            f"the gate {name!r} must return a probability, but gave {answers[c][s]} for "
            f"conditionals {inputs[c, :, s].round(3).tolist()} and marginal {marginal[s]:.3f}."
        )
    rows[rows.sum(axis=1) == 0] = marginal
    rows /= rows.sum(axis=1, keepdims=True)
    return Packed(TABLE, np.vstack([marginal, rows]).ravel(), np.arange(len(rows)))
