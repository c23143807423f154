import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from browsing import MATH, SCRIPT, choose, clipped, downloaded, expect, open_file, press, tab_to

import depnet
from eda.explorer import network_view


def card(page, variable):
    return page.get_by_role("group", name=variable, exact=True)


def fixed(numbers):
    return [f"{number:.3f}" for number in numbers]


def find(page, text):
    page.get_by_label("Find a variable").fill(text)
    page.keyboard.press("Enter")


def test_answers_stand_beside_the_tables_own_count(explorer, table):
    press(explorer, "Network", "tab")
    expect(card(explorer, SCRIPT)).to_contain_text("table: 400 rows")
    before = card(explorer, SCRIPT).evaluate("(card) => [card.offsetLeft, card.offsetTop]")
    state = card(explorer, MATH).get_by_title("1")
    tab_to(explorer, state)
    explorer.keyboard.press("Enter")
    rows = table[table[MATH] == 1]
    observed = rows[SCRIPT].value_counts(normalize=True).sort_index()
    for gate in ["regression", "log-odds"]:  # the evidence outlives a change of gate
        if gate != "regression":
            choose(explorer, "Gate", gate)
        expect(explorer.get_by_role("img", name=f"{gate} gate")).to_be_visible()
        found = depnet.learn(table, gate).marginals({MATH: 1}, seed=0).query("variable == @SCRIPT")
        shown = card(explorer, SCRIPT)
        expect(shown).to_contain_text(f"table: {len(rows)} rows")
        own = depnet.learn(table, gate).marginals({MATH: 1}, method="network", seed=0)
        expect(shown.locator("button .own")).to_have_text(
            fixed(own.query("variable == @SCRIPT").probability)
        )
        expect(shown.locator("button .frequency")).to_have_text(fixed(observed))
        expect(shown.locator("button .chance")).to_have_text(fixed(found["probability"]))
        ends = zip(found["low"], found["high"], strict=True)
        expect(shown.locator("button .interval")).to_have_text(
            [f"{a:.2f}\u2013{b:.2f}" for a, b in ends]
        )
        assert shown.evaluate("(card) => [card.offsetLeft, card.offsetTop]") == before
        if gate == "regression":
            expect(state).to_be_focused()


def test_mushrooms_agree_with_their_table_by_default(explorer, shared):
    path = shared / "tables" / "mushrooms.csv"
    table = pd.read_csv(path)
    explorer.route("**/api/curve", lambda _: None)  # the Gates view would learn it many times over
    open_file(explorer, path)
    press(explorer, "Network", "tab")

    def chance(variable, state):
        return float(card(explorer, variable).get_by_title(state).locator(".chance").inner_text())

    assert chance("odor", "m") == pytest.approx((table["odor"] == "m").mean(), abs=0.005)
    card(explorer, "odor").get_by_title("n").click()
    rows = table[table["odor"] == "n"]
    expect(card(explorer, "habitat")).to_contain_text(f"table: {len(rows):,} rows")
    assert chance("habitat", "d") == pytest.approx((rows["habitat"] == "d").mean(), abs=0.02)


def test_a_variables_cpd_and_the_downloads_are_the_librarys(explorer, table, tmp_path):
    net = depnet.learn(table, "table")
    press(explorer, "Network", "tab")
    choose(explorer, "Gate", "table")
    expect(explorer.get_by_role("img", name="table gate")).to_be_visible()
    name = explorer.locator(".viewport text", has_text=MATH).bounding_box()
    explorer.mouse.click(name["x"] + name["width"] / 2, name["y"] + name["height"] + 12)
    expect(explorer.locator(".details h2")).to_have_text(MATH)
    cells = fixed(net.cpd(MATH).table().to_numpy().ravel())
    expect(explorer.locator(".cpd td.number")).to_have_text(cells)

    for suffix in ["json", "graphml", "gexf", "dot", "csv", "html", "svg", "png"]:
        path = downloaded(explorer, suffix, tmp_path)
        assert path.name == f"odd names-table.{suffix}" and path.stat().st_size > 50
    assert depnet.load(path.with_suffix(".json")).cpd(SCRIPT) == net.cpd(SCRIPT)
    assert set(nx.read_graphml(path.with_suffix(".graphml")).edges) == set(net.edges)
    expect(explorer.get_by_role("button", name="xmlbif")).to_be_disabled()  # it has cycles


