"""A Bayesian network with a decision graph for each variable, as hBOA learns it.

A decision graph is a decision tree in which several paths may end at one leaf (Chickering,
Heckerman and Meek 1997). A *test* asks whether a variable has one state; a bit needs only one.
A leaf's *tally* counts its rows that pass each test, for each state of the graph's own variable.
"""

from typing import NamedTuple

import numpy as np

from depnet.arrays.cpds import TREE, Conditionals
from depnet.arrays.kernels import kernel
from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure

#: A variable's graph is split at most 127 times, so a node's number fits in a byte.
_MOST_NODES = 255
_LEAF, _UNUSED = -1, -2
_TIE = 1e-9  # rounding must not choose between equal gains


class _Evidence(NamedTuple):
    columns: np.ndarray  # (variables, rows)
    sizes: np.ndarray
    variables: np.ndarray  # (tests,) the variable that each asks about
    states: np.ndarray  # (tests,) and the state
    passing: np.ndarray  # a byte for each row and test, eight to a word; then a row of zeros
    log_factorials: np.ndarray
    prior: np.ndarray  # (variables, variables) what an arc adds to the score


class _Graphs(NamedTuple):
    """Node 0 is a graph's root, and a node's branches have higher numbers than it."""

    tests: np.ndarray  # (variables, nodes) a test, _LEAF or _UNUSED
    branches: np.ndarray  # (variables, nodes, 2) the next node if the test passes, and if not
    node_counts: np.ndarray  # (variables,)
    leaves: np.ndarray  # (variables, rows) where each row ends
    counts: np.ndarray  # (variables, nodes, states) a leaf's rows
    split_tests: np.ndarray  # (variables, nodes) a leaf's best split
    split_gains: np.ndarray  # (variables, nodes) and its gain; NaN until it has been looked for
    is_parent: np.ndarray  # (child, parent)
    reaches: np.ndarray  # (ancestor, descendant); a variable reaches itself


