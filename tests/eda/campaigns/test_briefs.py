"""Limits, values to match, conditions and shared settings, and what is recommended under them."""

import json

import numpy as np
import pandas as pd
import pytest

import eda
from eda.cli import main

SPACE = eda.Space({"heat": eda.Real(20, 120), "base": eda.Real(0.5, 3)})
SPACE_FILE = (
    'heat = {type = "real", low = 20, high = 120}\nbase = {type = "real", low = 0.5, high = 3}'
)


def react(x):
    """Purity is 97 at a heat of 80, where the yield is at most 60."""
    return {
        "yield": 20 + x["heat"] / 2 - 10 * (x["base"] - 2) ** 2,
        "purity": 100 - 3 * (x["heat"] / 80) ** 2,
    }


def tried(count, measure=react, space=SPACE, seed=0):
    points = space.frame(space.design(count, np.random.default_rng(seed)))
    return points.assign(**measure(points))


def test_rounds_reach_the_best_that_meets_a_limit():
    table, aims = tried(8), {"maximize": "yield", "require": {"purity": ">= 97"}}
    for _ in range(2):
        points = eda.suggest(SPACE, table, 4, **aims)
        table = pd.concat([table, points.assign(**react(points))], ignore_index=True)
    plan = eda.plan_round(SPACE, table, 0, **aims)
    truth = react(plan.recommended.settings)
    assert truth["purity"] >= 97
    assert truth["yield"] > 59
    assert plan.recommended.values == pytest.approx(truth, abs=0.3)
    assert plan.best[0].values["yield"] == table["yield"][table["purity"] >= 97].max()


def test_nothing_is_recommended_where_nothing_meets_the_limit():
    plan = eda.plan_round(SPACE, tried(12), 2, maximize="yield", require={"purity": "> 105"})
    assert (plan.recommended, plan.gain, plan.best, len(plan.points)) == (None, None, [], 2)


