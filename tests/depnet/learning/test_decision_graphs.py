"""Decision graphs, held against a plain reading of their score."""

from itertools import combinations, product
from math import lgamma, log

import networkx as nx
import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

from depnet.arrays.cpds import probabilities
from depnet.arrays.statistics import as_data
from depnet.learning.decision_graphs import learn_decision_graphs
from depnet.sampling.forward import logic_sample


def learn(rows, sizes, max_parents=9, prior=None):
    order = np.arange(len(sizes))
    return learn_decision_graphs(as_data(rows, sizes), order, max_parents=max_parents, prior=prior)


def dependent_rows(sizes, seed, count=400):
    """Each column mostly follows a random function of up to three before it."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(sizes, size=(count, len(sizes)))
    for i in range(1, len(sizes)):
        parents = rng.permutation(i)[:3]
        rule = rng.integers(sizes[i], size=np.take(sizes, parents))
        rows[:, i] = np.where(rng.random(count) < 0.8, rule[*rows[:, parents].T], rows[:, i])
    return rows


def leaves_of(cpds, i, rows):
    nodes, parents = cpds.of(i).keys.reshape(-1, 4), cpds.structure.parents_of(i)

    def follow(row, node=0):
        tested, state, if_equal, if_not = nodes[node]
        if tested < 0:
            return node
        return follow(row, if_equal if row[parents[tested]] == state else if_not)

    return np.array([follow(row) for row in rows])


def leaf_score(states, size, rows):
    counts = np.bincount(states, minlength=size)
    metric = lgamma(size) - lgamma(size + len(states)) + sum(lgamma(1 + c) for c in counts)
    return metric - (size - 1) * log(rows) / 2


def graph_of(cpds):
    graph = nx.empty_graph(len(cpds.sizes), nx.DiGraph)
    graph.add_edges_from(zip(cpds.parents, cpds.structure.children, strict=True))
    return graph


@pytest.mark.parametrize("sizes", [[2] * 7, [3, 2, 4, 1, 3, 2]], ids=len)
@pytest.mark.parametrize("seed", range(3))
def test_no_legal_split_or_merge_gains_and_leaves_hold_their_frequencies(sizes, seed):
    rows = dependent_rows(sizes, seed, count=400 + 500 * seed)
    cpds = learn(rows, sizes)
    graph = graph_of(cpds)
    assert graph.edges and nx.is_directed_acyclic_graph(graph)
    for i, size in enumerate(sizes):
        leaves, chances = leaves_of(cpds, i, rows), probabilities(cpds, i, rows)
        masks = [leaves == leaf for leaf in np.unique(leaves)]

        def score(mask, i=i, size=size):
            return leaf_score(rows[mask, i], size, len(rows))

        for a, b in combinations(masks, 2):
            assert score(a | b) <= score(a) + score(b) + 1e-6
        for mask, j in product(masks, set(graph) - nx.descendants(graph, i) - {i}):
            for passes in rows[:, j] == np.arange(sizes[j])[:, None]:
                if (mask & passes).any() and (mask & ~passes).any():
                    assert score(mask & passes) + score(mask & ~passes) <= score(mask) + 1e-6
        for mask in masks:
            assert np.allclose(
                chances[mask], np.bincount(rows[mask, i], minlength=size) / mask.sum()
            )


def test_paths_with_one_distribution_share_a_leaf():
    causes = np.array(list(product(range(2), repeat=3)) * 50)
    rows = np.column_stack([causes, causes.any(axis=1)])
    towards_the_effect = np.full((4, 4), -1e3)
    towards_the_effect[3] = 0
    cpds = learn(rows, [2] * 4, prior=towards_the_effect)
    assert cpds.structure.parents_of(3).tolist() == [0, 1, 2]
    assert len(set(leaves_of(cpds, 3, rows))) == 2  # a tree needs four


@pytest.mark.parametrize("most", [0, 1, 2])
def test_the_limit_on_parents_is_reached_and_kept(most):
    cpds = learn(dependent_rows([2] * 7, 0), [2] * 7, max_parents=most)
    assert np.diff(cpds.parent_starts).max() == most


def test_sampled_rows_follow_the_product_of_the_graphs():
    sizes = [3, 2, 4, 1, 2]
    cpds = learn(dependent_rows(sizes, 0), sizes)
    every = np.array(list(product(*map(range, sizes))))
    joint = np.prod([probabilities(cpds, i, every)[range(48), every[:, i]] for i in range(5)], 0)
    drawn = logic_sample(cpds, 100_000, np.random.default_rng(0))
    shares = np.bincount(np.ravel_multi_index(drawn.T, sizes), minlength=48) / len(drawn)
    assert (abs(shares - joint) <= 4 * np.sqrt(joint / len(drawn))).all()


def test_learning_frees_what_it_allocates():
    rows = dependent_rows([2] * 7, 0)
    learn(rows, [2] * 7)
    _nrt_python.memsys_enable_stats()
    try:
        learn(rows, [2] * 7)
        counts = rtsys.get_allocation_stats()
    finally:
        _nrt_python.memsys_disable_stats()
    assert counts.alloc == counts.free > 0
