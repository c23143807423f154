"""Gaussian networks against least squares, stock pgmpy and known distributions."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BICGauss

from depnet.arrays.structure import Structure
from depnet.bayesian.gaussian_score import GaussianBIC
from depnet.bayesian.search import hill_climb
from depnet.gaussian import (
    MAX_SPREAD,
    GaussianNetwork,
    Moments,
    greedy_chain,
    partial_correlation_links,
    stepwise_parents,
)

CHAIN = {(0, 1), (1, 2), (2, 3), (3, 4)}


def chain_rows(count):
    """Each variable is 0.8 of the one before plus noise, at a scale and offset of its own."""
    rows = np.random.default_rng(0).standard_normal((count, 5))
    for i in range(1, 5):
        rows[:, i] = 0.8 * rows[:, i - 1] + 0.6 * rows[:, i]
    return rows * [0.01, 0.1, 1, 10, 100] + [5, -5, 0, 50, 1000]


def skeleton(network):
    return {(min(a, b), max(a, b)) for a, b, _ in network.links()}


def learners(moments):
    return {
        "chain": greedy_chain(moments),
        "bayesian": hill_climb(GaussianBIC(moments)),
        "dependency": stepwise_parents(moments, 8),
    }


@pytest.mark.parametrize("parents", [(), (1,), (0, 3), (0, 1, 3, 4)])
def test_the_score_is_pgmpys(parents):
    rows = chain_rows(200)
    stock = BICGauss(pd.DataFrame(rows, columns=list("abcde")))
    expected = stock.local_score("c", tuple("abcde"[p] for p in parents))
    assert GaussianBIC(Moments(rows)).local_score(2, parents) == pytest.approx(expected)


@pytest.mark.parametrize("parents", [(), (1,), (3, 0), (4, 0, 1)])
def test_gains_are_differences_of_scores(parents):
    score = GaussianBIC(Moments(chain_rows(200)))
    gains = score.toggle_gains(2, np.array(parents, dtype=np.int64))
    for other in (0, 1, 3, 4):
        after = score.local_score(2, tuple(set(parents) ^ {other}))
        assert gains[other] == pytest.approx(after - score.local_score(2, parents), abs=1e-6)


def test_stepwise_parents_match_plain_forward_selection():
    rng = np.random.default_rng(1)
    moments = Moments(rng.standard_normal((60, 7)) @ rng.standard_normal((7, 7)))
    score, found = GaussianBIC(moments), stepwise_parents(moments, 4)
    for child in range(7):
        family = ()
        for _ in range(4):
            options = [family, *((*family, j) for j in range(7) if j not in (child, *family))]
            family = max(options, key=lambda parents: score.local_score(child, parents))
        assert found.parents_of(child).tolist() == list(family)


def test_weights_are_least_squares():
    moments = Moments(chain_rows(100))
    network = GaussianNetwork.fit(moments, Structure.from_lists([[], [], [4, 1], [], []]))
    z = moments.standardised
    np.testing.assert_allclose(network.weights, np.linalg.lstsq(z[:, [4, 1]], z[:, 2])[0], 1e-7)


@pytest.mark.parametrize("kind", ["chain", "bayesian", "dependency"])
def test_a_chain_is_found_and_sampled(kind):
    rows, rng, count = chain_rows(20_000), np.random.default_rng(2), 20_000
    moments = Moments(rows)
    network = GaussianNetwork.fit(moments, learners(moments)[kind])
    assert skeleton(network) == CHAIN
    is_acyclic = nx.is_directed_acyclic_graph(nx.DiGraph([link[:2] for link in network.links()]))
    assert is_acyclic == (kind != "dependency")
    drawn = network.forward(count, rng) if is_acyclic else network.gibbs(count, 30, rng)
    z = (drawn - rows.mean(axis=0)) / rows.std(axis=0)
    bound = 5 * np.sqrt(2 / count)  # five standard errors of a covariance
    np.testing.assert_allclose(z.T @ z / count, np.corrcoef(rows.T), atol=bound)


def test_regressions_that_contradict_each_other_do_not_diverge():
    moments = Moments(chain_rows(50)[:, :2])
    structure = Structure.from_lists([[1], [0]])
    network = GaussianNetwork(moments, structure, np.array([3.0, 3.0]), np.ones(2))
    z = (network.gibbs(100, 1000, np.random.default_rng(0)) - moments.mean) / moments.deviation
    np.testing.assert_allclose(np.sqrt((z**2).mean(axis=0)), MAX_SPREAD)


SINGULAR = {
    "one row": np.array([[0.1, 2.0, 3.0]]),
    "all alike": np.full((20, 3), 0.1),
    "copies": np.repeat(chain_rows(20)[:, :1], 6, axis=1),
    "a constant": np.column_stack([chain_rows(20), np.full(20, 0.1)]),
    "wide": np.random.default_rng(0).standard_normal((5, 30)),
    "huge": chain_rows(20) * 1e146,
    "tiny": chain_rows(20) * 1e-300,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", SINGULAR)
def test_singular_data_gives_points_near_the_data(case):
    rows, rng = SINGULAR[case], np.random.default_rng(0)
    moments = Moments(rows)
    for kind, structure in learners(moments).items():
        network = GaussianNetwork.fit(moments, structure)
        drawn = network.gibbs(50, 4, rng) if kind == "dependency" else network.forward(50, rng)
        assert (np.abs(drawn - rows[0]) <= 20 * np.ptp(rows, axis=0)).all()


def test_partial_correlations_skip_indirect_ties():
    links = partial_correlation_links(0.8 ** np.abs(np.subtract.outer(range(5), range(5))), 0.01)
    assert {(a, b) for a, b, _ in links if a < b} == CHAIN
