"""Gates that combine P(child | parent), one parent at a time, with add-one smoothing."""

import numpy as np

from depnet.arrays.cpds import MEAN, SOFTMAX, Conditionals
from depnet.arrays.kernels import kernel
from depnet.arrays.statistics import Data, count_pair, count_states
from depnet.arrays.structure import Structure


def fit_mean(data: Data, structure: Structure) -> Conditionals:
    """The average of P(x | parent) over the parents (Gámez, Mateo and Puerta 2008, eq. 2)."""
    return _fit(data, structure, MEAN)


def fit_log_odds(data: Data, structure: Structure) -> Conditionals:
    """P(x) times the product of P(x | parent) / P(x): exact for parents independent given x."""
    return _fit(data, structure, SOFTMAX)


def _fit(data: Data, structure: Structure, form: int) -> Conditionals:
    n = len(data.sizes)
    parent_states = np.diff(np.append(0, data.sizes[structure.parents].cumsum())[structure.starts])
    starts = np.append(0, ((1 + parent_states) * data.sizes).cumsum())
    numbers = np.empty(starts[-1])
    _fill(data, *structure, form == SOFTMAX, numbers)
    no_keys = np.zeros(n + 1, dtype=np.int64), np.empty(0, dtype=np.int64)
    return Conditionals(data.sizes, *structure, np.full(n, form), starts, numbers, *no_keys)


@kernel
def _fill(
    data: Data, starts: np.ndarray, parents: np.ndarray, as_log_odds: bool, numbers: np.ndarray
) -> None:
    sizes = data.sizes
    table = np.zeros((sizes.max(), sizes.max()), dtype=np.int64)
    at = 0
    for i in range(len(sizes)):
        size, counts = sizes[i], count_states(data, i)
        marginal = (counts + 1) / (counts.sum() + size)
        for s in range(size):
            numbers[at + s] = np.log(marginal[s]) if as_log_odds else marginal[s]
        at += size
        for parent in parents[starts[i] : starts[i + 1]]:
            count_pair(data, parent, i, table)
            for given in range(sizes[parent]):
                total = size
                for s in range(size):
                    total += table[given, s]
                for s in range(size):
                    chance = (table[given, s] + 1) / total
                    numbers[at + s] = np.log(chance / marginal[s]) if as_log_odds else chance
                at += size
