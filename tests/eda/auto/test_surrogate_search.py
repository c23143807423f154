"""What `auto` finds in few evaluations. Each bound is far beyond what random search reaches."""

import numpy as np
import pytest
from moocore import hypervolume

import eda
from eda import Choice, Real, Space

CUBE = Space({name: Real(0, 1) for name in "abc"})


def bowl(x):
    return (x["a"] - 0.3) ** 2 + (x["b"] - 0.6) ** 2 + (x["c"] - 0.8) ** 2


@pytest.mark.parametrize("batch", [1, 8])
def test_a_sum_over_choices_is_solved_without_a_repeat(batch):
    worth, seen = np.random.default_rng(0).normal(size=(6, 5)), []

    def total(x):
        seen.append(tuple(x.values()))
        return worth[np.arange(6), seen[-1]].sum()

    space = Space({f"v{i}": Choice(range(5)) for i in range(6)})  # 15,625 points
    result = eda.maximize(total, space, budget=64, batch=batch, seed=0)
    assert result.value == pytest.approx(worth.max(axis=1).sum())
    assert len(set(seen)) >= 62  # two repeats check for noise


def test_pending_points_are_kept_apart():
    run = eda.Run(CUBE, sense="min", budget=100, seed=0)
    points = run.ask(12)
    run.tell(points, [np.sin(9 * x["a"]) * np.cos(7 * x["b"]) + x["c"] for x in points])
    places = np.array([list(run.ask(1)[0].values()) for _ in range(8)])
    gaps = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(8, 1)]
    assert np.median(gaps) > 0.1


def test_three_of_forty_variables_are_tuned():
    space = Space({name: Real(0, 1) for name in ["a", "b", "c", *(f"idle{i}" for i in range(37))]})
    assert eda.minimize(bowl, space, budget=70, seed=0).value < 2e-3


def test_a_region_that_fails_is_avoided():
    failures = []

    def fragile(x):
        failures.append(x["a"] > 0.4)
        if failures[-1]:
            raise RuntimeError("out of memory")
        return bowl(x)

    result = eda.minimize(fragile, CUBE, budget=50, seed=0, on_error="skip")
    assert result.value < 1e-3
    assert np.mean(failures[10:]) < 0.3  # of random points, 0.6


def test_an_optimum_on_a_constraint_is_approached():
    result = eda.minimize(bowl, CUBE, constraints=lambda x: x["c"] - 0.5, budget=60, seed=0)
    assert 0.09 <= result.value < 0.11


def test_noise_is_averaged_over_neighbours():
    rng = np.random.default_rng(0)
    result = eda.minimize(
        lambda x: bowl(x) + rng.normal(0, 0.02), CUBE, budget=80, noisy=True, seed=0
    )
    assert bowl(result.x) < 0.02


@pytest.mark.parametrize("stretch", [1, 1e6])
def test_a_front_is_filled_whatever_the_units(stretch):
    found = []

    def both(x):
        found.append([x["a"], 1 - x["a"] + 3 * (x["b"] - 0.5) ** 2 + 3 * x["c"]])
        return {"time": found[-1][0] * stretch, "size": found[-1][1]}

    eda.optimize(both, CUBE, objectives={"time": "min", "size": "min"}, budget=40, seed=0)
    assert hypervolume(found, ref=[1, 1]) > 0.44  # of 0.5


def test_a_penalty_in_every_objective_steers_like_a_failure():
    def tried(answer):
        seen = []

        def both(x):
            seen.append(x)
            return [answer] * 2 if x["c"] > 0.4 else [x["a"], 1 - x["a"] + x["b"]]

        options = {"budget": 14, "noisy": False, "seed": 0, "on_error": "skip"}
        eda.optimize(both, CUBE, objectives={"time": "min", "size": "min"}, **options)
        return seen

    assert tried(1e9) == tried(np.nan)


@pytest.mark.parametrize("value", [0.0, 1e300])
def test_a_flat_objective_spends_its_budget_on_new_points(value):
    seen = []
    eda.minimize(lambda x: seen.append(tuple(x.values())) or value, CUBE, budget=25, seed=0)
    assert len(set(seen)) >= 23  # two repeats check for noise
