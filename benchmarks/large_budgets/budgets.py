"""Whether a little more budget ever does clearly worse.

python -m benchmarks budgets --variables 10 45 300 --budgets 100 300 900 2700 --seeds 5

Five reals matter, in a rotated bowl. On bits it is an NK landscape. A figure is the gap to the
optimum (on bits, to a value of 1), with the budget and with a tenth more: a geometric mean.
"""

import argparse
from itertools import product

import numpy as np

import eda
import problems

FLOOR = 1e-8


def on_reals(n: int, budget: int, seed: int) -> float:
    rng = np.random.default_rng([seed, 26])
    matter, centre = rng.permutation(n)[:5], rng.uniform(-3, 3, 5)
    axes = np.linalg.qr(rng.normal(size=(5, 5)))[0] * np.geomspace(1, 4, 5)

    def bowl(x: np.ndarray) -> float:
        return (((x[matter] - centre) @ axes) ** 2).sum()

    result = eda.minimize(bowl, eda.Reals(n, -5, 5), budget=budget, target=FLOOR, seed=seed)
    return max(result.value, FLOOR)


def on_bits(n: int, budget: int, seed: int) -> float:
    f = problems.get(f"nk:{n}x2", scramble=seed)
    return 1 - eda.maximize(lambda x: f(x), f.space, budget=budget, seed=seed).value


def main() -> None:
    kinds = {"reals": on_reals, "bits": on_bits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--variables", nargs="+", type=int, default=[10, 45, 300])
    parser.add_argument("--budgets", nargs="+", type=int, default=[100, 300, 900, 2700])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print("| Space | Budget | Gap | With a tenth more | Worst ratio of a seed |")
    for kind, n, budget in product(args.kinds, args.variables, args.budgets):
        pair = budget, round(1.1 * budget)
        gaps = np.array([[kinds[kind](n, each, seed) for seed in seeds] for each in pair])
        usual, more = np.exp(np.log(gaps).mean(axis=1))
        worst = (gaps[1] / gaps[0]).max()
        print(f"| {n} {kind} | {budget} | {usual:.3g} | {more:.3g} | {worst:.2f} |", flush=True)


if __name__ == "__main__":
    main()
