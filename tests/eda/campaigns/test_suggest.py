"""A campaign whose only state is its table."""

import json

import numpy as np
import pandas as pd
import pytest
from random_spaces import random_case

import eda
from depnet.io.tables.writing import write_table
from eda.campaigns.leaders import records
from eda.cli import main

SPACE_FILE = """
base = { type = "choice", choices = ["KOH", "Et3N", "=NaH"] }
heat = { type = "levels", levels = [60, 80, 110] }
"""
RUNS = "Run,Base,Heat,Yield,cost,notes\n1,koh,60,40%,1,\n2,KOH,60,50%,1,again\n3,Et3N,80,48,3,\n"
RUNS += "4,Et3N,60,failed,,tar\n5,KOH,80,,,running\n6,KOH,84,30,0.5,\n"
LINE = eda.Space({"x": eda.Real(0, 10), "kind": eda.Choice(["a", "b", "c"])})


def bowl(table):
    return (table["x"] - 7) ** 2 + 5 * (table["kind"] != "b")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text(SPACE_FILE)
    (tmp_path / "runs.csv").write_text(RUNS)

    def run(options):
        status = main(f"suggest --space space.toml --data runs.csv {options}".split())
        assert (tmp_path / "runs.csv").read_text() == RUNS
        out, error = capsys.readouterr()
        assert status == (2 if error else 0)
        return out or error

    return run


@pytest.mark.parametrize("seed", range(16))
def test_no_suggestion_is_forbidden_or_in_the_table(tmp_path, seed):
    case, rng = random_case(seed), np.random.default_rng(seed)
    space, path, table, seen = case.space, tmp_path / "runs.csv", None, []
    for _ in range(3):
        plan = eda.plan_round(space, None if table is None else path, 5, maximize="y")
        assert len(plan.rows) == min(5, space.count - len(seen))
        for x in records(space, plan.rows):
            case.check(x)
            assert x not in seen
            seen.append(x)
        results = rng.choice(["1.5", "2", "7", "-3", "failed", ""], len(plan.rows))
        write_table(table := pd.concat([table, plan.sheet().assign(y=results)]), path)


@pytest.mark.parametrize(
    "space",
    [
        eda.Bits(6),
        eda.Reals(2, -1, 1),
        eda.Categories([4, 5]),
        eda.Permutation(4),
        eda.Subset(list("abcdef"), size=(1, 3)),
    ],
    ids=str,
)
def test_a_space_with_no_names_has_numbered_columns(space):
    first = eda.suggest(space, None, 9, minimize="y")
    second = eda.suggest(space, first.assign(y=[*range(8), None]), 5, minimize="y")
    assert len(np.unique(space.encode(pd.concat([first, second])), axis=0)) == 14


def test_an_empty_table_gives_a_start_that_fills_the_space():
    points = eda.suggest(LINE, pd.DataFrame(columns=["x", "kind", "y"]), 10, minimize="y")
    assert sorted(points["x"].astype(int)) == list(range(10))
    assert points["kind"].value_counts().min() >= 2
    assert points.equals(eda.suggest(LINE, None, 10, minimize="y"))
    assert not points.equals(eda.suggest(LINE, None, 10, minimize="y", seed=1))


@pytest.mark.parametrize("sense", ["minimize", "maximize"])
def test_rounds_close_in_on_the_best_and_expect_what_comes(sense):
    sign, table = 1 if sense == "minimize" else -1, None
    for _ in range(6):
        plan = eda.plan_round(LINE, table, 4, **{sense: "y"})
        table = pd.concat([table, plan.points.assign(y=sign * bowl(plan.points))])
    # 24 random points come this close once in 13 campaigns.
    assert bowl(table).min() < 0.05**2
    np.testing.assert_allclose(plan.expected["y"]["mean"], sign * bowl(plan.points), atol=3)


def test_the_account_has_means_of_replicates_and_every_untried_point(command):
    account = json.loads(command("--maximize yield -n 20 --json"))
    tried = {("KOH", 60), ("Et3N", 80), ("Et3N", 60), ("KOH", 80)}
    every = {(base, heat) for base in ("KOH", "Et3N", "=NaH") for heat in (60, 80, 110)}
    assert sorted(tuple(x.values()) for x in account["suggestions"]) == sorted(every - tried)
    assert account["counts"] == {"done": 4, "failed": 1, "pending": 1, "left_out": 0}
    assert [(each["values"], each["rows"]) for each in account["best"]] == [({"yield": 48}, [4])]
    assert account["expected"][0]["yield"]["mean"] is None
    assert "Only 5" in account["notes"][-1]


def test_several_objectives_give_the_front_of_what_the_space_allows(command):
    printed = command("--maximize yield --minimize cost")
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    start = lines.index("Base Heat Yield cost in row")
    assert lines[start + 1 : start + 4] == ["Et3N 80 48 3 4", "KOH 60 45 ± 5 1 2, 3", ""]
    assert "Row 7: did better, but at settings that the space does not allow now." in lines


