"""All that a round is planned from."""

from __future__ import annotations

import re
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
from eda.core.statistics import Replicates
from eda.sheets.columns import match_columns
from eda.sheets.runs import Runs
from eda.surrogate.beliefs import Belief
from eda.surrogate.model import SurrogateModel
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

#: Replicates show the noise, so up to this many are kept apart. More are averaged in groups.
_MOST_APART = 4
#: Equal replicates show that there is no noise, if there are this many: one may be a row pasted
#: twice. Under limits one is asked for, and counts if results have more than so few digits.
_FEW_DIGITS, _MANY_TIES = 4, 4
#: Other percentages, such as a gain, may well pass 100.
_SHARES = re.compile("yield|purity|conver|selectiv|recover|efficien|viab|accura", re.IGNORECASE)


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
    def tried(self) -> Replicates:
        """The results by setting. A run that is only near its setting is no replicate of it."""
        return Replicates(
            self.runs.rows, np.where(self.runs.exact[:, None], self.runs.values, np.nan)
        )

    @cached_property
    def settings(self) -> np.ndarray:
        """For each run, the place of the first with its settings."""
        return self.tried.first[self.tried.which]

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
    def may_lead(self) -> np.ndarray:
        """For each setting that was `tried`, whether it is allowed, and its means are in limits."""
        means, rows = self.tried.means, self.runs.rows[self.tried.first]
        return (
            self.space.allowed(rows) & ~np.isnan(means).any(axis=1) & (self.aims.excess(means) == 0)
        )

    @cached_property
    def model(self) -> SurrogateModel | None:
        """None until two settings have been run. A failure counts only if its replicates fail."""
        runs, aims, settings = self.runs, self.aims, self.settings
        used = ~runs.pending & ~(
            runs.failed & np.isin(settings, settings[~runs.failed & ~runs.pending])
        )
        if len(set(settings[used])) < 2:
            return None
        noisy = bool((self.tried.noise > 0).any()) or None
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
    def beliefs(self) -> dict[int, Belief]:
        """By its place, of each outcome that has been measured."""
        assert self.model
        beliefs, tried = {}, self.tried
        for j in np.flatnonzero(self.model.is_measured.any(axis=0)).tolist():
            values = self.runs.values[~np.isnan(self.runs.values[:, j]), j]
            is_fine = any(float(f"{value:.{_FEW_DIGITS}g}") != value for value in values)
            is_shown = (is_fine and bool(self.aims.limits)) or tried.freedom[j] >= _MANY_TIES
            with one_blas_thread():
                is_exact = tried.noise[j] == 0 and is_shown
                beliefs[j] = Belief(
                    self.model.outcomes[j], is_exact, self.stream(4, j), self._largest(j)
                )
        return beliefs

    def _largest(self, j: int) -> float:
        """100 for a share of a whole in per cent, unless a run has passed that."""
        name, cells = self.aims.names[j], self.runs.cells
        heading = str(cells.columns[match_columns(list(cells.columns), self.runs.names)[name][0]])
        is_share = _SHARES.search(heading) and "%" in "".join(
            map(str, [heading, *self.runs.table[name]])
        )
        return 100 if is_share and np.nanmax(np.abs(self.runs.values[:, j])) <= 100 else np.inf

    def expected(self, j: int, rows: Rows, *, of_one_run: bool = False) -> np.ndarray:
        """Of outcome `j` at each row: the mean, and the ends of an interval, as `Belief.values`."""
        assert self.model
        found = self.beliefs[j].values(self.model.encoder(rows), of_one_run=of_one_run)
        return (found if self.aims.signs[j] > 0 else -found[:, [0, 2, 1]]) + 0.0
