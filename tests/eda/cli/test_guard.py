"""No flag of any command costs the user a file."""

import os
import shlex
import sys
from pathlib import Path

import openpyxl
import pytest

import eda
from depnet import DependencyNetwork
from depnet.io import files, keeping
from eda.cli import main

SOLVE = "solve my.py:f --bits 4 --maximize --budget 6 --algorithm cga"
SUGGEST = "suggest --space space.toml --data runs.csv --maximize y"
FILES = {
    "my.py": "import helper\ndef f(x):\n    return sum(x) + len(open('in put.csv').read())\n",
    "helper.py": "WEIGHTS = 'weights.json'\n",
    "limit.py": "def g(x):\n    return 0\n",
    "weights.json": "[1, 2]",
    "in put.csv": "a\n1\n",
    "simulate.sh": "wc -l < mesh.csv\n",
    "mesh.csv": "1\n2\n",
    "space.toml": 'a = { type = "int", low = 1, high = 9 }\n',
    "listed.toml": 'candidates = "stock.csv"\n',
    "stock.csv": "a\n1\n2\n3\n",
    "runs.csv": "a,y\n1,1001\n2,998.4\n",
    "table.csv": "a,b\n" + "x,u\ny,v\n" * 9,
    "thesis.tex": "years of work",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("soft.csv").symlink_to("table.csv")
    Path("hard.csv").hardlink_to("table.csv")
    Path("here").symlink_to(".")


def depnet(line):
    return main(shlex.split(line))


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        f"{SOLVE} --front my.py",
        f"{SOLVE} --report my.py",
        f"{SOLVE} --report helper.py",
        f"{SOLVE} --front 'in put.csv'",
        f"{SOLVE} --network weights.json",
        f"{SOLVE} --constraint limit.py:g --report limit.py",
        f"{SOLVE} --front new.csv --network here/new.csv",
        f"{SOLVE} --checkpoint run.db --report run.db-wal",
        "solve --command 'sh simulate.sh {x}' --bits 2 --minimize --front mesh.csv",
        "solve --command 'cat --file=mesh.csv {x}' --bits 2 --minimize --front mesh.csv",
        "suggest --space listed.toml --maximize y --out stock.csv",
        "explain --space listed.toml --data runs.csv --target y --report stock.csv",
        "learn table.csv --out soft.csv",
        "learn table.csv --out=~/table.csv",
        "learn table.csv --out net.json --out ./net.json",
        "impute soft.csv --out hard.csv",
        "train table.csv --target b --out hard.csv",
        "journal runs.csv --out here/runs.csv",
    ],
)
def test_a_file_with_another_use_is_refused_before_any_work(line, capsys):
    before = contents()
    assert depnet(line) == 2
    assert "another use for that file" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize("line", [f"{SOLVE} --report", "train table.csv --target b --out"])
def test_a_file_of_another_format_is_refused(line, capsys):
    assert depnet(f"{line} thesis.tex") == 2
    assert "would replace a file that is no" in capsys.readouterr().err
    assert Path("thesis.tex").read_text() == FILES["thesis.tex"]


def test_only_a_commands_own_untouched_output_is_replaced_without_a_copy(capsys):
    before = contents()
    for seed in (1, 2):
        assert depnet(f"{SOLVE} --seed {seed} --front stock.csv") == 0
    assert capsys.readouterr().err.count("the earlier stock.csv is kept as stock.old1.csv") == 1
    assert contents().keys() - before.keys() == {"stock.old1.csv"}
    assert Path("stock.old1.csv").read_text() == FILES["stock.csv"]
    front = Path("stock.csv").read_text()
    assert depnet("learn table.csv --out stock.csv") == 0
    assert Path("stock.old2.csv").read_text() == front


def test_a_script_may_mention_the_commands_own_output():
    Path("limit.py").write_text("# --front front.csv\ndef g(x):\n    return 0\n")
    for _ in range(2):
        assert depnet(f"{SOLVE} --constraint limit.py:g --front front.csv") == 0


def test_a_file_that_appears_during_the_run_is_kept():
    Path("late.py").write_text("def f(x):\n    return open('la' + 'te.csv', 'w').write('mine')\n")
    assert depnet("solve late.py:f --bits 3 --maximize --budget 2 --front late.csv") == 0
    assert Path("late.old1.csv").read_text() == "mine"


def test_an_objective_that_changes_folder_does_not_move_the_outputs():
    Path("work").mkdir()
    Path("away.py").write_text("import os\nos.chdir('work')\ndef f(x):\n    return 1\n")
    assert depnet("solve away.py:f --bits 3 --maximize --budget 2 --front front.csv") == 0
    assert Path("front.csv").exists() and not os.listdir("work")


def test_a_study_keeps_the_files_of_its_folder():
    Path("s.toml").write_text('problems = ["onemax:4"]\nalgorithms = ["cga"]\nseeds = 1\n')
    Path("report.md").write_text("mine")
    assert depnet("study s.toml --out .") == 0
    assert Path("report.old1.md").read_text() == "mine"
    assert Path("runs.old1.csv").read_text() == FILES["runs.csv"]


@pytest.mark.parametrize("has_cache", [True, False])
def test_the_librarys_writers_keep_what_they_did_not_write(has_cache, monkeypatch):
    if not has_cache:
        monkeypatch.setattr(keeping, "user_cache_path", lambda _: Path("thesis.tex").absolute())
    study = eda.Study(problems=["onemax:4"], algorithms=["cga"], seeds=1)
    with pytest.warns(UserWarning, match="is kept as") as said:
        for link in ("ab", "cd"):
            DependencyNetwork([link]).export("table.csv")
            study.run().report().save(".")
    assert len(said) == 2
    kept = {path.name.replace(".old1", ""): path.read_text() for path in Path().glob("*.old*")}
    assert kept == {name: FILES[name] for name in ("table.csv", "runs.csv")}


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = contents()
    monkeypatch.setattr(files.os, "fsync", interrupt)
    assert depnet("learn table.csv --out stock.csv") == 130
    assert contents() == before


def test_a_device_is_written_to():
    assert depnet(f"{SOLVE} --front {os.devnull} --report {os.devnull}") == 0


@pytest.mark.parametrize(
    ("typed", "is_copied"),
    [
        ("a,y\n3,1004\n4,998.0\n", False),
        ("a,y\n1,1004\n", False),
        ("a,y\n2,1001\n1,998.4\n", False),
        ("a,y\n1,1001\n1,1001\n", False),
        ("a,y\n3,running\n", False),
        ("a,y\n3,failed\n", False),
        ("a,y\n77,5\n", False),
        ("a,y,remark\n1,1001,cloudy\n", False),
        ("name,phone\nx,1\n", False),
        ("a,y\n2,998.40\n1,running\n5,\n", True),
        ("a;y\n2;998,4\n", True),
    ],
)
def test_suggest_replaces_a_round_only_when_all_that_was_typed_is_copied(typed, is_copied):
    Path("next.csv").write_text(typed)
    assert depnet(f"{SUGGEST} --out next.csv") == (0 if is_copied else 2)
    assert Path("next.old1.csv" if is_copied else "next.csv").read_text() == typed


def test_suggest_leaves_a_workbook_with_results_on_another_sheet(capsys):
    for _ in range(2):
        assert depnet(f"{SUGGEST} --out next.xlsx") == 0
    book = openpyxl.load_workbook("next.xlsx")
    book.create_sheet("results").append([3, 1004])
    book.save("next.xlsx")
    before = contents()
    assert depnet(f"{SUGGEST} --out next.xlsx") == 2
    assert "other sheets" in capsys.readouterr().err
    assert contents() == before
