"""The optimisers that are compared at small budgets, behind one interface, and their kept runs.

Each takes an objective that returns a list of gains, which it maximises until `Spent` is raised.
"""

import argparse
import json
import logging
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import eda

Gains = Callable[[dict], list[float]]
Variable = eda.Choice | eda.Int | eda.Real


class Spent(BaseException):
    """The budget is used up. It is no `Exception`, which a tool might take for a failed point."""


def auto(
    gains: Gains, space: eda.Space, count: int, budget: int | None, seed: int, batch: int = 1
) -> None:
    names = [f"gain{i}" for i in range(count)]
    if count == 1:
        run = eda.Run(space, sense="max", budget=budget, seed=seed, batch=batch)
    else:
        run = eda.Run(space, objectives=dict.fromkeys(names, "max"), budget=budget, seed=seed)
    while not run.done:
        points = run.ask()
        found = [gains(point) for point in points]
        run.tell(points, [g[0] if count == 1 else dict(zip(names, g, strict=True)) for g in found])


def unbudgeted(gains: Gains, space: eda.Space, count: int, budget: int, seed: int) -> None:
    auto(gains, space, count, None, seed)


def random(gains: Gains, space: eda.Space, count: int, budget: int, seed: int) -> None:
    for point in space.decode(space.sample(2 * budget, np.random.default_rng(seed))):
        gains(point)


def optuna_point(trial: Any, space: eda.Space) -> dict:
    def suggest(name: str, variable: Variable) -> object:
        if isinstance(variable, eda.Choice):
            return trial.suggest_categorical(name, variable.choices)
        ask = trial.suggest_int if isinstance(variable, eda.Int) else trial.suggest_float
        return ask(name, variable.low, variable.high, log=variable.log)

    return dict(zip(space.names, map(suggest, space.names, space.variables), strict=True))


def by_optuna(
    sampler: str, gains: Gains, space: eda.Space, count: int, budget: int, seed: int
) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        directions=["maximize"] * count, sampler=getattr(optuna.samplers, sampler)(seed=seed)
    )
    trials = budget * 11 // 10 if sampler == "GPSampler" else 2 * budget
    study.optimize(lambda trial: gains(optuna_point(trial, space)), trials)


def smac(gains: Gains, space: eda.Space, count: int, budget: int, seed: int) -> None:
    """SMAC's random forest, as its facade for hyperparameters sets it up."""
    from ConfigSpace import ConfigurationSpace
    from smac import HyperparameterOptimizationFacade, Scenario

    ranges = {
        name: list(v.choices) if isinstance(v, eda.Choice) else (v.low, v.high)
        for name, v in zip(space.names, space.variables, strict=True)
    }
    with TemporaryDirectory() as folder:
        scenario = Scenario(
            ConfigurationSpace(ranges, seed=seed),
            output_directory=Path(folder),
            deterministic=True,
            n_trials=budget,
            seed=seed,
        )
        HyperparameterOptimizationFacade(
            scenario, lambda config, seed: -gains(dict(config))[0], logging_level=logging.ERROR
        ).optimize()


def pymoo(gains: Gains, space: eda.Space, count: int, budget: int, seed: int) -> None:
    """NSGA-II with 20 members: its usual 100 would make these budgets a random search."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core import mixed, variable
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.optimize import minimize

    def converted(v: Variable) -> variable.Variable:
        if isinstance(v, eda.Choice):
            return variable.Choice(options=list(v.choices))
        return (variable.Integer if isinstance(v, eda.Int) else variable.Real)(
            bounds=(v.low, v.high)
        )

    class Problem(ElementwiseProblem):
        def _evaluate(self, x: dict, out: dict) -> None:
            out["F"] = [-gain for gain in gains(x)]

    unique = mixed.MixedVariableDuplicateElimination
    algorithm = NSGA2(
        pop_size=20,
        sampling=mixed.MixedVariableSampling(),
        mating=mixed.MixedVariableMating(eliminate_duplicates=unique()),
        eliminate_duplicates=unique(),
    )
    variables = dict(zip(space.names, map(converted, space.variables), strict=True))
    minimize(Problem(vars=variables, n_obj=count), algorithm, ("n_eval", 2 * budget), seed=seed)


OURS = {"auto": auto, "auto-batch-8": partial(auto, batch=8), "auto-no-budget": unbudgeted}
TOOLS = OURS | {
    "gp": partial(by_optuna, "GPSampler"),
    "tpe": partial(by_optuna, "TPESampler"),
    "optuna-nsga2": partial(by_optuna, "NSGAIISampler"),
    "pymoo-nsga2": pymoo,
    "smac": smac,
    "random": random,
}


def trace(tool: str, gains: Gains, space: eda.Space, count: int, budget: int, seed: int) -> dict:
    """The gains of the first `budget` distinct points, and the tool's CPU time for as many calls.

    A repeat is free, which helps the peers, up to twice the budget in all; GPSampler's, which
    are slow, up to a tenth more.
    """
    seen, clock = {}, {"calls": 0, "objective": 0.0}

    def counted(point: dict) -> list[float]:
        clock["calls"] += 1
        before = process_time()
        if clock["calls"] <= budget:
            clock["tool"] = before - started - clock["objective"]
        if (key := tuple(point[name] for name in space.names)) not in seen:
            seen[key] = gains(point)
        clock["objective"] += process_time() - before
        if len(seen) == budget:
            raise Spent
        return seen[key]

    started = process_time()
    with suppress(Spent), warnings.catch_warnings(action="ignore"):
        TOOLS[tool](counted, space, count, budget, seed)
    return {"gains": list(seen.values()), "seconds": clock["tool"]}


class Runs:
    """Makes runs, or reads them from a file of JSON lines to which each finished run is added."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._is_warm = path, set()
        lines = path.read_text().splitlines() if path and path.exists() else []
        self._kept = dict(map(json.loads, lines))

    def get(
        self,
        name: str,
        tool: str,
        gains: Gains,
        space: eda.Space,
        count: int,
        budget: int,
        seed: int,
    ) -> tuple[np.ndarray, float]:
        """`trace`'s gains, as (points, objectives), and its seconds."""
        if (key := f"{name}/{tool}/{budget}/{seed}") not in self._kept:
            if tool not in self._is_warm:  # so that imports are not timed
                self._is_warm.add(tool)
                trace(tool, gains, space, count, 12, seed)
            self._kept[key] = trace(tool, gains, space, count, budget, seed)
            if self._path:
                with self._path.open("a") as file:
                    print(json.dumps([key, self._kept[key]]), file=file)
        return np.array(self._kept[key]["gains"]), self._kept[key]["seconds"]


def arguments(description: str, tools: str) -> argparse.ArgumentParser:
    """After parsing, `tools` pairs each tool with its number of seeds."""

    def tool_and_seeds(text: str) -> tuple[str, int]:
        tool, _, seeds = text.partition(":")
        if tool not in TOOLS:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(TOOLS)}")
        return tool, int(seeds or 1)

    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    usual = list(map(tool_and_seeds, tools.split()))
    parser.add_argument("tools", nargs="*", type=tool_and_seeds, default=usual, help="TOOL:SEEDS")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a file of finished runs, to read and add to")
    return parser


def geometric_mean(values: ArrayLike, axis: int | tuple[int, ...] | None = None) -> np.ndarray:
    return np.exp(np.log(values).mean(axis=axis))
