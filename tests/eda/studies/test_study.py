"""Running, storing and resuming studies."""

import os
import shutil
import sqlite3
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import eda
import problems
from eda import Study, StudyResults
from eda.studies.running import run_trials
from eda.studies.store import open_store
from eda.studies.trials import Trial

OUTCOME = ["problem", "population", "algorithm", "seed", "value", "evaluations", "stop_reason"]
SMALL = {
    "problems": ["onemax:16", "trap:3x3"],
    "algorithms": ["umda", "comit"],
    "populations": [20, 40],
    "seeds": 2,
    "generations": 10,
}


def own(function, **more):
    return {"function": function, "bits": 12, "sense": "max", "vectorized": True, **more}


def test_a_function_takes_the_spaces_that_the_command_does():
    spaces = [{"categories": [3, 4]}, {"reals": [2, 0, 1]}]
    listed = {next(iter(s)): {"function": sum, "sense": "max", **s} for s in spaces}
    runs = Study(problems=listed, algorithms=["auto"], seeds=1, budget=200).run().runs
    assert runs["value"].tolist() == pytest.approx([5, 2], abs=0.05)


def test_each_run_is_the_run_that_solve_would_make():
    runs = Study(**SMALL).run().runs
    assert len(runs) == 16 and runs["seed"].is_monotonic_increasing
    for run in runs.itertuples():
        alone = eda.solve(
            problems.get(run.problem, scramble=run.seed),
            algorithm=eda.algorithm(run.algorithm, population=run.population),
            budget=10 * run.population,
            seed=run.seed,
        )
        assert (run.value, run.evaluations) == (alone.value, alone.evaluations)
        assert run.success == alone.optimal


def test_all_algorithms_share_a_seeds_first_population():
    batches = []

    def watched(X):
        batches.append(X.tobytes())
        return X.sum(axis=1)

    mix = eda.EDA(model="tree", sampler="gibbs")
    algorithms = ["umda", "ga", "cga", "edna-rtr", mix]
    Study(
        problems=[own(watched)], algorithms=algorithms, populations=[30], budget=30, seeds=2
    ).run()
    assert batches == [batches[0]] * 5 + [batches[5]] * 5 and batches[0] != batches[5]


def test_an_interrupted_study_goes_on_where_it_stopped(tmp_path):
    calls = []

    def interrupted(X):
        calls.append(len(X))
        if len(calls) == 4:
            raise KeyboardInterrupt
        return X.sum(axis=1)

    study = Study(problems=[own(interrupted)], algorithms=["umda"], budget=50, seeds=6)
    with pytest.raises(KeyboardInterrupt):
        study.run(out=tmp_path)
    assert StudyResults.load(tmp_path).runs["seed"].tolist() == [1, 2, 3]
    resumed = study.run(out=tmp_path)
    assert len(calls) == 4 + 3
    pd.testing.assert_frame_equal(resumed.runs, StudyResults.load(tmp_path).runs)
    pd.testing.assert_frame_equal(resumed.runs[OUTCOME], study.run().runs[OUTCOME])


def test_a_changed_study_repeats_only_what_changed(tmp_path):
    def study(rate, seeds):
        algorithms = {"same": "umda", "tuned": {"name": "pbil", "learning_rate": rate}}
        return Study(**SMALL | {"algorithms": algorithms, "seeds": seeds})

    before, after = (study(*given).run(out=tmp_path).runs for given in [(0.1, 1), (0.5, 2)])
    both = before.merge(after, on=OUTCOME[:4])
    reused = both["total_seconds_x"] == both["total_seconds_y"]
    assert len(after) == 16 and reused.tolist() == (both["algorithm"] == "same").tolist()


def test_a_failed_run_is_recorded_and_tried_again_next_time(tmp_path):
    broken = [True]

    def fragile(X):
        return X.sum(axis=1) if not broken else 1 / 0

    study = Study(**SMALL | {"problems": [own(fragile), "onemax:9"], "populations": [20]})
    results = study.run(out=tmp_path)
    assert results.summary()["failed"].tolist() == [2, 2, 0, 0]
    assert "ZeroDivisionError" in results.runs["error"][0] and "## Failed runs" in str(results)
    broken.clear()
    assert (study.run(out=tmp_path).runs["status"] == "done").all()


def test_a_run_that_kills_its_worker_fails_alone():
    trials = [
        Trial({"n": n}, {"n": n}, partial(os._exit, 1) if n == 1 else partial(dict, square=n * n))
        for n in range(4)
    ]
    records = run_trials(trials, workers=2)
    assert [record.get("square") for record in records] == [0, None, 4, 9]
    assert records[1]["error"] == "the worker process died"


def test_an_executor_gives_the_same_runs():
    study = Study(**SMALL)
    with ThreadPoolExecutor(3) as pool:
        spread = study.run(executor=pool).runs
    pd.testing.assert_frame_equal(spread[OUTCOME], study.run().runs[OUTCOME])


