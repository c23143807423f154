"""BayBE with its TaskParameter, on the tasks and earlier campaigns of earlier.py.

python -m benchmarks earlier_baybe --seeds 4 > baybe.jsonl     # in an environment that has BayBE
python -m benchmarks earlier baybe --peer baybe.jsonl

It prints a line for each run, with its ranks after 5 and 10 evaluations and its CPU seconds.
"""

import argparse
import json
from time import process_time

import pandas as pd
from baybe import Campaign, active_settings
from baybe.parameters import CategoricalParameter, TaskParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget

from benchmarks.transfer.related import with_campaigns


def run(family: str, seed: int) -> dict[str, object]:
    box, tables = with_campaigns(family, seed, useless=False)
    started = process_time()
    active_settings.random_seed = seed
    tasks = {f"earlier {i}": table for i, table in enumerate(tables)}
    parameters = [
        CategoricalParameter(name, list(map(str, range(size))))
        for name, size in zip(box.names, box.sizes, strict=True)
    ]
    parameters.append(TaskParameter("task", ["new", *tasks], active_values=["new"]))
    search = Campaign(SearchSpace.from_product(parameters), NumericalTarget("value").to_objective())
    search.allow_recommending_already_measured = False
    known = pd.concat([table.assign(task=task) for task, table in tasks.items()], ignore_index=True)
    search.add_measurements(known.astype(dict.fromkeys(box.names, str)))
    for _ in range(10):
        point = search.recommend(1)
        search.add_measurements(point.assign(value=box(point.iloc[0])))
    seconds = process_time() - started
    return {"family": family, "seed": seed, "ranks": [box.rank(5), box.rank(10)], "cpu": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    for seed in range(parser.parse_args().seeds):
        for family in ("amination", "suzuki"):
            print(json.dumps(run(family, seed)), flush=True)
