"""Draw a block's missing numbers, given some others exactly and some to within a range."""

import numpy as np
from scipy.special import ndtr, ndtri

from depnet.joint.junction import choose, normalised
from depnet.joint.numbers.block import Block, Pieces
from depnet.joint.numbers.scales import Scale

_DRAWN_CELLS = 2_000_000
_LEAST = 1e-300


class Draws:
    """For rows whose labels are all known. `numbers` and `limits` are the model's own (marked).

    `limits` is (2, columns): the low and the high end of each, infinite if there is none.
    """

    def __init__(
        self, block: Block, numbers: np.ndarray, flags: np.ndarray, limits: np.ndarray
    ) -> None:
        self.block, self.numbers, self.flags, self.limits = block, numbers, flags, limits
        self._is_limited = np.isfinite(limits).any(axis=0)
        logs = np.zeros((len(numbers), len(block.members))) + np.log(block.weights)
        if self._is_limited.any() or not np.isnan(numbers).all():
            for m, member in enumerate(block.members):
                for part, pieces in member.pieces(numbers, flags):
                    inside = (pieces.shares * self._inside(member.scale, pieces)).sum(axis=1)
                    logs[part, m] += pieces.log_density + np.log(inside)
        #: How well each row's labels explain the evidence, as a logarithm; see `_inside`.
        self._shares, self.log_fit = normalised(logs)

    def draw(self, cases: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A row of numbers for each of the row numbers, and its weight, which is 1 unless there
        are several ranges."""
        drawn, weights = self.numbers[cases], np.ones(len(cases))
        members = choose(self._shares[cases].T, rng)
        for m, member in enumerate(self.block.members):
            own = np.flatnonzero(members == m)
            needed, which = np.unique(cases[own], return_inverse=True)
            for part, pieces in member.pieces(self.numbers[needed], self.flags[needed]):
                inside = self._inside(member.scale, pieces)
                for rows, gaps, pattern, covariances in pieces.groups:
                    at = np.flatnonzero(np.isin(which, part.start + rows))
                    # The ranges come first, so that the other numbers follow them.
                    order = np.argsort(~self._is_limited[gaps[0]], kind="stable")
                    roots = _roots(covariances[:, :, order][:, :, :, order])
                    for some in np.array_split(at, 1 + len(at) * roots[0, 0].size // _DRAWN_CELLS):
                        row = which[some] - part.start
                        place = np.searchsorted(rows, row)
                        k = choose((pieces.shares * inside)[row].T, rng)
                        columns = gaps[place][:, order]
                        centres = pieces.centres[row[:, None], k[:, None], columns]
                        ends = member.scale.forward(self.limits)[:, gaps[0, order]]
                        z, kept = _within(centres, roots[pattern[place], k], ends, rng)
                        drawn[own[some, None], columns] = member.scale.column(columns).back(z)
                        weights[own[some]] = kept / inside[row, k]
        return drawn, weights

    def _inside(self, scale: Scale, pieces: Pieces) -> np.ndarray:
        """(rows, components): the chance of the least likely range, which bounds that of all."""
        limited = self._is_limited
        low, high = scale.forward(self.limits)[:, limited]
        centres, spreads = pieces.centres[..., limited], np.sqrt(pieces.variances[..., limited])
        return _between((low - centres) / spreads, (high - centres) / spreads).min(
            axis=2, initial=1
        )


def _roots(covariances: np.ndarray) -> np.ndarray:
    steadied = covariances + covariances.swapaxes(-1, -2) + 1e-9 * np.eye(covariances.shape[-1])
    return np.linalg.cholesky(steadied / 2)


def _between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Of a standard Gaussian. The lower tail is the one that keeps its precision."""
    return np.maximum(np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low)), _LEAST)


def _within(
    centres: np.ndarray, roots: np.ndarray, ends: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian draws whose first columns lie between their ends, each with its weight (the
    simulator of Geweke, Hajivassiliou and Keane)."""
    noise, weights = rng.standard_normal(centres.shape), np.ones(len(centres))
    for j in range(np.isfinite(ends).any(axis=0).sum()):
        mean = centres[:, j] + np.einsum("dg,dg->d", roots[:, j, :j], noise[:, :j])
        low, high = (ends[:, j, None] - mean) / roots[:, j, j]
        chance, side = _between(low, high), np.where(low > 0, -1, 1)
        level = ndtr(np.minimum(side * low, side * high)) + chance * rng.random(len(mean))
        noise[:, j] = np.clip(side * ndtri(level.clip(_LEAST, 1 - 1e-16)), low, high)
        weights *= chance
    return centres + np.einsum("dgh,dh->dg", roots, noise), weights
