"""The next points, from all the runs so far and nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from math import floor, inf, log10

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.core.earlier import Source, have_results
from eda.sheets.runs import Runs
from eda.surrogate import DESIGN_POINTS, MOST_PENDING
from eda.surrogate.model import SurrogateModel
from eda.surrogate.opening import opening_rows
from eda.surrogate.proposing import Proposer
from problems.spaces.base import SearchSpace
from problems.spaces.named import Space
from problems.spaces.types import Row, Rows
from problems.spaces.variables import Real

#: A real keeps this many digits after the first of its range's width, so that it can be typed.
_DIGITS = 4


def next_rows(
    space: SearchSpace,
    runs: Runs,
    model: SurrogateModel | None,
    count: int,
    seed: int,
    earlier: Sequence[Source] = (),
) -> Rows:
    """Up to `count` allowed points that are in no row of the table; fewer if they run out."""
    # Each round has a stream of its own, or its random points would be the last round's.
    rng, batch = np.random.default_rng([seed, len(runs.rows)]), _Batch(space, runs, count)
    design = 0 if have_results(earlier) else DESIGN_POINTS
    if not (design or model) and count:
        with one_blas_thread():
            guided = SurrogateModel(space.coded, runs.values.shape[1], earlier)
            batch.take(
                opening_rows(guided, min(count, MOST_PENDING), runs.rows[-MOST_PENDING:], rng)
            )
    if spread := min(count, max(design - len(runs.rows), 0)) if model else count - len(batch.rows):
        batch.take(space.design(spread, rng))
    if model:
        proposer, pending = Proposer(model, rng), runs.rows[runs.pending][-MOST_PENDING:]
        with one_blas_thread():
            while len(batch.rows) < min(count, MOST_PENDING):
                row = proposer.next_row(np.vstack([pending, batch.rows]), batch.is_new)
                if row is None:
                    break
                batch.take(row[None])
        if 0 < len(batch.rows) < count:
            batch.take(space.mutate(rng.choice(batch.rows, 2 * count), rng))
    if len(batch.rows) < count:
        every = space.every_row(10 * (len(runs.rows) + count))
        batch.take(space.sample(10 * count, rng) if every is None else rng.permutation(every))
    return batch.rows


class _Batch:
    """Takes rows as they would be written, if they are allowed and new, until it is full."""

    def __init__(self, space: SearchSpace, runs: Runs, count: int) -> None:
        self._space, self._count = space, count
        self._taken = {row.tobytes() for row in runs.rows[runs.exact]}
        self.rows: Rows = np.empty((0, space.n), space.dtype)

    def is_new(self, row: Row) -> bool:
        written = _as_written(self._space, row[None])
        return written.tobytes() not in self._taken and bool(self._space.allowed(written)[0])

    def take(self, rows: Rows) -> None:
        for row in rows:
            if len(self.rows) == self._count:
                return
            if self.is_new(row):
                self.rows = np.vstack([self.rows, _as_written(self._space, row[None])])
                self._taken.add(self.rows[-1].tobytes())


def _as_written(space: SearchSpace, rows: Rows) -> Rows:
    """As the table will give them back, with reals cut to a few digits where the rules allow."""
    if not isinstance(space, Space):
        return rows.astype(space.dtype)
    points, named = space.decode(rows), zip(space.names, space.variables, strict=True)
    reals = {name: v for name, v in named if isinstance(v, Real) and v.size == inf}
    rounded = [x | {k: _rounded(x[k], v) for k, v in reals.items() if k in x} for x in points]
    short = space.encode(rounded)
    return np.where(space.allowed(short)[:, None], short, space.encode(points)) + 0


def _rounded(number: float, variable: Real) -> float:
    low, high = variable.low, variable.high
    scale = min(number, high - low) if variable.log else high - low
    short = round(number, _DIGITS - floor(log10(scale)))
    return short if low < number < high and low <= short <= high else number
