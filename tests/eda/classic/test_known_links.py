"""Links that are known before a run."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import eda
import problems
from depnet.arrays.statistics import as_data
from eda.classic.models.prior import link_prior
from eda.core import registry
from eda.runtime.earlier import read_earlier

MODELS = ["dependency", "bayesian", "decision-graphs", "tree", "chain", "partition"]
TWINS = np.arange(60).reshape(-1, 2)


def weak_twins():
    """Few rows, in which a bit agrees with its twin 6 times in 10."""
    rng = np.random.default_rng(0)
    rows = rng.integers(2, size=(150, 60), dtype=np.int16)
    rows[:, 1::2] = rows[:, ::2] ^ (rng.random((150, 30)) < 0.4)
    return rows


@pytest.mark.parametrize("model", MODELS)
def test_each_model_finds_more_weak_links_if_they_are_known(model):
    selected = eda.Population(weak_twins(), np.zeros(150), np.zeros(150))

    def found(known):
        rng, space = np.random.default_rng(0), eda.Bits(60)
        task = eda.Task(space, rng, rng, selected, known_links=known)
        structure = registry.make("model", model).fit(selected, None, task).cpds.structure
        is_true = structure.parents // 2 == structure.children // 2
        return len(set(structure.parents[is_true] // 2))

    assert found(TWINS) > found(TWINS[:0])


def test_links_that_the_points_do_not_bear_out_get_no_weight():
    data = as_data(weak_twins(), [2] * 60)
    assert link_prior(data, TWINS)[0, 1] == pytest.approx(np.log(59))
    assert link_prior(data, (TWINS + 1) % 60) is None


@pytest.mark.parametrize("name", ["edna-blocks", "hboa"])
def test_wrong_links_do_not_cost_the_answer(name):
    problem = problems.get("trap:4x8", scramble=1)
    across = np.transpose(problem.factors).tolist()
    for links in (across, across + problem.factors[:4], [range(32)]):
        assert eda.solve(problem, algorithm=name, earlier=links, seed=1).optimal


def test_an_earlier_result_hands_its_network_to_the_algorithm():
    problem, seen = problems.get("trap:4x4", scramble=1), []

    class Listener:
        spaces = ("bits",)

        def search(self, task):
            seen.extend(map(tuple, task.known_links.tolist()))
            yield task.space.sample(1, task.rng)

    earlier = eda.solve(problem, algorithm="edna-rtr", target=99, budget=5000, seed=1)
    eda.solve(problem, algorithm=Listener(), earlier=earlier, target=99, budget=500)
    true = {pair for block in problem.factors for pair in combinations(sorted(block), 2)}
    assert set(seen[: len(true)]) == true


def test_a_graph_goes_by_names_and_its_strongest_links_come_first():
    space = eda.Space({"tour": eda.Permutation(3), "a": bool, "b": bool, "c": bool})
    graph = nx.DiGraph([("a", "b"), ("b", "a"), ("a", "a"), ("tour", "a")])
    graph.add_edge("c", "a", strength=0.5)
    source = read_earlier(graph, space, {"value": "max"})[0][0]
    assert source.links.tolist() == [[3, 5], [3, 4]]


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([[0, 2000]], "variable 2000, which is not in the space"),
        (nx.Graph([("a", "b")]), "none of its nodes"),
        ([0, 1], "lists of variables"),
        ("old.json", "there is no file old.json"),
        ([range(2000)], "at most 1,000,000 links"),
    ],
)
def test_mistakes_are_refused_before_any_evaluation(links, message):
    with pytest.raises((OSError, ValueError), match=message):
        eda.maximize(pytest.fail, eda.Bits(2000), earlier=links)
