import argparse
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from depnet.io.tables import limits, read_table
from eda.cli.options import add_table_options, table_from

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [["name", "x", "n"], ["None", 1.234, 1], ["?", 2.0, 0], ["b", 3.125, None]]
TEXT = "name,x,n\nNone,1.234,1\n?,2,0\nb,3.125,\n"


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT)
    return read_table(tmp_path / "t.csv")


def workbook(folder, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def test_a_sheet_reads_like_its_text(tmp_path, expected):
    path = workbook(tmp_path, cover=[["Read me"]], data=ROWS)
    pd.testing.assert_frame_equal(read_table(path), expected)
    pd.testing.assert_frame_equal(read_table(path, decimal=","), expected)


def test_a_sheet_with_a_title_and_margins(tmp_path, expected):
    path = workbook(tmp_path, data=[[], [None, "Survey"], [], *([None, *row] for row in ROWS)])
    with pytest.warns(UserWarning, match="skipped 'Survey'"):
        pd.testing.assert_frame_equal(read_table(path), expected)


def test_dates_truth_values_and_numbers_typed_as_text(tmp_path):
    rows = [["d", "t", "x"], [datetime(2024, 2, 1), True, "0,5"]]
    frame = read_table(workbook(tmp_path, data=rows))
    assert frame.iloc[0].tolist() == ["2024-02-01", "TRUE", 0.5]


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path, one=ROWS, two=[["a", "b"], [1, 2]])
    with pytest.warns(UserWarning, match="--sheet 'two'"):
        assert list(read_table(path)) == ROWS[0]
    for sheet in "two", 2, "2":
        assert list(read_table(path, sheet=sheet)) == ["a", "b"]
    with pytest.raises(ValueError, match=r"no sheet 'three'.*'one', 'two'"):
        read_table(path, sheet="three")


def test_parquet_reads_like_its_text(tmp_path, expected):
    columns = {name: values for name, *values in zip(*ROWS, strict=True)}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet"), expected)
    assert read_table(tmp_path / "t.parquet", missing="0").n.isna().tolist() == [False, True, True]


def test_parquet_keeps_a_named_index_and_refuses_lists(tmp_path):
    path = tmp_path / "t.parquet"
    pd.DataFrame({"id": ["x", "y"], "a": [1, 2]}).set_index("id").to_parquet(path)
    assert list(read_table(path)) == ["id", "a"]
    pd.DataFrame({"a": [[1], [2]]}).to_parquet(path)
    with pytest.raises(ValueError, match="column 'a' holds list"):
        read_table(path)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_missing_damaged_and_oversized_files(tmp_path, expected, monkeypatch, name):
    path = tmp_path / name
    with pytest.raises(FileNotFoundError):
        read_table(path)
    expected.to_excel(path) if name == "t.xlsx" else expected.to_parquet(path)
    for limit in "MAX_PARQUET_BYTES" if "parquet" in name else "MAX_BYTES", "MAX_CELLS":
        with monkeypatch.context() as patch, pytest.raises(ValueError, match="limit of 5 "):
            patch.setattr(limits, limit, 5)
            read_table(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="damaged"):
        read_table(path)


def test_flags_reach_the_reader(tmp_path):
    (tmp_path / "t.txt").write_bytes("title\né:1,234\n-:x\n".encode("cp1252"))
    parser = argparse.ArgumentParser()
    add_table_options(parser)
    flags = "--no-header --separator : --decimal , --missing - --missing x --skip-rows 1"
    args = parser.parse_args([*flags.split(), "--encoding", "cp1252"])
    frame = table_from(args, tmp_path / "t.txt")
    assert frame.iloc[0].tolist() == ["é", 1.234]
    assert frame.iloc[1].isna().all()


def test_a_formula_that_was_never_calculated_is_reported(tmp_path):
    path = workbook(tmp_path, data=[["a", "b"], [1, 2], [2, "=A3*2"], [3, 6]])
    with pytest.warns(UserWarning, match="formulas with no saved value"):
        assert read_table(path)["b"].isna().tolist() == [False, True, False]
