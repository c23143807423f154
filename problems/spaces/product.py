"""Moves on named variables: each kind makes its own, and conditions are kept."""

from __future__ import annotations

import numpy as np

from problems.spaces import moves
from problems.spaces.layout import Layout
from problems.spaces.types import (
    Amounts,
    Row,
    Rows,
)


class Product(Layout):
    """A `Space` before its rules: every point is allowed."""

    def repair(self, rows: Rows, rng: np.random.Generator) -> Rows:
        return self.canonical(rows.astype(self.dtype, copy=False))

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        return self.canonical(self._drawn(count, rng))

    def _drawn(self, count: int, rng: np.random.Generator) -> Rows:
        rows = self.codes_at(rng.random((count, self.n)))
        for span, group in self.groups:
            rows[:, span] = group.sample(count, rng)
        return rows

    def neighbours(self, row: Row, rng: np.random.Generator, most: int = 1000) -> Rows:
        if self.is_plain:
            return super().neighbours(row, rng, most)
        movable, found = self.active(row[None])[0] & (self.sizes > 1), []
        for span, group in self.groups:
            if movable[span.start]:
                changes = group.neighbours(row[span], rng, most)
                found.append(np.tile(row.astype(self.dtype), (len(changes), 1)))
                found[-1][:, span] = changes
            movable[span] = False
        found.insert(0, moves.single_changes(self, row, np.flatnonzero(movable), most, rng))
        # In turns, so that an ordering's many neighbours do not crowd out the other variables'.
        turns = np.concatenate([np.arange(len(rows)) for rows in found]).argsort(kind="stable")
        return self.canonical(np.vstack(found)[turns[:most]])

    def mutate(
        self, rows: Rows, rng: np.random.Generator, steps: Amounts = None, shares: Amounts = None
    ) -> Rows:
        changed = moves.columns_to_change(self, rows, shares, rng)
        children = moves.changed_codes(self, rows, changed, steps, rng)
        for span, group in self.groups:
            share = changed[:, span].mean(axis=1, keepdims=True)
            mutants = group.mutate(rows[:, span], rng, shares=np.maximum(share - 1 / group.n, 0))
            children[:, span] = np.where(share > 0, mutants, rows[:, span])
        if self._conditions:
            # A variable that wakes up starts anywhere, not always where it rested.
            children = np.where(self.active(rows), children, self._drawn(len(rows), rng))
        return self.canonical(children)

    def recombine(self, these: Rows, those: Rows, rng: np.random.Generator) -> Rows:
        children = super().recombine(these, those, rng)
        for span, group in self.groups:
            children[:, span] = group.recombine(these[:, span], those[:, span], rng)
        if self._conditions:
            children = np.where(self.active(those), children, these)
            children = np.where(self.active(these), children, those)
        return self.canonical(children)
