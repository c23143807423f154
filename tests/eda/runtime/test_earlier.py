import json
import logging
import pickle
import shutil
import warnings
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import eda
from eda.cli import main
from eda.runtime.earlier import read_earlier
from eda.surrogate.model import SurrogateModel

NAMES = ["a", "b", "c", "d"]
SPACE = eda.Space({name: eda.Choice(list("pqrstu")) for name in NAMES})


def task(seed, drift=0.0):
    """A sum of effects, whose best point is known."""
    effects = np.random.default_rng(seed).normal(size=(4, 6))
    effects += drift * np.random.default_rng(99).normal(size=(4, 6))

    def f(x):
        return sum(effects[i, "pqrstu".index(x[name])] for i, name in enumerate(NAMES))

    return f


def table_of(f, count=60, space=SPACE, name="value"):
    points = space.decode(space.sample(count, np.random.default_rng(count)))
    return pd.DataFrame([x | {name: f(x)} for x in points])


def rank(f, x):
    return 1 + sum(f(other) > f(x) for other in SPACE.decode(SPACE.every_row(2000)))


def source_of(given, space=SPACE, senses=None):
    sources, notes = read_earlier([given], space, senses or {"value": "max"})
    return sources[0], " ".join(notes)


@pytest.mark.parametrize("algorithm", ["auto", "umda"])
def test_the_first_point_uses_a_campaign_on_another_scale_which_is_never_a_result(algorithm):
    f, old = task(0, drift=0.2), table_of(lambda x: 1e6 + 500 * task(0)(x))
    result = eda.maximize(f, SPACE, earlier=[old], budget=1, seed=0, algorithm=algorithm)
    assert rank(f, result.x) <= 13  # the best hundredth
    assert (result.evaluations, len(result.evaluated), result.value) == (1, 1, f(result.x))


def test_a_related_campaign_is_trusted_and_a_misleading_one_is_dropped():
    f = task(1, drift=0.3)
    earlier = {
        "like": table_of(task(1)),
        "unlike": table_of(lambda x: -f(x)),
        "x": table_of(task(7)),
    }
    result = eda.maximize(f, SPACE, earlier=earlier, budget=30, seed=0)
    helped = pickle.loads(pickle.dumps(result)).earlier.set_index("campaign")
    assert helped.trust["like"] > 0.9 > 0.5 > helped.trust["unlike"]
    assert helped.share["like"] > 0.5 > 0.1 > helped.share["unlike"]
    assert rank(f, result.x) == 1
    misled = eda.maximize(f, SPACE, earlier=[earlier["unlike"]], budget=45, seed=0)
    assert misled.earlier.trust[0] < 0.1
    assert rank(f, misled.x) <= 3


def test_the_variables_that_mattered_before_are_expected_to_matter_again():
    old = table_of(lambda x: "pqrstu".index(x["b"]) + 0.1 * task(0)(x))
    relevances = SurrogateModel(SPACE, 1, [source_of(old)[0]]).objectives[0].relevances
    usual = SurrogateModel(SPACE).objectives[0].relevances
    assert (relevances > 2 * usual).tolist() == [False, True, False, False]
    assert relevances.prod() == pytest.approx(usual.prod())


def test_every_kind_of_source_gives_the_same_rows(tmp_path):
    result = eda.minimize(task(0), SPACE, budget=12, noisy=False, checkpoint=tmp_path / "a.db")
    table = result.evaluated
    table.to_excel(tmp_path / "a.xlsx")
    table.rename(columns=str.upper).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    for given in (result, table, table.to_dict("records"), *tmp_path.glob("a.[xcd]*")):
        source, _ = source_of(given, senses={"value": "min"})
        assert SPACE.frame(source.rows).equals(table[NAMES].reset_index(drop=True))
        assert source.gains[:, 0] == pytest.approx(-table["value"])
    # A run that lowered a loss still says which points are good to one that raises a score.
    assert source_of(result, senses={"score": "max"})[0].gains[:, 0] == pytest.approx(-table.value)


