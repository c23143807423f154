"""Evaluations as a model takes them: distinct points, standardised values, measured noise."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eda.core.statistics import Replicates
from eda.surrogate.transforms import Scale
from problems.spaces.base import SearchSpace
from problems.spaces.moves import keys
from problems.spaces.types import Rows

#: A standardised value or variance that is this small is only an error of rounding.
ROUNDING = 1e-9
#: Reals that agree to this share of their range are one place, at the scale of an explanation.
_GRAIN = 1 / 200
_MOST_STRAYS = 3


@dataclass(frozen=True)
class Evaluations:
    """`values` are means of `counts` repeats on the `scale`, less `centre` and in `unit`s.

    `scatter` sums the squared differences of repeats from their means, with `freedom` degrees.
    """

    rows: Rows
    values: np.ndarray
    counts: np.ndarray
    means: np.ndarray  # in the objective's own units
    scale: Scale
    centre: float
    unit: float
    scatter: float
    freedom: int

    @classmethod
    def of(cls, rows: Rows, values: np.ndarray, scale: Scale | None = None) -> Evaluations:
        """From finite values, in the order in which each point was first seen."""
        scale = scale or Scale.linear(values)
        scaled = scale.forward(values)
        reach = float(np.abs(scaled).max(initial=0)) or 1.0  # so that no square overflows
        tried = Replicates(rows + 0, (scaled := scaled / reach)[:, None])
        order = np.argsort(tried.first)
        means = tried.means[order, 0]
        centre = float(means.mean()) if len(means) else np.nan
        unit = (float(np.std(scaled - scaled[0])) if len(means) else 0.0) or 1 / reach
        return cls(
            rows[tried.first[order]],
            (means - centre) / unit if np.ptp(means if len(means) else 0) else 0 * means,
            tried.counts[order, 0],
            scale.inverse(means * reach),
            scale,
            centre * reach,
            unit * reach,
            tried.squares.item() / unit / unit,
            tried.freedom.item(),
        )

    def in_units(self, standardised: np.ndarray) -> np.ndarray:
        return self.scale.inverse(self.centre + self.unit * standardised)

    @property
    def noise(self) -> float:
        """The variance of repeats; 0 if there are none."""
        return self.scatter / max(self.freedom, 1)

    @property
    def frequencies(self) -> np.ndarray:
        """For each point, the share of the points that have its value."""
        _, which, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        return counts[which] / len(self)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray) -> Evaluations:
        names = ("rows", "values", "counts", "means")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    @property
    def is_stray(self) -> np.ndarray:
        """A mask of the few points, if any, whose values are over twice as far out as the rest."""
        if len(self) <= 4 * _MOST_STRAYS:
            return np.zeros(len(self), dtype=bool)
        gaps = np.abs(self.values - np.median(self.values))
        widest = np.sort(gaps)[-_MOST_STRAYS - 1 :]
        below, above = widest[np.diff(widest).argmax() :][:2]
        return (gaps >= above) & (above > 2 * below)

    def thinned(self, space: SearchSpace, most: int) -> Evaluations:
        """At most `most` points, without the crowd that a search leaves round its best one."""
        kept = np.arange(len(self))
        if (is_fine := space.sizes > 1 / _GRAIN).any():
            cells = np.floor(space.to_unit(self.rows) / _GRAIN)
            places = keys(np.where(is_fine & space.is_ordered, cells, self.rows) + 0)
            kept = np.sort(np.unique(places, return_index=True)[1])
        if len(kept) > most:
            # Early points are spread most widely, so half are the first ones.
            later = np.linspace(most // 2, len(kept) - 1, most - most // 2).astype(int)
            kept = kept[np.r_[: most // 2, later]]
        return self[kept]


def spread_order(features: np.ndarray, count: int) -> np.ndarray:
    """`count` rows, each the farthest from those before it."""
    features = features.astype(np.float32)
    squares, gaps = np.sum(features**2, axis=1), np.full(len(features), np.inf)
    chosen = [0]
    while len(chosen) < min(count, len(features)):
        last = chosen[-1]
        gaps = np.minimum(gaps, squares - 2 * (features @ features[last]) + squares[last])
        gaps[last] = -np.inf
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
