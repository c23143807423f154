"""What a run promises, whichever preset it runs."""

import multiprocessing
import os
import signal
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_runs import outcome, problem_for, small, watched

import eda
import problems
from eda.checkpoint import journal

every_preset = pytest.mark.parametrize("name", eda.algorithms())


@every_preset
@settings(max_examples=4)
@given(budget=st.integers(1, 90), seed=st.integers(0, 2**32), batch=st.integers(1, 5))
def test_a_run_keeps_to_its_budget_and_space_and_reports_the_best_seen(name, budget, seed, batch):
    problem, seen = problem_for(name), []
    options = {"algorithm": small(name), "budget": budget, "seed": seed, "batch": batch}
    counted = watched(problem, seen.append)
    result = eda.solve(counted, **options)
    points = np.vstack(seen)
    assert len(points) == result.evaluations <= budget
    values = problem(points)  # refuses a point outside the space
    assert result.value == pytest.approx(values.max() if problem.sense == "max" else values.min())
    assert result.value == pytest.approx(problem(result.x))
    assert outcome(eda.solve(counted, **options)) == outcome(result)


@every_preset
def test_a_constant_problem_ends_cleanly(name):
    problem = problem_for(name)
    flat = replace(
        problem,
        function=lambda X: np.full(len(X), 2.5),
        gradient=problem.gradient and np.zeros_like,
    )
    result = eda.solve(flat, algorithm=small(name), budget=200, seed=1)
    assert result.value == 2.5
    assert result.stop_reason in ("budget", "converged", "exhausted")


@pytest.mark.parametrize(
    "name", [name for name in eda.algorithms() if "bp" not in name and "hbsa" not in name]
)
def test_a_problem_of_one_variable_ends_cleanly(name):
    space = eda.Bits(1) if "bits" in eda.algorithm(name).spaces else eda.Reals(1, 0, 1)
    gradient = np.ones_like if space.kind == "reals" else None
    line = problems.Problem(
        "line", space, "max", lambda X: X[:, 0], factors=[[0]], gradient=gradient
    )
    result = eda.solve(line, algorithm=small(name), budget=200, seed=1)
    assert result.value > 0.8
    assert result.stop_reason in ("budget", "converged", "exhausted")


@every_preset
def test_failed_points_are_never_the_best(name):
    problem = problem_for(name)
    kind, n = problem.space.kind, problem.space.n
    threshold = {"bits": 0.5, "permutation": 3, "reals": 0.0}[kind]
    holed = replace(
        problem, function=lambda X: np.where(X[:, 0] > threshold, np.nan, problem.function(X))
    )
    start = np.arange(n) if kind == "permutation" else np.full(n, 0 if threshold else -1)
    result = eda.solve(holed, algorithm=small(name), budget=90, seed=1, initial=start)
    assert result.x[0] <= threshold
    assert result.value == pytest.approx(problem(result.x))


@every_preset
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "error:The run departed")
def test_a_killed_run_resumes_to_the_same_result(name, tmp_path, monkeypatch):
    problem, path, paid = problem_for(name), tmp_path / "run.db", []
    options = {"algorithm": small(name), "budget": 90, "seed": 4}
    calls = []
    whole = eda.solve(watched(problem, lambda X: calls.append(len(X))), **options)
    monkeypatch.setattr(journal, "WAIT_INTERVAL", 0)  # as for a costly objective

    half, here = whole.evaluations // 2, os.getpid()

    def die_midway(X):
        paid.extend(X)
        if len(paid) > half and os.getpid() != here:
            os.kill(os.getpid(), signal.SIGKILL)

    doomed = multiprocessing.get_context("fork").Process(
        target=eda.solve,
        args=[watched(problem, die_midway)],
        kwargs={**options, "checkpoint": path},
        daemon=True,
    )
    doomed.start()
    doomed.join(120)
    assert doomed.exitcode == -signal.SIGKILL

    finished = max(n for n in np.cumsum([0, *calls]) if n <= half)
    resumed = eda.solve(watched(problem, die_midway), checkpoint=path, **options)
    assert outcome(resumed) == outcome(whole)
    assert len(paid) == whole.evaluations - finished
