"""An ordering of items."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import permutations
from math import inf, perm

import numpy as np

from problems.spaces import moves
from problems.spaces.items import orderings
from problems.spaces.items.item_space import ItemSpace
from problems.spaces.types import Amounts, Row, Rows, Value, When


class Permutation(ItemSpace):
    """An ordering of items: a space by itself, or a variable of a `Space`.

    items: how many, which are then the numbers from 0; or a list of them.
    when:  in a `Space`, other variables with the values for which this one is part of a point.

    Returns a space whose point lists the items in order: an array if they are numbered and it
    stands alone, and otherwise a list.

    >>> import eda
    >>> space = Permutation(["a", "b", "c"])
    >>> eda.minimize(lambda x: x.index("b") - x.index("a"), space, budget=6).x
    ['b', 'c', 'a']
    """

    kind = "permutation"

    def __init__(self, items: int | Iterable[Value], *, when: When | None = None) -> None:
        super().__init__(items, when)
        self.sizes, self.is_ordered = np.full(self.n, self.n), np.ones(self.n, dtype=bool)
        self.count = float(perm(self.n)) if self.n < 100 else inf

    def _indices(self, codes: np.ndarray) -> np.ndarray:
        return codes

    def _codes(self, indices: list[int]) -> Row:
        if len(indices) != self.n:
            raise ValueError(f"a point of {self} lists all {self.n} items, not {len(indices)}.")
        return np.array(indices)

    def _ranked(self, places: np.ndarray) -> np.ndarray:
        return places.argsort(axis=1, kind="stable")

    def every_row(self, most: int) -> Rows | None:
        if self.count > most:
            return None
        return np.array(list(permutations(range(self.n))), self.dtype)

    def canonical(self, rows: Rows) -> Rows:
        return self._ranked(self._ranked(rows)).astype(rows.dtype)

    def feature_table(self, column: int) -> None:
        """None, since a model compares the items' places, and not the codes."""

    def to_unit(self, rows: Rows) -> np.ndarray:
        """The place of each item in the order."""
        return (rows.argsort(axis=-1) + 0.5) / self.n

    def neighbours(self, row: Row, rng: np.random.Generator, most: int = 1000) -> Rows:
        """The orders that a reversal, a swap or the move of one item gives."""
        total = orderings.SIMPLE_KINDS * self.n**2
        picks = rng.choice(total, min(total, 3 * most), replace=False)
        kind, first, second = np.unravel_index(picks, (orderings.SIMPLE_KINDS, self.n, self.n))
        found = orderings.moved(row[None], *(a[first != second] for a in (kind, first, second)))
        return moves.distinct(found.astype(self.dtype))[:most]

    def mutate(
        self, rows: Rows, rng: np.random.Generator, steps: Amounts = None, shares: Amounts = None
    ) -> Rows:
        rows, changes = rows.astype(self.dtype), self._changes(rows, shares, rng)
        for done in range(changes.max(initial=0)):
            at = np.flatnonzero(changes > done)
            rows[at] = orderings.moved(rows[at], *orderings.random_moves(self.n, len(at), rng))
        return rows

    def recombine(self, these: Rows, those: Rows, rng: np.random.Generator) -> Rows:
        return orderings.crossed(these, those, rng)

    def __repr__(self) -> str:
        return self._shown()
