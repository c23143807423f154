"""Asking for any number of points, adding results and cancelling, with and without a journal."""

import io
import tracemalloc
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from small_runs import small

import eda

BITS = eda.Bits(16)
NAMED = eda.Space({"rate": eda.Real(1e-6, 1, log=True), "gain": eda.Real(0, 1), "fast": bool})

pytestmark = pytest.mark.filterwarnings("error:The run departed")


class Touchy(eda.ProposingAlgorithm):
    """What it proposes depends on every call so far, so a replay that differs at all shows."""

    spaces = ("bits", "mixed")

    def start(self, task):
        self.search_ = TouchySearch(task)
        return self.search_


class TouchySearch(eda.Proposer):
    def __init__(self, task):
        self.task, self.calls = task, []

    def propose(self, count):
        self.calls.append(("propose", count, self.task.batch))
        history = repr((self.task.initial, self.task.pending, self.calls)).encode()
        return self.task.space.sample(count, np.random.default_rng(list(history)))

    def observe(self, outcomes):
        self.calls.append(("observe", outcomes.values.tolist()))

    def cancel(self, rows):
        self.calls.append(("cancel", rows.tolist()))


def act_at_random(run, rng, held):
    """One call of any kind; `held` has the points that are out."""
    action, some = rng.integers(5), rng.permutation(len(held))[: rng.integers(1, 4)]
    if action == 0:
        X = rng.integers(2, size=(2, 16))
        run.add(X, X.sum(axis=1))
    elif action == 1 or not held:
        held += run.ask(rng.integers(1, 5)).tolist()
    else:
        X = [held.pop(i) for i in sorted(some, reverse=True)]
        run.cancel(X) if action == 2 else run.tell(X, np.sum(X, axis=1))


@pytest.mark.parametrize("algorithm", [Touchy(), small("umda"), "auto"])
def test_any_calls_go_the_same_way_when_the_run_is_reopened_between_them(algorithm, tmp_path):
    options = {"algorithm": algorithm, "budget": 60, "seed": 1, "initial": np.eye(16)[:3]}
    unbroken = eda.Run(BITS, **options)
    rngs, held = [np.random.default_rng(5) for _ in range(2)], ([], [])
    while not unbroken.done:
        with eda.Run(BITS, checkpoint=tmp_path / "run.db", **options) as reopened:
            for _ in range(9):
                if not unbroken.done:
                    act_at_random(unbroken, rngs[0], held[0])
                    act_at_random(reopened, rngs[1], held[1])
                    assert held[0] == held[1]
    last = eda.Run(BITS, checkpoint=tmp_path / "run.db", **options).result()
    assert last.history.equals(unbroken.result().history)
    assert last.evaluations == unbroken.result().evaluations >= 60


def test_results_are_observed_in_the_order_asked_and_before_the_next_proposal():
    run = eda.Run(BITS, algorithm=(algorithm := Touchy()), budget=9)
    X = run.ask(4)
    run.tell(X[[3, 1]], [3, 1])
    run.cancel(X[0])
    run.add([1] * 16, 9)
    assert len(run.ask(50)) == 9 - 4
    assert algorithm.search_.calls == [
        ("propose", 4, 1),
        ("observe", [1, 3]),
        ("cancel", [X[0].tolist()]),
        ("observe", [9]),
        ("propose", 5, 1),
    ]
    assert (len(run.ask()), len(run.ask(1)), run.result().evaluations) == (6, 0, 3)


def test_an_algorithm_starts_from_what_was_added_and_need_not_wait_for_initial_points():
    run = eda.Run(BITS, algorithm=(algorithm := Touchy()), initial=np.eye(16)[:3])
    assert not run.done
    run.add(np.eye(16)[[0, 9]], [4, 5])
    X = run.ask(5)
    assert (len(X), X[:2].tolist()) == (5, np.eye(16)[1:3].tolist())
    assert algorithm.search_.task.initial.values.tolist() == [4, 5]
    assert np.array_equal(algorithm.search_.task.pending, X[:2])


