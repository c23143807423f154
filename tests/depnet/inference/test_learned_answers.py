"""A learned network's answers, against its table's own counts or the network that made it."""

import numpy as np
import pandas as pd
import pytest

import depnet


def share(table, name, **evidence):
    rows = table[np.all([table[c].isin(np.atleast_1d(v)) for c, v in evidence.items()], axis=0)]
    return rows[name].value_counts(normalize=True)


def error(answer, truth):
    return answer.sub(truth, fill_value=0).abs().max()


@pytest.fixture(scope="module")
def weather():
    rng = np.random.default_rng(0)
    sky = rng.choice(["fog", "rain", "sun"], 3000, p=[0.2, 0.3, 0.5])
    coat = rng.random(3000) < pd.Series(sky).map({"fog": 0.5, "rain": 0.9, "sun": 0.1})
    floor = rng.integers(4, size=3000) + coat
    table = pd.DataFrame({"sky": sky, "coat": coat, "floor": floor})
    return table, depnet.learn(table)


@pytest.mark.filterwarnings("ignore:Constant")
def test_mushrooms_are_answered_as_the_table_counts(shared):
    table = depnet.read_table(shared / "tables" / "mushrooms.csv")
    net = depnet.learn(table, "table")
    assert net.query("habitat", {"odor": "n"})["d"] == pytest.approx(0.515, abs=0.005)
    evidence = {"spore_print_color": "w", "bruises": "f", "gill_attachment": "f"}
    assert net.query("type", evidence)["e"] == pytest.approx(0.165, abs=0.005)


@pytest.mark.parametrize("rows", [500, 5000])
def test_alarm_is_answered_better_than_by_counting_and_within_the_intervals(shared, rows):
    alarm = depnet.load(shared / "bif" / "alarm.bif")
    table, rng = alarm.sample(rows + 30, seed=0), np.random.default_rng(0)
    net, found = depnet.learn(table[30:], "table"), []
    for _, case in table[:30].iterrows():
        evidence = case.iloc[rng.choice(len(case), 3, replace=False)].to_dict()
        truth = alarm.marginals(evidence).set_index(["variable", "state"]).probability
        answer = net.marginals(evidence).join(truth.rename("truth"), ["variable", "state"])
        found.append(answer[~answer.variable.isin(evidence)].dropna())
    found = pd.concat(found)
    ours, counted = ((found[c] - found.truth).abs().mean() for c in ("probability", "frequency"))
    assert ours < min(counted, 0.5 / np.sqrt(rows))
    assert 0.9 < found.truth.between(found.low, found.high).mean() < 0.99


@pytest.mark.parametrize("gate", ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"])
def test_copies_of_a_rare_column_keep_its_share(gate):
    rare = np.arange(2000) % 10 == 0
    net = depnet.learn({"a": rare, "b": rare, "c": rare}, gate)
    assert net.query("a")[True] == pytest.approx(0.1, abs=0.002)
    assert net.query("a", {"b": True})[True] > 0.99
    drawn = net.sample(4000, seed=0)
    assert drawn.a.mean() == pytest.approx(0.1, abs=4 * 0.3 / np.sqrt(4000))
    assert (drawn.a == drawn.c).mean() > 0.995


def test_an_exclusive_or_is_answered_though_no_pair_shows_it():
    a, b, *noise = np.random.default_rng(0).random((6, 1000)) < 0.5
    net = depnet.learn({"a": a, "b": b, "c": a ^ b} | dict(enumerate(noise)))
    assert net.query("c", {"a": True, "b": False})[True] > 0.97


def test_a_column_that_is_missing_for_a_reason_is_answered_where_it_is_known():
    rng = np.random.default_rng(0)
    owns, rich = rng.random((2, 2000)) < 0.5
    table = pd.DataFrame({"owns": owns, "rich": rich})
    table["car"] = pd.Series(np.where(rich, "new", "old")).where(
        owns & (rich | (table.index < 400))
    )
    net = depnet.learn(table)
    assert error(net.query("car"), table.car.value_counts(normalize=True)) < 0.01
    assert net.query("owns", {"car": "new"})[True] > 0.99


def test_an_answer_carries_the_tables_count(weather):
    table, net = weather
    answer, rows = net.query("coat", {"sky": "fog"}), table[table.sky == "fog"]
    assert answer.attrs["rows"] == len(rows)
    assert answer.attrs["count"] == [(~rows.coat).sum(), rows.coat.sum()]
    assert answer.attrs["frequency"][1] == pytest.approx(rows.coat.mean())
    half = (answer.attrs["high"][1] - answer.attrs["low"][1]) / 2
    assert half == pytest.approx(1.96 * 0.5 / np.sqrt(len(rows)), rel=0.25)


def test_sets_and_ranges_are_evidence(weather):
    table, net = weather
    wet = net.query("coat", {"sky": {"fog", "rain"}})
    assert error(wet, share(table, "coat", sky=["fog", "rain"])) < 0.005
    high = net.query("sky", {"floor": pd.Interval(2, 4)})
    assert error(high, share(table, "sky", floor=[3, 4])) < 0.03
    assert high.attrs["rows"] == (table.floor > 2).sum()
    assert set(net.sample(200, {"floor": [0, 4]}, seed=0).floor) == {0, 4}


def test_a_joint_query_is_the_cross_table(weather):
    table, net = weather
    answer = net.query(["sky", "coat"], {"floor": {1, 2, 3}})
    assert answer.index.names == ["sky", "coat"]
    assert error(answer, share(table, ["sky", "coat"], floor=[1, 2, 3])) < 0.02
    assert error(answer.groupby("coat").sum(), net.query("coat", {"floor": {1, 2, 3}})) < 1e-6


def test_predictions_are_the_queries_of_each_row(weather):
    _, net = weather
    rows = pd.DataFrame({"sky": ["rain", "sun", None], "floor": [2, None, 4]}, index=list("xyz"))
    chances = net.predict_proba(rows, "coat")
    for name, row in rows.iterrows():
        assert error(chances.loc[name], net.query("coat", row)) < 1e-6
    assert net.predict(rows, "coat").to_dict() == {"x": True, "y": False, "z": True}


def test_gibbs_is_there_by_name_and_says_when_it_contradicts_the_table(weather):
    table, _ = weather
    net = depnet.learn(table, "mean")
    with pytest.warns(UserWarning, match="disagrees with the table"):
        answer = net.query("coat", {"sky": "rain"}, method="gibbs", sweeps=200, seed=0)
    assert answer.attrs["method"] == "gibbs"
    assert error(net.query("coat", {"sky": "rain"}), share(table, "coat", sky="rain")) < 0.005


def test_an_edited_network_answers_by_its_new_cpds(weather):
    edited = weather[1].copy()
    edited.set_table("coat", [0.99, 0.01])
    assert edited.query("coat", seed=0)[True] == pytest.approx(0.01, abs=0.005)
    assert weather[1].query("coat").attrs["method"] == "table"
    with pytest.raises(ValueError, match="edited"):
        edited.query("coat", method="table")


@pytest.mark.parametrize(
    ("variable", "evidence", "message"),
    [
        ("coat", {"sky": set()}, "allows no state"),
        ("coat", {"sky": {"fog", "hail"}}, "hail"),
        ("coat", {"sky": pd.Interval(0, 1)}, "holds labels"),
        ("coat", {"floor": pd.Interval(7, 9)}, "allows no state"),
        (["coat", "coat"], {}, "different variables"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(weather, variable, evidence, message):
    with pytest.raises(ValueError, match=message):
        weather[1].query(variable, evidence)