def test_a_campaign_in_another_space_is_used_as_far_as_it_goes():
    space = eda.Space(
        {"base": eda.Choice(["KOH", "NaH"]), "heat": eda.Real(20, 80), "n": eda.Choice([1, 5])}
        | {"new": bool}
    )
    table = pd.DataFrame(
        {"base": ["KOH", "LDA", "NaH", "NaH"], "heat": [500, 30, 40, 50], "n": [1, 5, 7, 1]}
        | {"old": 3, "value": [1, 2, "failed", None]}
    )
    source, notes = source_of(table, space)
    assert source.is_known.tolist() == [[1, 1, 1, 0], [0, 1, 1, 0], [1, 1, 0, 0]]
    assert (source.rows[0, 1], source.is_exact.tolist()) == (80, [False, True, True])
    assert source.gains[:, 0].tolist() == [1, 2, 1]
    assert "no column 'new'" in notes
    assert "'LDA' is none of its values" in notes


def test_a_wider_campaign_that_lacks_a_variable_still_finds_the_others():
    wide = eda.Space({name: eda.Real(-8, 8) for name in "xy"})
    old = table_of(lambda p: (p["x"] - 2) ** 2 + (p["y"] + 1) ** 2, 80, wide)
    space = eda.Space({name: eda.Real(-4, 4) for name in "xyz"})
    x = eda.Run(space, sense="min", earlier=old, seed=0).ask(1)[0]
    assert np.hypot(x["x"] - 2, x["y"] + 1) < 1


def test_several_objectives_take_what_each_campaign_measured():
    f, g = task(2), task(3)
    earlier = [table_of(f, name="gain"), table_of(g, name="loss")]
    result = eda.optimize(
        lambda x: (f(x), g(x)), SPACE, objectives={"gain": "max", "loss": "min"},
        earlier=earlier, budget=14, seed=0,
    )  # fmt: skip
    first = result.evaluated.iloc[0]
    assert rank(lambda x: f(x) - g(x), first) <= 26
    assert result.earlier.rows.tolist() == [60, 0, 0, 60]
    assert (result.earlier.trust[[0, 3]] > 0.9).all()


def test_only_allowed_points_are_guessed():
    f = task(0)
    space = eda.Space(dict(zip(NAMES, SPACE.variables, strict=True)), allowed=lambda x: f(x) < 1)
    points = eda.Run(space, earlier=table_of(f), seed=0).ask(20)
    assert len({tuple(x.values()) for x in points}) == 20
    assert max(map(f, points)) < 1


def test_a_resumed_run_needs_no_second_mention(tmp_path):
    f, old, path = task(0, 0.5), table_of(task(0)).drop(columns="d"), tmp_path / "run.db"
    whole = eda.maximize(f, SPACE, earlier=[old], budget=10, seed=3)
    stop = {"budget": 10, "seed": 3, "checkpoint": path}
    eda.maximize(f, SPACE, earlier=[old], callback=lambda r: r.evaluations == 4, **stop)
    with warnings.catch_warnings(action="error"):
        resumed = eda.maximize(f, SPACE, **stop)
    assert resumed.evaluated.equals(whole.evaluated)
    assert eda.read_result(path).earlier.equals(whole.earlier)

    other = eda.maximize(f, SPACE, earlier={"new": old[:30]}, budget=11, checkpoint=path)
    assert "not the journal's" in " ".join(other.notes)
    assert eda.read_result(path).earlier.rows.tolist() == [30]
    wider = eda.Space({name: eda.Choice(list("pqrstuv")) for name in NAMES})
    with pytest.warns(UserWarning, match=r"earlier campaigns \(new\) in the old space"):
        eda.Run(wider, checkpoint=path).close()


