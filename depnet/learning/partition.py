"""Split variables into independent groups by minimum description length (Harik 1999)."""

import numpy as np

from depnet.arrays.kernels import kernel
from depnet.arrays.statistics import Data, associations


def mdl_partition(
    data: Data, order: np.ndarray, prior: np.ndarray | None = None
) -> list[list[int]]:
    """Merge the two groups whose merging shortens the description most, until none does.

    Describing N rows takes N times the groups' entropies, plus ln(N + 1) for each free entry of
    their joint tables. Ties go to the variables that come first in `order`. Merging two
    single variables also saves their entry of `prior`.

    >>> from depnet.arrays.statistics import as_data
    >>> rows = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]] * 10)
    >>> mdl_partition(as_data(rows, [2, 2, 2]), np.arange(3))
    [[0, 2], [1]]
    """
    rows = data.columns.shape[1]
    savings = associations(data).information[np.ix_(order, order)]
    savings *= rows
    if prior is not None:
        savings += prior[np.ix_(order, order)]
    codes = data.columns[order].astype(np.int32)
    leaders = _merge(codes, data.sizes[order], savings, np.log(rows + 1))
    return [order[leaders == leader].tolist() for leader in np.unique(leaders)]


@kernel
def _merge(codes: np.ndarray, sizes: np.ndarray, savings: np.ndarray, price: float) -> np.ndarray:
    """Each variable's group, known by its first member.

    A group is treated as one variable: `codes` has its state in each row, `sizes` its number of
    states, and `savings` N times its mutual information with each other group.
    """
    n, rows = codes.shape
    leaders = np.arange(n)
    # No merger with a later group gains more, so most rows need not be read again.
    ceilings = np.full(n, np.inf)
    while True:
        first, second, best = -1, -1, 0.0
        for a in range(n):
            if leaders[a] != a or ceilings[a] <= best + 1e-7:
                continue
            ceilings[a] = 0.0
            for b in range(a + 1, n):
                if leaders[b] == b:
                    gain = savings[a, b] - price * (sizes[a] - 1) * (sizes[b] - 1)
                    ceilings[a] = max(ceilings[a], gain)
                    if gain > best + 1e-7:
                        first, second, best = a, b, gain
        if first < 0:
            return leaders
        for i in range(n):
            if leaders[i] == second:
                leaders[i] = first
        for row in range(rows):
            codes[first, row] = codes[first, row] * sizes[second] + codes[second, row]
        sizes[first] *= sizes[second]
        for other in range(n):
            if leaders[other] == other and other != first:
                # The information is at most the log of the smaller size, which may be too little.
                most = rows * np.log(min(sizes[first], sizes[other]))
                saving, cost = 0.0, price * (sizes[first] - 1) * (sizes[other] - 1)
                if most > cost:
                    saving = _saving(codes[first], sizes[first], codes[other], sizes[other])
                savings[first, other] = savings[other, first] = saving
                earlier = min(first, other)
                ceilings[earlier] = max(ceilings[earlier], saving - cost)


@kernel
def _saving(left: np.ndarray, left_size: int, right: np.ndarray, right_size: int) -> float:
    joint = np.zeros((left_size, right_size))
    left_counts, right_counts = np.zeros(left_size), np.zeros(right_size)
    for row in range(len(left)):
        joint[left[row], right[row]] += 1
    for a in range(left_size):
        for b in range(right_size):
            left_counts[a] += joint[a, b]
            right_counts[b] += joint[a, b]
    total = 0.0
    for a in range(left_size):
        for b in range(right_size):
            if joint[a, b]:
                expected = left_counts[a] * right_counts[b] / len(left)
                total += joint[a, b] * np.log(joint[a, b] / expected)
    return total
