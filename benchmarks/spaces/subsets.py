"""Five of thirty items, whose pairs have effects too: the rank of the best of 300 evaluations.

    python -m benchmarks subsets [--seeds 20] [--budget 300]

Each seed is a new instance, ranked among all 142,506 subsets. Items' effects are standard normal.
Settings were chosen on seeds below 100.
"""

import argparse

import numpy as np

import eda

SPACE = eda.Subset(30, size=5)
#: The share of the pairs that have an effect, and its standard deviation.
PAIRS = {"a tenth, of 2": (0.1, 2.0), "all, of 0.5": (1.0, 0.5), "all, of 1": (1.0, 1.0)}


def ranks(share: float, spread: float, every: np.ndarray, budget: int, seed: int) -> list[int]:
    """Of auto, and of random search."""
    rng, n = np.random.default_rng([seed, 5]), SPACE.n
    pairs = np.triu(rng.normal(0, spread, (n, n)) * (rng.random((n, n)) < share), 1)
    effects = pairs + np.diag(rng.normal(size=n))
    values = ((every @ effects) * every).sum(axis=1)
    found = eda.maximize(lambda x: effects[x][:, x].sum(), SPACE, budget=budget, seed=seed).value
    drawn = rng.choice(values, budget, replace=False).max()
    return [1 + int((values > best + 1e-9).sum()) for best in (found, drawn)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--budget", type=int, default=300)
    args = parser.parse_args()
    every = SPACE.every_row(10**6).astype(float)
    print("| Pairs with an effect | Median rank | Best found | Worst rank | Random search |")
    for name, (share, spread) in PAIRS.items():
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        ours, random = np.transpose([ranks(share, spread, every, args.budget, s) for s in seeds])
        found = f"{(ours == 1).sum()} of {len(ours)}"
        print(f"| {name} | {np.median(ours):g} | {found} | {ours.max()} | {np.median(random):g} |")


if __name__ == "__main__":
    main()
