"""What a round is made of: its spread, its replicates, and the rows that it learns from."""

from itertools import combinations

import numpy as np
import pytest

import eda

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
