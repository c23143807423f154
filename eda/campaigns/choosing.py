"""The next points, from all the runs so far and nothing else."""

from __future__ import annotations

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.campaigns.campaign import Campaign
from eda.campaigns.rounding import as_written
from eda.core.earlier import have_results
from eda.surrogate import DESIGN_POINTS, MOST_PENDING
from eda.surrogate.model import SurrogateModel
from eda.surrogate.opening import opening_rows
from eda.surrogate.proposing import Proposer
from problems.spaces.types import Row, Rows


def next_rows(campaign: Campaign, count: int) -> Rows:
    """Up to `count` allowed points that are in no row of the table; fewer if they run out."""
    space, runs, model = campaign.space, campaign.runs, campaign.model
    rng = campaign.stream()
    batch = _Batch(campaign, count, rng)
    design = 0 if have_results(campaign.sources) else DESIGN_POINTS
    if not (design or model):
        _guess(campaign, batch, rng)
    if spread := min(count, max(design - len(runs.rows), 0)) if model else count - len(batch.rows):
        batch.take(space.design(spread, rng))
    if model:
        _steer(campaign, model, batch, rng)
        if 0 < len(batch.rows) < count:
            batch.take(space.mutate(rng.choice(batch.rows, 2 * count), rng))
    if len(batch.rows) < count:
        every = batch.within.every_row(10 * (len(runs.rows) + count))
        batch.take(
            batch.within.sample(10 * count, rng) if every is None else rng.permutation(every)
        )
    return batch.rows


def _guess(campaign: Campaign, batch: _Batch, rng: np.random.Generator) -> None:
    """By the earlier campaigns alone. The first row comes apart, since it may settle the others."""
    with one_blas_thread():
        model = SurrogateModel(
            campaign.space.coded, len(campaign.aims.objectives), campaign.sources
        )
        for wanted in (min(batch.count, 1), min(batch.count, MOST_PENDING)):
            if (count := wanted - len(batch.rows)) > 0:
                taken = np.vstack([campaign.runs.rows[-MOST_PENDING:], batch.rows])
                batch.take(opening_rows(model, count, taken, rng, batch.within))


def _steer(
    campaign: Campaign, model: SurrogateModel, batch: _Batch, rng: np.random.Generator
) -> None:
    runs, given, searched = campaign.runs, campaign.conditions.slice, None
    pending = runs.rows[runs.pending][-MOST_PENDING:]
    with one_blas_thread():
        while len(batch.rows) < min(batch.count, MOST_PENDING):
            if searched is not batch.within:
                proposer = Proposer(model, rng, given=given, within=(searched := batch.within))
            row = proposer.next_row(np.vstack([pending, batch.rows]), batch.is_new)
            if row is None:
                break
            batch.take(row[None])


class _Batch:
    """Takes rows as they would be written, if they are allowed and new, until it is full.

    Its first row settles the settings that all share. `within` has the points that it can take.
    """

    def __init__(self, campaign: Campaign, count: int, rng: np.random.Generator) -> None:
        space, runs, conditions = campaign.space, campaign.runs, campaign.conditions
        self._space, self.count, self._rng = space, count, rng
        self.within, self._shared = conditions.slice, conditions.shared
        self._taken = {row.tobytes() for row in runs.rows[runs.exact]}
        self.rows: Rows = np.empty((0, space.n), space.dtype)

    def is_new(self, row: Row) -> bool:
        written = self._written(row)
        return written.tobytes() not in self._taken and bool(self.within.holds(written)[0])

    def take(self, rows: Rows) -> None:
        for wanted in rows:
            if len(self.rows) == self.count:
                return
            for row in filter(self.is_new, self.within.near(wanted[None], self._rng)):
                self.rows = np.vstack([self.rows, self._written(row)])
                self._taken.add(self.rows[-1].tobytes())
                if len(self.rows) == 1 and len(self._shared):
                    self.within = self.within.through(self.rows[0], self._shared)

    def _written(self, row: Row) -> Rows:
        return as_written(self._space, row[None], self.within.columns)
