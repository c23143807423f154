"""Suggest, append and read again: the new rows fit the sheet as its owner keeps it."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

import eda
from eda.cli import main
from eda.sheets.guessing import guess_variables
from eda.sheets.new_rows import text_of
from eda.sheets.runs import read_runs

SPACE = """
catalyst = { type = "real", low = 0.5, high = 5.0 }
base_eq = { type = "real", low = 0.5, high = 5.0, step = 0.125 }
ligand = { type = "choice", choices = ["XPhos", "=Ph, dry", "é"] }
dry = { type = "bool" }
"""
SHEETS = {
    "another order": "ligand,dry,base_eq,catalyst,yield\nXPhos,true,1,2,40\né,false,2,1,50\n",
    "extra columns": "Screen 4\n\n,Run,Date,Dry,base_eq,,Ligand,catalyst,Yield,Notes\n"
    ",1,2024-02-01,Yes,1.00,,XPhos,2,40,\n,2,2024-02-02,Yes,2.50,,é,1,50,dark\n",
    "units": "\ufeffYield (%),Catalyst (%),Base eq,dry,ligand\n40%,2%,1 eq,1,é\n5%,1%,2 eq,0,é\n",
    "semicolons": "Run;yield;ligand;base_eq;catalyst;dry\n1;40,5;XPhos;1,5;2;no\n",
    "no mark yet": "yield;ligand;base_eq;catalyst;dry\n40;XPhos;1;2;no\n",
    "semicolons and points": "yield;ligand;base_eq;catalyst;dry\n40;XPhos;1.125;2;no\n",
    "tabs": "dry\tyield\tligand\tbase_eq\tcatalyst\nN\t40\tXPhos\t1,5\t2\n",
    "only a header": "Run;Yield (%);dry;ligand;base_eq;catalyst\n",
}


@pytest.fixture
def suggest(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text(SPACE)

    def run(options):
        assert main(f"suggest --space space.toml --maximize yield -n 6 {options}".split()) == 0
        return capsys.readouterr().out

    return run


def assert_pending(path, printed, **reading):
    space = eda.Space.read("space.toml")
    runs = eda.plan_round(space, path, 0, maximize="yield", **reading).runs
    assert runs.exact.all()
    assert runs.notes == []
    points = space.decode(runs.rows[runs.pending])
    assert points == [pytest.approx(each) for each in json.loads(printed)["suggestions"]]


@pytest.mark.parametrize("kind", SHEETS)
def test_rows_appended_to_a_text_file_are_the_suggestions(suggest, kind):
    Path("runs.csv").write_text(text := SHEETS[kind])
    printed = suggest("--data runs.csv --out next.csv --json")
    header, *rows = Path("next.csv").read_text().splitlines(keepends=True)
    assert header in text.splitlines(keepends=True)
    assert suggest("--data runs.csv").endswith("".join(rows))
    Path("runs.csv").write_text(text + "".join(rows))
    assert_pending("runs.csv", printed)
    form = {
        "extra columns": r",,,(Yes|No),\d\.\d{2,3},,.*",
        "units": r",[\d.]+%,[\d.]+ eq,[01],.*",
        "semicolons": r";;.*;[\d,]+;[\d,]+;(yes|no)",
    }
    assert all(re.fullmatch(form.get(kind, ".*"), row.strip()) for row in rows)


def test_rows_appended_to_a_workbook_are_the_suggestions(suggest):
    sheet = (book := Workbook()).active
    sheet.append(header := ["Run", "Yield (%)", "ligand", "dry", "Catalyst", "base_eq", "Notes"])
    sheet.append([1, 0.4, "XPhos", True, 0.025, 1.5, "dark"])
    for cell, code in {"B2": "0%", "E2": "0.0%", "F2": '0.0" eq"'}.items():
        sheet[cell].number_format = code
    book.save("runs.xlsx")
    printed = suggest("--data runs.xlsx --out next.xlsx --json")
    first, *rows = load_workbook("next.xlsx").active
    assert [cell.value for cell in first] == header
    for i, row in enumerate(rows, 3):
        assert (row[1].number_format, row[4].data_type, row[5].data_type) == ("0%", "n", "n")
        assert round(row[5].value, row[5].number_format.count("0") - 1) == row[5].value
        for cell in row:
            copy = sheet.cell(i, cell.column, cell.value)
            copy.number_format, copy.data_type = cell.number_format, cell.data_type
    book.save("runs.xlsx")
    assert_pending("runs.xlsx", printed)


def test_a_round_whose_results_were_copied_is_replaced(suggest):
    text = "Yield (%);ligand;base_eq;catalyst;dry;T (°C)\n40;é;1,5;2;no;\n"
    Path("runs.csv").write_text(text, "cp1252")
    suggest(options := "--data runs.csv --out next.csv --encoding cp1252")
    header, *rows = Path("next.csv").read_text("cp1252").splitlines(keepends=True)
    done = "".join(f"7{row}" for row in rows)
    Path("next.csv").write_text(header + done, "cp1252")
    Path("runs.csv").write_text(text + done, "cp1252")
    assert "7 done" in suggest(options)


def test_a_column_that_the_table_lacks_is_added_only_if_it_is_needed():
    def header(space, runs):
        plan = eda.plan_round(space, runs, 2, maximize="y")
        return list(plan.sheet())

    stock = eda.Candidates(pd.DataFrame({"name": [*"abc"], "mass": [1.5, 2.5, 4.0]}))
    assert header(stock, [{"y": 1, "Name": "a"}]) == ["y", "Name"]
    space = eda.Space({"mix": eda.Choice(["no", "yes"]), "rpm": eda.Int(1, 9, when={"mix": "yes"})})
    assert header(space, [{"y": 1, "mix": "no"}]) == ["y", "mix", "rpm"]


def test_a_variable_that_does_not_apply_is_blank():
    space = eda.Space({"mix": eda.Choice(["no", "yes"]), "rpm": eda.Int(1, 9, when={"mix": "yes"})})
    rows = space.encode([{"mix": "no"}, {"mix": "yes", "rpm": 3}])
    assert text_of(space, read_runs(space, None, ["y"]), rows, ",") == "mix,rpm,y\nno,,\nyes,3,\n"


def test_a_negative_number_with_a_decimal_comma_is_not_guarded_as_a_formula(tmp_path):
    (path := tmp_path / "runs.csv").write_text("y;t\n1;-0,5\n")
    space = eda.Space({"t": eda.Real(-2, 0)})
    rows = space.encode([{"t": -1.25}, {"t": -1.125}])
    assert text_of(space, read_runs(space, path, ["y"]), rows) == "y;t\n;-1,25\n;-1,1250\n"


@pytest.mark.parametrize(
    "cells",
    [
        pd.date_range("2024-02-01", periods=3).repeat(4),
        *(
            [form.format(d) for d in (11, 12, 13)] * 4
            for form in ("{}.02.2024", "2/{}/24", "{} Feb")
        ),
        [20240201, 20240202, 20240205] * 4,
        ["went dark after an hour", "ok", "ok", "some solid left", None, None] * 2,
        [3, 1, 2, 12, 11, 4, 5, 6, 10, 7, 9, 8],
        [101, 102, 103, 105, 106, 107, 108, 109, 110, 111, 112, 113],
        [f"AB-{i:03}" for i in range(12)],
        ["COMPLETE", "PRUNED"] * 6,
    ],
)
def test_dates_notes_and_run_numbers_are_no_settings_under_any_heading(cells):
    eq = [0.5, 1, 1.5, 2.5, 3, 4.5, 5, 2, 3.5, 1, 5, 2]
    found, left_out = guess_variables(pd.DataFrame({"x": cells, "eq": eq, "y": range(12)}), ["y"])
    assert list(left_out) == ["x"]
    assert str(found["eq"]) == "Real(0.5, 5.0, step=0.5)"
