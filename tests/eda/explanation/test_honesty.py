"""An explanation must not be sure of what is not so."""

from pathlib import Path

import numpy as np
import pytest

import eda
import problems

BITS = eda.Bits(16)
NOISES = {
    "normal": lambda rng, rows: 0.5 * rng.normal(size=len(rows)),
    "skewed": lambda rng, rows: np.exp(1.5 * rng.normal(size=len(rows))),
    "uneven": lambda rng, rows: rng.normal(size=len(rows)) * (0.1 + 4 * rows[:, 0] * rows[:, 1]),
}


def additive(count, noise=None, seed=0):
    rng = np.random.default_rng(seed)
    rows = BITS.sample(count, rng)
    return rows, rows @ rng.normal(size=16) + (NOISES[noise](rng, rows) if noise else 0)


def sure_pairs(found):
    return set(map(frozenset, found.interactions().query("confidence >= 0.9")[["a", "b"]].values))


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_not_taken_for_a_link(noise):
    assert not sure_pairs(eda.Explanation(BITS, *additive(100, noise)))


def test_too_little_data_is_told_apart_from_no_interaction():
    few, enough = (eda.Explanation(BITS, *additive(count)) for count in (12, 60))
    assert few.interactions_verdict.startswith("Too little data to tell")
    assert "set it to" not in few.summary()
    assert enough.interactions_verdict.startswith("No interaction")


def test_pure_noise_explains_nothing():
    found = eda.Explanation(BITS, additive(60)[0], np.random.default_rng(1).normal(size=60))
    assert found.verdict.startswith("Too little data to tell")
    assert found.effects()["low"].max() < 0.05


def test_a_mistyped_value_is_pointed_out():
    rows, values = additive(60)
    values[7] = 850
    found = eda.Explanation(BITS, rows, values)
    assert "one value, 850" in found.verdict
    assert not sure_pairs(found)


def coverage_away_from_a_crowd(seed):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.5, 1.5, 16)
    crowd = (rng.random((80, 16)) < 0.12).astype(BITS.dtype)
    rows, fresh = np.vstack([BITS.sample(20, rng), crowd]), BITS.sample(1000, rng)

    def f(rows):  # smooth near the crowd, and rough far from it
        return rows @ weights + np.sin(rows @ weights * 1000) * rows.sum(axis=1) ** 2 / 40

    _, low, high = eda.Explanation(BITS, rows, f(rows)).at(fresh)
    return np.mean((low <= f(fresh)) & (f(fresh) <= high))


def test_intervals_hold_away_from_the_points_of_a_search():
    # Only twenty points stand for the space, so one run's coverage varies by about 0.07.
    assert 0.8 < np.mean([coverage_away_from_a_crowd(seed) for seed in range(5)]) < 0.98


def test_related_points_of_a_long_run_make_few_false_links():
    problem = problems.get("trap:5x6", scramble=1)
    options = {"algorithm": "ga", "budget": 1500, "seed": 1, "vectorized": True}
    sure = sure_pairs(eda.maximize(problem.function, problem.space, **options))
    false = [pair for pair in sure if not any(pair <= set(block) for block in problem.factors)]
    assert len(false) <= 0.1 * len(sure)


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([np.nan] * 9, "Too little"),
        ([1, 2, *[np.inf] * 7], "Too little"),
        ([3] * 9, "The value is"),
    ],
)
def test_next_to_no_data_gives_an_answer_that_says_so(values, verdict):
    found = eda.Explanation(BITS, additive(9)[0], values, sense="min")
    assert found.verdict.startswith(verdict)
    assert found.verdict in found.summary()
    assert len(found.effects()) == len(found.advice()) == 16
    assert found.interactions().empty
    assert found.to_dict()["enough_data"] is False


def test_variables_that_a_rule_ties_are_pointed_out():
    space = eda.Space({k: eda.Int(0, 9) for k in "abc"}, allowed=lambda x: abs(x["a"] - x["b"]) < 2)
    runs = space.frame(space.sample(40, np.random.default_rng(0))).eval("y = a + c")
    found = eda.explain(space, runs, "y")
    assert "a goes with b." in found.summary()
    assert not sure_pairs(found)


