"""The distribution of a table's states, with each number reduced to its bin."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depnet.arrays.indicators import alike_rows, starts_of
from depnet.arrays.statistics import MISSING
from depnet.joint.junction import Posterior, Weights, choose, known_states, normalised
from depnet.joint.states.mixture import JOLT_SIZE, StateMixture

_BLOCK_CELLS = 1_500_000
# A model that leaves weak links out is surer than it should be. So the rows behind an answer are
# taken this far, on a log scale, from the model's own figure toward the rows that match.
_CAUTION, _FEW_ROWS = 0.3, 10


@dataclass(frozen=True, eq=False)
class StateModel:
    """A weighted sum of mixtures.

    A variable whose gaps are not at random has one more state inside, for a gap. Evidence on it
    and answers about it are then about the rows in which it is known, as a count would be.
    """

    sizes: np.ndarray
    members: list[StateMixture]
    weights: np.ndarray
    rows: int
    misfit: float = 0.0  # the squared bias of answers, as a share of p (1 - p)

    @cached_property
    def inner_sizes(self) -> np.ndarray:
        return np.array([table.shape[-2] for table in self.members[0].tables])

    def alone(self, member: StateMixture) -> StateModel:
        return replace(self, members=[member], weights=np.ones(1))

    def chances(self, evidence: Weights, cases: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """(cases, states of all variables), and the logarithm of each case's probability."""
        found, logs = np.empty((cases, self.sizes.sum())), np.empty(cases)
        for block, posteriors, shares, mass in self._given(evidence, cases):
            parts = np.split(shares, starts_of(self._components)[1:-1], axis=1)
            inner = sum(p.chances(own) for p, own in zip(posteriors, parts, strict=True))
            found[block], logs[block] = self._when_known(np.asarray(inner)), mass
        return found, logs

    def draw(self, evidence: Weights, cases: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(draws, variables): a row for each entry of `cases`, which may repeat."""
        rows = self._draw(evidence, cases, rng)
        gaps = rows == self.sizes
        if (again := np.flatnonzero(gaps.any(axis=1))).size:
            first, which = alike_rows(rows[again])
            partial = np.where(gaps, MISSING, rows)[again[first]]
            given = {i: np.ones((size, len(partial))) for i, size in enumerate(self.sizes)}
            given |= known_states(partial, self.sizes)
            rows[again] = self._draw(given, which, rng, must_be_known=True)
        return rows

    def answer(self, evidence: Weights) -> tuple[np.ndarray, np.ndarray, float]:
        """For one case: each state's chance, the variance that learning from a sample gives it,
        and the logarithm of the case's probability."""
        inner, answers, variances, logs = self._inner(evidence), [], [], []
        for member, weight in zip(self.members, self.weights, strict=True):
            posterior = member.junction.given(member.jolted, inner)
            shares, mass = normalised(posterior.log_mass + np.log(member.shares, dtype=float))
            variants = posterior.chances(shares)
            known = self._when_known(variants)
            answers.append(variants[0])
            variances.append(((known[1:] - known[0]) ** 2).mean(axis=0) / JOLT_SIZE**2)
            logs.append(mass[0] + np.log(weight))
        shares, mass = normalised(np.array(logs))
        chances = self._when_known(shares[None] @ answers)[0]
        apart = (self._when_known(np.array(answers)) - chances) ** 2
        return chances, shares @ (variances + apart), float(mass)

    def estimate(self, evidence: Weights) -> tuple[np.ndarray, np.ndarray]:
        """The chances, and the rows that a count would need to be as sure of each."""
        chances, variance, log_mass = self.answer(evidence)
        spread = np.maximum(chances * (1 - chances), 1e-30)
        variance += bool(evidence) * self.misfit * spread
        own = np.clip(spread / np.maximum(variance, 1e-300), 0.1, self.rows)
        matching = max(self.rows * np.exp(log_mass), _FEW_ROWS)
        return chances, np.minimum(
            own * np.minimum(matching / own, 1) ** _CAUTION, self.rarest(evidence)
        )

    def rarest(self, evidence: Weights) -> float:
        """The rows that have the rarest piece of the evidence. Its effects rest on no more, though
        a model that found none would not show it. Few count for less, being smoothed over."""
        starts = starts_of(self.sizes)
        shares = (
            self.marginals[starts[i] : starts[i + 1]] @ own[:, 0] for i, own in evidence.items()
        )
        rows = self.rows * min(shares, default=np.inf)
        return max(rows / (1 + _FEW_ROWS / max(rows, 1)), 0.1)

    @cached_property
    def marginals(self) -> np.ndarray:
        return self.chances({})[0][0]

    @property
    def _components(self) -> np.ndarray:
        return np.array([len(member.shares) for member in self.members])

    def _inner(self, evidence: Weights, must_be_known: bool = False) -> Weights:
        """With a weight for the gap, which a case that rules out any state rules out too."""
        inner = dict(evidence)
        for i, own in evidence.items():
            if self.inner_sizes[i] > self.sizes[i]:
                inner[i] = np.vstack([own, own.min(axis=0) * (not must_be_known)])
        return inner

    def _when_known(self, inner: np.ndarray) -> np.ndarray:
        gaps = (starts_of(self.inner_sizes)[1:] - 1)[self.inner_sizes > self.sizes]
        return rescaled(np.delete(inner, gaps, axis=1), self.sizes)

    def _given(
        self, evidence: Weights, cases: int, must_be_known: bool = False
    ) -> Iterator[tuple[slice, list[Posterior], np.ndarray, np.ndarray]]:
        """In blocks: each member's posterior, all components' shares, and the evidence's mass."""
        inner = self._inner(evidence, must_be_known)
        cells = sum(member.junction.cells * len(member.shares) for member in self.members)
        step = max(_BLOCK_CELLS // cells, 16)
        for at in range(0, cases, step):
            block = slice(at, min(at + step, cases))
            part = {i: own[:, block] for i, own in inner.items()}
            part.setdefault(0, np.ones((self.inner_sizes[0], block.stop - at)))
            posteriors = [member.given(part) for member in self.members]
            logs = [p.log_mass + np.log(w) for p, w in zip(posteriors, self.weights, strict=True)]
            yield block, posteriors, *normalised(np.hstack(logs))

    def _draw(
        self,
        evidence: Weights,
        cases: np.ndarray,
        rng: np.random.Generator,
        must_be_known: bool = False,
    ) -> np.ndarray:
        rows, starts = (
            np.empty((len(cases), len(self.sizes)), np.int16),
            starts_of(self._components),
        )
        blocks = self._given(evidence, cases.max(initial=-1) + 1, must_be_known)
        for block, posteriors, shares, _ in blocks:
            wanted = np.flatnonzero((cases >= block.start) & (cases < block.stop))
            for at in np.array_split(wanted, 1 + len(wanted) * shares.shape[1] // _BLOCK_CELLS):
                case = cases[at] - block.start
                chosen = choose(shares[case].T, rng)
                for m, posterior in enumerate(posteriors):
                    own = (chosen >= starts[m]) & (chosen < starts[m + 1])
                    rows[at[own]] = posterior.draw(case[own], chosen[own] - starts[m], rng)
        return rows


def rescaled(weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(..., states of all variables), so that each variable's add up to 1."""
    totals = np.add.reduceat(weights, starts_of(sizes)[:-1], axis=-1)
    return weights / np.maximum(totals, 1e-300).repeat(sizes, axis=-1)