def test_a_bayesian_network_shows_its_own_arrows_and_tables(explorer, tmp_path):
    net = depnet.DependencyNetwork()
    net.add_nodes_from(["HRBP", "HR", "BP"], states=["low", "high"])
    net.set_table("HR", [0.7, 0.3])
    net.set_table("BP", [0.6, 0.4])
    net.set_noisy_or("HRBP", {"HR": 0.9, "BP": 0.5}, leak=0.1)
    net.export(tmp_path / "heart.bif")
    open_file(explorer, tmp_path / "heart.bif")
    expect(explorer.get_by_text("drawn with its own arrows")).to_be_visible()
    expect(explorer.locator("output[name=links]")).to_have_text("2 of 2 links")
    for text, name in [("bp", "BP"), ("hr ", "HR"), ("rb", "HRBP"), ("hr", "HR")]:
        find(explorer, text)
        expect(explorer.locator(".details h2")).to_have_text(name)
    expect(explorer.locator(".cpd td.number")).to_have_text(["0.700", "0.300"])
    card(explorer, "HRBP").get_by_title("low").click()
    high = 0.3 * 0.1 / (0.3 * 0.1 + 0.7)
    expect(card(explorer, "HR").locator("button .chance")).to_have_text(fixed([1 - high, high]))

    press(explorer, "Markov blankets")
    expect(explorer.locator("output[name=links]")).to_have_text("6 of 6 links")
    expect(card(explorer, "HR").locator("button .chance")).to_have_text(fixed([1 - high, high]))
    (folder := tmp_path / "downloads").mkdir()
    again = depnet.load(downloaded(explorer, "bif", folder)).bayesian_form()
    assert set(again.edges) == set(net.edges)
    np.testing.assert_allclose(again.cpd("HRBP").table(), net.cpd("HRBP").table())


def test_every_table_of_alarm_is_shown(explorer, shared):
    open_file(explorer, shared / "bif" / "alarm.bif")
    expect(explorer.locator("output[name=links]")).to_have_text("46 of 46 links")
    for name in depnet.load(shared / "bif" / "alarm.bif"):
        find(explorer, name.lower())
        expect(explorer.locator(".details h2")).to_have_text(name)
        expect(explorer.locator(".cpd-panel")).to_contain_text("The probability of each state.")
        assert not clipped(explorer.locator(".cpd-panel .scroll"))
    find(explorer, "catechol")
    press(explorer, "Its CPD ↓")
    explorer.locator(".cpd-panel .scroll").evaluate("(box) => box.scrollTo(0, box.scrollHeight)")
    expect(explorer.locator(".cpd td.number").last).to_be_in_viewport()
    expect(explorer.locator(".cpd thead th").last).to_be_in_viewport()


def test_a_saved_network_gives_the_gates_its_samples(explorer, table, tmp_path):
    depnet.learn(table, "mean").save(tmp_path / "net.json")
    open_file(explorer, tmp_path / "net.json")
    expect(explorer.locator(".marginal button .chance")).to_have_count(6)
    expect(explorer.locator("button .frequency")).to_have_count(0)
    press(explorer, "Gates", "tab")
    expect(explorer.get_by_text("sampled from the network")).to_be_visible()
    sample = depnet.load(tmp_path / "net.json").sample(5000, seed=0)
    score = depnet.compare_gates(sample, gates=["mean"], seed=0)["pseudo_log_likelihood"].item()
    expect(explorer.locator(".comparison tr", has_text="mean")).to_contain_text(f"{score:.3f}")


