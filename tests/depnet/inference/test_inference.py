import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.readwrite import BIFReader
from scipy.stats import chisquare

import depnet
from depnet import DependencyNetwork


def cyclic():
    """Its conditionals belong to no joint distribution."""
    net = DependencyNetwork()
    net.add_nodes_from("ab", states=["no", "yes"])
    net.add_node("c", states=["x", "y", "z"])
    net.set_noisy_or("a", {"b": 0.7}, leak=0.2)
    net.set_mean(
        "b",
        {
            "a": {"no": [0.3, 0.7], "yes": [0.8, 0.2]},
            "c": {"x": [0.9, 0.1], "y": [0.5, 0.5], "z": [0.1, 0.9]},
        },
    )
    net.set_table("c", {"no": [0.7, 0.2, 0.1], "yes": [0.1, 0.3, 0.6]}, parents=["a"])
    return net


def stationary(net, evidence):
    """The distribution after a sweep in node order, from the full transition matrix."""
    options = [[evidence[n]] if n in evidence else s for n, s in net.nodes(data="states")]
    rows = [dict(zip(net, row, strict=True)) for row in product(*options)]
    sweep = np.eye(len(rows))
    for name in (name for name in net if name not in evidence):
        step = np.zeros_like(sweep)
        for i, row in enumerate(rows):
            for state, chance in net.conditional(name, row).items():
                step[i, rows.index({**row, name: state})] = chance
        sweep = sweep @ step
    return pd.DataFrame(rows).assign(p=np.linalg.matrix_power(sweep, 200)[0])


def random_bayesian_network(seed):
    return DiscreteBayesianNetwork.get_random(n_nodes=7, edge_prob=0.4, n_states=3, seed=seed)


def exact(model, name, evidence):
    return VariableElimination(model).query([name], evidence, show_progress=False).values


def test_hand_built_gates_follow_their_formulas():
    net = cyclic()
    assert net.conditional("a", {"b": "yes"})["yes"] == pytest.approx(1 - 0.8 * 0.3)
    assert net.conditional("b", {"a": "no", "c": "z"})["yes"] == pytest.approx(0.8)
    net.set_noisy_or("a", {"b": 0.7}, active={"a": "no", "b": "no"})
    assert net.conditional("a", {"b": "no"})["no"] == pytest.approx(0.7)


@pytest.mark.parametrize("evidence", [{}, {"c": "z"}])
def test_queries_and_samples_follow_the_stationary_distribution(evidence):
    net, truth = cyclic(), stationary(cyclic(), evidence)
    for row in net.marginals(evidence, seed=0).itertuples():
        expected = truth.p[truth[row.variable] == row.state].sum()
        assert abs(row.probability - expected) <= 4 * row.standard_error + 1e-12 < 0.01
    counts = net.sample(20_000, evidence, seed=0).value_counts()
    observed = counts[list(truth[list(net)].itertuples(index=False, name=None))]
    assert chisquare(observed, 20_000 * truth.p.to_numpy()).pvalue > 1e-3


def test_standard_error_is_the_spread_between_runs():
    answers = [cyclic().query("c", sweeps=200, seed=seed) for seed in range(60)]
    stated = np.mean([answer.attrs["standard_error"][0] for answer in answers])
    assert np.std([answer["x"] for answer in answers]) == pytest.approx(stated, rel=0.35)
    pd.testing.assert_series_equal(cyclic().query("c", sweeps=200, seed=0), answers[0])


def test_trapped_chains_warn():
    net = DependencyNetwork()
    net.add_nodes_from("ab", states=[0, 1])
    net.set_noisy_or("a", {"b": 1.0})
    net.set_noisy_or("b", {"a": 1.0})
    with pytest.warns(UserWarning, match="disagree about 'a', 'b'"):
        assert not net.query("a", seed=0).attrs["converged"]
    with pytest.warns(UserWarning, match="disagree"):
        net.sample(5, seed=0)
    with pytest.raises(ValueError, match="impossible"):
        net.sample(5, {"a": 0, "b": 1})


