"""The real command and the real pages, in a headless browser."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect

SCRIPT, MATH, CLOSER = "<script>alert(1)</script>", "$x^$", "</script><!--&amp;"
PATIENCE = 120_000  # milliseconds; the first use compiles kernels


@contextmanager
def running_explorer(*arguments, state=None):
    """What it remembers goes to the folder `state`, which by default is a new one."""
    command = [sys.executable, "-m", "eda", "explore", *map(str, arguments), "--no-browser"]
    with (
        nullcontext(state) if state else TemporaryDirectory() as folder,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"XDG_STATE_HOME": folder}
        ) as process,
    ):
        try:
            process.state = Path(folder)
            process.url = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def choose(page, label, option):
    page.get_by_label(label, exact=True).select_option(label=option)


def upload(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def open_file(page, *paths):
    upload(page, *paths)
    expect(page.locator(".source b")).to_have_text(paths[0].name)


def downloaded(page, button, folder):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def tab_to(page, control):
    """Reach it by the Tab key alone."""
    expect(control).to_be_visible()
    for _ in range(200):
        if control.evaluate("(control) => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the Tab key does not reach {control}")


@contextmanager
def held(page, question):
    """Keep the requests for a question back until the block ends."""
    waiting, address = [], re.compile(f"/api/{question}")
    page.route(address, lambda route: waiting.append(route))
    yield
    while waiting:
        waiting.pop().continue_()
    page.unroute(address)


def clipped(boxes):
    """The text of those that have to be scrolled sideways."""
    return boxes.evaluate_all(
        "(all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((b) => b.innerText)"
    )
