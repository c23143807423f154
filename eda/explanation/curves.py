"""How the objective goes with one variable, and where the model would move the best point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eda.explanation.models.variance import Z90, FittedObjective
from eda.explanation.parts import Parts
from problems.spaces.types import Row, Value

_MOST_PLACES, _MOST_CHOICES = 25, 60
_MOST_CHANGES, _NEIGHBOURS, _CELLS = 12, 150, 200_000
#: In standard deviations of the values. A smaller gain is not worth leaving a tried point for.
_LEAST_GAIN = 0.05


class Curve(NamedTuple):
    """In standardised units. The 90% band is of the shape: it leaves out the doubt in the level."""

    levels: list[Value]
    is_ordered: bool
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def curve(model: FittedObjective, parts: Parts, part: int) -> Curve | None:
    """None for a whole subset or ordering, and for a variable that the model leaves out."""
    basis, space, column = model.basis, parts.space, parts.columns(part).start
    position = int(np.searchsorted(basis.columns, column))
    if parts.kind(part) == "group" or column not in basis.columns[position : position + 1]:
        return None
    is_ordered = bool(space.is_ordered[column])
    if space.is_plain:
        count = int(min(space.sizes[column], _MOST_PLACES if is_ordered else np.inf))
        places = np.linspace(0, 1, count) if is_ordered else (np.arange(count) + 0.5) / count
        rows = space.from_unit(np.repeat(places[:, None], space.n, axis=1))
        if count == space.sizes[column]:
            rows[:, column] = np.arange(count)
    else:
        rows = basis.reference[basis.active[:, position]]
    if not len(rows):
        return None
    rows = rows[np.unique(space.to_unit(rows)[:, column], return_index=True)[1]]
    if is_ordered and len(rows) > _MOST_PLACES:
        rows = rows[np.linspace(0, len(rows) - 1, _MOST_PLACES).round().astype(int)]
    features = basis.column_features(rows, position)
    coefficients, covariance = model.main_effect(position)
    mean = coefficients[0] + features @ coefficients[1:]
    reach = Z90 * np.sqrt(np.sum((features @ covariance[1:, 1:]) * features, axis=1).clip(0))
    ranking = np.argsort(mean)
    kept = np.unique(np.r_[ranking[: _MOST_CHOICES // 2], ranking[-_MOST_CHOICES // 2 :]])
    levels = [parts.values(row, [part])[0] for row in rows[kept]]
    return Curve(levels, is_ordered, mean[kept], (mean - reach)[kept], (mean + reach)[kept])


def improved(model: FittedObjective, row: Row, sign: float) -> Row:
    """`row`, after single changes that each gain more than the doubt in the new point's mean."""
    space, rng = model.basis.space, np.random.default_rng(0)
    for _ in range(_MOST_CHANGES):
        near = space.neighbours(row, rng, max(1, min(_NEIGHBOURS, _CELLS // space.n)))
        mean, low, high = model.predict(np.vstack([row, near]))
        variance = ((high - low) / (2 * Z90 * model.widening)) ** 2 - model.residual
        gains = sign * (mean - mean[0]) - np.sqrt(variance.clip(0))
        if gains.max() < _LEAST_GAIN:
            break
        row = near[gains.argmax() - 1]
    return row
