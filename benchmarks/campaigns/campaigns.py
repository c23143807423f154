"""Campaigns through `eda.suggest` alone, beside `auto` taking one point at a time.

python -m benchmarks campaigns score [--seeds 20]   rounds of 8 on the measured landscapes
python -m benchmarks campaigns cost                 a call with 200 rows, and Optuna's GPSampler
python -m benchmarks campaigns rows [--seeds 20]    one round after 200 and 2,000 random rows
"""

import argparse
import warnings
from collections.abc import Callable
from itertools import product
from statistics import median
from time import process_time

import numpy as np
import pandas as pd

import eda
from benchmarks.common.measured import BlackBox, load, suite

ROUNDS, COUNT, ROWS = 12, 8, 200


def in_rounds(box: BlackBox, seed: int) -> None:
    space, table = box.space(), None
    for _ in range(ROUNDS):
        points = eda.suggest(space, table, COUNT, maximize="y", seed=seed)
        table = pd.concat([table, points.assign(y=list(map(box, points.to_dict("records"))))])


def one_at_a_time(box: BlackBox, seed: int) -> None:
    eda.maximize(box, box.space(), budget=ROUNDS * COUNT, seed=seed)


def score(seeds: range) -> None:
    """Geometric means of the rank after a quarter, a half and all of the rounds."""
    counts, logs = ROUNDS * COUNT // np.array([4, 2, 1]), []
    for seed, name in product(seeds, suite()):
        for search in (in_rounds, one_at_a_time):
            search(box := BlackBox(load(name), seed), seed)
            logs.append(np.log([box.rank(count) for count in counts]))
    ours, auto = np.reshape(logs, (len(seeds), len(suite()), 2, 3)).transpose(2, 0, 1, 3)
    error = np.sqrt((ours - auto).var(axis=0, ddof=1).mean(axis=0) / ours[..., 0].size)
    rows = {"suggest": np.exp(ours.mean(axis=(0, 1))), "auto": np.exp(auto.mean(axis=(0, 1)))}
    print(pd.DataFrame(rows | {"standard error of the ratio": error}, counts).round(2))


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


def random_table(box: BlackBox, count: int, seed: int) -> pd.DataFrame:
    table = box.space().frame(box.space().sample(count, np.random.default_rng(seed)))
    return table.assign(y=list(map(box, table.to_dict("records"))))


def one_round(name: str, count: int, seed: int) -> list[float]:
    """The ranks of its best and its median point among the untried ones, and its CPU seconds."""
    box = BlackBox(load(name), seed)
    table, started = random_table(box, count, seed), process_time()
    points = eda.suggest(box.space(), table, COUNT, maximize="y", seed=seed)
    seconds, is_untried = process_time() - started, box.is_measured.copy()
    is_untried[tuple(np.transpose(box.calls))] = False
    ranks = [1 + (box.gains[is_untried, 0] > box(x)).sum() for x in points.to_dict("records")]
    return [min(ranks), median(ranks), seconds]


def many_rows(seeds: range) -> None:
    one_round(suite()[0], 20, 0)  # so that no import is counted
    print("| Rows | Best of the round | Its median | CPU s, median | CPU s, most |")
    for count in (ROWS, 10 * ROWS):
        found = np.array([one_round(name, count, seed) for name in suite() for seed in seeds])
        best, middle, _ = np.exp(np.log(found).mean(axis=0))
        seconds = f"{np.median(found[:, 2]):.2f} | {found[:, 2].max():.2f}"
        print(f"| {count:,} | {best:.3g} | {middle:.3g} | {seconds} |", flush=True)


def costs(name: str) -> list[float]:
    space = (box := BlackBox(load(name), 0)).space()
    table = random_table(box, ROWS, 0)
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
    parser.add_argument("what", choices=["score", "cost", "rows"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    if args.what == "cost":
        cost()
    else:
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        (score if args.what == "score" else many_rows)(seeds)