def test_a_count_that_must_be_zero_is_met_by_zero():
    table = tried(24).assign(cracks=lambda t: np.maximum(t["heat"] - 80, 0) // 5)
    plan = eda.plan_round(SPACE, table, 0, maximize="yield", require={"cracks": "<= 0"})
    assert 60 < plan.recommended.settings["heat"] < 85


@pytest.mark.parametrize("also", [{}, {"maximize": "yield"}])
def test_a_value_is_matched_between_the_runs(also):
    plan = eda.plan_round(SPACE, tried(14), 3, match={"purity": 97}, **also)
    truth = react(plan.recommended.settings)
    assert truth["purity"] == pytest.approx(97, abs=0.05)
    assert truth["yield"] > 58 or not also
    expected = plan.expected["purity"]["mean"]
    np.testing.assert_allclose(expected, react(plan.points)["purity"], atol=0.3)


@pytest.mark.parametrize("is_in_space", [True, False])
def test_every_row_counts_under_a_given_condition(is_in_space):
    whole = eda.Space({"heat": eda.Real(20, 120), "humidity": eda.Real(20, 90)})
    table = tried(20, lambda x: {"y": 50 - (x["heat"] - x["humidity"]) ** 2 / 100}, whole)
    space = whole if is_in_space else eda.Space({"heat": eda.Real(20, 120)})
    plan = eda.plan_round(space, table, 3, maximize="y", given={"Humidity": 85.123456})
    name = "humidity" if is_in_space else "Humidity"
    assert plan.counts["done"] == 20
    assert plan.sheet()["humidity"].tolist() == [85.123456] * 3
    assert plan.recommended.settings == {"heat": pytest.approx(85, abs=6), name: 85.123456}


def test_a_failure_elsewhere_does_not_bar_a_new_recipe():
    runs = [{"heat": heat, **react({"heat": heat, "base": 2})} for heat in range(25, 120, 10)]
    runs[3]["purity"] = "failed"
    plan = eda.plan_round(eda.Space({"heat": eda.Real(20, 120)}), runs, 0, match={"purity": 97})
    assert plan.recommended.settings["heat"] == pytest.approx(80, abs=0.5)


def test_a_new_lot_needs_no_variable():
    table = tried(12).assign(lot=["A", "b", "B"] * 4)
    points = eda.suggest(SPACE, table, 2, maximize="yield", given={"lot": "C"})
    assert points["lot"].tolist() == ["C", "C"]


@pytest.mark.parametrize("runs", [0, 10])
@pytest.mark.parametrize("held", [{"given": {"a": 0.25}}, {"same": "a"}])
def test_a_mixture_with_one_part_held_still_adds_up(runs, held):
    space = eda.Space(
        dict.fromkeys("abc", eda.Real(0, 1)), limits=[{"sum": list("abc"), "equals": 1}]
    )
    table = tried(runs, lambda x: {"y": x["a"] * x["b"] * x["c"]}, space)
    points = eda.suggest(space, table, 3, maximize="y", **held)
    assert (len(points.drop_duplicates()), points["a"].nunique()) == (3, 1)
    assert points["a"][0] == 0.25 or "same" in held
    np.testing.assert_allclose(points.sum(axis=1), 1)


def test_a_plate_shares_a_good_setting():
    points = eda.suggest(SPACE, tried(16), 4, maximize="yield", same=["heat"])
    assert (points["heat"].nunique(), points["base"].nunique()) == (1, 4)
    assert points["heat"][0] > 100


def test_a_forbidden_setting_is_neither_the_best_nor_recommended():
    variables = {"heat": eda.Levels([50, 70, 90]), "base": eda.Levels([1, 1.5, 2, 2.5])}
    table = (whole := eda.Space(variables)).frame(whole.every_row(12))
    space = eda.Space(variables, forbidden=[{"heat": 90}])
    plan = eda.plan_round(space, table.assign(**react(table)), 0, maximize="yield")
    assert plan.best[0].settings == plan.recommended.settings == {"heat": 70, "base": 2}
    for explanation in (
        plan.explanations["yield"],
        eda.explain(space, table.assign(**react(table)), "yield", sense="max"),
    ):
        assert explanation.advice().loc["heat", ["best", "advised"]].tolist() == [70, 70]


def lucky_table():
    results = {"a": [77, 83, 80, 78, 82, 80], "b": [81]} | {
        k: [40 + ord(k) % 9] for k in "cdefghij"
    }
    runs = [{"ligand": k, "y": y} for k, ys in results.items() for y in ys]
    return eda.Space({"ligand": eda.Choice(list(results))}), runs


def test_one_run_of_81_loses_to_a_mean_of_80_and_is_repeated():
    plan = eda.plan_round(*lucky_table(), 1, maximize="y")
    assert plan.best[0].settings == plan.recommended.settings == {"ligand": "a"}
    low, high = plan.recommended.intervals["y"]
    assert 76 < low < 80 < high < 84
    assert (plan.points["ligand"].tolist(), plan.repeats) == (["b"], {0: [6]})


def test_runs_that_all_gave_nothing_promise_nothing():
    plan = eda.plan_round(SPACE, tried(10).assign(y=0), 1, maximize="y")
    assert (plan.recommended, plan.gain) == (None, None)


def test_one_replicate_shows_whether_a_narrow_pass_can_be_trusted():
    table, aims = tried(16), {"maximize": "y", "require": {"rough": ">= 0"}}
    table["y"], table["rough"] = np.arange(16) / 7, np.random.default_rng(0).normal(size=16)
    table.loc[15, "rough"] = 0.001
    plan = eda.plan_round(SPACE, table, 4, **aims)
    assert plan.repeats == {3: [15]}
    assert not plan.recommended or plan.recommended.rows != [15]
    again = pd.concat([table, table[15:]], ignore_index=True)
    assert eda.plan_round(SPACE, again, 0, **aims).recommended.rows == [15, 16]


def test_pure_noise_promises_no_more_than_its_mean():
    errors = []
    for seed in range(6):
        table = tried(40, seed=seed).assign(y=np.random.default_rng(seed).normal(78, 4, 40))
        errors.append(eda.plan_round(SPACE, table, 0, maximize="y").recommended.values["y"] - 78)
    assert np.mean(errors) < 4  # the luckiest of 40 is 8.6 above


def test_the_gain_that_is_left_shrinks_and_covers_the_truth():
    early, late = (eda.plan_round(SPACE, tried(n), 2, maximize="yield") for n in (8, 40))
    assert late.gain.at_most < min(early.gain.at_most, 1)
    assert 80 - react(early.recommended.settings)["yield"] <= early.gain.at_most
    assert 0 <= early.gain.next_round < early.gain.at_most


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text(SPACE_FILE)
    tried(12).round(2).assign(lot="A").to_csv("runs.csv", index=False)

    def run(*options):
        main(["suggest", "--space", "space.toml", "--data", "runs.csv", *options])
        return "".join(capsys.readouterr())

    return run


def test_the_command_recommends_first(command):
    options = [
        "--maximize",
        "yield",
        "--require",
        "purity>=97",
        "--given",
        "lot=A",
        "--same=base",
        "-n3",
    ]
    assert command(*options).startswith("Recommended, at lot A:")
    plan = json.loads(command(*options, "--json"))
    assert react(plan["recommended"]["settings"])["purity"] >= 97
    assert len({x["base"] for x in plan["suggestions"]}) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--require purity", "Put it in quotes"),
        ("--require purity=97", "must read like '>= 97'"),
        ("--require purtiy>97", "no column 'purtiy'"),
        ("--require heat<90", "limit it by its range"),
        ("--require purity>97 --require purity<90", "leaves no room"),
        ("--match yield=60", "cannot both match"),
        ("--match purity=high", "must be a number"),
        ("--given heat=125", "outside its range"),
        ("--given humidity=85", "no variable and no column"),
        ("--given heat", "NAME=VALUE"),
        ("--sheet 2", "leave out --sheet."),
        ("--same haet", "Did you mean 'heat'"),
    ],
)
def test_a_mistake_in_the_brief_is_named(command, options, message):
    assert message in command("--maximize", "yield", *options.split())


