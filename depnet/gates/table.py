"""The full conditional table, storing only the parent configurations that were seen."""

import numpy as np

from depnet.arrays.cpds import TABLE, Conditionals, Packed
from depnet.arrays.kernels import kernel
from depnet.arrays.statistics import Data, count_family, count_states
from depnet.arrays.structure import Structure


def fit(data: Data, structure: Structure) -> Conditionals:
    """Add-one smoothed frequencies; an unseen configuration gets the marginal."""
    require_countable(data.sizes, structure)
    cpds = [Packed(TABLE, *_table(data, i, *structure)) for i in range(len(data.sizes))]
    return Conditionals.joined(data.sizes, structure, cpds)


def require_countable(sizes: np.ndarray, structure: Structure) -> None:
    """Refuse parent sets whose configurations cannot be numbered in 62 bits."""
    bits = np.diff(np.append(0, np.log2(sizes[structure.parents]).cumsum())[structure.starts])
    if bits.max() > 62:
        raise ValueError(
            f"the parents of variable {bits.argmax()} have more than 2^62 configurations; "
            "lower max_parents, or use the mean or log-odds gate."
        )


@kernel
def _table(
    data: Data, i: int, starts: np.ndarray, parents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = count_family(data, i, parents[starts[i] : starts[i + 1]])
    marginal, size = count_states(data, i), data.sizes[i]
    rows = np.empty((len(keys) + 1, size))
    for row in range(len(rows)):
        seen = counts[row - 1] if row else marginal
        total = seen.sum() + size
        for s in range(size):
            rows[row, s] = (seen[s] + 1) / total
    return rows, keys
