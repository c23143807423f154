"""Explanations as users reach them: from a run, a journal, a table and the command."""

import json

import numpy as np
import pytest

import eda
from eda.cli import main

SPACE = eda.Space({name: eda.Real(0, 1) for name in "abcdefg"})


def saddle(x):
    return 10 * (x["a"] - 0.5) * (x["b"] - 0.5)


def test_a_link_with_no_main_effects_is_found_and_confirmed(tmp_path):
    calls, path = [], tmp_path / "run.db"
    options = {"budget": 60, "confirm": 12, "seed": 0, "checkpoint": path}
    result = eda.maximize(lambda x: calls.append(x) or saddle(x), SPACE, **options)
    links = result.interactions()
    assert len(calls) == result.evaluations == 60
    assert links.loc[0, ["a", "b", "confirmed"]].tolist() == ["a", "b", True]
    assert (links["confidence"][1:] < 0.9).all()
    assert set(result.network.edges) == {("a", "b"), ("b", "a")}
    assert eda.explain(path).interactions().equals(links)


def test_confirming_finds_nothing_in_a_sum():
    result = eda.maximize(lambda x: x @ np.arange(8), eda.Bits(8), budget=50, confirm=15, seed=0)
    assert result.evaluations == 50
    assert not result.interactions()["confirmed"].any()


def test_each_objective_has_its_own_explanation():
    aims = {"time": "min", "size": "max"}
    result = eda.optimize(
        lambda x: (x[0] + 0.1 * x[1], x[2] ^ x[3]), eda.Bits(6), objectives=aims, budget=40, seed=0
    )
    assert result.effects("time").index[0] == 0
    assert result.explanation("time").advice().loc[0, "advised"] == 0
    assert result.interactions("size").loc[0, ["a", "b"]].tolist() == [2, 3]
    assert set(result.network.edges) == {(2, 3), (3, 2)}
    with pytest.raises(ValueError, match=r"name one of the objectives \(time, size\)"):
        result.effects()


def test_advice_goes_beyond_the_best_run_where_the_model_is_sure():
    space = eda.Space({"catalyst": eda.Int(1, 5), "heat": eda.Levels(["low", "mid", "high"])})
    rng = np.random.default_rng(0)
    runs = space.frame(space.sample(60, rng)).query("catalyst < 5 or heat != 'mid'")
    runs["yield"] = (
        4 * runs["catalyst"] + 20 * (runs["heat"] == "mid") + rng.normal(0, 2, len(runs))
    )
    advice = eda.explain(space, runs, "yield", sense="max").advice()
    assert advice.loc["catalyst", ["best", "advised"]].tolist() == [4, 5]
    assert advice.loc["heat", "advised"] == "mid"


def test_the_items_of_a_subset_are_explained():
    space = eda.Space({"team": eda.Subset(list("ABCDEFGH"), size=3), "hours": eda.Real(0, 1)})
    rows = space.sample(60, np.random.default_rng(0))
    values = [3 * ({"A", "B"} <= set(x["team"])) + x["hours"] for x in space.decode(rows)]
    found = eda.Explanation(space, rows, values, sense="max")
    assert found.effects().index.tolist() == ["team", "hours"]
    assert found.interactions(items=True).loc[0, ["a", "b"]].tolist() == ["team[A]", "team[B]"]


def test_an_ordering_is_explained_by_where_its_items_stand():
    space = eda.Permutation(5)
    rows = space.sample(40, np.random.default_rng(0))
    found = eda.Explanation(
        space, rows, [list(x).index(3) for x in space.decode(rows)], sense="min"
    )
    first = found.to_dict()["effects"][0]
    assert (first["name"], first["advice"]) == ("3", "put it at index 0")
    assert not found.notes


def test_the_command_explains_a_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text(
        'heat = { type = "int", low = 20, high = 80 }\n'
        'base = { type = "choice", choices = ["K", "Na"] }'
    )
    lines = [f"{heat};{base};{heat},5;ok" for heat in range(20, 81, 10) for base in ("k", "Na ")]
    (tmp_path / "runs.csv").write_text("\n".join(["Heat;base;yield;note", *lines, "25;K;failed;"]))
    arguments = ["explain", "--space", "space.toml", "--data", "runs.csv"]
    main([*arguments, "--target", "yield", "--json", "--report", "yield.html"])
    found = json.loads(capsys.readouterr().out)
    assert (found["evaluations"], found["failures"]) == (14, 1)
    assert [round(effect["importance"], 2) for effect in found["effects"]] == [1, 0]
    assert (tmp_path / "yield.html").stat().st_size
    main([*arguments, "--minimize", "yield"])
    assert "heat  100%  set it to 20" in capsys.readouterr().out
