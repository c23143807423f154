import copy
import csv
import datetime
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.models import DiscreteBayesianNetwork

import depnet
from depnet import DependencyNetwork
from eda.cli import main

FIXTURE = Path(__file__).parents[2] / "fixtures" / "network-v1.json"
AWKWARD = ['a "b", c', "é: ü", "=1+1", "<b>&amp;</b>", "back\\slash\\N"]


def line(names, states):
    """An acyclic network in which each variable follows the last."""
    net = DependencyNetwork()
    net.add_nodes_from(names, states=tuple(states))
    net.set_table(names[0], [0.25, 0.75])
    for parent, child in nx.utils.pairwise(names):
        net.set_noisy_or(child, {parent: 0.5}, leak=0.125)
    return net


@pytest.mark.parametrize("gate", ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"])
@pytest.mark.filterwarnings("ignore:Binned")
def test_save_and_load_lose_nothing(gate, tmp_path):
    x = np.random.default_rng(0).random(200)
    table = pd.DataFrame(
        {"x": x, 1: x > 0.4, ("t", 2): pd.cut(x, 2), "é": np.where(x > 0.6, "1", "")}
    )
    net = depnet.learn(table, gate, bins=2)
    net.save(tmp_path / "net.json")
    loaded = depnet.load(tmp_path / "net.json")
    assert nx.utils.graphs_equal(loaded, net)
    pd.testing.assert_frame_equal(
        loaded.impute(table.shift(), seed=0), net.impute(table.shift(), seed=0)
    )


labels = st.recursive(
    st.text() | st.integers() | st.floats(allow_nan=False) | st.booleans() | st.dates(),
    lambda inner: st.tuples(inner, inner),
    max_leaves=3,
)


@given(
    st.lists(labels, min_size=2, max_size=3, unique=True),
    st.lists(labels, min_size=2, max_size=2, unique=True),
)
def test_any_names_and_labels_keep_their_types(tmp_path_factory, names, states):
    path, net = tmp_path_factory.getbasetemp() / "labels.json", line(names, states)
    net.save(path)
    loaded = depnet.load(path)
    assert nx.utils.graphs_equal(loaded, net)
    assert repr(list(loaded.nodes(data="states"))) == repr(list(net.nodes(data="states")))


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path, net = tmp_path / "net.json", line("ab", [0, 1])
    net.graph["made"] = datetime.datetime(2020, 1, 2, 3)
    net.save(path)
    net.graph["f"] = print
    with pytest.raises(TypeError, match="cannot be saved"):
        net.save(path)
    assert depnet.load(path).graph == {"made": datetime.datetime(2020, 1, 2, 3)}
    assert list(tmp_path.iterdir()) == [path]


def test_version_1_opens_and_means_the_same():
    net = depnet.load(FIXTURE)
    case = {
        "mean": "yes",
        "softmax": 1,
        "noisy-or": True,
        "table": 7.5,
        "tree": ("a", 1),
        "product": "on",
    }
    assert {name: net.cpd(name).form for name in net} == {name: name for name in case}
    chances = [net.conditional(name, case).iloc[-1] for name in case]
    assert chances == pytest.approx([0.7, 0.5, 0.55, 0.9, 0.25, 0.75])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:300], "cut short"),
        (lambda text: "[1]", "not a saved network"),
        (lambda text: "[" * 100_000, "not a saved network"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer depnet"),
        (lambda text: text.replace('"numbers"', '"n"'), "lacks 'numbers'"),
        (lambda text: text.replace("0.7", "7"), "CPD of 'mean'"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, damage, message):
    (tmp_path / "net.json").write_text(damage(FIXTURE.read_text()))
    with pytest.raises(ValueError, match=message):
        depnet.load(tmp_path / "net.json")


@settings(max_examples=150)
@given(st.data())
def test_any_changed_value_is_refused_or_still_gives_probabilities(tmp_path_factory, data):
    document = holder = json.loads(FIXTURE.read_text())
    key = "nodes"
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 9)):
        holder = holder[key]
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = data.draw(st.sampled_from(keys))
    holder[key] = copy.copy(
        data.draw(st.sampled_from([-1, 0, 2, 10**6, 10**30, None, "x", [], {}]))
    )
    path = tmp_path_factory.getbasetemp() / "changed.json"
    path.write_text(json.dumps(document))
    try:
        net = depnet.load(path)
        net.check()
    except ValueError:
        return
    for name in net:
        assert net.cpd(name).table().sum(axis=1).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(("suffix", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_graph_formats_keep_text(tmp_path, suffix, read):
    net = line(AWKWARD, AWKWARD[:2])
    nx.set_edge_attributes(net, 0.25, "strength")
    net.export(tmp_path / f"net.{suffix}")
    back = read(tmp_path / f"net.{suffix}")
    assert list(back.edges(data="strength")) == list(net.edges(data="strength"))
    assert json.loads(back.nodes[AWKWARD[0]]["states"]) == AWKWARD[:2]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_the_names_as_they_are(tmp_path):
    line(AWKWARD, [0, 1]).export(tmp_path / "net.dot")
    svg = subprocess.run(["dot", "-Tsvg", tmp_path / "net.dot"], capture_output=True, check=True)
    assert [t.text for t in ElementTree.fromstring(svg.stdout).iterfind(".//{*}text")] == AWKWARD


def test_the_edge_list_runs_no_formula(tmp_path):
    line(AWKWARD[:3], [0, 1]).export(tmp_path / "net.csv")
    with (tmp_path / "net.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["parent", "child", "strength"], [*AWKWARD[:2], ""], [AWKWARD[1], "'=1+1", ""]]


@pytest.mark.parametrize(
    ("suffix", "names", "states"),
    [("xmlbif", AWKWARD, AWKWARD[:2]), ("bif", ["a", "b-2", "c_d"], ["0", "1.5"])],
)
def test_bayesian_formats_round_trip(tmp_path, suffix, names, states):
    path, net = tmp_path / f"net.{suffix}", line(names, states)
    net.export(path)
    assert set(DiscreteBayesianNetwork.load(str(path), filetype=suffix).edges) == set(net.edges)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n").rstrip())
    evidence = {names[-1]: states[1]}
    pd.testing.assert_series_equal(
        depnet.load(path).query(names[0], evidence), net.query(names[0], evidence)
    )
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ValueError, match=f"net.{suffix}"):
        depnet.load(path)


@pytest.mark.parametrize(
    ("file", "names", "message"),
    [
        ("n.bif", ['a"b', "c"], "BIF cannot hold 'a\"b'"),
        ("n.bif", ["a", "A"], "case"),
        ("n.graphml", ["a\x00", "c"], "control character"),
        ("n.gexf", [1, "1"], "both written '1'"),
        ("n.txt", ["a", "b"], ".graphml"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(tmp_path, file, names, message):
    with pytest.raises(ValueError, match=message):
        line(names, [0, 1]).export(tmp_path / file)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("states", [None, [[0, 1]] * 4])
def test_a_network_without_cpds(tmp_path, states):
    net = DependencyNetwork.from_links(
        range(4), states, [(0, 1, 0.5), (1, 0, 0.5), (1, 2, 2)], at=[1]
    )
    net.edges[1, 2]["coefficient"] = -1.5
    assert repr(net) == "<DependencyNetwork: 4 variables, 3 links in 2 pairs, no CPDs>"
    assert net.summary().splitlines()[2:] == [
        "Strongest links    strength",
        "  1 -> 2                  2",
        "  0 <-> 1               0.5",
        "",
        "Cycles: 1 pair linked both ways; 2 variables on a cycle, in 1 group",
        "Components: 2",
        "  3 variables: 0, 1, 2",
        "  1 with no link: 3",
    ]
    for suffix in ("json", "graphml", "gexf", "csv"):
        net.export(tmp_path / f"net.{suffix}")
        assert "-1.5" in (tmp_path / f"net.{suffix}").read_text()
    assert nx.utils.graphs_equal(depnet.load(tmp_path / "net.json"), net)
    with pytest.raises(ValueError, match="no CPDs"):
        net.sample(1)


@pytest.fixture
def table_file(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n" + "x,0,k\ny,1,k\n" * 20)
    return str(tmp_path / "t.csv")


@pytest.mark.filterwarnings("ignore:Constant")
def test_learn_command(table_file, tmp_path, capsys):
    out = str(tmp_path / "net.json")
    assert main(["learn", table_file, "--gate", "mean", "--out", out, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["links"][0]["strength"] == pytest.approx(np.log(2))
    assert facts["notes"] == ["Constant, so linked to nothing: 'c'."]
    assert depnet.load(out).conditional("a", {"b": 1})["y"] == pytest.approx(21 / 22)
    assert main(["learn", table_file]) == 0
    assert "<->" in capsys.readouterr().out
    assert main(["learn", table_file, "--out", table_file]) == 2
    assert Path(table_file).read_text().startswith("a,b,c")


@pytest.mark.filterwarnings("ignore:Constant")
def test_gates_command(table_file, capsys):
    assert main(["gates", table_file, "--json"]) == 0
    assert [row["accuracy"] for row in json.loads(capsys.readouterr().out)["gates"]] == [1] * 7
    assert main(["gates", table_file, "--gate", "mean", "--sizes", "10", "20"]) == 0
    assert "held-out PLL" in capsys.readouterr().out


def test_learn_prints_strict_json_for_an_infinite_state(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("a,b\n" + "1.5,0\ninf,1\n" * 5)
    assert main(["learn", str(tmp_path / "t.csv"), "--gate", "mean", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert facts["variables"][0]["states"] == [1.5, "Infinity"]


def test_save_and_load_do_not_pass_for_export(tmp_path):
    net, path = DependencyNetwork([("a", "b")]), tmp_path / "net.graphml"
    with pytest.raises(ValueError, match="use export"):
        net.save(path)
    net.export(path)
    with pytest.raises(ValueError, match="load reads what save wrote"):
        depnet.load(path)
