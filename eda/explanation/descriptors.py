"""Which descriptors of a choice go with its effect.

The explanation's own model takes like choices to behave alike, so it would find its own prior.
The effects here come from a model that knows no descriptors, and a permutation test on the largest
correlation (Westfall and Young 1993) allows for there being thousands of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from eda.explanation.sobol import SURE
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

_PERMUTATIONS, _LEAST_TRIED, _NAMED = 1000, 5, 3
_MOST_ROWS, _MOST_COLUMNS = 5000, 50
#: Effects are shrunk as if each choice had this many more runs of no effect.
_RIDGE = 0.5


class Match(NamedTuple):
    """`confidence` is 1 less the chance that any descriptor would do as well by luck."""

    variable: str
    descriptor: str
    correlation: float
    confidence: float


def matches(space: SearchSpace, rows: Rows, values: np.ndarray) -> list[Match]:
    """For every descriptor of the variables with enough choices tried, the strongest first."""
    found, rng = list[Match](), np.random.default_rng(0)
    rows, scores = rows[:_MOST_ROWS], rankdata(values[:_MOST_ROWS])
    for name, column in _described(space):
        is_active = space.active(rows)[:, column]
        tried = np.unique(rows[is_active, column]).astype(int)
        if len(tried) < _LEAST_TRIED or not (descriptors := space.descriptors(column)):
            continue
        effects = _unit(_effects(space, rows[is_active], scores[is_active], column))
        standard = _unit(descriptors.standard[tried])
        correlations = effects @ standard
        by_luck = np.abs(rng.permuted(np.tile(effects, (_PERMUTATIONS, 1)), axis=1) @ standard)
        beaten = np.sort(by_luck.max(axis=1)).searchsorted(np.abs(correlations) - 1e-9)
        own = descriptors.names, correlations.tolist(), (beaten / (_PERMUTATIONS + 1)).tolist()
        found += [Match(name, *each) for each in zip(*own, strict=True)]
    return sorted(found, key=lambda each: (-each.confidence, -abs(each.correlation)))


def match_lines(space: SearchSpace, found: list[Match], objective: str) -> Iterator[str]:
    for name, _ in _described(space):
        own = [each for each in found if each.variable == name]
        if not (sure := [each for each in own if each.confidence >= 1 - (1 - SURE) / 2]):
            why = "none clearly goes with" if own else "too few choices were tried to link any to"
            yield f"{name}: {why} {objective}"
            continue
        named = (
            f"{'rises' if each.correlation > 0 else 'falls'} with {each.descriptor} "
            f"(r = {each.correlation:.2f})"
            for each in sure[:_NAMED]
        )
        more = f", and with {len(sure) - _NAMED:,} more" * (len(sure) > _NAMED)
        yield f"{name}: {objective} {', '.join(named)}{more}"


def _described(space: SearchSpace) -> list[tuple[str, int]]:
    if not hasattr(space, "variables"):
        return []
    starts = zip(space.names, (span.start for span in space.spans), strict=True)
    return [(str(name), column) for name, column in starts if space.descriptors(column)]


def _effects(space: SearchSpace, rows: Rows, scores: np.ndarray, column: int) -> np.ndarray:
    """Of the column's tried choices, by ridge regression beside the other columns."""
    places, blocks = space.to_unit(rows), []
    for each in [column, *space.free[space.free != column][:_MOST_COLUMNS]]:
        if space.is_ordered[each]:
            blocks.append(np.polynomial.legendre.legvander(2 * places[:, each] - 1, 3)[:, 1:])
        else:
            blocks.append(rows[:, [each]] == np.unique(rows[:, each]))
    X = np.hstack(blocks).astype(float)
    X -= X.mean(axis=0)
    effects = np.linalg.solve(X.T @ X + _RIDGE * np.eye(X.shape[1]), X.T @ (scores - scores.mean()))
    return effects[: blocks[0].shape[1]]


def _unit(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-9, lengths, np.inf)
