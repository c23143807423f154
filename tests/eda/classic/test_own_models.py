"""A user's model works with the built-in samplers."""

import numpy as np
import pytest
from scipy.stats import chisquare

import depnet
import eda

SPACE = eda.Categories([2, 3])
FIRST, SECOND = np.array([0.3, 0.7]), np.array([[0.6, 0.3, 0.1], [0.2, 0.2, 0.6]])
SEEN = eda.Population(np.array([[0, 0], [1, 2]], dtype=np.int16), np.zeros(2), np.zeros(2))


def task():
    rng = np.random.default_rng(0)
    return eda.Task(SPACE, rng, rng, SEEN)


def as_tables():
    return eda.FittedNetwork.from_tables(SEEN, SPACE, [[], [0]], [FIRST, SECOND])


def as_graph(states=(0, 1, 2)):
    network = depnet.DependencyNetwork()
    network.add_node(1, states=states)  # not in the space's order
    network.add_node(0, states=(0, 1))
    network.set_table(0, FIRST)
    network.set_table(1, {(0,): SECOND[0], (1,): SECOND[1]}, parents=[0])
    return network


class Wrapped:
    def network(self, space):
        return as_graph()


@pytest.mark.parametrize("fitted", [as_tables, as_graph, Wrapped])
@pytest.mark.parametrize(
    "sampler", [eda.LogicSampler(), eda.GibbsChains(sweeps=12), eda.Gibbs(latency=12)]
)
def test_samplers_draw_the_models_distribution(fitted, sampler):
    rows = sampler.sample(fitted(), 5000, task())
    counts = np.bincount(rows[:, 0] * 3 + rows[:, 1], minlength=6)
    assert chisquare(counts, 5000 * (FIRST[:, None] * SECOND).ravel()).pvalue > 1e-4


def test_a_graph_becomes_the_results_network():
    class Fixed:
        spaces = ("categories",)

        def fit(self, selected, previous, task):
            return as_graph()

    mix = eda.EDA(Fixed(), "logic", population=20, converge=False)
    assert list(eda.maximize(sum, SPACE, algorithm=mix, budget=60).network.edges) == [(0, 1)]


@pytest.mark.parametrize(
    ("parents", "tables", "message"),
    [
        ([[]], [FIRST], "each of the 2 variables"),
        ([[], [1]], [FIRST, SECOND], "other variables"),
        ([[], [2]], [FIRST, SECOND], "other variables"),
        ([[], [0]], [FIRST, SECOND.T], r"shape \(2, 3\)"),
        ([[], [0]], [[np.nan, 1], SECOND], "add up to 1"),
    ],
)
def test_wrong_tables_are_refused(parents, tables, message):
    with pytest.raises(ValueError, match=message):
        eda.FittedNetwork.from_tables(SEEN, SPACE, parents, tables)


def test_states_in_another_order_are_refused():
    with pytest.raises(ValueError, match="in that order"):
        eda.LogicSampler().sample(as_graph(states=(2, 1, 0)), 5, task())
