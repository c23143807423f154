"""Several objectives at large budgets: `auto` beside pymoo's NSGA-II.

python -m benchmarks fronts traps | reals | others | scale

Both are scored on every point that they evaluated, not on a last population.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from statistics import median
from typing import NamedTuple

import numpy as np
from moocore import hypervolume, is_nondominated
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling, PermutationRandomSampling
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import eda
import problems
from benchmarks.common.printing import print_table

POPULATIONS = (20, 100)


class Case(NamedTuple):
    """`costs` takes rows, and gives a column for each objective, to be minimised."""

    space: eda.Bits | eda.Reals | eda.Permutation
    costs: Callable[[np.ndarray], np.ndarray]
    objectives: int = 2


def by_auto(case: Case, budget: int, seed: int) -> np.ndarray:
    seen = []

    def f(x: np.ndarray) -> list[float]:
        seen.append(case.costs(np.asarray(x)[None])[0])
        return seen[-1].tolist()

    senses = {f"f{k}": "min" for k in range(case.objectives)}
    eda.optimize(f, case.space, objectives=senses, budget=budget, seed=seed)
    return np.array(seen)


def by_nsga(case: Case, budget: int, seed: int, population: int) -> np.ndarray:
    """With the operators of pymoo's own examples for each kind of variable."""
    space, seen = case.space, []

    class Wrapped(Problem):
        def _evaluate(self, x: np.ndarray, out: dict, *_: object, **__: object) -> None:
            out["F"] = case.costs(x.astype(space.dtype))
            seen.append(out["F"])

    kinds = {
        "bits": (BinaryRandomSampling, TwoPointCrossover, BitflipMutation),
        "permutation": (PermutationRandomSampling, OrderCrossover, InversionMutation),
    }
    names = ("sampling", "crossover", "mutation")
    operators = {name: make() for name, make in zip(names, kinds.get(space.kind, ()), strict=False)}
    problem = Wrapped(n_var=space.n, n_obj=case.objectives, xl=space.low, xu=space.high)
    minimize(problem, NSGA2(population, **operators), ("n_eval", budget), seed=seed)
    return np.vstack(seen)[:budget]


def opposed_traps(seed: int, blocks: int = 10) -> Case:
    rng = np.random.default_rng([seed, 16])
    order, mask = rng.permutation(5 * blocks).reshape(blocks, 5), rng.integers(2, size=5 * blocks)
    trap = np.array([4.0, 3, 2, 1, 0, 5])

    def costs(rows: np.ndarray) -> np.ndarray:
        ones = (rows ^ mask)[:, order].sum(axis=2)
        return -np.column_stack([trap[ones].sum(axis=1), trap[5 - ones].sum(axis=1)])

    return Case(eda.Bits(5 * blocks), costs)


def published(name: str, seed: int, **sizes: int) -> Case:
    """One of pymoo's problems, with its variables shuffled and half of them reversed."""
    problem, rng = get_problem(name, **sizes), np.random.default_rng([seed, 16])
    order, is_reversed = rng.permutation(problem.n_var), rng.random(problem.n_var) < 0.5

    def costs(rows: np.ndarray) -> np.ndarray:
        places, out = np.where(is_reversed, 1 - rows, rows)[:, order], {}
        problem._evaluate(problem.xl + places * (problem.xu - problem.xl), out)
        return np.column_stack(out["F"]) if isinstance(out["F"], list) else out["F"]

    return Case(eda.Reals(problem.n_var, 0, 1), costs, problem.n_obj)


def ellipsoids(seed: int) -> Case:
    rng = np.random.default_rng([seed, 16])
    axes = np.linalg.qr(rng.normal(size=(2, 10, 10)))[0] * np.geomspace(1, 30, 10)
    centres = rng.uniform(-2, 2, (2, 1, 10))
    return Case(eda.Reals(10, -5, 5), lambda rows: (((rows - centres) @ axes) ** 2).sum(axis=2).T)


