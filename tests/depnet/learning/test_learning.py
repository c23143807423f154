import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import depnet
import eda
from depnet.gates import GATES
from depnet.learning.comparison import cpds_by_gate

BUILT_IN = ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"]


def chain(rows=3000, columns=5, seed=0):
    flips = np.random.default_rng(seed).random((rows, columns)) < [0.5] + [0.15] * (columns - 1)
    return pd.DataFrame(flips.cumsum(axis=1) % 2, columns=list("abcdefghijkl"[:columns]))


@pytest.fixture
def registry():
    yield
    for name in set(GATES) - set(BUILT_IN):
        del GATES[name]


@pytest.mark.parametrize("gate", BUILT_IN)
def test_one_parent_gives_its_conditional_frequencies(gate):
    table = chain()
    net = depnet.learn(table, gate, structure=[("a", "b")])
    assert list(net.edges) == [("a", "b")]
    expected = pd.crosstab(table.a, table.b, normalize="index")
    assert net.cpd("b").table().to_numpy() == pytest.approx(expected.to_numpy(), abs=0.01)
    assert net.conditional("e")[1] == pytest.approx(table.e.mean(), abs=0.01)


@pytest.mark.parametrize("gate", ["table", "logistic", "tree"])
def test_score_search_finds_a_chain(gate):
    net = depnet.learn(chain(), gate, structure="score", significance=0.001)
    assert set(net.edges) == set(nx.path_graph("abcde").to_directed().edges)


@pytest.mark.parametrize("gate", ["logistic", "tree"])
def test_noise_gets_few_links(gate):
    noise = np.random.default_rng(0).integers(2, size=(500, 30))
    assert depnet.learn(noise, gate).number_of_edges() < 0.03 * 30 * 29


@pytest.mark.parametrize("gate", BUILT_IN)
def test_max_parents_holds(gate):
    net = depnet.learn(chain(), gate, max_parents=1)
    assert {degree for _, degree in net.in_degree} == {1}
    assert not depnet.learn(chain(), gate, max_parents=0).edges


def test_logistic_is_scikit_learns_fit():
    table = chain().assign(t=lambda t: t.a + t.c + t.e)
    net = depnet.learn(table, "logistic", structure={"t": ["b", "d"], "c": ["b", "d"]})
    for child in "tc":
        peer = LogisticRegression().fit(table[["b", "d"]].to_numpy(), table[child])
        expected = peer.predict_proba([[0, 0], [0, 1], [1, 0], [1, 1]])
        assert net.cpd(child).table().to_numpy() == pytest.approx(expected, abs=0.005)


def test_tree_finds_context_and_prints_it():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(2000, 3)), columns=list("sxy"))
    table["out"] = table.s & table.x
    leaves = depnet.learn(table, "tree").cpd("out").parameters()
    assert len(leaves) == 3
    assert set(leaves[1].idxmax().split(", ")) == {"s = 1", "x = 1"}
    assert leaves[1].max() > 0.95


@pytest.mark.parametrize("gate", BUILT_IN)
def test_no_label_is_favoured_and_threads_do_not_matter(gate, monkeypatch):
    table = chain(20_000, 8)
    net = depnet.learn(table, gate)
    flipped = table.assign(b=1 - table.b, e=1 - table.e)
    assert depnet.learn(flipped, gate).pseudo_log_likelihood(flipped) == pytest.approx(
        net.pseudo_log_likelihood(table), abs=1e-3
    )
    monkeypatch.setenv("DEPNET_THREADS", "1")
    assert nx.utils.graphs_equal(depnet.learn(table, gate), net)


@pytest.mark.parametrize("gate", BUILT_IN)
def test_learns_though_no_row_is_whole(gate):
    table = chain(6000)
    gappy = table.mask(np.arange(6000)[:, None] % 5 == np.arange(5))
    whole, net = depnet.learn(table, gate), depnet.learn(gappy, gate)
    assert net.nodes["a"]["states"] == (0, 1)
    assert net.pseudo_log_likelihood(table) > whole.pseudo_log_likelihood(table) - 0.15


@pytest.mark.parametrize("gate", BUILT_IN)
@pytest.mark.parametrize(
    "table",
    [
        {"a": [1]},
        {"a": [0, 1]},
        {"a": [0, 1, None, None], "b": [None, None, "x", "y"]},
        {"a": pd.Categorical(["x"] * 3, ["x", "y"]), "b": [True, False, True]},
    ],
)
def test_degenerate_tables(gate, table):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        net = depnet.learn(table, gate)
    assert list(net) == list(table)
    assert net.query("a", seed=0).sum() == pytest.approx(1)
    assert np.isfinite(net.pseudo_log_likelihood(table))
    assert not net.impute(table, seed=0).isna().any(axis=None)


