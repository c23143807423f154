"""What earlier campaigns and descriptors are worth, on measured landscapes.

python -m benchmarks earlier campaigns|round|descriptors|cost [NAME ...] --seeds 48
python -m benchmarks earlier baybe --peer baybe.jsonl

A figure is the geometric mean of the best point's rank in its table, so 1 is perfect.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

import eda
from benchmarks.common.measured import BlackBox, index, load
from benchmarks.transfer.related import with_campaigns, with_descriptors

DESCRIBED = ("gb1", "trpb3", "pard3", "suzuki", "buchwald")
#: Takes a landscape's name and a seed, and returns the box after a search of it.
Way = Callable[[str, int], BlackBox]


def searched(
    box: BlackBox, budget: int, seed: int, space: eda.Space | None = None, **options: Any
) -> BlackBox:
    eda.maximize(box, space or box.space(), budget=budget, seed=seed, **options)
    return box


def best_six(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Each campaign's best point, then each one's second, and so on."""
    ranked = [table.sort_values("value", ascending=False, ignore_index=True) for table in tables]
    return pd.concat(ranked).sort_index(kind="stable").drop(columns="value").drop_duplicates()[:6]


def campaigns() -> tuple[dict[str, Way], Sequence[int]]:
    def way(use: str | None, budget: int, useless: bool = False) -> Way:
        def search(name: str, seed: int) -> BlackBox:
            box, tables = with_campaigns(name, seed, useless)
            options = {use: best_six(tables) if use == "initial" else tables} if use else {}
            return searched(box, budget, seed, **options)

        return search

    ways = {"cold": way(None, 50), "six best as initial": way("initial", 25)}
    return ways | {"earlier": way("earlier", 25), "useless": way("earlier", 50, True)}, (
        5,
        10,
        25,
        50,
    )


def first_round() -> tuple[dict[str, Way], Sequence[int]]:
    def way(is_warm: bool) -> Way:
        def search(name: str, seed: int) -> BlackBox:
            box, tables = with_campaigns(name, seed, False)
            options = {"maximize": "value", "earlier": tables if is_warm else None}
            for point in eda.suggest(box.space(), None, 8, seed=seed, **options).to_dict("records"):
                box(point)
            return box

        return search

    return {"cold": way(False), "earlier": way(True)}, (8,)


def descriptors() -> tuple[dict[str, Way], Sequence[int]]:
    def way(is_described: bool, useless: bool = False) -> Way:
        def search(name: str, seed: int) -> BlackBox:
            box, space = with_descriptors(name, seed, useless)
            return searched(box, 100, seed, space if is_described else None)

        return search

    return {"cold": way(False), "described": way(True), "useless": way(True, True)}, (25, 50, 100)


def compare(
    ways: dict[str, Way],
    counts: Sequence[int],
    names: Sequence[str],
    seeds: range,
    keep: Path | None,
) -> None:
    lines = list(map(json.loads, keep.read_text().splitlines())) if keep and keep.exists() else []
    done = {(line["seed"], line["name"], line["way"]) for line in lines}
    for seed, name, label in (each for each in product(seeds, names, ways) if each not in done):
        box = ways[label](name, seed)
        ranks = {str(count): box.rank(count) for count in counts if count <= len(box.calls)}
        lines.append({"seed": seed, "name": name, "way": label, **ranks})
        if keep:
            with keep.open("a") as file:
                print(json.dumps(lines[-1]), file=file)
    logs = np.log(pd.DataFrame(lines).set_index(["seed", "name", "way"]))
    print(np.exp(logs.groupby(["name", "way"], sort=False).mean()).round(1))
    print(np.exp(logs.groupby("way", sort=False).mean()).round(2))
    variances = logs.groupby(["way", "name"]).sem() ** 2
    errors = variances.groupby("way").sum() ** 0.5 / len(names)
    print(f"{len(lines):,} runs; a standard error is up to {errors.max(axis=None):.0%}")


def cost(seeds: range) -> None:
    def seconds(box: BlackBox, budget: int, seed: int, **options: Any) -> float:
        started = process_time()
        searched(box, budget, seed, **options)
        return process_time() - started

    box, tables = with_campaigns("suzuki", 0, False)
    for earlier in (tables, None):  # for the imports
        searched(box, 20, 0, earlier=earlier)
    for budget in (25, 50, 100):
        pairs = [(*with_campaigns(name, s, False), s) for name in families() for s in seeds]
        times = [(seconds(b, budget, s, earlier=t), seconds(b, budget, s)) for b, t, s in pairs]
        print(f"three campaigns, over cold, at {budget}: {np.divide(*np.sum(times, axis=0)):.2f}")
    pairs = [(*with_descriptors(name, s, False), s) for name in DESCRIBED for s in seeds]
    times = [(seconds(b, 50, s, space=own), seconds(b, 50, s)) for b, own, s in pairs]
    print(f"descriptors, over cold, at 50: {np.divide(*np.sum(times, axis=0)):.2f}")
    box, rng, tables = BlackBox(load("fcnet", "families"), 0), np.random.default_rng(0), []
    for i in range(20):
        cells = rng.integers(box.sizes, size=(500, len(box.sizes)))
        tables.append(
            pd.DataFrame(cells, columns=box.names).assign(value=box.gains[*cells.T, 1 + i % 3])
        )
    few, many = (seconds(box, 50, 0, earlier=tables[:count]) for count in (2, 20))
    print(f"twenty campaigns of 500 rows, over two: {many / few:.1f} ({many:.1f} s)")


def beside_baybe(path: Path) -> None:
    lines = []
    box, tables = with_campaigns("suzuki", 0, False)
    searched(box, 10, 0, earlier=tables)  # for the imports
    for peer in map(json.loads, path.read_text().splitlines()):
        box, tables = with_campaigns(peer["family"], peer["seed"], False)
        started = process_time()
        searched(box, 10, peer["seed"], earlier=tables, noisy=False)
        ours = box.rank(5), box.rank(10), process_time() - started
        lines += [(peer["family"], "BayBE", *peer["ranks"], peer["cpu"])]
        lines += [(peer["family"], "depnet", *ours)]
    table = pd.DataFrame(lines, columns=["family", "tool", "at 5", "at 10", "CPU s"])
    groups = table.groupby(["family", "tool"])
    print(groups.agg(lambda x: np.exp(np.log(x).mean())).round(2).assign(seeds=groups.size()))


def families() -> list[str]:
    return index("families").index.tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["campaigns", "round", "descriptors", "cost", "baybe"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=48)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--peer", type=Path, help="what earlier_baybe.py printed")
    parser.add_argument("--keep", type=Path, help="a file of the runs so far, to go on from")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    if args.part == "cost":
        cost(seeds)
    elif args.part == "baybe":
        beside_baybe(args.peer)
    else:
        ways = {"campaigns": campaigns, "round": first_round, "descriptors": descriptors}[
            args.part
        ]()
        compare(
            *ways,
            args.names or (DESCRIBED if args.part == "descriptors" else families()),
            seeds,
            args.keep,
        )


if __name__ == "__main__":
    main()
