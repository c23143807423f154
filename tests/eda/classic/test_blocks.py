"""The sampler `blocks`: its moves against enumeration, and in every mix."""

from collections import Counter
from itertools import compress, product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import eda
import problems
from depnet.arrays.statistics import as_data
from depnet.arrays.structure import Structure
from depnet.sampling.blocks import move_blocks
from eda.core import registry

PARENTS = [[1], [0, 2], [], [2, 0]]  # a ring, with one link given both ways
RING = [(0, 1), (1, 2), (2, 3), (3, 0)]


def exact_moves(rows, point, donors):
    """The chance of each new point, over all donors, first variables and sets of links."""

    def count(i, a, j, b):
        return 1 + ((rows[:, i] == a) & (rows[:, j] == b)).sum()

    chances = Counter()
    for donor in donors:
        holds = []
        for i, j in RING:
            broken = count(i, point[i], j, donor[j]) * count(i, donor[i], j, point[j])
            whole = count(i, point[i], j, point[j]) * count(i, donor[i], j, donor[j])
            holds.append(max(0, 1 - (broken / whole) ** 0.5))
        for held in product([False, True], repeat=4):
            graph = nx.Graph(list(compress(RING, held)))
            graph.add_nodes_from(range(4))
            chance = np.where(held, holds, 1 - np.array(holds)).prod()
            for first in np.flatnonzero(point != donor) if chance else []:
                block = np.isin(range(4), list(nx.node_connected_component(graph, first)))
                chances[tuple(np.where(block, donor, point))] += chance
    return chances


@pytest.mark.parametrize("is_flip", [False, True])
@pytest.mark.parametrize("sizes", [[2] * 4, [3, 2, 4, 3]], ids=["bits", "categories"])
def test_a_block_is_a_cluster_of_the_links_that_hold(sizes, is_flip):
    rng, draws = np.random.default_rng(0), 20_000
    rows = np.where(rng.random((30, 4)) < 0.6, np.arange(30)[:, None] % 2, rng.integers(sizes))
    rows[:4] = rng.integers(sizes, size=(4, 4))
    point, donors = rows[0], np.append(np.arange(30), [1] * 10)
    opposites = [row for row in product(*map(range, sizes)) if (point != row).all()]
    chances = exact_moves(rows, point, np.array(opposites) if is_flip else rows[donors])
    job = as_data(rows, sizes), Structure.from_lists(PARENTS), np.zeros(draws, dtype=int)
    seen = Counter(map(tuple, move_blocks(*job, donors, draws * is_flip, rng)))
    assert seen.pop(tuple(point), 0) < draws / 100 and set(seen) <= set(chances)
    expected = np.array(list(chances.values())) * seen.total() / chances.total()
    assert chisquare([seen[row] for row in chances], expected).pvalue > 1e-3


def test_the_moves_do_not_depend_on_the_threads(monkeypatch):
    rows = np.random.default_rng(0).integers(2, size=(50, 40)).repeat(5, axis=1)
    chain = Structure.from_lists([[(i + 1) % 200] for i in range(200)])
    job, found = (as_data(rows, [2] * 200), chain, np.arange(1000) % 50, np.arange(50), 100), []
    for threads in "13":
        monkeypatch.setenv("DEPNET_THREADS", threads)
        found.append(move_blocks(*job, np.random.default_rng(1)))
    assert np.array_equal(*found)


MODELS = ["bayesian", "decision-graphs", "tree", "chain", "partition", "univariate", "parents"]


@pytest.mark.parametrize(
    ("model", "replacement"),
    [
        *product([*MODELS, eda.FactorisedModel(factors=[[0, 1]])], ["truncation"]),
        *((eda.DependencyModel(gate=g), "truncation") for g in ("table", "mean", "noisy-or")),
        ("dependency", "generational"),
        ("dependency", "restricted-tournament"),
    ],
)
def test_it_goes_with_every_model_gate_and_replacement(model, replacement):
    mix = eda.EDA(model, "blocks", replacement=replacement, population=100)
    for sizes in [[2] * 24, [3, 4, 1, 5, 2, 3, 4, 3, 2, 5]][: len(mix.spaces)]:
        hidden = np.random.default_rng(0).integers(sizes)
        options = {"vectorized": True, "target": len(sizes), "budget": 5000, "seed": 1}
        result = eda.maximize(
            lambda X, x=hidden: (x == X).sum(axis=1),
            eda.Categories(sizes),
            algorithm=mix,
            **options,
        )
        assert result.x.tolist() == hidden.tolist()


@pytest.mark.parametrize("name", ["mmdp:8", "hiff:7"])
def test_the_preset_solves_what_edna_rtr_does_not(name):
    problem, options = problems.get(name, scramble=1), {"budget": 70_000, "seed": 1}
    assert eda.solve(problem, algorithm="edna-blocks", **options).optimal
    assert not eda.solve(problem, algorithm="edna-rtr", **options).optimal


def test_the_preset_solves_traps_over_categories():
    def traps(X):
        hits = (X.reshape(len(X), -1, 3) == 0).sum(axis=2)
        return np.where(hits == 3, 3, 2 - hits).sum(axis=1)

    plain = problems.Problem("traps", eda.Categories([3] * 30), "max", traps, optimum=30)
    problem = problems.scramble(plain, 1)
    assert eda.solve(problem, algorithm="edna-blocks", seed=1).optimal


def test_a_start_from_the_tree_links_cliques_that_would_keep_to_themselves():
    rng = np.random.default_rng(0)
    halves = rng.integers(2, size=(200, 1)) ^ (rng.random((200, 2)) < 0.1)
    selected = eda.Population(halves.repeat(5, axis=1), np.zeros(200), np.zeros(200))
    task = eda.Task(eda.Bits(10), rng, rng, selected)
    for start, parts in ((False, 2), ("tree", 1)):
        model = registry.make("model", "dependency", max_parents=3, warm_start=start)
        network = model.fit(selected, None, task).network(task.space)
        assert nx.number_weakly_connected_components(network) == parts


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("edna-blocks", {"chains": 0.95}, "add up to at most 1"),
        ("edna-blocks", {"flips": -0.1}, "at least 0"),
        ("edna-blocks", {"warm_start": "forest"}, 'True, False or "tree"'),
        ("hboa", {"local_structure": "graphs"}, "Did you mean 'graph'"),
        ("hboa", {"local_structure": "graph", "score": "bic"}, "only for"),
    ],
)
def test_mistaken_options_are_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        eda.algorithm(name, **options)


def test_a_wide_problem_is_solved_before_good_recipients_spread_their_poor_blocks():
    problem, algorithm = problems.get("trap:5x50", scramble=1), eda.algorithm("edna-blocks")
    assert eda.solve(problem, algorithm=algorithm, budget=100_000, seed=1).value == 250
