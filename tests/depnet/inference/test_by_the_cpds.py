"""What is drawn is what answers, under every gate."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import depnet
from depnet.gates import table_gates

pytestmark = pytest.mark.filterwarnings("ignore:Binned", "ignore:The answer about")
FIRST, SECOND = ["a", "b", "x"], ["c", "d"]


@pytest.fixture(scope="module", params=table_gates())
def learned(request):
    """Everything goes together, but no link may join the first columns to the second."""
    rng = np.random.default_rng(0)
    noisy = rng.normal(size=(300, 1)) + rng.normal(0, 0.7, (300, 5))
    table = pd.DataFrame(noisy > 0, columns=FIRST + SECOND).assign(x=noisy[:, 2].round(2))
    barred = [(a, b) for a in FIRST for b in SECOND]
    return table, depnet.learn(table, request.param, forbidden=barred, bins=2)


@settings(max_examples=6)
@given(st.integers(0, 299), st.sampled_from(FIRST + SECOND), st.booleans())
def test_with_the_rest_given_every_answer_is_the_cpd(learned, at, name, by_bin):
    table, net = learned
    row = table.iloc[[at]].drop(columns=name)
    if by_bin and name != "x":
        row["x"] = net.nodes["x"]["states"][at % 2]
    evidence = row.to_dict("records")[0]
    expected, answer = net.conditional(name, evidence).to_numpy(), net.query(name, evidence)
    assert answer.to_numpy() == pytest.approx(expected) and answer.attrs["method"] == "cpd"
    assert net.predict_proba(row, name).to_numpy()[0] == pytest.approx(expected)
    each = net.marginals(evidence)
    assert each.probability[each.variable == name].to_numpy() == pytest.approx(expected)
    if name != "x":
        filled = net.impute(row.assign(**{name: None}))[name].item()
        assert filled == net.predict(row, name).item() == expected.argmax()


@settings(max_examples=4)
@given(st.integers(0, 299), st.sets(st.sampled_from(FIRST), min_size=1))
def test_what_no_path_joins_is_independent(learned, at, names):
    table, net = learned
    evidence, alone = {name: table[name][at] for name in sorted(names)}, net.query("c").to_numpy()
    assert net.query("c", evidence).to_numpy() == pytest.approx(alone)
    assert net.predict_proba([evidence], "c").to_numpy()[0] == pytest.approx(alone, abs=1e-5)
    assert net.query(["c", "a"]).to_numpy() == pytest.approx(
        np.outer(alone, net.query("a")).ravel()
    )


def test_samples_keep_components_apart_and_draw_a_last_cell_from_its_cpd(learned):
    _, net = learned
    drawn, error = net.sample(2000, seed=0), 1 / np.sqrt(2000)
    assert abs(drawn.a.corr(drawn.c)) < 4 * error < drawn.a.corr(drawn.b)
    evidence = {"b": True, "x": -1.0}
    share = net.sample(2000, evidence, seed=0).a.mean()
    assert share == pytest.approx(net.conditional("a", evidence)[True], abs=2 * error)


def test_a_network_of_regressions_answers_by_its_own_chains():
    flips = np.random.default_rng(0).random((2000, 3)) < [0.5, 0.2, 0.2]
    net = depnet.learn(pd.DataFrame(flips.cumsum(axis=1) % 2, columns=list("abc")))
    answer = net.query("c", {"a": 1}, method="network", seed=0)
    assert answer.attrs["method"] == "gibbs" and answer.attrs["converged"]
    assert answer.attrs["low"][1] < 0.8**2 + 0.2**2 < answer.attrs["high"][1] < 0.75
    edited = net.copy()
    edited.set_table("b", [0.0, 1.0])
    expected = net.conditional("c", {"a": 1, "b": 1})[1]
    assert edited.predict_proba({"a": [1]}, "c")[1].item() == pytest.approx(expected)
