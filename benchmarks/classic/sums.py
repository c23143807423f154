"""Sums of small tables over bits, of any size and with a known optimum, scrambled.

The same `seed` places the terms on the same bits, and `values` redraws what they are worth.
"""

from functools import cache, partial
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
from numba import njit

import eda
import problems

Sum = tuple[np.ndarray, np.ndarray, float]  # each term's bits, its table, and the optimum
_TRAP = np.array([5 if cell == 31 else 4 - cell.bit_count() for cell in range(32)], dtype=float)


def traps(bits: int, rng: np.random.Generator, step: int = 5) -> Sum:
    """Traps of five bits around a ring; with a `step` of 4, each shares a bit with the next."""
    count = round(bits / step)
    return _ring(count, step), np.tile(_TRAP, (count, 1)), 5 * count


def random_blocks(bits: int, rng: np.random.Generator) -> Sum:
    tables = rng.random((bits // 5, 32))
    return _ring(bits // 5, 5), tables, tables.max(axis=1).sum()


def nk(bits: int, rng: np.random.Generator) -> Sum:
    """A random table over each bit and the next four, solved by dynamic programming."""
    tables, cells = rng.random((bits, 32)), np.arange(32)
    best = np.where(np.eye(16), 0, -np.inf)  # by the first four bits and the latest four
    for table in tables:
        best = (best[:, cells & 15] + table).reshape(16, 16, 2).max(axis=2)
    return _ring(bits, 1), tables, best.diagonal().max()


def spin_glass(bits: int, rng: np.random.Generator) -> Sum:
    """Random couplings of 1 or -1 on a torus, with the boundary that has the lowest energy.

    The fewest broken bonds lie on the shortest paths that pair up the frustrated squares (Thomas
    and Middleton 2007). Making just those bonds negative keeps every square's frustration.
    """
    side = round(bits**0.5)
    squares = nx.grid_2d_graph(side, side, periodic=True)  # a bond lies between two of them
    negative = nx.Graph(edge for edge in squares.edges if rng.random() < 0.5)
    paths = {s: nx.shortest_path(squares, s) for s, degree in negative.degree if degree % 2}
    pairs = nx.Graph((a, b, {"weight": len(paths[a][b])}) for a, b in combinations(paths, 2))
    broken = {
        frozenset(edge) for a, b in nx.min_weight_matching(pairs) for edge in pairwise(paths[a][b])
    }

    def corners(row: int, column: int) -> set[int]:
        return {(row + i) % side * side + (column + j) % side for i in (0, 1) for j in (0, 1)}

    bonds = np.array([sorted(corners(*a) & corners(*b)) for a, b in squares.edges])
    couplings = [-1.0 if frozenset(edge) in broken else 1.0 for edge in squares.edges]
    return bonds, np.outer(couplings, [1, -1, -1, 1]), sum(couplings)


FAMILIES = {
    "traps": traps,
    "overlapping traps": partial(traps, step=4),
    "spin glass": spin_glass,
    "NK": nk,
    "random blocks": random_blocks,
}


@cache
def problem(family: str, bits: int, seed: int, values: int = 0) -> problems.Problem:
    rng = np.random.default_rng([bits, seed, values])
    groups, tables, optimum = FAMILIES[family](bits, rng)
    n = int(groups.max()) + 1
    groups = np.random.default_rng([bits, seed, 0x5C4A]).permutation(n)[groups]
    masks = rng.integers(2, size=n)[groups] @ (1 << np.arange(groups.shape[1]))
    tables = np.take_along_axis(tables, np.arange(tables.shape[1]) ^ masks[:, None], axis=1)
    function = partial(_total, groups.astype(np.uint32), tables)
    return problems.Problem(family, eda.Bits(n), "max", function, optimum, factors=groups.tolist())


def _ring(count: int, step: int) -> np.ndarray:
    return (step * np.arange(count)[:, None] + np.arange(5)) % (step * count)


@njit(cache=True)
def _total(groups: np.ndarray, tables: np.ndarray, X: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(X))
    for row in range(len(X)):
        for term in range(len(groups)):
            cell = 0
            for place in range(groups.shape[1]):
                cell += X[row, groups[term, place]] << place
            totals[row] += tables[term, np.uint64(cell)]
    return totals
