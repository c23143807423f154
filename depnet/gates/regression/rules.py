"""Exact rules about a column: parents that settle it, and numbers that it never passes."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from depnet.data.variables import LEAST_LABEL_ROWS
from depnet.gates.regression.columns import Column
from depnet.regression.model import Bounds, Lookup, Regression

_CANDIDATES, _MOST_KEYS = 6, 1000  # of labels and of numbers, those with the most repeated values
_RELIABLE, _STRICTNESS = 0.9, 10  # a rule that fails in 1% more rows must cover 10% more
_MOST_ROWS, _CHECKED_ROWS = 20_000, 2000
_LEAST_BREACHES = 20  # that a bound would have by chance


def with_rules(
    model: Regression, child: Column, observed: list[Column], filled: list[Column]
) -> Regression:
    """From the parents' `observed` cells. The model was fitted to them with their gaps `filled`."""
    lookup = _find_lookup(child, observed)
    if model.outline:
        return replace(model, lookup=lookup, bounds=_find_bounds(child, observed))
    if not lookup:
        return model
    # A model of states may know the rule itself, and its exceptions too.
    rows = child.rows[:_CHECKED_ROWS]
    values = np.column_stack([parent.values[rows] for parent in filled])
    at, states = ~np.isnan(lookup.settled(values)), child.variable.states_of(child.values[rows])
    doubts = 1 - model.given(values).chances()[at, states[at]]
    is_better = (doubts**2).sum() > (1 - lookup.reliability) * len(doubts)  # Brier's score
    return replace(model, lookup=lookup) if is_better else model


def _find_bounds(child: Column, parents: list[Column]) -> Bounds | None:
    """A bound never fails, though the columns overlap."""
    sides: tuple[list[int], list[int]] = [], []
    for p, parent in enumerate(parents):
        if parent.variable.is_number and parent.variable.unit == child.variable.unit:
            is_known = child.known & parent.known
            own, other = child.values[is_known], parent.values[is_known]
            for side, passes in zip(sides, (np.less, np.greater), strict=True):
                by_chance = passes(own, np.roll(other, 1)).sum()
                if by_chance >= _LEAST_BREACHES and not passes(own, other).any():
                    side.append(p)
    return Bounds(*(np.array(side, dtype=np.int64) for side in sides)) if any(sides) else None


def _find_lookup(child: Column, parents: list[Column]) -> Lookup | None:
    """The rule that settles the most rows, if its rows agree far more often than any two do."""
    rows = child.rows[:_MOST_ROWS]
    codes, numbers = pd.factorize(child.values[rows])
    if not 0 < len(numbers) <= len(rows) / 2 or ((np.bincount(codes) / len(rows)) ** 2).sum() > 0.5:
        return None
    keyed = [p for p, parent in enumerate(parents) if 1 < len(parent.repeated) <= _MOST_KEYS]
    keyed.sort(key=lambda p: -len(parents[p].repeated))
    labels, binned = ([p for p in keyed if bool(parents[p].outline) == own] for own in (0, 1))
    keyed = labels[:_CANDIDATES] + binned[:_CANDIDATES]
    places = {p: parents[p].repeated.get_indexer(parents[p].values[rows]) for p in keyed}
    best, most = None, 0.0
    for chosen in (*combinations(keyed, 1), *combinations(keyed, 2)):
        if not child.outline and chosen[-1] not in binned:  # its model can learn any label's effect
            continue
        is_keyed = np.all([places[p] >= 0 for p in chosen], axis=0)
        known = np.count_nonzero(np.all([parents[p].known[rows] for p in chosen], axis=0))
        keys = [parents[p].repeated.to_numpy() for p in chosen]
        cells = np.ravel_multi_index([places[p][is_keyed] for p in chosen], [*map(len, keys)])
        cells, commonest, support, sizes = _majorities(cells, codes[is_keyed], len(numbers))
        is_rule = (support >= LEAST_LABEL_ROWS) & (support > sizes / 2)
        share = support[is_rule].sum() / max(known, len(rows) / 4)
        reliability = (support - 1)[is_rule].sum() / ((sizes - 1)[is_rule].sum() + 1)
        is_reliable = (support - 1).sum() >= _RELIABLE * (sizes - 1).sum()
        if is_reliable and share > 0.5 and (worth := share * reliability**_STRICTNESS) > most:
            table = np.full([*map(len, keys)], np.nan)
            table.flat[cells[is_rule]] = numbers[commonest[is_rule]]
            best, most = Lookup(np.array(chosen), keys, table, reliability), worth
    return best


def _majorities(cells: np.ndarray, codes: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """The cells that have rows; and of each, its commonest code, that one's rows, and all."""
    pairs, rows = np.unique(cells * count + codes, return_counts=True)
    cells, codes = np.divmod(pairs, count)
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    best = np.lexsort((-rows, cells))[firsts]
    return cells[firsts], codes[best], rows[best], np.add.reduceat(rows, firsts)