def on_bits(name: str, count: int, seed: int, distort: Callable = np.positive) -> Case:
    parts = [problems.get(name, scramble=10 * seed + k) for k in range(count)]
    signs = np.array([1 if part.sense == "min" else -1 for part in parts])

    def costs(rows: np.ndarray) -> np.ndarray:
        return signs * distort(np.column_stack([part.function(rows) for part in parts]))

    return Case(parts[0].space, costs, count)


def tours(seed: int) -> Case:
    towns = np.random.default_rng([seed, 16]).random((2, 20, 2))

    def costs(rows: np.ndarray) -> np.ndarray:
        legs = towns[:, rows] - towns[:, np.roll(rows, 1, axis=1)]
        return np.linalg.norm(legs, axis=-1).sum(axis=-1).T

    return Case(eda.Permutation(20), costs)


def vehicle_crash(_seed: int) -> Case:
    """Liao and others (2008): mass, deceleration and intrusion, by five sheets' thicknesses."""

    def costs(rows: np.ndarray) -> np.ndarray:
        a, b, c, d, e = rows.T
        mass = 1640.2823 + rows @ [2.3573285, 2.3220035, 4.5688768, 7.7213633, 4.4559504]
        slowing = 6.5856 + rows @ [1.15, -1.0427, 0.9738, 0.8364, 0] - 0.3695 * a * d
        slowing += 0.0861 * a * e + 0.3628 * b * d - 0.1106 * a**2 - 0.3437 * c**2 + 0.1764 * d**2
        intrusion = -0.0551 + rows @ [0.0181, 0.1024, 0.0421, 0, 0] - 0.0073 * a * b + 0.024 * b * c
        intrusion += (
            -0.0118 * b * d - 0.0204 * c * d - 0.008 * c * e - 0.0241 * b**2 + 0.0109 * d**2
        )
        return np.column_stack([mass, slowing, intrusion])

    return Case(eda.Reals(5, 1, 3), costs, 3)


def portfolio(seed: int) -> Case:
    """Markowitz's risk against return, for the shares of 15 assets that move with 3 factors."""
    rng = np.random.default_rng([seed, 16])
    loadings = np.hstack([rng.normal(0.5, 0.5, (15, 3)), np.diag(rng.uniform(0.5, 1.5, 15))])
    returns = np.linalg.norm(loadings, axis=1) + rng.normal(0, 0.3, 15)

    def costs(rows: np.ndarray) -> np.ndarray:
        shares = (rows + 1e-9) / (rows + 1e-9).sum(axis=1, keepdims=True)
        return np.column_stack([np.linalg.norm(shares @ loadings, axis=1), -shares @ returns])

    return Case(eda.Reals(15, 0, 1), costs)


def rooted_traps(seed: int) -> Case:
    case = opposed_traps(seed, 6)
    return case._replace(costs=lambda rows: -np.sqrt(-case.costs(rows)))


STANDARD = {
    "ZDT1": partial(published, "zdt1", n_var=10),
    "DTLZ2": partial(published, "dtlz2", n_var=10, n_obj=3),
}
OTHERS = {
    "ZDT3": partial(published, "zdt3", n_var=10),
    "ZDT4": partial(published, "zdt4", n_var=10),
    "WFG4": partial(published, "wfg4", n_var=10, n_obj=3),
    "DTLZ2, 5 objectives": partial(published, "dtlz2", n_var=10, n_obj=5),
    "Two rotated ellipsoids": ellipsoids,
    "Two NK landscapes": partial(on_bits, "nk:40x2", 2),
    "Three Ising models": partial(on_bits, "ising:6", 3),
    "Two LABS": partial(on_bits, "labs:30", 2),
    "Roots of opposed traps": rooted_traps,
    "Two tours of 20": tours,
    "Vehicle crash": vehicle_crash,
    "Portfolio": portfolio,
}


