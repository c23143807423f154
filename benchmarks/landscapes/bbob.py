"""Targets reached on the 24 BBOB functions of `ioh`, beside `cma` with restarts.

python -m benchmarks bbob auto cma-ipop cma-bipop umda-c --seeds 5

Each function has 51 targets, from 100 down to 1e-8 above its optimum. Seed s runs on instance s,
which shifts and rotates the function. `ioh` counts the calls.
"""

import argparse
from contextlib import suppress

import ioh
import numpy as np

import eda

TARGETS = np.logspace(2, -8, 51)
CHECKPOINTS = (10, 30, 100, 1000, 10_000)  # evaluations per variable


class Finished(Exception):
    """The budget is spent, or the last target is reached."""


class Recorded:
    """A BBOB function that keeps its distance from the optimum at every call."""

    def __init__(self, function: int, instance: int, n: int, budget: int) -> None:
        self.problem = ioh.get_problem(function, instance, n, ioh.ProblemClass.BBOB)
        self.optimum, self.budget = self.problem.optimum.y, budget
        self.gaps: list[float] = []

    def __call__(self, x: np.ndarray) -> float:
        value = self.problem(x.tolist())
        self.gaps.append(value - self.optimum)
        if self.gaps[-1] <= TARGETS[-1] or self.problem.state.evaluations >= self.budget:
            raise Finished
        return value

    def reached(self, evaluations: int) -> int:
        return int((min(self.gaps[:evaluations]) <= TARGETS).sum())


def optimise(name: str, objective: Recorded, n: int, seed: int) -> None:
    if not name.startswith("cma-"):
        eda.minimize(
            objective, eda.Reals(n, -5, 5), algorithm=name, budget=objective.budget, seed=seed
        )
        return
    import cma

    rng = np.random.default_rng(seed)
    options = {"bounds": [-5, 5], "seed": seed, "verbose": -9}
    bipop = name == "cma-bipop"
    cma.fmin2(objective, lambda: rng.uniform(-4, 4, n), 2, options, restarts=20, bipop=bipop)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="+", help="our names, cma-ipop or cma-bipop")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--dimension", type=int, default=10)
    parser.add_argument("--budget", type=int, default=10_000, help="evaluations per variable")
    args = parser.parse_args()
    n, checkpoints = args.dimension, [c for c in CHECKPOINTS if c <= args.budget]
    print(f"targets of {24 * len(TARGETS)} reached after {checkpoints} evaluations per variable")
    for name in args.algorithms:
        reached = np.zeros((args.seeds, 24, len(checkpoints)), dtype=int)
        for seed in range(1, args.seeds + 1):
            for function in range(1, 25):
                objective = Recorded(function, seed, n, args.budget * n)
                with suppress(Finished):
                    optimise(name, objective, n, seed)
                reached[seed - 1, function - 1] = [objective.reached(c * n) for c in checkpoints]
            print(f"  {name}, seed {seed}: {reached[seed - 1].sum(axis=0)}", flush=True)
        totals = reached.sum(axis=1)
        print(f"{name}: mean {totals.mean(axis=0).round()}, sd {totals.std(axis=0).round()}")
        print(f"  by function: {reached[:, :, -1].mean(axis=0).round().astype(int).tolist()}")


if __name__ == "__main__":
    main()
