import networkx as nx
import numpy as np
import pandas as pd
import pytest

import depnet
from depnet.confidence import columns, posterior
from depnet.confidence.effects import effects
from depnet.data.tables import encode

pytestmark = pytest.mark.filterwarnings("ignore:Binned")

CHAIN = {frozenset(pair) for pair in ("ab", "bc", "cd", "de")}


def chain(rows=2000, seed=0):
    flips = np.random.default_rng(seed).random((rows, 5)) < [0.5, 0.15, 0.15, 0.15, 0.15]
    return pd.DataFrame(flips.cumsum(axis=1) % 2, columns=list("abcde"))


def walk(rows=2000, seed=0):
    steps = np.random.default_rng(seed).normal(size=(rows, 5)) * [1, 0.5, 0.5, 0.5, 0.5]
    return pd.DataFrame(steps.cumsum(axis=1), columns=list("abcde"))


def rated(table, weights=None):
    encoded = encode(table)
    if weights is not None:
        encoded = encoded._replace(weights=weights / weights.mean())
    names = [variable.name for variable in encoded.variables]
    found = posterior.confidences(encoded).items()
    return {frozenset([names[a], names[b]]): chance for (a, b), chance in found}


def sure(table, weights=None):
    return {pair for pair, chance in rated(table, weights).items() if chance >= 0.9}


def pairs(*names):
    return set(map(frozenset, names))


def test_most_of_alarms_markov_blankets_are_sure(shared):
    alarm = depnet.load(shared / "bif" / "alarm.bif")
    found = sure(alarm.sample(5000, seed=0))
    assert len(found & set(map(frozenset, alarm.edges))) >= max(0.9 * len(found), 45)


def test_a_link_is_sure_though_other_columns_determine_its_ends(shared):
    mushrooms = pd.read_csv(shared / "tables" / "mushrooms.csv")
    assert frozenset(["odor", "type"]) in sure(mushrooms.sample(2000, random_state=0))


def test_as_many_small_links_are_found_as_by_partial_correlations():
    rng, count, rows = np.random.default_rng(0), 20, 500
    true = np.triu(rng.random((count, count)) < 0.25, 1)
    weights = true * rng.uniform(0.1, 0.22, true.shape) * rng.choice([-1, 1], true.shape)
    covariance = np.linalg.inv(np.eye(count) + weights + weights.T)
    table = rng.multivariate_normal(np.zeros(count), covariance, rows)
    precision = np.linalg.inv(np.cov(table.T))
    partial = precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    by_peer = true & (abs(np.arctanh(np.triu(partial, 1))) * (rows - count - 1) ** 0.5 > 2.576)
    found = sure(table)
    right = found & pairs(*np.argwhere(true).tolist())
    assert len(right) >= 0.8 * by_peer.sum() and len(right) >= 0.9 * len(found)


NOISE = {
    "rare bits": lambda rng: rng.random((500, 20)) < 0.01,
    "labels": lambda rng: rng.zipf(1.7, (200, 15)).clip(0, 30).astype(str),
    "outliers": lambda rng: rng.lognormal(0, 2, (300, 20)),
    "mostly zeros": lambda rng: rng.poisson(0.03, (500, 20)) * rng.integers(1, 30, (500, 20)),
    "few rows": lambda rng: rng.normal(size=(20, 25)),
    "gaps": lambda rng: np.where(rng.random((300, 15)) < 0.4, np.nan, rng.normal(size=(300, 15))),
}


@pytest.mark.parametrize("kind", NOISE)
def test_independent_columns_have_no_sure_link(kind):
    assert not sure(NOISE[kind](np.random.default_rng(0)))


def test_numbers_are_not_linked_through_what_their_bins_leave_out():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 2000))
    table = pd.DataFrame({"a": a, "b": a + b / 2, "c": a + b / 2 + c / 2, "d": a**2 + d / 2})
    assert sure(table) == pairs("ab", "bc", "ad")


def test_an_exclusive_or_that_is_given_is_sure():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(500, 3)), columns=list("abc"))
    table["x"] = table.a ^ table.b
    links = depnet.learn(table, "table", structure={"x": ["a", "b", "c"]}).links()
    assert set(links.parent[links.confidence >= 0.9]) == {"a", "b"}


@pytest.mark.parametrize("make", [chain, walk])
def test_gaps_make_no_link_sure(make):
    table, rng = make(4000), np.random.default_rng(1)
    assert sure(table.mask(rng.random(table.shape) < 0.2)) == CHAIN
    assert sure(table.assign(c=table.c.mask(rng.random(4000) < 0.6))) == CHAIN
    assert sure(table.assign(c=table.c.mask(table.b + rng.normal(size=4000) > 1))) == CHAIN


def test_weights_undo_a_biased_sample_and_make_no_link_sure():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.integers(2, size=(6000, 6)), columns=list("abcdef"))
    chances = np.where(people.a == people.b, 0.6, 0.15)
    asked = rng.random(6000) < chances
    assert sure(people[asked]) == pairs("ab")
    assert not sure(people[asked], 1 / chances[asked])
    assert sure(chain(), rng.lognormal(0, 1.2, 2000)) == CHAIN


def test_the_order_of_rows_and_columns_changes_nothing():
    table = walk(300).assign(f=lambda t: t.a + np.random.default_rng(1).normal(0, 6, 300))
    assert rated(table.iloc[::-1, ::-1]) == pytest.approx(rated(table), abs=0.001)


def test_a_copy_shares_a_columns_links_and_a_near_copy_shares_the_doubt():
    table = chain(400)
    copied = sure(table.assign(z=table.e.map({0: "q", 1: "p"})))
    assert copied == CHAIN | pairs("dz", "ez")
    x, noise, y = np.random.default_rng(0).normal(size=(3, 200))
    found = rated(pd.DataFrame({"x": x, "z": x + noise / 50, "y": x + 2 * y}))
    assert found[frozenset("xy")] + found[frozenset("zy")] == pytest.approx(1, abs=0.1)
    assert max(found[frozenset("xy")], found[frozenset("zy")]) < 0.9


def test_a_wide_table_is_tested_in_parts(monkeypatch):
    for module in (columns, posterior):
        monkeypatch.setattr(module, "MOST_COLUMNS", 20)
    flips = np.random.default_rng(0).random((1000, 40)) < [0.5, *[0.15] * 39]
    table = pd.DataFrame(flips.cumsum(axis=1) % 2).sample(frac=1, axis=1, random_state=0)
    found, true = sure(table), pairs(*nx.path_graph(40).edges)
    assert true <= found and len(true) >= 0.9 * len(found)


@pytest.mark.parametrize(
    "table",
    [
        {"a": [0, 1], "b": [1, 0], "c": [0.5, 2.5]},
        {"a": [1, 2, None, None] * 9, "b": [None, None, 3, 4] * 9, "c": [7] * 36},
        {"a": [np.inf, -np.inf, *range(30)], "b": [1e300 * (i % 5) for i in range(32)]},
        {"a": ["x"] * 30 + ["y"], "b": [None] * 29 + [0, 1], "c": [0, 1, 2] * 10 + [None]},
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
def test_odd_tables_have_confidences_and_effects_in_range(table):
    encoded = encode(table)
    every = list(nx.complete_graph(len(encoded.variables), nx.DiGraph).edges)
    assert all(0 <= chance <= 1 for chance in posterior.confidences(encoded, every).values())
    assert all(-1 <= effect <= 1 for effect in effects(encoded, every).values())
