"""What each strategy and special move of `auto` is worth: switch it off, and count again.

python -m benchmarks ablation discrete | short | continuous | several [--only PROBLEM or PART ...]

A figure is the cost without the part, as a multiple of the cost with it: a geometric mean over
seeds. The cost is the calls to a goal, cut off at `CUT_OFF` times the usual and at 4,000.
In short runs it is the shortfall from the best known value after 2,000 calls.
With several objectives it is the shortfall from the hypervolume of all runs together.
"""

import argparse
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple
from unittest.mock import patch

import ioh
import numpy as np

import eda
import problems
from benchmarks.large_budgets.suite import BlackBox

CUT_OFF, BUDGET = 4, 16_000
BEST_KNOWN = {"cnf/uf100-01.cnf": 430, "maxcut/g05_100.0": 1_430}
FRONTS = "WFG4", "Portfolio", "Two NK landscapes", "Roots of opposed traps"
Switch = Callable[[], AbstractContextManager]


class Case(NamedTuple):
    space: Any
    f: Callable[[Any], float]
    goal: float
    constraint: Callable[[Any], float] | None = None


class Finished(Exception):
    """The goal is reached, or the calls are spent."""


def replaced(name: str, by: object) -> Switch:
    return partial(patch, f"eda.auto.{name}", by)


def resting(name: str) -> Switch:
    return replaced(f"strategies.{name}.is_ready", lambda _: False)


def without_subspace(is_meant: Callable[[Any], bool]) -> Switch:
    return replaced("strategies.continuous.subspaces.Subspace.is_ready", lambda s: not is_meant(s))


def nothing(*_: object) -> Iterator:
    return iter(())


SWITCHES = {
    "discrete": {
        "Probing": resting("probing.prober.Probing"),
        "The pyramid": resting("discrete.pyramid.PyramidMixing"),
        "The tabu walk": resting("discrete.walking.TabuWalk"),
        "The knapsack shortcut": resting("discrete.knapsack.Knapsack"),
        "Guessing larger terms": replaced("strategies.probing.prober.extensions", nothing),
        "Completing terms": replaced("strategies.probing.prober.completions", nothing),
        "Guessing triangles": replaced("strategies.probing.prober.closures", nothing),
        "Guessing squares": replaced("tuning.MOST_MESH_LINKS", 0),
        "A cut's symmetry": replaced(
            "strategies.probing.experiments.Experiments.is_mirrored", nothing
        ),
        "Inversion": replaced("strategies.discrete.pyramid.PyramidMixing._may_invert", False),
        "Climbs of one pass": replaced("tuning.THOROUGH_CHANCE", 1),
    },
    "short": {"The tabu walk": resting("discrete.walking.TabuWalk")},
    "continuous": {
        "The quadratic model": replaced(
            "strategies.continuous.quadratic.QuadraticModel.is_active", False
        ),
        "Line searches": replaced(
            "strategies.continuous.restarts.Restarts._sweep_and_polish", nothing
        ),
        "Mutation": resting("mutation.Mutation"),
        "Differential evolution": resting("evolution.Evolution"),
        "CMA-ES in a mix": without_subspace(
            lambda s: s._is_continuous and type(s).__name__ == "Subspace"
        ),
        "Other choices": resting("continuous.subspaces.OtherChoices"),
        "The discrete search in a mix": without_subspace(lambda s: not s._is_continuous),
    },
    "several": {
        "Probing for a front": resting("several.probing.FrontProbing"),
        "The pyramid for a front": resting("several.mixing.FrontMixing"),
        "Mutation of the front": resting("several.variation.FrontMutation"),
        "Crossover": resting("several.variation.Crossover"),
        "Differential mutation": resting("several.variation.DifferentialMutation"),
        "Scalarising": resting("several.scalarising.Scalarising"),
    },
}


def on_bits(name: str, seed: int, goal: float = 0, distort: Callable = float) -> Case:
    f = BlackBox(name, seed)
    goal = goal or problems.get(name).optimum
    return Case(eda.Bits(f.n), lambda x: distort(f(x)), distort(goal) - 1e-7)


