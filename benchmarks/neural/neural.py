"""The network problem's speed, and what the trainers reach on it.

python -m benchmarks neural speed
python -m benchmarks neural black-box --seeds 10
python -m benchmarks neural train --seeds 10
python -m benchmarks neural others --seeds 2
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial
from itertools import pairwise
from timeit import repeat

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eda
import problems
from eda.neural.classifier import NeuralClassifier
from eda.neural.validation import Scores, scores, stratified_folds
from problems.data import table
from problems.neural import CHAPTER_LAYERS, class_targets, neural_network


def batched_numpy(
    population: np.ndarray, sizes: list[int], inputs: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """One matrix product a layer for the whole population, and no needless copies."""
    units, at = inputs, 0
    for fan, size in pairwise(sizes):
        layer = -population[:, at : at + (fan + 1) * size].reshape(-1, size, fan + 1)
        units = np.ascontiguousarray(layer[:, :, :-1]) @ units
        units += layer[:, :, -1:]
        np.exp(units, out=units)
        units += 1
        np.reciprocal(units, out=units)
        at += (fan + 1) * size
    units -= targets
    return np.sqrt(np.einsum("pot,pot->p", units, units) / targets.size)


def speed(seeds: range) -> None:
    for name, layers in CHAPTER_LAYERS.items():
        X = table(name)
        classes, codes = np.unique(X.pop("class"), return_inverse=True)
        inputs, targets = StandardScaler().fit_transform(X), class_targets(codes, len(classes))
        problem = neural_network(inputs, targets, layers=layers)
        population = problem.space.sample(250, np.random.default_rng(seeds[0]))
        sizes = [inputs.shape[1], *layers, targets.shape[1]]
        ours = partial(problem.function, population)
        theirs = partial(batched_numpy, population, sizes, inputs.T.copy(), targets.T.copy())
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-10)
        compiled, plain = (100 * np.median(repeat(f, number=10, repeat=15)) for f in (ours, theirs))
        print(f"{name}: {compiled:.2f} ms, NumPy {plain:.2f} ms, {plain / compiled:.1f} times")


def black_box(seeds: range) -> None:
    problem = replace(problems.get("ann-bc"), gradient=None)
    for name in ("es", "umda-c", "mimic-c", "egna", "edna-c", "auto"):
        values = [eda.solve(problem, algorithm=name, budget=50_000, seed=s).value for s in seeds]
        print(f"{name}: {np.mean(values):.4f} ± {np.std(values):.4f}, worst {max(values):.4f}")


def train(seeds: range) -> None:
    for name, layers in CHAPTER_LAYERS.items():
        X = table(name)
        y = X.pop("class")
        makers = {
            "default": partial(NeuralClassifier, layers=layers),
            "default, penalty 0": partial(NeuralClassifier, layers=layers, penalty=0),
            "MLPClassifier, same network": partial(_peer, layers, "logistic", solver="lbfgs"),
        }
        _compare(name, X, y, makers, seeds)


def others(seeds: range) -> None:
    """Each classifier with its own defaults."""
    tables = {name: table(name) for name in CHAPTER_LAYERS}
    tables = {name: (X.drop(columns="class"), X["class"]) for name, X in tables.items()}
    tables["iris"] = datasets.load_iris(return_X_y=True, as_frame=True)
    tables["wine"] = datasets.load_wine(return_X_y=True, as_frame=True)
    X, y = datasets.make_classification(500, 12, n_informative=4, flip_y=0.3, random_state=0)
    tables["synthetic, noisy"] = pd.DataFrame(X), pd.Series(y)
    for name, (X, y) in tables.items():
        makers = {"default": NeuralClassifier, "MLPClassifier": partial(_peer, (100,), "relu")}
        _compare(name, X, y, makers, seeds)


def _peer(layers: tuple[int, ...], activation: str, *, seed: int, solver: str = "adam") -> object:
    network = MLPClassifier(layers, activation, solver=solver, random_state=seed)
    return make_pipeline(StandardScaler(), network)


def _scores(model: object, X: pd.DataFrame, y: pd.Series) -> Scores:
    if not isinstance(model, NeuralClassifier):
        shares = model.predict_proba(X)
        model.outputs = lambda _: shares[:, 1:] if shares.shape[1] == 2 else shares
    return scores(model, X, y)


def _compare(name: str, X: pd.DataFrame, y: pd.Series, makers: dict, seeds: range) -> None:
    for label, make in makers.items():
        rows = []
        for seed in seeds:
            whole = make(seed=seed).fit(X, y)
            held_out = [
                _scores(make(seed=seed).fit(X[~fold], y[~fold]), X[fold], y[fold])
                for fold in stratified_folds(y, 5, seed)
            ]
            spent = getattr(whole, "evaluations_", np.nan)
            rows.append([_scores(whole, X, y).rmse, *np.mean(held_out, axis=0), spent])
        titles = ("training RMSE", "test RMSE", "% correct", "% accuracy", "evaluations")
        figures = zip(titles, np.mean(rows, axis=0), np.std(rows, axis=0), strict=True)
        print(f"{name}, {label}: " + "; ".join(f"{t} {m:.4g} ± {d:.2g}" for t, m, d in figures))


if __name__ == "__main__":
    parts = {"speed": speed, "black-box": black_box, "train": train, "others": others}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's, that it has not converged
    parts[args.part](range(1, args.seeds + 1))
