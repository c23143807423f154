"""Whether `auto` notices noise that was not declared, and reports a best that the user can have.

python -m benchmarks noise --seeds 20

Odd seeds add noise to a smooth objective of about the same spread, and even ones have noise alone.
The truth is the mean of the point that the run reports.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import eda
from eda import Choice, Int, Real, Space

SPACES: dict[str, Any] = {
    "Bits": eda.Bits(12),
    "Choices": Space(dict.fromkeys("abcd", Choice(list("wxyz")))),
    "A grid": Space(dict.fromkeys("abcd", Int(0, 6))),
    "Reals": eda.Reals(3, 0, 1),
    "A mix": Space({"a": Real(0, 1), "b": Int(1, 9), "c": Choice(list("xyz"))}),
    "Conditions": Space({"a": bool, "b": Int(0, 19, when={"a": [True]}), "c": Int(0, 19)}),
    "Rules": Space(dict.fromkeys("abc", Int(0, 9)), allowed=lambda x: x["a"] <= x["b"]),
    "Candidates": eda.Candidates(
        pd.DataFrame({"a": np.arange(200) % 17, "b": np.arange(200) // 9})
    ),
    "A subset": eda.Subset(12, size=4),
    "A permutation": eda.Permutation(7),
    "Twelve points in all": Space({"a": Int(0, 3), "b": Choice(list("xyz"))}),
}


def trial(space: Any, budget: int, seed: int) -> tuple[bool, bool]:
    rng = np.random.default_rng([seed, 26])
    slopes = seed % 2 * rng.normal(0, 3 / space.n**0.5, space.n)

    def truth(x: Any) -> float:
        return 10 + float(space.coded.to_unit(space.encode([x]))[0] @ slopes)

    result = eda.minimize(lambda x: truth(x) + rng.normal(), space, budget=budget, seed=seed)
    is_noticed = any("noisy" in note for note in result.notes)
    return is_noticed, abs(result.value - truth(result.x)) <= 2 * result.standard_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print(f"| Budget | Space | Noticed, of {len(seeds)} | Within 2 standard errors |")
    for budget, (name, space) in product((25, 60), SPACES.items()):
        noticed, within = np.sum([trial(space, budget, seed) for seed in seeds], axis=0)
        print(f"| {budget} | {name} | {noticed} | {within} |", flush=True)


if __name__ == "__main__":
    main()
