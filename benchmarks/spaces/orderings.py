"""Black-box orderings: auto, the histogram EDAs and pymoo's permutation GA.

    python -m benchmarks orderings [--sizes 10 20 50] [--seeds 5] [--methods auto ga-100 ...]

Each seed is a new instance. A figure is the mean cost as a percentage above the least that any
method found on that instance. Every call of the objective counts. The last column is for the first
method. Settings were chosen on seeds below 100.
"""

import argparse
from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np

import eda

Cost = Callable[[np.ndarray], float]


def tour(n: int, rng: np.random.Generator) -> Cost:
    """Cities drawn evenly in a square."""
    places = rng.random((n, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    return lambda x: distances[x[:-1], x[1:]].sum() + distances[x[-1], x[0]]


def assignment(n: int, rng: np.random.Generator) -> Cost:
    """Sites in a square, and flows of very different sizes between a third of the pairs."""
    places = rng.random((n, 2))
    distances = abs(places[:, None] - places).sum(axis=2)
    flows = rng.exponential(size=(n, n)) * (rng.random((n, n)) < 1 / 3)
    return lambda x: np.vdot(distances, flows[x][:, x])


def flow_shop(n: int, rng: np.random.Generator) -> Cost:
    """The makespan on ten machines, with times from 1 to 99."""
    times = rng.integers(1, 100, (10, n))

    def makespan(x: np.ndarray) -> float:
        done, ordered = np.zeros(n), times[:, x]
        for own, total in zip(ordered, ordered.cumsum(axis=1), strict=True):
            done = total + np.maximum.accumulate(done - total + own)
        return done[-1]

    return makespan


def ours(algorithm: str, cost: Cost, n: int, budget: int, seed: int) -> None:
    eda.minimize(cost, eda.Permutation(n), algorithm=algorithm, budget=budget, seed=seed)


def pymoo_ga(population: int, cost: Cost, n: int, budget: int, seed: int) -> None:
    """With the operators of pymoo's own examples for tours and flow shops."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ox import OrderCrossover
    from pymoo.operators.mutation.inversion import InversionMutation
    from pymoo.operators.sampling.rnd import PermutationRandomSampling
    from pymoo.optimize import minimize

    class Ordering(Problem):
        def _evaluate(self, X: np.ndarray, out: dict, *_: object, **__: object) -> None:
            out["F"] = np.array([cost(x.astype(int)) for x in X])

    algorithm = GA(
        pop_size=population,
        sampling=PermutationRandomSampling(),
        crossover=OrderCrossover(),
        mutation=InversionMutation(),
        eliminate_duplicates=True,
    )
    minimize(Ordering(n_var=n, xl=0, xu=n - 1, vtype=int), algorithm, ("n_eval", budget), seed=seed)


PROBLEMS = {"tour": tour, "assignment": assignment, "flow shop": flow_shop}
METHODS = {
    **{name: partial(ours, name) for name in ("auto", "ehbsa", "nhbsa")},
    **{f"ga-{size}": partial(pymoo_ga, size) for size in (20, 100)},
}


def least_costs(method: str, problem: str, n: int, budgets: list[int], seed: int) -> list[float]:
    """Only auto looks at its budget, so the others' long run holds their short one."""
    cost, calls = PROBLEMS[problem](n, np.random.default_rng([seed, n])), []

    def counted(x: np.ndarray) -> float:
        calls.append(float(cost(x)))
        return calls[-1]

    found = {}
    for budget in sorted(budgets, reverse=True):
        if method == "auto" or not calls:
            calls.clear()
            METHODS[method](counted, n, budget, seed)
        found[budget] = min(calls[:budget])
    return [found[budget] for budget in budgets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 20, 50])
    parser.add_argument("--budgets", type=int, nargs="+", default=[200, 5000])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    seconds = dict.fromkeys(args.methods, 0.0)
    print("| Problem | Budget |", " | ".join(args.methods), "| Seeds not behind a GA |")
    for problem in PROBLEMS:
        for n in args.sizes:
            costs = []
            for method in args.methods:
                started = process_time()
                run = partial(least_costs, method, problem, n, args.budgets)
                costs.append([run(seed) for seed in seeds])
                seconds[method] += process_time() - started
            gaps = 100 * (costs / np.min(costs, axis=(0, 2), keepdims=True) - 1).mean(axis=1)
            peers = [c for m, c in zip(args.methods, costs, strict=True) if m.startswith("ga")]
            leads = (np.round(costs[0] - np.min(peers or costs, axis=0), 9) <= 0).sum(axis=0)
            for budget, line, lead in zip(args.budgets, gaps.T, leads, strict=True):
                cells = " | ".join(f"{gap:.1f}" for gap in line)
                print(f"| {problem}, {n} | {budget:,} | {cells} | {lead} |", flush=True)
    print("CPU seconds:", {method: round(total) for method, total in seconds.items()})


if __name__ == "__main__":
    main()
