"""Choose a column's parents: by stepwise regression, and then by what its residuals show."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtrc, chdtri, ndtr

from depnet.gates.families import SearchLimits
from depnet.gates.regression.columns import Column, design

_ROWS, _OUTPUTS = 20_000, 12  # at most, and of a label's states the commonest
_PAIR_ROWS, _PAIR_FEATURES, _PAIR_OUTPUTS = 4000, 120, 3
_RIDGE = 1.0
_STRICTER = 0.1  # a link that shows only in the spread or in a pair needs this share of the level


class Choice(NamedTuple):
    """Positions among a column's candidates."""

    sure: list[int]  # surest first
    rest: list[int]  # the others, if there is room for all
    gain: float  # in standard errors, by which those show more than chance would


def choose_parents(
    child: Column, candidates: list[Column], weights: np.ndarray, rules: SearchLimits, others: int
) -> Choice:
    """The candidates were picked from so many `others`."""
    rows, outcomes = child.rows[:_ROWS], child.outcomes()[:_ROWS]
    if not any(len(own.is_bend) for own in candidates):
        return Choice([], [], 0)
    if len(rows) < 4 or not outcomes.size or not outcomes.std(axis=0).any():
        return Choice([], [], 0)
    if child.is_label:
        common = np.argsort(-outcomes.sum(axis=0), kind="stable")[:_OUTPUTS]
        outcomes = outcomes[:, common[: 1 if len(common) == 2 else None]]
    inputs, owners, is_bend = design(candidates, rows)
    weights = weights[rows]
    search = _Stepwise(inputs, owners, is_bend, weights)
    # Ranks keep a few wild values from making a link, or from hiding one.
    targets = outcomes
    if not child.is_label:
        targets = np.hstack([_ranks(outcomes) / len(rows), _drawn_in(outcomes)])
    chosen, residuals, chances = search.run(targets, rules, others)
    strict = rules._replace(significance=rules.significance * _STRICTER)
    if not child.is_label:
        chosen += search.run(_ranks(abs(residuals[:, :1])), strict, others)[0]
    chosen += _interacting(inputs[~is_bend], owners[~is_bend], residuals, strict.significance)
    chosen = list(dict.fromkeys(chosen))
    rest = np.setdiff1d(owners, chosen).tolist()
    if not rest or len(candidates) > rules.max_parents:
        return Choice(chosen[: rules.max_parents], [], 0)
    # Unless they hide effects, the others' scores are chi-squares that are cut off at the level.
    # Their mean is that even where rare labels make the p-values uneven.
    cut = chdtri(1, min(rules.level(len(chosen) + 1, others), 0.5))
    scores, expected = np.minimum(chdtri(1, chances[rest]), cut), chdtr(3, cut) / chdtr(1, cut)
    spread = np.sqrt((3 * chdtr(5, cut) / chdtr(1, cut) - expected**2) * len(rest))
    return Choice(chosen, rest, float((scores - expected).sum() / spread))


def _ranks(outcomes: np.ndarray) -> np.ndarray:
    return pd.DataFrame(outcomes).rank().to_numpy()


def _drawn_in(outcomes: np.ndarray) -> np.ndarray:
    """Winsorised, on the scale of ranks."""
    drawn = outcomes.clip(*np.quantile(outcomes, [0.01, 0.99]))
    return (drawn - drawn.mean()) / (drawn.std() * np.sqrt(12) or 1)


