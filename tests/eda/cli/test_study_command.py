"""Study files and `depnet study`."""

import json

import pandas as pd
import pytest

from eda import Study
from eda.cli import main
from eda.studies.published import edna_2008

FILE = """
populations = [40]
generations = 8
seeds = [3, 5]
baseline = "mix"
problems = [
    "trap:3x3",
    "tiny.cnf",
    { function = "mine.py:f", bits = 10, sense = "max", target = 10 },
]

[algorithms]
rtr = { name = "edna-rtr", gate = "mean" }
mix = { model = "tree", sampler = { name = "gibbs", latency = 3 } }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/tiny.cnf").write_text("p cnf 3 2\n1 -2 0\n2 3 0\n")
    (tmp_path / "in/mine.py").write_text("def f(x):\n    print('chatter')\n    return x.sum()\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_file_saved_on_windows_runs_and_leaves_tidy_tables(folder, capsys):
    (folder / "in/s.toml").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert main(["study", "in/s.toml", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["runs"], printed["failed"], len(printed["summary"])) == (12, 0, 6)
    runs = pd.read_csv(folder / "s-results/runs.csv")
    assert runs["algorithm"].tolist() == ["rtr", "mix"] * 6 and runs["evaluations"].max() <= 320
    assert main(["study", "in/s.toml"]) == 0
    assert capsys.readouterr().out == (folder / "s-results/report.md").read_text()
    assert pd.read_csv(folder / "s-results/runs.csv").equals(runs)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds =", "seed =", "unknown key 'seed'. Did you mean 'seeds'?"),
        ("[3, 5]", "[3, 3]", "seeds lists a number twice"),
        ("[3, 5]", '"many"', "seeds must be a whole number"),
        ("[3, 5]", "100000", "at most 200,000 runs"),
        ("[40]", "40", "populations must be a list"),
        ("[40]", "[1]", "populations must be at least 2"),
        ("generations = 8", "generations = 8\nbudget = 9", "generations needs populations"),
        ("generations = 8", "version = 2", "version must be at most 1"),
        ("generations = 8", 'scramble = "no"', "scramble must be true or false"),
        ('baseline = "mix"', 'baseline = "max"', "unknown baseline 'max'"),
        ('"trap:3x3"', '"trap:3x3", "trap:3x3"', "problems has 'trap:3x3' twice"),
        ("trap:3x3", "trip:3x3", "problems: entry 1: unknown problem 'trip'"),
        ("tiny.cnf", "lost.cnf", "problems: entry 2: file:"),
        ("mine.py:f", "mine.py:g", "problems: entry 3: function:"),
        ("target =", "targte =", "unknown key 'targte'"),
        ('sense = "max", ', "", "needs the key 'sense'"),
        ("gate =", "gait =", "algorithms: rtr: edna-rtr: unknown option 'gait'"),
        ('"mean"', '"meen"', "algorithms: rtr: unknown gate 'meen'"),
        ('gate = "mean"', "population = 9", "'population' clashes"),
        ("latency = 3", "latency = 0", "algorithms: mix: sampler: latency must be at least 1"),
        ("model =", "modle =", "unknown key 'modle'"),
        ('"edna-rtr", gate = "mean"', '"fda"', "on mine.py:f: a factorisation is needed"),
        ('"edna-rtr", gate = "mean"', '"fda", factors = [[0, 1]]', "set scramble = false"),
        ("trap:3x3", "sphere:3", "algorithms: rtr on sphere:3:"),
        ("[algorithms]", "[algorithms", "line 12"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(folder, capsys, old, new, message):
    (folder / "in/s.toml").write_text(FILE.replace(old, new))
    assert main(["study", "in/s.toml"]) == 2
    said = capsys.readouterr().err
    assert said.startswith("depnet: error: in/s.toml: ") and message in said
    assert not (folder / "s-results").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["edna2008"], "Did you mean 'edna-2008'?"),
        (["lost.toml"], "lost.toml"),
        (["edna-2008", "--kiln", "kiln.csv"], "--kiln does not apply"),
        (["edna-2008", "--quick", "--workers", "0"], "workers must be at least 1"),
    ],
)
def test_a_bad_command_is_refused(capsys, words, message):
    assert main(["study", *words]) == 2
    assert message in capsys.readouterr().err


def test_the_edna_study_prints_thirteen_tables_beside_the_published(folder, capsys, monkeypatch):
    monkeypatch.setattr(edna_2008, "Study", lambda **grid: Study(**grid | {"generations": 2}))
    sizes = ["--problems", "trap:5x5", "mmdp:3", "hiff:4", "htrap:3x3", "--populations", "512"]
    assert main(["study", "edna-2008", *sizes, "--seeds", "1"]) == 0
    text = capsys.readouterr().out
    assert all(f"## Table {number}:" in text for number in range(1, 14))
    assert "/1 (29/30)" in text and "(77.1-88.5)" in text and "edna-rtr" in text
    summary = pd.read_csv(folder / "edna-2008-results/summary.csv")
    assert len(summary) == 44 and summary["successes_published"].notna().sum() == 20
