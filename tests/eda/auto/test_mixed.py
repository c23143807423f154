from itertools import product

import numpy as np
import pytest
from small_runs import outcome

import eda
from eda import Choice, Int, Real, Space

SPACE = Space(
    {"kind": Choice(list("abcd")), "depth": Int(1, 30), "rate": Real(1e-5, 1, log=True), "on": bool}
)


def loss(x):
    return (x["kind"] != "c") + abs(x["depth"] - 7) + (np.log10(x["rate"]) + 3) ** 2 + (not x["on"])


def test_a_hundred_evaluations_tune_a_mixed_space():
    # Random search gets this close once in about 60,000 evaluations.
    result = eda.minimize(loss, SPACE, budget=100, seed=0, target=1e-4)
    assert result.stop_reason == "target"
    assert set(result.network) == set(SPACE.names)


def test_the_order_of_integers_is_used():
    space, best = Space({name: Int(0, 999) for name in "abc"}), np.array([17, 850, 402])
    result = eda.minimize(
        lambda x: np.sum((best - list(x.values())) ** 2), space, budget=400, seed=0, target=0
    )
    assert result.value == 0


def test_a_choice_that_only_wins_once_tuned_is_found():
    space = Space({"model": Choice(range(4)), **{f"x{i}": Real(-5, 5) for i in range(3)}})

    def objective(x):
        model, *point = x.values()
        return (
            5 * np.sum((np.add(point, 3)) ** 2) if model == 2 else 1 + np.sum(np.square(point)) / 10
        )

    assert eda.minimize(objective, space, budget=3000, seed=0, target=1e-6).stop_reason == "target"


def test_traps_among_the_choices_are_solved():
    space = Space({**{f"b{i}": bool for i in range(64)}, "x": Real(-1, 1)})
    mask = np.random.default_rng(0).integers(2, size=64)

    def objective(point):
        *bits, x = point.values()
        ones = (mask ^ bits).reshape(4, 16).sum(axis=0)
        return np.where(ones == 4, 4, 3 - ones).sum() - x**2

    assert (
        eda.maximize(objective, space, budget=20_000, seed=0, target=63.99).stop_reason == "target"
    )


@pytest.mark.parametrize("batch", [1, 7])
def test_a_finite_space_is_exhausted_without_paying_twice(batch):
    space, seen = (
        Space({"a": Int(1, 6), "b": Choice(list("xyz")), "c": Int(0, 4), "d": Int(2, 2)}),
        [],
    )
    start = {"a": 6, "b": "y", "c": 0, "d": 2}
    result = eda.maximize(
        lambda x: seen.append(tuple(x.values())) or x["a"] * x["c"] % 7,
        space,
        batch=batch,
        initial=start,
        noisy=False,
        seed=0,
    )
    assert result.stop_reason == "exhausted"
    assert seen[0] == tuple(start.values())
    assert sorted(seen) == list(product(range(1, 7), "xyz", range(5), [2]))


def test_every_batch_is_full_and_new_and_one_seed_gives_one_run():
    run, seen = eda.Run(SPACE, sense="min", batch=8, budget=480, seed=3), set()
    while not run.done:
        X = run.ask()
        assert len(X) == 8
        seen.update(tuple(x.values()) for x in X)
        run.tell(X, [loss(x) for x in X])
    assert len(seen) == 480 - 2  # the checks for noise
    assert outcome(run.result()) == outcome(eda.minimize(loss, SPACE, batch=8, budget=480, seed=3))


def test_constraints_failures_and_wild_values_are_survived():
    def objective(x):
        return {"a": np.nan, "b": np.inf, "d": 1e200}.get(x["kind"], loss(x))

    result = eda.minimize(
        objective, SPACE, constraints=lambda x: 10 - x["depth"], budget=400, seed=0, target=3.001
    )
    assert (result.stop_reason, result.x["depth"]) == ("target", 10)


@pytest.mark.parametrize("variables", [{"a": Int(0, 10**9)}, {"a": Real(0, 1), "b": Choice([1])}])
def test_flat_and_tiny_problems_end_cleanly(variables):
    result = eda.maximize(lambda x: 1, Space(variables), budget=400, batch=10, seed=0)
    assert (result.evaluations, result.network.number_of_edges()) == (400, 0)


def test_with_noise_the_value_is_an_estimate_and_not_the_luckiest_draw():
    rng, draws = np.random.default_rng(0), []

    def noisy(x):
        draws.append(loss(x) + rng.normal())
        return draws[-1]

    result = eda.minimize(noisy, SPACE, noisy=True, budget=600, batch=4, seed=0)
    assert loss(result.x) < 1
    assert abs(result.value - loss(result.x)) < 1 < loss(result.x) - min(draws)


def test_the_network_links_the_variables_that_interact():
    space = Space({"k": Choice(range(3)), "n": Int(0, 20), **{name: Real(-1, 1) for name in "xyz"}})

    def objective(p):
        return (p["x"] - p["k"] / 2) ** 2 + (p["y"] - p["n"] / 20) ** 2 + np.cos(3 * p["z"])

    network = eda.minimize(objective, space, budget=120, batch=4, seed=0).network
    assert {frozenset(edge) for edge in network.edges} == {frozenset("kx"), frozenset("ny")}
