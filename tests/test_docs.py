import re
import runpy
import sys
from pathlib import Path

import pytest

from depnet.gates import GATES
from eda.core import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
BLOCK_AND_OUTPUT = re.compile(BLOCK.pattern + r"(?:\s+```text\n(.*?)^```)?", BLOCK.flags)


def by_name(paths):
    return pytest.mark.parametrize("path", paths, ids=[path.name for path in paths])


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Run in an empty folder, and forget whatever the code registers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    registry.algorithms()
    tables = [GATES, *registry._MAKERS.values()]
    before = [table.copy() for table in tables]
    yield
    for table, entries in zip(tables, before, strict=True):
        table.clear()
        table.update(entries)


def test_the_readme_shows_what_its_code_prints(capsys):
    namespace = {"__name__": "__main__"}
    blocks = BLOCK_AND_OUTPUT.findall(PAGES[0].read_text("utf-8"))
    assert blocks
    for code, shown in blocks:
        exec(compile(code, "README.md", "exec"), namespace)
        printed = capsys.readouterr().out
        assert [line.rstrip() for line in printed.splitlines()] == shown.splitlines()


@by_name([page for page in PAGES[1:] if BLOCK.search(page.read_text("utf-8"))])
def test_the_code_in_a_page_runs(path):
    namespace = {"__name__": "__main__"}
    for block in BLOCK.findall(path.read_text("utf-8")):
        exec(compile(block, path.name, "exec"), namespace)


@by_name(sorted((ROOT / "examples").glob("*.py")))
def test_an_example_runs_and_answers(path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out.strip()


@by_name(PAGES)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
