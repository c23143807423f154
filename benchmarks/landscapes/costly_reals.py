"""Real and mixed spaces at 50 and 200 evaluations: BBOB, and the two scikit-learn examples.

    python -m benchmarks costly_reals [auto:3 tpe:3 gp:1] [--problems bbob5 tuning] [--budget 50]

On BBOB a figure is the geometric mean of the distances from the optimum, cut off at 1e-8. Seed s
runs on instance s + 1, which shifts and rotates each function. On the examples it is the mean of
the least errors. Lower is better. Each peer is compared with the first tool on the peer's seeds.
"""

from argparse import Namespace

import ioh
import numpy as np

import eda
from benchmarks.common.costly import Runs, arguments, geometric_mean
from benchmarks.large_budgets.tuners import CASES

EXAMPLES = {"tuning": "hyperparameters", "features": "feature selection"}
PROBLEMS = ["bbob5", "bbob10", *EXAMPLES]


def bbob_gaps(runs: Runs, tool: str, n: int, function: int, budget: int, seed: int) -> np.ndarray:
    problem = ioh.get_problem(function, seed + 1, n, ioh.ProblemClass.BBOB)
    space = eda.Space({f"x{i}": eda.Real(-5, 5) for i in range(n)})

    def gains(point: dict) -> list[float]:
        return [problem.optimum.y - problem([point[name] for name in space.names])]

    found = runs.get(f"bbob{n}-{function}", tool, gains, space, 1, budget, seed)[0]
    return np.maximum(-found[:, 0], 1e-8)


def losses(runs: Runs, tool: str, problem: str, args: Namespace, seed: int) -> list[np.ndarray]:
    """A trace for each function of the problem."""
    if problem not in EXAMPLES:
        n = int(problem.removeprefix("bbob"))
        return [bbob_gaps(runs, tool, n, each, args.budget, seed) for each in args.functions]
    case = CASES[EXAMPLES[problem]]()
    found = runs.get(
        problem, tool, lambda x: [-case.loss(dict(x))], case.space, 1, args.budget, seed
    )
    return [-found[0][:, 0]]


def main() -> None:
    parser = arguments(__doc__, "auto:3 tpe:3 gp:1")
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=PROBLEMS)
    parser.add_argument("--functions", nargs="+", type=int, default=range(1, 25))
    parser.add_argument("--budget", type=int, default=200)
    args = parser.parse_args()
    runs, budgets, first = Runs(args.keep), sorted({50, args.budget}), args.tools[0][0]
    print(f"| Problem | Evaluations | Tool | Seeds | Figure | {first}, same seeds | Ahead in |")
    for problem in args.problems:
        mean, least = np.mean if problem in EXAMPLES else geometric_mean, {}
        for tool, count in args.tools:
            seeds = range(args.first_seed, args.first_seed + count)
            traces = [each for seed in seeds for each in losses(runs, tool, problem, args, seed)]
            least[tool] = np.array([[each[:budget].min() for each in traces] for budget in budgets])
            for budget, own, ours in zip(budgets, least[tool], least[first], strict=True):
                ours = ours[: len(own)]
                ahead = f"{(ours < own[: len(ours)]).sum()} of {len(ours)}"
                cells = f"{tool} | {count} | {mean(own):.4g} | {mean(ours):.4g} | {ahead}"
                print(f"| {problem} | {budget} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
