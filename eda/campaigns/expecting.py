"""The model of a table of runs, which chooses the next points and says what to expect of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from depnet.gaussian import one_blas_thread
from eda.core.earlier import Source
from eda.core.population import Population
from eda.sheets.runs import Runs
from eda.surrogate import DESIGN_POINTS, batches
from eda.surrogate.model import SurrogateModel
from problems.spaces.base import SearchSpace
from problems.spaces.moves import keys
from problems.spaces.types import Rows


def fitted_model(
    space: SearchSpace, runs: Runs, signs: np.ndarray, earlier: Sequence[Source] = ()
) -> SurrogateModel | None:
    """None until two settings have been run. Replicates are averaged, without those that failed."""
    ended = ~runs.pending
    rows = runs.rows[ended]
    firsts, setting = np.unique(keys(rows), return_index=True, return_inverse=True)[1:]
    if len(firsts) < 2:
        return None
    replicates = pd.DataFrame(runs.values[ended] * signs).groupby(firsts[setting])
    repeats = replicates.count().max(axis=1).to_numpy()
    means = np.where(repeats[:, None] > 0, replicates.mean(), -np.inf)
    violations, several = np.where(repeats > 0, 0.0, np.inf), means if len(signs) > 1 else None
    points = Population(rows[np.sort(firsts)], means[:, 0], violations, several)
    noisy = bool((replicates.nunique() > 1).any(axis=None)) or None
    with one_blas_thread():
        model = SurrogateModel(space.coded, len(signs), earlier)
        model.update(points, np.maximum(repeats, 1), noisy=noisy)
        model.simplify()
    return model


def expectations(model: SurrogateModel | None, j: int, sign: float, rows: Rows) -> pd.DataFrame:
    """Of objective `j`, as `Plan.expected` has them."""
    table = pd.DataFrame(np.nan, range(len(rows)), ["mean", "low", "high"])
    count = int(model.is_measured[:, j].sum()) if model else 0
    basis = f"{count:,} different run{'s' * (count != 1)}"
    if not model or count < DESIGN_POINTS:
        verdict = f"Too little data to tell: {basis}, and it takes {DESIGN_POINTS}."
    elif not (outcome := model.objectives[j]).warp.targets.any():
        verdict = f"The result is the same in all {basis}, so nothing can be said of others."
    else:
        if len(rows):
            found = sign * outcome.predict(model.encoder(rows)) + 0.0
            table[:] = found if sign > 0 else found[:, [0, 2, 1]]
        verdict = (
            f"A model of {basis} predicts {min(outcome.skill, 0.99):.0%} of the variance of runs "
            "left out."
            if outcome.doubt < 1
            else f"Too little data to tell: a model of {basis} predicts little of runs left out."
        )
    table.attrs = {"verdict": verdict}
    return table


def replicates(model: SurrogateModel | None, rows: Rows) -> list[list[int]]:
    """Groups of rows that the noise in every objective would keep from being told apart."""
    if not model or len(rows) < 2 or model.is_measured.sum(axis=0).min() < DESIGN_POINTS:
        return []
    return batches.replicates(model, model.encoder(rows))
