import numpy as np
import pandas as pd
from browsing import CLOSER, MATH, SCRIPT, choose, expect, open_file, press, tab_to

import depnet
from eda.explorer.made_up import MadeUp
from problems.data import table as built_in_table

GATES = ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"]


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
