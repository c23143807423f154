"""A run's earlier campaigns as a setting of its journal, so that resuming needs no files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eda.core.earlier import Source
from problems.spaces.base import SearchSpace


def as_setting(sources: Sequence[Source]) -> list[dict[str, Any]]:
    return [
        {
            "name": source.name,
            "rows": source.rows.tolist(),
            "unknown": np.flatnonzero(~source.is_known).tolist(),
            "inexact": np.flatnonzero(~source.is_exact).tolist(),
            "gains": np.where(np.isnan(source.gains), np.array(None), source.gains).tolist(),
            "links": source.links.tolist(),
            "infeasible": source.infeasible.tolist(),
        }
        for source in sources
    ]


def from_setting(
    stored: Sequence[dict[str, Any]], space: SearchSpace, objectives: int
) -> list[Source]:
    sources = []
    for each in stored:
        rows = np.array(each["rows"], space.dtype).reshape(-1, space.n)
        is_known, is_exact = np.ones(rows.shape, bool), np.ones(len(rows), bool)
        is_known.flat[each["unknown"]] = is_exact[each["inexact"]] = False
        gains = np.array(each["gains"], float).reshape(-1, objectives)
        links = np.array(each["links"], np.int64).reshape(-1, 2)
        infeasible = np.array(each.get("infeasible", []), np.int64)
        sources.append(Source(each["name"], rows, is_known, is_exact, gains, links, infeasible))
    return sources
