"""What to set each variable to: the best point, with the changes that the model is sure of."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.explanation.findings import Findings, View
from eda.explanation.parts import shown
from problems.spaces.types import Row

_MOST_CHANGES, _NEIGHBOURS, _CELLS = 12, 150, 200_000
#: In standard deviations of the values. A smaller gain is not worth leaving a tried point for.
_LEAST_GAIN = 0.05


class Advice(NamedTuple):
    """The `best` point so far and the one `advised`, both None if there is none."""

    best: Row | None
    advised: Row | None
    sense: str | None
    #: Whether the advice comes from elsewhere, so that this model need not think it better.
    is_given: bool

    def texts(self, view: View, chosen: list[int]) -> list[str]:
        """For each chosen part, what to set it to; nothing unless it has a clear effect."""
        parts, is_clear = view.parts, view.effects.is_clear
        if self.best is None or self.advised is None:
            return [""] * len(chosen)
        texts, values = [], (parts.values(row, chosen) for row in (self.advised, self.best))
        for part, value, tried in zip(chosen, *values, strict=True):
            if value is None:
                text = "not used in the best setting"
            elif parts.kind(part) == "subset":
                text = "take it" if value else "leave it out"
            elif parts.kind(part) == "permutation":
                text = f"put it at index {value}"
            else:
                text = f"{'set it to' if self.sense else 'highest at'} {shown(value)}"
            if shown(value) != shown(tried):
                text += (
                    f" ({shown(tried)} in the best run)"
                    if self.is_given
                    else " (predicted to beat the best so far)"
                )
            texts.append(text if is_clear[part] else "")
        return texts


def improved(found: Findings, row: Row, sign: float) -> Row:
    """`row`, after changes of clear effects that each gain more than their standard error."""
    space, rng, (parts, effects, _) = found.space, np.random.default_rng(0), found.view()
    is_fixed = ~effects.is_clear[parts.of_column]
    if not found.model or is_fixed.all():
        return row
    for _ in range(_MOST_CHANGES):
        near = space.neighbours(row, rng, max(1, min(_NEIGHBOURS, _CELLS // space.n)))
        rows = np.vstack([row, near[((near != row) & ~is_fixed).any(axis=1)]])
        with one_blas_thread():
            mean, variance = found.model.predict(rows)
        gains = sign * (mean - mean[0]) - np.sqrt(variance)
        if gains.max() < _LEAST_GAIN:
            break
        row = rows[gains.argmax()]
    return row
