"""A few values far from all others, which hold most of the variance and which the model misses.

They may be a cliff that the search fell off and then avoided. So few points cannot say which
variables make it, whichever the model happens to blame.
"""

from __future__ import annotations

import numpy as np

from eda.explanation.models.decomposition import Model
from eda.explanation.models.evaluations import Evaluations
from eda.explanation.models.validation import shares_of_space

_MOST_WEIGHED = 1000  # of the other points, to stand for the space


def find_cliff(model: Model, seen: Evaluations, unexplained: float) -> Evaluations | None:
    """Its points. The model misses an `unexplained` share of the variance at points left out."""
    if not (is_stray := seen.is_stray).any():
        return None
    few, others = seen[is_stray], seen[~is_stray].thinned(model.basis.space, _MOST_WEIGHED)
    weights = shares_of_space(model.basis, np.vstack([few.rows, others.rows]))
    whole = np.cov(np.r_[few.values, others.values], aweights=weights, bias=True)
    rest = float(np.cov(others.values, aweights=weights[len(few) :], bias=True) / whole)
    # A model of many points may have passed over these.
    passed_over = weights[: len(few)] @ (few.values - model.predict(few.rows)[0]) ** 2 / whole
    return few if rest < min(max(unexplained, passed_over), 1 / 2) else None