def test_an_effect_seen_at_one_level_is_not_taken_to_reverse_at_the_other():
    # Sizes from lzma. A short nice_len was tried in mode 2 alone, and is poor in both.
    variables = dict.fromkeys(["lc", "lp", "pb"], eda.Int(0, 4))
    variables |= {"nice_len": eda.Int(4, 273, log=True), "mode": eda.Choice([1, 2])}
    space = eda.Space(variables | {"mf": eda.Choice([3, 4, 18, 19, 20])})
    found = eda.explain(space, Path(__file__).parents[2] / "fixtures/lzma-runs.csv", "value")
    unseen = found.predict({"lc": 0, "lp": 0, "pb": 2, "nice_len": 4, "mode": 1, "mf": 4})
    assert unseen["high"].item() > 3400  # it is 3,784, and the mirror image about 2,400


def test_a_variable_that_causes_failures_is_named_and_chance_is_not():
    space, rng = (
        eda.Space({"threads": eda.Int(1, 12), "x": eda.Real(0, 1)}),
        np.random.default_rng(0),
    )
    runs = space.frame(space.design(48, rng))
    caused = eda.explain(
        space, runs.assign(y=runs.x.astype(object).where(runs.threads < 9, "failed")), "y"
    )
    assert "threads: 16 of 16 evaluations failed where it is at least 9," in str(caused)
    values = np.where(rng.random(48) < 0.3, np.nan, runs.x)
    assert eda.Explanation(space, space.encode(runs), values).notes == []


def test_a_rectangle_that_luck_made_is_not_confirmed():
    # Two repeats happen to agree closely, so the rectangle's contrast looks far beyond noise.
    space, rng = eda.Bits(6), np.random.default_rng(0)
    rows = space.every_row(64)[:40]
    values = rng.normal(size=40)
    rows, values = np.vstack([rows, rows[:2]]), np.r_[values, values[:2] + 1e-3]
    links = eda.Explanation(space, rows, values).interactions()
    assert links["confidence"].max() <= 0.5
    assert not links["confirmed"].any()


def test_exact_repeats_do_not_make_every_rough_rectangle_a_link():
    rng, rows = np.random.default_rng(0), eda.Bits(6).every_row(64)
    values = rows @ np.arange(1, 7) + rng.normal(size=64)  # a table, the same at each look
    twice = np.r_[:64, :3]
    assert not sure_pairs(eda.Explanation(eda.Bits(6), rows[twice], values[twice]))


@pytest.mark.parametrize(("count", "touched"), [(40, 1), (40, 2), (1500, 1)])
def test_a_cliff_that_few_points_touched_is_within_the_intervals(count, touched):
    space = eda.Space(dict.fromkeys("abcd", eda.Real(0, 1)))
    runs = space.frame(space.sample(count, np.random.default_rng(0)))
    runs.loc[touched:, "c"] *= 0.8
    runs.loc[: touched - 1, "c"] = 0.9
    runs["y"] = runs["a"] - runs["b"] + 50 * (runs["c"] > 0.8)
    found = eda.explain(space, runs, "y")
    effects = found.effects()
    # The step has a variance of 400, and each slope one of 1/12.
    assert effects.loc["c", "high"] > 0.99
    assert effects["low"][["a", "b", "d"]].max() < 0.01
    assert "cliff" in found.verdict
    assert {line[0] for line in found.sections()["elsewhere"][1:3]} == {"a", "b"}
    assert not found.interactions_verdict.startswith("No ")


def test_an_effect_that_is_plain_near_the_best_point_is_clear():
    space = eda.Space(dict.fromkeys("abcd", eda.Int(0, 6)) | {"e": bool, "idle": bool})
    clear = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        runs = space.frame(space.design(45, rng))
        runs.loc[8:, ["a", "b"]] //= 3  # as a search leaves them
        logs = runs.to_numpy(float) @ np.log([2, 1.5, 1.2, 1.13, 2, 1])
        runs["y"] = np.exp(logs + rng.normal(0, 0.3, len(runs)))
        clear.append(set(eda.explain(space, runs, "y").effects().query("low > 0").index))
    assert clear == [set("abcde")] * 3
