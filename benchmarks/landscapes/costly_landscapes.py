"""The rank of the best point found on twelve measured landscapes, at 25, 50 and 100 evaluations.

    python -m benchmarks costly_landscapes [auto:40 gp:2 tpe:10 ...] [--keep runs.jsonl]

A score is the geometric mean of ranks over landscapes and seeds: lower is better, and 1 is perfect.
"""

import numpy as np

from benchmarks.common.costly import Runs, arguments, geometric_mean
from benchmarks.common.measured import BlackBox, load, suite

BUDGETS = (25, 50, 100)


def ranks_and_seconds(runs: Runs, tool: str, name: str, seed: int) -> list[float]:
    box = BlackBox(load(name), seed)
    gains, seconds = runs.get(name, tool, lambda x: [box(x)], box.space(), 1, BUDGETS[-1], seed)
    return [*(1 + (box.table[:, 0] > gains[:budget].max()).sum() for budget in BUDGETS), seconds]


def main() -> None:
    usual = "auto:40 auto-batch-8:40 auto-no-budget:40 gp:3 tpe:10 random:40"
    args = arguments(__doc__, usual).parse_args()
    runs, names, by_landscape = Runs(args.keep), suite(), {}
    print("| Tool | 25 | 50 | 100 | Standard error at 100 | Seeds | CPU s a run |")
    for tool, count in args.tools:
        seeds = range(args.first_seed, args.first_seed + count)
        found = np.array([[ranks_and_seconds(runs, tool, n, s) for n in names] for s in seeds])
        ranks, seconds = found[..., :-1], found[..., -1].mean()
        by_landscape[tool] = geometric_mean(ranks, 0)
        spread = np.log(ranks[..., -1]).var(axis=0, ddof=count > 1).mean() / ranks[..., 0].size
        scores = " | ".join(f"{score:.3g}" for score in geometric_mean(ranks, (0, 1)))
        print(f"| {tool} | {scores} | {spread**0.5:.0%} | {count} | {seconds:.2f} |", flush=True)
    print(f"\n| Landscape | {' | '.join(by_landscape)} |")
    for i, name in enumerate(names):
        cells = (", ".join(f"{rank:.1f}" for rank in each[i]) for each in by_landscape.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
