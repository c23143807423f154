"""Divide a table's numeric columns into blocks, and fit each with a ladder of mixtures."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc

from depnet.arrays.statistics import Associations
from depnet.data.outlines import Outline
from depnet.joint.junction import normalised
from depnet.joint.numbers.block import ScaledMixture
from depnet.joint.numbers.gaussians import GaussianMixture
from depnet.joint.numbers.scales import Scale
from depnet.joint.states.mixture import LEAST_ROWS

_MOST_COLUMNS, _MOST_INDICATORS = 80, 120
_MOST_COMPONENTS, _COVARIANCE_CELLS = 64, 100_000
_ROW_CELLS, _LEAST_FITTED_ROWS, MOST_FITTED_ROWS = 150_000, 2000, 20_000
_FIRST_STEPS, _STEPS_PER_SPLIT, _LAST_STEPS = 10, 8, 3
_RIDGES = (0.03, 0.3, 2.0, 8.0, 30.0)  # rows' worth of independence, to choose among
_LEAST_VARIANCE = 1e-6
# A repeated value, such as a zero, is given a width in proportion to its share of the column.
# With none, its density would be all that the held rows judge.
_PEAK_WIDTH = 0.2
_PRIOR_ROWS = 2.0  # for each member, so that a small table averages them


def find_blocks(
    found: Associations, sizes: np.ndarray, numeric: list[int]
) -> list[tuple[list[int], list[int]]]:
    """The columns and the labels of groups that are independent of each other.

    Variables that show no link at all stay together, since three may be linked where no two are.
    """
    n, is_numeric = len(sizes), np.isin(np.arange(len(sizes)), numeric)
    freedom = np.maximum(np.outer(sizes - 1, sizes - 1), 1)
    statistic = 2 * found.support * found.information
    linked = statistic > freedom
    linked[linked] = chdtrc(freedom[linked], statistic[linked]) < 0.1 / n
    groups = np.where(linked.any(axis=0), connected_components(linked)[1], -1)
    surprise, blocks = (statistic - freedom) / np.sqrt(freedom), []
    for group in np.unique(groups[numeric]):
        waiting = np.flatnonzero((groups == group) & is_numeric)
        labels = np.flatnonzero((groups == group) & ~is_numeric & (sizes > 1))
        while len(waiting):
            taken = _closest(surprise[np.ix_(waiting, waiting)])
            columns, waiting = waiting[taken], np.delete(waiting, taken)
            pull = surprise[np.ix_(labels, columns)].max(axis=1)
            ranked = labels[np.argsort(-pull, kind="stable")]
            fits = sizes[ranked].cumsum() <= max(_MOST_INDICATORS, sizes[ranked[:1]].sum())
            blocks.append((columns.tolist(), sorted(ranked[fits].tolist())))
    return blocks


def _closest(surprise: np.ndarray) -> list[int]:
    """As many columns as a block holds, each the most tightly linked to one taken before."""
    taken, pull = [0], surprise[0].copy()
    while len(taken) < min(len(surprise), _MOST_COLUMNS):
        pull[taken] = -np.inf
        taken.append(int(pull.argmax()))
        pull = np.maximum(pull, surprise[taken[-1]])
    return sorted(taken)


class Ladder:
    """A block's members, fitted to all but the first `held` rows and weighed on those.

    The first is one Gaussian on the columns' own scales. The others are on bent scales, and have
    twice the components of the one before, for as long as that predicts the held rows better.
    """

    def __init__(
        self,
        numbers: np.ndarray,
        flags: np.ndarray,
        outlines: list[Outline],
        held: int,
    ) -> None:
        reaches = np.array([outline.reach for outline in outlines])
        dimensions = numbers.shape[1] + flags.shape[1]
        most = held + int(np.clip(_ROW_CELLS // dimensions, _LEAST_FITTED_ROWS, MOST_FITTED_ROWS))
        straight, bent = (Scale.of(numbers, reaches, may_bend) for may_bend in (False, True))
        self._numbers, self._flags, self._outlines = numbers[:most], flags[:most], outlines
        self._held, self._ridge = held, _RIDGES[2]
        self.members = [self._single(straight)]
        if not np.array_equal(straight.bend, bent.bend):
            self.members.append(self._single(bent))
        self._logs = [self._score(member) for member in self.members]
        room = min(_MOST_COMPONENTS, _COVARIANCE_CELLS // dimensions**2)
        while (
            held
            and 2 * len((last := self.members[-1]).mixture.shares) <= room
            and self._is_rising()
        ):
            wider = last.mixture.split(4 * LEAST_ROWS / (len(self._numbers) - held))
            if (
                len(wider.shares) == len(last.mixture.shares)
                or len(self.members) > room.bit_length() + 2
            ):
                break
            self.members.append(self._stepped(ScaledMixture(bent, wider), _STEPS_PER_SPLIT, held))
            self._logs.append(self._score(self.members[-1]))
        self.weights = stacked(normalised(np.transpose(self._logs))[0], _PRIOR_ROWS)

    def finished(self) -> list[ScaledMixture]:
        """The members, having seen the held rows too."""
        return [self._stepped(member, _LAST_STEPS, 0) for member in self.members]

    def _is_rising(self) -> bool:
        """One split may gain nothing, as on a ring, where two would."""
        # One wild row should not decide.
        scores = np.maximum(self._logs - np.max(self._logs, axis=0), -10).mean(axis=1)
        is_early = len(self.members[-1].mixture.shares) <= 2
        return is_early or scores[-1] > scores[:-1].max() + 0.005

    def _single(self, scale: Scale) -> ScaledMixture:
        rows = np.hstack([scale.forward(self._numbers), self._flags])
        known = np.maximum((~np.isnan(rows)).sum(axis=0), 1)
        means = np.nansum(rows, axis=0) / known
        offsets = np.nan_to_num(rows - means)
        covariance = offsets.T @ offsets / len(rows)
        np.fill_diagonal(covariance, (offsets**2).sum(axis=0) / known + 1e-3)
        start = ScaledMixture(
            scale, GaussianMixture(np.ones(1), means[None], covariance[None], len(scale.bend))
        )
        steps = _FIRST_STEPS // 2 if known.min() < len(rows) else 0
        start, tried = self._stepped(start, steps, self._held), {}
        for self._ridge in _RIDGES if self._held else [self._ridge]:  # noqa: B020
            tried[self._ridge] = self._stepped(start, 1, self._held)
        self._ridge = max(tried, key=lambda ridge: self._score(tried[ridge]).sum())
        return self._stepped(tried[self._ridge], steps, self._held)

    def _stepped(self, member: ScaledMixture, steps: int, first_row: int) -> ScaledMixture:
        scale, mixture = member
        rows = member.inputs(self._numbers[first_row:], self._flags[first_row:])
        is_whole, peaks = np.transpose([(o.is_whole, o.peak) for o in self._outlines])
        # A whole number is uncertain by its own rounding.
        rounding = is_whole * np.exp(scale.log_slope(scale.back(np.zeros(1))))
        floors = _LEAST_VARIANCE + np.maximum(rounding**2 / 12, (_PEAK_WIDTH * peaks) ** 2)
        for _ in range(steps):
            mixture = mixture.improved(rows, self._ridge, floors)
        return ScaledMixture(scale, mixture)

    def _score(self, member: ScaledMixture) -> np.ndarray:
        return member.log_density(self._numbers[: self._held], self._flags[: self._held])


def stacked(likelihoods: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """The weights under which (cases, models) likelihoods are greatest, with `prior` cases each."""
    weights = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(30):
        weights = prior + weights * (
            likelihoods.T @ (1 / np.maximum(likelihoods @ weights, 1e-300))
        )
        weights /= weights.sum()
    return weights
