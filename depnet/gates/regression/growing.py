"""Grow a forest beside an additive model, as far as it helps on rows that it did not see.

scikit-learn grows the trees. Half split at the best point of some parents, which finds thresholds
(Breiman 2001), and half at random points, which is smoother (Geurts, Ernst and Wehenkel 2006).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from depnet.data.variables import LEAST_ROWS
from depnet.regression.forest import Forest

_STYLES = ({"splitter": "best", "max_features": 0.5}, {"splitter": "random"})
_FOLDS = 3  # a round grows a tree without each third of the rows
_TRIAL_ROUNDS, _ROUNDS = 1, 7
_TREE_ROWS = (1400, 12_000)  # between these, a sixth of the table
_MOST_OUTPUTS = 6  # more are projected at random (Joly, Geurts and Wehenkel 2014)
_PROMISE = 0.5  # standard errors by which trees must correct the additive model
_STRETCH = 0.12  # its standard deviation, a priori
_LEAST_WEIGHT, _PRIOR_ROWS = 0.05, 15


class Outcomes(NamedTuple):
    """What a forest learns of each row."""

    targets: np.ndarray  # (rows, outputs) that choose the splits
    values: np.ndarray
    classes: np.ndarray
    size: int  # the number of classes
    weights: np.ndarray


class _Tree(NamedTuple):
    tested: np.ndarray
    thresholds: np.ndarray
    right: np.ndarray
    means: np.ndarray
    shares: np.ndarray


class Grove:
    """Trees of one style, and what they say of the judged rows that they did not see."""

    def __init__(
        self, style: int, ranks: np.ndarray, outcomes: Outcomes, judged: int, most_leaves: int
    ) -> None:
        self.trees: list[_Tree] = []
        self._style, self._ranks, self._outcomes = _STYLES[style], ranks, outcomes
        self._most_leaves, self._rng = most_leaves, np.random.RandomState(style)
        self._totals, self._votes = np.zeros((judged, 1 + outcomes.size)), np.zeros((judged, 1))

    @property
    def means(self) -> np.ndarray:
        return self._totals[:, :1] / self._votes

    @property
    def chances(self) -> np.ndarray:
        return self._totals[:, 1:] / self._votes

    def grow(self, rounds: int) -> None:
        rows = len(self._ranks)
        most = int(np.clip(rows // 6, *_TREE_ROWS))
        for _ in range(rounds):
            order = self._rng.permutation(rows)
            for fold in range(_FOLDS):
                self._add(self._rng.permutation(np.delete(order, slice(fold, None, _FOLDS)))[:most])

    def _add(self, seen: np.ndarray) -> None:
        from sklearn.tree import DecisionTreeRegressor

        targets, values, classes, size, weights = self._outcomes
        targets, weights, ranks = targets[seen], weights[seen], self._ranks[seen]
        if targets.shape[1] > _MOST_OUTPUTS:
            targets = targets @ self._rng.normal(size=(targets.shape[1], _MOST_OUTPUTS))
        least = max(LEAST_ROWS, len(seen) // self._most_leaves)
        grower = DecisionTreeRegressor(
            min_samples_leaf=least, random_state=self._rng, **self._style
        )
        tree = grower.fit(ranks, targets, weights, check_input=False).tree_
        is_leaf = tree.children_left < 0
        numbers, count = is_leaf.cumsum() - 1, is_leaf.sum()
        leaves = numbers[tree.apply(ranks)]
        counts = np.bincount(leaves * size + classes[seen], weights, count * size).reshape(
            count, -1
        )
        mass = counts.sum(axis=1)
        means, shares = np.bincount(leaves, weights * values[seen]) / mass, counts / mass[:, None]
        tested, thresholds = np.where(is_leaf, -1, tree.feature), np.floor(tree.threshold)
        self.trees.append(_Tree(tested, thresholds * ~is_leaf, tree.children_right, means, shares))
        is_unseen = np.ones(len(self._ranks), dtype=bool)
        is_unseen[seen] = False
        unseen = np.flatnonzero(is_unseen[: len(self._votes)])
        reached = numbers[tree.apply(self._ranks[unseen])]
        self._totals[unseen] += np.column_stack([means, shares])[reached]
        self._votes[unseen] += 1


def trial_groves(
    ranks: np.ndarray, outcomes: Outcomes, judged: int, most_leaves: int
) -> list[Grove]:
    """A few trees of each style, to see whether a forest would help."""
    groves = [Grove(style, ranks, outcomes, judged, most_leaves) for style in range(len(_STYLES))]
    for grove in groves:
        grove.grow(_TRIAL_ROUNDS + (len(ranks) < _TREE_ROWS[0] // 2))
    return groves


def finish(groves: list[Grove]) -> None:
    for grove in groves:
        grove.grow(_ROUNDS - len(grove.trees) // _FOLDS)


def is_promising(
    truth: np.ndarray, own: np.ndarray, trees: np.ndarray, weights: np.ndarray
) -> bool:
    """Whether moving (rows, outputs) predictions toward those of the trees clearly gains."""
    moves = trees - own
    gains = weights * ((truth - own) * moves).sum(axis=1)
    is_worthwhile = gains.sum() > _LEAST_WEIGHT * weights @ (moves**2).sum(axis=1)
    return bool(is_worthwhile and gains.sum() > _PROMISE * np.sqrt(gains @ gains))


def stacked(truth: np.ndarray, members: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The weights of (rows, outputs) predictions whose average has the least squared error.
    They lean toward a half for the first, and equal parts for the rest."""
    misses = np.array([((own - truth) * np.sqrt(weights)[:, None]).ravel() for own in members])
    errors = misses @ misses.T
    leaning = (
        np.eye(len(members))
        - np.append(0.5, np.full(len(members) - 1, 0.5 / (len(members) - 1)))[:, None]
    )
    errors += _PRIOR_ROWS * errors.diagonal().min() / weights.sum() * leaning.T @ leaning
    errors = errors / max(errors.diagonal().min(), 1e-300) + 1e-9 * np.eye(len(members))
    variances, axes = np.linalg.eigh(errors)
    root = np.sqrt(variances.clip(0))[:, None] * axes.T
    found = nnls(np.vstack([root, np.ones(len(members))]), np.append(np.zeros(len(members)), 1))[0]
    found *= found >= _LEAST_WEIGHT * found.sum()
    return found / found.sum()


