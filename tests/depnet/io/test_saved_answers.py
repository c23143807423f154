"""A learned network's distribution in its file."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import depnet

pytestmark = pytest.mark.filterwarnings("ignore:Binned", "ignore:Constant")
FIXTURE = Path(__file__).parents[2] / "fixtures" / "network-v2.json"


def visits(rows):
    rng = np.random.default_rng(0)
    age, member = rng.integers(18, 80, rows), rng.random(rows) < 0.4
    table = {
        "age": age,
        "member": member,
        "spent": member * rng.exponential(age),
        "score": rng.normal(age, 10).astype("float32"),
        "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.normal(age, 5), "D"),
        "stay": pd.to_timedelta(rng.exponential(60, rows), "min"),
        "plan": pd.Series(rng.choice(["a", "b"], rows)).where(member),
    }
    return pd.DataFrame(table)


@pytest.mark.parametrize("rows", [3, 20, 300])
def test_a_saved_network_answers_as_before(rows, tmp_path):
    table = visits(rows)
    net = depnet.learn(table)
    net.save(tmp_path / "net.json")
    loaded, gappy = depnet.load(tmp_path / "net.json"), table.mask(np.eye(*table.shape) > 0)
    kept = ["probability", "standard_error", "low", "high"]
    for ask in (
        lambda n: n.marginals({"member": table.member[0]})[kept],
        lambda n: n.marginals({"age": table.age[0], "spent": pd.Interval(-1, 90)})[kept],
        lambda n: n.sample(20, numbers=True, seed=0),
        lambda n: n.impute(gappy),
    ):
        pd.testing.assert_frame_equal(ask(loaded), ask(net))
    assert loaded.query("age").attrs["count"] is None
    assert all(loaded.cpd(name) == net.cpd(name) for name in net)


def test_a_saved_network_holds_none_of_the_rows(tmp_path):
    table = visits(1000)[["member", "spent", "score"]].astype({"score": float})
    depnet.learn(table).save(tmp_path / "net.json")
    document = json.loads((tmp_path / "net.json").read_text())
    stored = np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", str(document)), float)
    cells = np.append(table.score, table.spent[table.spent > 0])
    assert not np.isin(cells, stored).any()
    assert document["distribution"]["blocks"]
    for part in (document["distribution"], *document["distribution"]["blocks"]):
        assert min(min(mixture["shares"]) for mixture in part["mixtures"]) * len(table) > 4.99


def test_a_small_tables_pairs_cannot_be_read_back(tmp_path):
    names, pay = [f"person {i}" for i in range(12)], 30_011 + 1_717 * np.arange(12)
    with pytest.warns(UserWarning, match="identifiers"):
        depnet.learn({"name": names, "pay": pay}).save(tmp_path / "net.json")
    text = (tmp_path / "net.json").read_text()
    assert "person" not in text and not any(f"{own}.0" in text for own in pay)


def test_version_2_opens_and_means_the_same():
    """Learned from the columns age, member, spent and plan of `visits(100)`."""
    net = depnet.load(FIXTURE)
    assert net.query("member").attrs["method"] == "table"
    assert net.query("member", {"spent": 30}).equals(net.conditional("member", {"spent": 30}))
    assert net.query("member")[True] == pytest.approx(0.3195, abs=1e-4)
    assert net.query("member", {"spent": 30}, method="table")[True] == pytest.approx(
        0.9979, abs=1e-4
    )
    mean = net.conditional("spent", {"member": True}) @ np.array(net.nodes["spent"]["medians"])
    assert net.predict({"member": [True], "age": [60]}, "spent")[0] == pytest.approx(mean)
    assert net.sample(5, numbers=True, seed=0).age.dtype.kind == "i"


def test_version_3_opens_and_means_the_same():
    """Learned from 120 trips, with a step, a lookup, a bound and forests."""
    net = depnet.load(FIXTURE.with_name("network-v3.json"))
    row = {"age": 70, "senior": True, "route": "b", "miles": 250, "price": 300, "paid": 200}
    assert net.query("senior", row | {"senior": None})[True] == pytest.approx(0.9987, abs=1e-4)
    found = [net.predict([row], name).item() for name in ("miles", "paid", "age")]
    assert found == pytest.approx([250.0, 275.03, 82.46], abs=0.01)


def test_version_3_with_a_lookup_for_a_label_opens_and_means_the_same():
    """Learned from 130 flights, whose miles settle their origin."""
    net = depnet.load(FIXTURE.with_name("network-v3-lookup.json"))
    rows = {"goal": ["g4"] * 2, "miles": [1642.95, 1643.95]}  # a route's, and no route's
    chances = net.predict_proba(rows, "origin")["d"]
    assert chances.tolist() == pytest.approx([0.9992, 0.9673], abs=1e-4)


@pytest.mark.parametrize(("version", "part"), [(2, "distribution"), (3, "nodes")])
@settings(max_examples=60)
@given(st.data())
@pytest.mark.filterwarnings("ignore")
def test_a_changed_model_is_refused_or_still_gives_probabilities(
    tmp_path_factory, version, part, data
):
    document = holder = json.loads(FIXTURE.with_name(f"network-v{version}.json").read_text())
    key = part
    if part == "nodes":
        holder = data.draw(st.sampled_from(document[part]))["cpd"]
        key = data.draw(st.sampled_from(list(holder)[5:]))
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 9)):
        holder = holder[key]
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = data.draw(st.sampled_from(keys))
    holder[key] = data.draw(st.sampled_from([-1, 0, 2, 10**6, 10**30, None, "x", [], {}]))
    path = tmp_path_factory.getbasetemp() / "changed.json"
    path.write_text(json.dumps(document))
    try:
        net = depnet.load(path)
    except ValueError:
        return
    answer = net.marginals({"age": 40})
    assert answer.groupby("variable").probability.sum().tolist() == pytest.approx([1] * len(net))


def test_a_saved_network_does_not_tell_which_row_has_a_rare_label(tmp_path):
    rng = np.random.default_rng(0)
    team = rng.integers(3, size=120)
    jobs = np.array(["clerk", "cook", "driver"], dtype=object)[team]
    table = pd.DataFrame({"site": (team + (rng.random(120) < 0.2)) % 3 > 0, "job": jobs})
    table["pay"] = rng.normal(30 + 9 * team, 3).round(2)

    def saved(names):
        own = table.copy()
        own.loc[:3, "job"] = names
        depnet.learn(own).save(path := tmp_path / f"{names[0]}.json")
        return json.loads(path.read_text(), parse_float=lambda text: round(float(text), 6))

    names = ["actor", "boss", "chair", "dean"]
    assert saved(names) == saved(names[::-1])
    net = depnet.load(tmp_path / "actor.json")
    assert net.query("job")[names].tolist() == pytest.approx([1 / 120] * 4, rel=0.1)


def test_a_lone_rare_label_is_fitted_as_the_commonest():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"job": rng.choice(["clerk", "cook"], 100, p=[0.7, 0.3])})
    table["pay"] = rng.normal(30 + 9 * (table.job == "cook"), 3)
    table.loc[0] = "boss", 60
    net = depnet.learn(table)
    pay = {
        job: net.sample(2000, {"job": job}, numbers=True, method="table", seed=0).pay
        for job in ("boss", "clerk")
    }
    assert pay["boss"].mean() == pytest.approx(pay["clerk"].mean(), abs=0.6)
    assert net.query("pay", {"job": "boss"}).tolist() == pytest.approx(
        net.query("pay", {"job": "clerk"}).tolist()
    )
