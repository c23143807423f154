from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from depnet.arrays.cpds import probabilities
from depnet.arrays.statistics import as_data
from depnet.arrays.structure import Structure
from depnet.gates import find_gate
from depnet.sampling import gibbs as gibbs_module
from depnet.sampling.gibbs import gibbs

CYCLIC = Structure.from_lists([[1, 2], [0], [3, 0, 1], []])
GATES = ["mean", "log-odds", "table", "noisy-or", "logistic", "tree"]
CASES = [(gate, (2, 2, 2, 2)) for gate in GATES]
CASES += [(gate, (3, 2, 3, 2)) for gate in GATES if gate != "noisy-or"]


def training_rows(sizes):
    rng = np.random.default_rng(0)
    common = rng.integers(6, size=(300, 1))
    return np.where(rng.random((300, 4)) < 0.6, common % sizes, rng.integers(sizes, size=(300, 4)))


def fitted(gate, sizes):
    return find_gate(gate)(as_data(training_rows(sizes), sizes), CYCLIC)


def stationary(cpds, order):
    """The exact limit of ordered sweeps, from the transition matrix over every joint state."""
    states = np.array(list(product(*map(range, cpds.sizes))))
    sweep = np.eye(len(states))
    for i in order:
        others_agree = (np.delete(states, i, 1)[:, None] == np.delete(states, i, 1)).all(axis=2)
        sweep = sweep @ (others_agree * probabilities(cpds, i, states)[:, states[:, i]])
    return np.linalg.matrix_power(sweep, 500)[0]


def fit_of(rows, sizes, expected):
    observed = np.bincount(np.ravel_multi_index(rows.T, sizes), minlength=len(expected))
    return chisquare(observed, len(rows) * expected / expected.sum()).pvalue


@pytest.mark.parametrize(("gate", "sizes"), CASES)
def test_both_kinds_of_chain_reach_the_exact_distribution(gate, sizes):
    cpds, order, rng = fitted(gate, sizes), np.array([2, 0, 3, 1]), np.random.default_rng(1)
    exact = stationary(cpds, order)
    many = gibbs(cpds, np.zeros((20_000, 4)), order, rng, burn_in=30)[:, 0]
    one = gibbs(cpds, np.zeros((1, 4)), order, rng, burn_in=30, latency=30, draws=20_000)[0]
    assert fit_of(many, sizes, exact) > 1e-4
    assert fit_of(one, sizes, exact) > 1e-4
    unmixed = gibbs(cpds, np.zeros((20_000, 4)), order, rng, burn_in=1)[:, 0]
    assert fit_of(unmixed, sizes, exact) < 1e-4


@pytest.mark.parametrize("gate", GATES[:4])
@pytest.mark.parametrize("chains", [1, 777])
def test_the_lookup_kernels_draw_what_the_general_one_does(gate, chains, monkeypatch):
    cpds, starts = fitted(gate, (2, 2, 2, 2)), np.ones((chains, 4))

    def draw():
        return gibbs(cpds, starts, [3, 0, 2], np.random.default_rng(5), burn_in=3, draws=40)

    fast = draw()
    monkeypatch.setattr(gibbs_module, "_LOOKUP_PARENTS", -1)
    assert np.array_equal(fast, draw())
    assert (fast[..., 1] == 1).all()  # left out of the order, so held as evidence


def test_the_thread_count_does_not_change_the_sample(monkeypatch):
    cpds, samples = fitted("mean", (2, 2, 2, 2)), []
    for threads in "13":
        monkeypatch.setenv("DEPNET_THREADS", threads)
        samples.append(
            gibbs(cpds, np.ones((5001, 4)), range(4), np.random.default_rng(2), burn_in=99)
        )
    assert np.array_equal(*samples)


def test_the_pairwise_and_table_gates_follow_their_formulas():
    sizes = (3, 2, 3, 2)
    rows, point = training_rows(sizes), np.array([[0, 1, 2, 0]])

    def smoothed(*parents):
        matching = rows[(rows[:, parents] == point[:, parents]).all(axis=1), 0]
        return (np.bincount(matching, minlength=3) + 1) / (len(matching) + 3)

    naive = smoothed(1) * smoothed(2) / smoothed()
    expected = {
        "mean": (smoothed(1) + smoothed(2)) / 2,
        "log-odds": naive / naive.sum(),
        "table": smoothed(1, 2),
    }
    for gate, chances in expected.items():
        assert probabilities(fitted(gate, sizes), 0, point)[0] == pytest.approx(chances)


@pytest.mark.parametrize("mask", [(0, 0, 0), (1, 0, 1)])
def test_noisy_or_recovers_its_parameters_however_states_are_labelled(mask):
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(40_000, 2))
    effect = rng.random(40_000) > 0.9 * np.prod(1 - causes * [0.7, 0.4], axis=1)
    data = as_data(np.column_stack([effect, causes]) ^ mask, [2, 2, 2])
    cpd = find_gate("noisy-or")(data, Structure.from_lists([[1, 2], [], []])).of(0)
    assert cpd.numbers == pytest.approx([0.1, 0.7, 0.4], abs=0.02)
    assert cpd.keys.tolist() == [1 - bit for bit in mask]


def test_noisy_or_refuses_three_states():
    with pytest.raises(ValueError, match="two states"):
        fitted("noisy-or", (3, 2, 3, 2))
