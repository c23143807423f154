"""What known links save a classic EDA, on sums with the same structure and new values.

    python -m benchmarks warm_start

A figure is a geometric mean of the evaluations until the optimum. Knowledge pays by letting a
smaller population succeed, so each search starts with 64 points and doubles them when it stalls.
"""

import argparse
from itertools import count, product

import numpy as np

import eda
import problems
from benchmarks.classic import sums
from benchmarks.classic.scaling import PRESETS, until_stalled

FAMILIES = ["spin glass", "NK", "random blocks"]


def search(
    name: str, problem: problems.Problem, seed: int, **known: object
) -> tuple[int, eda.Result]:
    calls = 0
    for doubling in count():
        algorithm = PRESETS[name](population=64 << doubling)
        result = until_stalled(problem, algorithm, 100 * seed + doubling, patience=15, **known)
        calls += result.evaluations
        if result.optimal:
            break
    return calls, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", default=["edna-blocks", "hboa"])
    parser.add_argument("--bits", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--first-seed", type=int, default=1)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    print("| Algorithm | Problem | Cold | An earlier run | The true graph | Another structure |")
    for name, family in product(given.algorithms, FAMILIES):
        earlier = [search(name, sums.problem(family, given.bits, s, 1), s)[1] for s in seeds]
        calls = []
        for seed, same, other in zip(seeds, earlier, earlier[1:] + earlier[:1], strict=True):
            problem = sums.problem(family, given.bits, seed)
            starts = [{}, *({"earlier": known} for known in (same, problem.factors, other))]
            calls.append([search(name, problem, seed, **known)[0] for known in starts])
        cold, *others = np.log(calls).T
        ratios = [
            f"{np.exp(gaps.mean()):.2f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.0%}"
            for gaps in others - cold
        ]
        cells = f"`{name}`", family, f"{np.exp(cold.mean()):,.0f}", *ratios
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
