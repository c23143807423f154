import gzip
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.readwrite import BIFReader

import depnet
from depnet import DependencyNetwork
from depnet.io.bayesian_files import parse

BIF = """network two_variables { property author = "a; b" ; }
variable a { type discrete [ 3 ] { <5, 5-12, Asy/Patch }; property see = http://x/y ; }
/* probability ( a ) { table 1; } */
variable b { type discrete [ 2 ] { default, table }; }
probability ( a ) { table 0.2, 0.3, 0.5; }
probability ( b | a ) { (5-12) 0.4, 0.6; default 0.9, 1e-1; }
"""
OLDER = """network "Two" { } // as JavaBayes writes it
variable "a" { type discrete[3] { "<5" "5-12" "Asy/Patch" }; property "position = (1, 2)" ; }
variable "b" { type discrete[2] { "default" "table" }; }
probability ( "b" "A" ) { table 0.9 0.4 0.9 0.1 0.6 0.1 ; }
probability ( "a" ) { table 0.2 0.3 0.5 ; }
"""


def loaded(folder, text, name="net.bif"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return depnet.load(folder / name)


def assert_same_model(ours, theirs):
    assert set(ours.edges) == set(theirs.edges)
    for cpd in theirs.get_cpds():
        own = ours.get_cpds(cpd.variable)
        assert (own.variables, own.state_names) == (cpd.variables, cpd.state_names)
        np.testing.assert_allclose(own.values, cpd.values, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [BIF, OLDER, BIF.replace("\n", " "), BIF.replace("\n", "\r"), gzip.compress(BIF.encode())],
    ids=["plain", "older", "one line", "CR", "compressed"],
)
def test_valid_bif_in_its_many_forms(tmp_path, text):
    net = loaded(tmp_path, text, "net.bif" if isinstance(text, str) else "net.bif.gz")
    table = net.bayesian_form().cpd("b").table()
    assert table["default"].to_dict() == {"<5": 0.9, "5-12": 0.4, "Asy/Patch": 0.9}
    assert net.query("a", {"b": "table"})["5-12"] == pytest.approx(0.18 / 0.25)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("default 0.9, 1e-1;", "", r"line 6.*no probabilities for \(<5\)"),
        ("(5-12)", "(6)", "unknown state '6'"),
        ("(5-12) 0.4, 0.6;", "(5-12) 0.4, 0.6; (5-12) 0.5, 0.5;", "repeated"),
        ("0.4, 0.6", "0.4", "needs 2 numbers, but has 1"),
        ("0.4, 0.6", "0.4, 0.7", "add up to 1"),
        ("0.4, 0.6", "-0.4, 1.4", "add up to 1"),
        ("b | a", "b | c", "'c', which is not declared"),
        ("( a ) { table 0.2, 0.3,", "( a | b ) { default 0.2, 0.3,", "cycle"),
        ("1e-1; }", "1e-1;", "not closed"),
        (BIF, "a,b\n1,2", "no variable"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=rf"net\.bif: .*{cause}"):
        loaded(tmp_path, BIF.replace(old, new))


def test_a_default_row_cannot_ask_for_a_vast_table():
    names = [f"v{i}" for i in range(41)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ 0, 1 }}; }}" for name in names)
    families = [" ".join(names), *names[1:]]
    text += "".join(f"probability ( {family} ) {{ default 0.5, 0.5; }}" for family in families)
    with pytest.raises(ValueError, match="above the limit"):
        parse(text)


LABELS = st.lists(
    st.text("a1é ,;|(){}[]/*\\'<&=\t", min_size=1, max_size=4)
    | st.sampled_from(["variable", "probability", "property", "table", "default", "network"]),
    min_size=2,
    max_size=2,
    unique=True,
)


@settings(deadline=None)
@given(LABELS, LABELS, st.sampled_from(["net.bif", "net.xmlbif"]))
def test_whatever_is_exported_loads(tmp_path_factory, names, states, file):
    net, path = DependencyNetwork(), tmp_path_factory.getbasetemp() / file
    net.add_nodes_from(names, states=tuple(states))
    net.set_table(names[0], [1e-5, 1 - 1e-5])
    net.set_noisy_or(names[1], {names[0]: 0.5})
    net.export(path)
    back = depnet.load(path).bayesian_form()
    assert list(back.edges) == list(pairwise(names))
    for name in names:
        assert back.cpd(name).states == tuple(states)
        np.testing.assert_allclose(back.cpd(name).table(), net.cpd(name).table(), rtol=1e-12)


@pytest.mark.parametrize("name", ["asia", "alarm"])
def test_published_networks_go_back_to_pgmpy_and_to_their_files(shared, tmp_path, name):
    model = BIFReader(shared / "bif" / f"{name}.bif").get_model()
    depnet.load(shared / "bif" / f"{name}.bif").save(tmp_path / "net.json")
    for net in depnet.load(tmp_path / "net.json"), DependencyNetwork.from_bayesian_network(model):
        assert_same_model(net.to_bayesian_network(), model)
    for suffix in "bif", "xmlbif":
        net.export(path := tmp_path / f"net.{suffix}")
        assert_same_model(DiscreteBayesianNetwork.load(str(path), filetype=suffix), model)


def test_an_edited_network_is_no_longer_the_bayesian_one(tmp_path):
    net, other = loaded(tmp_path, BIF), loaded(tmp_path, BIF.replace("0.4, 0.6", "0.5, 0.5"))
    assert net.copy().bayesian_form() is not None
    assert net.subgraph(["a"]).bayesian_form() is None
    net.nodes["b"]["cpd"] = other.cpd("b")
    assert net.bayesian_form() is None
    with pytest.raises(ValueError, match="acyclic"):
        net.export(tmp_path / "edited.bif")


@pytest.mark.parametrize("read", [nx.read_gexf, nx.read_graphml])
def test_attributes_with_reserved_names_or_mixed_types(tmp_path, read):
    net, suffix = DependencyNetwork([("a", "b")]), read.__name__.removeprefix("read_")
    net.nodes["a"].update(parents=["x", "y"], start="soon", size=1)
    net.nodes["b"].update(viz="none", size="large")
    net.export(path := tmp_path / f"net.{suffix}")
    nodes, mark = read(path).nodes, "_" * (suffix == "gexf")
    assert nodes["a"][f"parents{mark}"] == '["x", "y"]'
    assert (nodes["a"][f"start{mark}"], nodes["b"]["size"]) == ("soon", "large")
