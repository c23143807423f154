"""Compare `auto` with Optuna's TPE, nevergrad's default and random search at equal budgets.

    python -m benchmarks tuners [--seeds 3] [--tools auto tpe] [--keep runs.json]

The problems are the two scikit-learn examples and three of ioh's discrete problems, whose
instance 2 masks the bits. Every objective call is counted, repeats too.

TPE's cost per trial grows with the trials so far: 5,000 on 25 bits take five minutes. So it runs
to 1,000, and to 5,000 only for the first seed of the tuning example, unless --full is given.
"""

import argparse
import json
import runpy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import eda
from benchmarks.common.costly import optuna_point

BUDGETS = (200, 1000, 5000)
EXAMPLES = Path(__file__).parents[2] / "examples"


@dataclass
class Case:
    """To be minimised. `sign` turns a loss back into the problem's own value."""

    space: eda.Space
    loss: Callable[[dict], float]
    sign: int = 1


def example(file: str, function: str) -> Case:
    names = runpy.run_path(str(EXAMPLES / file))
    return Case(names["space"], names[function])


def from_ioh(name: str, bits: int = 25) -> Case:
    import ioh

    problem = ioh.get_problem(name, 2, bits, ioh.ProblemClass.PBO)
    space = eda.Space({f"x{i}": bool for i in range(bits)})
    return Case(space, lambda x: -problem([int(x[name]) for name in space.names]), sign=-1)


CASES = {
    "hyperparameters": lambda: example("tune_hyperparameters.py", "error"),
    "feature selection": lambda: example("feature_selection.py", "brier_score"),
    "ConcatenatedTrap": lambda: from_ioh("ConcatenatedTrap"),
    "NKLandscapes": lambda: from_ioh("NKLandscapes"),
    "LABS": lambda: from_ioh("LABS"),
}


def auto(space: eda.Space, loss: Callable, budget: int, seed: int) -> None:
    eda.minimize(loss, space, budget=budget, seed=seed)


def random(space: eda.Space, loss: Callable, budget: int, seed: int) -> None:
    for point in space.decode(space.sample(budget, np.random.default_rng(seed))):
        loss(point)


def tpe(space: eda.Space, loss: Callable, budget: int, seed: int) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: loss(optuna_point(trial, space)), budget)


def nevergrad(space: eda.Space, loss: Callable, budget: int, seed: int) -> None:
    import nevergrad as ng

    def parameter(variable: Any) -> Any:
        if isinstance(variable, eda.Choice):
            return (ng.p.TransitionChoice if variable.size == 2 else ng.p.Choice)(variable.choices)
        scale = ng.p.Log if variable.log else ng.p.Scalar
        number = scale(lower=variable.low, upper=variable.high)
        return number.set_integer_casting() if isinstance(variable, eda.Int) else number

    np.random.seed(seed)  # noqa: NPY002 (some of nevergrad's optimisers draw from it)
    is_bits = space.kind == "bits"
    if is_bits:
        # With Choice, NGOpt takes the problem for a noisy one and does far worse.
        parameters = ng.p.TransitionChoice([False, True], repetitions=space.n)
    else:
        parameters = ng.p.Dict(
            **dict(zip(space.names, map(parameter, space.variables), strict=True))
        )
    parameters.random_state.seed(seed)
    optimiser = ng.optimizers.NGOpt(parameters, budget=budget)
    for _ in range(budget):
        asked = optimiser.ask()
        point = dict(zip(space.names, asked.value, strict=True)) if is_bits else dict(asked.value)
        optimiser.tell(asked, loss(point))


TOOLS = {tool.__name__: tool for tool in (auto, tpe, nevergrad, random)}


def best_losses(tool: str, case: Case, seed: int, most: int) -> dict[str, float]:
    """The least loss at each budget up to `most`."""

    def trace(budget: int) -> list[float]:
        losses: list[float] = []

        def counted(point: dict) -> float:
            losses.append(case.loss(point))
            return losses[-1]

        TOOLS[tool](case.space, counted, budget, seed)
        return losses

    # NGOpt picks its method by the budget. The others never see it, so one run serves for all.
    longest = trace(most)
    return {
        str(budget): min(
            (trace(budget) if tool == "nevergrad" and budget < most else longest)[:budget]
        )
        for budget in BUDGETS
        if budget <= most
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--full", action="store_true", help="run TPE to 5,000 everywhere")
    parser.add_argument("--keep", type=Path, help="a JSON file of finished runs, to add to")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = json.loads(args.keep.read_text()) if args.keep and args.keep.exists() else {}
    print(f"| Problem | Evaluations | {' | '.join(TOOLS)} |\n|---|{'--:|' * (len(TOOLS) + 1)}")
    for name, make in CASES.items():
        case = make()
        for tool in args.tools:
            for seed in range(args.seeds):
                is_long = tool != "tpe" or args.full or (name, seed) == ("hyperparameters", 0)
                most, key = BUDGETS[-1 if is_long else -2], f"{name}/{tool}/{seed}"
                if str(most) not in runs.get(key, {}):
                    runs[key] = best_losses(tool, case, seed, most)
                if args.keep:
                    args.keep.write_text(json.dumps(runs))
        for budget in map(str, BUDGETS):
            cells = []
            for tool in TOOLS:
                found = [runs.get(f"{name}/{tool}/{seed}", {}) for seed in range(args.seeds)]
                losses = [run[budget] for run in found if budget in run]
                cells.append(f"{case.sign * np.mean(losses):.6g}" if losses else "not run")
            better = "lower" if case.sign == 1 else "higher"
            print(f"| {name} ({better} is better) | {budget} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
