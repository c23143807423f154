"""The shortfall from the true front's hypervolume, after 50 to 200 evaluations.

    python -m benchmarks costly_fronts [auto:20 tpe:20 gp:2 ...] [--problems zdt1] [--stretch 1e6]

Each objective is scaled from 0 at the table's worst to 1 at its best, and volume is measured from
0. A point missing from a table gets the worst of each objective: no tool is told which are valid.
ZDT1 and DTLZ2 have 10 reals and are measured from 1.1 in each objective. A figure is the mean over
seeds of the missing share of the volume; the last is their geometric mean over the problems.
"""

import numpy as np
from moocore import hypervolume

import eda
from benchmarks.common.costly import Runs, arguments, geometric_mean
from benchmarks.common.measured import BlackBox, load

MEASURED = ["llvm", "storm", "lrzip", "hsqldb"]


def zdt1(x: np.ndarray) -> np.ndarray:
    g = 1 + 9 * x[1:].mean()
    return np.array([x[0], g - np.sqrt(x[0] * g)])


def dtlz2(x: np.ndarray) -> np.ndarray:
    (cos1, cos2), (sin1, sin2) = np.cos(x[:2] * np.pi / 2), np.sin(x[:2] * np.pi / 2)
    return (1 + ((x[2:] - 0.5) ** 2).sum()) * np.array([cos1 * cos2, cos1 * sin2, sin1])


#: Each function, its number of objectives, and the volume that its front dominates.
FORMULAS = {"zdt1": (zdt1, 2, 1.1**2 - 1 / 3), "dtlz2": (dtlz2, 3, 1.1**3 - np.pi / 6)}


def shortfalls(runs: Runs, tool: str, name: str, stretch: float, seed: int) -> list[float]:
    """At half the budget, and at all of it: 100 evaluations on a table, 200 on a formula."""
    if name in FORMULAS:
        (formula, count, whole), budget = FORMULAS[name], 200
        space = eda.Space({f"x{i}": eda.Real(0, 1) for i in range(10)})
        order, worst, span = np.random.default_rng(seed).permutation(space.names), -1.1, 1

        def gains(point: dict) -> np.ndarray:
            return -formula(np.array([point[each] for each in order]))
    else:
        box, budget = BlackBox(load(name), seed), 100
        space, count, gains = box.space(), box.table.shape[1], box.objectives
        worst, span = box.table.min(axis=0), np.ptp(box.table, axis=0)
        whole = hypervolume((worst - box.table) / span, ref=np.zeros(count))
    scales = np.append(stretch, np.ones(count - 1))
    key = f"{name}-front" if stretch == 1 else f"{name}-front-{stretch}"
    found = runs.get(key, tool, lambda x: list(gains(x) * scales), space, count, budget, seed)[0]
    losses = (worst - found / scales) / span
    volumes = [hypervolume(losses[:n], ref=np.zeros(count)) for n in (budget // 2, budget)]
    return [max(1 - volume / whole, 1e-6) for volume in volumes]


def main() -> None:
    parser = arguments(__doc__, "auto:20 tpe:20 optuna-nsga2:20 pymoo-nsga2:20 gp:2")
    parser.add_argument("--problems", nargs="+", choices=[*MEASURED, *FORMULAS], default=MEASURED)
    parser.add_argument("--stretch", type=float, default=1, help="multiplies the first objective")
    args = parser.parse_args()
    runs, names = Runs(args.keep), args.problems
    print(f"| Tool | Seeds | {' | '.join(names)} | All |")
    for tool, count in args.tools:
        seeds = range(args.first_seed, args.first_seed + count)
        found = [[shortfalls(runs, tool, n, args.stretch, s) for s in seeds] for n in names]
        means = np.mean(found, axis=1)
        cells = (f"{half:.2g}, {whole:.2g}" for half, whole in [*means, geometric_mean(means, 0)])
        print(f"| {tool} | {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
