"""However a noisy run ends, it reports no lucky draw."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eda
from eda.auto import tuning
from eda.runtime import engine, evaluators, resuming

BITS = eda.Bits(8)


@pytest.fixture(autouse=True)
def without_surrogate(monkeypatch):
    monkeypatch.setattr(tuning, "THINKING", 1e-9)


def noisy_sum(seed, slope=1):
    rng = np.random.default_rng([seed, 7])
    return lambda x: slope * x.sum() + rng.normal()


@pytest.mark.parametrize("options", [{}, {"noisy": True}, {"batch": 4}])
def test_a_target_that_only_luck_reaches_is_not_met(options):
    for seed in range(5):
        result = eda.maximize(
            noisy_sum(seed, 0), BITS, target=1.5, budget=150, seed=seed, **options
        )
        assert result.evaluated["value"].max() > 1.5
        assert (result.stop_reason, result.value < 1.5) == ("budget", True)


@pytest.mark.parametrize("options", [{}, {"noisy": True, "algorithm": "ga"}])
def test_a_target_is_met_by_the_mean_of_fresh_values(options):
    errors = []
    for seed in range(20):
        f = noisy_sum(seed)
        result = eda.minimize(f, BITS, target=1.5, budget=5000, seed=seed, **options)
        assert (result.stop_reason, result.value <= 1.5) == ("target", True)
        table = result.evaluated
        own = table["value"][(table.iloc[:, :8] == result.x).all(axis=1)]
        assert result.value == pytest.approx(own[-result.repeats :].mean())
        assert result.front["value"].tolist() == [result.value]
        errors.append(result.value - result.x.sum())
    assert abs(np.mean(errors)) < 0.5  # the first draw to meet it is over 1 off


@pytest.mark.parametrize(("noisy", "repeats"), [(None, 1), (False, 0)])
def test_an_exact_objective_meets_an_early_target_with_one_repeat(noisy, repeats):
    result = eda.maximize(sum, BITS, initial=[[1] * 8], target=8, noisy=noisy)
    assert (result.evaluations, result.stop_reason) == (1 + repeats, "target")
    assert (result.standard_error, result.notes) == (0, [])


def test_a_trial_for_the_target_resumes_under_any_target(tmp_path):
    def run(target, budget=400, **more):
        def f(x):
            return x.sum() + next(draws)

        return eda.Run(BITS, target=target, budget=budget, seed=0, **more), f

    def finish(run, f, most=np.inf):
        with run:
            while not run.done and run.result().evaluations < most:
                run.tell(X := run.ask(), list(map(f, X)))
            return run.result()

    draws, path = iter(np.random.default_rng(0).normal(size=400)), tmp_path / "run.db"
    whole = finish(*run(6.5))
    draws = iter(np.random.default_rng(0).normal(size=400))
    finish(*run(6.5, checkpoint=path), most=whole.evaluations - 2)
    for result in finish(*run(6.5, checkpoint=path)), eda.read_result(path):
        assert (result.value, result.repeats) == (whole.value, whole.repeats)
        assert result.evaluated.equals(whole.evaluated)
    further = finish(*run(99, checkpoint=path), most=whole.evaluations + 5)
    assert further.evaluated[: whole.evaluations].equals(whole.evaluated)
    assert not any("anew" in note for note in further.notes)


def test_a_target_is_confirmed_on_asynchronous_workers():
    with ThreadPoolExecutor(3) as threads:
        options = {"executor": threads, "asynchronous": True, "batch": 3, "budget": 5000}
        result = eda.maximize(noisy_sum(0), BITS, target=6.5, **options)
    assert (result.stop_reason, result.repeats >= 4, result.value >= 6.5) == ("target", True, True)


def test_noise_is_looked_for_before_time_runs_out(monkeypatch):
    calls, errors = [], []
    for module in (engine, evaluators, resuming):
        monkeypatch.setattr(module, "perf_counter", lambda: float(len(calls)))
    for seed in range(30):
        f = noisy_sum(seed, 0)
        options = {"seconds": 20, "budget": 1000, "seed": seed}
        result = eda.maximize(lambda x, f=f: calls.append(x) or f(x), BITS, **options)
        assert (result.stop_reason, result.standard_error > 0) == ("time", True)
        errors.append(result.value)
    assert np.mean(errors) < 0.8  # the luckiest of 20 is 1.9


def test_a_run_that_was_stopped_before_any_repeat_does_not_claim_to_be_exact():
    result = eda.maximize(noisy_sum(0), BITS, callback=lambda so_far: so_far.evaluations == 5)
    assert np.isnan(result.standard_error)
    assert "before it could repeat" in result.notes[0]


def test_outputs_are_those_of_the_reported_point():
    for seed in range(5):
        f = noisy_sum(seed, 0)
        result = eda.optimize(
            lambda x, f=f: {"y": f(x), "x": x.tolist()},
            BITS,
            objectives={"y": "max"},
            noisy=True,
            callback=lambda so_far: so_far.evaluations == 20,
            seed=seed,
        )
        assert result.outputs["x"] == result.x.tolist()


def test_a_noisy_front_has_true_means_and_an_exact_objective_keeps_its_values():
    weights, errors, ends = np.linspace(0.5, 1.5, 8), [], {"gain": "max", "cost": "min"}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        result = eda.optimize(
            lambda x, rng=rng: (x @ weights + rng.normal(), x.sum()),
            BITS,
            objectives=ends,
            budget=100,
            seed=seed,
        )
        rows = result.front.iloc[:, :8].to_numpy()
        assert result.front["cost"].tolist() == rows.sum(axis=1).tolist()
        errors += (result.front["gain"] - rows @ weights).tolist()
    # As measured, the front's values are too high by nearly the noise.
    assert abs(np.mean(errors)) < 0.35
    assert np.mean(np.square(errors)) < 0.6**2


def test_a_point_that_once_missed_a_limit_is_not_on_the_front():
    run = eda.Run(eda.Bits(2), objectives={"a": "max", "b": "max"})
    run.add([[1, 1], [1, 1], [0, 1]], [[5, 5], [5, 5], [1, 1]], violations=[0, 1, 0])
    assert run.result().front["a"].tolist() == [1]


def test_a_limit_on_a_noisy_output_is_not_met_by_luck():
    excesses = []
    for seed in range(10):
        f = noisy_sum(seed)
        result = eda.optimize(
            lambda x, f=f: {"gain": x.sum(), "time": f(x)},
            BITS,
            objectives={"gain": "max"},
            require={"time": "<= 4.5"},
            budget=80,
            seed=seed,
        )
        table = result.evaluated
        assert table["time"][(table.iloc[:, :8] == result.x).all(axis=1)].max() <= 4.5
        excesses.append(result.x.sum() - 4.5)
    assert np.mean(np.array(excesses) < 0) >= 0.8  # a single draw would let 6 bits pass
