import io
import pickle
import time
from contextlib import redirect_stderr

import numpy as np
import pytest
from small_runs import outcome

import eda
import problems

BITS = eda.Bits(16)


class Random:
    """Random points, `size` at a time, for ever."""

    spaces = ("bits", "categories", "reals", "mixed")

    def __init__(self, size):
        self.size, self.told = size, []

    def search(self, task):
        while True:
            self.told.append((yield task.space.sample(self.size, task.rng)))


sizes = pytest.mark.parametrize("size", [1, 7])


@sizes
def test_the_budget_is_spent_exactly(size):
    seen = []
    result = eda.minimize(
        lambda x: seen.append(x.sum()) or seen[-1], BITS, algorithm=Random(size), budget=100
    )
    assert (result.evaluations, len(seen), result.stop_reason) == (100, 100, "budget")
    assert result.value == min(seen) == result.x.sum()
    assert result.history.evaluations.iloc[-1] == seen.index(min(seen)) + 1


@sizes
def test_a_run_ends_at_the_first_point_that_reaches_the_target(size):
    seen = []
    result = eda.maximize(
        lambda x: seen.append(x.sum()) or seen[-1], BITS, algorithm=Random(size), target=13, seed=0
    )
    assert result.stop_reason == "target"
    assert max(seen[:-1]) < 13 <= seen[-1]
    assert result.evaluations == len(seen)


@pytest.mark.parametrize("size", [1, 10_000])
def test_the_clock_stops_a_run_even_inside_a_batch(size):
    result = eda.maximize(
        lambda x: time.sleep(0.01) or 1, BITS, algorithm=Random(size), seconds=0.05
    )
    assert result.stop_reason == "time"
    assert 1 <= result.evaluations <= 6


def test_a_callback_sees_each_batch_and_can_stop_the_run():
    counts = []

    def watch(result):
        counts.append(result.evaluations)
        return len(counts) == 3

    result = eda.maximize(sum, BITS, algorithm=Random(7), callback=watch)
    assert (counts, result.stop_reason, result.evaluations) == ([7, 14, 21], "callback", 21)


@pytest.mark.parametrize("infinity", [-np.inf, np.inf])
@pytest.mark.parametrize("count", [1, 7])
def test_an_infinite_value_is_a_failure(infinity, count):
    def objective(x):
        return infinity if x[0] else float(x.sum())

    result = eda.minimize(objective, BITS, algorithm=Random(count), budget=70, target=-1, seed=1)
    tried = result.evaluated
    assert (result.stop_reason, result.failures) == ("budget", tried["x0"].sum())
    assert result.value == tried["value"].min() == result.x.sum()


def test_an_infinite_penalty_does_not_end_the_search():
    values = iter([np.inf] * 150 + [1.0])
    assert eda.minimize(lambda x: next(values), BITS, algorithm=Random(1), budget=151).value == 1


def test_watching_a_sequential_run_does_not_change_it():
    def objective(x):
        return np.nan if x[:3].all() else -np.inf if x[3:6].all() else float(x @ np.arange(16))

    fast, slow = Random(1), Random(1)
    results = [
        eda.minimize(objective, BITS, algorithm=algorithm, budget=300, seed=2, callback=callback)
        for algorithm, callback in [(fast, None), (slow, lambda _: False)]
    ]
    assert outcome(results[0]) == outcome(results[1])
    assert results[0].failures == results[1].failures > 0
    told = [eda.Population.join(*algorithm.told) for algorithm in (fast, slow)]
    assert np.array_equal(told[0].values, told[1].values)
    assert np.array_equal(told[0].violations, told[1].violations)


def test_the_default_budget_is_smaller_when_points_are_annealed(tmp_path):
    (tmp_path / "never.cnf").write_text("p cnf 2 2\n1 0\n-1 0\n")
    with_terms = problems.read(tmp_path / "never.cnf")
    assert eda.solve(with_terms, algorithm=Random(5000), seed=0).evaluations == 10_000
    assert eda.solve(problems.get("onemax:99"), algorithm=Random(5000)).evaluations == 100_000


def test_a_run_without_a_seed_says_which_one_repeats_it():
    first = eda.maximize(sum, BITS, algorithm=Random(3), budget=30)
    again = eda.maximize(sum, BITS, algorithm=Random(3), budget=30, seed=first.seed)
    assert outcome(pickle.loads(pickle.dumps(first))) == outcome(again)


@sizes
@pytest.mark.parametrize("vectorized", [False, True])
def test_an_objective_that_alters_its_argument_cannot_corrupt_the_run(size, vectorized):
    def vandal(x):
        value = x.sum(axis=-1)
        x[:] = 0
        return value

    result = eda.maximize(
        vandal,
        BITS,
        algorithm=Random(size),
        budget=50,
        vectorized=vectorized,
        constraints=lambda x: -vandal(x),
    )
    assert result.x.sum() == result.value > 0


