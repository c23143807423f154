"""What is known before a run: related campaigns, in the codes of the run's own space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from eda.core.links import distinct_links
from problems.spaces.types import Mask, Rows


@dataclass(frozen=True, eq=False)
class Source:
    """One earlier campaign, or a graph, which has links and no rows. It is never a result.

    rows:     its points, which need not be allowed.
    is_known: like `rows`; False for a variable that it lacked, or a choice that this space lacks.
    is_exact: for each row; False if it lay outside this space, and was moved to the nearest point.
    gains:    of shape (points, objectives), on its own scale. Higher is better; NaN is unmeasured.
    links:    pairs of columns that interacted, of shape (links, 2), the strongest first.
    infeasible: the places of the rows that were measured, but missed a limit.
    """

    name: str
    rows: Rows
    is_known: Mask
    is_exact: Mask
    gains: np.ndarray
    links: np.ndarray
    infeasible: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    @cached_property
    def penalised(self) -> Source:
        """With infeasible rows as the worst, to choose by while no limit has a model."""
        gains = self.gains.copy()
        gains[self.infeasible] = np.fmin.reduce(gains, axis=0, initial=np.nan)
        source = replace(self, gains=gains)
        return source if len(self.infeasible) and all(source.informs == self.informs) else self

    @property
    def informs(self) -> Mask:
        """For each objective, whether it has different values to learn from."""
        return np.array([len(np.unique(own[~np.isnan(own)])) > 1 for own in self.gains.T])


def have_results(sources: Sequence[Source]) -> bool:
    return any(source.informs.any() for source in sources)


def all_links(sources: Sequence[Source]) -> np.ndarray:
    """Each pair once, with the strongest of every source first."""
    ranked = [(i, a, b) for each in sources for i, (a, b) in enumerate(each.links.tolist())]
    return distinct_links((a, b) for _, a, b in sorted(ranked, key=lambda link: link[0]))