def test_success_counts_to_the_first_point_that_reaches_the_target():
    seen = []

    def cost(x):
        seen.append(x.sum())
        return x.sum()

    problem = own(cost, sense="min", target=5, vectorized=False)
    run = Study(problems=[problem], algorithms=["umda"], seeds=1).run().runs.iloc[0]
    assert run["success"] and run["value"] == min(seen) < 5
    assert run["evaluations_to_success"] == np.argmax(np.array(seen) <= 5) + 1


def test_without_a_goal_or_a_population_those_columns_are_empty():
    problem = own(lambda X: X @ np.arange(12))
    results = Study(problems=[problem], algorithms=["cga", "ga"], budget=300, seeds=3).run()
    summary = results.summary()
    assert summary[["successes", "population"]].isna().all(axis=None)
    assert summary["relative_time"][0] == 1 and len(results.mann_whitney()) == 1
    assert "## Tests" in str(results)


def test_other_files_in_the_stores_place_are_refused_and_kept(tmp_path):
    path = tmp_path / "runs.sqlite"
    path.write_text("my notes, " * 200)
    with pytest.raises(OSError, match="cannot use"):
        Study(**SMALL).run(out=tmp_path)
    assert path.read_text() == "my notes, " * 200
    path.unlink()
    Study(**SMALL).run(out=tmp_path)
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(ValueError, match="version 99"):
        StudyResults.load(tmp_path)


def shifted_study(shift, calls, algorithm="cga", note=None):
    def function(x):
        calls.append(note)
        return x.sum() + shift

    problem = {"function": function, "bits": 6, "sense": "min"}
    return eda.Study(problems=[problem], algorithms=[algorithm], seeds=3, budget=10)


def test_a_changed_function_is_run_again_and_a_mended_one_is_not(tmp_path):
    first = shifted_study(0, []).run(out=tmp_path).runs
    for note, cost in ((None, 0), ("mended", 2), ("mended", 0)):
        assert shifted_study(0, calls := [], note=note).run(out=tmp_path).runs.equals(first)
        assert len(calls) == cost
    with pytest.warns(UserWarning, match="3 stored runs of function has changed"):
        assert shifted_study(100, []).run(out=tmp_path).runs["value"].min() >= 100
    assert eda.StudyResults.load(tmp_path).runs["value"].min() >= 100
    with open_store(tmp_path) as store:
        assert len(store.records()) == 6


def test_a_changed_algorithm_of_ones_own_is_run_again(tmp_path):
    for bit in (0, 1):

        class Constant:
            spaces, point = ("bits",), np.full((1, 6), bit)

            def search(self, task):
                while True:
                    yield self.point.astype(task.space.dtype)

        with warnings.catch_warnings(action="ignore"):
            runs = shifted_study(0, [], Constant()).run(out=tmp_path).runs
        assert runs["value"].tolist() == [6 * bit] * 3


@pytest.mark.filterwarnings("ignore:The code behind")
@pytest.mark.parametrize("shift", [0, 100])
def test_runs_stored_with_no_fingerprint_count_only_if_one_repeats(shift, tmp_path):
    first = shifted_study(0, []).run(out=tmp_path).runs
    with open_store(tmp_path) as store:
        for key, record in store.records().items():
            store.add(key, {k: record[k] for k in record.keys() - {"origin", "points"}})
    runs = shifted_study(shift, calls := []).run(out=tmp_path).runs
    assert runs["value"].equals(first["value"] + shift)
    assert len(calls) == (40 if shift else 10)


@pytest.mark.parametrize("mishap", [shutil.rmtree, lambda out: out.rename(out.with_name("moved"))])
def test_a_folder_that_goes_during_the_study_is_written_again(mishap, tmp_path):
    out, numbers = tmp_path / "out", iter(range(9))

    def function(X):
        if next(numbers) == 2:
            mishap(out)
        return X.sum(axis=1)

    results = Study(problems=[own(function)], algorithms=["umda"], budget=50, seeds=4).run(out=out)
    assert results.runs["status"].tolist() == ["done"] * 4
    pd.testing.assert_frame_equal(results.runs, StudyResults.load(out).runs)


def test_a_run_with_no_fingerprint_is_checked_if_its_file_reads_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.py").write_text("import numpy\ndef f(x): return float(numpy.loadtxt('k.txt'))")
    (tmp_path / "k.txt").write_text("1")
    problem = {"function": "f.py:f", "bits": 3, "sense": "min"}
    study = Study(problems=[problem], algorithms=["cga"], seeds=1, budget=2)
    study.run(out="out")
    with open_store("out") as store:
        for key, record in store.records().items():
            store.add(key, {k: record[k] for k in record.keys() - {"origin", "points"}})
    (tmp_path / "k.txt").write_text("2")
    with pytest.warns(UserWarning, match="has changed"):
        assert study.run(out="out").runs["value"].tolist() == [2]


def test_cpu_time_includes_the_programs_that_an_objective_runs():
    busy = "import time\nwhile time.process_time() < 0.2: pass"
    program = lambda x: subprocess.call([sys.executable, "-S", "-c", busy])  # noqa: E731
    problem = {"function": program, "bits": 3, "sense": "max"}
    study = eda.Study(problems=[problem], algorithms=["cga"], budget=1, seeds=1)
    assert study.run().runs["cpu_seconds"][0] > 0.15