def test_evidence_is_cleared_at_once_and_an_exact_answer_has_no_interval(explorer, shared):
    open_file(explorer, shared / "bif" / "asia.bif")
    lung = card(explorer, "lung").locator("button .chance")
    for variable in ("smoke", "asia"):
        card(explorer, variable).get_by_title("yes").click()
    expect(lung).to_have_text(["0.100", "0.900"])
    expect(explorer.locator(".marginal :is(.interval, .whisker, .own)")).to_have_count(0)
    press(explorer, "Clear all")
    expect(lung).to_have_text(["0.055", "0.945"])
    expect(explorer.locator(".marginal [aria-pressed=true]")).to_have_count(0)


def test_filters_hide_links_in_downloads_but_leave_the_parents_counted(explorer, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 2, (200, 5)), columns=list("abcde"))
    frame["a"] = 1 - frame["b"] ^ (rng.random(200) < 0.1)
    depnet.learn(frame, "table", structure={"a": ["b", "c"], "d": ["e"]}).save(tmp_path / "n.json")
    open_file(explorer, tmp_path / "n.json")
    (folder := tmp_path / "downloads").mkdir()
    for name in ("Confidence", "Link strength"):
        explorer.get_by_label("Confidence").press("Home")
        expect(explorer.locator("output[name=links]")).to_have_text("3 of 3 links")
        explorer.get_by_label(name).press("End")
        expect(explorer.locator("output[name=links]")).to_have_text("1 of 3 links")
        assert list(nx.read_graphml(downloaded(explorer, "graphml", folder)).edges) == [("b", "a")]
    expect(explorer.locator(".details .link")).to_contain_text(["b → a"])
    expect(explorer.locator(".details .effect")).to_have_text(re.compile(r"^\u22120\.[78]"))
    find(explorer, "d")
    expect(explorer.locator(".details")).to_contain_text("1 parentThe filters hide them all.")
    assert len(pd.read_csv(downloaded(explorer, "csv", folder))) == 1
    assert "5 variables, 1 link" in downloaded(explorer, "svg", folder).read_text()
    assert depnet.load(downloaded(explorer, "json", folder)).number_of_edges() == 3
    expect(explorer.get_by_text("is the whole model")).to_be_visible()
    shared_page = explorer.context.browser.new_page()
    shared_page.goto(downloaded(explorer, "html", folder).as_uri())
    expect(shared_page.locator("output[name=links]")).to_have_text("1 of 3 links")
    shared_page.close()


def test_odd_cells_are_listed_with_what_was_expected(explorer, tmp_path):
    rng = np.random.default_rng(0)
    size = rng.uniform(20, 80, 150)
    frame = pd.DataFrame({"size": size, SCRIPT: 3 * size + rng.normal(0, 4, 150)}).round(1)
    frame["width"] = (size / 2 + rng.normal(0, 0.5, 150)).round(1)
    true, frame.loc[41, SCRIPT] = frame.loc[41, SCRIPT], 999.5
    frame.to_csv(tmp_path / "slip.csv", index=False)
    open_file(explorer, tmp_path / "slip.csv")
    press(explorer, "Network", "tab")
    press(explorer, "Find odd cells")
    cells = explorer.locator(".odd-cells tbody tr", has_text="999.5").locator("td")
    expect(cells).to_contain_text(["42", SCRIPT, "999.5"])
    assert float(cells.nth(3).inner_text()) == pytest.approx(true, rel=0.2)
    expect(explorer.locator(".odd-cells tbody tr").first).to_contain_text("999.5")


def test_a_regression_too_large_to_tabulate_is_shown():
    table = np.random.default_rng(0).integers(10, size=(100, 8))
    net = depnet.learn(table, structure={0: range(1, 8), 1: [0]})
    assert not network_view.outline(net)["formats"]["bif"]
    assert network_view.cpd(net, 0)["labels"][0] == ["(intercept)"]
