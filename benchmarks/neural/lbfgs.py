"""Our L-BFGS beside SciPy's L-BFGS-B, from the same points and with the same memory.

python -m benchmarks lbfgs --seeds 5

A figure is the least value within the evaluations, as a geometric mean.
"""

import argparse
from statistics import geometric_mean

import numpy as np
from scipy import optimize
from sklearn.preprocessing import StandardScaler

import eda
import problems
from problems.data import table
from problems.neural import CHAPTER_LAYERS, class_targets, neural_network

EVALUATIONS = 300


def network(name: str) -> problems.Problem:
    X = table(name)
    classes, codes = np.unique(X.pop("class"), return_inverse=True)
    inputs, targets = StandardScaler().fit_transform(X), class_targets(codes, len(classes))
    return neural_network(inputs, targets, layers=CHAPTER_LAYERS[name])


def valley(*, fails: bool) -> problems.Problem:
    """Rosenbrock's. A simulation may fail far from its usual settings."""

    def function(rows: np.ndarray) -> np.ndarray:
        return np.where(fails & (np.abs(rows).max(axis=1) > 2), np.nan, optimize.rosen(rows.T))

    space = eda.Reals(30, -5, 5)
    return problems.Problem("valley", space, "min", function, gradient=optimize.rosen_der)


def by_ours(problem: problems.Problem, start: np.ndarray) -> float:
    options = {"algorithm": "lbfgs", "initial": [start], "budget": EVALUATIONS, "seed": 0}
    return eda.solve(problem, **options).value


def by_scipy(problem: problems.Problem, start: np.ndarray) -> float:
    seen = []

    def f(x: np.ndarray) -> float:
        seen.append(problem.function(x[None])[0])
        return seen[-1] if np.isfinite(seen[-1]) else np.inf

    bounds = optimize.Bounds(problem.space.low, problem.space.high)
    options = {"maxcor": 20, "maxfun": EVALUATIONS, "ftol": 0, "gtol": 0}
    optimize.minimize(f, start, jac=problem.gradient, bounds=bounds, options=options)
    return np.nanmin(seen[:EVALUATIONS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    cases = {f"The {name} network": network(name) for name in CHAPTER_LAYERS}
    cases |= {"Rosenbrock, 30 reals": valley(fails=False), "The same, failing": valley(fails=True)}
    print("| Problem | Ours | SciPy |")
    for name, problem in cases.items():
        starts = [np.random.default_rng(seed).uniform(-1, 1, problem.space.n) for seed in seeds]
        found = [[max(by(problem, start), 1e-8) for start in starts] for by in (by_ours, by_scipy)]
        print(f"| {name} |", *(f"{geometric_mean(each):.4g} |" for each in found), flush=True)


if __name__ == "__main__":
    main()