def sharpness(misses: np.ndarray, moves: np.ndarray, weights: np.ndarray) -> float:
    """By what factor to stretch predictions, each of which would then change by its `moves`."""
    gains = weights * (misses * moves).sum(axis=1)
    size = weights @ (moves**2).sum(axis=1)
    if size < 1e-100:
        return 1.0
    variance = gains @ gains / size**2
    stretch = gains.sum() / size * _STRETCH**2 / (_STRETCH**2 + variance)
    return 1 + float(np.clip(stretch, -3 * _STRETCH, 3 * _STRETCH))


def joined(groves: list[Grove], shares: np.ndarray, decimals: int) -> Forest:
    """The groves with a share as one forest, with each leaf's mean rounded."""
    kept = [(grove, share) for grove, share in zip(groves, shares, strict=True) if share]
    trees = [tree for grove, _ in kept for tree in grove.trees]
    weights = np.concatenate([np.full(len(g.trees), share / len(g.trees)) for g, share in kept])
    sizes = np.array([len(tree.tested) for tree in trees])
    roots = sizes.cumsum() - sizes
    tested, thresholds, right, means, classes = map(np.concatenate, zip(*trees, strict=True))
    return Forest(
        roots.astype(np.int64),
        weights / weights.sum(),
        tested.astype(np.int64),
        thresholds.astype(np.int64),
        np.where(tested < 0, 0, right + roots.repeat(sizes)),
        means.round(decimals) + 0.0,
        sparse.csr_array(np.rint(1000 * classes)),
    )
