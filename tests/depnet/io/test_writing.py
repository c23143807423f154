import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

import eda
from depnet import read_table
from depnet.io.tables.writing import csv_text, write_table
from eda.cli import main

TEXTS = [
    "=SUM(1)",
    "+",
    "-1 to 2",
    "@a",
    "'=b",
    "a\n=SUM(1)",
    "a;=1",
    'say "x"',
    "é\x1b",
    "_x0041_",
]


@given(st.lists(st.text("a=+-@'\",; \t\r\n\x0b\x1b\u2028", min_size=1), min_size=1))
def test_any_text_stays_one_cell_and_runs_nothing(texts):
    text = csv_text(pd.DataFrame({texts[0]: texts}, dtype=object))
    rows = list(csv.reader(io.StringIO(text, newline="")))
    for (cell,), given_text in zip(rows, [texts[0], *texts], strict=True):
        assert cell in (given_text, f"'{given_text}")
        assert not re.match(r"\s*[=+\-@]", cell)


def test_numbers_and_gaps():
    columns = {
        "narrow": np.float32([0.1, np.nan]),
        "whole": pd.array([-(2**62) - 1, None], "Int64"),
        "mixed": pd.Series([-1.5, True], dtype=object),
        "day": pd.to_datetime(["2024-02-01 08:00", None]),
    }
    lines = csv_text(pd.DataFrame(columns)).splitlines()
    assert lines[1:] == [f"0.1,{-(2**62) - 1},-1.5,2024-02-01 08:00:00", ",,True,"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.xlsx", "t.parquet"])
def test_what_is_written_reads_back(tmp_path, name):
    frame = pd.DataFrame({"=text": TEXTS, "x": np.linspace(-1, 1.25, len(TEXTS))})
    write_table(frame, tmp_path / name)
    assert read_table(tmp_path / name).to_dict("list") == frame.to_dict("list")
    if name == "t.xlsx":
        assert {cell.data_type for cell in load_workbook(tmp_path / name).active["A"]} == {"s"}


def test_a_format_that_is_not_written_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"written as \.csv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.ods")


def test_a_carriage_return_in_a_choice_stays_in_its_row(tmp_path):
    journal, out = tmp_path / "run.db", tmp_path / "run.csv"
    space = eda.Space({"c": eda.Choice(["a\r=SUM(1)", "=2"])})
    eda.minimize(lambda x: len(x["c"]), space, budget=2, seed=0, checkpoint=journal)
    assert main(["journal", str(journal), "--out", str(out)]) == 0
    with out.open(newline="") as file:
        assert sorted(row["c"] for row in csv.DictReader(file)) == ["'=2", "a\r=SUM(1)"]