@pytest.mark.parametrize("seed", range(3))
def test_converted_networks_agree_with_pgmpy(seed):
    model = random_bayesian_network(seed)
    net = DependencyNetwork.from_bayesian_network(model)
    case = net.sample(1, seed=0).iloc[0].to_dict()
    first, second, *others = net
    evidence = {first: case[first], second: case[second]}
    drawn = net.sample(5000, evidence, seed=0)
    for name in others:
        assert set(net.pred[name]) == set(model.get_markov_blanket(name))
        rest = {other: state for other, state in case.items() if other != name}
        assert net.conditional(name, rest).to_numpy() == pytest.approx(exact(model, name, rest))
        truth = exact(model, name, evidence)
        assert net.query(name, evidence).to_numpy() == pytest.approx(truth)
        sampled = net.query(name, evidence, exact=False, seed=0)
        assert (abs(sampled - truth) <= 4 * np.array(sampled.attrs["standard_error"]) + 1e-9).all()
        assert np.bincount(drawn[name], minlength=3) / 5000 == pytest.approx(truth, abs=0.03)


def test_a_mixture_of_two_conversions_is_not_taken_for_one_joint():
    model = random_bayesian_network(0)
    net = DependencyNetwork.from_bayesian_network(model)
    model.add_cpds(*model.get_random_cpds(n_states=3, seed=5))
    other = DependencyNetwork.from_bayesian_network(model)
    name = max(net, key=net.in_degree)
    assert net.query(name).attrs["sweeps"] == 0
    net.nodes[name]["cpd"] = other.cpd(name)
    assert net.query(name, seed=0).attrs["sweeps"] > 0


def test_an_acyclic_network_reasons_from_effect_to_cause():
    net = DependencyNetwork()
    net.add_nodes_from(["wet", "rain", "hose"], states=[False, True])
    net.set_table("rain", [0.8, 0.2])
    net.set_table("hose", {True: 0.1, False: 0.9})
    net.set_noisy_or("wet", {"rain": 0.9, "hose": 0.6}, leak=0.05)
    truth = exact(net.to_bayesian_network(), "rain", {"wet": True})
    assert truth[1] == pytest.approx(0.2 * 0.9107 / (0.2 * 0.9107 + 0.8 * 0.107))
    assert net.query("rain", {"wet": True}).to_numpy() == pytest.approx(truth)
    sampled = net.query("rain", {"wet": True}, exact=False, seed=0)
    assert sampled.to_numpy() == pytest.approx(truth, abs=0.01)
    assert net.sample(5000, seed=0).wet.mean() == pytest.approx(0.268, abs=0.025)


def test_an_acyclic_network_too_wide_to_eliminate_is_sampled():
    net, causes = DependencyNetwork(), range(30)
    net.add_nodes_from([*causes, "effect"], states=[0, 1])
    for cause in causes:
        net.set_table(cause, [0.95, 0.05])
    net.set_noisy_or("effect", dict.fromkeys(causes, 0.5))
    truth = 0.05 * (1 - 0.5 * 0.975**29) / (1 - 0.975**30)
    assert net.query(0, {"effect": 1}, sweeps=500, seed=0)[1] == pytest.approx(truth, abs=0.006)
    drawn = net.sample(2000, {"effect": 1}, seed=0)
    assert drawn[list(causes)].mean(axis=None) == pytest.approx(truth, abs=0.005)
    with pytest.raises(ValueError, match="more than 1,000,000 cells"):
        net.to_tabular_cpd("effect")


@pytest.mark.parametrize(
    ("file", "name", "evidence"),
    [("asia", "lung", {"xray": "yes"}), ("alarm", "INTUBATION", {"SAO2": "LOW", "BP": "LOW"})],
)
def test_public_networks_are_right_or_warn(shared, file, name, evidence):
    path = shared / "bif" / f"{file}.bif"
    net, truth = depnet.load(path), exact(BIFReader(path).get_model(), name, evidence)
    assert net.query(name, evidence).to_numpy() == pytest.approx(truth, abs=1e-6)
    with pytest.warns(UserWarning, match="disagree"):
        net.query(name, evidence, exact=False, sweeps=300, seed=0)


