"""Acyclic structures with a fixed shape: a tree, a chain, or groups of variables."""

from collections.abc import Sequence
from heapq import heappop, heappush

import numpy as np

from depnet.arrays.kernels import kernel
from depnet.arrays.structure import Structure


def chow_liu(information: np.ndarray, order: np.ndarray) -> Structure:
    """The tree with the most mutual information (Chow and Liu 1968), rooted at `order[0]`.

    Ties go to the variable that comes first in `order`. A link that carries no information is
    left out, so the result may be a forest.

    >>> information = np.array([[0, 0.5, 0.1], [0.5, 0, 0.4], [0.1, 0.4, 0]])
    >>> chow_liu(information, np.arange(3)).parents.tolist()
    [0, 1]
    """
    return _one_parent_each(_spanning_tree(information, order), information)


def greedy_chain(information: np.ndarray, entropies: np.ndarray, order: np.ndarray) -> Structure:
    """MIMIC's chain (De Bonet, Isbell and Viola 1997).

    It starts at the variable of least entropy, and goes on to whichever has the least entropy
    given the one before.
    """
    return _one_parent_each(_chain(information, entropies, order), information)


def chain_rule(groups: Sequence[Sequence[int]], n: int, max_parents: int) -> Structure:
    """The Bayesian network of a factorisation (Mühlenbein, Mahnig and Ochoa 1999).

    A group's new variables depend on each other, and on those that earlier groups hold. The
    group that overlaps those most comes next, which makes the factorisation exact whenever some
    order can (Tarjan and Yannakakis 1984).

    >>> chain_rule([[0, 1], [2, 3], [1, 2]], n=4, max_parents=8).parents.tolist()
    [0, 1, 2]
    """
    holders: list[list[int]] = [[] for _ in range(n)]
    for g, group in enumerate(groups):
        for i in group:
            holders[i].append(g)
    parents: dict[int, list[int]] = {}
    overlaps, queue = [0] * len(groups), [(0, g) for g in range(len(groups))]
    while queue:
        priority, g = heappop(queue)
        if -priority != overlaps[g]:  # an outdated entry
            continue
        group = groups[g]
        earlier = [i for i in group if i in parents]
        for i in group:
            if i not in parents:
                parents[i] = earlier[max(0, len(earlier) - max_parents) :]
                earlier.append(i)
                for holder in holders[i]:
                    overlaps[holder] += 1
                    heappush(queue, (-overlaps[holder], holder))
    return Structure.from_lists([parents.get(i, []) for i in range(n)])


def _one_parent_each(parents: np.ndarray, information: np.ndarray) -> Structure:
    linked = (parents >= 0) & (information[np.arange(len(parents)), parents] > 0)
    return Structure(np.append(0, linked.cumsum()), parents[linked])


@kernel
def _spanning_tree(information: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Prim's algorithm: each variable's parent, or -1."""
    n = len(order)
    parents, pull, placed = np.full(n, -1), np.full(n, -1.0), np.zeros(n, dtype=np.bool_)
    newest = order[0]
    for _ in range(n - 1):
        placed[newest], best = True, -1
        for j in order:
            if not placed[j]:
                if information[newest, j] > pull[j]:
                    parents[j], pull[j] = newest, information[newest, j]
                if best < 0 or pull[j] > pull[best]:
                    best = j
        newest = best
    return parents


@kernel
def _chain(information: np.ndarray, entropies: np.ndarray, order: np.ndarray) -> np.ndarray:
    parents, placed = np.full(len(order), -1), np.zeros(len(order), dtype=np.bool_)
    last = -1
    for _ in order:
        best, least = -1, np.inf
        for j in order:
            left = entropies[j] - (information[last, j] if last >= 0 else 0.0)
            if not placed[j] and left < least - 1e-10:
                best, least = j, left
        parents[best], placed[best], last = last, True, best
    return parents
