"""Which variable the evaluations without a value go with. The model sees none of them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eda.explanation.parts import Parts, shown
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

_SIGNIFICANCE = 0.01  # for all the splits together
_MOST_CELLS, _MOST_SPLITS = 500_000, 64  # of the rows that are read; for each column


def failure_notes(space: SearchSpace, rows: Rows, failed: np.ndarray) -> list[str]:
    """A sentence on the split of one variable that best separates them, if it is no chance."""
    if not failed.any() or failed.all():
        return []
    from scipy.stats import hypergeom

    stride = 1 + rows.size // _MOST_CELLS
    rows, failed = rows[::stride], failed[::stride]
    places, is_active = space.to_unit(rows), space.active(rows)
    splits = [
        (column, *split)
        for column in space.free.tolist()
        for split in _splits(places[:, column], is_active[:, column], space.is_ordered[column])
    ]
    if not splits:
        return []
    sizes, hits = np.transpose([(side.sum(), failed[side].sum()) for *_, side in splits])
    chances = hypergeom.sf(hits - 1, len(rows), failed.sum(), sizes)
    if chances[best := int(chances.argmin())] * len(splits) > _SIGNIFICANCE:
        return []
    (column, relation, at, _), parts = splits[best], Parts(space, items=True)
    return [
        f"Failures go with {parts.label(column)}: {hits[best]:,} of {sizes[best]:,} evaluations "
        f"failed where it is {relation}{shown(parts.values(rows[at], [column])[0])}, and "
        f"{failed.sum() - hits[best]:,} of the other {len(rows) - sizes[best]:,}."
    ]


def _splits(
    places: np.ndarray, is_active: np.ndarray, is_ordered: bool
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each one's relation, a row that has its level, and which rows meet it."""
    levels, firsts = np.unique(places[is_active], return_index=True)
    step = 1 + len(levels) // _MOST_SPLITS
    for level, at in zip(levels[::step], np.flatnonzero(is_active)[firsts][::step], strict=True):
        if is_ordered:
            yield "at least ", at, is_active & (places >= level)
            yield "at most ", at, is_active & (places <= level)
        else:
            yield "", at, is_active & (places == level)
