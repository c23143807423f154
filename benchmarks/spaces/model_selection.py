"""Choose a regression model and its settings, in a conditional space: auto against Optuna's TPE.

    python -m benchmarks model_selection [--seeds 20] [--first-seed 100] [--methods auto tpe random]

Each seed is a new sample of Friedman's first problem, with 150 rows to fit and 150 to score.
A figure is the least squared error found, as a share of the variance. Every call counts.
Settings were chosen on seeds below 100.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import sklearn
from scipy.stats import wilcoxon
from sklearn import datasets, decomposition, linear_model, neighbors, preprocessing, svm, tree
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest, f_regression

import eda

ROWS = 150
#: Parents come before their children, as Optuna needs.
VARIABLES = {
    "inputs": eda.Choice(["all", "best", "components"]),
    "kept": eda.Int(1, 9, when={"inputs": ["best"]}),
    "components": eda.Int(1, 9, when={"inputs": ["components"]}),
    "model": eda.Choice(["svm", "neighbours", "tree", "net"]),
    "C": eda.Real(1e-2, 1e3, log=True, when={"model": ["svm"]}),
    "epsilon": eda.Real(1e-3, 1, log=True, when={"model": ["svm"]}),
    "kernel": eda.Choice(["linear", "rbf", "poly", "sigmoid"], when={"model": ["svm"]}),
    "gamma": eda.Real(1e-4, 10, log=True, when={"kernel": ["rbf", "poly", "sigmoid"]}),
    "degree": eda.Int(2, 5, when={"kernel": ["poly"]}),
    "coef0": eda.Real(0, 2, when={"kernel": ["poly", "sigmoid"]}),
    "n_neighbors": eda.Int(1, 50, log=True, when={"model": ["neighbours"]}),
    "weights": eda.Choice(["uniform", "distance"], when={"model": ["neighbours"]}),
    "max_depth": eda.Int(1, 12, when={"model": ["tree"]}),
    "min_samples_leaf": eda.Int(1, 30, log=True, when={"model": ["tree"]}),
    "products": eda.Choice([False, True], when={"model": ["net"]}),
    "alpha": eda.Real(1e-4, 10, log=True, when={"model": ["net"]}),
    "l1_ratio": eda.Real(0.01, 1, when={"model": ["net"]}),
}
MODELS = {
    "svm": partial(svm.SVR, max_iter=3000),
    "neighbours": neighbors.KNeighborsRegressor,
    "tree": partial(tree.DecisionTreeRegressor, random_state=0),
    "net": partial(linear_model.ElasticNet, max_iter=200),
}

Objective = Callable[[dict], float]


def error(X: np.ndarray, y: np.ndarray, point: dict) -> float:
    settings = dict(point)
    inputs, model = settings.pop("inputs"), settings.pop("model")
    if inputs == "best":
        X = SelectKBest(f_regression, k=settings.pop("kept")).fit(X[:ROWS], y[:ROWS]).transform(X)
    if inputs == "components":
        X = decomposition.PCA(settings.pop("components")).fit(X[:ROWS]).transform(X)
    if settings.pop("products", False):
        X = preprocessing.PolynomialFeatures(include_bias=False).fit_transform(X)
    try:
        fitted = MODELS[model](**settings).fit(X[:ROWS], y[:ROWS])
    except ValueError:  # a polynomial kernel has overflowed
        return 10.0
    return min(float(np.mean((fitted.predict(X[ROWS:]) - y[ROWS:]) ** 2)), 10.0)


def auto(objective: Objective, budget: int, seed: int) -> None:
    eda.minimize(objective, eda.Space(VARIABLES), budget=budget, seed=seed)


def by_optuna(sampler: str, objective: Objective, budget: int, seed: int) -> None:
    import optuna

    def trial_error(trial: optuna.Trial) -> float:
        x = {}
        for name, v in VARIABLES.items():
            if all(x.get(parent) in values for parent, values in (v.when or {}).items()):
                if isinstance(v, eda.Choice):
                    x[name] = trial.suggest_categorical(name, v.choices)
                else:
                    suggest = trial.suggest_int if isinstance(v, eda.Int) else trial.suggest_float
                    x[name] = suggest(name, v.low, v.high, log=v.log)
        return objective(x)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    study.optimize(trial_error, budget)


METHODS = {
    "auto": auto,
    "tpe": partial(by_optuna, "TPESampler"),
    "random": partial(by_optuna, "RandomSampler"),
}


def least_errors(method: str, budgets: list[int], seed: int) -> list[float]:
    """Only auto looks at its budget, so the others' long run holds their short one."""
    X, y = datasets.make_friedman1(2 * ROWS, noise=0.5, random_state=seed)
    X, y, calls, found = preprocessing.scale(X), preprocessing.scale(y), [], {}

    def counted(point: dict) -> float:
        calls.append(error(X, y, point))
        return calls[-1]

    for budget in sorted(budgets, reverse=True):
        if method == "auto" or not calls:
            calls.clear()
            METHODS[method](counted, budget, seed)
        found[budget] = min(calls[:budget])
    return [found[budget] for budget in budgets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--budgets", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["auto", "tpe"])
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' results")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    known = json.loads(args.cache.read_text()) if args.cache and args.cache.exists() else {}
    seeds, errors = range(args.first_seed, args.first_seed + args.seeds), {}
    for method in args.methods:
        keys = [f"{method} {args.budgets} {seed}" for seed in seeds]
        for key, seed in zip(keys, seeds, strict=True):
            if method == "auto" or key not in known:
                known[key] = least_errors(method, args.budgets, seed)
        errors[method] = np.array([known[key] for key in keys])
    if args.cache:
        args.cache.write_text(json.dumps(known))
    print(f"| Budget | Method | Median | Mean | Seeds where {args.methods[0]} is ahead | p |")
    for i, budget in enumerate(args.budgets):
        for method, found in errors.items():
            gaps = found[:, i] - errors[args.methods[0]][:, i]
            test = f"{(gaps > 0).sum()} | {wilcoxon(gaps).pvalue:.2g}" if gaps.any() else " | "
            middles = f"{np.median(found[:, i]):.4f} | {found[:, i].mean():.4f}"
            print(f"| {budget} | {method} | {middles} | {test} |")


if __name__ == "__main__":
    main()
