"""Main effects: how the objective goes with one variable, averaged over the others."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eda.explanation.findings import Findings
from eda.explanation.models.decomposition import Z90
from eda.explanation.parts import Parts
from eda.surrogate.anova.basis import OrthonormalBasis
from problems.spaces.types import Rows, Value

MOST_CURVES = 60  # that are worked out unasked
_MOST_PLACES, _MOST_CHOICES = 25, 60


class Curve(NamedTuple):
    """The 90% band is of the shape: it leaves out the doubt in the level.

    is_log: whether the variable has a log scale.
    """

    levels: list[Value]
    is_ordered: bool
    is_log: bool
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def ratio(self) -> float:
        """Of the largest mean to the least, where all have one sign."""
        return float(np.abs(self.mean).max() / np.abs(self.mean).min())


def curve(found: Findings, parts: Parts, part: int) -> Curve | None:
    """None for a whole subset or ordering, and for a variable that the model leaves out."""
    model, column = found.model, parts.columns(part).start
    if not model or parts.kind(part) == "group" or column not in model.basis.columns:
        return None
    position = int(np.searchsorted(model.basis.columns, column))
    if not len(rows := _levels(model.basis, position)):
        return None
    features = model.basis.column_features(rows, position)
    coefficients, covariance = model.main_effect(position)
    mean = coefficients[0] + features @ coefficients[1:]
    variance = np.sum((features @ covariance[1:, 1:]) * features, axis=1).clip(0)
    reach = Z90 * model.widening * np.sqrt(variance)
    ranking = np.argsort(mean)
    kept = np.unique(np.r_[ranking[: _MOST_CHOICES // 2], ranking[-_MOST_CHOICES // 2 :]])
    return Curve(
        [parts.values(row, [part])[0] for row in rows[kept]],
        bool(parts.space.is_ordered[column]),
        parts.is_log(part),
        *found.seen.in_units(np.array([mean, mean - reach, mean + reach])[:, kept]),
    )


def _levels(basis: OrthonormalBasis, position: int) -> Rows:
    """Rows with the values of a column in rising order: all, or some along its scale."""
    space, column = basis.space, basis.columns[position]
    is_ordered = space.is_ordered[column]
    if space.is_plain:
        count = int(min(space.sizes[column], _MOST_PLACES if is_ordered else np.inf))
        places = np.linspace(0, 1, count) if is_ordered else (np.arange(count) + 0.5) / count
        rows = space.from_unit(np.repeat(places[:, None], space.n, axis=1))
        if count == space.sizes[column]:
            rows[:, column] = np.arange(count)
    else:
        rows = basis.reference[basis.active[:, position]]
    rows = rows[np.unique(space.to_unit(rows)[:, column], return_index=True)[1]]
    if is_ordered and len(rows) > _MOST_PLACES:
        return rows[np.linspace(0, len(rows) - 1, _MOST_PLACES).round().astype(int)]
    return rows
