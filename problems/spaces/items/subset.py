"""A choice of some items."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from math import comb, inf

import numpy as np

from problems.checks import whole_number
from problems.spaces.items.item_space import ItemSpace
from problems.spaces.types import Amounts, Description, Row, Rows, Value, When


class Subset(ItemSpace):
    """Some of the items, in no order: a space by itself, or a variable of a `Space`.

    items: how many there are, which are then the numbers from 0; or a list of them.
    size:  how many are chosen: a number, or the least and the most. By default, any number.
    when:  in a `Space`, other variables with the values for which this one is part of a point.

    Returns a space whose point lists the chosen items in their first order: an array if they are
    numbered and it stands alone, and otherwise a list.

    >>> import eda
    >>> eda.maximize(sum, Subset(6, size=2), budget=15).x.tolist()
    [4, 5]
    """

    kind = "subset"

    def __init__(
        self,
        items: int | Iterable[Value],
        size: int | tuple[int, int] | None = None,
        *,
        when: When | None = None,
    ) -> None:
        super().__init__(items, when)
        ends = (
            (0, self.n) if size is None else size if isinstance(size, tuple | list) else [size] * 2
        )
        if len(ends) != 2:
            raise ValueError(f"size must be a number, or the least and the most, not {size}.")
        self.least = whole_number("size", ends[0], 0, self.n)
        self.most = whole_number("size", ends[1], self.least, self.n)
        self.sizes = np.full(self.n, 2)
        self.count = 0.0
        for chosen in range(self.least, self.most + 1):
            ways = comb(self.n, chosen) if min(chosen, self.n - chosen) < 60 else inf
            self.count += float(ways)

    @property
    def _lengths(self) -> tuple[int, int]:
        return self.least, self.most

    def _indices(self, codes: np.ndarray) -> np.ndarray:
        return np.flatnonzero(codes)

    def _codes(self, indices: list[int]) -> Row:
        if not self.least <= len(indices) <= self.most:
            raise ValueError(f"a point of {self} cannot have {len(indices)} items.")
        return np.bincount(indices, minlength=self.n) if indices else np.zeros(self.n, int)

    def _ranked(self, places: np.ndarray) -> np.ndarray:
        return _highest(places, np.clip((places >= 0.5).sum(axis=1), self.least, self.most))

    def every_row(self, most: int) -> Rows | None:
        if self.count > most:
            return None
        blocks = []
        for size in range(self.least, self.most + 1):
            chosen = np.array(list(combinations(range(self.n), size)), dtype=np.intp)
            blocks.append(np.zeros((len(chosen), self.n), self.dtype))
            np.put_along_axis(blocks[-1], chosen, 1, axis=1)
        return np.vstack(blocks)

    def canonical(self, rows: Rows) -> Rows:
        return self._ranked(rows.astype(float)).astype(rows.dtype)

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        """Each size is as likely as any other."""
        sizes = rng.integers(self.least, self.most + 1, count)
        return _highest(rng.random((count, self.n)), sizes).astype(self.dtype)

    def design(self, count: int, rng: np.random.Generator) -> Rows:
        """Each takes the items that have been taken least."""
        rows, used = self.sample(count, rng), np.zeros(self.n)
        for row in rows:
            row[:] = _highest(rng.random((1, self.n)) - used, row.sum(keepdims=True))
            used += row
        return rows

    def neighbours(self, row: Row, rng: np.random.Generator, most: int = 1000) -> Rows:
        """One item is exchanged, or added or dropped where the size may change."""
        # Column n stands for no item.
        drops = np.append(np.flatnonzero(row), [self.n] * int(row.sum() < self.most)).astype(int)
        adds = np.append(np.flatnonzero(row == 0), [self.n] * int(row.sum() > self.least))
        total = len(drops) * len(adds) - int(self.least < row.sum() < self.most)
        drop, add = np.divmod(rng.choice(total, min(total, most), replace=False), len(adds) or 1)
        rows = np.tile(np.append(row, 0).astype(self.dtype), (len(drop), 1))
        rows[np.arange(len(rows)), drops[drop]] = 0
        rows[np.arange(len(rows)), adds[add].astype(int)] = 1
        return rows[:, :-1].copy()

    def mutate(
        self, rows: Rows, rng: np.random.Generator, steps: Amounts = None, shares: Amounts = None
    ) -> Rows:
        sizes, changes = rows.sum(axis=1).astype(int), self._changes(rows, shares, rng)
        growth = rng.integers(-1, 2, len(rows))
        growth[sizes == 0], growth[sizes == self.n] = 1, -1
        growth = np.clip(sizes + growth, self.least, self.most) - sizes
        exchanges = np.minimum(
            changes - abs(growth),
            np.minimum(sizes + growth.clip(max=0), self.n - sizes - growth.clip(0)),
        )
        keys = rng.random(rows.shape) + rows
        dropped = _highest(keys, exchanges + (growth < 0))
        added = _highest(-keys, exchanges + (growth > 0))
        return (rows - dropped + added).astype(self.dtype)

    def recombine(self, these: Rows, those: Rows, rng: np.random.Generator) -> Rows:
        sizes = np.where(rng.random(len(these)) < 0.5, these.sum(axis=1), those.sum(axis=1))
        return _highest(these + those + rng.random(these.shape), sizes).astype(self.dtype)

    def describe(self) -> Description:
        size = self.least if self.least == self.most else [self.least, self.most]
        return super().describe() | {"size": size}

    def __repr__(self) -> str:
        return self._shown(f"size={self.least if self.least == self.most else self._lengths}")


def _highest(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A mask of each row's `counts` highest keys."""
    return (-keys).argsort(axis=1, kind="stable").argsort(axis=1) < counts[:, None]
