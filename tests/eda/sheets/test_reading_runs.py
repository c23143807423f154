"""A table of runs, however it was kept, gives the runs that the clean one gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from random_spaces import random_case

import eda
from depnet.io.tables.numbers import quantity
from depnet.io.tables.writing import write_table
from eda.sheets.cells import Reading
from eda.sheets.guessing import guess_variables
from eda.sheets.runs import read_runs

SPACE = eda.Space(
    {
        "base": eda.Choice(["KOH", "Et3N", "None"]),
        "temperature": eda.Int(20, 120, step=10),
        "molarity": eda.Real(0.1, 2),
        "stirred": bool,
    }
)
HEADER = "base,temperature,molarity,stirred,yield\n"
CLEAN = HEADER + "KOH,60,0.5,True,45.5\nNone,80,1.25,False,failed\nEt3N,20,2,True,\n"


def read(tmp_path, text, space=SPACE, outcomes=("yield",), **options):
    (path := tmp_path / "runs.csv").write_text(text, newline="")
    return read_runs(space, path, outcomes, Reading(**options))


def assert_is_clean(runs):
    assert [tuple(x.values()) for x in SPACE.decode(runs.rows)] == [
        ("KOH", 60, 0.5, True),
        ("None", 80, 1.25, False),
        ("Et3N", 20, 2.0, True),
    ]
    np.testing.assert_equal(runs.values.ravel(), [45.5, np.nan, np.nan])
    assert runs.failed.tolist() == [False, True, False]
    assert runs.pending.tolist() == [False, False, True]
    assert runs.exact.all()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "\ufeffYield\nScreen 4, by day\n\n" + CLEAN.replace("True,\n", "True\n") + ",,,,\n# done\n",
        CLEAN.replace("None,", HEADER + "None,"),
        CLEAN.replace("KOH,60,0.5", "KOH.,6.0×10¹,０．５").replace("1.25", "125 x 10^-2"),
        "status," + HEADER + "ok,KOH,60,0.5,1,45.5\nFailed,None,80,1.25,0,\nqueued,Et3N,20,2,1,\n",
        "Run,Base , Temperature (°C),Stirred?,MOLARITY,Notes,Yield [%]\n"
        '#1,koh,60 °C,yes,0.5,"cloudy, then clear",45.5%\n'
        "#2,none,80.0,no,1.25,,FAILED\n#3,Et₃N,20,Y,2,,tbd\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    runs = read(tmp_path, text)
    assert_is_clean(runs)
    assert not runs.notes


@pytest.mark.parametrize("name", ["runs.xlsx", "runs.parquet", "runs.tsv", None])
def test_what_pandas_made_of_it(tmp_path, name):
    (tmp_path / "a.csv").write_text(CLEAN)
    frame = pd.read_csv(tmp_path / "a.csv").astype({"molarity": "float32"})
    if name:
        write_table(frame, tmp_path / name)
    assert_is_clean(read_runs(SPACE, tmp_path / name if name else frame, ["yield"]))


@pytest.mark.parametrize("text", ["", "\n", HEADER, HEADER + ",,,,\n", "base\n"])
def test_an_empty_file_has_no_runs(tmp_path, text):
    assert read(tmp_path, text).rows.shape == (0, 4)


def test_every_row_that_is_changed_or_left_out_is_named(tmp_path):
    lines = ["KOH,63,1,y,1", "KOH,130,1,y,2", "KOH,900,1,y,3", "KOh2,60,1,y,4", "KOH,60,1,y,tar"]
    runs = read(tmp_path, HEADER + "\n".join([*lines, "KOH,70,1,y,<5", ",,,,3.1"]))
    assert [x["temperature"] for x in SPACE.decode(runs.rows)] == [60, 120, 60, 70]
    assert runs.exact.tolist() == [False, False, True, True]
    assert runs.results[2:4, 0].tolist() == [3, 4]
    for start, word in [
        ("Rows 2, 3:", "nearest"),
        ("Row 4:", "900 is far outside"),
        ("Row 5:", "is it 'KOH'?"),
        ("Row 6:", "taken as failed"),
        ("Row 7:", "rough"),
        ("Row 8:", "no settings"),
    ]:
        assert any(note.startswith(start) and word in note for note in runs.notes), start


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "KOH,60,0,5,y,45\n", "line 2 has 6 cells"),
        (HEADER + 'KOH,60,1,y,"1,234"\n', "decimal mark or a thousands"),
        (HEADER + "KOH,60 C,1,y,1\nKOH,100 F,1,y,1\n", "use one unit"),
        (HEADER + "KOH,60,1,y,45%\nKOH,70,1,y,0.5\n", "may be a fraction"),
        (CLEAN.replace("yield", "yeld"), "Did you mean 'yeld'"),
        ("base,temperature,molarity,stirred,yield (NMR),yield (GC)\nKOH,60,1,y,,2", "both be"),
        (HEADER + "NaH,60,1,y,1\n", "no row of the table is a point"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "number"),
    {
        "1 234,5": 1234.5,
        "1,234.5": 1234.5,
        "−0,25": -0.25,
        "1.5E-3": 0.0015,
        "12.1 ± 0.3": 12.1,
        "71 (impure)": 71,
        "$4.50": 4.5,
        "70-80": None,
        "71, 73": None,
        "2024-03-01": None,
        "1:30": None,
        "2.5×10⁻³": 0.0025,
        "1½": None,
        "10²": None,
    }.items(),
)
def test_numbers_as_typed(text, number):
    assert getattr(quantity(text, None), "number", None) == number


@pytest.mark.parametrize("seed", range(30))
def test_any_space_reads_its_own_points_back(tmp_path, seed):
    space = random_case(seed).space
    rows = space.sample(12, np.random.default_rng(seed))
    write_table(space.frame(rows).assign(result=1.0), path := tmp_path / "runs.csv")
    runs = read_runs(space, path, ["result"])
    np.testing.assert_allclose(runs.rows, rows, atol=1e-12)
    assert runs.exact.all()


def test_a_space_is_guessed_from_the_columns_that_look_like_settings():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Run": range(40),
            "base": rng.choice(["KOH", "KOH", "koh", "Et3N"], 40),
            "heat": rng.choice([60, 80, 110], 40),
            "rate": np.geomspace(1e-4, 1, 40),
            "size": rng.permutation(40) * 8,
            "dry": rng.choice(["yes", "No"], 40),
            "flask": "A",
            "seen": ["tar", *[None] * 39],
            "yield": rng.random(40),
        }
    )
    found, left_out = guess_variables(table, ["yield"])
    space = eda.Space(found)
    assert list(left_out) == ["Run", "flask", "seen"]
    assert list(map(str, space.variables)) == [
        "Choice(['Et3N', 'KOH'])",
        "Levels([60, 80, 110])",
        "Real(0.0001, 1.0, log=True)",
        "Int(0, 312, step=8)",
        "Choice([False, True])",
    ]
    assert read_runs(space, table, ["yield"]).exact.sum() == 40


def test_the_wrong_sheet_of_a_workbook_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"reagent": list("abc"), "price": [1, 2, 3]}).to_excel(
            book, sheet_name="Stock"
        )
        pd.read_csv(tmp_path / "a.csv").to_excel(book, sheet_name="Runs")
    with pytest.raises(ValueError, match=r"the table has no column 'base'.*sheet 'Stock'.*Runs"):
        read_runs(SPACE, path, ["yield"])
    assert_is_clean(read_runs(SPACE, path, ["yield"], Reading(sheet="Runs")))


SCREEN = eda.Space({"solvent": eda.Choice(["THF", "DMF", "none"]), "loading": eda.Real(0, 10)})
SHEETS = Path(__file__).parents[2] / "fixtures" / "sheets"
LOAD = eda.Space({"load": eda.Int(0, 9)})


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_gives_the_runs_that_it_shows(kind):
    runs = read_runs(SCREEN, SHEETS / f"runs.{kind}", ["yield"])
    points = [tuple(x.values()) for x in SCREEN.decode(runs.rows)]
    assert points == [(solvent, x) for solvent in ("THF", "DMF") for x in (2.5, 5, 7.5)]
    assert runs.values.ravel().tolist() == [12, 35, 88, 64, 20, 41]
    assert not runs.notes


def test_thousands_are_read_or_refused(tmp_path):
    assert read(tmp_path, "load,yield\n1,1.2k\n2,900\n", LOAD).values.ravel().tolist() == [
        1200,
        900,
    ]
    for cell in "1.2K", "1.2M", "1.2 million":
        with pytest.raises(ValueError, match="another scale"):
            read(tmp_path, f"load,yield\n1,{cell}\n2,900\n", LOAD)


def test_a_remark_on_a_result_is_heeded_or_shown(tmp_path):
    rows = '1,"85 (wrong vial, discard)"\n2,70 (impure)\n3,60 ± 2\n4,90 (pump failed)\n'
    runs = read(tmp_path, "load,yield\n" + rows, LOAD)
    np.testing.assert_equal(runs.results.ravel(), [np.nan, 70, 60, np.nan])
    assert runs.failed.tolist() == [False, False, True]
    assert sorted(note[:6] for note in runs.notes) == ["Row 2:", "Row 3:"]


@pytest.mark.parametrize(
    ("column", "good", "bad", "state"),
    [
        ("state", "COMPLETE", "PRUNED", "failed"),
        ("state", "COMPLETE", "TrialState.FAIL", "failed"),
        ("state", "COMPLETE", "RUNNING", "pending"),
        ("Run status", "no errors", "failed", "failed"),
        ("violation", 0, 0.3, "failed"),
        ("feasible", True, False, "failed"),
        ("error", 0.2, "ValueError: no", "failed"),
    ],
)
def test_a_number_beside_a_bad_status_is_no_result(column, good, bad, state):
    table = pd.DataFrame({"params_load": [1, 2], "seconds": [5, 0.4], column: [good, bad]})
    runs = read_runs(LOAD, table, ["seconds"])
    np.testing.assert_equal(runs.results.ravel(), [5, np.nan])
    assert getattr(runs, state).tolist() == [False, True]
    assert runs.notes[0].startswith("Row 1: marked as")


def test_a_run_with_some_results_hands_them_on(tmp_path):
    text = "load,yield,purity\n1,0,n/a\n2,50,98\n3,,\n"
    runs = read(tmp_path, text, LOAD, ["yield", "purity"])
    np.testing.assert_equal(runs.values, [[0, np.nan], [50, 98], [np.nan, np.nan]])
    assert runs.pending.tolist() == [False, False, True]


def test_a_summary_row_is_no_choice_of_a_guessed_space():
    table = pd.DataFrame({"ligand": [*"ABAB", "Average"], "yield": [1, 2, 3, 4, 2.5]})
    space = eda.Space(guess_variables(table, ["yield"])[0])
    assert str(space.variables[0]) == "Choice(['A', 'B'])"
    assert len(read_runs(space, table, ["yield"]).rows) == 4


def test_a_yield_of_zero_is_learned_from_runs_with_no_purity():
    space = eda.Space({"heat": eda.Int(0, 100)})
    dead = [{"heat": x, "yield": 0, "purity": "n/a"} for x in range(70, 101, 6)]
    fine = [{"heat": x, "yield": 20 + x, "purity": 99 - x / 20} for x in range(0, 61, 6)]
    plan = eda.plan_round(space, fine + dead, 3, maximize=["yield", "purity"])
    assert (plan.counts["done"], plan.counts["pending"]) == (17, 0)
    assert plan.points["heat"].max() < 70
    assert all(leader.values["yield"] > 0 for leader in plan.best)
