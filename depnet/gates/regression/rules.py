"""Exact rules about a number: labels that settle it, and other numbers that it never passes."""

from itertools import combinations

import numpy as np
import pandas as pd

from depnet.data.variables import LEAST_LABEL_ROWS
from depnet.gates.regression.columns import Column
from depnet.regression.model import Bounds, Lookup

_CANDIDATES = 6  # the labels with the most states
_RELIABLE = 0.9
_MOST_ROWS = 20_000
_LEAST_BREACHES = 20  # that a bound would have by chance


def find_bounds(child: Column, parents: list[Column]) -> Bounds | None:
    """From the cells that were observed. A bound never fails, though the columns overlap."""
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


def find_lookup(child: Column, parents: list[Column]) -> Lookup | None:
    """The rule that settles the most rows, if its rows agree far more often than any two do."""
    rows = child.rows[:_MOST_ROWS]
    codes, numbers = pd.factorize(child.values[rows])
    labels = [p for p, parent in enumerate(parents) if not parent.outline]
    labels = sorted(labels, key=lambda p: -len(parents[p].knots))[:_CANDIDATES]
    by_chance = ((np.bincount(codes) / len(rows)) ** 2).sum()
    if len(numbers) > len(rows) / 2 or by_chance > 0.5:
        return None
    states = {p: np.searchsorted(parents[p].knots, parents[p].values[rows]) for p in labels}
    best, most = None, len(rows) / 2
    for chosen in (*combinations(labels, 1), *combinations(labels, 2)):
        shape = [len(parents[p].knots) for p in chosen]
        keys = np.ravel_multi_index([states[p] for p in chosen], shape)
        pairs, agreeing = np.unique(keys * len(numbers) + codes, return_counts=True)
        order = agreeing.argsort(kind="stable")  # so that a key's commonest number is set last
        table, support = np.zeros((2, np.prod(shape)))
        table[pairs[order] // len(numbers)] = numbers[pairs[order] % len(numbers)]
        support[pairs[order] // len(numbers)] = agreeing[order]
        sizes = np.bincount(keys, minlength=len(table))
        is_rule = (support >= LEAST_LABEL_ROWS) & (support > sizes / 2)
        held, tried = (support - 1)[sizes > 1].sum(), (sizes - 1)[sizes > 1].sum()
        if held >= _RELIABLE * tried and support[is_rule].sum() > most:
            reliability = (support - 1)[is_rule].sum() / ((sizes - 1)[is_rule].sum() + 1)
            found = np.where(is_rule, table, np.nan).reshape(shape)
            best, most = Lookup(np.array(chosen), found, reliability), support[is_rule].sum()
    return best
