"""With several objectives: the points that nothing dominates, and directions to push them in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eda.auto import tuning


@dataclass(frozen=True)
class Scalarisation:
    """One number for several objectives: a weighted sum, or the augmented Chebyshev function.

    A sum keeps the objectives' structure, but cannot reach a concave part of the front.
    """

    ideal: np.ndarray
    weights: np.ndarray
    is_sum: bool

    def __call__(self, values: np.ndarray) -> np.ndarray:
        parts = (values - self.ideal) * self.weights
        total = parts.sum(axis=-1)
        return total if self.is_sum else parts.min(axis=-1) + tuning.TIE_BREAKING * total


class Front:
    """The feasible outcomes that no other beats in every objective. Higher is better.

    An outcome's *gain* is how far it stands out from the front, as a share of the front's extent:
    the least that must be taken off each of its objectives for a member to match it.
    """

    def __init__(self, objectives: int) -> None:
        self.ids = np.empty(0, dtype=np.int64)
        #: Of shape (members, objectives).
        self.values = np.empty((0, objectives), order="F")
        #: Each objective's unit, for as long as the front has no extent in it.
        self.units = np.ones(objectives)
        self.extent = self.units
        self._usual_gain = 0.0

    def __len__(self) -> int:
        return len(self.ids)

    def gain(self, values: np.ndarray) -> float:
        """Above 0 if it would be a new member, and 0 if a member matches it."""
        return float(((values - self.values) / self.extent).max(axis=1).min(initial=1.0))

    def offer(self, i: int, values: np.ndarray) -> bool:
        """Admit a point unless it is dominated; returns whether it gained more than is usual.

        On reals nearly every small step joins the front, so that alone says little.
        Of equal outcomes the latest stays, so that a search drifts across plateaus.
        """
        gain = self.gain(values)
        if gain < 0:
            return False
        stays = (self.values > values).any(axis=1)
        if gain == 0 and (self.values[stays] >= values).all(axis=1).any():
            return False
        self._hold(np.append(self.ids[stays], i), np.vstack([self.values[stays], values]))
        is_notable = gain > self._usual_gain
        self._usual_gain += (gain > 0) * (gain - self._usual_gain) / tuning.SHORT_MEMORY
        return is_notable

    def rebuild(self, ids: np.ndarray, values: np.ndarray) -> None:
        """Start again from these points, because repeats have moved their means."""
        chosen = undominated(values)
        self._hold(ids[chosen], values[chosen])

    def scalarisation(
        self, rng: np.random.Generator, *, is_sum: bool, end: int | None = None
    ) -> Scalarisation:
        """A random direction, or the one to an objective's `end`."""
        count = len(self.units)
        shares = rng.dirichlet(np.ones(count)) if end is None else np.eye(count)[end]
        shares += tuning.LEAST_SHARE
        ideal = self.values.max(axis=0) if len(self) else np.zeros(count)
        weights = shares if is_sum or end is not None else 1 / shares
        ideal = ideal + tuning.IDEAL_MARGIN * self.extent
        return Scalarisation(
            ideal, weights / weights.sum() / self.extent, is_sum or end is not None
        )

    def weighted_sums(self, rng: np.random.Generator) -> list[Scalarisation]:
        """For models to be solved under: one for each objective's end, and some in between."""
        count = len(self.units)
        ends = [*range(count), *[None] * (tuning.WEIGHTED_SUMS - 1) * count * (count > 1)]
        return [self.scalarisation(rng, is_sum=True, end=end) for end in ends]

    def _hold(self, ids: np.ndarray, values: np.ndarray) -> None:
        if len(ids) > 1.5 * tuning.FRONT_SIZE:
            chosen = thinned(values, tuning.FRONT_SIZE)
            ids, values = ids[chosen], values[chosen]
        self.ids, self.values = ids, np.asfortranarray(values)
        if len(ids):
            extent = np.ptp(self.values, axis=0)
            self.extent = np.where(extent > 0, extent, self.units)


def undominated(values: np.ndarray) -> np.ndarray:
    """The places of the rows that no other dominates; of equal rows, one."""
    if len(values) < 2:
        return np.arange(len(values))
    from moocore import is_nondominated

    return np.flatnonzero(is_nondominated(values, maximise=True))


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """The places of at most that many rows of a front, which stand for the rest."""
    if len(values) <= most:
        return np.arange(len(values))
    ends = np.unique(values.argmax(axis=0))
    return np.append(ends, list(islice(by_gain(values, values[ends]), most - len(ends)))).astype(
        int
    )


def by_gain(values: np.ndarray, known: np.ndarray) -> Iterator[int]:
    """The places of the rows that `known` does not match, each the one that then adds most."""
    extent = np.ptp(np.vstack([values, known]), axis=0)
    extent[extent == 0] = 1
    scaled, gains = np.asfortranarray(values / extent), np.full(len(values), np.inf)
    for other in known / extent:
        np.minimum(gains, (scaled - other).max(axis=1), out=gains)
    while len(gains) and gains[best := int(gains.argmax())] > tuning.LEAST_GAIN:
        yield best
        np.minimum(gains, (scaled - scaled[best]).max(axis=1), out=gains)
