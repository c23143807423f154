"""Max-Cut with stated terms: `auto` beside the simulated annealer of dwave-samplers.

python -m benchmarks maxcut
"""

import argparse
from pathlib import Path
from time import perf_counter

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

import eda
import problems
from benchmarks.common.data import public

BEST_KNOWN = {"G1": 11624, "G11": 564, "G14": 3064, "G43": 6660}


def dwave_cut(path: Path, seconds: float, sweeps: int, seed: int) -> float:
    edges = np.loadtxt(path, skiprows=1)
    model = dimod.BQM.from_ising({}, {(int(i), int(j)): weight for i, j, weight in edges})
    deadline = perf_counter() + seconds
    samples = SimulatedAnnealingSampler().sample(
        model,
        num_reads=2_000,
        num_sweeps=sweeps,
        seed=seed,
        interrupt_function=lambda: perf_counter() > deadline,
    )
    return (edges[:, 2].sum() - samples.first.energy) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", nargs="+", default=list(BEST_KNOWN))
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--sweeps", type=int, default=20_000, help="of each of dwave's anneals")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(
        "| Graph | Best known | auto | auto's seconds | dwave-samplers |\n|---|---:|---:|---:|---:|"
    )
    for name in args.graphs:
        path = public(f"maxcut/{name}.txt")
        problem = problems.read(path, format="maxcut", scramble=args.seed)
        eda.solve(problem, budget=4)  # load the kernels
        ours = eda.solve(problem, seconds=args.seconds, seed=args.seed)
        theirs = dwave_cut(path, args.seconds, args.sweeps, args.seed)
        took = ours.timings["total"]
        print(f"| {name} | {BEST_KNOWN[name]} | {ours.value:.0f} | {took:.1f} | {theirs:.0f} |")


if __name__ == "__main__":
    main()
