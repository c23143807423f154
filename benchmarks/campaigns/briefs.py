"""What a laboratory asks of `eda.plan_round`, in rounds of 8. Limits are in constrained.py.

python -m benchmarks briefs noise   the recommendation, its interval and what is left to gain
python -m benchmarks briefs match   a value to hit, beside minimising the distance from it
python -m benchmarks briefs given   a condition that changes each round, beside ignoring it
python -m benchmarks briefs same    a setting that each round shares, beside free rounds

Settings were chosen with --tuning, which takes other problems and seeds.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import eda
from benchmarks.common.costly import geometric_mean
from benchmarks.common.measured import BlackBox, load

COUNT = 8
Line = dict[str, object]


class Truth(NamedTuple):
    """`mean` is a point's result without noise, and `top` the highest there is."""

    space: eda.Space
    mean: Callable[[dict], float]
    top: float


def _hartmann(x: np.ndarray) -> float:
    widths = [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    centres = np.array(
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    )
    return 25 * np.exp(-(widths * (x - centres / 1e4) ** 2).sum(axis=1)) @ [1, 1.2, 3, 3.2]


def _reaction(x: np.ndarray) -> float:
    """The yield of B in A -> B -> C, by heat, time and catalyst, and one of four ligands."""
    heat, time, load = 2 * x[0] - 1, 0.2 + 3 * x[1], 0.3 + x[2]
    made = [1.0, 0.7, 0.45, 0.2][int(x[3])] * 2.5 * load * np.exp(1.5 * heat)
    lost = 0.2 * np.exp(2.5 * heat) * (0.5 + load**2)
    return 100 * made * (np.exp(-lost * time) - np.exp(-made * time)) / (made - lost + 1e-12)


def _ridge(x: np.ndarray) -> float:
    return (
        90 * np.exp(-4 * (x[0] - x[1]) ** 2 - 2 * (x[0] + x[1] - 1.2) ** 2) - 20 * (x[2] - 0.3) ** 2
    )


def _plateau(x: np.ndarray) -> float:
    return 78 * np.tanh(0.5 + 4 * x[0] * x[1]) * (1 - 0.1 * x[4]) - 30 * (x[2] - 0.6) ** 2


#: Each with its number of reals, and of the choices of one more variable.
FORMULAS = {
    "hartmann": (_hartmann, 3, 0),
    "reaction": (_reaction, 3, 4),
    "ridge": (_ridge, 3, 0),
    "plateau": (_plateau, 4, 3),
}


def truth_of(name: str, seed: int) -> Truth:
    """A measured landscape or a formula, with its variables shuffled and some reversed."""
    if name not in FORMULAS:
        box = BlackBox(load(name), seed)
        return Truth(box.space(), box, box.table[:, 0].max())
    from scipy.optimize import minimize

    (formula, reals, choices), rng = FORMULAS[name], np.random.default_rng([seed, 5])
    order, is_reversed, labels = (
        rng.permutation(reals),
        rng.random(reals) < 0.5,
        rng.permutation(choices),
    )

    def mean(point: dict) -> float:
        places = np.array([point[f"v{i}"] for i in order])
        x = np.where(is_reversed, 1 - places, places)
        return float(formula(np.append(x, labels[point["kind"]]) if choices else x))

    variables = {f"v{i}": eda.Real(0, 1) for i in range(reals)}
    variables |= {"kind": eda.Choice(list(range(choices)))} if choices else {}
    top = max(  # the first choice is the best in each
        -minimize(
            lambda x: -formula(np.append(x, [0][:choices])), start, bounds=[(0, 1)] * reals
        ).fun
        for start in rng.random((8, reals))
    )
    return Truth(eda.Space(variables), mean, top)


def run(
    table: pd.DataFrame | None, plan: eda.Plan, measure: Callable[[dict], float]
) -> pd.DataFrame:
    results = list(map(measure, plan.points.to_dict("records")))
    return pd.concat([table, plan.points.assign(y=results)], ignore_index=True)


def noise(name: str, seed: int) -> Iterator[Line]:
    """After three and five rounds, with normal noise of 4 on results of up to about 100."""
    truth, rng, table, deviation = truth_of(name, seed), np.random.default_rng([seed, 6]), None, 4
    for done in range(6):
        plan = eda.plan_round(truth.space, table, COUNT, maximize="y", seed=seed)
        if done in (3, 5):
            recipe, luckiest = (
                plan.recommended,
                table.loc[[table["y"].idxmax()]].to_dict("records")[0],
            )
            true, (low, high) = truth.mean(recipe.settings), recipe.intervals["y"]
            yield {
                "stated less true, in noises": (recipe.values["y"] - true) / deviation,
                "its size": abs(recipe.values["y"] - true) / deviation,
                "the luckiest run's": (luckiest["y"] - truth.mean(luckiest)) / deviation,
                "interval holds": low <= true <= high,
                "true value over the luckiest run's": true - truth.mean(luckiest),
                "left": truth.top - true,
                "bound on that": plan.gain.at_most,
                "bound holds": truth.top - true <= plan.gain.at_most,
                "next round": plan.gain.next_round,
                "replicates": len(plan.repeats),
            }
        table = run(table, plan, lambda x: truth.mean(x) + rng.normal(0, deviation))


def match(name: str, seed: int) -> Iterator[Line]:
    """After three rounds, of a value that a tenth to nine tenths of the space lies below."""
    truth, rng, errors = truth_of(name, seed), np.random.default_rng([seed, 6]), {}
    sample = [truth.mean(x) for x in truth.space.decode(truth.space.sample(200, rng))]
    goal = float(np.quantile(sample, rng.uniform(0.1, 0.9)))
    for way, aim, measure in (
        ("match", {"match": {"y": goal}}, truth.mean),
        ("distance", {"minimize": "y"}, lambda x: abs(truth.mean(x) - goal)),
    ):
        table = None
        for _ in range(3):
            table = run(table, eda.plan_round(truth.space, table, COUNT, **aim, seed=seed), measure)
        plan = eda.plan_round(truth.space, table, 0, **aim, seed=seed)
        errors[f"{way}, recommended"] = abs(truth.mean(plan.recommended.settings) - goal)
        errors[f"{way}, best run"] = abs(truth.mean(plan.best[0].settings) - goal)
    yield errors


def given(name: str, seed: int) -> Iterator[Line]:
    """The first variable is drawn for each round. Results are true means, in rounds four to six."""
    truth, results = truth_of(name, seed), {}
    variables = dict(zip(truth.space.names, truth.space.variables, strict=True))
    others = eda.Space({key: v for key, v in variables.items() if key != "v0"})
    for way in ("given", "ignored"):
        rng, table, recommended = np.random.default_rng([seed, 6]), None, []
        for done, day in enumerate(truth.space.decode(truth.space.sample(6, rng))):
            today = {"v0": day["v0"]}
            space, held = (truth.space, today) if way == "given" else (others, None)
            plan = eda.plan_round(space, table, COUNT, maximize="y", given=held, seed=seed)
            recommended += [truth.mean(plan.recommended.settings | today)] if done >= 3 else []
            table = run(table, plan, lambda x, today=today: truth.mean(x | today))
        results[f"{way}, recommended"] = np.mean(recommended)
        results[f"{way}, runs"] = table["y"][-3 * COUNT :].mean()
    yield results


def same(name: str, seed: int) -> Iterator[Line]:
    """The rank after six rounds, with a variable shared or free: if it can be, one with three to
    six values, which six rounds could all try."""
    ranks = {}
    for way in ("same", "free"):
        box, table = BlackBox(load(name), seed), None
        few = [key for key, size in zip(box.names, box.sizes, strict=True) if 3 <= size <= 6]
        shared = (few or box.names)[0] if way == "same" else None
        for _ in range(6):
            plan = eda.plan_round(box.space(), table, COUNT, maximize="y", same=shared, seed=seed)
            table = run(table, plan, box)
        ranks[way] = box.rank(6 * COUNT)
    yield ranks


#: For each: the problems that are reported, those for tuning, and how lines are averaged.
BRIEFS = {
    noise: ("hartmann reaction suzuki", "ridge plateau buchwald", np.mean),
    match: ("hartmann reaction", "ridge plateau", np.median),
    given: ("hartmann reaction suzuki", "ridge plateau buchwald", np.mean),
    same: ("suzuki storm trna", "buchwald splice", geometric_mean),
}


def main() -> None:
    briefs = {brief.__name__: brief for brief in BRIEFS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("brief", choices=briefs)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--problems", help="in place of the usual ones, with spaces between")
    args = parser.parse_args()
    reported, tuning, average = BRIEFS[brief := briefs[args.brief]]
    first = args.first_seed + 1000 * args.tuning
    seeds, tables = range(first, first + args.seeds), {}
    for name in (args.problems or (tuning if args.tuning else reported)).split():
        tables[name] = pd.DataFrame([line for seed in seeds for line in brief(name, seed)])
    tables["all"] = pd.concat(tables.values())
    summary = {name: table.astype(float).apply(average) for name, table in tables.items()}
    print(pd.DataFrame(summary).to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