@pytest.mark.parametrize(
    ("objective", "options", "message"),
    [
        (lambda x: None, {}, "one real number"),
        (lambda x: "1.5", {}, "one real number"),
        (lambda x: x, {}, "one real number"),
        (lambda x: 1j, {}, "one real number"),
        (lambda X: 1.0, {"vectorized": True}, "one value per point"),
        (lambda X: X, {"vectorized": True}, "one value per point"),
        (sum, {"bugdet": 5}, "Did you mean 'budget'"),
        (sum, {"algorithm": "edna-rt"}, "Did you mean 'edna-rtr'"),
        (sum, {"budget": 0}, "at least 1"),
        (sum, {"seconds": -1}, "above 0"),
        (sum, {"target": np.nan}, "finite"),
        (sum, {"initial": [0, 1]}, "16 values"),
        (sum, {"constraints": [0]}, "functions of a point"),
        (sum, {"constraints": lambda x: x[0] < 1}, "must return a number"),
        (sum, {"on_error": "ignore"}, "unknown on_error"),
        (sum, {"workers": 0}, "at least 1"),
        (sum, {"executor": "dask"}, "Executor or a Dask Client"),
        (sum, {"executor": object(), "workers": 2}, "only one"),
        (sum, {"checkpoint": True}, "path of a file"),
    ],
)
def test_mistakes_get_one_clear_error(objective, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eda.maximize(objective, BITS, **{"algorithm": Random(3), **options})


@sizes
@pytest.mark.parametrize(
    ("error", "reason"), [(KeyError, "error"), (KeyboardInterrupt, "interrupted")]
)
def test_an_exception_passes_through_with_the_best_so_far(size, error, reason):
    seen = []

    def objective(x):
        if len(seen) == 30:
            raise error
        seen.append(x.sum())
        return seen[-1]

    with pytest.raises(error) as raised:
        eda.maximize(objective, BITS, algorithm=Random(size))
    so_far = raised.value.result
    assert (so_far.value, so_far.evaluations, so_far.stop_reason) == (max(seen), 30, reason)


@pytest.mark.parametrize("vectorized", [False, True])
def test_errors_can_count_as_failed_points(vectorized):
    def fragile(x):
        if x[..., 0].any():
            raise RuntimeError("diverged")
        return x.sum(axis=-1)

    options = {"algorithm": Random(7), "budget": 70, "seed": 0}
    result = eda.maximize(fragile, BITS, on_error="skip", vectorized=vectorized, **options)
    with_nan = eda.maximize(lambda x: np.nan if x[0] else x.sum(), BITS, **options)
    assert outcome(result) == outcome(with_nan)
    assert 0 < result.failures == with_nan.failures < 70
    assert "RuntimeError: diverged" in result.notes[0]


@sizes
def test_if_everything_fails_the_run_says_so_early(size):
    calls = []

    def broken(x):
        calls.append(x)
        raise OSError(f"no licence {len(calls)}")

    with (
        pytest.warns(UserWarning, match="All 10 evaluations failed.*no licence 1$"),
        pytest.raises(ValueError, match=r"All 100 evaluations failed.*no licence 1$"),
    ):
        eda.maximize(broken, BITS, algorithm=Random(size), on_error="skip")
    assert len(calls) == 100


def test_feasible_beats_infeasible():
    limits = [lambda x: x[:8].sum() - 2, lambda x: np.array([x[8] - 0.5, -3.0])]
    result = eda.maximize(sum, BITS, constraints=limits, budget=3000, seed=0)
    assert (result.value, result.feasible, result.notes) == (9, True, [])


def test_among_infeasible_points_the_least_violation_wins():
    result = eda.maximize(
        sum,
        eda.Bits(4),
        constraints=lambda x: x.sum() + 1,
        target=0,
        algorithm=Random(9),
        budget=300,
    )
    assert (result.x.sum(), result.violation, result.feasible) == (0, 1, False)
    assert result.stop_reason == "budget"
    assert "No feasible point" in result.notes[0]


def test_the_progress_bar_goes_to_standard_error():
    with redirect_stderr(io.StringIO()) as shown:
        eda.maximize(sum, BITS, algorithm=Random(5), budget=1200, progress=True)
    assert "1,200 evaluations" in shown.getvalue()


def test_results_may_be_told_in_parts_and_out_of_order():
    space = eda.Space({"a": eda.Real(1e-9, 1, log=True), "b": bool})
    run = eda.Run(space, algorithm=Random(7), sense="min", budget=30, seed=1)
    while not run.done:
        X = run.ask()
        run.tell(X[-1], X[-1]["a"])
        assert run.done or len(X) == 1 or run.ask() == X[:-1]
    whole = eda.minimize(lambda x: x["a"], space, algorithm=Random(7), budget=30, seed=1)
    assert outcome(run.result()) == outcome(whole)


def test_a_wrong_tell_changes_nothing():
    run = eda.Run(BITS, algorithm=Random(4), seed=1)
    X = run.ask()
    for points, values, message in [
        (X, [1, 2], "one value per point"),
        (X[[0, 0]], [1, 2], "told already"),
        ([X[0], 1 - X[0]], [1, 2], "not asked for"),
        (X, [None] * 4, "real numbers"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            run.tell(points, values)
    assert np.array_equal(run.ask(), X)
    run.tell(X, [1, 2, 3, 4], violations=[0, -1, 0, 2])
    assert run.result().value == 3


def test_points_already_paid_for_count_after_the_target():
    run = eda.Run(BITS, algorithm=Random(4), target=5, seed=1)
    X = run.ask()
    for x, value in zip(X, [1, 5, 7, 2], strict=True):
        run.tell(x, value)
    assert (run.result().value, run.result().evaluations, run.done) == (7, 4, True)
    with pytest.raises(RuntimeError, match="has stopped"):
        run.ask()


def test_a_number_too_large_for_a_float_is_refused():
    with pytest.raises(ValueError, match="too large for a float"):
        eda.maximize(lambda x: 10**400, eda.Bits(3))
