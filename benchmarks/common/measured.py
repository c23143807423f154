"""Measured landscapes as black boxes: tables in which nearly every point has been evaluated.

    box = BlackBox(load("gb1"), seed=3)
    eda.maximize(box, box.space(), budget=100, seed=3)
    box.rank(100)  # 1 if the table's best row was among the first 100 points

The tables are in the folder `landscapes` under DEPNET_DATA, whose index.csv credits each one.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.common.data import public


@dataclass(frozen=True)
class Landscape:
    """`gains` has an axis for each variable and one for the objectives; NaN where unmeasured.

    Higher gains are better: an objective that is to be minimised has its sign changed.
    """

    name: str
    objectives: list[str]
    is_ordered: np.ndarray
    gains: np.ndarray
    #: What each variable's levels are called in the table.
    labels: dict[str, pd.Index]


def index(folder: str = "landscapes") -> pd.DataFrame:
    return pd.read_csv(public(f"{folder}/index.csv"), index_col="name", keep_default_na=False)


def suite() -> list[str]:
    """The landscapes that a score is taken over."""
    return index().query("suite").index.tolist()


@cache
def load(name: str, folder: str = "landscapes") -> Landscape:
    entry = index(folder).loc[name]
    rows = pd.read_csv(public(f"{folder}/{name}.csv.xz"), keep_default_na=False)
    objectives = entry["objectives"].split()
    settings = rows.drop(columns=objectives)
    levels = [pd.factorize(column, sort=True) for _, column in settings.items()]
    signs = [{"max": 1, "min": -1}[sense] for sense in entry["senses"].split()]
    gains = np.full([*(len(labels) for _, labels in levels), len(objectives)], np.nan)
    gains[tuple(codes for codes, _ in levels)] = rows[objectives].to_numpy() * signs
    labels = {column: own for column, (_, own) in zip(settings, levels, strict=True)}
    is_ordered = settings.columns.isin(entry["ordered"].split())
    return Landscape(name, objectives, is_ordered, gains, labels)


class BlackBox:
    """A landscape to maximise, with its variables and their unordered levels shuffled by `seed`.

    A point is a dict from v0, v1, ... to level numbers. An unmeasured one gets the worst value.
    """

    def __init__(self, landscape: Landscape, seed: int) -> None:
        rng = np.random.default_rng(seed + 1_000_003)  # apart from the optimiser's own stream
        order = rng.permutation(len(landscape.is_ordered))
        self.is_ordered = landscape.is_ordered[order]
        gains = landscape.gains.transpose(*order, -1)
        self.sizes = gains.shape[:-1]
        shuffles = [
            np.arange(size) if is_ordered else rng.permutation(size)
            for size, is_ordered in zip(self.sizes, self.is_ordered, strict=True)
        ]
        gains = gains[np.ix_(*shuffles)]
        self.is_measured = ~np.isnan(gains[..., 0])
        #: The measured rows' gains, as (rows, objectives).
        self.table = gains[self.is_measured]
        self.gains = np.where(self.is_measured[..., None], gains, self.table.min(axis=0))
        self.names = [f"v{i}" for i in range(len(order))]
        own = list(landscape.labels.items())
        #: By name, the table's own column and its labels for the levels.
        self.origins = {
            name: (own[axis][0], own[axis][1][shuffle])
            for name, axis, shuffle in zip(self.names, order, shuffles, strict=True)
        }
        #: Every call's cell, in order.
        self.calls: list[tuple[int, ...]] = []

    def space(self) -> "eda.Space":  # noqa: F821 (peers in other environments have no eda)
        import eda

        variables = [
            eda.Int(0, size - 1) if is_ordered else eda.Choice(list(range(size)))
            for size, is_ordered in zip(self.sizes, self.is_ordered, strict=True)
        ]
        return eda.Space(dict(zip(self.names, variables, strict=True)))

    def objectives(self, point: dict) -> list[float]:
        self.calls.append(tuple(int(point[name]) for name in self.names))
        return self.gains[self.calls[-1]].tolist()

    def __call__(self, point: dict) -> float:
        return self.objectives(point)[0]

    def found(self, count: int) -> np.ndarray:
        """The gains of the first `count` distinct points: a repeat is free, which helps peers."""
        return np.array([self.gains[cell] for cell in list(dict.fromkeys(self.calls))[:count]])

    def rank(self, count: int) -> int:
        """The place in the table of the best of the first `count` points, by the first gain."""
        return 1 + int(np.count_nonzero(self.table[:, 0] > self.found(count)[:, 0].max()))
