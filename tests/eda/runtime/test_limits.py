"""Limits on outputs and values to match, in runs that evaluate."""

import json
import shutil
import sys
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

import eda
from eda.cli import main
from eda.cli.options import limits_in
from eda.core.aims import read_aims

SPACE = eda.Space({"heat": eda.Real(20, 120), "base": eda.Real(0.5, 3)})
AIMS = {"objectives": {"yield": "max"}, "require": {"purity": ">= 97"}}


def react(x):
    return {
        "yield": 20 + x["heat"] / 2 - 10 * (x["base"] - 2) ** 2,
        "purity": 100 - 3 * (x["heat"] / 80) ** 2,
    }


@pytest.mark.parametrize(
    ("written", "inside", "outside"),
    [
        (["p>=97"], [97, 1e9], [96.99]),
        (["p > 97%"], [97.01], [97]),
        (["p ≤ -1e-3"], [-0.001], [0]),
        (["p=6..8"], [6, 8], [5.9, 8.1]),
        (["p = -8 to -6"], [-7], [7]),
        (["6 <= p < 8"], [6, 7.9], [5, 8]),
        (["p=>6", "p<8"], [6], [5, 8]),
        ((None, 2), [-5, 2], [3]),
        ((1, inf), [1], [0]),
    ],
)
def test_a_limit_means_what_it_says(written, inside, outside):
    aims = read_aims({}, limits_in(written) if isinstance(written, list) else {"p": written})
    for each in aims, read_aims({}, **aims.describe()):
        assert not each.excess(np.array(inside, float)[:, None]).any()
        assert each.excess(np.array(outside, float)[:, None]).all()


@pytest.mark.parametrize("limit", [97, "97", ">= 1,5", "> 9 or < 3", (nan, 1), (1, 2, 3), None, ""])
def test_a_limit_that_could_mean_two_things_is_refused(limit):
    with pytest.raises(ValueError, match="must read like"):
        read_aims({}, {"p": limit})


def test_the_best_lies_at_the_limit():
    result = eda.optimize(react, SPACE, **AIMS, budget=20, seed=0)
    assert result.outputs["purity"] >= 97
    assert 59.5 < result.value <= 60
    table = result.evaluated
    np.testing.assert_allclose(table["violation"], np.maximum(97 - table["purity"], 0))


def test_a_value_is_hit_and_reported_as_measured():
    result = eda.optimize(react, SPACE, match={"purity": 97}, budget=16, seed=0)
    assert result.value == abs(result.outputs["purity"] - 97) < 0.01
    assert result.outputs == react(result.x)


@pytest.mark.parametrize("algorithm", ["auto", "umda"])
def test_a_run_takes_tables_and_fails_a_point_without_its_limited_output(algorithm):
    aims = {"objectives": {"ones": "max"}, "require": {"first": "<= 1"}}
    run = eda.Run(eda.Bits(5), **aims, algorithm=algorithm, budget=300, seed=0)
    while not run.done:
        X = run.ask()
        run.tell(X, {"ones": X.sum(axis=1), "first": np.where(X[:, 4], nan, X[:, :3].sum(axis=1))})
    assert run.result().value == 2
    assert run.result().failures


def test_an_output_that_is_misspelt_stops_the_first_evaluation():
    with pytest.raises(ValueError, match="returned no 'purtiy'"):
        eda.optimize(react, SPACE, objectives={"yield": "max"}, require={"purtiy": ">= 97"})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("aims", [AIMS, {"match": {"yield": 50, "purity": 97}}], ids=str)
def test_a_journal_resumes_and_reads_as_the_run_was(tmp_path, aims):
    options = aims | {"budget": 12, "seed": 0, "checkpoint": tmp_path / "run.db"}
    whole = eda.optimize(react, SPACE, **options | {"checkpoint": None})
    eda.optimize(react, SPACE, **options, callback=lambda so_far: so_far.evaluations == 10)
    assert eda.optimize(react, SPACE, **options).evaluated.equals(whole.evaluated)
    assert eda.read_result(tmp_path / "run.db").front.equals(whole.front)
    table = eda.read_journal(tmp_path / "run.db")
    for name in "purity", "violation":
        assert table[name].equals(whole.evaluated[name])


def test_a_journal_goes_on_under_another_limit(tmp_path):
    options = {"objectives": {"yield": "max"}, "checkpoint": tmp_path / "run.db"}
    first = eda.optimize(react, SPACE, **options, budget=9)
    second = eda.optimize(react, SPACE, **options, require={"purity": ">= 99"}, budget=10)
    assert second.evaluated["heat"][:9].equals(first.evaluated["heat"])
    assert second.outputs["purity"] >= 99 > first.outputs["purity"]
    assert eda.read_result(tmp_path / "run.db").x == second.x
    with pytest.raises(ValueError, match="no number for 'cost'"):
        eda.optimize(react, SPACE, **options, require={"cost": "< 3"})


def test_a_change_in_a_limited_output_alone_sets_the_journal_aside(tmp_path):
    options = AIMS | {"budget": 4, "checkpoint": tmp_path / "run.db"}
    eda.optimize(react, SPACE, **options)
    with pytest.warns(UserWarning, match="objective has changed"):
        eda.optimize(lambda x: react(x) | {"purity": 98}, SPACE, **options)


def test_what_a_program_prints_counts(tmp_path, capsys):
    (tmp_path / "space.toml").write_text('n = {type = "int", low = 1, high = 4}')
    (tmp_path / "build.py").write_text("import sys; print(n := int(sys.argv[1]), n * n)")
    program = f"{sys.executable} -S {tmp_path / 'build.py'} {{n}}"
    options = f"--space {tmp_path / 'space.toml'} --maximize speed --require size<10 --json"
    assert main(["solve", "--command", program, *options.split()]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["x"], found["outputs"]) == ({"n": 3}, {"size": 9})


def test_a_stored_journal_keeps_its_limits_and_its_value_to_match(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures/journal-v2-aims.db", tmp_path)
    table, front = eda.read_journal(path), eda.read_result(path).front
    assert table[["heat", "yield", "pH", "purity", "violation"]].to_numpy().tolist() == [
        [40, 20, 4, 99, 0],
        [60, 30, 6, 98, 0],
        [80, 40, 8, 97, 0],
        [100, 50, 10, 96, 1],
    ]
    assert front["heat"].tolist() == [80]  # 60 is as far from pH 7, and 100 is impure
