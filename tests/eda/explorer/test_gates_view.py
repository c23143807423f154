import json
import re
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
from browsing import (
    CLOSER,
    MATH,
    SCRIPT,
    choose,
    clipped,
    expect,
    held,
    open_file,
    press,
    tab_to,
    upload,
)

import depnet
from eda.explorer.made_up import MadeUp
from problems.data import table as built_in_table

GATES = ["regression", "mean", "noisy-or", "log-odds", "table", "logistic", "tree"]


def expect_gates(page, frame, variable, state, given, gates=GATES):
    for gate in gates:
        family = frame[[variable, *given]]
        net = depnet.learn(family, gate, structure={variable: list(given)})
        chance = net.conditional(variable, given)[state]
        expect(page.locator(f"output[name='{gate}']")).to_have_text(f"{chance:.3f}")
    rows = frame[(frame[list(given)] == pd.Series(given)).all(axis=1)]
    observed = (rows[variable] == state).mean()
    expect(page.locator("output[name=observed]")).to_have_text(f"{observed:.3f}")
    expect(page.locator(".answers")).to_contain_text(f"{len(rows)} rows")


def test_gates_show_the_librarys_numbers(explorer, table):
    expect(explorer.locator(".question")).to_contain_text(f"P({SCRIPT} = 1 | {MATH} = ")
    for a, b in [(1, "plain"), (0, CLOSER)]:
        choose(explorer, MATH, str(a))
        choose(explorer, "b", b)
        expect_gates(explorer, table, SCRIPT, 1, {MATH: a, "b": b})
    press(explorer, "Remove b")
    expect_gates(explorer, table, SCRIPT, 1, {MATH: 0})
    for gate, row in depnet.compare_gates(table, seed=0).iterrows():
        line = explorer.locator(".comparison tr", has=explorer.get_by_text(gate, exact=True))
        expect(line.locator("b")).to_have_text(f"{row.pseudo_log_likelihood:.3f}")
    expect(explorer.locator(".legend > span")).to_have_text(GATES)


def test_sliders_make_up_a_variable(explorer):
    press(explorer, "Made up")
    explorer.get_by_label("Strength of cause 1").fill("0.3")
    truth = 1 - (1 - 0.05) * (1 - 0.3) * (1 - 0.6)
    expect(explorer.locator("output[name=true]")).to_have_text(f"{truth:.3f}")
    frame = MadeUp("any cause is enough", 0.05, (0.3, 0.6, 0.4), 0, 500).frame()
    given = {"cause 1": "yes", "cause 2": "yes", "cause 3": "no"}
    expect_gates(explorer, frame, "effect", "yes", given)


def test_the_mean_gate_is_explained_where_causes_are_averaged(explorer):
    press(explorer, "Made up")
    choose(explorer, "The true rule", "causes are averaged")
    expect(explorer.locator(".lesson")).to_contain_text("a third as far from the overall rate")
    recipe = MadeUp("causes are averaged", 0.05, (0.8, 0.6, 0.4), 0, 100_000)
    frame, given = recipe.frame(), dict.fromkeys(recipe.causes, "yes")
    net = depnet.learn(frame, "mean", structure={"effect": recipe.causes})
    overall, truth = (frame["effect"] == "yes").mean(), recipe.chance(np.ones((1, 3)))[0]
    moved = (net.conditional("effect", given)["yes"] - overall) / (truth - overall)
    assert abs(moved - 1 / 3) < 0.02


def test_a_gate_for_two_states_is_fitted_to_the_state_shown(explorer, tmp_path):
    cancer = built_in_table("bc")[["class", "mitoses"]]
    cancer.to_csv(tmp_path / "cancer.csv", index=False)
    open_file(explorer, tmp_path / "cancer.csv")
    choose(explorer, "mitoses", "2")
    expect_gates(explorer, cancer, "class", "malignant", {"mitoses": 2}, ["mean", "tree"])
    as_yes_or_no = (cancer == ["malignant", 2]).astype(int)
    expect_gates(explorer, as_yes_or_no, "class", 1, {"mitoses": 1}, ["noisy-or"])


def test_adding_a_parent_keeps_the_others_states_and_takes_the_keyboard(explorer):
    press(explorer, "Remove b")
    for state in "01":
        choose(explorer, MATH, state)
        expect(explorer.locator(".question")).to_have_text(f"P({SCRIPT} = 1 | {MATH} = {state})")
        tab_to(explorer, explorer.get_by_role("button", name="Add", exact=True))
        explorer.keyboard.press("Enter")
        expect(explorer.locator(".question")).to_contain_text(f"{MATH} = {state}, b = ")
        press(explorer, "Remove b")
        expect(explorer.locator(".question")).not_to_contain_text(", b = ")
    case = explorer.get_by_role("button", name="Go to the case 0")
    tab_to(explorer, case)
    explorer.keyboard.press("Enter")
    expect(explorer.locator(".question")).to_have_text(f"P({SCRIPT} = 1 | {MATH} = 0)")
    expect(case).to_be_focused()


def test_parents_that_exclude_one_another_are_no_dead_end(explorer, tmp_path):
    long = "a question with a very long name_" * 6
    rows = [("yes", "p", None), ("no", "q", None), ("yes", None, "u"), ("no", None, "v")] * 20
    pd.DataFrame(rows, columns=[long, "left", "right"]).to_csv(tmp_path / "t.csv", index=False)
    open_file(explorer, tmp_path / "t.csv")
    choose(explorer, "Variable", long)
    expect(explorer.locator(".question")).to_contain_text(f"P({long} = yes | left = ")
    press(explorer, "Add")
    expect(explorer.get_by_role("alert")).to_contain_text("“right” was not added")
    choose(explorer, "left", "p")
    expect(explorer.locator("output[name=observed]")).to_have_text("1.000")
    expect(explorer.get_by_role("alert")).to_have_count(0)


