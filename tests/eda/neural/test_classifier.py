"""The classifier, its file, its commands and its study."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import problems
from eda import NeuralClassifier
from eda.cli import main
from eda.neural.validation import fold_scores, scores, stratified_folds

FIXTURE = Path(__file__).parents[2] / "fixtures" / "classifier-v1.json"


def plants(rows=60):
    """A plant thrives if it is tall or stands in the sun, but not both."""
    rng = np.random.default_rng(0)
    height, light = rng.choice([10, 12, 30, 33], rows) + 0.5, rng.choice(["sun", "shade"], rows)
    thrives = np.where((height > 20) != (light == "sun"), "yes", "no")
    return pd.DataFrame({"height": height, "thrives": thrives, "light": light})


def split(frame, target):
    return frame.drop(columns=target), frame[target]


def command(capsys, *arguments):
    code = main(list(map(str, arguments)))
    return code, *capsys.readouterr()


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    check_estimator(NeuralClassifier(budget=200))


def test_it_works_in_a_pipeline():
    X, y = split(problems.table("bc"), "class")
    pipeline = make_pipeline(PCA(3), NeuralClassifier(layers=(2,), budget=300))
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.94


@pytest.mark.parametrize(
    ("name", "layers", "bar"), [("bc", (4, 3), 0.1104), ("ecoli", (4, 2), 0.1667)]
)
def test_it_fits_closer_than_the_chapter(name, layers, bar):
    X, y = split(problems.table(name), "class")
    model = NeuralClassifier(layers=layers, penalty=0).fit(X, y)
    assert scores(model, X, y).rmse == pytest.approx(model.result_.value)
    assert model.result_.value < bar
    assert model.evaluations_ <= 50_000


def test_noisy_labels_get_a_stronger_penalty_within_the_budget():
    def fitted(noise):
        X, y = make_classification(200, 6, flip_y=noise, class_sep=3, random_state=0)
        return NeuralClassifier(layers=(6,), budget=7_000).fit(X, y)

    clean, noisy = fitted(0), fitted(0.5)
    assert noisy.penalty_ > clean.penalty_
    assert noisy.result_.evaluations < noisy.evaluations_ <= 7_000


def test_a_fold_is_scaled_without_its_held_out_rows():
    X, y = split(plants(), "thrives")
    folds, model = stratified_folds(y, 5, seed=0), NeuralClassifier(budget=200)
    assert np.sum(folds, axis=0).tolist() == [1] * len(y)
    assert np.ptp([(y[fold] == "yes").sum() for fold in folds]) <= 1
    X.loc[folds[0].argmax(), "height"] = 1e9  # would flatten the column, were it seen
    (first,) = fold_scores(model, X, y, folds[:1])
    assert first.accuracy_pct > 90


def test_missing_and_new_values_have_a_stated_treatment():
    X, y = split(plants(), "thrives")
    model = NeuralClassifier(budget=200).fit(X, y)
    odd = pd.DataFrame({"light": ["sun", None], "height": [None, 12], "other": 1})
    alike = pd.DataFrame({"height": [X["height"].mean(), 12], "light": ["sun", "moon"]})
    np.testing.assert_array_equal(model.predict_proba(odd), model.predict_proba(alike))


def test_a_saved_model_predicts_the_same(tmp_path):
    X, y = split(plants().assign(name=[f"plant {i}" for i in range(60)]), "thrives")
    with pytest.warns(UserWarning, match="'name' is left out"):
        model = NeuralClassifier(budget=200).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = NeuralClassifier.load(tmp_path / "model.json")
    np.testing.assert_array_equal(
        loaded.predict_proba(X.drop(columns="name")), model.predict_proba(X)
    )


def test_the_first_format_still_opens():
    X, y = split(plants(), "thrives")
    assert NeuralClassifier.load(FIXTURE).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade"),
        ({"version": True}, "damaged"),
        ({"format": "other"}, "not a trained model"),
        ({"weights": [1.0]}, "do not fit"),
        ({"classes": ["a", "b", "c"]}, "do not fit"),
        ({"features": [{"kind": "number"}]}, "lacks 'name'"),
        ({"layers": None}, "damaged"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(FIXTURE.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        NeuralClassifier.load(path)


@pytest.mark.parametrize("header", [True, False])
def test_train_then_predict(tmp_path, capsys, header):
    old, new, model, frame = tmp_path / "old.csv", tmp_path / "new.csv", tmp_path / "m", plants()
    frame.to_csv(old, index=False, header=header)
    frame.drop(columns="thrives").to_csv(new, index=False, header=header)
    options = ["--target", "Thrives" if header else 1, "--budget", 200, "--cv", 3, "--out", model]
    facts = json.loads(command(capsys, "train", old, *options, "--json")[1])
    assert (facts["layers"], facts["cv_correct_pct"]) == ([3, 16, 1], 100)
    assert command(capsys, "predict", model, new)[1].split() == ["prediction", *frame["thrives"]]
    assert json.loads(command(capsys, "predict", model, old, "--json")[1])["accuracy_pct"] == 100


@pytest.mark.parametrize(("options", "ignored"), [([], '["row"]'), (["--keep", "row"], "[]")])
def test_row_numbers_do_not_give_the_class_away(tmp_path, capsys, options, ignored):
    frame = plants().sort_values("thrives").assign(row=range(1, 61))
    frame.to_csv(path := tmp_path / "plants.csv", index=False)
    arguments = "--target", "thrives", "--budget", 50, "--json", *options
    assert f'"ignored": {ignored}' in command(capsys, "train", path, *arguments)[1]


def test_rows_with_no_target_are_left_out(tmp_path, capsys):
    frame = plants().assign(thrives=["", *np.arange(59) % 2])
    frame.to_csv(path := tmp_path / "plants.csv", index=False)
    _, out, _ = command(capsys, "train", path, "--target", "thrives", "--budget", 50, "--json")
    assert '"classes": [0, 1], "rows": 59' in out


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, ["--target", "thrive"], "Did you mean 'thrives'"),
        ({"thrives": "yes"}, [], "only one class"),
        ({"thrives": np.linspace(0, 1, 60)}, [], "continuous"),
        ({"thrives": ["no"] + ["yes"] * 59}, ["--cv", 5], "two rows or more"),
        ({"height": [1.5] * 59 + ["tall"]}, [], "'height' holds numbers, but also 'tall'"),
        ({}, ["--cv", 1], "at least 2"),
        ({}, ["--ignore", "height", "--ignore", "light"], "no column is left"),
        ({}, ["--algorithm", "umda"], "These do"),
        ({}, ["--out", "no/such/folder.json"], "there is no folder"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, capsys, change, options, message):
    plants().assign(**change).to_csv(path := tmp_path / "plants.csv", index=False)
    code, out, error = command(capsys, "train", path, "--target", "thrives", *options)
    assert (code, out) == (2, "")
    assert message in error


def test_the_study_sets_published_beside_measured(tmp_path, capsys):
    options = ["--problems", "bc", "--algorithms", "es", "es+bp", "--quick", "--out", tmp_path]
    code, out, _ = command(capsys, "study", "ann-weights", *options)
    assert code == 0
    assert "0.1104 ± 0.0017" in out
    runs = pd.read_csv(tmp_path / "runs.csv").query("algorithm == 'es' and seed == 1")
    direct = NeuralClassifier(layers=(4, 3), algorithm="es", budget=2_000, seed=1)
    value = direct.fit(*split(problems.table("bc"), "class")).result_.value
    assert runs["train_rmse"].iloc[0] == pytest.approx(value)
    curve = pd.read_csv(tmp_path / "convergence.csv").query("algorithm == 'es'")
    assert curve.set_index("evaluations")["train_rmse"][2_000] == pytest.approx(value)
    assert "Mann-Whitney" in set(pd.read_csv(tmp_path / "tests.csv")["test"])
    assert (tmp_path / "convergence.png").stat().st_size


def test_kiln_runs_only_from_a_users_file(tmp_path, capsys):
    study = ["study", "ann-weights", "--problems", "kiln", "--quick", "--out", tmp_path / "out"]
    assert "--kiln FILE" in command(capsys, *study)[2]
    stand_in = pd.DataFrame(np.random.default_rng(0).random((40, 8))).assign(c=np.arange(40) % 8)
    stand_in.to_csv(path := tmp_path / "stand-in.csv", index=False, header=False)
    code, out, _ = command(capsys, *study, "--kiln", path, "--algorithms", "umda-c")
    assert code == 0
    assert "## kiln" in out
