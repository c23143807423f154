"""`depnet impute` changes the gaps of a file, and nothing else in it."""

import csv
from datetime import datetime, time
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
import xlsxwriter
from openpyxl import load_workbook

from depnet.io.tables import Reading, read_table, table_and_frame
from depnet.io.tables.filling import Filling
from eda.cli import main

SHEETS = Path(__file__).parents[2] / "fixtures" / "sheets"
HEADER = "phone,version,well,country,day,share\n"
ROWS = "+31610000000,1.10,1E5,NA,13/02/2024,45%\n+31620000000,1.1,2E3,DE,01/02/2024,7.5%\n" * 15
GAPS = "+31610000000,1.10,1E5,,?,NA\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def filled(source, out, values, **options):
    table, frame = table_and_frame(source, Reading(**options))
    Filling(table, frame, frame.fillna(values)).write(Path(out))


@pytest.mark.parametrize("out", ["out.csv", "out.tsv", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("draws", [[], ["--draws", "1", "--seed", "0"]])
def test_text_comes_out_as_it_went_in_and_a_code_is_no_gap(out, draws, capsys):
    Path("t.csv").write_text(HEADER + ROWS + GAPS)
    assert main(["impute", "t.csv", "--out", out, *draws]) == 0
    read = {"xlsx": pd.read_excel, "csv": pd.read_csv, "tsv": pd.read_table}.get(out[4:])
    frame = read(out, dtype=str, keep_default_na=False) if read else pd.read_parquet(out)
    rows = list(csv.reader(ROWS.splitlines()))
    *known, last = frame.iloc[:, -6:].to_numpy().tolist()
    assert known == rows and last[:3] == rows[0][:3]
    assert frame.columns[0] == "imputation" if draws else last == rows[0]
    said = capsys.readouterr().err
    for line in (
        "country: filled 1 of 1 gap (1 empty)",
        "(1 '?')",
        "share: filled 1 of 1 gap (1 'NA')",
    ):
        assert line in said


@pytest.mark.filterwarnings("ignore:.*skipped")
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('\ufeffTitle\r\n\r\n"a";b;c\r\n"x;\r\ny";{};é\r\n# note\r\n z ;1,50 €;{}\r\n', "utf-8"),
        ("a,b,c\nx,{},é\ny,$4,{}", "cp1252"),
        ('a  b\tc\n "x y"  {}\té\nz 1.5 {}\n', "utf-16"),
    ],
)
def test_only_the_gaps_of_a_text_file_change(text, encoding):
    Path("t.txt").write_bytes(text.format("?", "NA").encode(encoding))
    filled("t.txt", "out.txt", {"b": 2.5 if "$" not in text else 2, "c": "é"}, encoding=encoding)
    number = "2,50 €" if ";" in text else "$2" if "$" in text else "2.5"
    assert Path("out.txt").read_bytes() == text.format(number, "é").encode(encoding)


def test_a_workbook_keeps_its_types_formulas_and_other_sheets(capsys):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet, codes = book.add_worksheet("data"), ["General", "dd.mm.yy", "hh:mm", "General", "0%"]
        sheet.write_row(0, 0, ["group", "day", "at", "ok", "share", "twice"])
        kinds = [
            ["a", datetime(2024, 2, 1), time(8, 30), True, 0.45],
            ["b", datetime(2024, 3, 5), time(9), False, 0.07],
        ]
        for i in range(1, 32):
            for j, value in enumerate(kinds[i % 2][: 1 if i == 31 else None]):
                sheet.write(i, j, value, book.add_format({"num_format": codes[j]}))
            sheet.write_formula(i, 5, f"=E{i + 1}*2", value=2 * kinds[i % 2][4] if i < 31 else "")
        book.add_worksheet("notes").write(0, 0, "kept")
    assert main(["impute", "t.xlsx", "--out", "out.xlsx"]) == 0
    assert "results of formulas: 'twice'" in capsys.readouterr().err
    before, after = (list(load_workbook(name)["data"].values) for name in ("t.xlsx", "out.xlsx"))
    assert after == [*before[:-1], (*kinds[1], "=E32*2")]
    assert read_table("out.xlsx")["twice"][0] == 0.14
    with ZipFile("t.xlsx") as old, ZipFile("out.xlsx") as new:
        changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml"]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "csv"])
@pytest.mark.parametrize("out", ["out.xlsx", "out.csv"])
def test_every_kind_of_cell_survives_a_change_of_format(kind, out):
    source = SHEETS / f"formats.{kind}"
    filled(source, out, {})
    pd.testing.assert_frame_equal(read_table(out), read_table(source))
    if kind != "csv" and out == "out.xlsx":
        row = dict(zip(*list(load_workbook(out).active.values)[:2], strict=True))
        assert (row["german"], row["percent"]) == (datetime(2024, 2, 1), 0.025)
