"""The page that a campaign is handed over as."""

import numpy as np
import pandas as pd
from browsing import CLOSER, expect

import eda
from eda.campaigns.report import plan_data
from eda.cli import main

RUNS = pd.DataFrame(
    {"heat": [9, 1, 2, 3, 8, 4, 5, 6, 7], "Round": [1, *[None] * 3, 2, *[None] * 4]}
)
RUNS = RUNS.assign(y=10 * RUNS["heat"], **{CLOSER: 10 - RUNS["heat"]})


def test_progress_counts_only_runs_within_the_limits():
    space = eda.Space({"heat": eda.Int(1, 10)})
    plan = eda.plan_round(space, RUNS, 0, maximize="y", require={CLOSER: ">= 4"})
    aimed, limited = plan_data(plan)["progress"]
    assert (aimed["axis"], aimed["best"]) == ("round", [(1, 30), (2, 60)])
    assert (limited["limits"], limited["best"]) == ([4], [])
    np.testing.assert_array_equal([run[2] for run in aimed["runs"]], RUNS["heat"] <= 6)


def test_the_page_leads_with_the_recipe_and_draws_each_limit(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text('heat = {type = "int", low = 1, high = 10}')
    RUNS.rename(columns={CLOSER: "&amp;"}).to_csv("runs.csv", index=False)
    options = "--space space.toml --data runs.csv --maximize y --require &amp;>=3.5 --report a.html"
    assert main(["suggest", *options.split()]) == 0
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("h2").first).to_have_text("Recommended")
    expect(page.locator("tbody tr").first).to_have_text("heat66")
    expect(page.get_by_role("img", name="&amp; against round")).to_contain_text("limit 3.5")
    expect(page.locator(".effects").first).to_contain_text("set it to 6")
