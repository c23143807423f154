import numpy as np
import pytest
from browsing import CLOSER, MATH, SCRIPT, clipped, expect, press

import depnet
from depnet.drawing import inline_html, palette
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


def show(page, net, folder):
    net.export(folder / "net.html")
    page.goto((folder / "net.html").as_uri())


def find(page, text):
    page.get_by_label("Find a variable").fill(text)
    page.keyboard.press("Enter")


def corners(marks):
    boxes = marks.evaluate_all("(all) => all.map((mark) => mark.getBoundingClientRect().toJSON())")
    return np.array([[[b["left"], b["top"]], [b["right"], b["bottom"]]] for b in boxes])


@pytest.mark.parametrize("name", ["asia", "alarm"])
def test_no_name_covers_an_arrowhead(page, shared, tmp_path, name):
    net = depnet.load(shared / "bif" / f"{name}.bif").bayesian_form()
    show(page, net, tmp_path)
    heads = page.locator(".viewport path[d^='M0 0L']")
    expect(heads).to_have_count(net.number_of_edges())
    centres, names = corners(heads).mean(axis=1)[:, None], corners(page.locator(".viewport text"))
    assert len(names) >= 0.9 * len(net)
    assert not ((names[:, 0] < centres) & (centres < names[:, 1])).all(axis=2).any()


def test_links_are_coloured_by_their_sign(page, tmp_path):
    net = depnet.DependencyNetwork.from_links("abcd", None, [(0, 1, 1), (1, 2, 2), (2, 3, 3)])
    net.edges["a", "b"]["effect"], net.edges["b", "c"]["effect"] = 0.4, -0.3
    show(page, net, tmp_path)
    for colour in (palette.POSITIVE, palette.NEGATIVE, palette.MUTED):
        expect(page.locator(f".viewport path[fill=none][stroke='{colour}']")).to_have_count(1)
    expect(page.locator(".details .effect")).to_have_text(["", "\u22120.30", "+0.40"])


def test_every_state_of_a_cpd_is_in_sight(page, tmp_path):
    rng = np.random.default_rng(0)
    table = {name: rng.choice(list("abcdefghi"), 200) for name in ("odor", "cap", "gill")}
    show(page, depnet.learn(table, "mean", structure={"odor": ["cap", "gill"]}), tmp_path)
    find(page, "odor")
    expect(page.locator(".cpd th.number")).to_have_count(9)
    assert not clipped(page.locator(".cpd-panel .scroll"))


def test_a_wide_matrix_names_the_variable_found_in_letters_that_grow(page, tmp_path):
    names = [f"satisfaction_with_the_service_in_week_{i}_of_the_trial" for i in range(300)]
    links = [(i, i + 1, 1.0) for i in range(299)]
    show(page, depnet.DependencyNetwork.from_links(names, None, links), tmp_path)
    labels = page.locator(".viewport text", has_text="satis")
    size = "(label) => parseFloat(getComputedStyle(label).fontSize)"
    small = labels.first.evaluate(size)
    find(page, "week_137_")
    expect(labels.filter(has_text="137")).to_have_count(2)
    assert labels.first.evaluate(size) >= 12 > small
    press(page, "Show everything")
    expect(labels.first).to_have_css("font-size", f"{small:g}px")
    expect(labels.filter(has_text="137")).to_have_count(2)