def test_a_variable_is_picked_by_typing_its_name(explorer, tmp_path):
    built_in_table("bc").head(60).to_csv(tmp_path / "cancer.csv", index=False)
    open_file(explorer, tmp_path / "cancer.csv")
    explorer.get_by_label("Variable", exact=True).focus()
    explorer.keyboard.type("mitoses", delay=100)
    expect(explorer.locator(".question")).to_contain_text("P(mitoses = ")


def test_an_answer_is_faded_and_takes_no_click_until_it_is_replaced(explorer):
    answers, case = explorer.locator("div:has(> .question)"), explorer.locator(".cases button").last
    press(explorer, "Remove b")
    expect(explorer.locator(".cases button")).to_have_count(2)
    expect(answers).to_have_css("opacity", "1")
    with held(explorer, "predictions"):
        choose(explorer, "Variable", "b")
        expect(answers).to_have_css("opacity", "0.4")
        expect(explorer.get_by_label("Its state").locator("option")).to_have_text([CLOSER, "plain"])
        case.click()
    expect(explorer.locator(".question")).to_contain_text("P(b = plain | ")
    expect(answers).to_have_css("opacity", "1")

    address, place = explorer.url.split("#")
    place = json.loads(unquote(place))
    place["views"]["Gates"]["table"] |= {"parents": None, "given": [1]}
    explorer.goto("about:blank")
    explorer.goto(f"{address}#{quote(json.dumps(place))}")
    expect(explorer.locator(".question")).to_be_visible()
    expect(explorer.get_by_role("alert")).to_have_count(0)


def test_the_comparison_waits_while_another_view_is_shown(explorer):
    asked = []
    with held(explorer, "curve"):
        with explorer.expect_request("**/api/curve"):
            explorer.reload()
        explorer.on("request", count := lambda request: asked.append(request.url))
        press(explorer, "Campaign", "tab")
    expect(explorer.get_by_label("b", exact=True)).to_be_visible()
    explorer.remove_listener("request", count)
    assert not [url for url in asked if url.endswith("curve")]
    press(explorer, "Gates", "tab")
    expect(explorer.locator(".comparison tbody tr")).to_have_count(len(GATES))


def test_the_file_dropped_last_wins(explorer, table, tmp_path):
    for name in ("slow.csv", "quick.csv"):
        table.head(40).to_csv(tmp_path / name, index=False)
    slow = explorer.expect_request_finished(lambda request: "slow.csv" in request.url)
    with slow, held(explorer, "open.*slow"):
        upload(explorer, tmp_path / "slow.csv")
        expect(explorer.get_by_role("tabpanel")).to_have_css("opacity", "0.4")
        open_file(explorer, tmp_path / "quick.csv")
    expect(explorer.locator(".comparison tbody tr")).to_have_count(len(GATES))
    expect(explorer.locator(".source b")).to_have_text("quick.csv")


def test_a_mostly_empty_column_is_not_what_opens(explorer, tmp_path):
    rng = np.random.default_rng(0)
    rank, sex = rng.choice(list("abc"), 300), rng.choice(list("fm"), 300)
    lived = rng.random(300) < 0.15 + 0.5 * (sex == "f") + 0.2 * (rank == "a")
    cabin = np.where(rng.random(300) < 0.23, np.where(lived, "high", "low"), None)
    frame = pd.DataFrame({"cabin": cabin, "rank": rank, "sex": sex, "lived": lived})
    frame.to_csv(tmp_path / "ship.csv", index=False)
    open_file(explorer, tmp_path / "ship.csv")
    expect(explorer.locator(".question")).to_contain_text(
        re.compile(r"lived = .* sex = .* rank = ")
    )
    expect(explorer.locator(".question")).not_to_contain_text("cabin")
    assert int(re.search(r"(\d+) rows", explorer.locator(".answers").inner_text())[1]) >= 30


def test_the_note_on_needed_causes_agrees_with_the_bars(explorer):
    press(explorer, "Made up")
    choose(explorer, "The true rule", "all causes are needed")
    expect(explorer.locator(".lesson")).to_contain_text("noisy-OR with yes and no swapped")
    cases = pd.DataFrame(
        [row.split("\t") for row in explorer.locator(".cases tbody tr").all_inner_texts()],
        columns=explorer.locator(".cases thead th").all_inner_texts(),
    )
    errors = cases[GATES].astype(float).sub(cases["true"].astype(float), axis=0).abs().mean()
    assert errors["noisy-or"] < errors[["mean", "log-odds", "logistic"]].min()


def test_axes_are_round_and_no_column_is_clipped(explorer):
    press(explorer, "Made up")
    explorer.get_by_role("slider", name="Rows").fill("0")  # which gives a curve of one point
    choose(explorer, "Causes", "6")
    expect(explorer.locator(".question")).to_contain_text("cause 6")
    expect(explorer.get_by_text("from 15 rows")).to_be_visible()
    expect(explorer.locator("[aria-busy=true]")).to_have_count(0)
    labels = explorer.locator(".chart text")
    expect(labels.filter(has_text=re.compile("^15$"))).to_have_count(1)
    expect(labels.filter(has_text=re.compile(r"\.\d{4}"))).to_have_count(0)
    assert not clipped(explorer.locator(".scroll"))
