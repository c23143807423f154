"""Moves on columns that each hold one variable, for many rows at once."""

from __future__ import annotations

from math import inf

import numpy as np

from problems.spaces.columns import Columns
from problems.spaces.types import Amounts, Mask, Row, Rows

#: An ordered variable with more values than this has only some of them as neighbours.
_FEW_VALUES = 16
#: The distances of those neighbours, as shares of the range: each scale gets one, either way.
_STRIDES = np.outer([0.002, 0.01, 0.04, 0.12, 0.3, 0.6], [-1, 1]).ravel()


def grid(sizes: np.ndarray) -> np.ndarray:
    """Every row of whole codes, the last column changing fastest."""
    whole = sizes.astype(np.int64)
    strides = np.cumprod(whole[::-1])[::-1] // whole
    return np.arange(whole.prod())[:, None] // strides % whole


def distinct(rows: Rows) -> Rows:
    """The first of each set of equal rows, in order."""
    return rows[np.sort(np.unique(keys(rows), return_index=True)[1])]


def keys(rows: Rows) -> np.ndarray:
    """Each row as one item that can be sorted and compared."""
    rows = np.ascontiguousarray(rows)
    return rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


def spread_out(space: Columns, rows: Rows, count: int) -> Rows:
    """`count` of the rows, each the farthest from those before it."""
    chosen, gaps = [0], np.full(len(rows), inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, space.distance(rows, rows[chosen[-1:]])[:, 0])
        chosen.append(int(gaps.argmax()))
    return rows[chosen]


def columns_to_change(
    space: Columns, rows: Rows, shares: Amounts, rng: np.random.Generator
) -> Mask:
    """About `shares` of each row's active columns, and at least one."""
    if shares is None:
        shares = np.minimum(rng.pareto(1.5, (len(rows), 1)) / space.n, 0.5)
    movable = space.active(rows) & (space.sizes > 1)
    changed = rng.random(rows.shape) < shares
    changed[np.arange(len(rows)), (rng.random(rows.shape) + movable).argmax(axis=1)] = True
    return changed & movable


def changed_codes(
    space: Columns,
    rows: Rows,
    changed: Mask,
    steps: Amounts,
    rng: np.random.Generator,
) -> Rows:
    """`rows`, with the `changed` codes moved by about `steps` or, if unordered, made others."""
    others = rows
    if not space.is_ordered.all():
        sizes = np.where(space.is_ordered, 1, space.sizes)
        others = (rows + 1 + np.floor(rng.random(rows.shape) * (sizes - 1))) % sizes
    if space.is_ordered.any():
        if steps is None:
            steps = 0.5 * 0.002 ** (rng.random((len(rows), 1)) ** 2)
        shifts = steps * rng.standard_normal(rows.shape)
        # A whole number needs a whole step, but only where little else changes: otherwise no fine
        # move of the reals would ever leave the integers alone.
        must_move = changed.sum(axis=1, keepdims=True) <= 2
        others = np.where(space.is_ordered, _shifted(space, rows, shifts, must_move), others)
    return np.where(changed, others, rows).astype(space.dtype)


def single_changes(
    space: Columns, row: Row, columns: np.ndarray, most: int, rng: np.random.Generator
) -> Rows:
    """At most `most` distinct rows that differ from `row` in just one of `columns`."""
    is_long = (space.is_ordered & (space.sizes > _FEW_VALUES))[columns]
    counts = np.where(is_long, len(_STRIDES), space.sizes[columns] - 1).astype(np.int64)
    ends, total = np.cumsum(counts), int(counts.sum())
    picks = rng.choice(total, min(most, total), replace=False)
    which = np.searchsorted(ends, picks, side="right")
    column, nth = columns[which], picks - (ends - counts)[which]
    codes = (row[column] + 1.0 + nth) % space.sizes[column]
    if (far := is_long[which]).any():
        shifts = _STRIDES[:, None] * rng.uniform(0.6, 1.4, (len(_STRIDES), space.n))
        reached = _shifted(space, np.tile(row, (len(_STRIDES), 1)), shifts, True)
        codes[far] = reached[nth[far], column[far]]
    rows = np.tile(row.astype(space.dtype), (len(picks), 1))
    rows[np.arange(len(rows)), column] = codes
    return distinct(rows[codes != row[column]]) if far.any() else rows


def _shifted(space: Columns, rows: Rows, shifts: np.ndarray, must_move: Mask | bool) -> Rows:
    moved = space.codes_at(np.clip(space.to_unit(rows) + shifts, 0, 1))
    if not (stuck := (moved == rows) & (space.sizes < inf) & must_move).any():
        return moved
    step = np.where(rows <= 0, 1, np.where(rows >= space.high, -1, np.sign(shifts)))
    return np.where(stuck, np.clip(rows + step, 0, space.high), moved)
