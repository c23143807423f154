"""A cell means what it shows. The fixtures were saved by LibreOffice: see their `make.py`."""

import re
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
import xlsxwriter
from openpyxl import Workbook

from depnet import read_table

pytestmark = pytest.mark.filterwarnings("error")

SHEETS = Path(__file__).parents[2] / "fixtures" / "sheets"
AMOUNTS = [
    "fixed",
    "grouped",
    "scientific",
    "dollars",
    "euros",
    "debits",
    "accounting",
    "unit",
    "hours",
]
SHOWN = {
    **dict.fromkeys(AMOUNTS, (1234.5, -2.25, 0)),
    **dict.fromkeys(["percent", "percent sign"], (2.5, 7, -150)),
    **dict.fromkeys(
        ["iso", "american", "german", "long"], ("2024-02-01", "2024-02-13", "2023-12-31")
    ),
    "general": (1.234, 2, 1e-7),
    "thousands": (1200, 900, 0),
    "fraction": (1.5, 2.25, 3),
    "postcode": ("02134", "90210", "00007"),
    "words": ("yes", "no", "yes"),
    "text": ("007", "1E5", "+31 6"),
    "truth": ("TRUE", "FALSE", "TRUE"),
    "formula": (2, 0.3, 0),
    "worded formula": ("ab", "", "#DIV/0!"),
    "moment": ("2024-02-01 08:30:00", "2024-02-13 20:00:00", "2023-12-31 23:59:00"),
    "clock": ("08:30", "20:00", "23:59"),
    "noon": ("08:30:00", "20:00:00", "23:59:00"),
    "duration": ("36:00:00", "06:00:00", "12:00:00"),
}


def shown(path):
    return {name: tuple(column.fillna("")) for name, column in read_table(path).items()}


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "csv"])
def test_every_type_of_cell_and_number_format(kind):
    assert shown(SHEETS / f"formats.{kind}") == SHOWN


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_merged_cells_percentages_and_a_number_in_a_dates_format(kind):
    with pytest.warns(UserWarning, match="skipped 'Solvent screen', 'Conditions Results'"):
        assert shown(SHEETS / f"runs.{kind}") == {
            "solvent": ("THF",) * 3 + ("DMF",) * 3,
            "loading": (2.5, 5, 7.5) * 2,
            "yield": (12, 35, 88, 64, 20, 41),
            "logged": ("#FMT",) * 6 if kind == "ods" else tuple(range(20200102, 20200108)),
        }


def test_strict_open_xml(tmp_path):
    def strict(xml):
        xml = re.sub(
            r"schemas\.openxmlformats\.org/(spreadsheetml|officeDocument)/2006",
            r"purl.oclc.org/ooxml/\1",
            xml,
        )
        return xml.replace('t="n"><v>45323</v>', 't="d"><v>2024-02-01</v>')

    with ZipFile(SHEETS / "formats.xlsx") as usual, ZipFile(tmp_path / "t.xlsx", "w") as copy:
        for name in usual.namelist():
            copy.writestr(name, strict(usual.read(name).decode()))
        assert b't="d"' in copy.read("xl/worksheets/sheet1.xml")
    assert shown(tmp_path / "t.xlsx") == SHOWN


def test_the_zero_that_a_script_stores_for_a_formula_is_no_result(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "unknown", "given", "day"])
        for i in 1, 2:
            sheet.write_row(i, 0, [i - 1, f"=A{i + 1}+5"])
            sheet.write_formula(i, 2, f"=A{i + 1}*2", value=2 * i - 2)
            sheet.write(i, 3, pd.Timestamp(2024, 2, i), book.add_format({"num_format": 14}))
    with pytest.warns(UserWarning, match="first in row 2.*not calculated"):
        frame = read_table(tmp_path / "t.xlsx")
    assert frame["unknown"].isna().all()
    assert frame["given"].tolist() == [0, 2]
    assert frame["day"].tolist() == ["2024-02-01", "2024-02-02"]


@pytest.mark.parametrize(
    ("code", "values", "read"),
    [
        ("[<1]0%;0", [0.5, 35], (50, 35)),
        ('0.0,,"M"', [1_200_000, 900], (1_200_000, 900)),
        ('"Lot "0', [1, 2], (1, 2)),
        ("0;-0;;@", [0, 3], (0, 3)),
        ('0 "days"', [1, 2], (1, 2)),
        ("0.0", [0.123456, 2], (0.123456, 2)),
        ("h:mm AM/PM", [0.25, 0.75], ("06:00", "18:00")),
        ("h:mm", [0.25, 0.75], ("6:00", "18:00")),
        ("00000\\-0000", [12345678, 7], ("01234-5678", "00000-0007")),
        ("mm:ss", [90 / 86400, 0], ("00:01:30", "00:00:00")),
        ("[$-407]mmmm", [45323, 45324], ("2024-02-01", "2024-02-02")),
    ],
)
def test_custom_formats(tmp_path, code, values, read):
    book = Workbook()
    book.active.append(["v", "w"])
    for value in values:
        book.active.append([value, 1])
        book.active.cell(book.active.max_row, 1).number_format = code
    book.save(tmp_path / "t.xlsx")
    assert shown(tmp_path / "t.xlsx")["v"] == read
