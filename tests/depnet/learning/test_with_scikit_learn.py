import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import depnet


def votes(rule, rows=3000, width=14):
    """More parents than a table can hold."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(rows, width)))
    return table.assign(y=rng.random(rows) < rule(table.to_numpy())), {"y": range(width)}


def test_a_small_family_holds_the_classifiers_own_answers():
    table, links = votes(lambda x: 0.1 + 0.4 * x[:, 0] + 0.4 * x[:, 1], width=2)
    classifier = LogisticRegression(C=0.001)
    net = depnet.learn(table, classifier, structure=links)
    flags = pd.get_dummies(table[[0, 1]].astype(str))
    expected = LogisticRegression(C=0.001).fit(flags, table["y"]).predict_proba(flags)
    np.testing.assert_allclose(net.cpd("y").probabilities(table[[0, 1]]), expected, atol=1e-3)
    assert net.graph["gate"] == "LogisticRegression"
    assert not hasattr(classifier, "coef_")


@pytest.mark.parametrize(
    ("classifier", "rule", "form"),
    [
        (LogisticRegression(), lambda x: 1 / (1 + np.exp(7 - x.sum(axis=1))), "softmax"),
        (LinearSVC(), lambda x: 1 / (1 + np.exp(7 - x.sum(axis=1))), "softmax"),
        (DecisionTreeClassifier(max_depth=2), lambda x: 0.1 + 0.8 * x[:, 0] * x[:, 1], "tree"),
    ],
)
def test_a_large_family_imitates_the_classifier_and_is_saved(tmp_path, classifier, rule, form):
    table, links = votes(rule)
    depnet.learn(table, classifier, structure=links).save(tmp_path / "net.json")
    cpd, parents = depnet.load(tmp_path / "net.json").cpd("y"), table.drop(columns="y").to_numpy()
    assert cpd.form == form
    assert abs(cpd.probabilities(parents)[:, 1] - rule(parents)).mean() < 0.04


@pytest.mark.parametrize("gate", [LinearRegression(), LogisticRegression])
def test_only_a_classifier_is_a_gate(gate):
    with pytest.raises(TypeError, match="classifier"):
        depnet.learn({"a": [0, 1]}, gate)


@pytest.mark.filterwarnings("ignore")
def test_the_imputer_keeps_scikit_learns_rules():
    check_estimator(depnet.Imputer())


def test_the_imputer_fills_new_rows_and_changes_nothing_else():
    rng = np.random.default_rng(0)
    dose = rng.integers(1, 4, 300) * 10
    table = pd.DataFrame({"id": range(300), "dose": dose, "well": np.where(dose > 20, "yes", "no")})
    new = pd.DataFrame(
        {"id": [None, 5, 6], "dose": [29, None, None], "well": [None, "yes", "unheard of"]},
        index=[7, 7, 9],
    )
    filled = depnet.Imputer().fit(table).transform(new)
    assert filled.iloc[:2].to_numpy().tolist() == [[150, 29, "yes"], [5, 30, "yes"]]
    assert filled["well"][9] == "unheard of" and filled["dose"][9] in (10, 20, 30)


def test_the_imputer_in_a_pipeline():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    X = np.column_stack([np.where(rng.random(400) < 0.3, np.nan, x), x + rng.normal(0, 0.1, 400)])
    pipeline = make_pipeline(depnet.Imputer(), LogisticRegression()).fit(X, x > 0)
    assert np.abs(pipeline[0].transform(X)[:, 0] - x).mean() < 0.1
    assert pipeline.score(X, x > 0) > 0.9


def test_the_imputer_fills_categories_that_lack_the_label():
    names = [f"person {i}" for i in range(40)]
    table = pd.DataFrame({"name": names, "sky": ["sun", "rain"] * 20, "coat": ["off", "on"] * 20})
    new = {"name": [None, "new", "x"], "sky": ["rain", "sun", "sun"], "coat": [None, "off", "odd"]}
    filled = (
        depnet.Imputer()
        .fit(table.astype("category"))
        .transform(pd.DataFrame(new, dtype="category"))
    )
    assert filled.coat.tolist() == ["on", "off", "odd"] and filled.name[0] in names
    assert (filled.dtypes == "category").all()
