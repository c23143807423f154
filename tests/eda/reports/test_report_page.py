from dataclasses import replace

import numpy as np
from browsing import CLOSER, SCRIPT, expect

import eda
import problems


def show(page, subject, folder, **options):
    eda.write_report(subject, folder / "run.html", **options)
    page.goto((folder / "run.html").as_uri())
    names, values = (page.locator(f".facts {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def test_a_report_shows_the_run(page, tmp_path):
    # With no optimum to stop at, the run goes on until every block has been probed.
    problem = replace(problems.get("trap:5x9", scramble=7), optimum=None)
    result = eda.solve(problem, budget=1_000, seed=1)
    facts = show(page, result, tmp_path, title=SCRIPT)
    expect(page).to_have_title(SCRIPT)
    expect(page.locator("h1")).to_have_text(SCRIPT)
    assert list(facts.values())[:2] == [f"{result.value:g}", f"{result.evaluations:,}"]
    assert (facts["algorithm"], facts["scramble"]) == ("auto", "7")
    expect(page.locator(".point")).to_have_text("".join(map(str, result.x)))
    page.get_by_role("img", name="best value against evaluations").locator("svg").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("best value: ")
    expect(page.locator(".viewport text")).to_have_count(45)
    expect(page.locator("output[name=links]")).to_have_text("180 of 180 links")  # 9 blocks of 5


def test_a_report_leads_with_what_matters_and_has_the_whole_best_point(page, tmp_path):
    names, rng = [CLOSER, *"bcdefgh"], np.random.default_rng(0)
    result = eda.maximize(
        lambda x: 3 * x[CLOSER] + 2 * (x["b"] != x["c"]) + rng.normal(0, 0.2),
        eda.Space(dict.fromkeys(names, bool)),
        budget=60,
        noisy=True,
        seed=0,
    )
    label, value = next(iter(show(page, result, tmp_path).items()))
    assert value.startswith(f"{result.value:.5g} ± ")
    assert f"mean of {result.repeats}" in label
    expect(page.get_by_role("img", name="best single draw against evaluations")).to_be_visible()
    for name in names:
        expect(page.locator(".settings")).to_contain_text(f"{name}{result.x[name]}")
    expect(page.locator(".effects .pickable").first).to_contain_text(f"{CLOSER}set it to True")
    expect(page.locator(".interactions td").first).to_contain_text("b × c")
    assert sorted(page.locator(".viewport text").all_text_contents())[1:] == names[1:]
    page.get_by_role("button", name="b", exact=True).press("Enter")
    expect(page.get_by_role("img", name="value against b")).to_be_visible()


def test_a_point_of_the_front_shows_its_settings(page, tmp_path):
    result = eda.optimize(
        lambda x: {"time": 10 - x["cores"] + x["debug"], "cost": x["cores"]},
        eda.Space({"cores": eda.Int(1, 4), "debug": bool}),
        objectives={"time": "min", "cost": "min"},
        budget=8,
        noisy=False,
        seed=0,
    )
    assert show(page, result, tmp_path)["points on the front"] == "4"
    expect(page.locator(".explanation h2")).to_have_text(
        ["What matters for time", "What matters for cost"]
    )
    expect(page.locator(".front .settings")).to_contain_text("cores4")
    page.get_by_label("Points of the front").select_option(label="time: 8, cost: 2")
    expect(page.locator(".front .settings")).to_contain_text("cores2")
