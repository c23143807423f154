"""From a model's variances to shares with intervals, and to confidence in each link."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eda.explanation.models.basis import Basis
from eda.explanation.models.variance import Decomposition, Energy
from eda.explanation.parts import Parts

#: A pair counts as linked if its share is above this much of the average part's importance.
NEGLIGIBLE = 0.02
_SLACK = 0.8  # with it, about 90% of the intervals hold on measured landscapes
_DRAWS, _MOST_CELLS = 480, 2_000_000


class Shares(NamedTuple):
    """By part: importance and its 90% interval. By pair of parts: all the rest but `least`."""

    importance: np.ndarray
    low: np.ndarray
    high: np.ndarray
    pairs: np.ndarray
    strength: np.ndarray
    confidence: np.ndarray
    ceiling: np.ndarray  # what the strength is below, with 95% probability
    least: float  # the variance, in standardised units, below which a link is negligible

    @classmethod
    def unknown(cls, count: int, *, is_flat: bool) -> Shares:
        importance, none = np.full(count, 0.0 if is_flat else np.nan), np.zeros(0)
        high = np.full(count, 0.0 if is_flat else 1.0)
        return cls(importance, np.zeros(count), high, np.zeros((0, 2), int), none, none, none, 0)


def shares(split: Decomposition, basis: Basis, parts: Parts, unexplained: float) -> Shares:
    """`unexplained` is the share of the variance that the model misses."""
    rng, count = np.random.default_rng(0), len(parts)
    total = split.total[:, None] + 1e-300
    part_of = parts.of_column[basis.columns]
    first, second = part_of[split.pairs].T

    own = _summed(split.columns, part_of, count)
    # A term of two items would count twice for their subset or ordering.
    within = _summed(
        Energy(*(a[:, first == second] for a in split.joint)), first[first == second], count
    )
    kept = np.maximum(1 - within.expected / (own.expected + 1e-300), 0.5)
    learned, uncertain = own.learned * kept, own.uncertain * kept
    activity = np.ones(count)
    activity[part_of] = basis.activity
    for parent, child in parts.conditions:  # switching a variable off is an effect too
        learned[:, parent] += own.learned[:, child] * (1 - activity[child])
        uncertain[:, parent] += own.uncertain[:, child] * (1 - activity[child])
    own = Energy(learned, uncertain, own.freedom)
    importance = np.mean(own.expected / total, axis=0).clip(0, 1)
    low, high = np.quantile(_drawn_shares(own, total, rng), [0.05, 0.95], axis=(0, 1))
    # The posterior trusts the model's form, and what that misses may lie with any variable.
    root, slack = np.sqrt(importance), _SLACK * np.sqrt(unexplained * importance.mean())
    low = (root - np.hypot(root - np.sqrt(low), slack)).clip(0) ** 2
    high = (root + np.hypot(root - np.sqrt(high), slack)).clip(max=1) ** 2
    left_out = np.setdiff1d(parts.of_column[basis.space.free], part_of)
    high[left_out] = np.median(high[part_of])

    is_pair = first != second
    if parts.conditions:
        is_pair &= basis.together[*split.pairs.T]
        tied = np.sort(parts.conditions) @ [count, 1]
        is_pair &= ~np.isin(first * count + second, tied)
    keys, pair = np.unique((first * count + second)[is_pair], return_inverse=True)
    joint = _summed(Energy(*(a[:, is_pair] for a in split.joint)), pair, len(keys))
    support = np.zeros(len(keys))
    np.maximum.at(support, pair, split.support[is_pair])
    least = NEGLIGIBLE * importance.sum() / len(np.unique(part_of))
    chance = np.array([np.bincount(pair, draw[is_pair], len(keys)) for draw in split.chance])
    drawn = _drawn_shares(joint, total, rng)
    confidence = support * joint.confidence_above(least * total + chance).mean(axis=0)
    return Shares(
        importance,
        np.minimum(low, importance),
        np.maximum(high, importance),
        np.column_stack(np.divmod(keys, count)),
        np.mean(joint.expected / total, axis=0).clip(0, 1),
        confidence,
        np.quantile(drawn, 0.95, axis=(0, 1)) if len(keys) else np.zeros(0),
        float(least * total.mean()),
    )


def _summed(energy: Energy, groups: np.ndarray, count: int) -> Energy:
    learned, uncertain, freedom = (
        np.array([np.bincount(groups, draw, count) for draw in array], float) for array in energy
    )
    return Energy(learned, uncertain, np.maximum(freedom, 1))


def _drawn_shares(energy: Energy, total: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = min(_DRAWS // len(total), _MOST_CELLS // max(1, energy.learned.size))
    drawn = energy.draws(max(count, 2) if energy.uncertain.any() else 1, rng)
    return drawn / (drawn + np.maximum(total - energy.expected, 1e-300))