def test_a_generation_must_be_in_before_the_next():
    run = eda.Run(BITS, algorithm=small("umda"), seed=1)
    X = run.ask(100)
    run.tell(X[1:], X[1:].sum(axis=1))
    assert (len(X), len(run.ask(3))) == (16, 0)
    run.cancel(X[0])
    assert len(run.ask(3)) == 3
    assert (run.result().evaluations, run.result().failures) == (15, 0)


@pytest.mark.parametrize("other", [{"batch": 2}, {"batch": 7}, {"seed": 2, "algorithm": "umda"}])
def test_outstanding_points_outlast_other_settings(other, tmp_path):
    options = {"batch": 4, "seed": 1, "checkpoint": tmp_path / "run.db"}
    with eda.Run(BITS, **options) as run:
        X = run.ask(4)
        run.tell(X[1], 3)
        run.cancel(X[2])
    departure = pytest.warns(match="departed") if "seed" in other else nullcontext()
    with departure, eda.Run(BITS, **options | other) as run:
        assert np.array_equal(run.ask(), X[[0, 3]])
    with eda.Run(BITS, **options | other) as run:
        run.tell(X[[0, 3]], [1, 2])
        if "batch" in other:
            assert len(run.ask()) == other["batch"]
    assert eda.read_journal(options["checkpoint"]).value.tolist() == (
        [3, 1, 2] if "seed" in other else [1, 3, 2]
    )


def test_points_may_come_back_as_a_table_that_has_been_through_a_file():
    start = pd.DataFrame({"fast": [True], "gain": [0.5], "rate": [0.01], "note": ["mine"]})
    run = eda.Run(NAMED, algorithm=Touchy(), initial=start, seed=1)
    X = run.ask(40)
    assert X[0] == {"rate": 0.01, "gain": 0.5, "fast": True}
    table = pd.read_csv(io.StringIO(pd.DataFrame(X).to_csv(float_format="%.15g")))
    run.cancel(table[:5])
    run.tell(table[5:], table.gain[5:])
    run.add(start.assign(gain=1.0), [7])
    assert (run.result().evaluations, run.result().x["gain"]) == (36, 1.0)


def test_a_huge_batch_is_cut_to_the_budget_before_it_is_drawn():
    result = eda.maximize(sum, BITS, algorithm=(algorithm := Touchy()), batch=10**6, budget=5)
    assert (result.evaluations, algorithm.search_.calls[0]) == (5, ("propose", 5, 5))


def test_many_reals_take_memory_in_proportion():
    tracemalloc.start()
    try:
        result = eda.minimize(np.sum, eda.Reals(30_000, -1, 2), budget=5)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.evaluations, peak < 200e6) == (5, True)


def test_a_vectorized_objective_gets_a_huge_generation_in_parts(monkeypatch):
    sizes = []

    def totals(rows):
        sizes.append(len(rows))
        return rows @ np.arange(10)

    options = {"algorithm": "umda", "vectorized": True, "budget": 2048, "seed": 0}
    whole = eda.maximize(totals, eda.Bits(10), **options)
    monkeypatch.setattr("eda.evaluation.objective._MOST_CELLS_AT_ONCE", 3000)
    parted = eda.maximize(totals, eda.Bits(10), **options)
    assert sizes == [1024] * 2 + [256] * 8
    assert parted.evaluated.equals(whole.evaluated)


def test_a_huge_batch_of_long_points_takes_the_memory_of_its_budget():
    tracemalloc.start()
    try:
        result = eda.maximize(np.sum, eda.Bits(100_000), batch=10**6, budget=5)
        asked = eda.Run(eda.Bits(100_000), budget=5).ask(10**6)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.evaluations, len(asked)) == (5, 5)
    assert peak < 200e6