def test_a_stored_journal_with_an_earlier_campaign_opens(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures/journal-v2-earlier.db", tmp_path)
    (source,) = eda.read_result(path)._sources
    assert (source.name, source.rows[:, 0].tolist()) == ("old", [0, 4, 9])
    assert (source.gains.tolist(), source.is_exact.tolist()) == ([[-3], [-1], [-2]], [1, 1, 0])
    assert source.is_known.tolist() == [[1, 0]] * 3


def test_a_plan_starts_from_the_campaigns_and_says_how_far_they_hold():
    f, old = task(4, 0.2), table_of(task(4), name="yield")
    first = eda.plan_round(SPACE, None, 8, maximize="yield", earlier=[old])
    runs = [x | {"yield": f(x)} for x in first.points.to_dict("records")]
    assert len(first.points.drop_duplicates()) == 8
    assert min(rank(f, x) for x in runs) <= 3
    assert first.to_dict()["earlier"][0]["trust"] is None
    plan = eda.plan_round(SPACE, runs + table_of(f, 6, name="yield").to_dict("records"), 2,
                          maximize="yield", earlier=[old])  # fmt: skip
    assert (plan.counts["done"], plan.earlier.trust[0] > 0.95) == (14, True)
    assert plan.best[0].values["yield"] == max(x["yield"] for x in runs)


def test_a_first_round_keeps_to_its_conditions_and_limits():
    space = eda.Space({"a": eda.Int(0, 30), "h": eda.Int(0, 9)})
    old = pd.DataFrame({"a": range(0, 30, 2), "h": [1, 5, 8] * 5}).eval("y = a\npurity = 100 - a")
    given = eda.suggest(space, None, 3, maximize="y", given={"h": 2}, earlier=old)
    assert (set(given.h), given.a.nunique(), given.a[:2].min() > 15) == ({2}, 3, True)
    limited = eda.suggest(space, None, 1, maximize="y", require={"purity": ">= 85"}, earlier=old)
    assert 8 <= limited.a[0] <= 15


def test_rows_that_miss_a_limit_still_teach_their_results():
    space, rng = eda.Space({"a": eda.Choice(list("abcdefghijkl"))}), np.random.default_rng(0)
    runs = pd.DataFrame({"a": list("abcdefghijkl"), "y": rng.normal(size=12)}).eval("burn = y")
    limit = {"burn": f"<= {runs.y.median()}"}
    plan = eda.plan_round(
        space, runs, 0, maximize="y", require=limit, earlier=runs.eval("y = 2 * y")
    )
    assert plan.earlier["trust"][0] > 0.9


def test_infeasible_runs_keep_their_results_in_another_space_and_as_a_table():
    f, bad = task(0), lambda x: float(x["a"] in "pq")
    result = eda.maximize(f, SPACE, constraints=bad, algorithm="umda", budget=20, seed=0)
    wider = eda.Space({name: eda.Choice(list("pqrstuv")) for name in NAMES})
    own, _ = source_of(result)
    assert 0 < len(own.infeasible) < 20
    assert own.gains[:, 0].tolist() == [f(x) for x in SPACE.decode(own.rows)]
    for given in (result, result.evaluated):
        source, _ = source_of(given, wider)
        assert source.gains == pytest.approx(own.gains)
        assert source.infeasible.tolist() == own.infeasible.tolist()


def test_a_run_resumed_without_its_descriptors_is_told(tmp_path):
    plain = dict(zip(NAMES, SPACE.variables, strict=True))
    space = eda.Space(plain | {"b": eda.Choice(list("pqrstu"), descriptors=range(6))})
    resume = partial(eda.maximize, task(0), checkpoint=tmp_path / "run.db", seed=0)
    resume(space, budget=11)
    with warnings.catch_warnings(action="error"):
        assert not resume(space, budget=11).notes
    with pytest.warns(UserWarning, match="had descriptors for 'b'") as caught:
        assert (resume(SPACE, budget=12).evaluations, len(caught)) == (12, 1)


def test_optuna_logs_once_how_a_campaign_was_read(caplog, monkeypatch):
    optuna = pytest.importorskip("optuna")
    monkeypatch.setattr(logging.getLogger("optuna.depnet"), "handlers", [caplog.handler])
    caplog.set_level(logging.WARNING, "optuna.depnet")  # whatever verbosity other tests left
    monkeypatch.setattr(logging.getLogger("optuna.depnet"), "propagate", False)  # or heard twice
    old = pd.DataFrame({"kind": ["a", "b", "gone"], "value": [1, 2, 3]})
    study = optuna.create_study(sampler=eda.OptunaSampler(seed=0, earlier=old))

    def objective(trial):
        kind = trial.suggest_categorical("kind", ["a", "b"])
        return sum(trial.suggest_int(f"n{i}", 0, 9) for i in range(trial.number + 1)) + (kind > "a")

    study.optimize(objective, n_trials=4)
    assert caplog.text.count("'gone' is none of its values") == 1


def test_an_optuna_study_starts_from_an_earlier_one():
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        kind = trial.suggest_categorical("kind", ["a", "b", "c"])
        rate = trial.suggest_float("rate", 1e-5, 1, log=True)
        size = trial.suggest_int("size", 10, 200, step=10) if kind != "a" else 0
        return (np.log10(rate) + 3) ** 2 + (kind != "b") + abs(size - 120) / 50

    old = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    old.optimize(objective, n_trials=60)
    study = optuna.create_study(sampler=eda.OptunaSampler(seed=0, earlier=[old]))
    study.optimize(objective, n_trials=5)
    assert study.trials[0].params == pytest.approx(old.best_params)
    assert max(trial.value for trial in study.trials) < np.median([t.value for t in old.trials])


def test_networks_in_files_give_their_links(tmp_path):
    graph = nx.Graph([("a", "c"), ("gone", "a")])
    nx.write_graphml(graph, tmp_path / "g.graphml")
    source, notes = source_of(tmp_path / "g.graphml")
    assert (source.links.tolist(), "'gone'" in notes) == ([[0, 2]], True)
    path, space = tmp_path / "run.db", eda.Bits(12)
    result = eda.maximize(lambda x: x.sum() - 3 * x[2] * x[7], space, budget=300, checkpoint=path)
    result.network.save(tmp_path / "net.json")
    for given in (result, path, tmp_path / "net.json"):
        assert source_of(given, space)[0].links.tolist() == [[2, 7]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (table_of(task(0), 5, name="yield"), "campaign 1: no column is called 'value'"),
        (pd.DataFrame({"z": [1], "value": [2]}), "no column is a variable"),
        ([3.5], "expected a DataFrame"),
        ("gone.csv", "there is no file gone.csv"),
        ([[["a", "b"]]] * 101, "at most 100|to 100"),
    ],
)
def test_mistakes_are_named_before_any_evaluation(given, message):
    with pytest.raises((ValueError, OSError), match=message):
        eda.maximize(pytest.fail, SPACE, earlier=given)


def test_the_commands_read_earlier_files_and_never_write_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text('n = { type = "int", low = 0, high = 40 }')
    (tmp_path / "f.py").write_text("def f(x):\n    return abs(x['n'] - 31)")
    old = "n,value\n" + "".join(f"{n},{abs(n - 30)}\n" for n in range(0, 41, 3))
    (tmp_path / "old.csv").write_text(old)
    shared = ["--space", "space.toml", "--earlier", "old.csv"]
    main(["suggest", *shared, "--minimize", "time", "--json"])
    assert abs(json.loads(capsys.readouterr().out)["suggestions"][0]["n"] - 30) <= 1
    main(["solve", "f.py:f", *shared, "--minimize", "--budget", "6"])
    assert "old.csv: 14 runs;" in capsys.readouterr().out
    assert main(["suggest", *shared, "--minimize", "time", "--out", "old.csv"])
    assert main(["solve", "f.py:f", *shared, "--minimize", "--checkpoint", "old.csv"])
    assert (tmp_path / "old.csv").read_text() == old
