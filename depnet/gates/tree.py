"""The tree gate: a probabilistic decision tree for each variable (Heckerman and others 2000).

scikit-learn grows the tree. It is pruned by their Bayesian score, in which every split costs
a fixed prior factor. We depart from them in shrinking each node's frequencies toward its parent's.
"""

from typing import NamedTuple

import numpy as np

from depnet.arrays.cpds import TREE, Conditionals, Packed
from depnet.arrays.statistics import MISSING, Data
from depnet.arrays.structure import Structure
from depnet.gates.families import (
    FIT_CELLS,
    SEARCH_CELLS,
    Family,
    SearchLimits,
    family,
    for_each_variable,
)

_LEAST_GAIN = 2.3  # nats of likelihood that a split must add
_SHRINKAGE = 16.0  # how many rows the parent node's distribution counts for
_MAX_DEPTH = 40


class _Node(NamedTuple):
    chances: np.ndarray
    gain: float = 0.0  # the score of the subtree, above that of a leaf
    parent: int = -1
    state: int = 0
    branches: tuple = ()  # if equal, and if not
    statistic: float = 0.0  # of the G-test of this split


def fit(data: Data, structure: Structure) -> Conditionals:
    def fit_one(i: int) -> Packed:
        return _pack(_grow(family(data, i, structure.parents_of(i), FIT_CELLS), data.sizes[i]))

    return Conditionals.joined(data.sizes, structure, for_each_variable(fit_one, data))


def search(data: Data, i: int, candidates: np.ndarray, rules: SearchLimits) -> np.ndarray:
    """The candidates that a tree over all of them tests, nearest the root first.

    Each must pass a G-test on its best split, or on its best few together. A split after the first
    pays for having been picked: the fewer parents are kept, the more it was picked from.
    """
    from scipy.special import chdtrc

    size, others = data.sizes[i], len(data.sizes) - 1
    splits: dict[int, list[float]] = {}
    nodes = _breadth_first(_grow(family(data, i, candidates, SEARCH_CELLS), size))
    for node in nodes:
        if node.branches:
            splits.setdefault(int(candidates[node.parent]), []).append(node.statistic)

    def chance(parent: int) -> float:
        tests = 1 if data.sizes[parent] == 2 else data.sizes[parent]
        totals, earlier = np.cumsum(sorted(splits[parent])[::-1]), np.arange(len(splits[parent]))
        totals -= 2 * earlier * np.log(tests * others / len(splits))
        return tests * len(nodes) / 2 * chdtrc((size - 1) * (earlier + 1), totals.clip(0)).min()

    while splits and chance(worst := max(splits, key=chance)) > rules.level(len(splits), others):
        del splits[worst]
    return np.array(list(splits)[: rules.max_parents], dtype=np.int64)


def _grow(rows: Family, size: int) -> _Node:
    from scipy.special import gammaln, xlogy
    from sklearn.tree import DecisionTreeClassifier

    def count(at: np.ndarray) -> np.ndarray:
        return np.bincount(rows.child[at], rows.weights[at], minlength=size)

    everything = np.arange(len(rows.child))
    marginal = (count(everything) + 0.5) / (rows.weights.sum() + size / 2)
    if not len(rows.owners) or not len(everything):
        return _Node(marginal)
    # The more tests a split is chosen from, the more it must gain. Its prior costs half of that.
    least_gain = max(_LEAST_GAIN, np.log(len(rows.owners)))
    grower = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=_MAX_DEPTH,
        min_impurity_decrease=least_gain / np.log(2) / rows.weights.sum(),
        random_state=0,
    )
    grown = grower.fit(rows.indicators(), rows.child, rows.weights).tree_
    features, if_equal, if_not = grown.feature, grown.children_right, grown.children_left

    def evidence(counts: np.ndarray, prior: np.ndarray) -> float:
        strength = _SHRINKAGE * prior + 1e-12
        total = gammaln(_SHRINKAGE) - gammaln(_SHRINKAGE + counts.sum())
        return total + (gammaln(strength + counts) - gammaln(strength)).sum()

    def fitness(counts: np.ndarray) -> float:
        return xlogy(counts, counts / max(counts.sum(), 1)).sum()

    def prune(node: int, at: np.ndarray, chances: np.ndarray) -> _Node:
        """A row whose tested parent is missing goes no further down."""
        if if_equal[node] < 0:
            return _Node(chances)
        parent, state = rows.owners[features[node]], rows.tested[features[node]]
        cells = rows.parents[parent, at]
        sides = at[cells == state], at[(cells != state) & (cells != MISSING)]
        counts = [count(side) for side in sides]
        branches = tuple(
            prune(below, side, (seen + _SHRINKAGE * chances) / (seen.sum() + _SHRINKAGE))
            for below, side, seen in zip((if_equal[node], if_not[node]), sides, counts, strict=True)
        )
        gain = sum(evidence(seen, chances) for seen in counts) - least_gain / 2
        gain += sum(b.gain for b in branches) - evidence(counts[0] + counts[1], chances)
        if gain <= 0:
            return _Node(chances)
        statistic = 2 * (fitness(counts[0]) + fitness(counts[1]) - fitness(counts[0] + counts[1]))
        return _Node(chances, gain, parent, state, branches, statistic)

    return prune(0, everything, marginal)


def _breadth_first(root: _Node) -> list[_Node]:
    nodes = [root]
    for node in nodes:
        nodes.extend(node.branches)
    return nodes


def _pack(root: _Node) -> Packed:
    nodes = _breadth_first(root)
    keys, following = np.zeros((len(nodes), 4), dtype=np.int64), 1
    for key, node in zip(keys, nodes, strict=True):
        key[:2] = node.parent, node.state
        if node.branches:
            key[2:] = following, following + 1
            following += 2
    return Packed(TREE, np.ravel([node.chances for node in nodes]), keys.ravel())
