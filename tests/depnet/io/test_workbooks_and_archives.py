import gzip
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

import depnet
from depnet.io.tables import limits, opening, read_table
from eda.cli import main

pytestmark = pytest.mark.filterwarnings("error")

XLS = Path(__file__).parents[2] / "fixtures" / "table.xls"
TEXT = """name,x,n,version,day,ok
None,1.234,1,3.1,2024-02-01,TRUE
?,2,0,3.10,2024-02-02,FALSE
b é,3.125,,3.9,,TRUE
"""
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT, encoding="utf-8")
    return read_table(tmp_path / "t.csv", labels="version")


def zipped(path, **members):
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def ods(path, *rows):
    """Cells as (type, value, repeats) or as text; a row may end in its own repeats."""

    def cell(given):
        if isinstance(given, str):
            return f'<t:table-cell o:value-type="string"><x:p>{given}</x:p></t:table-cell>'
        kind, value, repeats = given
        key = "value" if kind == "float" else f"{kind}-value"
        holds = f'o:value-type="{kind}" o:{key}="{value}"' if kind else ""
        return f'<t:table-cell {holds} t:number-columns-repeated="{repeats}"/>'

    spaces = {"o": "office", "t": "table", "x": "text"}.items()
    names = (f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in spaces)
    body = "".join(
        f'<t:table-row t:number-rows-repeated="{repeats}">{"".join(map(cell, cells))}</t:table-row>'
        for *cells, repeats in rows
    )
    content = f'<o:content {" ".join(names)}><t:table t:name="s">{body}</t:table></o:content>'
    return zipped(path, **{"content.xml": content})


def column_of(path, cells):
    book = Workbook()
    for cell in ["v", *cells]:
        book.active.append([cell, "w" if cell == "v" else 1])
    book.save(path)
    return read_table(path)["v"].tolist()


def test_xls_reads_like_its_text(expected):
    pd.testing.assert_frame_equal(read_table(XLS), expected)


def test_ods_reads_like_its_text(tmp_path, expected):
    def number(value):
        return "float", value, 1

    blank, true = ("", "", 1), ("boolean", "true", 1)
    path = ods(
        tmp_path / "t.ods",
        [*expected.columns, ("", "", 16000), 1],
        ["None", number(1.234), number(1), "3.1", ("date", "2024-02-01", 1), true, 1],
        ["?", number(2), number(0), "3.10", ("date", "2024-02-02", 1), ("boolean", "false", 1), 1],
        ["b<x:s/><x:span>é</x:span>", number(3.125), blank, "3.9", blank, true, 1],
        [("", "", 16384), 1_048_000],
    )
    pd.testing.assert_frame_equal(read_table(path), expected)


def test_repeats_in_ods_are_made_but_not_past_the_limits(tmp_path):
    frame = read_table(ods(tmp_path / "t.ods", ["a", "b", 1], [("float", 7, 2), 3]))
    assert frame.to_numpy().tolist() == [[7, 7]] * 3
    for row in [("float", 7, 10**9), 1], [("float", 7, 2), 10**9], [("float", 7, 9000), 10**6]:
        with pytest.raises(ValueError, match="above the limit"):
            read_table(ods(tmp_path / "t.ods", ["a", "b", 1], row))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["3.1", "3.10", "3.9"], ["3.1", "3.10", "3.9"]),
        ([3.1, "3.10", 3.9], ["3.1", "3.10", "3.9"]),
        (["3.9", "3.10", "3.11"], ["3.9", "3.10", "3.11"]),
        (["1.50", "2.25", 3], [1.5, 2.25, 3]),
        ([1.234, 1.5, 1.23], [1.234, 1.5, 1.23]),
        ([1.234, "none", "few"], ["1.234", "none", "few"]),
    ],
)
def test_text_in_a_sheet_is_a_number_only_if_nothing_is_lost(tmp_path, cells, values):
    assert column_of(tmp_path / "t.xlsx", cells) == values


def test_versions_in_text_are_reported(tmp_path, expected):
    with pytest.warns(UserWarning, match=r"'3.1' and '3.10'.*--labels 'version'"):
        assert read_table(tmp_path / "t.csv")["version"].nunique() == 2
    assert expected["version"].tolist() == ["3.1", "3.10", "3.9"]