def test_a_missing_cell_is_no_state(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n0,0\n1,1\n,1\n1,0\n")
    for table in (depnet.read_table(tmp_path / "t.csv"), pd.read_csv(tmp_path / "t.csv")):
        assert repr(depnet.learn(table, "mean").nodes["a"]["states"]) == "(0, 1)"


def test_untidy_columns_are_reported_once():
    rng = np.random.default_rng(0)
    age = rng.uniform(18, 90, 400)
    table = pd.DataFrame(
        {
            "row": range(400),
            "name": [f"p{i}" for i in range(400)],
            "customer_id": rng.choice(10**9, 400),
            "income": rng.choice(10**6, 400),
            "age": age,
            "retired": age > 65,
            "country": "ES",
            "blank": None,
        }
    )
    with pytest.warns(UserWarning) as said:
        net = depnet.learn(table, "mean")
    assert [str(w.message) for w in said] == [" ".join(net.graph["notes"])]
    assert said[0].filename == __file__
    assert net.graph["notes"] == [
        "Left out as identifiers: 'row', 'name', 'customer_id'.",
        "Binned: 'income', 'age'.",
        "Constant, so linked to nothing: 'country'.",
        "Left out, being empty: 'blank'.",
    ]
    assert list(net) == ["income", "age", "retired", "country"]
    assert np.histogram(age, [0, *net.nodes["age"]["cuts"], 99])[0] == pytest.approx(80, abs=9)
    assert net.query("retired", {"age": 85}, seed=0)[True] > 0.9


@pytest.mark.filterwarnings("ignore:Binned")
def test_bins_can_be_chosen():
    table = pd.DataFrame(
        {"x": np.arange(40) % 20 / 2, "y": np.arange(40) % 20, "z": [0] * 25 + [*range(15)]}
    )
    net = depnet.learn(table, "mean", bins={"x": [2.5, 7], "y": None})
    assert net.nodes["x"]["states"] == ("< 2.5", "2.5 to 7", ">= 7")
    assert net.nodes["y"]["states"] == tuple(range(20))
    assert len(net.nodes["z"]["states"]) == 5
    assert net.sample(1, {"x": 7}, seed=0).x[0] == ">= 7"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gate": "logistc"}, "Did you mean 'logistic'"),
        ({"gate": "noisy-or"}, "these have more: 'three'"),
        ({"structure": "best"}, "'merit', 'score'"),
        ({"structure": [("a", "z")]}, "unknown variable 'z'"),
        ({"structure": [("a", "a")]}, "own parent"),
        ({"structure": ["ab"]}, "pair"),
        ({"max_parents": -1}, "max_parents"),
        ({"significance": 0}, "significance"),
        ({"bins": 1}, "bins"),
        ({"bins": {"a": [2, 1]}}, "rising"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        depnet.learn(chain(50).assign(three=np.arange(50) % 3), **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame(), "empty"),
        (np.zeros(3), "shape"),
        ("table.csv", "read_table"),
        (pd.DataFrame([[0, 1]], columns=["a", "a"]), "more than one column"),
        (np.zeros((1, 10_001)), "at most 10,000"),
        ({"a": [[1], [2]]}, "'a' holds lists"),
    ],
)
def test_bad_tables_are_named(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        depnet.learn(table)


def test_own_gate_in_learn_and_in_an_eda(registry):
    depnet.register_gate("average", lambda conditionals, marginal: conditionals.mean())
    table = chain().assign(t=lambda t: t.a + t.c)
    own, built_in = depnet.learn(table, "average"), depnet.learn(table, "mean")
    for name in table:
        pd.testing.assert_frame_equal(own.cpd(name).table(), built_in.cpd(name).table())
    algorithm = eda.algorithm("edna-rtr", gate="average", population=64, max_parents=3)
    assert eda.maximize(sum, eda.Bits(16), algorithm=algorithm, budget=1500, seed=0).value == 16


def test_own_gate_must_give_probabilities(registry):
    depnet.register_gate("sum", lambda conditionals, marginal: conditionals.sum())
    with pytest.raises(ValueError, match="'sum' must return a probability"):
        depnet.learn(chain(), "sum")
    with pytest.raises(ValueError, match="built-in"):
        depnet.register_gate("mean", max)


def test_compare_gates_scores_unseen_rows():
    table = chain(400, 8)
    scores = depnet.compare_gates(table, seed=0)
    assert list(scores.index) == ["regression", *BUILT_IN]
    assert scores.accuracy.between(0.78, 0.92).all()
    gap = scores.train_pseudo_log_likelihood - scores.pseudo_log_likelihood
    assert gap["table"] > gap["mean"]
    given = depnet.compare_gates(table, gates=BUILT_IN[:5], structure={"b": [*"acd"]}, seed=0)
    assert list(given.parameters - 7) == [6, 4, 4, 8, 4]


def test_learning_curve_rises():
    curve = depnet.learning_curve(chain(), sizes=[20, 2000], gates=["table"], seed=0)
    small, large = curve.loc["table", "pseudo_log_likelihood"]
    assert small < large
    with pytest.raises(ValueError, match="only 2,250 rows"):
        depnet.learning_curve(chain(), sizes=[2500])


def test_one_variable_under_every_gate():
    table = chain()
    for gate, cpd in cpds_by_gate(table, "c", ["d", "b"]).items():
        expected = depnet.learn(table, gate, structure={"c": ["d", "b"]}).cpd("c")
        pd.testing.assert_frame_equal(cpd.table(), expected.table())


@pytest.mark.filterwarnings("ignore:Constant")
@pytest.mark.parametrize(
    ("name", "gate", "least"), [("nltcs", "logistic", -4.95), ("plants", "tree", -9.37)]
)
def test_public_tables_reach_full_logistic_regression(shared, name, gate, least):
    train, test = (
        pd.read_csv(shared / "density" / f"{name}.{part}.data", header=None)
        for part in ("train", "test")
    )
    assert depnet.learn(train, gate).pseudo_log_likelihood(test) > least
