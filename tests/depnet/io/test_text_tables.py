import bz2
import csv
import gzip
import io
import lzma
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depnet.io.files import write_text
from depnet.io.tables import limits, read_table

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "name,age,height\nAnn,31,1.62\nBo Li,,1.8\nCy,-3,1234.5\n"
PEOPLE = {"name": ["Ann", "Bo Li", "Cy"], "age": [31, None, -3], "height": [1.62, 1.8, 1234.5]}


def plain(frame):
    return {name: [None if pd.isna(v) else v for v in column] for name, column in frame.items()}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="t.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\n\n", ",\n", "\n,,\n", " \n \n"]),
        *(CLEAN.replace(",", separator) for separator in ["\t", ";", "|", ", ", " , "]),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("-", "−"),
        CLEAN.replace("31", "31.0"),
        CLEAN.replace("height", "height,"),
        CLEAN.replace("\n", ",\n").replace("height,", "height"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "# exported\n" + CLEAN + "# end\n",
        'name  age\theight\n Ann 31 1.62\n"Bo Li"   ? 1.8 \nCy -3 1234.5\n',
    ],
)
def test_ways_of_saving_give_the_same_table(read, text):
    frame = read(text)
    assert plain(frame) == PEOPLE
    assert [frame.age.dtype, frame.height.dtype] == ["Int64", "float64"]


@pytest.mark.parametrize(
    "title", ["Survey\n", "Survey,,\n,,\n", "Our survey, 2024\n", "Survey\nExported,today\n\n"]
)
def test_a_title_is_skipped_and_reported(read, title):
    with pytest.warns(UserWarning, match="skipped .*urvey"):
        assert plain(read(title + CLEAN)) == PEOPLE
    assert plain(read(title + CLEAN, skip_rows=title.count("\n"))) == PEOPLE


@pytest.mark.parametrize("suffix, pack", [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(read, suffix, pack):
    packed = pack.compress(CLEAN.encode())
    assert plain(read(packed, f"t.csv.{suffix}")) == PEOPLE
    assert plain(read(packed)) == plain(read(CLEAN, f"t.csv.{suffix}")) == PEOPLE
    for damaged in packed[:-9], packed[:12] + bytes(9) + packed[21:]:
        with pytest.raises(ValueError, match="damaged"):
            read(damaged, f"t.csv.{suffix}")


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a,b\n0,0\n1,1\n,1\n1,0\n", {"a": [0, 1, None, 1], "b": [0, 1, 1, 0]}),
        (
            "a,b\nNone,true\nnull,FALSE\nnan,?\n",
            {"a": ["None", "null", "nan"], "b": ["true", "FALSE", None]},
        ),
        ("a,b\nNA,N/A\nNaN,x\n", {"a": [None, None], "b": [None, "x"]}),
        ("zip,n\n02134,1\n2134,+2\n", {"zip": ["02134", "2134"], "n": [1, 2]}),
        ("id,n\n9007199254740993,1\n,1\n", {"id": [9007199254740993, None], "n": [1, 1]}),
        ("id\n12345678901234567890123\n1\n", {"id": ["12345678901234567890123", "1"]}),
        ("x\n1e-3\nnan\n-inf\n", {"x": [0.001, None, -np.inf]}),
        ("city\nNew York\nSan Jose\n", {"city": ["New York", "San Jose"]}),
        ("home town\nRome\nParis\n", {"home town": ["Rome", "Paris"]}),
        ("a\ncafe\u0301\ncaf\xe9\n", {"a": ["café", "café"]}),
        ('"a,b",c\n"x\ny","5"" disk"\n', {"a,b": ["x\ny"], "c": ['5" disk']}),
        (",a\n0,x\n1,y\n", {"Unnamed: 0": [0, 1], "a": ["x", "y"]}),
        ("0,1\n1,?\n", {0: [0, 1], 1: [1, None]}),
        ("?,1\n1,0\n", {0: [None, 1], 1: [1, 0]}),
        ("1,5;2\n2,5;3\n", {0: [1.5, 2.5], 1: [2, 3]}),
        ("p 0.5 x\nq 0.2 x\n", {0: ["p", "q"], 1: [0.5, 0.2], 2: ["x", "x"]}),
        ("id,2020\n1,5\n2,6\n", {"id": [1, 2], "2020": [5, 6]}),
        ("a;b\n1.234;0,5\n2.000;1\n", {"a": [1234, 2000], "b": [0.5, 1]}),
        ("a;b\n1.234;0.5\n2.000;1\n", {"a": [1.234, 2], "b": [0.5, 1]}),
        ("a,b\n1,2\na,b\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\nCHF 5,-2 1/4\n-CHF 2,1\n", {"a": [5, -2], "b": [-2.25, 1]}),
        (
            "a,b\n1 Mar 2024,3.5-\n13 Feb 2024,2\n",
            {"a": ["2024-03-01", "2024-02-13"], "b": [-3.5, 2]},
        ),
        ("full name\nAnn Lee\nBo Li\n", {"full name": ["Ann Lee", "Bo Li"]}),
        ("sample id\nLot 1\nLot 2\n", {"sample id": ["Lot 1", "Lot 2"]}),
        ("n\n9007199254740993\n5.0\n9007199254740992\n", {"n": [2**53 + 1, 5, 2**53]}),
        ("n\n9007199254740993\n5.5\n", {"n": ["9007199254740993", "5.5"]}),
        ("n\n1e300\n5\n", {"n": [1e300, 5]}),
        ("a,b\n12,1.2k\n88%,900\n", {"a": [12, 88], "b": [1200, 900]}),
        (
            "a,b,c\n5 g,1A,5 g\n7 g,2A,7 mg\n",
            {"a": [5, 7], "b": ["1A", "2A"], "c": ["5 g", "7 mg"]},
        ),
        ("a,b\n01/02/2024,1\n03/02/2024,2\n", {"a": ["01/02/2024", "03/02/2024"], "b": [1, 2]}),
        ("a,b,c\n1,2,\n3,4,\n", {"a": [1, 3], "b": [2, 4], "c": [None, None]}),
    ],
)
def test_small_tables(read, text, expected):
    assert plain(read(text)) == expected


