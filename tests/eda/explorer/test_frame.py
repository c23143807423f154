"""What the views share: the open file, the place in the address, and the server."""

import socket
from http.client import HTTPConnection
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import urlsplit

import psutil
from browsing import (
    MATH,
    PATIENCE,
    SCRIPT,
    choose,
    expect,
    open_file,
    press,
    running_explorer,
    upload,
)

from depnet.gates import table_gates
from eda.explorer.server import shown_in_browser

REFUSED = {
    "cut.json": (b'{"format": "depnet-net', "cut.json: it is not a saved network"),
    "column.csv": (b"a\n" + b"x\ny\n" * 9, "has one column"),
    "row.csv": (b"a,b\n1,2\n", "has one row"),
    "constant.csv": (b"a,b\n" + b"1,2\n" * 9, "every column is constant"),
    "picture.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "PNG"),
    "run.db-wal": (b"7\x7f\x06\x82", "only a part of a journal; open it with run.db"),
}


def test_a_refusal_is_in_sight_and_leaves_the_open_file(explorer, tmp_path):
    expect(explorer.locator(".comparison tbody tr")).to_have_count(len(table_gates()))
    explorer.keyboard.press("End")
    for name, (content, reason) in REFUSED.items():
        (tmp_path / name).write_bytes(content)
        upload(explorer, tmp_path / name)
        expect(explorer.get_by_role("alert")).to_contain_text(reason)
        expect(explorer.get_by_role("alert")).to_be_in_viewport(ratio=1)
        expect(explorer.locator(".source b")).to_have_text("odd names.csv")
    expect(explorer.locator(".question")).to_contain_text(SCRIPT)


def test_reload_and_back_keep_the_file_and_the_choices(explorer, tmp_path):
    question = explorer.locator(".question")
    choose(explorer, "Variable", MATH)
    expect(question).to_contain_text(f"P({MATH} = 1 |")
    rows = "".join(f"r{i},{sky},{sky == 'rain'}\n" for i, sky in enumerate(["sun", "rain"] * 40))
    (tmp_path / "sky.csv").write_text("id,sky,coat\n" + rows)
    open_file(explorer, tmp_path / "sky.csv")
    expect(explorer.locator(".note", has_text="id")).to_be_in_viewport()
    choose(explorer, "Variable", "coat")
    choose(explorer, "sky", "rain")
    expect(question).to_have_text("P(coat = True | sky = rain)")
    press(explorer, "Network", "tab")
    explorer.get_by_role("group", name="sky").get_by_title("sun").click()
    explorer.wait_for_function("decodeURIComponent(location.hash).includes('\"given\":[[')")

    explorer.reload()
    expect(explorer.get_by_role("button", name="sky = sun")).to_be_visible()
    explorer.go_back()
    expect(question).to_have_text("P(coat = True | sky = rain)")
    while explorer.locator(".source b").inner_text() == "sky.csv":
        explorer.go_back()
        explorer.wait_for_timeout(50)
        expect(explorer.get_by_role("tabpanel")).to_have_attribute("aria-busy", "false")
    expect(question).to_contain_text(f"P({MATH} = 1 |")


def test_a_page_outlives_its_server_without_mixing_files(page, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b\n" + "x,u\ny,v\n" * 9)
    with running_explorer(path) as server:
        page.goto(server.url)
        expect(page.locator(".comparison tbody tr")).to_have_count(len(table_gates()))
    expect(page.get_by_text("table.csv is no longer followed")).to_be_visible()
    choose(page, "b", "u")
    expect(page.get_by_role("alert")).to_contain_text("The explorer has stopped.")
    assert all("ERR_CONNECTION" in complaint for complaint in page.complaints)
    page.complaints.clear()

    path.write_text("a,b\n" + "x,v\ny,u\n" * 9)
    with running_explorer(path, "--port", urlsplit(server.url).port) as again:
        choose(page, "b", "v")
        expect(page.get_by_role("alert")).to_contain_text("Open the whole address")
        expect(page.locator("output")).to_have_count(0)
        assert all("403" in complaint for complaint in page.complaints)
        page.goto(f"{again.url}#{urlsplit(page.url).fragment}")
        page.complaints.clear()
        expect(page.get_by_role("alert")).to_contain_text("could not be opened again")
        expect(page.locator(".comparison tbody tr")).to_have_count(len(table_gates()))
        page.wait_for_load_state("networkidle")
    expect(page.get_by_text("table.csv is no longer followed")).to_be_visible()
    assert all("ERR_CONNECTION" in complaint for complaint in page.complaints)
    page.complaints.clear()


def test_the_server_answers_only_its_own_page(server):
    address = urlsplit(server.url)
    listening = [c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert [(c.family, *c.laddr) for c in listening] == [
        (socket.AF_INET, "127.0.0.1", address.port)
    ]

    def status(method, path, **headers):
        connection = HTTPConnection(address.netloc)
        connection.request(
            method, path, '{"source": "none"}' if method == "POST" else None, headers
        )
        with connection.getresponse() as response:
            return response.status

    page, question = address.path, f"{address.path}api/table"
    assert status("GET", page) == status("POST", question, Origin=f"http://{address.netloc}") == 200
    assert status("GET", page, Host="other.example") == 400
    assert status("POST", question, Origin="http://other.example") == 403
    assert status("GET", f"{page}pyproject.toml") == 404
    assert status("GET", "/") == status("GET", page[:-2]) == status("POST", "/api/table") == 403


def test_the_browser_is_given_no_secret_on_its_command_line(server, browser, monkeypatch):
    opened = SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with shown_in_browser(server.url), browser.new_page() as page:
        page.goto(given := opened.get())
        expect(page.locator(".source b")).to_have_text("odd names.csv", timeout=PATIENCE)
        assert urlsplit(server.url).path.strip("/") not in given
        assert Path(urlsplit(given).path).parent.stat().st_mode & 0o077 == 0
