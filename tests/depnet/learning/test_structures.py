"""Trees, chains, partitions and factorisations, against plain references."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.stats import entropy

from depnet.arrays.statistics import as_data, associations, entropies
from depnet.learning.partition import mdl_partition
from depnet.learning.trees import chain_rule, chow_liu, greedy_chain

SIZES = [2, 3, 2, 2, 4, 2, 3, 2]


def tangled(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(SIZES, size=(400, len(SIZES)))
    for i in range(1, len(SIZES)):
        copied = rows[:, rng.integers(i)] % SIZES[i]
        rows[:, i] = np.where(rng.random(400) < rng.random(), copied, rows[:, i])
    return rows


def joint_entropy(rows, group):
    return entropy(np.unique(rows[:, list(group)], axis=0, return_counts=True)[1])


def arcs(structure):
    return [(p, c) for c in range(len(structure.starts) - 1) for p in structure.parents_of(c)]


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_weighs_as_much_as_networkx_finds(seed):
    information = associations(as_data(tangled(seed), SIZES)).information
    tree = nx.DiGraph(arcs(chow_liu(information, np.random.default_rng(seed).permutation(8))))
    best = nx.maximum_spanning_tree(nx.from_numpy_array(information)).size("weight")
    assert nx.is_arborescence(tree)
    assert sum(information[arc] for arc in tree.edges) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
def test_the_chain_follows_least_conditional_entropy(seed):
    rows, chain = tangled(seed), []
    while left := set(range(8)) - set(chain):
        chain.append(min(left, key=lambda i: joint_entropy(rows, [*chain[-1:], i])))
    data = as_data(rows, SIZES)
    found = greedy_chain(associations(data).information, entropies(data), np.arange(8))
    assert list(nx.topological_sort(nx.DiGraph(arcs(found)))) == chain


@pytest.mark.parametrize("seed", range(4))
def test_the_partition_equals_plain_greedy_merging(seed):
    rows = tangled(seed)

    def length(group):
        free = np.prod([SIZES[i] for i in group]) - 1
        return len(rows) * joint_entropy(rows, group) + np.log(len(rows) + 1) * free

    def saving(pair):
        return length(pair[0]) + length(pair[1]) - length(pair[0] | pair[1])

    groups = {frozenset([i]) for i in range(8)}
    while saving(pair := max(combinations(groups, 2), key=saving)) > 0:
        groups = groups - set(pair) | {pair[0] | pair[1]}
    found = mdl_partition(as_data(rows, SIZES), np.random.default_rng(seed).permutation(8))
    assert len(groups) < 8 and set(map(frozenset, found)) == groups


def test_constant_columns_have_no_links():
    data = as_data(np.ones((10, 4), dtype=int), [2] * 4)
    information, order = associations(data).information, np.arange(4)
    assert arcs(chow_liu(information, order)) == []
    assert arcs(greedy_chain(information, entropies(data), order)) == []
    assert mdl_partition(data, order) == [[0], [1], [2], [3]]


def test_overlapping_factors_keep_every_link_in_whatever_order_they_come():
    groups = [[0, 1, 2], [5, 6, 7], [3, 4, 5], [2, 1, 3]]
    graph = nx.DiGraph(arcs(chain_rule(groups, 9, max_parents=8)))
    assert nx.is_directed_acyclic_graph(graph)
    links = {frozenset(pair) for group in groups for pair in combinations(group, 2)}
    assert set(map(frozenset, graph.edges)) == links


def test_a_large_factor_is_cut_to_max_parents():
    assert np.diff(chain_rule([range(6)], 6, max_parents=2).starts).tolist() == [0, 1, 2, 2, 2, 2]
