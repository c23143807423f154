"""What a round is made of: its spread, its replicates, and the rows that it learns from."""

from itertools import combinations

import numpy as np
import pytest

import eda
from eda.campaigns.wording import printout

REACTION = eda.Space(
    {
        "ligand": eda.Choice(list("ABCDEF")),
        "solvent": eda.Choice(list("pqrs")),
        "heat": eda.Levels([40, 60, 80, 100]),
        "load": eda.Real(0.5, 5),
    }
)


def random_runs(space, count, rng):
    return space.frame(space.sample(count, rng))


@pytest.mark.parametrize("seed", range(6))
def test_a_round_after_pure_noise_varies_every_setting(seed):
    rng = np.random.default_rng(seed)
    runs = random_runs(REACTION, 30, rng).assign(y=rng.normal(50, 3, 30))
    plan = eda.plan_round(REACTION, runs, 8, maximize="y")
    assert plan.points.nunique().min() > 1
    assert not plan.replicates


@pytest.mark.parametrize("seed", range(6))
def test_points_that_are_nearly_one_are_called_replicates(seed):
    rng = np.random.default_rng(seed)
    runs = random_runs(REACTION, 30, rng)
    runs["y"] = 30 * (runs["ligand"] == "C") - 3 * (runs["load"] - 4.4) ** 2 + rng.normal(0, 3, 30)
    plan = eda.plan_round(REACTION, runs, 8, maximize="y")
    called = {i for group in plan.replicates for i in group}
    assert len(called) <= 4
    for (i, a), (j, b) in combinations(plan.points.iterrows(), 2):
        is_same = a.drop("load").equals(b.drop("load")) and abs(a["load"] - b["load"]) < 0.2
        assert not is_same or {i, j} <= called


def test_a_crowded_round_names_its_replicates():
    space, rng = eda.Space({"x": eda.Real(0, 1)}), np.random.default_rng(0)
    runs = random_runs(space, 40, rng)
    runs["y"] = -20 * (runs["x"] - 0.5) ** 2 + rng.normal(0, 0.3, 40)
    plan = eda.plan_round(space, runs, 12, maximize="y")
    assert plan.replicates
    for first, *others in plan.replicates:
        truths = -20 * (plan.points["x"] - 0.5) ** 2
        assert (abs(truths[others] - truths[first]) < 3 * 0.3).all()


def test_a_result_that_no_run_has_yet_leaves_the_others_to_choose():
    space = eda.Space({"x": eda.Real(0, 10), "z": eda.Real(0, 10)})
    runs = random_runs(space, 25, np.random.default_rng(0))
    runs = runs.assign(y=-((runs["x"] - 7) ** 2) - (runs["z"] - 3) ** 2, purity=None)
    plan = eda.plan_round(space, runs, 2, maximize=["y", "purity"])
    assert plan.points.iloc[0].tolist() == pytest.approx([7, 3], abs=0.2)
    assert plan.expected["purity"].isna().all(axis=None)


def test_hundreds_of_switches_are_set_at_once():
    space, rng = eda.Space({f"s{i}": bool for i in range(250)}), np.random.default_rng(0)
    runs, weights = random_runs(space, 260, rng), rng.normal(size=250) * (rng.random(250) < 0.3)
    gains, most = runs.to_numpy(float) @ weights, weights[weights > 0].sum()
    point = eda.suggest(space, runs.assign(y=gains), maximize="y").to_numpy(float)[0]
    assert most - point @ weights < (most - gains.max()) / 4


def test_every_one_of_a_thousand_rows_is_learned_from():
    space, rng = eda.Categories([100] * 5), np.random.default_rng(0)
    runs, effects = random_runs(space, 1000, rng), rng.normal(size=(5, 100))

    def value(table):
        return effects[np.arange(5), table.to_numpy(int)].sum(axis=1)

    # It takes more than 500 rows to fix 500 effects.
    plan = eda.plan_round(space, runs.assign(y=value(runs)), 2, maximize="y")
    assert value(plan.points).max() > effects.max(axis=1).sum() - 0.5
    np.testing.assert_allclose(plan.expected["y"]["mean"], value(plan.points), atol=1)


def test_times_that_multiply_are_predicted_so_and_never_below_zero():
    space = eda.Space(dict.fromkeys("abc", eda.Int(0, 6)))

    def seconds(table):
        return 2.0 ** table["a"] * 1.5 ** table["b"] * 1.2 ** table["c"]

    runs = random_runs(space, 30, np.random.default_rng(0))
    plan = eda.plan_round(space, runs.assign(time=seconds(runs)), 6, minimize="time")
    assert (plan.expected["time"]["low"] > 0).all()
    np.testing.assert_allclose(plan.expected["time"]["mean"], seconds(plan.points), rtol=0.1)


def test_a_trend_that_would_pass_zero_is_printed():
    runs = [{"x": x, "time": 12 - x} for x in range(11)]
    plan = eda.plan_round(eda.Space({"x": eda.Real(0, 20)}), runs, 3, minimize="time")
    assert (plan.expected["time"] >= 0).all(axis=None)
    assert "expected time" in "\n".join(printout(plan))


@pytest.mark.parametrize("signal", [0, 1])
def test_intervals_hold_for_the_points_that_were_chosen(signal):
    def measured(table):
        truth = 20 * (table["ligand"] == "C") - 2 * (table["load"] - 4) ** 2 + table["heat"] / 10
        return 50 + signal * truth.astype(float) + rng.normal(0, 3, len(table))

    held = []
    for rng in map(np.random.default_rng, range(12)):
        runs = random_runs(REACTION, 30, rng)
        plan = eda.plan_round(REACTION, runs.assign(y=measured(runs)), 4, maximize="y")
        expected = plan.expected["y"]
        for _ in range(20):
            held += measured(plan.points).between(expected["low"], expected["high"]).tolist()
    assert 0.83 < np.mean(held) < 0.98
