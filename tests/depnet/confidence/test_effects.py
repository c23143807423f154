import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import depnet

pytestmark = pytest.mark.filterwarnings("ignore:Binned")


def effects_on(child, table, **options):
    parents = [name for name in table if name != child]
    links = depnet.learn(table, "mean", structure={child: parents}, **options).links()
    return links.set_index("parent").effect


@pytest.fixture(scope="module")
def confounded():
    """x goes with y, but lowers it at any one level of z."""
    z, x, y = np.random.default_rng(0).normal(size=(3, 2000))
    return pd.DataFrame({"z": z, "x": z + x / 2, "y": 2 * z - (z + x / 2) + y / 2})


def test_an_effect_is_the_partial_correlation(confounded):
    precision = np.linalg.inv(confounded.cov())
    expected = -precision[2, :2] / np.sqrt(precision[2, 2] * precision.diagonal()[:2])
    assert confounded.x.corr(confounded.y) > 0 > expected[1]
    assert effects_on("y", confounded)[["z", "x"]].tolist() == pytest.approx(expected, abs=0.02)
    gappy = confounded.mask(np.random.default_rng(1).random(confounded.shape) < 0.25)
    assert effects_on("y", gappy)[["z", "x"]].tolist() == pytest.approx(expected, abs=0.05)


def test_other_parents_are_allowed_for_as_labels_and_curves():
    rng = np.random.default_rng(0)
    group, (z, x, y) = rng.integers(3, size=1500), rng.normal(size=(3, 1500))
    shared = np.array([0, 3, 1])[group] + z**2
    table = {"group": np.array(list("pqr"))[group], "z": z, "x": shared + x, "y": shared - x + y}
    found = effects_on("y", pd.DataFrame(table))
    assert found["x"] < -0.6 and np.isnan(found["group"])


@pytest.mark.parametrize(
    ("less", "more", "sign"),
    [(0, 1, 1), (False, True, 1), ("No", "Yes", 1), (5, 2, -1), ("low", "high", np.nan)],
)
def test_two_labels_have_a_sign_only_if_their_order_is_plain(confounded, less, more, sign):
    flag = pd.Categorical.from_codes((confounded.z < 0) * 1, [more, less])
    found = effects_on("y", pd.DataFrame({"flag": flag, "y": confounded.y}))
    np.testing.assert_equal(np.sign(found["flag"]), sign)


def test_the_summary_counts_the_rows_of_links(confounded):
    net = depnet.learn(confounded, "mean", forbidden=[("x", "y")], required=[("y", "x")])
    links, summary = net.links(), net.summary()
    assert f"{len(links)} links in 3 pairs" in summary
    assert f"Sure: {(links.confidence >= 0.9).sum()} links" in summary
    assert f"{links.effect[0]:+.2f}" in summary


def test_confidence_and_effect_are_saved_and_exported(confounded, tmp_path):
    table = confounded.assign(band=pd.qcut(confounded.z, 3, labels=list("qpr")).astype(str))
    links = depnet.learn(table, "mean").links().set_index(["parent", "child"])
    assert links.effect.isna().any() and links.effect.notna().any()
    readers = {"json": depnet.load, "graphml": nx.read_graphml, "gexf": nx.read_gexf}
    for suffix in [*readers, "dot", "csv"]:
        depnet.learn(table, "mean").export(tmp_path / f"n.{suffix}")
    for key in ("confidence", "effect"):
        expected = links[key].dropna()
        for suffix, read in readers.items():
            assert nx.get_edge_attributes(read(tmp_path / f"n.{suffix}"), key) == dict(expected)
        in_dot = re.findall(f'{key}="(.*?)"', (tmp_path / "n.dot").read_text())
        assert sorted(map(float, in_dot)) == sorted(expected)
        assert pd.read_csv(tmp_path / "n.csv")[key].dropna().tolist() == expected.tolist()
