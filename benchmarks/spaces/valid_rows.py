"""Measured landscapes in which most settings are invalid: the rank of the best of 50 evaluations.

    python -m benchmarks valid_rows [--seeds 20] [--first-seed 0]

The valid rows are given once as a rule and once as a list. A figure is the geometric mean over
the seeds of the rank among them, by the first objective. Random search draws valid rows only.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import gmean

import eda
from benchmarks.common.measured import BlackBox, load

LANDSCAPES, BUDGET = ("lrzip", "hsqldb", "x264"), 50


def by_rule(box: BlackBox) -> eda.Space:
    variables = dict(zip(box.names, box.space().variables, strict=True))
    return eda.Space(variables, allowed=lambda x: box.is_measured[tuple(x.values())])


def by_list(box: BlackBox) -> eda.Space:
    """From the table alone, where an unordered variable's values are text."""
    rows = pd.DataFrame(np.argwhere(box.is_measured), columns=box.names)
    return eda.Candidates(rows.astype(dict.fromkeys(rows.columns[~box.is_ordered], str)))


def rank(name: str, way: object, seed: int) -> int:
    box = BlackBox(load(name), seed)
    eda.maximize(box, way(box), budget=BUDGET, noisy=False, seed=seed)
    if not all(box.is_measured[cell] for cell in box.calls) or len(set(box.calls)) != BUDGET:
        raise AssertionError(f"{name}, seed {seed}: an invalid or repeated proposal.")
    return box.rank(BUDGET)


def random_rank(gains: np.ndarray) -> float:
    rng = np.random.default_rng(0)
    bests = [rng.choice(gains, BUDGET, replace=False).max() for _ in range(2000)]
    return gmean([1 + (gains > best).sum() for best in bests])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print("| Landscape | Valid rows | Of | `allowed=` | `Candidates` | Random search |")
    for name in LANDSCAPES:
        box = BlackBox(load(name), 0)
        ranks = [gmean([rank(name, way, seed) for seed in seeds]) for way in (by_rule, by_list)]
        cells = " | ".join(f"{each:.1f}" for each in [*ranks, random_rank(box.table[:, 0])])
        print(f"| `{name}` | {len(box.table):,} | {box.is_measured.size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