def volume(costs: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> float:
    """With each objective scaled from `low` to `high`, up to 1.1."""
    front = (costs[is_nondominated(costs)] - low) / (high - low)
    return hypervolume(front, ref=np.full(costs.shape[1], 1.1))


def trap_front(costs: np.ndarray) -> tuple[int, float]:
    """How many of the 11 best trade-offs are among the costs, and how many costs held them all."""
    places = np.flatnonzero(costs.sum(axis=1) == -90)
    firsts = places[np.unique(costs[places, 0], return_index=True)[1]]
    return len(firsts), firsts.max() + 1 if len(firsts) == 11 else inf


def traps(args: argparse.Namespace) -> Iterator[list[str]]:
    yield [
        "Optimiser",
        "Evaluations",
        "Points of 11: median",
        "Most",
        "Calls to all: median",
        "Most",
    ]

    def row(name: str, runs: list[np.ndarray], budget: int) -> list[str]:
        points, calls = zip(*(trap_front(run[:budget]) for run in runs), strict=True)
        figures = budget, median(points), max(points), median(calls), max(calls)
        return [name, *(f"{figure:,.0f}" for figure in figures)]

    yield row("auto", [by_auto(opposed_traps(s), 5_000, s) for s in args.seeds], 5_000)
    runs = [by_nsga(opposed_traps(s), 100_000, s, 100) for s in args.seeds[: args.long_seeds]]
    for budget in (5_000, 100_000) if runs else ():
        yield row("NSGA-II", runs, budget)


def reals(args: argparse.Namespace) -> Iterator[list[str]]:
    """Shortfalls from the true front's hypervolume."""
    whole = {"ZDT1": 1.1**2 - 1 / 3, "DTLZ2": 1.1**3 - np.pi / 6}
    yield ["Problem", "Evaluations", "auto", *(f"NSGA-II, {p}" for p in POPULATIONS), "Seeds won"]
    for name, make in STANDARD.items():
        peers = [[by_nsga(make(s), 5_000, s, p) for s in args.seeds] for p in POPULATIONS]
        for budget in (200, 5_000):
            runs = [[by_auto(make(s), budget, s) for s in args.seeds], *peers]
            gaps = whole[name] - np.array([[volume(r[:budget], 0, 1) for r in by] for by in runs])
            yield [name, f"{budget:,}", *(f"{g:.4f}" for g in gaps.mean(axis=1)), _wins(-gaps)]


def others(args: argparse.Namespace) -> Iterator[list[str]]:
    """Shares of the hypervolume of the three optimisers' points together, after 5,000."""
    yield ["Problem", "auto", *(f"NSGA-II, {p}" for p in POPULATIONS), "Seeds won"]
    for name, make in OTHERS.items():
        shares = []
        for seed in args.seeds:
            case = make(seed)
            runs = [by_auto(case, 5_000, seed)]
            runs += [by_nsga(case, 5_000, seed, size) for size in POPULATIONS]
            both = np.vstack(runs)
            both = both[is_nondominated(both)]
            box = both.min(axis=0), both.max(axis=0)
            shares.append([volume(run, *box) / volume(both, *box) for run in runs])
        yield [name, *(f"{s:.3f}" for s in np.mean(shares, axis=0)), _wins(np.transpose(shares))]


def scale(args: argparse.Namespace) -> Iterator[list[str]]:
    yield ["Problem", "As it is", "First objective × 1e6"]
    measures = {
        "Opposed traps: calls to the front": (opposed_traps, lambda c: trap_front(c)[1]),
        "ZDT1: hypervolume at 2,000": (STANDARD["ZDT1"], lambda c: volume(c, 0, 1)),
    }
    for name, (make, measure) in measures.items():
        cells = []
        for factors in np.array([[1, 1], [1e6, 1]]):
            found = []
            for seed in args.seeds:
                case = make(seed)
                scaled = case._replace(costs=lambda rows, c=case, f=factors: c.costs(rows) * f)
                found.append(measure(by_auto(scaled, 2_000, seed) / factors))
            cells.append(f"{np.mean(found):.4g} ± {np.std(found):.2g}")
        yield [name, *cells]


def _wins(scores: np.ndarray) -> str:
    return f"{(scores[0] > scores[1:].max(axis=0)).sum()} of {scores.shape[1]}"


def main() -> None:
    tables = {f.__name__: f for f in (traps, reals, others, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--long-seeds", type=int, default=3, help="for NSGA-II's 100,000")
    args = parser.parse_args()
    args.seeds = range(args.first_seed, args.first_seed + args.seeds)
    print_table(tables[args.table](args))


if __name__ == "__main__":
    main()
