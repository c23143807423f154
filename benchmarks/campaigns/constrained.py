"""Limits on outcomes: rounds of 8 with `require=`, beside optimisers that take a point at a time.

python -m benchmarks constrained [--tools suggest:20 gp:5] [--problems ...] [--keep runs.jsonl]

Each tool has 40 evaluations. `suggest` answers with its recommendation, and the others with their
best feasible point. `gp` is Optuna's GPSampler with constraints, and needs torch.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd

import eda
from benchmarks.common.costly import geometric_mean, optuna_point
from benchmarks.common.measured import BlackBox, load

ROUNDS, COUNT = 5, 8
REPORTED = ["pressure_vessel", "welded_beam", "cantilevered_beam", "storm", "llvm"]
#: On a measured landscape, this share of the rows meets the limit on the second objective.
FEASIBLE_SHARE = 0.25


class Case(NamedTuple):
    """`measure` gives `cost`, and the outcomes that `most` limits. `score` takes a cost."""

    space: eda.Space
    measure: Callable[[dict], dict[str, float]]
    most: dict[str, float]
    score: Callable[[float], float] = float

    def is_feasible(self, outcomes: dict[str, float]) -> bool:
        return all(outcomes[name] <= most for name, most in self.most.items())


def engineering(name: str, seed: int) -> Case:
    """One of pymoo's, by its first objective, with its variables shuffled and some reversed."""
    from pymoo.problems import get_problem

    problem, rng = get_problem(name), np.random.default_rng([seed, 5])
    order, is_reversed = rng.permutation(problem.n_var), rng.random(problem.n_var) < 0.5
    names = [f"g{j}" for j in range(problem.n_ieq_constr)]

    def measure(point: dict) -> dict[str, float]:
        places = np.array([point[f"v{i}"] for i in order])
        x = problem.xl + np.where(is_reversed, 1 - places, places) * (problem.xu - problem.xl)
        costs, limited = problem.evaluate(x, return_values_of=["F", "G"])
        return {"cost": float(costs[0])} | dict(zip(names, limited.tolist(), strict=True))

    space = eda.Space({f"v{i}": eda.Real(0, 1) for i in range(problem.n_var)})
    return Case(space, measure, dict.fromkeys(names, 0.0))


def landscape(name: str, seed: int) -> Case:
    """Its score is the rank among the feasible rows."""
    box = BlackBox(load(name), seed)
    costs, limited = -box.table.T[:2]
    most = float(np.quantile(limited, FEASIBLE_SHARE))
    space = box.space()
    if not box.is_measured.all():
        variables = dict(zip(space.names, space.variables, strict=True))
        space = eda.Candidates(
            pd.DataFrame(np.argwhere(box.is_measured), columns=box.names), variables
        )
    return Case(
        space,
        lambda x: dict(zip(["cost", "g"], (-gain for gain in box.objectives(x)), strict=False)),
        {"g": most},
        lambda cost: 1.0 + np.count_nonzero(costs[limited <= most] < cost),
    )


def case_of(name: str, seed: int) -> Case:
    return (landscape if name in ("storm", "llvm", "lrzip", "hsqldb") else engineering)(name, seed)


def required(case: Case) -> dict[str, str]:
    return {name: f"<= {most!r}" for name, most in case.most.items()}


def suggest(case: Case, seed: int) -> dict | None:
    table, aims = None, {"minimize": "cost", "require": required(case), "seed": seed}
    for _ in range(ROUNDS):
        points = eda.suggest(case.space, table, COUNT, **aims).to_dict("records")
        table = pd.concat([table, pd.DataFrame([x | case.measure(x) for x in points])])
    recommended = eda.plan_round(case.space, table, 0, **aims).recommended
    return recommended and recommended.settings


def auto(case: Case, seed: int) -> dict | None:
    aims = {"objectives": {"cost": "min"}, "require": required(case)}
    return eda.optimize(case.measure, case.space, **aims, budget=ROUNDS * COUNT, seed=seed).x


def gp(case: Case, seed: int) -> dict | None:
    import optuna

    def objective(trial: optuna.Trial) -> float:
        outcomes = case.measure(optuna_point(trial, case.space))
        trial.set_user_attr("excess", [outcomes[name] - most for name, most in case.most.items()])
        return outcomes["cost"]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.GPSampler(
        seed=seed, deterministic_objective=True, constraints_func=lambda t: t.user_attrs["excess"]
    )
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, ROUNDS * COUNT)
    feasible = [trial for trial in study.trials if max(trial.user_attrs["excess"]) <= 0]
    return min(feasible, key=lambda trial: trial.value).params if feasible else None


TOOLS = {"suggest": suggest, "auto": auto, "gp": gp}


def trial(tool: str, name: str, seed: int) -> dict[str, float]:
    """An answer that is missing or infeasible has an infinite score."""
    case, tried, started = case_of(name, seed), [], process_time()

    def counted(point: dict) -> dict[str, float]:
        tried.append(case.measure(point))
        return tried[-1]

    with warnings.catch_warnings(action="ignore"):
        answer = TOOLS[tool](case._replace(measure=counted), seed)
    outcomes = answer and case.measure(answer)
    return {
        "score": case.score(outcomes["cost"]) if answer and case.is_feasible(outcomes) else np.inf,
        "within": float(np.mean(list(map(case.is_feasible, tried)))),
        "seconds": process_time() - started,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", nargs="+", default=["suggest:20", "gp:5"], metavar="TOOL:SEEDS")
    parser.add_argument("--problems", nargs="+", default=REPORTED)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a file that keeps finished runs")
    args = parser.parse_args()
    lines = args.keep.read_text().splitlines() if args.keep and args.keep.exists() else []
    kept = dict(map(json.loads, lines))
    print("| Problem | Tool | Feasible answers | Median | Runs within limits | CPU s |")
    for name in args.problems:
        for tool, seeds in (text.split(":") for text in args.tools):
            found = []
            for seed in range(args.first_seed, args.first_seed + int(seeds)):
                if (key := f"{name}/{tool}/{seed}") not in kept:
                    kept[key] = trial(tool, name, seed)
                    if args.keep:
                        with args.keep.open("a") as file:
                            print(json.dumps([key, kept[key]]), file=file)
                found.append(kept[key])
            runs = pd.DataFrame(found)
            print(
                f"| {name} | {tool} | {np.isfinite(runs['score']).sum()} of {seeds} "
                f"| {np.median(runs['score']):.5g} | {runs['within'].mean():.0%} "
                f"| {geometric_mean(runs['seconds']):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