@pytest.mark.parametrize(("sense", "sign"), [("maximize", 1), ("minimize", -1)])
def test_a_recipe_has_one_expected_value_wherever_it_is_printed(sense, sign):
    space, rng = eda.Space({"a": eda.Int(0, 3), "b": eda.Int(0, 3)}), np.random.default_rng(0)
    runs = pd.DataFrame([(a, b) for a in range(4) for b in range(4)][1:-1], columns=["a", "b"])
    runs["y"] = sign * (50 + 5 * runs["a"] + 5 * runs["b"] + rng.normal(size=len(runs)))
    plan = eda.plan_round(space, runs, 2, **{sense: "y"})
    recipe = plan.recommended
    mean, low, high = plan.expected["y"].loc[plan.points.to_dict("records").index(recipe.settings)]
    assert mean == pytest.approx(recipe.values["y"], rel=1e-9)
    assert low < recipe.intervals["y"][0] < mean < recipe.intervals["y"][1] < high


def test_a_yield_in_per_cent_is_not_expected_above_100():
    space, loads = eda.Space({"load": eda.Real(0, 12)}), np.arange(10.0)

    def plan(heading):
        runs = pd.DataFrame({"load": loads, heading: 10 * loads + 7})
        return eda.plan_round(space, runs, 2, maximize=heading)

    capped, free = plan("Yield (%)"), plan("Speed-up (%)")
    assert capped.expected["Yield (%)"].max(axis=None) == pytest.approx(100)
    assert capped.gain.at_most <= 100 - capped.recommended.intervals["Yield (%)"][0] + 1e-9
    assert free.expected["Speed-up (%)"]["mean"].max() > 110


def test_a_limited_outcome_is_not_said_to_be_highest_at_the_recommendation():
    space, loads = eda.Space({"load": eda.Int(0, 11)}), np.arange(12)
    runs = pd.DataFrame({"load": loads, "y": loads**0.5, "cost": 3 * loads})
    plan = eda.plan_round(space, runs, 0, maximize="y", require={"cost": "<= 16"})
    assert "set it to 5" in str(plan.explanations["y"])
    assert "highest at 11" in str(plan.explanations["cost"])
