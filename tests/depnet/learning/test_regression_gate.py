"""The default gate: kinds, curves, thresholds, rules, weights and odd cells."""

import numpy as np
import pandas as pd
import pytest

import depnet
from depnet.gates.regression.additive import least_squares
from depnet.gates.regression.growing import Inputs, Outcomes, joined, trial_groves
from depnet.gates.regression.splitting import Style, split_rows

pytestmark = pytest.mark.filterwarnings("ignore:Binned", "ignore:Weighted", "ignore:Left out")


@pytest.fixture(scope="module")
def trips():
    rng, rows = np.random.default_rng(0), 700
    origin, goal = rng.integers(3, size=rows), rng.integers(4, size=rows)
    price, age = rng.uniform(100, 900, rows).round(2), rng.uniform(20, 100, rows)
    table = pd.DataFrame(
        {
            "origin": np.array(list("abc"))[origin],
            "goal": np.array(list("wxyz"))[goal],
            "price": price,
            "paid": np.minimum(rng.uniform(100, 700, rows).round(2), price),
            "age": age,
            "senior": age > 61,
            "miles": rng.permutation(np.arange(12) * 97 + 50).reshape(3, 4)[origin, goal],
            "visits": np.where((visits := rng.poisson(age / 30)) > 6, 9, visits),
        }
    )
    return table, depnet.learn(table, kinds={"miles": "real"})


def test_a_threshold_is_sharp_and_its_interval_holds(trips):
    _, net = trips
    for age, truth in [(58, 0), (60.5, 0), (61.5, 1), (64, 1)]:
        answer = net.query("senior", {"age": age})
        assert answer.attrs["low"][1] <= truth <= answer.attrs["high"][1]
    assert net.query("senior", {"age": 58})[True] < 0.05


def test_a_count_is_taken_and_predicted_by_value(trips):
    table, net = trips
    assert 8 not in net.nodes["visits"]["states"]
    assert net.query("senior", {"visits": 8})[True] > net.query("senior", {"visits": 0})[True] + 0.3
    assert (net.predict(table, "visits") - table.age / 30).abs().mean() < 0.2
    filled = net.impute(table[:50].assign(visits=np.nan)).visits
    assert set(filled) <= set(table.visits)


def test_samples_keep_rules_and_decimals(trips):
    table, net = trips
    drawn, route = net.sample(500, numbers=True, seed=0), ["origin", "goal", "miles"]
    assert len(drawn.merge(table[route].drop_duplicates())) > 0.95 * len(drawn)
    assert (drawn.paid <= drawn.price).all() and (drawn.price == drawn.price.round(2)).all()
    assert (drawn.senior == (drawn.age > 61)).mean() > 0.97
    assert drawn.dtypes.equals(table.dtypes)


def test_a_filled_number_keeps_its_bound_beside_other_gaps(trips):
    table, net = trips
    filled = net.impute(table[:200].assign(paid=np.nan, age=np.nan, visits=np.nan))
    assert (filled.paid <= filled.price).all()


def test_the_odd_cells_are_the_most_surprising(trips):
    table, net = trips
    rows = table[:60].assign(note="no variable").astype({"goal": object})
    rows.loc[0, "miles"], rows.loc[1, "price"] = rows.miles[0] + 1, 9000
    rows.loc[2, "senior"], rows.loc[3, "goal"], rows.loc[4, "age"] = not rows.senior[2], "?", np.nan
    scores = net.surprise(rows)
    assert scores.columns.equals(rows.columns) and scores.note.isna().all()
    assert scores.isna().sum().sum() == len(rows) + 1 and np.isnan(scores.age[4])
    assert scores[["miles", "price", "senior", "goal"]].idxmax().tolist() == [0, 1, 2, 3]
    assert (scores[5:] > 3).mean(axis=None) < 0.05


@pytest.mark.parametrize("slip", [17.5, 350])
def test_a_slip_is_odd_though_the_network_learned_from_it(slip):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"height": rng.normal(172, 10, 200).round(1), "pulse": rng.normal(size=200)}
    )
    table.loc[10, "height"] = slip
    scores = depnet.learn(table).surprise(table).height
    assert scores[10] > 6 > scores.drop(10).max()


def test_a_curve_is_followed_and_a_scale_is_not_a_set_of_labels():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 400)
    grade = np.clip(np.rint(x + 3 + rng.normal(size=400)), 0, 6).astype(int)
    net = depnet.learn({"x": x, "y": np.sin(x) + rng.normal(0, 0.1, 400), "grade": grade})
    new = pd.DataFrame({"x": [-2.5, -1.5, 0, 1.5, 2.5], "grade": [1, 2, 3, 4, 5]})
    assert net.predict(new, "y").to_numpy() == pytest.approx(np.sin(new.x), abs=0.1)
    assert net.cpd("grade").parameters().columns[0] == "mean of grade"


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_columns_unit_does_not_matter(unit):
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    net = depnet.learn({"x": x, "y": unit * (x + noise / 10)})
    assert (net.predict({"x": [-1, 1]}, "y") / unit).tolist() == pytest.approx([-1, 1], abs=0.1)


def test_sampling_weights_give_the_population():
    rng = np.random.default_rng(0)
    town = rng.random(1000) < 0.5
    table = pd.DataFrame({"town": town, "pay": rng.normal(10 + 5 * town), "w": 0.5 + 4 * town})
    net = depnet.learn(table, weights="w")
    answer, share = net.query("town"), np.average(town, weights=table.w)
    assert "w" not in net and answer[True] == pytest.approx(share, abs=0.01)
    assert answer.attrs["frequency"][1] == pytest.approx(share)
    assert net.sample(2000, numbers=True, seed=0).pay.mean() == pytest.approx(10 + 5 * share, 0.02)


