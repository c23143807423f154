"""What an earlier run saves on a sum of terms with the same structure and new values.

python -m benchmarks known_links [FAMILY ...] --seeds 48

A figure is a geometric mean of the calls until the exact optimum. The earlier run also stopped at
its optimum, so its network may lack links. Another structure is the next seed's.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import eda

BUDGET = 20_000


class Sum(NamedTuple):
    """Each row of `groups` lists the variables of a term, whose values are that row of `tables`."""

    groups: np.ndarray
    tables: np.ndarray

    @property
    def n(self) -> int:
        return int(self.groups.max()) + 1

    def __call__(self, x: np.ndarray) -> float:
        return self.tables[(np.arange(len(self.groups)), *x[self.groups].T)].sum()

    def optimum(self) -> float:
        """By eliminating one variable after another, each time the one with fewest neighbours."""
        factors = [(list(group), table) for group, table in zip(*self, strict=True)]

        def scope(variable: int) -> list[int]:
            return sorted({v for group, _ in factors if variable in group for v in group})

        while left := {v for group, _ in factors for v in group}:
            variable = min(left, key=lambda v: len(scope(v)))
            axes, total = scope(variable), np.zeros(())
            for group, table in factors:
                if variable in group:
                    shape = [2 if v in group else 1 for v in axes]
                    total = total + table.transpose(np.argsort(group)).reshape(shape)
            factors = [factor for factor in factors if variable not in factor[0]]
            factors.append(([v for v in axes if v != variable], total.max(axes.index(variable))))
        return float(sum(table for _, table in factors))


def spin_glass(side: int, shape: np.random.Generator, values: np.random.Generator) -> Sum:
    grid = shape.permutation(side**2).reshape(side, side)
    ends = np.tile(grid.ravel(), 2), np.append(np.roll(grid, 1, 0), np.roll(grid, 1, 1))
    couplings = values.normal(size=(2 * side**2, 1, 1))
    return Sum(np.column_stack(ends), couplings * [[1, -1], [-1, 1]])


def nk(n: int, k: int, shape: np.random.Generator, values: np.random.Generator) -> Sum:
    others = [shape.choice(np.delete(np.arange(n), i), k, replace=False) for i in range(n)]
    return Sum(np.column_stack([np.arange(n), others]), values.random((n, *[2] * (k + 1))))


def adjacent_nk(n: int, k: int, shape: np.random.Generator, values: np.random.Generator) -> Sum:
    groups = shape.permutation(n)[(np.arange(n)[:, None] + np.arange(k + 1)) % n]
    return Sum(groups, values.random((n, *[2] * (k + 1))))


def blocks(size: int, count: int, shape: np.random.Generator, values: np.random.Generator) -> Sum:
    groups = shape.permutation(size * count).reshape(count, size)
    return Sum(groups, values.random((count, *[2] * size)))


FAMILIES: dict[str, Callable[..., Sum]] = {
    "Spin glass, 8 by 8": partial(spin_glass, 8),
    "NK, 50 bits, K = 2": partial(nk, 50, 2),
    "NK, 32 bits, K = 4": partial(nk, 32, 4),
    "Adjacent NK, 40 bits, K = 3": partial(adjacent_nk, 40, 3),
    "Random blocks, 20 of 3": partial(blocks, 3, 20),
    "Random blocks, 15 of 4": partial(blocks, 4, 15),
    "Random blocks, 12 of 5": partial(blocks, 5, 12),
}


def solver(family: str, seed: int, version: int) -> Callable[..., eda.Result]:
    f = FAMILIES[family](np.random.default_rng(seed), np.random.default_rng([seed, 1 + version]))
    options: dict[str, Any] = {"target": f.optimum() - 1e-9, "seed": 2 * seed + version}
    return partial(eda.maximize, f, eda.Bits(f.n), budget=BUDGET, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=[""], help="parts of their names")
    parser.add_argument("--seeds", type=int, default=48)
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print(
        "| Family | Cold | Same structure | Another structure | Unsolved |\n|---|--:|--:|--:|--:|"
    )
    for family in (name for name in FAMILIES if any(part in name for part in args.families)):
        earlier, calls, unsolved = [solver(family, seed, 0)() for seed in seeds], [], 0
        for seed, same, other in zip(seeds, earlier, earlier[1:] + earlier[:1], strict=True):
            solve = solver(family, seed, 1)
            results = solve(), solve(earlier=same), solve(earlier=other)
            calls.append([result.evaluations for result in results])
            unsolved += sum(result.stop_reason != "target" for result in results)
        cold, *others = np.log(calls).T
        ratios = [
            f"{np.exp(np.mean(each - cold)):.2f} ± {np.std(each - cold) / len(cold) ** 0.5:.0%}"
            for each in others
        ]
        cells = family, f"{np.exp(cold.mean()):,.0f}", *ratios, str(unsolved)
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
