"""Measured landscapes with what is often known beforehand: related campaigns, and descriptors.

Knowledge that is `useless` has its levels shuffled, so it belongs to others than it claims to.
The tables are in the folders `families` and `descriptors` under DEPNET_DATA.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.common.data import public
from benchmarks.common.measured import BlackBox, load

CAMPAIGNS, RANDOM_RUNS, RUNS = 3, 20, 50


def with_campaigns(family: str, seed: int, useless: bool) -> tuple[BlackBox, list[pd.DataFrame]]:
    """One task of a family, and a table of runs on each of up to three others."""
    whole, rng = load(family, "families"), np.random.default_rng([seed, 1])
    tasks = np.roll(np.arange(len(whole.objectives)), -seed)
    tasks = [tasks[0], *rng.permutation(tasks[1:])[:CAMPAIGNS]]
    box, tables = BlackBox(replace(whole, gains=whole.gains[..., tasks]), seed), []
    for gains in np.moveaxis(box.gains, -1, 0)[1:]:
        shuffled = gains[np.ix_(*(rng.permutation(size) for size in gains.shape))]
        runs = campaign(shuffled if useless else gains, rng)
        tables.append(pd.DataFrame(list(runs), columns=box.names).assign(value=runs.values()))
    return box, tables


def campaign(gains: np.ndarray, rng: np.random.Generator) -> dict[tuple[int, ...], float]:
    """Random runs, and then changes of one variable of the best so far, while there are any."""
    runs: dict[tuple[int, ...], float] = {}
    while len(runs) < RUNS:
        options = []
        if len(runs) >= RANDOM_RUNS:
            best = max(runs, key=runs.__getitem__)
            for axis in rng.permutation(gains.ndim):
                changes = ((*best[:axis], k, *best[axis + 1 :]) for k in range(gains.shape[axis]))
                if options := [cell for cell in changes if cell not in runs]:
                    break
        cell = options[rng.integers(len(options))] if options else tuple(rng.integers(gains.shape))
        runs[cell] = gains[cell]
    return runs


def with_descriptors(name: str, seed: int, useless: bool) -> tuple[BlackBox, "eda.Space"]:  # noqa: F821
    """A reaction or a protein, and its space with a row of numbers for each choice."""
    import eda

    box, rng, variables = BlackBox(load(name), seed), np.random.default_rng([seed, 2]), {}
    for variable, (column, labels) in box.origins.items():
        table = _descriptors("amino-acids" if column.startswith("pos") else f"{name}-{column}")
        rows = table.loc[rng.permutation(labels) if useless else labels].reset_index(drop=True)
        variables[variable] = eda.Choice(range(len(labels)), descriptors=rows)
    return box, eda.Space(variables)


@cache
def _descriptors(name: str) -> pd.DataFrame:
    return pd.read_csv(public(f"descriptors/{name}.csv.xz"), index_col="choice")