def test_folds_predict_as_a_fit_without_them_would():
    rng, weights = np.random.default_rng(0), np.arange(1.0, 41)
    inputs, outcomes = rng.normal(size=(3, 40)), rng.normal(size=(40, 1))
    fit = least_squares(inputs, np.arange(3), np.zeros(3, bool), outcomes, weights, 40, folds=4)
    design, seen = np.vstack([np.ones(40), inputs]), weights * (np.arange(40) % 4 != 1)
    ridge = np.diag(np.append(0, 1 / fit.variances))
    slopes = np.linalg.solve(design * seen @ design.T + ridge, design * seen @ outcomes)
    assert fit.unseen[1::4] == pytest.approx(design.T[1::4] @ slopes)


def test_the_kernel_walks_a_forest_as_plain_code_does():
    rng = np.random.default_rng(0)
    ranks, values = rng.integers(50, size=(101, 3)), rng.normal(size=101)
    outcomes = Outcomes(values[:, None], values, (values > 0) * 1, 2, np.ones(101))
    groves = trial_groves(Inputs(ranks, ranks, 2), outcomes, 100)
    assert np.isfinite([grove.means for grove in groves]).all()  # each row is left out of some tree
    forest = joined(groves, np.ones(3), 6)
    assert min(np.bincount(own)[own].min() for own in forest.leaves(ranks).T) >= 5

    def leaf(row, node):
        while forest.tested[node] >= 0:
            is_above = row[forest.tested[node]] > forest.thresholds[node]
            node = forest.right[node] if is_above else node + 1
        return np.count_nonzero(forest.tested[:node] < 0)

    assert forest.leaves(ranks).tolist() == [[leaf(row, r) for r in forest.roots] for row in ranks]


def test_a_tree_with_a_bucket_for_each_value_splits_as_scikit_learns_does():
    from sklearn.tree import DecisionTreeRegressor

    rng = np.random.default_rng(0)
    ranks, weights = rng.integers(4, size=(300, 3)), rng.exponential(size=300)
    targets = rng.normal(np.sin(ranks[:, :2] * ranks[:, 1:]))
    tested, thresholds, _ = split_rows(1024 * ranks, targets, weights, Style(32, 1), 20, rng)
    tree = DecisionTreeRegressor(min_samples_leaf=20).fit(ranks, targets, weights).tree_
    assert tested.tolist() == tree.feature.clip(-1).tolist() and len(tested) > 10
    assert (thresholds // 1024 == tree.threshold // 1)[tested >= 0].all()


def test_smooth_columns_get_no_step():
    rng = np.random.default_rng(0)
    radius = rng.lognormal(2.5, 0.25, 500)
    shapes = {
        "radius": radius,
        "area": radius**2,
        "mass": radius**3,
        "wave": 2 + np.sin(radius / 2),
    }
    net = depnet.learn({name: own * rng.lognormal(0, 0.02, 500) for name, own in shapes.items()})
    assert [name for name in net if net.cpd(name).regression.has_jumps] == []


def test_a_number_that_repeats_settles_a_label_after_saving_too(tmp_path):
    rng = np.random.default_rng(0)
    origin, goal = rng.integers(4, size=600), rng.integers(25, size=600)
    miles = (rng.normal(0, 30, (4, 25)) + 40 * np.arange(25)).round(2)[origin, goal]
    table = pd.DataFrame({"origin": origin.astype(str), "goal": goal.astype(str), "miles": miles})
    depnet.learn(table).save(tmp_path / "net.json")
    net, route = depnet.load(tmp_path / "net.json"), table.groupby(["goal", "miles"]).origin
    common = table[route.transform("size") >= 5]
    assert net.predict(common, "origin").equals(common.origin)
    assert net.predict_proba(common, "origin").max(axis=1).min() > 0.95
    other = common.assign(miles=common.miles + 0.001)  # no route's
    assert net.predict_proba(other, "origin").max(axis=1).min() < 0.8


def test_parents_that_go_together_leave_an_interval_narrow():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(rng.normal(size=(1000, 1)), 0.02, (1000, 3)), columns=[*"xyz"])
    table["sum"] = table.sum(axis=1) + rng.normal(0, 0.02, 1000)
    net = depnet.learn(table)
    middle = net.nodes["sum"]["medians"][2] / 3
    for evidence in ({"x": middle}, dict.fromkeys("xyz", middle)):
        assert net.query("sum", evidence).attrs["low"][2] > 0.85


def test_a_scale_is_widened_for_people_who_go_to_its_ends():
    rng = np.random.default_rng(0)
    answers = rng.normal(rng.normal(size=(2000, 1)), 1.5, (2000, 6)) * rng.lognormal(
        0, 0.8, (2000, 1)
    )
    table = pd.DataFrame(np.rint(answers).clip(-2, 2).astype(int))
    ends = depnet.learn(table[:1000]).predict_proba(table[1000:], 0)[[-2, 2]].sum(axis=1)
    halves = (table[0][1000:].abs() == 2).groupby(ends > ends.median()).mean()
    assert ends.groupby(ends > ends.median()).mean().tolist() == pytest.approx(halves, abs=0.06)
    assert halves[True] > halves[False] + 0.25
