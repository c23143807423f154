"""A mixture of Gaussians over numbers and the indicators of labels, with gaps anywhere.

A row is `width` numbers, then a 0/1 indicator for every state of every label; NaN is a gap.
Inside a component the numbers are linear in the indicators. The indicators' own Gaussian density
is divided out, and their categorical probability stands in its place, so that a component can
belong to one class or be shared by all.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from depnet.joint.junction import normalised
from depnet.joint.states.mixture import LEAST_ROWS

LABEL_RIDGE = 1e-4  # a label's indicators add up to 1, which would make a covariance singular
_LEAST_CHANCE = 1e-4
_POOLING = 1.0  # rows' worth of the pooled covariance in each component's, for each dimension


class Gaps(NamedTuple):
    """Rows with equally many gaps."""

    rows: np.ndarray
    columns: np.ndarray  # (rows, gaps)
    pattern: np.ndarray  # (rows,) which of the covariances is the row's
    covariances: np.ndarray  # (patterns, components, gaps, gaps), given the rest of the row


class Completion(NamedTuple):
    """What each component makes of each row; the first two axes are (rows, components)."""

    log_density: np.ndarray
    offsets: np.ndarray  # from the component's mean, with gaps at their conditional means
    groups: list[Gaps]

    def variances(self) -> np.ndarray:
        found = np.zeros_like(self.offsets)
        for rows, columns, pattern, covariances in self.groups:
            found[rows[:, None], :, columns] = np.einsum("pkgg->pgk", covariances)[pattern]
        return found


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    shares: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    covariances: np.ndarray
    width: int

    @cached_property
    def _inverses(self) -> tuple[np.ndarray, np.ndarray]:
        precisions = np.linalg.inv(self.covariances)
        return (precisions + precisions.swapaxes(1, 2)) / 2, np.linalg.slogdet(self.covariances)[1]

    @cached_property
    def _labels(self) -> GaussianMixture:
        w = self.width
        return GaussianMixture(self.shares, self.means[:, w:], self.covariances[:, w:, w:], 0)

    def complete(self, rows: np.ndarray) -> Completion:
        """Conditioning through the precision matrix costs the cube of a row's gaps alone."""
        precisions, log_determinants = self._inverses
        missing = np.isnan(rows)
        offsets = np.where(missing, 0, rows - self.means[:, None])
        pulls = offsets @ precisions
        cost = np.einsum("krd,krd->rk", offsets, pulls) + log_determinants
        offsets, counts, groups = offsets.swapaxes(0, 1), missing.sum(axis=1), []
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            gaps = np.nonzero(missing[alike])[1].reshape(-1, count)
            codes = np.ascontiguousarray(gaps).view(f"V{gaps.itemsize * count}").ravel()
            _, first, which = np.unique(codes, return_index=True, return_inverse=True)
            blocks = precisions[:, gaps[first, :, None], gaps[first, None, :]].swapaxes(0, 1)
            covariances = np.linalg.inv(blocks)
            pull = pulls[:, alike[:, None], gaps].swapaxes(0, 1)
            if len(first) == 1:
                moves = -(pull.swapaxes(0, 1) @ covariances[0]).swapaxes(0, 1)
            else:
                moves = -np.einsum("rkgh,rkh->rkg", covariances[which], pull)
            cost[alike] += np.linalg.slogdet(blocks)[1][which] + (moves * pull).sum(axis=2)
            offsets[alike[:, None], :, gaps] = moves.swapaxes(1, 2)
            groups.append(Gaps(alike, gaps, which, covariances))
        return Completion(-cost / 2, offsets, groups)

    def gate(self, rows: np.ndarray) -> np.ndarray:
        """(rows, components): ln P(component | the row's labels)."""
        chances = np.maximum(self.means[:, self.width :], _LEAST_CHANCE)
        logs = (rows[:, self.width :] == 1) @ np.log(chances).T + np.log(self.shares)
        return logs - normalised(logs)[1][:, None]

    def weigh(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Completion]:
        """Each component's share of each row, ln p(known numbers | known labels), and the rest."""
        found = self.complete(rows)
        logs = found.log_density + self.gate(rows)
        if self.width < rows.shape[1]:
            logs -= self._labels.complete(rows[:, self.width :]).log_density
        return *normalised(logs), found

    def improved(self, rows: np.ndarray, ridge: float, floors: np.ndarray) -> GaussianMixture:
        """One step of expectation-maximisation.

        Each covariance is shrunk toward the pooled one, and that toward its diagonal by `ridge`
        rows' worth. `floors` is the least variance of each number.
        """
        belonging, _, (_, offsets, groups) = self.weigh(rows)
        belonging[belonging < 1e-12] = 0
        (k, d), mass = self.means.shape, belonging.sum(axis=0) + 1e-9
        weighted = offsets.swapaxes(0, 1) * belonging.T[:, :, None]
        moves = weighted.sum(axis=1) / mass[:, None]
        scatter = weighted.swapaxes(1, 2) @ offsets.swapaxes(0, 1)
        scatter -= mass[:, None, None] * moves[:, :, None] * moves[:, None, :]
        for alike, gaps, pattern, covariances in groups:
            cells = (np.arange(k)[:, None, None] * d + gaps[:, None, :, None]) * d + gaps[
                :, None, None
            ]
            parts = covariances[pattern] * belonging[alike, :, None, None]
            scatter += np.bincount(cells.ravel(), parts.ravel(), scatter.size).reshape(k, d, d)
        pooled = scatter.sum(axis=0) / len(rows)
        pooled += ridge / (ridge + len(rows)) * (np.diag(pooled.diagonal()) - pooled)
        pooling = _POOLING * d
        covariances = (
            (scatter + pooling * pooled) / (mass + pooling)[:, None, None]
            if k > 1
            else pooled[None]
        )
        covariances += np.diag(np.append(floors, np.full(d - self.width, LABEL_RIDGE)))
        covariances = (covariances + covariances.swapaxes(1, 2)) / 2
        kept = mass >= min(LEAST_ROWS, mass.max())
        shares = mass[kept] / mass[kept].sum()
        return GaussianMixture(shares, (self.means + moves)[kept], covariances[kept], self.width)

    def split(self, least_share: float) -> GaussianMixture:
        """Each component of at least this share as two, apart along its longest axis."""
        large = self.shares >= least_share
        variances, axes = np.linalg.eigh(self.covariances[large])
        step = 0.8 * axes[:, :, -1] * np.sqrt(variances[:, -1:])
        shares, means, covariances = (
            self.shares / (1 + large),
            self.means.copy(),
            self.covariances.copy(),
        )
        covariances[large] -= step[:, :, None] * step[:, None, :]
        means[large] -= step
        return GaussianMixture(
            np.append(shares, shares[large]),
            np.vstack([means, means[large] + 2 * step]),
            np.concatenate([covariances, covariances[large]]),
            self.width,
        )
