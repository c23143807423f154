"""The best runs of a table so far."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from eda.campaigns.campaign import Campaign
from eda.runtime.ledger import is_undominated
from problems.spaces.base import SearchSpace

#: A mean is marked down by this many standard errors, so that a proven setting beats a lucky one.
_CAUTION = 2.0


class Leader(NamedTuple):
    """A setting that no other beats in every objective, and the table's `rows` that tried it.

    `values` are their means. `standard_errors` are NaN for a single run.
    """

    settings: dict[str, object]
    values: dict[str, float]
    standard_errors: dict[str, float]
    rows: list[Hashable]


def leaders(campaign: Campaign) -> list[Leader]:
    """The best in the first objective comes first. With one objective there is at most one.

    Only settings count that today's space allows, and whose means are within the limits.
    """
    runs, aims, tried = campaign.runs, campaign.aims, campaign.tried
    eligible = np.flatnonzero(campaign.may_lead)
    caution = _CAUTION * (1 - 1 / (1 + tried.freedom))  # one pair says little of noise
    doubts = caution * np.nan_to_num(tried.noise) / np.sqrt(tried.counts[eligible])
    gains = aims.gains(tried.means[eligible])
    is_best = is_undominated(gains - doubts[:, : gains.shape[1]])
    front = eligible[is_best][np.lexsort((tried.first[eligible[is_best]], -gains[is_best, 0]))]

    def leader(k: int) -> Leader:
        own, counts = (
            (tried.which == k) & runs.exact & ~runs.failed & ~runs.pending,
            tried.counts[k],
        )
        errors = np.sqrt(tried.scatters[k] / counts / np.where(counts > 1, counts - 1, np.nan))
        return Leader(
            records(campaign.space, runs.rows[own][:1])[0],
            dict(zip(aims.names, tried.means[k].tolist(), strict=True)),
            dict(zip(aims.names, errors.tolist(), strict=True)),
            runs.table.index[runs.places[own]].tolist(),
        )

    return [leader(k) for k in front[: 1 if len(aims.objectives) == 1 else None]]


def out_of_reach(campaign: Campaign, best: list[Leader]) -> pd.Index:
    """The rows that no leader is as good as, but whose settings today's space does not allow."""
    runs, aims = campaign.runs, campaign.aims
    is_better = ~np.isnan(runs.results).any(axis=1) & (aims.excess(runs.results) == 0)
    is_better[runs.places[runs.exact & campaign.space.allowed(runs.rows)]] = False
    gains = aims.gains(runs.results)
    for leader in best:
        is_better &= (gains > aims.gains(np.array(list(leader.values.values())))).any(axis=1)
    return runs.table.index[is_better]


def records(space: SearchSpace, rows: np.ndarray) -> list[dict[str, object]]:
    """Each point by its columns in a table, without inactive variables."""
    points = space.decode(rows)
    if len(rows) and isinstance(points[0], dict):
        return list(points)
    lines = space.frame(rows).to_dict("records")
    return [
        {str(k): v for k, v in line.items() if v is not None and v is not pd.NA} for line in lines
    ]