def knapsack(seed: int) -> Case:
    rng = np.random.default_rng(seed)
    weights, profits, best = rng.integers(1, 100, 40), rng.random(40), np.zeros(601)
    for weight, profit in zip(weights, profits, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    return Case(eda.Bits(40), profits.__matmul__, best[-1] - 1e-9, lambda x: weights @ x - 600)


def planted_cut(seed: int) -> Case:
    """A random graph whose edges all agree with one hidden side for each vertex."""
    rng = np.random.default_rng(seed)
    sides, sizes = rng.choice([-1, 1], 40), np.triu(rng.random((40, 40)) < 0.07, 1)
    weights = sizes * rng.exponential(size=sizes.shape) * np.outer(sides, sides)
    goal = np.abs(weights).sum() - 1e-9
    return Case(eda.Bits(40), lambda x: (2 * x - 1) @ weights @ (2 * x - 1), goal)


def planted_grid(seed: int) -> Case:
    """The same on a torus of 14 by 14, with its vertices shuffled."""
    rng = np.random.default_rng(seed)
    grid, sides = rng.permutation(196).reshape(14, 14), rng.choice([-1, 1], 196)
    a, b = np.tile(grid.ravel(), 2), np.append(np.roll(grid, 1, 0), np.roll(grid, 1, 1))
    weights = rng.exponential(size=len(a)) * sides[a] * sides[b]
    return Case(
        eda.Bits(196), lambda x: weights @ (2 * (x[a] == x[b]) - 1), np.abs(weights).sum() - 1e-9
    )


def planted_clauses(seed: int) -> Case:
    """Clauses of three, which a hidden point and its complement both satisfy."""
    rng = np.random.default_rng(seed)
    variables = np.array([rng.choice(60, 3, replace=False) for _ in range(250)])
    agrees = rng.integers(1, 7, (250, 1)) >> np.arange(3) & 1
    wanted = rng.integers(2, size=60)[variables] == agrees
    return Case(eda.Bits(60), lambda x: (x[variables] == wanted).any(axis=1).sum(), 250)


def bbob(function: int, seed: int, *, coarse: int = 0, n: int = 5) -> Case:
    """The first `coarse` variables are integers, on a grid through the optimum."""
    problem = ioh.get_problem(function, seed, n, ioh.ProblemClass.BBOB)
    goal, centre = -problem.optimum.y - 1e-4, problem.optimum.x
    if not coarse:
        return Case(eda.Reals(n, -5, 5), lambda x: -problem(x.tolist()), goal)
    shifts = np.append(centre[:coarse] - centre[:coarse].round(), np.zeros(n - coarse))
    space = eda.Space({f"x{i}": (eda.Int if i < coarse else eda.Real)(-5, 5) for i in range(n)})
    return Case(space, lambda x: -problem((shifts + list(x.values())).tolist()), goal)


def late_winner(seed: int) -> Case:
    """One of four choices is best, but only once three reals are tuned to it."""
    centre = np.random.default_rng(seed).choice([-3, 3], 3)
    space = eda.Space({"kind": eda.Choice(range(4)), **dict.fromkeys("xyz", eda.Real(-5, 5))})

    def f(x: dict) -> float:
        kind, *point = x.values()
        return -5 * ((point - centre) ** 2).sum() if kind == 2 else -1 - np.dot(point, point) / 10

    return Case(space, f, -1e-4)


def traps_and_a_real(seed: int) -> Case:
    traps = BlackBox("trap:4x6", seed)
    space = eda.Space({**{f"b{i}": bool for i in range(24)}, "x": eda.Real(-1, 2)})
    return Case(space, lambda x: traps(np.array([*x.values()][:24], int)) - x["x"] ** 2, 23.99)


def pressure_vessel(_seed: int) -> Case:
    """Sandgren (1990): plates come in sixteenths of an inch. The least known cost is 6,059.71."""
    plate, length = eda.Int(1, 99), eda.Real(10, 200)
    space = eda.Space({"shell": plate, "head": plate, "radius": length, "length": length})

    def cost(shell: float, head: float, radius: float, length: float) -> float:
        shell, head = shell / 16, head / 16
        plates = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
        return plates + shell**2 * (3.1661 * length + 19.84 * radius)

    def excess(shell: float, head: float, radius: float, length: float) -> float:
        volume = np.pi * radius**2 * (length + 4 / 3 * radius)
        return max(0.0193 * radius - shell / 16, 0.00954 * radius - head / 16, 1 - volume / 1296e3)

    return Case(space, lambda x: -cost(**x), -6_200, lambda x: excess(**x))


def gear_train(_seed: int) -> Case:
    """Sandgren (1990): the teeth of four gears, for a ratio of 1 to 6.931."""
    space = eda.Space(dict.fromkeys("abcd", eda.Int(12, 60)))
    return Case(space, lambda x: -abs(1 / 6.931 - x["a"] * x["b"] / x["c"] / x["d"]), -5e-5)


CASES = {
    "discrete": {
        "traps": partial(on_bits, "trap:5x6"),
        "root of traps": partial(on_bits, "trap:4x8", distort=np.sqrt),
        "MMDP": partial(on_bits, "mmdp:5"),
        "NK": partial(on_bits, "ioh NKLandscapes", goal=-0.2920666),
        "Ising torus": partial(on_bits, "ioh IsingTorus", goal=200),
        "independent set": partial(on_bits, "ioh MIS", goal=50),
        "HIFF": partial(on_bits, "hiff:5"),
        "hierarchical trap": partial(on_bits, "htrap:3x3"),
        "LABS": partial(on_bits, "labs:24", goal=4.5),
        "planted cut": planted_cut,
        "planted grid": planted_grid,
        "planted clauses": planted_clauses,
        "N queens": partial(on_bits, "ioh NQueens", goal=9),
        "knapsack": knapsack,
    },
    "continuous": {
        "ellipsoid": partial(bbob, 10),
        "Rastrigin": partial(bbob, 3),
        "mixed Rosenbrock": partial(bbob, 8, coarse=2, n=4),
        "mixed ellipsoid": partial(bbob, 2, coarse=6, n=9),
        "mixed peaks": partial(bbob, 21, coarse=1, n=3),
        "late winner": late_winner,
        "traps and a real": traps_and_a_real,
        "pressure vessel": pressure_vessel,
        "gear train": gear_train,
    },
}


def chosen(names: Collection[str], only: list[str]) -> list[str]:
    return [name for name in names if name in only] or list(names)


def calls_to_goal(case: Case, seed: int, most: float) -> int:
    calls = 0

    def f(x: object) -> float:
        nonlocal calls
        calls, value = calls + 1, case.f(x)
        is_feasible = not case.constraint or case.constraint(x) <= 0
        if (value >= case.goal and is_feasible) or calls >= most:
            raise Finished
        return value

    with suppress(Finished):
        eda.maximize(f, case.space, constraints=case.constraint, budget=BUDGET, seed=seed)
    return calls


def one_objective(family: str, seeds: range, only: list[str]) -> Iterator[tuple[str, list[float]]]:
    for name in chosen(CASES[family], only):
        make = CASES[family][name]
        usual = [calls_to_goal(make(s), s, BUDGET / CUT_OFF) for s in seeds]
        most, costs = min(CUT_OFF * geometric_mean(usual), BUDGET / CUT_OFF), []
        for switch in SWITCHES[family].values():
            with switch():
                costs.append(geometric_mean(calls_to_goal(make(s), s, most) for s in seeds))
        yield name, [cost / geometric_mean(np.minimum(usual, np.ceil(most))) for cost in costs]


def short(seeds: range) -> Iterator[tuple[str, list[float]]]:
    def shortfall(name: str, seed: int) -> float:
        f = BlackBox(name, seed)
        return 1 + BEST_KNOWN[name] - eda.maximize(f, eda.Bits(f.n), budget=2_000, seed=seed).value

    for name in BEST_KNOWN:
        usual = geometric_mean(shortfall(name, seed) for seed in seeds)
        with SWITCHES["short"]["The tabu walk"]():
            yield name, [geometric_mean(shortfall(name, seed) for seed in seeds) / usual]


def several(seeds: range, only: list[str]) -> Iterator[tuple[str, list[float]]]:
    from benchmarks.fronts.fronts import OTHERS, by_auto, is_nondominated, volume

    for name in chosen(FRONTS, only):
        gaps = []
        for seed in seeds:
            runs = []
            for switch in (nullcontext, *SWITCHES["several"].values()):
                with switch():
                    runs.append(by_auto(OTHERS[name](seed), 2_000, seed))
            every = np.vstack(runs)
            every = every[is_nondominated(every)]
            box = every.min(axis=0), every.max(axis=0)
            gaps.append([1.001 - volume(run, *box) / volume(every, *box) for run in runs])
        usual, *others = np.exp(np.log(gaps).mean(axis=0))
        yield name, [gap / usual for gap in others]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=SWITCHES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=200)
    parser.add_argument("--only", nargs="+", default=[], help="names of problems and parts")
    args = parser.parse_args()
    parts = SWITCHES[args.family]
    SWITCHES[args.family] = {part: parts[part] for part in chosen(parts, args.only)}
    seeds, found = range(args.first_seed, args.first_seed + args.seeds), {}
    # The surrogate has benchmarks of its own, and would take most of the time here.
    with resting("surrogate.strategy.Surrogate")():
        if args.family in CASES:
            rows = one_objective(args.family, seeds, args.only)
        else:
            rows = short(seeds) if args.family == "short" else several(seeds, args.only)
        for name, ratios in rows:
            found[name] = ratios
            print(name, *(f"{ratio:.2f}" for ratio in ratios), flush=True)
    print(
        "| Without | All problems | Where it pays most | Where it costs most |\n|---|--:|---|---|"
    )
    for part, ratios in zip(SWITCHES[args.family], zip(*found.values(), strict=True), strict=True):
        ranked = [f"{r:.2f}, {name}" for r, name in sorted(zip(ratios, found, strict=True))]
        print(f"| {part} | {geometric_mean(ratios):.2f} | {ranked[-1]} | {ranked[0]} |")


if __name__ == "__main__":
    main()
