"""The CPU time per evaluation outside the objective: the EDNA presets beside GOMEA (C++).

python -m benchmarks overhead

Ours is given as a multiple of GOMEA's.
"""

import argparse
import resource
from statistics import median
from time import process_time

import numpy as np

import eda
import problems
from benchmarks.common.peers import run_gomea
from benchmarks.large_budgets.suite import BlackBox

GENERATIONS = 20


def ours(preset: str, bits: int, seed: int) -> float:
    problem = problems.get(f"trap:5x{bits // 5}", scramble=seed)
    inside = 0.0

    def timed(X: np.ndarray) -> np.ndarray:
        nonlocal inside
        started = process_time()
        values = problem.function(X)
        inside += process_time() - started
        return values

    started = process_time()
    options = {"algorithm": preset, "budget": 1024 * GENERATIONS, "seed": seed}
    result = eda.maximize(timed, problem.space, vectorized=True, **options)
    return (process_time() - started - inside) / result.evaluations


def theirs(bits: int, seed: int) -> float:
    """A second run is answered from a record of the first, so that no timer is counted."""
    objective, record = BlackBox(f"trap:5x{bits // 5}", seed), []
    limits = {"goal": np.inf, "budget": 1024 * GENERATIONS, "seed": seed}
    run_gomea(lambda x: record.append(objective(x)) or record[-1], bits, **limits)
    answer = iter(record).__next__
    started = process_time()
    run_gomea(lambda x: answer(), bits, **limits)
    return (process_time() - started - _cost_of_answering(len(record))) / len(record)


def _cost_of_answering(count: int) -> float:
    answer, calls = iter([0.0] * count).__next__, [0]

    def reply(x: None) -> float:
        return answer()

    def objective_function(index: int, x: None) -> float:
        calls[0] += 1
        value = reply(x)
        return value if value < np.inf else 0.0

    started = process_time()
    for _ in range(count):
        objective_function(0, None)
    return process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, nargs="+", default=[50, 100, 200, 500, 1000, 2000])
    parser.add_argument("--presets", nargs="+", default=["edna-blocks", "edna-rtr", "edna-mean"])
    parser.add_argument("--seeds", type=int, help="by default 25, and fewer for more bits")
    given = parser.parse_args()
    print("| Bits | gomea, µs |", " | ".join(given.presets), "|")
    for preset in given.presets:
        ours(preset, 50, 0)  # compile, or load from the cache
    for bits in given.bits:
        seeds = range(given.seeds or (25 if bits <= 100 else 9 if bits <= 200 else 3))
        rounds = [[theirs(bits, s), *(ours(p, bits, s) for p in given.presets)] for s in seeds]
        peer, *costs = (median(column) for column in zip(*rounds, strict=True))
        figures = (1e6 * peer, *(cost / peer for cost in costs))
        print(f"| {bits:,} |", " | ".join(f"{figure:.2f}" for figure in figures), "|")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
