"""The coordinates by which a model compares a variable's values.

A *feature table* has a row for each code. Squared distances between rows are about 1 at most.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

#: An ordered variable with more values has no table. As for a real, its place is its feature.
MOST_LEVELS = 12
#: The most rows of a table of unlike choices. Code k has row k modulo this, to bound the width.
_MOST_INDICATORS = 128


class Part(NamedTuple):
    """One of the feature tables of a column, with its usual `share` of the squared distances."""

    table: np.ndarray
    share: float = 1.0
    is_described: bool = False


def joined(parts: list[Part]) -> np.ndarray:
    """One table with a row for each code."""
    codes = np.arange(max(len(part.table) for part in parts))
    return np.hstack([np.sqrt(share) * table[codes % len(table)] for table, share, _ in parts])


@lru_cache(maxsize=256)
def usual_table(size: float, ordered: bool) -> np.ndarray | None:
    """For a variable of which nothing more is known."""
    if ordered or size == 2:
        return table_of_levels(np.arange(size)) if size <= MOST_LEVELS else None
    return _indicators(min(int(size), _MOST_INDICATORS))


def table_of_levels(places: np.ndarray) -> np.ndarray:
    """Half of a squared distance grows with the gap's square, and half, for jumps, with the gap."""
    slope = (places - places[0]) / (np.ptp(places) or 1)
    if len(places) <= 2:
        return slope[:, None]
    steps = np.tri(len(places), len(places) - 1, -1) * np.sqrt(np.diff(slope))
    return np.column_stack([steps, slope]) / np.sqrt(2)


@cache
def _indicators(size: int) -> np.ndarray:
    return np.eye(size) / np.sqrt(2)
