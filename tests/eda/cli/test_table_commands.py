import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import depnet
from eda.cli import main

pytestmark = pytest.mark.filterwarnings("default::UserWarning")


@pytest.fixture(scope="module")
def commutes(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("commutes"), np.random.default_rng(0)
    rain = rng.random(1000) < 0.3
    late = rng.random(1000) < np.where(rain, 0.6, 0.1)
    table = pd.DataFrame(
        {
            "weather": np.where(rain, "rain", "dry"),
            "bus": np.where(late, "late, again", "=on time"),
            "day": rng.choice(["Mon", "Sat", "Sun"], 1000),
            "bags>=1": rng.choice([1, 1.5, 5], 1000),
            "minutes": rng.normal(np.where(late, 40, 25), 5).round().astype(int),
        }
    )
    table.to_csv(folder / "t.csv", index=False)
    assert main(["learn", str(folder / "t.csv"), "--out", str(folder / "net.json")]) == 0
    return folder, table


@pytest.fixture
def table(commutes, monkeypatch):
    monkeypatch.chdir(commutes[0])
    return commutes[1]


def printed(capsys, *words):
    capsys.readouterr()
    assert main(words) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("given", "rows"),
    [
        ([], "minutes > 0"),
        (["bus=late, again"], "bus == 'late, again'"),
        (["bus==on time", "day=Sat,Sun"], "bus == '=on time' and day != 'Mon'"),
        (["minutes=20..28"], "20 <= minutes <= 28"),
        (["minutes=35.."], "minutes >= 35"),
        (["minutes > 35"], "minutes > 35"),
        (["minutes<=28", "bags>=1=1, 5"], "minutes <= 28"),
    ],
)
def test_query_agrees_with_counting(table, capsys, given, rows):
    words = ["--given", *given] if given else []
    answer = json.loads(printed(capsys, "query", "net.json", "weather", "--json", *words))
    assert answer["states"] == ["dry", "rain"]
    share = (table.query(rows).weather == "rain").mean()
    assert answer["probability"][1] == pytest.approx(share, abs=0.03)
    assert answer["low"][1] < share < answer["high"][1]


def test_query_prints_one_variable_a_joint_table_or_all(table, capsys):
    lines = printed(capsys, "query", "net.json", "weather").splitlines()
    assert lines[0].split() == ["weather", "probability", "95%", "interval"]
    assert float(lines[2].split()[1]) == pytest.approx((table.weather == "rain").mean(), abs=0.002)
    joint = json.loads(printed(capsys, "query", "net.json", "weather", "day", "--json"))
    assert joint["states"][1] == ["dry", "Sat"]
    assert sum(joint["probability"]) == pytest.approx(1)
    everything = printed(capsys, "query", "net.json", "--given", "day=Mon")
    assert "minutes" in everything
    assert "Mon" not in everything


def test_query_reads_a_bayesian_network(shared, capsys):
    words = [str(shared / "bif" / "asia.bif"), "lung", "--given", "smoke=yes"]
    assert printed(capsys, "query", *words).split()[2:] == ["yes", "0.100", "no", "0.900"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("query net.json wether", "Did you mean 'weather'"),
        ("query net.json bus --given weather", "NAME=VALUE"),
        ("query net.json bus --given weather=snow", "no state 'snow'"),
        ("query net.json bus --given minutes=", "no state ''"),
        ("query net.json bus --given minutes=nan", "no state 'nan'"),
        ("query net.json bus --given minutes=inf", "infinite"),
        ("query net.json bus --given minutes=30,5", "decimal point"),
        ("query net.json bus --given bags>=1=1,5", "one value"),
        ("query net.json bus --given minutes=40..30", "higher"),
        ("query net.json bus --given day>3", "holds labels"),
        ("query net.json bus --given day=Sat day=Sun", "twice"),
        ("query t.csv bus", "depnet learn t.csv"),
        ("sample net.json -n -1", "number of rows"),
        ("sample net.json --out rows.ods", ".xlsx"),
        ("impute t.csv --out t.csv", "another use"),
    ],
)
def test_mistakes_are_named(table, capsys, words, message):
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err


