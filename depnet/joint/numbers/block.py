"""Numeric columns that depend on each other, and the labels that bear on them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from depnet.arrays.indicators import one_hot, starts_of
from depnet.arrays.statistics import MISSING
from depnet.data.outlines import Outline, margins
from depnet.joint.junction import normalised
from depnet.joint.numbers.gaussians import Gaps, GaussianMixture
from depnet.joint.numbers.scales import Scale

_BLOCK_CELLS = 1_000_000


class Pieces(NamedTuple):
    """The Gaussian that each component gives each row's numbers, on the mixture's scale."""

    shares: np.ndarray  # (rows, components)
    log_density: np.ndarray  # (rows,)
    centres: np.ndarray  # (rows, components, numbers)
    variances: np.ndarray
    groups: list[Gaps]


class ScaledMixture(NamedTuple):
    scale: Scale
    mixture: GaussianMixture

    def inputs(self, numbers: np.ndarray, flags: np.ndarray) -> np.ndarray:
        return np.hstack([self.scale.forward(numbers), flags])

    def parts(self, numbers: np.ndarray, flags: np.ndarray) -> list[slice]:
        """Stretches of rows whose working arrays stay small."""
        missing = np.isnan(np.hstack([numbers, flags]))
        # Rows that all lack the same cells share their covariances.
        gaps = missing.sum(axis=1) * (missing != missing[:1]).any()
        each = self.mixture.means.size + len(self.mixture.shares) * (gaps @ gaps) / max(
            len(gaps), 1
        )
        step = max(int(_BLOCK_CELLS // each), 1)
        return [slice(at, at + step) for at in range(0, len(numbers), step)]

    def log_density(self, numbers: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """ln p(known numbers | known labels) of each row, but for a constant."""
        rows, found = self.inputs(numbers, flags), np.nansum(self.scale.log_slope(numbers), axis=1)
        for part in self.parts(numbers, flags):
            found[part] += self.mixture.weigh(rows[part])[1]
        return found

    def pieces(self, numbers: np.ndarray, flags: np.ndarray) -> Iterator[tuple[slice, Pieces]]:
        rows, width = self.inputs(numbers, flags), numbers.shape[1]
        for part in self.parts(numbers, flags):
            shares, logs, completion = self.mixture.weigh(rows[part])
            logs += np.nansum(self.scale.log_slope(numbers[part]), axis=1)
            centres = (completion.offsets + self.mixture.means)[..., :width]
            yield (
                part,
                Pieces(
                    shares, logs, centres, completion.variances()[..., :width], completion.groups
                ),
            )


@dataclass(frozen=True, eq=False)
class Block:
    """p(numbers | labels) as a weighted sum of members, from one Gaussian to many.

    `marks[j]` holds the model's own quantiles of column j, at the levels of the column's outline.
    Reading one against the other gives drawn numbers exactly the column's shape.
    `misfit[j]` is the squared bias, as a share of p (1 - p), of answers given column j: about each
    column, then about each label.
    """

    columns: list[int]
    labels: list[int]
    outlines: list[Outline]
    members: list[ScaledMixture]
    weights: np.ndarray
    marks: list[np.ndarray]
    misfit: np.ndarray

    def flags(self, states: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """(rows, indicators of the labels), from all variables' state numbers."""
        own = states[:, self.labels].T
        flags = one_hot(own, sizes[self.labels]).astype(float)
        flags[(own == MISSING).repeat(sizes[self.labels], axis=0)] = np.nan
        return flags.T

    @property
    def reaches(self) -> np.ndarray:
        return np.array([outline.reach for outline in self.outlines])

    @property
    def margins(self) -> tuple[np.ndarray, np.ndarray]:
        return margins(*self.reaches.T)

    def held_in(self, numbers: np.ndarray) -> np.ndarray:
        """The block's columns of (rows, variables), as fitted: far ones drawn in, peaks apart."""
        columns = zip(numbers[:, self.columns].clip(*self.margins).T, self.outlines, strict=True)
        return np.transpose([outline.parted(x) for x, outline in columns])

    def marked(self, numbers: np.ndarray) -> np.ndarray:
        """The block's columns of (rows, variables), as the model's numbers of the same rank."""
        columns = zip(numbers[:, self.columns].T, self.outlines, self.marks, strict=True)
        return np.transpose([np.interp(o.middle(x), o.levels, marks) for x, o, marks in columns])

    def limits(self, j: int, levels: np.ndarray) -> np.ndarray:
        """The model's numbers below which these shares of column j lie."""
        inner = np.interp(levels, self.outlines[j].levels, self.marks[j])
        return np.where(levels <= 0, -np.inf, np.where(levels >= 1, np.inf, inner))

    def unmarked(self, drawn: np.ndarray) -> np.ndarray:
        columns = zip(drawn.T, self.outlines, self.marks, strict=True)
        return np.transpose([o.tidied(np.interp(x, marks, o.values)) for x, o, marks in columns])

    def means(self, numbers: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """(rows, the block's columns): each number's mean, given what is known of its row."""
        own, found = self.held_in(numbers), np.zeros((len(numbers), len(self.columns)))
        for member, weight in zip(self.members, self.weights, strict=True):
            for part, pieces in member.pieces(own, flags):
                each = member.scale.back(pieces.centres, pieces.variances).clip(*self.reaches.T)
                found[part] += weight * np.einsum("rk,rkd->rd", pieces.shares, each)
        return found

    def bin_chances(
        self, numbers: np.ndarray, flags: np.ndarray, j: int, cuts: np.ndarray
    ) -> np.ndarray:
        """(rows, bins) for the block's column j, which must be missing."""
        limits = self.limits(j, self.outlines[j].level(cuts, inclusive=False))
        below, own = np.zeros((len(numbers), len(cuts))), self.marked(numbers)
        for member, weight in zip(self.members, self.weights, strict=True):
            edges = member.scale.column(j).forward(limits)
            for part, (shares, _, centres, variances, _) in member.pieces(own, flags):
                each = ndtr((edges - centres[..., j, None]) / np.sqrt(variances[..., j, None]))
                below[part] += weight * np.einsum("rk,rkc->rc", shares, each)
        return np.maximum(np.diff(below, prepend=0, append=1), 0)

    def support(
        self, numbers: np.ndarray, states: np.ndarray, sizes: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """(rows, states of all variables): by what factor the row's numbers change the `prior`
        chance of each state of a missing label. Elsewhere 1."""
        own, found, starts = self.held_in(numbers), np.ones_like(prior), starts_of(sizes)
        has_numbers = ~np.isnan(own).all(axis=1)
        for i in self.labels:
            if (rows := np.flatnonzero((states[:, i] == MISSING) & has_numbers)).size:
                tried = states[rows].repeat(sizes[i], axis=0)
                tried[:, i] = np.tile(np.arange(sizes[i]), len(rows))
                cases = own[rows].repeat(sizes[i], axis=0), self.flags(tried, sizes)
                before = np.maximum(prior[rows, starts[i] : starts[i + 1]], 1e-30)
                logs = np.array([member.log_density(*cases) for member in self.members])
                after = normalised(logs.reshape(-1, *before.shape) + np.log(before))[0]
                factors = np.tensordot(self.weights, after, 1) / before
                found[rows, starts[i] : starts[i + 1]] = np.maximum(factors, 1e-30)
        return found