class _Stepwise:
    """Adds the surest parent, or drops one that is no longer sure, by sweeping a Gram matrix."""

    def __init__(
        self, inputs: np.ndarray, owners: np.ndarray, is_bend: np.ndarray, weights: np.ndarray
    ) -> None:
        self.weights, self.owners, self.is_bend = weights, owners, is_bend
        self.inputs = self._centred(inputs.T)
        self.gram = self.inputs.T @ self.inputs + _RIDGE * np.eye(len(owners))

    def _centred(self, columns: np.ndarray) -> np.ndarray:
        return (columns - np.average(columns, 0, self.weights)) * np.sqrt(self.weights)[:, None]

    def run(
        self, targets: np.ndarray, rules: SearchLimits, others: int
    ) -> tuple[list[int], np.ndarray, np.ndarray]:
        """The parents, the residuals of (rows, outputs) targets, and each line's p-value."""
        targets, p = self._centred(targets), len(self.owners)
        pulls = self.inputs.T @ targets
        matrix = np.block([[self.gram, pulls], [pulls.T, targets.T @ targets]])
        chosen: list[int] = []
        dropped: list[int] = []
        while True:
            chances, sizes, _ = self._tests(matrix, np.isin(self.owners, chosen))
            worst = max(chosen, key=chances.__getitem__, default=0)
            if chosen and chances[worst] > rules.level(len(chosen), others):
                chosen.remove(worst)
                dropped.append(worst)
                _sweep(matrix, np.flatnonzero(self.owners == worst), -1)
                continue
            chances[chosen + dropped] = np.inf
            best = int(np.lexsort((-sizes, chances))[0])
            if len(chosen) >= rules.max_parents or chances[best] > rules.level(
                len(chosen) + 1, others
            ):
                break
            chosen.append(best)
            _sweep(matrix, np.flatnonzero(self.owners == best), 1)
        used = np.isin(self.owners, chosen)
        return (
            chosen,
            targets - self.inputs[:, used] @ matrix[:p, p:][used],
            self._tests(matrix, used)[2],
        )

    def _tests(self, matrix: np.ndarray, is_in: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each parent's p-value, by its line or all its features; its statistic; and its line's."""
        p, pivots = len(self.owners), abs(matrix.diagonal()[: len(self.owners)])
        # Correlated outputs are worth fewer (Satterthwaite 1946).
        left = matrix[p:, p:]
        total = max(np.trace(left), 1e-9)
        outputs, rows = total**2 / max((left**2).sum(), 1e-18), max(self.weights.sum() - 1, 1)
        gains = (matrix[:p, p:] ** 2).sum(axis=1) / pivots
        free = np.clip(1 - _RIDGE * np.where(is_in, pivots, 1 / pivots), 0, 1)
        found, is_chosen = [], np.bincount(self.owners, is_in) > 0
        for counted in (~self.is_bend, np.ones(p)):
            share, freedom = (
                np.bincount(self.owners, own * counted) for own in (gains / total, free)
            )
            # The likelihood ratio, with Bartlett's correction for few rows.
            ratio = np.where(is_chosen, np.log1p(share), -np.log1p(-share.clip(0, 1 - 1e-12)))
            spare = np.maximum(rows - free[is_in].sum() + (is_chosen - 0.5) * freedom - 1, 0)
            statistic = outputs * spare * ratio
            found.append(chdtrc(np.maximum(outputs * freedom, 1), statistic))
        tries = 1 + (np.bincount(self.owners, self.is_bend) > 0)
        return np.minimum(tries * np.minimum(*found), 1), statistic - outputs * freedom, found[0]


def _sweep(matrix: np.ndarray, at: np.ndarray, sign: int) -> None:
    """The sweep operator (Goodnight 1979) on a block, in place; with -1, its reverse."""
    inverse = np.linalg.inv(matrix[np.ix_(at, at)])
    gain = matrix[:, at] @ inverse
    matrix -= gain @ matrix[at]
    matrix[:, at], matrix[at] = sign * gain, sign * gain.T
    matrix[np.ix_(at, at)] = -inverse


def _interacting(
    inputs: np.ndarray, owners: np.ndarray, residuals: np.ndarray, level: float
) -> list[int]:
    """The parents whose product with another goes with the residuals, as in an exclusive or."""
    inputs, owners = inputs[:_PAIR_FEATURES, :_PAIR_ROWS], owners[:_PAIR_FEATURES]
    is_pair, squares, found = owners[:, None] < owners, inputs**2, []
    usual = squares @ squares.T
    outputs = residuals[:_PAIR_ROWS, :_PAIR_OUTPUTS].T.astype(np.float32)
    for own in outputs:
        # A product's own variance guards against a few wild rows, but is too small if a rare
        # outcome never met it, so the usual variance is the least.
        variances = np.maximum(squares * own**2 @ squares.T, usual * own.var())
        scores = abs(inputs * own @ inputs.T) / np.sqrt(variances + 1e-12)
        pairs = np.argwhere(is_pair & (2 * ndtr(-scores) * is_pair.sum() * len(outputs) < level))
        found += owners[pairs[np.argsort(-scores[tuple(pairs.T)])]].ravel().tolist()
    return found
