"""Grow a forest beside an additive model, as far as it helps on rows that it did not see.

Some trees split near the best point, which finds thresholds, and some at random points, which is
smoother. Others also read the additive model's prediction, and so learn where it goes wrong.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from depnet.data.variables import LEAST_ROWS
from depnet.gates.regression.splitting import Style, split_rows
from depnet.regression.forest import Forest, descend

_STYLES = (Style(32, 0.5), Style(2, 0.7), Style(32, 0.5, is_stacked=True))
_ROOT = np.zeros(1, dtype=np.int64)
_FOLDS = 3  # a round grows a tree without each third of the rows
_TRIAL_ROUNDS, _ROUNDS = 1, 5
_TREE_ROWS = (2100, 12_000)  # between these, a quarter of the table
_MOST_OUTPUTS = 6  # more are projected at random (Joly, Geurts and Wehenkel 2014)
_MOST_GUESSES = 3  # of a label's chances, that trees may split on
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


class Inputs(NamedTuple):
    """What a forest reads: (rows, columns) ranks of the parents and then of the additive model's
    guesses; see `Regression.ranks`."""

    fitted: np.ndarray
    unseen: np.ndarray  # of the first rows, which are judged, with guesses made without them
    parents: int


class _Tree(NamedTuple):
    tested: np.ndarray
    thresholds: np.ndarray
    right: np.ndarray
    means: np.ndarray
    shares: np.ndarray


class Grove:
    """Trees of one style, and what they say of the judged rows that they did not see."""

    def __init__(self, style: int, inputs: Inputs, outcomes: Outcomes, most_leaves: int) -> None:
        self.trees: list[_Tree] = []
        self._style, self._inputs, self._outcomes = _STYLES[style], inputs, outcomes
        self._most_leaves, self._rng = most_leaves, np.random.default_rng(style)
        guesses = np.argsort(-inputs.unseen[:, inputs.parents :].var(axis=0), kind="stable")
        most = min(_MOST_GUESSES, max(len(guesses) - 1, 1)) * self._style.is_stacked
        self._offered = np.append(np.arange(inputs.parents), inputs.parents + guesses[:most])
        self._ranks, judged = inputs.fitted[:, self._offered], len(inputs.unseen)
        self._totals, self._votes = np.zeros((judged, 1 + outcomes.size)), np.zeros((judged, 1))

    @property
    def means(self) -> np.ndarray:
        return self._totals[:, :1] / self._votes

    @property
    def chances(self) -> np.ndarray:
        return self._totals[:, 1:].clip(0) / self._votes

    def grow(self, rounds: int) -> None:
        rows = len(self._ranks)
        for _ in range(rounds):
            folds = self._rng.permutation(rows) % _FOLDS
            for fold in range(_FOLDS):
                used = self._rng.permutation(rows)[: np.clip(rows // 4, *_TREE_ROWS)]
                self._add(used, folds == fold)

    def _add(self, used: np.ndarray, is_held: np.ndarray) -> None:
        """Held rows have no say in the splits, but count in the leaves."""
        targets, values, classes, size, weights = self._outcomes
        targets, ranks, own = targets[used], self._ranks[used], weights[used]
        if targets.shape[1] > _MOST_OUTPUTS:
            targets = targets @ self._rng.normal(size=(targets.shape[1], _MOST_OUTPUTS))
        least = max(LEAST_ROWS, len(used) // self._most_leaves)
        tested, thresholds, right = split_rows(
            ranks, targets, own * ~is_held[used], self._style, least, self._rng
        )
        tested = np.append(self._offered, -1)[tested]
        numbers, count = (tested < 0).cumsum() - 1, np.count_nonzero(tested < 0)

        def leaves_of(rows: np.ndarray) -> np.ndarray:
            return numbers[descend(_ROOT, tested, thresholds, right, rows)[0]]

        leaves = np.full(len(weights), -1)
        leaves[used] = at = leaves_of(self._inputs.fitted[used])
        sums = np.bincount(at * (1 + size) + 1 + classes[used], own, count * (1 + size))
        sums, mass = sums.reshape(count, -1), np.bincount(at, own)[:, None]
        sums[:, 0] = np.bincount(at, own * values[used])
        means = sums / mass
        self.trees.append(_Tree(tested, thresholds, right, means[:, 0], means[:, 1:]))

        held = np.flatnonzero(is_held[: len(self._votes)])
        at = leaves_of(self._inputs.unseen[held])
        others, own = sums[at], weights[held] * (at == leaves[held])
        others[:, 0] -= own * values[held]
        others[np.arange(len(held)), 1 + classes[held]] -= own
        self._totals[held] += others / np.maximum(mass[at] - own[:, None], 1e-12)
        self._votes[held] += 1


def trial_groves(inputs: Inputs, outcomes: Outcomes, most_leaves: int) -> list[Grove]:
    """A few trees of each style, to see whether a forest would help."""
    groves = [Grove(style, inputs, outcomes, most_leaves) for style in range(len(_STYLES))]
    for grove in groves:
        grove.grow(_TRIAL_ROUNDS + (len(inputs.fitted) < _TREE_ROWS[0] // 3))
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
    kept, found = list(range(len(members))), np.zeros(len(members))
    while True:  # the least weight goes, until none is negative or negligible
        own = np.linalg.solve(errors[np.ix_(kept, kept)], np.ones(len(kept)))
        if own.min() >= _LEAST_WEIGHT * own.sum():
            found[kept] = own / own.sum()
            return found
        del kept[own.argmin()]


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
