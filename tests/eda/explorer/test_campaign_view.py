import re
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import openpyxl
import pandas as pd
import pytest
from browsing import (
    SCRIPT,
    choose,
    clipped,
    downloaded,
    expect,
    open_file,
    press,
    running_explorer,
    tab_to,
    upload,
)

import eda
from eda.sheets.cells import MAX_RUNS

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
    runs.loc[39, "cost"] = None
    runs.to_csv(tmp_path / "runs.csv", index=False)
    return runs


@pytest.fixture
def files(tmp_path):
    """Writes each text, and gives the paths. The underscore in a keyword is its dot."""

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name.replace("_", ".")).write_text(text, encoding="utf-8")
        return [tmp_path / name.replace("_", ".") for name in texts]

    return write


@pytest.fixture
def start():
    """Starts an explorer. Asked for before `page`, it outlasts it."""
    with ExitStack() as stack:
        yield lambda *given, **state: stack.enter_context(running_explorer(*given, **state))


def fact(page, name):
    return page.locator(".facts > div", has=page.get_by_text(name)).locator("dd")


def recipe(page, name):
    """The cells of a line of the first card: the recommendation, and then the best run seen."""
    line = page.locator(".standing tbody tr").filter(has_text=re.compile(f"^{re.escape(name)}"))
    return line.locator("td:not(:first-child)")


