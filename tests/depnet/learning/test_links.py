import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression

import depnet

pytestmark = pytest.mark.filterwarnings("ignore:Binned")

GATES = ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"]
LEARNERS = [(gate, search) for gate in GATES for search in ("merit", "score")]
CHAIN = {frozenset(pair) for pair in ("ab", "bc", "cd", "de")}


def chain(rows=2000, seed=0):
    flips = np.random.default_rng(seed).random((rows, 5)) < [0.5, 0.15, 0.15, 0.15, 0.15]
    return pd.DataFrame(flips.cumsum(axis=1) % 2, columns=list("abcde"))


def pairs(net, least=0.0):
    links = net.links().to_dict("records")
    return {frozenset([k["parent"], k["child"]]) for k in links if k["confidence"] >= least}


@pytest.mark.parametrize(("gate", "search"), LEARNERS)
def test_only_direct_links_are_sure(gate, search):
    net = depnet.learn(chain(), gate, structure=search)
    assert pairs(net, 0.9) == CHAIN
    assert net.links().confidence.between(0, 1).all()


@pytest.mark.parametrize(("gate", "search"), LEARNERS)
def test_significance_bounds_the_links_among_independent_columns(gate, search):
    noise = np.random.default_rng(0).integers(2, size=(500, 20))
    strict, usual, lax = (
        depnet.learn(noise, gate, structure=search, significance=level)
        for level in (1e-4, 0.05, 0.9)
    )
    # A twentieth of the columns may get a parent by chance, and chance links come in twos.
    assert strict.number_of_edges() == 0 <= usual.number_of_edges() <= 6 < lax.number_of_edges()
    assert len(pairs(lax, 0.9)) <= 1


@pytest.mark.parametrize(("gate", "search"), LEARNERS)
def test_required_and_forbidden_links(gate, search):
    options = {"required": [("a", "e")], "forbidden": [("b", "c")]}
    net = depnet.learn(chain(), gate, structure=search, **options)
    net.check()
    assert {("a", "e"), ("e", "a")} <= set(net.edges)
    assert not {("b", "c"), ("c", "b")} & set(net.edges)
    assert "a" in net.cpd("c").parents  # in the place of b
    assert net.links().query("parent == 'a' and child == 'e'").confidence.item() < 0.9


def test_a_link_can_go_one_way_only_and_counts_against_max_parents():
    net = depnet.learn(chain(), required=[("a", "e")], forbidden=[("e", "a")], max_parents=1)
    assert (net.cpd("e").parents, net.cpd("a").parents) == (("a",), ("b",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "both required and forbidden"),
        ({"required": [("a", "b"), ("a", "c")], "max_parents": 1}, "max_parents=1"),
        ({"required": ("a", "b")}, "pair"),
        ({"required": [("a", "same")]}, "constant"),
        ({"forbidden": [("a", "z")]}, "unknown variable 'z'"),
    ],
)
def test_impossible_demands_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        depnet.learn(chain(50).assign(same=1), **options)


@pytest.mark.parametrize("gate", ["table", "logistic", "tree"])
def test_no_variable_loses_all_its_parents_to_redundancy(gate):
    wine = load_wine(as_frame=True).frame
    net = depnet.learn(wine, gate, structure="score")
    assert net.cpd("target").parents
    assert (
        np.mean([net.conditional("target", row).idxmax() for _, row in wine[:20].iterrows()]) < 0.2
    )
    column = np.random.default_rng(0).random(200) < 0.3
    copies = depnet.learn(np.tile(column, (12, 1)).T, gate, structure="score")
    assert min(degree for _, degree in copies.in_degree) >= 1


def test_many_small_effects_are_fitted_as_well_as_by_a_plain_regression():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3000, 6)) @ rng.normal(0, 0.35, (6, 30))
    train, test = np.split((scores > rng.logistic(size=scores.shape)) * 1, [1000])
    peer = 0
    for i in range(30):
        model = LogisticRegression().fit(np.delete(train, i, axis=1), train[:, i])
        logs = model.predict_log_proba(np.delete(test, i, axis=1))
        peer += logs[np.arange(len(test)), test[:, i]].mean()
    assert depnet.learn(train).pseudo_log_likelihood(test) > peer
