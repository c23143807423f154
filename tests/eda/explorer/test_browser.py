"""The real command and the real pages, in headless Chromium."""

import re
import shutil
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import networkx as nx
import numpy as np
import pandas as pd
import psutil
import pytest

import depnet
import eda
import problems
from depnet.drawing import inline_html
from eda.explorer.made_up import MadeUp
from eda.reports.page import write_report
from problems.data import table as built_in_table

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt-get install chromium")

SCRIPT, MATH, CLOSER = "<script>alert(1)</script>", "$x^$", "</script><!--&amp;"
GATES = ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"]
PATIENCE = 120_000  # the first use compiles kernels


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(1)
    a, b = rng.random((2, 400)) < 0.5
    effect = rng.random(400) < 0.1 + 0.5 * a + 0.3 * b
    return pd.DataFrame({SCRIPT: effect * 1, MATH: a * 1, "b": np.where(b, CLOSER, "plain")})


@pytest.fixture(scope="module")
def server(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("explore") / "odd names.csv"
    table.to_csv(path, index=False)
    command = [sys.executable, "-m", "eda", "explore", str(path), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()
    assert process.returncode in (130, 0)  # 0 in a background job, which ignores Ctrl-C


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """Fails the test on a console error, a dialog, or a request to any other place."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(PATIENCE)
    complaints, requests = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    own = page.url
    page.close()
    assert complaints == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(own)] == []


@pytest.fixture
def explorer(page, server):
    page.goto(server.url)
    return page


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def choose(page, label, option):
    page.get_by_label(label, exact=True).select_option(label=option)


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)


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


def test_network_takes_evidence_and_downloads(explorer, table, tmp_path):
    net = depnet.learn(table, "table")
    press(explorer, "Network", "tab")
    choose(explorer, "Gate", "table")
    expect(explorer.get_by_role("img", name="table gate")).to_be_visible()
    card = explorer.get_by_role("group", name=SCRIPT)
    explorer.get_by_role("group", name=MATH).get_by_title("1").click()
    found = net.marginals({MATH: 1}, seed=0)
    chances = found.loc[found["variable"] == SCRIPT, "probability"]
    expect(card.locator(".number")).to_have_text([f"{chance:.3f}" for chance in chances])

    name = explorer.locator(".viewport text", has_text=SCRIPT).bounding_box()
    explorer.mouse.click(name["x"] + name["width"] / 2, name["y"] + name["height"] + 14)
    expect(explorer.locator(".details h2")).to_have_text(SCRIPT)
    cells = [f"{chance:.3f}" for chance in net.cpd(SCRIPT).table().to_numpy().ravel()]
    expect(explorer.locator(".cpd td.number")).to_have_text(cells)

    for suffix in ["json", "graphml", "gexf", "dot", "csv", "html", "svg", "png"]:
        with explorer.expect_download() as download:
            press(explorer, suffix)
        download.value.save_as(tmp_path / f"net.{suffix}")
        assert (tmp_path / f"net.{suffix}").stat().st_size > 50
    assert depnet.load(tmp_path / "net.json").cpd(SCRIPT) == net.cpd(SCRIPT)
    assert set(nx.read_graphml(tmp_path / "net.graphml").edges) == set(net.edges)
    expect(explorer.get_by_role("button", name="xmlbif")).to_be_disabled()  # it has cycles


def test_the_python_shown_repeats_each_run(explorer):
    press(explorer, "Run", "tab")
    explorer.get_by_label("Problem", exact=True).fill("trap:4x5")
    explorer.get_by_label("Generations").fill("6")
    explorer.get_by_label("Population").first.fill("400")
    explorer.get_by_label("Population").last.fill("40")
    explorer.get_by_label("Model").last.select_option(label="tree")
    press(explorer, "Run")
    outcomes = explorer.get_by_text(re.compile("^It (ran|reached|converged)"))
    expect(outcomes).to_have_count(2)
    for side, outcome in zip("AB", outcomes.all(), strict=True):
        names = {}
        exec(explorer.get_by_label(f"Python for {side}").inner_text(), names)
        result = names["result"]
        expect(outcome).to_contain_text(f"{result.value:g} after {result.evaluations:,} eval")
        links = f"best {result.value:g}, {result.network.number_of_edges()} links"
        expect(explorer.locator(".structures")).to_contain_text(links)
    explorer.get_by_label("Generation", exact=True).fill("0")
    expect(explorer.get_by_text("no model yet")).to_have_count(2)

    explorer.get_by_label("Problem", exact=True).fill("trapp:4x5")
    press(explorer, "Run")
    expect(explorer.get_by_role("alert").first).to_contain_text("unknown problem 'trapp'")


def test_files_open_in_the_page_or_give_a_message(explorer, table, tmp_path):
    (tmp_path / "bad.json").write_text('{"format": "depnet-net')
    upload(explorer, tmp_path / "bad.json")
    expect(explorer.get_by_role("alert")).to_contain_text(". bad.json: it is not a saved network")

    cancer = built_in_table("bc")[["class", "mitoses"]]
    cancer.to_csv(tmp_path / "cancer.csv", index=False)
    upload(explorer, tmp_path / "cancer.csv")
    choose(explorer, "mitoses", "2")
    expect_gates(explorer, cancer, "class", "malignant", {"mitoses": 2}, ["mean", "tree"])
    as_yes_or_no = (cancer == ["malignant", 2]).astype(int)
    expect_gates(explorer, as_yes_or_no, "class", 1, {"mitoses": 1}, ["noisy-or"])
    expect(explorer.get_by_role("alert")).to_have_count(0)

    depnet.learn(table, "mean").save(tmp_path / "net.json")
    upload(explorer, tmp_path / "net.json")
    expect(explorer.locator(".marginal")).to_have_count(3)
    press(explorer, "Gates", "tab")
    expect(explorer.get_by_text("sampled from the network")).to_be_visible()
    sample = depnet.load(tmp_path / "net.json").sample(5000, seed=0)
    score = depnet.compare_gates(sample, gates=["mean"], seed=0)["pseudo_log_likelihood"].item()
    expect(explorer.locator(".comparison tr", has_text="mean")).to_contain_text(f"{score:.3f}")

    journal = tmp_path / "run.sqlite"
    result = eda.minimize(
        sum, eda.Bits(30), algorithm=eda.EDA(population=50), budget=200, seed=1, checkpoint=journal
    )
    upload(explorer, journal)
    expect(explorer.locator(".facts dd").first).to_have_text(f"{result.value:g}")
    press(explorer, "Network", "tab")
    expect(explorer.locator(".marginal")).to_have_count(30)


def test_an_exported_page_stays_interactive(page, tmp_path):
    links = [(0, 1, 0.9), (1, 0, 0.9), (2, 1, 0.5), (3, 2, 0.1)]
    net = depnet.DependencyNetwork.from_links([SCRIPT, MATH, CLOSER, 7], None, links)
    net.export(tmp_path / "net.html")
    page.goto((tmp_path / "net.html").as_uri())
    names = page.locator(".viewport text")
    expect(names).to_have_count(4)
    assert set(names.all_text_contents()) == {SCRIPT, MATH, CLOSER, "7"}
    page.get_by_label("Link strength").fill("1")
    expect(page.locator("output[name=links]")).to_have_text("≥ 0.5: 3 of 4 links")

    press(page, "Matrix")
    expect(names).to_have_count(10)
    column = names.filter(has_text=CLOSER).first.bounding_box()
    row = names.filter(has_text=MATH).last.bounding_box()
    page.mouse.move(column["x"] + column["width"] / 2, row["y"] + row["height"] / 2)
    expect(page.get_by_role("tooltip")).to_have_text(f"{CLOSER} → {MATH} strength 0.5")
    for _ in range(3):
        press(page, "Zoom in")
    expect(names).not_to_have_count(10)
    press(page, "Show everything")
    expect(names).to_have_count(10)

    page.set_content(inline_html(net))
    expect(page.frame_locator("iframe").locator(".viewport text")).to_have_count(4)


def test_a_report_shows_the_run(page, tmp_path):
    result = eda.solve(problems.get("trap:5x9", scramble=7), algorithm="edna-rtr", seed=1)
    write_report(result, tmp_path / "run.html", title=SCRIPT)
    page.goto((tmp_path / "run.html").as_uri())
    expect(page).to_have_title(SCRIPT)
    expect(page.locator("h1")).to_have_text(SCRIPT)
    facts = page.locator(".facts dd").all_inner_texts()
    assert facts[:2] == [f"{result.value:g}", f"{result.evaluations:,}"]
    expect(page.locator(".point")).to_have_text("".join(map(str, result.x)))
    chart = page.get_by_role("img", name="best value against evaluations")
    chart.hover(position={"x": chart.bounding_box()["width"] - 2, "y": 50})
    expect(page.get_by_role("tooltip")).to_contain_text(f"best value: {result.value:g}")
    expect(page.locator(".viewport text")).to_have_count(45)


def test_the_server_answers_only_its_own_page(server):
    address = urlsplit(server.url)
    listening = [c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert [(c.family, *c.laddr) for c in listening] == [
        (socket.AF_INET, "127.0.0.1", address.port)
    ]

    def status(method, path, **headers):
        connection = HTTPConnection(address.netloc)
        connection.request(method, path, '{"source": 0}' if method == "POST" else None, headers)
        with connection.getresponse() as response:
            return response.status

    assert status("GET", "/") == status("POST", "/api/table", Origin=server.url[:-1]) == 200
    assert status("GET", "/", Host="other.example") == 400
    assert status("POST", "/api/table", Origin="http://other.example") == 403
    assert status("GET", "/pyproject.toml") == 404
