"""Sobol indices with their intervals, and the confidence in each effect and each interaction."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eda.explanation.models.decomposition import Components, Decomposition
from eda.explanation.parts import Parts
from eda.surrogate.anova.basis import MOST_CELLS, OrthonormalBasis

#: Below this much of the average importance, an interaction or an effect counts as none.
NEGLIGIBLE, _NO_EFFECT = 0.02, 0.002
#: The confidence from which a link is reported as found, and above which it is mentioned.
SURE, LIKELY = 0.9, 0.5
_ERROR_RATE = 0.05  # the expected share of false ones among the effects that are called clear
_SLACK = 0.8  # with it, about 90% of the intervals hold on measured landscapes
_DRAWS = 480


class Effects(NamedTuple):
    """By part: the total Sobol index and its 90% interval."""

    importance: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def unknown(cls, count: int, *, is_flat: bool) -> Effects:
        importance = np.full(count, 0.0 if is_flat else np.nan)
        return cls(importance, np.zeros(count), np.full(count, 0.0 if is_flat else 1.0))

    @property
    def is_clear(self) -> np.ndarray:
        """Whether the data show that the part has an effect."""
        return self.low > 0


class Links(NamedTuple):
    """By pair of parts.

    strength:  the total interaction index, which is below `ceiling` with 95% probability.
    confirmed: whether the `tests`, which are rectangles of evaluations, show it.
    """

    pairs: np.ndarray
    strength: np.ndarray
    confidence: np.ndarray
    confirmed: np.ndarray
    tests: np.ndarray
    ceiling: np.ndarray

    @classmethod
    def none(cls) -> Links:
        empty = np.zeros(0)
        return cls(np.zeros((0, 2), int), empty, empty, empty > 0, empty.astype(int), empty)


def effects(
    split: Decomposition, basis: OrthonormalBasis, parts: Parts, unexplained: float
) -> Effects:
    """`unexplained` is the share of the variance that the model misses."""
    own, total = _by_part(split, basis, parts), split.total + 1e-300
    importance = np.mean(own.expected / total, axis=0).clip(0, 1)
    low, high = np.quantile(_drawn_indices(own, total), [0.05, 0.95], axis=(0, 1))
    # The posterior trusts the model's form, and what that misses may lie with any variable.
    root, slack = np.sqrt(importance), _SLACK * np.sqrt(unexplained * importance.mean())
    low = (root - np.hypot(root - np.sqrt(low), slack)).clip(0) ** 2
    high = (root + np.hypot(root - np.sqrt(high), slack)).clip(max=1) ** 2
    # A posterior never holds a variance of exactly 0, so that is tested apart.
    least, modelled = _NO_EFFECT * importance.mean(), parts.of_column[basis.columns]
    p_values = own.p_values(least * total)
    trends = split.trends * np.bincount(modelled)[modelled]  # by Bonferroni's bound
    np.minimum.at(p_values, modelled, np.where(importance[modelled] > least, trends, 1))
    # Cross-validation tests that something matters, so the leader needs no correction for rivals.
    is_clear = _discoveries(p_values) | (importance == importance.max()) & (p_values < _ERROR_RATE)
    low = np.maximum(low, least) * is_clear
    high[np.setdiff1d(parts.of_column[basis.space.free], modelled)] = np.median(high[modelled])
    return Effects(importance, np.minimum(low, importance), np.maximum(high, importance))


def links(split: Decomposition, basis: OrthonormalBasis, parts: Parts, least: float) -> Links:
    """As the model has them, before any direct test. A share below `least` is negligible."""
    count, total = len(parts), split.total + 1e-300
    first, second = parts.of_column[basis.columns][split.pairs].T
    is_pair = first != second
    if parts.conditions:
        is_pair &= basis.together[*split.pairs.T]
        is_pair &= ~np.isin(first * count + second, np.sort(parts.conditions) @ [count, 1])
    keys, pair = np.unique((first * count + second)[is_pair], return_inverse=True)
    if not len(keys):
        return Links.none()
    joint, support = split.joint.of(is_pair).summed(pair, len(keys)), np.zeros(len(keys))
    np.maximum.at(support, pair, split.support[is_pair])
    return Links(
        np.column_stack(np.divmod(keys, count)),
        np.mean(joint.expected / total, axis=0).clip(0, 1),
        support * joint.confidence_above(least * total),
        np.zeros(len(keys), dtype=bool),
        np.zeros(len(keys), dtype=int),
        np.quantile(_drawn_indices(joint, total), 0.95, axis=(0, 1)),
    )


def _by_part(split: Decomposition, basis: OrthonormalBasis, parts: Parts) -> Components:
    """The total effects of the parts, from those of their columns."""
    part_of, count = parts.of_column[basis.columns], len(parts)
    own = split.columns.summed(part_of, count)
    # A term of two items would count twice for their subset or ordering.
    first, second = part_of[split.pairs].T
    twice = split.joint.of(first == second).summed(first[first == second], count)
    kept = np.maximum(1 - twice.expected / (own.expected + 1e-300), 0.5)
    own = Components(*(kept * each for each in own))
    # Switching a variable off is an effect too.
    activity = np.ones(count)
    activity[part_of] = basis.activity
    parents, children = np.array(parts.conditions, dtype=int).reshape(-1, 2).T
    shares = np.r_[np.ones(count), 1 - activity[children]]
    both = Components(*(shares * each for each in own.of(np.r_[:count, children])))
    return both.summed(np.r_[:count, parents], count)


def _discoveries(p_values: np.ndarray) -> np.ndarray:
    """By the procedure of Benjamini and Hochberg (1995)."""
    rising = np.sort(p_values)
    passed = rising <= _ERROR_RATE * np.arange(1, len(rising) + 1) / len(rising)
    return p_values <= rising[passed].max(initial=-1)


def _drawn_indices(parts: Components, total: np.ndarray) -> np.ndarray:
    count = max(2, min(_DRAWS // len(total), MOST_CELLS // parts.estimate.size))
    drawn = parts.draws(count if parts.uncertain.any() else 1, np.random.default_rng(0))
    return drawn / (drawn + np.maximum(total - parts.expected, 1e-300))
