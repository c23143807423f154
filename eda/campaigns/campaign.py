"""All that a round is planned from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from depnet.gaussian import one_blas_thread
from eda.campaigns.conditions import Conditions
from eda.core.aims import Aims
from eda.core.earlier import Source
from eda.core.population import Population
from eda.sheets.runs import Runs
from eda.surrogate.beliefs import Belief
from eda.surrogate.model import SurrogateModel
from problems.spaces.base import SearchSpace
from problems.spaces.moves import keys

#: Replicates show the noise, so up to this many are kept apart. More are averaged in groups.
_MOST_APART = 4
#: Equal replicates show that there is no noise, if there are this many: one may be a row pasted
#: twice. Under limits one is asked for, and counts if results have more than so few digits.
_FEW_DIGITS, _MANY_TIES = 4, 4


@dataclass(frozen=True)
class Campaign:
    """`runs.values` has a column for each of `aims.names`. `sources` are the earlier campaigns."""

    space: SearchSpace
    aims: Aims
    runs: Runs
    conditions: Conditions
    sources: Sequence[Source]
    seed: int

    def stream(self, *purpose: int) -> np.random.Generator:
        """Each round has its own, or its random points would be the last round's."""
        return np.random.default_rng([self.seed, len(self.runs.rows), *purpose])

    @cached_property
    def settings(self) -> np.ndarray:
        """For each run, the place of the first with its settings."""
        firsts, which = np.unique(keys(self.runs.rows), return_index=True, return_inverse=True)[1:]
        return firsts[which]

    @cached_property
    def counts(self) -> np.ndarray:
        """For each outcome, at how many different settings it was measured."""
        return np.array([len(set(self.settings[has])) for has in ~np.isnan(self.runs.values.T)])

    @cached_property
    def is_eligible(self) -> np.ndarray:
        """For each run, whether today's space allows it and it was within the limits."""
        runs = self.runs
        return runs.exact & self.space.allowed(runs.rows) & (self.aims.excess(runs.values) == 0)

    @cached_property
    def noise(self) -> np.ndarray:
        """For each outcome, the pooled standard deviation of replicates; NaN if there are none."""
        exact = self.runs.exact
        values = pd.DataFrame(self.runs.values[exact])
        # From the first value, so that equal replicates give exactly 0.
        first = values.groupby(self.settings[exact]).transform("first")
        replicates = (values - first).groupby(self.settings[exact])
        freedom = (replicates.count() - 1).clip(lower=0)
        return np.sqrt((replicates.var() * freedom).sum() / freedom.sum()).to_numpy(dtype=float)

    @cached_property
    def model(self) -> SurrogateModel | None:
        """None until two settings have been run. A failure counts only if its replicates fail."""
        runs, aims, settings = self.runs, self.aims, self.settings
        used = ~runs.pending & ~(
            runs.failed & np.isin(settings, settings[~runs.failed & ~runs.pending])
        )
        if len(set(settings[used])) < 2:
            return None
        noisy = bool((self.noise > 0).any()) or None
        values = pd.DataFrame(runs.values[used])
        turns = values.groupby(settings[used]).cumcount() % (_MOST_APART if noisy else 1)
        groups = values.groupby([settings[used], turns * ~runs.failed[used]])
        repeats, means = groups.count().max(axis=1), groups.mean().to_numpy()
        places, has_failed = repeats.index.get_level_values(0), repeats.to_numpy() == 0
        gains = np.where(has_failed[:, None], -np.inf, aims.gains(means))
        overall = values.groupby(settings[used]).mean().loc[places].to_numpy()
        points = Population(
            runs.rows[places],
            gains[:, 0],
            np.where(has_failed, np.inf, aims.excess(overall, if_unknown=0.0)),
            gains if gains.shape[1] > 1 else None,
            np.column_stack([means, np.zeros(len(means))]),
        )
        with one_blas_thread():
            model = SurrogateModel(self.space.coded, gains.shape[1], self.sources, aims)
            model.update(points, np.maximum(repeats.to_numpy(), 1), noisy=noisy)
            model.simplify()
        return model

    @cached_property
    def beliefs(self) -> list[Belief]:
        """Of each outcome, all of which must have been measured."""
        assert self.model
        beliefs, ties = [], (~np.isnan(self.runs.values)).sum(axis=0) - self.counts
        for j, outcome in enumerate(self.model.outcomes):
            values = self.runs.values[~np.isnan(self.runs.values[:, j]), j]
            is_fine = any(float(f"{value:.{_FEW_DIGITS}g}") != value for value in values)
            is_shown = (is_fine and bool(self.aims.limits)) or ties[j] >= _MANY_TIES
            with one_blas_thread():
                beliefs.append(Belief(outcome, self.noise[j] == 0 and is_shown, self.stream(4, j)))
        return beliefs