def test_impossible_evidence_is_refused(shared):
    net = depnet.load(shared / "bif" / "asia.bif")
    for is_exact in (True, False):
        with pytest.raises(ValueError, match="impossible"):
            net.query("lung", {"either": "no", "tub": "yes"}, exact=is_exact)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda n: n.query("a", {"c": "w"}), "'c' has no state 'w'. Known: 'x', 'y', 'z'"),
        (lambda n: n.sample(1, {"d": 1}), "unknown variable 'd'. Known: 'a', 'b', 'c'"),
        (lambda n: n.conditional("b", {"a": "no"}), "none for 'c'"),
        (lambda n: n.impute(pd.DataFrame({"a": ["no"]})), "no column 'b', 'c'"),
        (lambda n: n.pseudo_log_likelihood({"a": [0], "b": [0], "c": [0]}), "known states"),
        (lambda n: n.set_table("a", [0.5, 0.6]), "adding up to 1"),
        (lambda n: n.set_mean("a", {"b": {"no": [1, 0]}}), "given b = yes"),
        (lambda n: n.set_noisy_or("a", {"c": 0.5}), "'c' has 3"),
        (lambda n: n.set_noisy_or("a", {"b": 2}), "from 0 to 1"),
        (lambda n: n.to_bayesian_network(), "the cycle 'a' -> 'b' -> 'a'"),
    ],
)
def test_mistakes_are_named(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(cyclic())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda n: n.remove_edge("a", "c"), "needs the edge 'a' -> 'c'"),
        (lambda n: n.add_node("a", cpd=n.cpd("b")), "'a' holds the CPD of 'b'"),
        (lambda n: n.remove_node("c"), "'b' needs 'c'"),
        (lambda n: n.add_edge("b", "c"), "no probabilities for the edge 'b' -> 'c'"),
        (lambda n: n.add_node("d"), "'d' has no states"),
        (lambda n: n.add_node("d", states=[0, 1]), "'d' has no CPD"),
        (lambda n: n.add_node("c", states=[0, 1]), "needs 'c' to have the states"),
    ],
)
def test_check_names_what_an_edit_broke(edit, message):
    net = cyclic()
    copy = net.copy()
    edit(copy)
    net.check()
    for use in (copy.check, lambda: copy.sample(1)):
        with pytest.raises(ValueError, match=message):
            use()


def test_a_subgraph_answers_what_it_can():
    part = cyclic().subgraph(["a", "b"])
    assert part.conditional("a", {"b": "no"})["yes"] == pytest.approx(0.2)
    with pytest.raises(ValueError, match="needs 'c'"):
        part.query("a")


def test_pseudo_log_likelihood_is_the_sum_of_conditionals():
    net = cyclic()
    table = net.sample(10, seed=0)
    logs = [np.log(net.conditional(n, row)[row[n]]) for _, row in table.iterrows() for n in net]
    assert net.pseudo_log_likelihood(table[["c", "b", "a"]]) == pytest.approx(sum(logs) / 10)
    assert net.pseudo_log_likelihood(table.to_numpy()) == pytest.approx(sum(logs) / 10)


def test_a_missing_parent_does_not_learn_from_the_cell_being_scored():
    net, truth = cyclic(), stationary(cyclic(), {})
    table = pd.DataFrame({"a": [None] * 500, "b": None, "c": "z"})
    expected = np.log(truth.p[truth.c == "z"].sum())
    assert net.pseudo_log_likelihood(table) == pytest.approx(expected, abs=0.02)


def test_impute_fills_only_gaps_and_keeps_types():
    on = np.arange(300) % 2
    table = pd.DataFrame(
        {
            "key": on,
            "count": pd.array(on + 3, dtype="Int64"),
            "word": np.array(['é, "x"', "y"])[on],
            "kind": pd.Categorical.from_codes(on, ["low", "high"]),
            "flag": pd.array(on == 1, dtype="boolean"),
            "size": on * 100 + np.random.default_rng(0).random(300),
        },
        index=np.arange(300) // 2,
    )
    hidden = np.random.default_rng(0).random(table.shape) < [0] + [0.1] * 5
    gappy = table.mask(hidden)
    with pytest.warns(UserWarning, match="Binned"):
        filled = depnet.learn(gappy, bins=2).impute(gappy.assign(extra=None), seed=0)
    pd.testing.assert_frame_equal(filled.drop(columns="extra"), table, atol=1)
    assert (filled["size"] == table["size"])[~hidden[:, 5]].all()
    assert gappy.isna().sum().sum() == hidden.sum()