@pytest.mark.parametrize(
    "text, note, columns",
    [
        ("land,2019,2020\nPeru,5,7\nChad,6,8\n", "--no-header", ["land", "2019", "2020"]),
        ("x,y\nx,z\nw,y\n", "--no-header", ["x", "y"]),
        ("0,1,2\n1,0,1\n", "--header", [0, 1, 2]),
        ("a,a,a.1\n1,2,3\n", "repeats 'a'", ["a", "a.2", "a.1"]),
        ("a\n0\n1\n0\n1\nlow\n", "--missing 'low'", ["a"]),
        ("a;b\n0.5;x\n0,5;y\n", "decimal mark", ["a", "b"]),
        ("a\nYes\nyes\nno\n", "'Yes', 'yes'", ["a"]),
        ("a,b\nx,1\ny,2\nTotal,3\n", "'Total'", ["a", "b"]),
    ],
)
def test_doubts_are_reported(read, text, note, columns):
    with pytest.warns(UserWarning, match=note):
        assert list(read(text)) == columns


@pytest.mark.parametrize("word", ["n/a", "n.a.", "NULL", "#DIV/0!", "#N/A", "#NAME?", "Err:502"])
def test_a_word_for_no_value_is_a_gap_among_numbers_and_a_label_among_labels(read, word):
    with pytest.warns(UserWarning, match="read as no value"):
        frame = read(f"dose,kind\n1.5,x\n{word},{word}\n2.5,y\n")
    assert frame["dose"].fillna(-1).tolist() == [1.5, -1, 2.5]
    assert frame["kind"].tolist() == ["x", word, "y"]


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "no table"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "line 4 has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "line 1 has 2 cells.*--skip-rows 1"),
        ("a,b\nx,y,z\nu,v,w\n", "line 1 has 2 cells"),
        ("x\n1,5\n2,5\n", "--separator"),
        ('a,b\n1,"x\n2,y\n', "line 2 is never closed"),
        ("a\tb\n1,234\t1\n2,500\t2\n", "column 'a': '1,234'.*--decimal"),
        ("a\ncafé\n".encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
    ],
)
def test_refusals_name_the_file_and_cause(read, content, cause):
    with pytest.raises(ValueError, match=rf"t\.csv: .*{cause}"):
        read(content)


def test_options(read):
    assert plain(read("1,2\n3,4\n", header=True)) == {"1": [3], "2": [4]}
    assert plain(read("a,b\nc,d\n", header=False)) == {0: ["a", "c"], 1: ["b", "d"]}
    assert plain(read("x\n1,5\n2,5\n", separator=";")) == {"x": [1.5, 2.5]}
    assert plain(read("a\tb\n1,234\t1\n", separator="tab", decimal=".")) == {"a": [1234], "b": [1]}
    assert plain(read("a,b\nNA,-9\n,1\n", missing=-9)) == {"a": ["NA", None], "b": [None, 1]}
    assert plain(read(CLEAN.encode("utf-16"), encoding="utf-16")) == PEOPLE


