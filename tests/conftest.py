import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# A shell's background jobs ignore Ctrl-C, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def brief_surrogate(monkeypatch):
    """For tests of the searches that follow it: by default it thinks for seconds in each run."""
    monkeypatch.setattr("eda.auto.tuning.THINKING", 0.3)


@pytest.fixture(scope="session")
def shared():
    """The folder of public instances and tables, which is not part of the repository."""
    if not (folder := os.environ.get("DEPNET_DATA")):
        pytest.skip("needs DEPNET_DATA, a folder of public data; see docs/development.md")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium: apt-get install chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all of a module's tests, since opening it costs more than most of them."""
    return browser.new_page(viewport={"width": 1024, "height": 768}, reduced_motion="reduce")


@pytest.fixture
def page(tab):
    """Fails the test on a console error, a dialog, a request to any other place, or a page that
    does not fit 1,024 pixels. A test that means to cause `complaints` takes them out."""
    from browsing import PATIENCE, expect

    expect.set_options(timeout=PATIENCE)
    tab.set_default_timeout(PATIENCE)
    tab.complaints = complaints = []
    requests = []
    listeners = {
        "console": lambda message: message.type == "error" and complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.message),
        "dialog": lambda dialog: (complaints.append(dialog.message), dialog.dismiss()),
        "request": lambda request: requests.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    own = re.match(r"http://[^/]*/|[^#]*", tab.url)[0]
    width = tab.evaluate("document.documentElement.scrollWidth")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.goto("about:blank")
    tab.unroute_all(behavior="ignoreErrors")
    assert complaints == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(own)] == []
    assert width <= 1024