def learn_decision_graphs(
    data: Data, order: np.ndarray, *, max_parents: int, prior: np.ndarray | None = None
) -> Conditionals:
    """From one leaf each, make the split or merge that raises the score most, until none does.

    The score is the Bayesian-Dirichlet metric with the K2 prior, less ln(rows) / 2 for each leaf's
    free parameter (Pelikan, Goldberg and Sastry 2001), plus `prior[child, parent]` for each arc.
    A split may not close a cycle. Leaves hold plain frequencies. Ties go to the variables that
    come first in `order`.

    >>> from depnet.arrays.statistics import as_data
    >>> rows = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]] * 10)
    >>> cpds = learn_decision_graphs(as_data(rows, [2, 2, 2]), np.arange(3), max_parents=2)
    >>> cpds.structure.parents_of(0).tolist(), len(cpds.parents)
    ([2], 1)
    """
    (n, rows), sizes = data.columns.shape, data.sizes
    asked = np.where(sizes > 2, sizes, 1)[order]
    variables = np.repeat(order, asked)
    states = np.arange(len(variables)) - np.repeat(asked.cumsum() - asked, asked)
    passing = np.zeros((rows + 1, -(-len(variables) // 8)), dtype=np.uint64)
    passing.view(bool)[:rows, : len(variables)] = (
        data.columns[variables] == states.astype(np.int16)[:, None]
    ).T
    evidence = _Evidence(
        data.columns,
        sizes,
        variables,
        states,
        passing,
        np.log(np.arange(rows + sizes.max()).clip(1)).cumsum(),
        np.zeros((n, n)) if prior is None else prior,
    )
    graphs = _Graphs(
        np.full((n, _MOST_NODES), _UNUSED),
        np.zeros((n, _MOST_NODES, 2), dtype=np.uint8),
        np.ones(n, dtype=np.int64),
        np.zeros((n, rows), dtype=np.uint8),
        np.zeros((n, _MOST_NODES, sizes.max()), dtype=np.int32),
        np.zeros((n, _MOST_NODES), dtype=np.int64),
        np.full((n, _MOST_NODES), np.nan),
        np.zeros((n, n), dtype=bool),
        np.eye(n, dtype=bool),
    )
    graphs.tests[:, 0] = _LEAF
    _climb(evidence, graphs, order, max_parents)
    return _as_conditionals(evidence, graphs)


def _as_conditionals(evidence: _Evidence, graphs: _Graphs) -> Conditionals:
    sizes, widest = evidence.sizes, graphs.node_counts.max()
    is_used = graphs.tests[:, :widest] != _UNUSED
    owners, nodes = is_used.nonzero()
    tests, renumbered = graphs.tests[owners, nodes], is_used.cumsum(axis=1) - 1
    tested = (graphs.is_parent.cumsum(axis=1) - 1)[owners, evidence.variables[tests]]
    branches = renumbered[owners[:, None], graphs.branches[owners, nodes]]
    keys = np.column_stack([tested, evidence.states[tests], branches])
    keys[tests == _LEAF] = -1, 0, 0, 0

    node_starts = np.append(0, is_used.sum(axis=1).cumsum())
    number_starts = np.append(0, (np.diff(node_starts) * sizes).cumsum())
    counts = graphs.counts[owners, nodes] + (tests != _LEAF)[:, None]  # inner nodes are not read
    shares = counts / counts.sum(axis=1, keepdims=True)
    numbers = shares[np.arange(sizes.max()) < sizes[owners, None]]
    structure = Structure(
        np.append(0, graphs.is_parent.sum(axis=1).cumsum()), graphs.is_parent.nonzero()[1].copy()
    )
    forms = np.full(len(sizes), TREE)
    return Conditionals(
        sizes, *structure, forms, number_starts, numbers, 4 * node_starts, keys.ravel()
    )


@kernel
def _climb(evidence: _Evidence, graphs: _Graphs, order: np.ndarray, max_parents: int) -> None:
    """Only the graph that was last touched has its best change looked for again."""
    n = len(order)
    gains, changes = np.full(n, np.nan), np.zeros((n, 2), dtype=np.int64)
    room = np.full(n, max_parents)
    tallies = [[np.empty((0, 0), dtype=np.int32)] * _MOST_NODES for _ in range(n)]
    while True:
        child, best = -1, 0.0
        for i in order:
            if np.isnan(gains[i]):
                change = _best_change(evidence, graphs, tallies[i], i, room[i])
                gains[i], changes[i, 0], changes[i, 1] = change
            if gains[i] > best + _TIE:
                child, best = i, gains[i]
        if child < 0:
            return
        leaf, partner = changes[child, 0], changes[child, 1]
        gains[child] = np.nan
        if partner >= 0:
            _merge(graphs, tallies[child], child, leaf, partner)
            continue
        parent = evidence.variables[graphs.split_tests[child, leaf]]
        if not graphs.is_parent[child, parent]:
            if graphs.reaches[child, parent] or not room[child]:  # newer arcs have ruled it out
                graphs.split_gains[child, leaf] = np.nan
                continue
            room[child] -= 1
            _add_arc(graphs, parent, child)
            if evidence.prior[child, parent]:  # the other leaves must not count it again
                graphs.split_gains[child] = np.nan
        _split(evidence, graphs, tallies[child], child, leaf)


@kernel
def _best_change(
    evidence: _Evidence, graphs: _Graphs, tallies: list[np.ndarray], child: int, room: int
) -> tuple[float, int, int]:
    """Its gain, a leaf, and the leaf to merge that with, or -1 to split it."""
    size, count = evidence.sizes[child], graphs.node_counts[child]
    counts, factorials = graphs.counts[child, :, :size], evidence.log_factorials
    per_leaf = factorials[size - 1] - 0.5 * np.log(evidence.columns.shape[1]) * (size - 1)
    if count == 1 and not len(tallies[0]):
        tallies[0] = _tally(evidence, graphs, child, count - 1)
    scores, best, first, second = np.empty(count), 0.0, 0, -1
    for leaf in range(count):
        if graphs.tests[child, leaf] != _LEAF:
            continue
        scores[leaf] = per_leaf + _fit(counts, leaf, leaf, factorials)
        if np.isnan(graphs.split_gains[child, leaf]):
            test, fit = _best_split(evidence, graphs, child, leaf, tallies[leaf], room)
            graphs.split_tests[child, leaf] = test
            graphs.split_gains[child, leaf] = fit + 2 * per_leaf - scores[leaf]
        if count < _MOST_NODES and graphs.split_gains[child, leaf] > best + _TIE:
            best, first, second = graphs.split_gains[child, leaf], leaf, -1
        for other in range(leaf):
            undoes_split = other % 2 == 1 and other + 1 == leaf
            if graphs.tests[child, other] == _LEAF and not undoes_split:
                gain = per_leaf + _fit(counts, leaf, other, factorials)
                gain -= scores[leaf] + scores[other]
                if gain > best + _TIE:
                    best, first, second = gain, other, leaf
    if best == 0:  # the graph is finished, and tallies are large
        for node in range(count):  # numba's list.clear() would not free them
            tallies[node] = np.empty((0, 0), np.int32)
    return best, first, second


@kernel
def _fit(counts: np.ndarray, leaf: int, other: int, log_factorials: np.ndarray) -> float:
    """The part of the K2 metric that depends on the counts, for two leaves as one or for one."""
    total, fit = 0, 0.0
    for state in range(counts.shape[1]):
        count = counts[leaf, state] + (counts[other, state] if other != leaf else 0)
        total += count
        fit += log_factorials[count]
    return fit - log_factorials[total + counts.shape[1] - 1]


@kernel
def _tally(evidence: _Evidence, graphs: _Graphs, child: int, leaf: int) -> np.ndarray:
    """Also sets the leaf's counts."""
    passing, column, leaves = evidence.passing, evidence.columns[child], graphs.leaves[child]
    tally = np.zeros((evidence.sizes[child], len(evidence.variables)), dtype=np.int32)
    members, words = np.empty(len(leaves) + 4, np.uint32), np.zeros(passing.shape[1], np.uint64)
    part = words.view(np.uint8)
    for state in range(len(tally)):
        count = 0
        for row in range(len(leaves)):
            members[np.uint64(count)] = row
            count += (leaves[row] == leaf) & (column[row] == state)
        graphs.counts[child, leaf, state], members[count : count + 4] = count, len(leaves)
        for at in range(0, count, 4):
            a, b, c, d = members[at], members[at + 1], members[at + 2], members[at + 3]
            for w in range(len(words)):
                words[w] += passing[a, w] + passing[b, w] + passing[c, w] + passing[d, w]
            if at % 252 == 248 or at + 4 >= count:  # before a byte overflows
                for test in range(tally.shape[1]):
                    tally[state, test] += part[test]
                    part[test] = 0
    return tally


@kernel
def _best_split(
    evidence: _Evidence, graphs: _Graphs, child: int, leaf: int, tally: np.ndarray, room: int
) -> tuple[int, float]:
    """The best legal test, and `_fit` of its two sides plus the prior of a new arc."""
    (size, tests), total, factorials = tally.shape, 0, evidence.log_factorials
    fits, passed = np.zeros(tests), np.zeros(tests, dtype=np.int64)
    for state in range(size):
        together, rows = tally[state], graphs.counts[child, leaf, state]
        total += rows
        for test in range(tests):
            fits[test] += factorials[together[test]] + factorials[rows - together[test]]
            passed[test] += together[test]
    chosen, best = 0, -np.inf
    for test in range(tests):
        parent, count = evidence.variables[test], passed[test]
        is_new = not graphs.is_parent[child, parent]
        if 0 < count < total and not (is_new and (graphs.reaches[child, parent] or not room)):
            fit = fits[test] - factorials[count + size - 1] - factorials[total - count + size - 1]
            fit += is_new * evidence.prior[child, parent]
            if fit > best + _TIE:
                chosen, best = test, fit
    return chosen, best


@kernel
def _split(
    evidence: _Evidence, graphs: _Graphs, tallies: list[np.ndarray], child: int, leaf: int
) -> None:
    """Only the smaller side is counted; the larger has the rest."""
    test, new = graphs.split_tests[child, leaf], graphs.node_counts[child]
    graphs.node_counts[child] += 2
    graphs.tests[child, leaf] = test
    for side in range(2):
        graphs.tests[child, new + side], graphs.branches[child, leaf, side] = _LEAF, new + side
    column, state = evidence.columns[evidence.variables[test]], evidence.states[test]
    leaves, counts, lead = graphs.leaves[child], graphs.counts[child], 0
    for row in range(len(leaves)):
        moved = np.uint8(new + (column[row] != np.int16(state)))
        leaves[row] = moved if leaves[row] == np.uint8(leaf) else leaves[row]
    for own in range(evidence.sizes[child]):
        lead += 2 * tallies[leaf][own, test] - counts[leaf, own]  # of those that pass
    smaller, larger = new + (lead > 0), new + (lead <= 0)
    tallies[smaller], tallies[larger] = _tally(evidence, graphs, child, smaller), tallies[leaf]
    rest, taken, tallies[leaf] = tallies[larger], tallies[smaller], np.empty((0, 0), np.int32)
    for own in range(len(rest)):
        counts[larger, own] = counts[leaf, own] - counts[smaller, own]
        for each in range(rest.shape[1]):
            rest[own, each] -= taken[own, each]


@kernel
def _merge(
    graphs: _Graphs, tallies: list[np.ndarray], child: int, earlier: int, later: int
) -> None:
    """The later leaf stays, so that branches still lead to higher numbers."""
    graphs.tests[child, earlier], graphs.split_gains[child, later] = _UNUSED, np.nan
    for own in range(len(tallies[later])):
        graphs.counts[child, later, own] += graphs.counts[child, earlier, own]
        joined, added = tallies[later][own], tallies[earlier][own]
        for test in range(len(joined)):
            joined[test] += added[test]
    tallies[earlier] = np.empty((0, 0), np.int32)
    for node in range(earlier):
        for side in range(2):
            if graphs.branches[child, node, side] == earlier:
                graphs.branches[child, node, side] = later
    leaves = graphs.leaves[child]
    for row in range(len(leaves)):
        leaves[row] = np.uint8(later) if leaves[row] == np.uint8(earlier) else leaves[row]


@kernel
def _add_arc(graphs: _Graphs, parent: int, child: int) -> None:
    graphs.is_parent[child, parent] = True
    below = graphs.reaches[child]
    for reached in graphs.reaches:
        if reached[parent] and not reached[child]:
            for j in range(len(below)):
                reached[j] |= below[j]
