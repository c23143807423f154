"""Campaigns through `eda.suggest` alone, beside `auto` taking one point at a time.

python benchmarks/campaigns.py score [--seeds 20]   rounds of 8 on the measured landscapes
python benchmarks/campaigns.py cost                 a call with 200 rows, and Optuna's GPSampler
"""

import argparse
import warnings
from collections.abc import Callable
from statistics import median
from time import process_time

import numpy as np
import pandas as pd
from measured import BlackBox, load, suite

import eda

ROUNDS, COUNT, ROWS = 12, 8, 200


def in_rounds(box: BlackBox, seed: int) -> None:
    space, table = box.space(), None
    for _ in range(ROUNDS):
        points = eda.suggest(space, table, COUNT, maximize="y", seed=seed)
        table = pd.concat([table, points.assign(y=list(map(box, points.to_dict("records"))))])


def one_at_a_time(box: BlackBox, seed: int) -> None:
    eda.maximize(box, box.space(), budget=ROUNDS * COUNT, seed=seed)


def score(seeds: range) -> None:
    logs = np.empty((2, len(suite()), len(seeds)))
    print(f"{'':10}{'suggest':>9}{'auto':>9}")
    for i, name in enumerate(suite()):
        for j, seed in enumerate(seeds):
            for k, search in enumerate((in_rounds, one_at_a_time)):
                search(box := BlackBox(load(name), seed), seed)
                logs[k, i, j] = np.log(box.rank(ROUNDS * COUNT))
        print(f"{name:10}" + "".join(f"{x:9.2f}" for x in np.exp(logs[:, i].mean(axis=1))))
    print(f"{'all':10}" + "".join(f"{x:9.2f}" for x in np.exp(logs.mean(axis=(1, 2)))))
    gaps = logs[0] - logs[1]
    error = np.sqrt(gaps.var(axis=1, ddof=1).mean() / gaps.size)
    print(f"ratio {np.exp(gaps.mean()):.2f}, with a standard error of {error:.0%}")


def gp_sampler_point(box: BlackBox, table: pd.DataFrame) -> float:
    import optuna
    from optuna.distributions import CategoricalDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    distributions = {
        name: IntDistribution(0, size - 1) if ordered else CategoricalDistribution(range(size))
        for name, size, ordered in zip(box.names, box.sizes, box.is_ordered, strict=True)
    }
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.GPSampler(seed=0))
    for row in table.to_dict("records"):
        value = row.pop("y")
        study.add_trial(optuna.create_trial(params=row, distributions=distributions, value=value))
    started = process_time()
    study.ask(distributions)
    return process_time() - started


def timed(call: Callable[[], object]) -> float:
    started = process_time()
    call()
    return process_time() - started


def costs(name: str) -> list[float]:
    space = (box := BlackBox(load(name), 0)).space()
    table = space.frame(space.sample(ROWS, np.random.default_rng(0)))
    table["y"] = list(map(box, table.to_dict("records")))
    return [
        timed(lambda: eda.suggest(space, table, COUNT, maximize="y")),
        timed(lambda: eda.plan_round(space, table, COUNT, maximize="y").to_dict()),
        gp_sampler_point(box, table),
    ]


def cost() -> None:
    warnings.simplefilter("ignore")
    costs(suite()[0])  # so that no import is counted
    print(f"CPU s     {'suggest':>9}{'+expected':>11}{'GPSampler':>11}")
    rows = {name: costs(name) for name in suite()}
    rows["median"] = [median(column) for column in zip(*rows.values(), strict=True)]
    for name, (ours, whole, theirs) in rows.items():
        print(f"{name:10}{ours:9.2f}{whole:11.2f}{theirs:11.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["score", "cost"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    if args.what == "score":
        score(range(args.first_seed, args.first_seed + args.seeds))
    else:
        cost()
