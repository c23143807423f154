"""The front of a table of runs, as a page draws it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eda.campaigns.plan import Plan
from eda.reports.cards import front_card
from eda.sheets.runs import about_rows


def plan_front(plan: Plan) -> dict[str, object] | None:
    """What `frontCard` draws, of the runs that could be on it. None for a single objective."""
    runs, aims = plan.runs, plan.aims
    if len(aims.objectives) == 1 or not plan.best:
        return None
    done = np.flatnonzero(~runs.failed & ~runs.pending)
    labels, rows = runs.table.index[runs.places[done]], runs.rows[done]
    is_exact, settings = runs.exact[done], plan.campaign.settings[done]
    replicates = pd.DataFrame(runs.values[done]).groupby([settings, is_exact])
    means = replicates.transform("mean").to_numpy()
    counts = is_exact & plan.space.allowed(rows) & (aims.excess(means) == 0)
    counts &= ~np.isnan(means).any(axis=1)
    leaders = rows[labels.get_indexer(pd.Index([leader.rows[0] for leader in plan.best]))]
    drawn = rows[counts], aims.gains(means[counts]), labels[counts]
    left_out = "not drawn, for lack of a result, or as outside the limits or the space"
    remarks = about_rows(labels[~counts], left_out)
    return front_card(plan.space, aims.objectives, leaders, *drawn, noun="Row", remarks=remarks)
