import json
import re
import warnings
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

import depnet
import eda
import problems
from depnet import DependencyNetwork
from depnet.drawing import figures, lettering, pages, scene
from depnet.drawing.scene import Scene

ODD_NAMES = ["<script>alert(1)</script>", "$x^$", "_hidden", "a&b", 7]


def blocks_of(drawn):
    groups = drawn.clusters.groups
    return {frozenset(np.flatnonzero(groups == g).tolist()) for g in set(groups)}


@pytest.mark.parametrize("algorithm", ["edna-rtr", "auto"])
def test_a_scrambled_trap_shows_as_nine_blocks(algorithm):
    problem = problems.get("trap:5x9", scramble=7)
    drawn = Scene.of(eda.solve(problem, algorithm=algorithm, seed=1).network)
    truth = {frozenset(map(int, factor)) for factor in problem.factors}
    assert blocks_of(drawn) == truth
    assert set(map(frozenset, drawn.clusters.order.reshape(9, 5).tolist())) == truth


def test_a_thousand_variables_keep_their_blocks_among_weak_links():
    rng = np.random.default_rng(0)
    blocks = rng.permutation(1000).reshape(200, 5).tolist()
    noise = [(*rng.choice(1000, 2, replace=False), 0.01 * rng.random()) for _ in range(3000)]
    real = [(a, b, rng.uniform(0.1, 0.3)) for own in blocks for a in own for b in own if a != b]
    drawn = Scene.of(DependencyNetwork.from_links(range(1000), None, noise + real))
    assert blocks_of(drawn) == set(map(frozenset, blocks))
    assert pdist(drawn.positions).min() > 0.8


def test_a_grid_is_laid_out_with_neighbours_near():
    grid = DependencyNetwork(nx.grid_2d_graph(8, 8).to_directed())
    drawn = Scene.of(grid)
    distances = squareform(pdist(drawn.positions))
    assert distances[drawn.parents, drawn.children].mean() < distances.mean() / 3
    assert pdist(drawn.positions).min() > 0.6


def test_past_the_limits_the_strongest_links_are_kept_and_it_says_so(monkeypatch):
    monkeypatch.setattr(scene, "MAX_NODES", 4)
    links = [(0, 1, 0.1), (2, 3, 0.9), (4, 5, 0.5)]
    drawn = Scene.of(DependencyNetwork.from_links(range(7), None, links))
    assert drawn.variables == [2, 3, 4, 5]
    assert drawn.strengths.tolist() == [0.5, 0.9]
    assert "2 strongest links" in drawn.note


@pytest.mark.parametrize(
    "edges",
    [
        [],
        [(0, 0)],
        [(0, 1), (1, 2)],
        [(0, 1, {"strength": 0})],
        [(0, 1, {"strength": np.nan}), (1, 2, {"strength": -2}), (2, 3, {"strength": np.inf})],
    ],
)
def test_odd_networks_are_drawn(edges, tmp_path):
    net = DependencyNetwork(edges)
    net.export(tmp_path / "net.png")
    assert (tmp_path / "net.png").read_bytes().startswith(b"\x89PNG")
    net.export(tmp_path / "net.html")
    text = (tmp_path / "net.html").read_text(encoding="utf-8")
    data = json.loads(re.search('id="data">(.*?)</script>', text)[1])["network"]
    assert data["names"] == list(map(str, net))
    assert np.isfinite(np.array(data["positions"], dtype=float)).all()


def test_names_stay_text_in_svg(tmp_path):
    links = [(i, i + 1, 0.5) for i in range(4)]
    DependencyNetwork.from_links(ODD_NAMES, None, links).export(tmp_path / "net.svg")
    texts = ElementTree.parse(tmp_path / "net.svg").iterfind(".//{*}text")
    assert {element.text for element in texts} >= set(map(str, ODD_NAMES))


@pytest.mark.parametrize("gate", ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"])
def test_a_large_cpd_is_shown_as_its_parameters(gate):
    rows = np.random.default_rng(0).integers(2, size=(300, 9))
    rows[:, 0] = rows[:, 1] | rows[:, 2]
    net = depnet.learn(rows, gate, structure={0: range(1, 9)})
    shown, parameters = pages.cpd_data(net, 0), net.cpd(0).parameters()
    assert shown["rows"] == pytest.approx(parameters.to_numpy()[:200], abs=1e-6)
    assert {len(label) for label in shown["labels"]} == {len(shown["headings"])}


def test_shortened_names_never_collide():
    start, end = "How satisfied were you with ", " during your most recent stay?"
    names = [f"{start}{what}{end}" for what in ("the bed", "the bath", "the bar" + "r" * 50)]
    names += [
        f"{start}the bar{'r' * 50}s{end}",
        "温度" * 30 + "甲",
        "温度" * 30 + "乙",
        1,
        "1",
        "1 (2)",
    ]
    labels = lettering.short_names(names, 24)
    assert len(set(labels)) == len(names)
    assert "bath" in labels[1]
    assert max(map(lettering.width, labels)) <= 24 + len(" (2)")


@pytest.mark.parametrize("suffix", ["png", "svg"])
def test_no_name_is_drawn_as_boxes(tmp_path, suffix):
    """With a font for them or without, matplotlib finds every glyph that it is asked for."""
    net = DependencyNetwork.from_links(["温度", "压力大小", "\U00013000"], None, [(0, 1, 1.0)])
    with warnings.catch_warnings(record=True, action="always") as said:
        for draw in figures.draw_graph, figures.draw_matrix:
            draw(net, (figure := Figure()).add_subplot())
            figure.savefig(tmp_path / f"own.{suffix}")
        net.export(tmp_path / f"net.{suffix}")
    assert all("no installed font" in str(warning.message) for warning in said)
    if suffix == "svg":
        assert "压力大小" in (tmp_path / "net.svg").read_text(encoding="utf-8")


def test_weak_links_are_seen_and_doubtful_ones_dashed():
    links = [(0, 1, 1.0), (2, 3, 1.0), (1, 2, 1e-4)]
    net = DependencyNetwork.from_links("abcd", None, links)
    assert pages.network_data(net, with_cpds=False)["links"]["confidences"] is None
    net.edges["b", "c"]["confidence"], net.edges["a", "b"]["confidence"] = 0.2, 0.99
    sent = json.loads(pages.as_json(pages.link_data(Scene.of(net))))
    assert dict(zip(sent["parents"], sent["confidences"], strict=True)) == {
        1: 0.2,
        0: 0.99,
        2: None,
    }
    figures.draw_graph(net, ax := Figure().add_subplot())
    lines = ax.collections[0]
    assert lines.get_colors()[:, 3].min() >= 0.5 and min(lines.get_linewidths()) >= 0.7
    assert [dashes is not None for _, dashes in lines.get_linestyles()] == [True, False, False]
