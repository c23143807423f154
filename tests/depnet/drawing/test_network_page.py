from browsing import CLOSER, MATH, SCRIPT, expect, press

import depnet
from depnet.drawing import inline_html
from depnet.drawing.lettering import short_names


def test_an_exported_page_stays_interactive(page, tmp_path):
    links = [(0, 1, 0.9), (1, 0, 0.9), (2, 1, 0.5), (3, 2, 0.1)]
    net = depnet.DependencyNetwork.from_links([SCRIPT, MATH, CLOSER, 7], None, links)
    net.export(tmp_path / "net.html")
    page.goto((tmp_path / "net.html").as_uri())
    names = page.locator(".viewport text")
    expect(names).to_have_count(4)
    assert set(names.all_text_contents()) == {*short_names([SCRIPT], 24), MATH, CLOSER, "7"}
    page.get_by_label("Link strength").fill("1")
    expect(page.locator("output[name=links]")).to_have_text("3 of 4 links")

    press(page, "Matrix")
    expect(names).to_have_count(10)
    column = names.filter(has_text=CLOSER).last.bounding_box()
    row = names.filter(has_text=MATH).first.bounding_box()
    page.mouse.move(column["x"] + column["width"] / 2, row["y"] + row["height"] / 2)
    expect(page.get_by_role("tooltip")).to_have_text(f"{CLOSER} → {MATH}\nstrength 0.5")
    for _ in range(3):
        press(page, "Zoom in")
    expect(names).not_to_have_count(10)
    press(page, "Show everything")
    expect(names).to_have_count(10)

    page.set_content(inline_html(net))
    expect(page.frame_locator("iframe").locator(".viewport text")).to_have_count(4)