def test_sample_writes_numbers_that_follow_the_evidence(table, capsys):
    words = ["sample", "net.json", "-n", "2000", "--seed", "1", "--given", "weather=rain"]
    printed(capsys, *words, "--out", "rows.csv")
    assert printed(capsys, *words) == Path("rows.csv").read_text()
    rows, wet = depnet.read_table("rows.csv"), table[table.weather == "rain"]
    assert rows.dtypes.equals(table.dtypes)
    assert set(rows.weather) == {"rain"}
    assert set(rows.bus) == set(table.bus)
    assert rows.minutes.mean() == pytest.approx(wet.minutes.mean(), abs=1)
    bins = pd.read_csv(io.StringIO(printed(capsys, *words, "--bins"))).minutes
    assert set(bins) == set(depnet.load("net.json").nodes["minutes"]["states"])


@pytest.mark.parametrize("more", [[], ["--network", "net.json"]])
def test_impute_fills_gaps_and_keeps_the_rest(table, capsys, more):
    named = table.assign(who=[f"p{i}" for i in range(1000)])
    hidden = np.random.default_rng(1).random(named.shape) < 0.1
    named.mask(hidden).to_csv("gaps.csv", index=False, na_rep="?")
    assert main(["impute", "gaps.csv", "--out", "filled.xlsx", *more]) == 0
    said = capsys.readouterr().err
    assert f"filled {hidden[:, :-1].sum()} cells" in said
    assert "leaves them out: 'who'" in said
    filled = depnet.read_table("filled.xlsx")
    assert (filled == named).to_numpy()[~hidden].all()
    assert filled.drop(columns="who").notna().all(axis=None)
    assert (filled.bus == table.bus)[hidden[:, 1]].mean() > 0.85


def test_a_table_without_a_header_stays_without_one(table, capsys):
    Path("bare.csv").write_text("0,0\n1,1\n" * 20 + "1,\n")
    assert printed(capsys, "impute", "bare.csv") == "0,0\n1,1\n" * 20 + "1,1\n"


def test_learn_takes_required_and_forbidden_links(table, capsys):
    words = ["--require", "day", "bus", "--forbid", "bus", "weather", "--json"]
    links = json.loads(printed(capsys, "learn", "t.csv", *words))["links"]
    sure = {(link["parent"], link["child"]): link["confidence"] for link in links}
    assert sure["day", "bus"] == sure["bus", "day"] < 0.5 < 0.99 < sure["bus", "minutes"]
    assert not {("bus", "weather"), ("weather", "bus")} & sure.keys()


@pytest.fixture
def pay(tmp_path):
    rng = np.random.default_rng(0)
    grade = rng.integers(3, size=120)
    table = pd.DataFrame({"size": np.array(list("SML"))[grade], "pay": rng.normal(9 * grade + 20)})
    table = table.round(1).assign(code="007", w=1 + grade / 2)
    table.loc[4, "pay"], table.loc[:1, "size"] = 99, None
    table.to_csv(tmp_path / "pay.csv", index=False)
    return tmp_path / "pay.csv"


def test_surprise_lists_the_oddest_cells_and_writes_them_all(pay, capsys):
    assert main(["surprise", str(pay), "--json", "--out", str(pay.with_name("odd.csv"))]) == 0
    first = json.loads(capsys.readouterr().out)["cells"][0]
    assert (first["row"], first["column"], first["value"]) == (5, "pay", 99)
    assert first["expected"] < 45 and pd.read_csv(pay.with_name("odd.csv")).pay.idxmax() == 4
    assert main(["surprise", str(pay), "--top", "1"]) == 0
    assert capsys.readouterr().out.split()[5:8] == ["5", "pay", "99.0"]


def test_draws_are_numbered_copies_of_the_table(pay, capsys):
    assert main(["impute", str(pay), "--draws", "3", "--seed", "0"]) == 0
    drawn = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"code": str})
    assert drawn.imputation.tolist() == np.repeat([1, 2, 3], 120).tolist()
    assert drawn.notna().all(axis=None) and set(drawn.code) == {"007"}
    assert drawn.pay.tolist() == pd.read_csv(pay).pay.tolist() * 3


def test_learn_takes_kinds_and_weights(pay):
    flags = ["--kind", "size=S,M,L", "--weights", "w", "--out", str(pay.with_name("net.json"))]
    assert main(["learn", str(pay), *flags]) == 0
    net = depnet.load(pay.with_name("net.json"))
    assert "w" not in net and net.nodes["size"]["kind"] == "ordered"
    assert net.nodes["size"]["states"] == ("S", "M", "L")