@pytest.mark.parametrize("odd", ["New\xa0York", "New\u202fYork", "New York\u200b", "New Y\xadork"])
def test_what_cannot_be_seen_makes_no_new_label(tmp_path, odd):
    (tmp_path / "t.csv").write_text(f"{odd},n\nNew York,1\n{odd},2\n", encoding="utf-8")
    assert read_table(tmp_path / "t.csv")["New York"].tolist() == ["New York"] * 2


def test_labels_that_nearly_look_alike_are_reported(tmp_path):
    (tmp_path / "t.csv").write_text("city,n\nNew York,1\nNew  York,2\n")
    with pytest.warns(UserWarning, match="as different labels"):
        read_table(tmp_path / "t.csv")


def test_a_zip_of_one_table(tmp_path, expected):
    path, extras = tmp_path / "t.zip", {"__MACOSX/._t.csv": "x", "README.txt": "x"}
    for member in {"../up/t.csv": TEXT}, {"t.xls": XLS.read_bytes()}:
        frame = read_table(zipped(path, **member, **extras), labels="version")
        pd.testing.assert_frame_equal(frame, expected)
    with pytest.raises(ValueError, match=r"one table, but holds 'a.csv', 'b.csv'"):
        read_table(zipped(path, **{"a.csv": TEXT, "b.csv": TEXT}))
    with pytest.raises(ValueError, match="holds no file"):
        read_table(zipped(path))


def test_content_decides_over_the_name(tmp_path, expected):
    expected.to_excel(tmp_path / "t.xlsx", index=False)
    workbook = (tmp_path / "t.xlsx").read_bytes()
    for name, content in ("a.xls", workbook), ("a.csv", workbook), ("a.xls", TEXT.encode()):
        (tmp_path / name).write_bytes(content)
        pd.testing.assert_frame_equal(read_table(tmp_path / name, labels="version"), expected)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (PNG, "a PNG image"),
        (gzip.compress(PNG), "a PNG image"),
        (b"%PDF-1.4\n1 0 obj\n", "a PDF document"),
        (np.random.default_rng(0).bytes(5000), "a binary file"),
        (bytes(5000), "a binary file"),
        (b"<html><table><tr><td>1", "a web page"),
    ],
    ids=range(6),
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, kind):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"it is {kind}") as refusal:
        read_table(tmp_path / "t.csv")
    assert "encoding" not in str(refusal.value)


def test_databases_archives_and_pictures_are_no_networks_or_tables(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("create table t (x)")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.db", "a.db")
    for name, kind in ("a.db", "SQLite"), ("a.tar.gz", "tar archive"):
        with pytest.raises(ValueError, match=kind):
            read_table(tmp_path / name)
    (tmp_path / "net.json").write_bytes(PNG)
    with pytest.raises(ValueError, match="a PNG image"):
        depnet.load(tmp_path / "net.json")


@pytest.mark.parametrize("how", ["dictionary", "delta", "fixed"])
def test_parquet_is_measured_as_it_would_expand(tmp_path, monkeypatch, how):
    kind = pa.binary(1000) if how == "fixed" else pa.string()
    delta = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    table = pa.table({"a": pa.array(["x" * 1000] * 2000, kind)})
    pq.write_table(table, tmp_path / "t.parquet", **delta if how == "delta" else {})
    assert len(read_table(tmp_path / "t.parquet")) == 2000
    monkeypatch.setattr(limits, "MAX_PARQUET_BYTES", 1_000_000)
    with pytest.raises(ValueError, match="above the limit of 1,000,000 bytes"):
        read_table(tmp_path / "t.parquet")


def test_parquet_keeps_large_and_unsigned_integers_with_gaps(tmp_path):
    columns = {"u": pa.array([2**64 - 1, None], pa.uint64()), "i": [2**62 + 1, None]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    frame = read_table(tmp_path / "t.parquet")
    assert (frame["u"][0], frame["i"][0]) == (2**64 - 1, 2**62 + 1)
    assert frame.iloc[1].isna().all()


def test_a_table_too_wide_to_learn_from_is_refused_unread(tmp_path, capsys, monkeypatch):
    (tmp_path / "t.csv").write_text(("0," * 10_000 + "1\n") * 3)
    monkeypatch.setattr(opening, "Column", None)
    assert main(["learn", str(tmp_path / "t.csv")]) == 2
    assert "limit of 10,000 columns" in capsys.readouterr().err
