import shutil

import numpy as np
import pandas as pd
import pytest
from browsing import SCRIPT, choose, downloaded, expect, open_file, press, tab_to, upload

import eda

SPACE = f"""
heat = {{ type = "int", low = 20, high = 120, step = 10 }}
base = {{ type = "choice", choices = ["KOH", "NaH", "=2+2"] }}
"{SCRIPT}" = {{ type = "real", low = 0, high = 1 }}
"""


@pytest.fixture
def runs(tmp_path):
    """The yield rises with the heat only under NaH, and the cost rises with it always."""
    rng = np.random.default_rng(0)
    heat, base = rng.integers(2, 11, 40) * 10, rng.choice(["KOH", "NaH", "=2+2"], 40)
    runs = pd.DataFrame({"Run": range(1, 41), "heat": heat, "base": base, SCRIPT: rng.random(40)})
    runs["yield"] = (heat * (base == "NaH") + rng.normal(0, 0.5, 40)).round(2).astype(object)
    runs["cost"] = heat + rng.random(40).round(2)
    runs.loc[38:, "yield"] = ["failed", None]
    runs.to_csv(tmp_path / "runs.csv", index=False)
    return runs


def fact(page, name):
    return page.locator(".facts > div", has=page.get_by_text(name)).locator("dd")


def test_a_spreadsheet_gives_effects_and_the_next_points(explorer, runs, tmp_path):
    open_file(explorer, tmp_path / "runs.csv")
    expect(explorer.get_by_text("Binned:")).to_be_visible()
    press(explorer, "Campaign", "tab")
    expect(explorer.get_by_text("Binned:")).to_have_count(0)  # a campaign takes numbers as they are
    expect(explorer.get_by_label("Run", exact=True)).to_have_value("ignored")
    choose(explorer, "cost", "ignored")
    choose(explorer, "yield", "to maximise")
    expect(fact(explorer, "best yield")).to_have_text(str(runs["yield"][:38].max()))
    expect(fact(explorer, "failed")).to_have_text("1")
    expect(fact(explorer, "pending")).to_have_text("1")
    expect(explorer.locator(".effects tbody td:first-child")).to_have_text(["base", "heat", SCRIPT])
    surest = explorer.locator(".interactions tbody tr").first.locator("td").all_inner_texts()
    assert set(surest[0].split(" \u00d7 ")) == {"heat", "base"} and float(surest[-1]) >= 0.9

    explorer.get_by_label("How many").fill("5")
    tab_to(explorer, explorer.get_by_role("button", name="Suggest"))
    explorer.keyboard.press("Enter")
    expect(explorer.locator(".suggestions tbody tr")).to_have_count(5)
    path = downloaded(explorer, "Download as CSV", tmp_path)
    points = pd.read_csv(path)
    assert path.name == "runs-next.csv" and list(points) == list(runs)
    expect(explorer.locator(".suggestions td:first-child")).to_have_text(
        list(map(str, points["heat"]))
    )
    assert points["heat"].between(20, 100).all() and not points["base"].str.startswith("=").any()
    explorer.reload()
    expect(fact(explorer, "best yield")).to_be_visible()


def test_a_space_file_and_two_results_give_the_front(explorer, runs, tmp_path):
    (tmp_path / "space.toml").write_text(SPACE)
    open_file(explorer, tmp_path / "runs.csv", tmp_path / "space.toml")
    expect(explorer.locator(".roles")).to_contain_text("20 to 120 by 10")
    choose(explorer, "yield", "to maximise")
    choose(explorer, "cost", "to minimise")
    done = runs[:38]
    is_beaten = [
        ((done["yield"] > y) & (done["cost"] < c)).any() for y, c in done[["yield", "cost"]].values
    ]
    front = done[~np.array(is_beaten)].sort_values("yield", ascending=False)
    points = explorer.get_by_label("Points of the front")
    expect(points.locator("option")).to_have_count(len(front))
    expect(explorer.locator(".explanation")).to_have_count(2)
    points.press("ArrowDown")
    expect(explorer.locator(".front .settings dd").first).to_have_text(str(front["heat"].iloc[1]))


def test_a_space_file_alone_starts_a_campaign(explorer, tmp_path):
    (tmp_path / "space.toml").write_text(SPACE)
    open_file(explorer, tmp_path / "space.toml")
    choose(explorer, "result", "to minimise")
    press(explorer, "Suggest")
    expect(explorer.locator(".suggestions tbody tr")).to_have_count(8)


def test_a_killed_runs_journal_opens_with_its_log(explorer, tmp_path):
    space = eda.Space({name: eda.Int(0, 9) for name in "abcdefg"})
    (live := tmp_path / "live").mkdir()
    with eda.Run(space, sense="min", algorithm="umda", seed=1, checkpoint=live / "run.db") as run:
        points = run.ask(30)
        run.tell(points, [sum(point.values()) for point in points])
        for path in live.iterdir():  # as a kill leaves them
            shutil.copy(path, tmp_path)
        result = run.result()
    upload(explorer, tmp_path / "run.db")
    expect(explorer.get_by_role("alert")).to_contain_text("run.db-wal")

    open_file(explorer, tmp_path / "run.db", tmp_path / "run.db-wal")
    expect(fact(explorer, "best value")).to_have_text(f"{result.value:g}")
    expect(explorer.locator(".settings dd")).to_have_text(list(map(str, result.x.values())))
    expect(explorer.locator(".effects tbody tr")).to_have_count(7)
    press(explorer, "Suggest")
    expect(explorer.locator(".suggestions tbody tr")).to_have_count(8)
    press(explorer, "Network", "tab")
    expect(explorer.locator(".marginal")).to_have_count(7)
