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
DECIMAL = re.compile(r"-?\d+\.\d+")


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


def printed_and_shown(place, capsys):
    blocks = BLOCK_AND_OUTPUT.findall(PAGES[0].read_text("utf-8"))
    assert len(blocks) == 2
    code, shown = blocks[place]
    exec(compile(code, "README.md", "exec"), {"__name__": "__main__"})
    return capsys.readouterr().out, shown


def test_the_readme_shows_what_its_networks_print(capsys):
    """A last decimal may round the other way on another processor."""
    printed, shown = printed_and_shown(0, capsys)
    assert DECIMAL.sub("", printed).split() == DECIMAL.sub("", shown).split()
    found, expected = ([float(n) for n in DECIMAL.findall(text)] for text in (printed, shown))
    assert found == pytest.approx(expected, rel=0.005, abs=0.011)


def test_the_readme_shows_what_its_search_finds(capsys):
    """Another processor's rounding gives another run, which must come to the same findings."""
    printed, shown = printed_and_shown(1, capsys)
    assert float(printed.split()[0]) == pytest.approx(float(shown.split()[0]), rel=0.02)
    assert re.search(r"^matters +(\w+)", printed, re.M)[1] in re.findall(r"(\w+) +\d+% \(", shown)
    for heading in ("scale", "evidence"):
        assert re.search(f"^{heading} +\\w+", shown, re.M)[0] in printed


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
