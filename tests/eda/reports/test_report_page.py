from browsing import SCRIPT, expect

import eda
import problems
from eda.reports.page import write_report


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