@pytest.mark.parametrize(
    "name, value",
    [
        ("header", 0),
        ("separator", "ab"),
        ("decimal", ";"),
        ("skip_rows", -1),
        ("encoding", "x"),
        ("sheet", 1),
    ],
)
def test_bad_options(read, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        read(CLEAN, **{name: value})


@pytest.mark.parametrize("limit", ["BYTES", "LINE_CHARACTERS", "ROWS", "COLUMNS", "CELLS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 50)
    packed = gzip.compress((b"0," * 60 + b"1\n") * 60)
    with pytest.raises(ValueError, match="limit of 50 "):
        read(packed, "t.csv.gz")


def test_long_tables_agree_with_pandas_as_their_cells_change_in_kind(read):
    rows = np.random.default_rng(0).integers(2, size=(10_000, 30)).astype(str).astype(object)
    rows[2500, 3], rows[2600, 4], rows[8500, 5] = "", "2.5", '"17"'
    lines = [",".join(row) for row in rows]
    lines.insert(4500, "")
    text = "\n".join(lines) + "\n"
    expected = pd.read_csv(io.StringIO(text), header=None)
    np.testing.assert_array_equal(read(text).astype(float), expected)
    for line in 6500, 9900:
        with pytest.raises(ValueError, match=f"line {line} has 2 cells"):
            read("\n".join([*lines[: line - 1], "1,0", *lines[line:]]))


def test_a_row_of_units_is_no_data_but_a_row_of_failures_is(read):
    rows = "x,1,2\ny,3,4\nz,5,6\n"
    with pytest.warns(UserWarning, match="skipped the units"):
        assert plain(read("a,b,c\n,°C,mg\n" + rows))["b"] == [1, 3, 5]
    assert len(read("a,b,c\nw,failed,failed\n" + rows)) == 4


def test_integers_do_not_overflow_in_a_large_table(read):
    frame = read("a,b,c,d,e,f,g,h,i,j\n" + ("100," * 9 + "100\n") * 1_000_001)
    assert (frame["a"] * frame["j"]).max() == 10_000


def test_a_last_row_is_a_summary_only_if_its_numbers_say_so(read):
    with pytest.warns(UserWarning, match="left out 'Total', 'Average'"):
        assert plain(read("a,b\nx,1\ny,2\nTotal,3\nAverage,1.5\n"))["b"] == [1, 2]
    with pytest.warns(UserWarning, match="'Max', is read as data"):
        assert plain(read("a,b\nAnn,31\nBo,25\nMax,40\n"))["b"] == [31, 25, 40]


LABELS = st.text("xyé ,;:\"'|\t", max_size=5).map(lambda middle: f"v{middle}w")
ROWS = st.tuples(LABELS, st.none() | st.integers(-(2**62), 2**62), st.floats(-0.99, 0.99))


@settings(max_examples=100)
@given(st.lists(ROWS, min_size=1, max_size=8), st.sampled_from(",;\t|"), st.sampled_from(".,"))
def test_what_csv_writes_reads_back(read, rows, separator, decimal):
    file = io.StringIO()
    written = [(label, whole, repr(real).replace(".", decimal)) for label, whole, real in rows]
    csv.writer(file, delimiter=separator).writerows([("a", "b", "c"), *written])
    assert list(zip(*plain(read(file.getvalue())).values(), strict=True)) == rows


@settings(max_examples=300)
@given(st.text('01a,,;. \t"#?-\n\n\n', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_a_table_or_a_message_of_ours(read, text, header):
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            frame = read(text, header=header)
    except ValueError as error:
        assert any(word in str(error) for word in ("line ", "--", "no table", "comments"))
    else:
        assert frame.size and frame.columns.is_unique


@pytest.mark.parametrize(
    "name, options",
    [
        ("tables/breast-cancer-wisconsin.data", {"header": None}),
        ("tables/ecoli.data", {"header": None, "sep": r"\s+"}),
        ("tables/mushrooms.csv", {}),
        ("density/nltcs.test.data", {"header": None}),
        ("density/plants.valid.data", {"header": None}),
    ],
)
def test_public_tables_need_no_options(shared, name, options):
    expected = pd.read_csv(shared / name, na_values="?", **options)
    assert plain(read_table(shared / name)) == plain(expected)


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_json_is_not_split_at_its_commas(tmp_path, name):
    (tmp_path / name).write_text('{"a":1,"b":2}\n{"a":2,"b":3}\n')
    with pytest.raises(ValueError, match="files are not read"):
        read_table(tmp_path / name)


def test_too_many_cells_are_refused_unread_but_blank_lines_are_no_cells(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 200)
    assert read("a,b,c,d\n" + '1,2,3,"x\ny"\n\n' * 50).shape == (50, 4)
    with pytest.raises(ValueError, match="limit of 200 cells"):  # before the faulty row is met
        read("a,b\n" + "1,2\n" * 60 + "1,2,3\n" + "1,2\n" * 60)


def test_full_width_digits_are_numbers_but_not_inside_a_label(read):
    frame = read("１．５,第１\n－２,第２\n3,第１\n")
    assert frame.to_numpy().tolist() == [[1.5, "第１"], [-2, "第２"], [3, "第１"]]


def test_zstandard_needs_nothing_more_installed(tmp_path):
    write_text(path := tmp_path / "t.csv.zst", CLEAN)
    assert path.read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    assert plain(read_table(path)) == PEOPLE