def test_a_point_that_only_stood_for_a_run_near_it_is_still_offered():
    space = eda.Space({"heat": eda.Levels([60, 80])})
    with pytest.warns(UserWarning, match="Row 1: off the space's steps"):
        points = eda.suggest(space, [{"heat": 60, "y": 1}, {"heat": 75, "y": 2}], maximize="y")
    assert points["heat"].tolist() == [80]


def test_nothing_that_was_typed_is_overwritten(command, tmp_path):
    (tmp_path / "link.csv").hardlink_to("runs.csv")
    for name in ("runs.csv", "link.csv", "space.toml"):
        assert "another use for that file" in command(f"--maximize yield --out {name}")
    for _ in range(2):
        assert "Next:" in command("--maximize yield -n 5 --out next.csv")
    written = (out := tmp_path / "next.csv").read_text()
    assert written.startswith("Run,Base,Heat,Yield,cost,notes\n")
    assert "\n,'=NaH,60,,,\n" in written
    out.write_text(typed := written.replace(",,,\n", ",61,,\n", 1))
    assert "not in the table of runs" in command("--maximize yield --out next.csv")
    assert out.read_text() == typed
    out.write_text(written)
    assert "Next:" in command("--maximize yield --minimize cost --out next.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--maximize yield"),
        ("--maximize yeild", "the table has no column 'yeild'"),
        ("--maximize heat", "is a variable"),
        ("--maximize yield --minimize yield", "named twice"),
        ("--maximize yield -n 1000000", "at most 1,000"),
        ("--maximize yield --data rnus.csv", "there is no rnus.csv"),
    ],
)
def test_mistakes_get_one_clear_error(command, options, message):
    assert message in command(options)


@pytest.mark.parametrize(("first", "best"), [("1", 9), ("mean", 13)])
def test_a_row_of_totals_is_no_run(first, best):
    rows = [[first, 1, 4], ["2", 2, 9], [None] * 3, ["Total", 3, 13], ["Mean:", 1.5, 6.5]]
    runs = pd.DataFrame(rows, columns=["run", "x", "y"])
    plan = eda.plan_round(eda.Space({"x": eda.Real(0, 5)}), runs, 0, maximize="y")
    assert plan.best[0].values == {"y": best}
    assert any("summary" in note for note in plan.notes) == (best == 9)


def test_the_table_of_a_run_keeps_its_failures_and_broken_constraints():
    space = eda.Space({"x": eda.Int(0, 9)})
    options = {"constraints": lambda x: x["x"] - 5, "on_error": "skip", "budget": 10}
    run = eda.maximize(lambda x: x["x"] ** 2 / x["x"], space, noisy=False, **options)
    plan = eda.plan_round(space, run.evaluated, 0, maximize="value")
    assert plan.best[0].settings == run.x == {"x": 5}
    assert plan.counts == {"done": 5, "failed": 5, "pending": 0, "left_out": 0}


def test_replicates_that_differ_leave_a_whole_plate_of_new_points():
    rng = np.random.default_rng(0)
    table = pd.concat([LINE.frame(LINE.sample(30, rng))] * 3)
    table["y"] = bowl(table) + rng.normal(size=90)
    assert len(eda.suggest(LINE, table, 96, minimize="y").drop_duplicates()) == 96


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [["name"], ["name", "mass"], ["name", "mass", "polarity"]])
def test_a_candidate_is_known_by_its_name_beside_rounded_descriptors_or_none(columns):
    rng = np.random.default_rng(0)
    stock = pd.DataFrame({"name": list("abcdefghijkl"), "mass": rng.random(12) + 50})
    stock["polarity"] = rng.normal(size=12)
    runs = stock[:9].round(1)[columns].assign(y=range(9))
    plan = eda.plan_round(eda.Candidates(stock), runs, 3, maximize="y")
    assert (sorted(plan.points["name"]), plan.notes) == (list("jkl"), [])
    assert plan.best[0].settings == stock.iloc[8].to_dict()


def test_a_run_that_fits_two_candidates_or_another_amount_is_neither():
    stock = eda.Candidates(pd.DataFrame({"metal": ["Pd", "Pd", "Ni"], "load": [1, 5, 10]}))
    runs = [{"metal": "Pd", "y": 1}, {"metal": "Ni", "load": 9, "y": 2}]
    plan = eda.plan_round(stock, runs, 3, maximize="y")
    assert (len(plan.points), plan.counts["left_out"]) == (3, 1)


def test_a_code_for_no_value_is_not_the_best_result(tmp_path):
    (path := tmp_path / "runs.csv").write_text("load,cost\n1,5\n2,-999\n3,4\n")
    plan = eda.plan_round(eda.Space({"load": eda.Int(0, 9)}), path, minimize="cost", missing="-999")
    assert [best.values["cost"] for best in plan.best] == [4]
