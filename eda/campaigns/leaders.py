"""The best runs of a table so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from eda.runtime.ledger import is_undominated
from eda.sheets.runs import Runs
from eda.sheets.settings import folded
from problems.spaces.base import SearchSpace


class Leader(NamedTuple):
    """A setting that no other beats in every objective, and the table's `rows` that tried it.

    `values` are their means. `standard_errors` are NaN for a single run.
    """

    settings: dict[str, object]
    values: dict[str, float]
    standard_errors: dict[str, float]
    rows: list[Hashable]


def leaders(
    space: SearchSpace, runs: Runs, outcomes: Sequence[str], signs: np.ndarray
) -> list[Leader]:
    """The best in the first objective comes first. With one objective there is at most one.

    A run that is no point of the space counts too, with its settings as they were written.
    """
    names = list(space.frame(runs.rows[:0]).columns)
    cells = runs.table[names].to_numpy()
    exact = dict(zip(runs.places[runs.exact].tolist(), runs.rows[runs.exact], strict=True))
    replicates: dict[Hashable, list[int]] = defaultdict(list)
    for i in np.flatnonzero(~np.isnan(runs.results).any(axis=1)).tolist():
        replicates[exact[i].tobytes() if i in exact else tuple(map(folded, cells[i]))].append(i)
    if not (groups := list(replicates.values())):
        return []
    # From the first value, so that equal replicates keep their last digit.
    means = np.array([(each := runs.results[g])[0] + (each - each[0]).mean(axis=0) for g in groups])
    front = np.flatnonzero(is_undominated(means * signs))
    front = front[np.argsort(-means[front, 0] * signs[0], kind="stable")]

    def leader(k: int) -> Leader:
        first, count = groups[k][0], len(groups[k])
        settings = dict(zip(names, cells[first], strict=True))
        if first in exact:
            settings = records(space, exact[first][None])[0]
        spread = runs.results[groups[k]].std(axis=0, ddof=1) if count > 1 else signs * np.nan
        return Leader(
            settings,
            dict(zip(outcomes, means[k].tolist(), strict=True)),
            dict(zip(outcomes, (spread / np.sqrt(count)).tolist(), strict=True)),
            runs.table.index[groups[k]].tolist(),
        )

    return [leader(k) for k in front[: 1 if len(outcomes) == 1 else None]]


def records(space: SearchSpace, rows: np.ndarray) -> list[dict[str, object]]:
    """Each point by its columns in a table, without inactive variables."""
    points = space.decode(rows)
    if len(rows) and isinstance(points[0], dict):
        return list(points)
    lines = space.frame(rows).to_dict("records")
    return [
        {str(k): v for k, v in line.items() if v is not None and v is not pd.NA} for line in lines
    ]
