"""A few values far from all others, which hold most of the variance and which the model misses.

They may be a cliff that the search fell off and then avoided. So few points cannot say which
variables make it, whichever the model happens to blame.
"""

from __future__ import annotations

import numpy as np

from eda.explanation.models.decomposition import Model
from eda.explanation.models.evaluations import Evaluations
from eda.explanation.models.validation import shares_of_space

_FEW = 3
_MOST_WEIGHED = 1000  # of the other points, to stand for the space


def find_cliff(model: Model, seen: Evaluations, unexplained: float) -> Evaluations | None:
    """Its points. The model misses an `unexplained` share of the variance at points left out."""
    if len(seen) <= 4 * _FEW:
        return None
    gaps = np.abs(seen.values - np.median(seen.values))
    ranking = np.argsort(-gaps, kind="stable")
    # They end at the widest break, and lie over twice as far out as any other.
    count = 1 + int(np.argmax(-np.diff(gaps[ranking[: _FEW + 1]])))
    few, others = seen[ranking[:count]], seen[np.sort(ranking[count:])]
    if gaps[ranking[count - 1]] <= 2 * gaps[ranking[count]]:
        return None
    others = others.thinned(model.basis.space, _MOST_WEIGHED)
    weights = shares_of_space(model.basis, np.vstack([few.rows, others.rows]))
    whole = np.cov(np.r_[few.values, others.values], aweights=weights, bias=True)
    rest = float(np.cov(others.values, aweights=weights[count:], bias=True) / whole)
    # A model of many points may have passed over these, and cross-validation too.
    passed_over = weights[:count] @ (few.values - model.predict(few.rows)[0]) ** 2 / whole
    return few if rest < min(max(unexplained, passed_over), 1 / 2) else None