def write(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def suggest(page, count):
    """The table that the page shows."""
    write(page, "How many", str(count))
    expect(page.locator(".suggestions tbody tr")).to_have_count(count)
    header, *lines = page.locator(".suggestions tr").evaluate_all(
        "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return pd.DataFrame(lines, columns=header)


def test_three_rounds_with_a_limit_are_done_from_the_page_and_the_workbook(start, page, tmp_path):
    """Purity falls under 97 above 70 °C, so the best allowed yield is 77, with a ligand and an
    amount that the first runs lack."""

    def run(line):
        ligand, heat, amount = (cell.value for cell in line[2:5])
        bonus = {"XPhos": 0, "dppf": -10, "SPhos": 10}[ligand]
        line[5].value, line[6].value = 0.6 * heat + 5 * amount + bonus, 102.2 - 0.07 * heat
        line[0].value, line[1].value, line[7].value = line[0].row - 1, "2026-03-02", "clear"

    book, path = openpyxl.Workbook(), tmp_path / "lab.xlsx"
    sheet, rng = book.active, np.random.default_rng(0)
    header = ["Run", "Date", "Ligand", "Heat (°C)", "Pd (mol%)", "Yield", "Purity", "Notes"]
    sheet.append(header)
    for i in range(10):
        sheet.append([None, None, ["XPhos", "dppf"][i % 2], 40 + 10 * (i % 7), rng.integers(1, 5)])
        run(sheet[i + 2])
    book.save(path)

    def do_a_round(page):
        shown, done = suggest(page, 4), sheet.max_row - 1
        new = openpyxl.load_workbook(downloaded(page, "Download as a workbook", tmp_path)).active
        assert [cell.value for cell in new[1]] == header
        assert [line[3] for line in new.values][1:] == list(map(float, shown["Heat (°C)"]))
        for line in new.iter_rows(min_row=2, values_only=True):
            sheet.append(line)
        for line in sheet.iter_rows(min_row=done + 2):
            run(line)
        book.save(path)
        expect(page.get_by_text(f"{done + 4} done.")).to_be_visible()
        expect(page.get_by_text("has changed since these were chosen")).to_be_visible()

    with running_explorer(path, state=str(tmp_path)) as server:
        page.goto(server.url)
        choose(page, "Purity", "to keep in limits")
        write(page, "The limit of Purity", ">= 97")
        write(page, "The range of Ligand", "XPhos, dppf, SPhos")
        write(page, "The range of Heat (°C)", "40 to 100 by 10")
        write(page, "The range of Pd (mol%)", "1 to 5 by 0.5")
        choose(page, "Yield", "to maximise")
        do_a_round(page)
        page.reload()
        do_a_round(page)
        page.goto("about:blank")
    page.goto(start(path, "--port", urlsplit(server.url).port, state=str(tmp_path)).url)
    expect(page.get_by_label("The limit of Purity")).to_have_value(">= 97")
    do_a_round(page)
    for name, best in {"Ligand": "SPhos", "Heat (°C)": "70", "Pd (mol%)": "5"}.items():
        expect(recipe(page, name).first).to_have_text(best)
    expect(recipe(page, "Yield").last).to_have_text("77")
    suggest(page, 1)
    assert "meets the limit" in downloaded(page, "Download a report", tmp_path).read_text("utf-8")
    space = eda.Space.read(downloaded(page, "Download the space file", tmp_path))
    assert list(space.names) == header[2:5] and space.count == 3 * 7 * 9

    path.write_bytes(b"PK, and no more")
    expect(page.get_by_role("alert")).to_contain_text("could not be read again")
    expect(page.get_by_text("22 done.")).to_be_visible()


def test_a_spreadsheet_gives_effects_and_the_next_points(explorer, runs, tmp_path):
    open_file(explorer, tmp_path / "runs.csv")
    for name in ("Run", "cost"):
        expect(explorer.get_by_label(name, exact=True)).to_have_value("ignored")
    expect(explorer.get_by_text("Binned:")).to_have_count(0)  # a campaign takes numbers as they are
    choose(explorer, "yield", "to maximise")
    expect(recipe(explorer, "yield").last).to_have_text(str(runs["yield"][:38].max()))
    expect(explorer.get_by_text("38 done, 1 failed, 1 pending")).to_be_visible()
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
    expect(explorer.locator(".suggestions td").nth(3)).to_have_text(re.compile(r"^\S+ \(\S+ to "))
    assert points["heat"].between(20, 100).all() and not points["base"].str.startswith("=").any()
    space = eda.Space.read(downloaded(explorer, "Download the space file", tmp_path))
    same = eda.plan_round(space, tmp_path / "runs.csv", 5, maximize="yield").points
    assert np.allclose(same[["heat", SCRIPT]], points[["heat", SCRIPT]])

    write(explorer, "The range of heat", "20 to")
    expect(explorer.get_by_role("alert")).to_contain_text("“heat”: write its range as")
    write(explorer, "The range of heat", "")
    runs[:12].to_csv(tmp_path / "renamed.csv", index=False)
    open_file(explorer, tmp_path / "renamed.csv")
    expect(explorer.get_by_text("12 done")).to_be_visible()
    press(explorer, "Forget these choices")
    expect(explorer.get_by_label("yield", exact=True)).to_have_value("ignored")


def test_the_page_says_how_a_file_is_read_and_pastes_its_rows(explorer, tmp_path):
    lines = [f"{i};{i / 4};{i % 3};{-999 if i == 5 else 10 + i};früh" for i in range(1, 7)]
    text = "\n".join(["Run;Menge;Stufe;Kosten;Notes", *lines]).replace(".", ",")
    (path := tmp_path / "läufe.csv").write_text(text, encoding="cp1252")
    upload(explorer, path)
    expect(explorer.get_by_role("alert")).to_contain_text("'cp1252' as “Encoding”")
    assert "--" not in explorer.get_by_role("alert").inner_text()
    explorer.get_by_label("Missing values").fill("-999")
    write(explorer, "Encoding", "cp1252")
    choose(explorer, "Kosten", "to minimise")
    expect(recipe(explorer, "Kosten").last).to_have_text("11")
    shown = suggest(explorer, 2)
    amounts = [amount.replace(".", ",") for amount in shown["Menge"]]
    header, *saved = downloaded(explorer, "Download as CSV", tmp_path).read_text().splitlines()
    explorer.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(explorer, "Copy the rows")
    expect(explorer.get_by_text("Copied.")).to_be_visible()
    copied = explorer.evaluate("navigator.clipboard.readText()").splitlines()
    assert header == text.partition("\n")[0] and copied == [x.replace(";", "\t") for x in saved]
    assert [line.split(";")[1].removesuffix(",0") for line in saved] == amounts

    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        for name, count in {"April": 3, "May": 5}.items():
            pd.DataFrame({"x": range(count), "yield": range(count)}).to_excel(book, sheet_name=name)
    open_file(explorer, path)
    expect(explorer.locator(".note").first).to_contain_text("'May' as “Sheet” in Reading options")
    press(explorer, "Reading options")
    write(explorer, "Sheet", "May")
    expect(explorer.locator(".source")).to_contain_text("5 runs")


def test_the_front_is_of_means_and_a_click_gives_the_nearest_rows(explorer, files):
    front = [(2, 90), (2.2, 88), (30, 50), (1100, 10)]
    lines = [f"{i},{latency},{power}" for i, (latency, power) in enumerate(front)]
    lines += ["4,1,70", "4,199,90", "5,35000,60"]  # the first of these alone would beat the front
    name = "dimethylaminopyridine"
    open_file(explorer, *files(runs_csv="\n".join([f"{name},latency,power", *lines])))
    choose(explorer, name, "a setting")
    choose(explorer, "latency", "to minimise")
    choose(explorer, "power", "to minimise")
    card = explorer.locator(".front")
    expect(card).to_contain_text("run more than once is drawn at its mean")

    def click(*values):
        chart = card.locator(".chart")
        expect(chart.locator("svg")).to_be_visible()
        x, y = chart.evaluate("(e, at) => echarts.init(e).convertToPixel('grid', at)", list(values))
        chart.click(position={"x": x, "y": y})
        return card.locator("h3")

    expect(click(100, 80)).to_have_text("Rows 6, 7 (the mean of 2)")
    for row, values in enumerate(front, 2):
        expect(click(*values)).to_have_text(f"Row {row}")
    card.get_by_label("Show the 1 point far behind it").check()
    expect(card.get_by_text("100,000")).to_be_visible()
    expect(click(35000, 60)).to_have_text("Row 8")
    click(*front[0])
    words = explorer.get_by_text(name, exact=True).locator("visible=true")
    lines = words.evaluate_all(
        "(all) => all.map((e) => { const r = new Range(); r.selectNodeContents(e);"
        " return r.getClientRects().length; })"
    )
    assert len(lines) >= 3 and set(lines) == {1} and not clipped(explorer.locator(".scroll"))


def test_a_space_file_and_two_results_give_the_front(explorer, runs, files, tmp_path):
    open_file(explorer, tmp_path / "runs.csv")
    upload(explorer, *files(space_toml=SPACE))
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


def test_a_round_can_match_a_value_at_a_given_and_a_shared_setting(explorer, files):
    grid = [(i * 7 % 20, i % 4, 30 + i * 11 % 50) for i in range(20)]
    lines = [f"{x},{oven},{wet},{10 * x + wet}" for x, oven, wet in grid]
    open_file(explorer, *files(runs_csv="\n".join(["x,oven,humidity,result", *lines])))
    choose(explorer, "x", "a setting")
    choose(explorer, "oven", "a setting, one for each round")
    choose(explorer, "humidity", "a given condition")
    choose(explorer, "result", "to match")
    write(explorer, "The value of result", "120")
    expect(explorer.get_by_role("status")).to_contain_text("that humidity has in this round")
    write(explorer, "The value of humidity", "70")
    expect(recipe(explorer, "x").first).to_have_text("5")
    shown = suggest(explorer, 3)
    assert set(shown["humidity"]) == {"70"} and shown["oven"].nunique() == 1
    open_file(explorer, *files(next_csv="\n".join(["x,oven,humidity,result", *lines[1:]])))
    expect(explorer.get_by_label("The value of result")).to_have_value("120")
    expect(explorer.get_by_label("The value of humidity")).to_have_value("")


def test_a_space_alone_starts_two_objectives_with_a_subset_and_an_ordering(
    explorer, files, tmp_path
):
    lists = """
    salts = { type = "subset", items = ["a", "b", "c", "d"], size = 2 }
    order = { type = "permutation", items = ["p", "q", "r"] }
    """
    open_file(explorer, *files(space_toml=lists))
    expect(explorer.locator(".roles")).to_contain_text("2 of a, b, c, d")
    write(explorer, "Results, with commas between", "gloss, cost")
    choose(explorer, "gloss", "to maximise")
    choose(explorer, "cost", "to minimise")
    suggest(explorer, 4)
    sheet = pd.read_csv(path := downloaded(explorer, "Download as CSV", tmp_path))
    assert list(sheet) == ["salts", "order", "gloss", "cost"]
    sheet.assign(gloss=range(4), cost=range(4)).to_csv(path, index=False)
    open_file(explorer, path)
    expect(explorer.locator(".source")).to_contain_text("4 runs in the space of space.toml")
    expect(explorer.get_by_label("Points of the front").locator("option")).to_have_count(4)


def test_descriptors_candidates_and_an_earlier_campaign_are_dropped_too(explorer, files):
    ligands = "name,cone,charge\nXPhos,210,1\nSPhos,200,3\ndppf,170,2\n"
    described = 'ligand = { type = "choice", descriptors = "ligands.csv" }'
    open_file(explorer, *files(space_toml=described, ligands_csv=ligands))
    expect(explorer.locator(".roles")).to_contain_text("by 2 descriptors: XPhos, SPhos, dppf")

    stock = "load\n" + "".join(f"{x}\n" for x in range(0, 60, 2))
    old = "load,result\n" + "".join(f"{x},{-abs(x - 44)}\n" for x in range(0, 60, 4))
    space, stock, old = files(space_toml='candidates = "stock.csv"', stock_csv=stock, old_csv=old)
    upload(explorer, space)
    expect(explorer.get_by_role("alert")).to_contain_text("names the file stock.csv")
    upload(explorer, stock)
    expect(explorer.locator(".roles")).to_contain_text("0, 2, 4")
    choose(explorer, "result", "to maximise")
    with explorer.expect_file_chooser() as chooser:
        press(explorer, "Add an earlier campaign…")
    chooser.value.set_files(old)
    expect(explorer.get_by_text("old.csv: 15 runs")).to_be_visible()
    assert suggest(explorer, 1)["load"][0] in ("42", "44", "46")
    press(explorer, "Leave out old.csv")
    expect(explorer.get_by_text("old.csv")).to_have_count(0)


def test_a_killed_runs_journal_opens_with_its_log(explorer, tmp_path):
    variables = {name: eda.Int(0, 9) for name in "abcde"}
    lists = {"some": eda.Subset(["p", "q", "r"], 2), "order": eda.Permutation(["u", "v", "w"])}
    (live := tmp_path / "live").mkdir()
    space = eda.Space(variables | lists)
    with eda.Run(space, sense="min", seed=1, checkpoint=live / "run.db") as run:
        points = run.ask(30)
        run.tell(points, [sum(point[name] for name in variables) for point in points])
        for path in live.iterdir():  # as a kill leaves them
            shutil.copy(path, tmp_path)
        result = run.result()
    upload(explorer, tmp_path / "run.db")
    expect(explorer.get_by_role("alert")).to_contain_text("run.db-wal")

    open_file(explorer, tmp_path / "run.db", tmp_path / "run.db-wal")
    expect(fact(explorer, "best value")).to_have_text(f"{result.value:g}")
    texts = [", ".join(x) if isinstance(x, list) else str(x) for x in result.x.values()]
    expect(explorer.locator(".settings dd")).to_have_text(texts)
    expect(explorer.locator(".effects tbody tr")).to_have_count(7)
    suggest(explorer, 2)
    press(explorer, "Network", "tab")
    expect(explorer.locator(".marginal")).to_have_count(7)


def test_a_running_journal_is_followed(start, page, tmp_path):
    path = tmp_path / "run.db"
    with eda.Run(eda.Bits(6), sense="max", algorithm="umda", seed=1, checkpoint=path) as run:

        def evaluate(count):
            points = run.ask(count)
            run.tell(points, [5 * point[4] + point[1] for point in points])

        evaluate(20)
        page.goto(start(path).url)
        expect(fact(page, "evaluations")).to_have_text("20")
        expect(page.locator(".effects tbody td").first).to_have_text("x4")
        expect(page.locator(".settings dt").nth(4)).to_have_text("x4")
        assert list(suggest(page, 1))[4] == "x4"
        press(page, "x1")
        evaluate(9)
        expect(fact(page, "evaluations")).to_have_text("29")
        expect(page.locator(".curve h3")).to_contain_text("x1")
        press(page, "Gates", "tab")
        evaluate(2)
        press(page, "Read it again")
        expect(page.locator(".source")).to_contain_text("31 evaluations")
        expect(page.locator(".question")).to_be_visible()


def test_a_journal_longer_than_any_table_of_runs_gives_new_points(explorer, tmp_path):
    space, path = eda.Bits(20), tmp_path / "run.db"
    with eda.Run(
        space, sense="max", algorithm=eda.EDA(population=110_000), checkpoint=path, seed=0
    ) as run:
        points = np.asarray(run.ask(MAX_RUNS + 1))
        run.tell(points, points.sum(axis=1))
    open_file(explorer, path)
    point = suggest(explorer, 1).to_numpy()[0, :20].astype(int)
    assert point.sum() >= 17 and not (points == point).all(axis=1).any()
