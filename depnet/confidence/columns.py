"""A table as the tests of links read it."""

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import MISSING
from depnet.data.tables import EncodedTable

_MOST_CELLS, _LEAST_ROWS, _MOST_ROWS = 1_000_000, 5000, 50_000
#: No more columns than this are modelled together.
MOST_COLUMNS = 200
_FEW_VALUES, _BINS, _MOST_LABELS = 8, 5, 24
_ANSWERS = {"no": 0, "yes": 1, "n": 0, "y": 1, "false": 0, "true": 1, "off": 0, "on": 1}


class Part(NamedTuple):
    children: list[int]
    columns: list[int]  # the children, and all that they are tested against


def in_parts(pools: Iterable[tuple[int, Iterable[int]]]) -> list[Part]:
    """Group children, each given with the columns that it needs, in the order that they come."""
    parts: list[tuple[list[int], set[int]]] = []
    for child, pool in pools:
        needed = {child, *pool}
        if not parts or len(parts[-1][1] | needed) > max(MOST_COLUMNS, len(parts[-1][1])):
            parts.append(([], set()))
        parts[-1][0].append(child)
        parts[-1][1].update(needed)
    return [Part(children, sorted(columns)) for children, columns in parts]


class Columns(NamedTuple):
    """`codes` is (columns, rows): a label's number, or the rank of a value among the column's."""

    codes: np.ndarray
    values: list[np.ndarray | None]  # of each rank; None for a column with no order
    weights: np.ndarray  # their sum is the effective number of rows

    @staticmethod
    def of(table: EncodedTable) -> "Columns":
        """A long table is sampled, in the same way each time."""
        count, length = table.columns.shape
        if length > (most := int(np.clip(_MOST_CELLS // count, _LEAST_ROWS, _MOST_ROWS))):
            table = table.take(
                np.sort(np.random.default_rng(0).choice(length, most, replace=False))
            )
        codes, values = np.full(table.columns.shape, MISSING, dtype=np.int32), []
        for i, states in enumerate(table.columns):
            known, numbers = states != MISSING, _in_order(table, i)
            cells = (states if numbers is None else numbers)[known]
            distinct, codes[i, known] = np.unique(cells, return_inverse=True)
            values.append(None if numbers is None else distinct.astype(float))
        weights = np.ones(len(codes.T)) if table.weights is None else table.weights
        return Columns(codes, values, weights * table.effective_rows / len(weights))

    def take(self, some: list[int]) -> "Columns":
        return Columns(self.codes[some], [self.values[i] for i in some], self.weights)

    def counts(self, i: int) -> np.ndarray:
        """The weight of each code."""
        return np.bincount(self.codes[i] - MISSING, self.weights)[1:]

    def quantiles(self, i: int) -> np.ndarray:
        """The middle of each code's share of the rows, from 0 to 1."""
        counts = self.counts(i)
        return (counts.cumsum() - counts / 2) / counts.sum()

    def groups(self, i: int, most: int) -> np.ndarray:
        """For each code, one of a few groups: a bin, or a label with the rarest counted as one."""
        counts = self.counts(i)
        if self.values[i] is None:
            return np.argsort(np.argsort(-counts, kind="stable")).clip(max=most - 1)
        if len(counts) <= _FEW_VALUES:
            return np.arange(len(counts))
        return np.unique((self.quantiles(i) * _BINS).astype(int), return_inverse=True)[1]

    def grouped(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's group, as (columns, rows), and how many groups each column has."""
        groups = [np.append(self.groups(i, _MOST_LABELS), MISSING) for i in range(len(self.codes))]
        states = [own[codes] for own, codes in zip(groups, self.codes, strict=True)]
        return np.array(states, dtype=np.int16), np.array([own.max() + 1 for own in groups])

    def copies(self) -> list[list[int]]:
        """The columns that vary, in sets that are the same but for their labels or their scale."""
        sets: dict[bytes, list[int]] = {}
        for i, codes in enumerate(self.codes):
            if codes.max() > 0:
                _, first, which = np.unique(codes, return_index=True, return_inverse=True)
                # Two columns whose values all differ have one pattern, whatever their orders.
                is_ranked = self.values[i] is not None and codes.max() >= _FEW_VALUES
                pattern = codes if is_ranked else np.where(codes < 0, MISSING, first[which])
                sets.setdefault(pattern.astype(np.int32).tobytes(), []).append(i)
        return list(sets.values())


def _in_order(table: EncodedTable, i: int) -> np.ndarray | None:
    """A column's values, if it has an order. Two labels have one only if it is plain, since the
    alphabet would put "low" above "high"."""
    variable = table.variables[i]
    if variable.kind != "label":
        return table.values(i)
    levels = [
        s if isinstance(s, Real) else _ANSWERS.get(str(s).casefold()) for s in variable.states
    ]
    if len(levels) != 2 or None in levels or levels[0] == levels[1]:
        return None
    return table.columns[i] == np.argmax(np.array(levels))