def test_impute_can_draw():
    net = DependencyNetwork.from_bayesian_network(model := random_bayesian_network(1))
    first, *_, last = net
    table = pd.DataFrame(np.nan, range(4000), list(net)).assign(**{first: 2})
    shares = net.impute(table, draw=True, seed=0)[last].value_counts(normalize=True).sort_index()
    assert shares.to_numpy() == pytest.approx(exact(model, last, {first: 2}), abs=0.03)


def test_an_unseen_label_in_a_table_is_kept_and_said():
    table = pd.DataFrame({"a": ["no", None], "b": ["no", "yes"], "c": ["x", "new"]})
    with pytest.warns(UserWarning, match="'new' in 'c'"):
        assert list(cyclic().impute(table, seed=0).c) == ["x", "new"]


def test_impute_beats_the_mode_on_mushrooms(shared):
    table = depnet.read_table(shared / "tables" / "mushrooms.csv")
    hidden = (np.random.default_rng(0).random(table.shape) < 0.1) & table.notna().to_numpy()
    gappy = table.mask(hidden)
    with warnings.catch_warnings(action="ignore"):
        filled = depnet.learn(gappy, "log-odds").impute(gappy, seed=0)
    by_mode = gappy.fillna(gappy.mode().iloc[0])
    right = [(guess == table).to_numpy()[hidden].mean() for guess in (filled, by_mode)]
    assert right[0] > right[1] + 0.15


def test_recommend_ranks_what_goes_with_a_basket():
    rng = np.random.default_rng(0)
    tea, beer = rng.random((2, 1000)) < 0.3
    noise = rng.random((2, 1000)) < 0.1
    net = depnet.learn({"tea": tea, "beer": beer, "milk": tea ^ noise[0], "nuts": beer ^ noise[1]})
    assert net.recommend(["tea"]).index[0] == "milk"
    assert list(net.recommend({"beer": True}, top=1).index) == ["nuts"]
    assert "tea" not in net.recommend("tea")


@pytest.mark.filterwarnings("ignore:Binned")
def test_values_are_recognised_as_files_and_people_write_them(tmp_path):
    rng = np.random.default_rng(0)
    on = rng.random(200) < 0.5
    table = pd.DataFrame(
        {
            "on": on,
            "day": pd.to_datetime(np.where(on, "2020-01-01", "2020-01-02")),
            "dose": np.where(on, 0.2, 0.3).astype("float32"),
            "size": rng.normal(3 * on),
        }
    )
    net = depnet.learn(table, "mean")
    written = table.assign(on=np.where(on, "TRUE", "FALSE"), size=table["size"].astype(str))
    written.to_csv(tmp_path / "t.csv", index=False)
    for same in (written, depnet.read_table(tmp_path / "t.csv")):
        assert net.pseudo_log_likelihood(same) == net.pseudo_log_likelihood(table)

    written.loc[0, "size"], table.loc[0, "size"] = "unknown", np.nan
    with pytest.warns(UserWarning, match="unknown"):
        assert net.pseudo_log_likelihood(written, seed=0) == net.pseudo_log_likelihood(
            table, seed=0
        )


@pytest.mark.parametrize("seed", [-1, "x", 1.5])
def test_a_bad_seed_is_named(seed):
    rows = cyclic().sample(8, seed=0)
    for ask in (cyclic().impute, depnet.compare_gates):
        with pytest.raises(ValueError, match="seed must be"):
            ask(rows, seed=seed)
    with pytest.raises(ValueError, match="seed must be"):
        cyclic().query("a", seed=seed)


def test_evidence_may_be_true_where_a_spreadsheet_wrote_it_in_capitals():
    net = depnet.learn(pd.DataFrame({"a": ["TRUE", "FALSE"] * 9, "b": [1, 0] * 9}), "mean")
    assert net.conditional("b", {"a": True}).equals(net.conditional("b", {"a": "TRUE"}))


def test_a_truth_that_was_read_as_text_matches_in_any_case():
    net = depnet.learn({"paid": ["True", "False"] * 20, "sent": ["yes", "no"] * 20})
    for paid in ("true", "TRUE", True):
        assert net.query("sent", {"paid": paid})["yes"] > 0.9


def test_the_interval_of_what_never_happened_reaches_zero():
    net = depnet.learn({"sky": ["sun", "rain"] * 200, "coat": ["off", "on"] * 200})
    answer = net.query("coat", {"sky": "rain"})
    assert (answer.attrs["low"][0], answer.attrs["high"][1]) == (0, 1)
