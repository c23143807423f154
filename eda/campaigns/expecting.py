"""What the model that chose the next points expects of them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eda.campaigns.campaign import Campaign
from eda.surrogate import DESIGN_POINTS, batches
from problems.spaces.types import Rows


def expectations(campaign: Campaign, j: int, rows: Rows) -> pd.DataFrame:
    """Of outcome `j`, as `Plan.expected` has them."""
    table = pd.DataFrame(np.nan, range(len(rows)), ["mean", "low", "high"])
    model, count, sign = campaign.model, campaign.counts[j], campaign.aims.signs[j]
    basis = f"{count:,} different run{'s' * int(count != 1)}"
    if not model or count < DESIGN_POINTS:
        verdict = f"Too little data to tell: {basis}, and it takes {DESIGN_POINTS}."
    elif not (outcome := model.outcomes[j]).warp.targets.any():
        verdict = f"The result is the same in all {basis}, so nothing can be said of others."
    else:
        if len(rows):
            found = sign * outcome.predict(model.encoder(rows)) + 0.0
            table[:] = found if sign > 0 else found[:, [0, 2, 1]]
        errors = outcome.errors_left_out()
        verdict = (
            f"Predicted from the other runs, a run is typically off by {np.median(errors):.2g}."
            if outcome.doubt < 1
            else f"Too little data to tell: {basis} do not yet show what it depends on."
        )
    table.attrs = {"verdict": verdict}
    return table


def replicates(campaign: Campaign, rows: Rows) -> list[list[int]]:
    """Groups of rows that the noise in every outcome would keep from being told apart."""
    if not (model := campaign.model) or len(rows) < 2 or campaign.counts.min() < DESIGN_POINTS:
        return []
    return batches.replicates(model, model.encoder(rows))
