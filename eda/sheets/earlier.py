"""Read a table of a related campaign, whose variables and results may be only partly this run's."""

from __future__ import annotations

import numpy as np

from depnet.io.tables.opening import Reading
from eda.core.aims import Aims
from eda.core.earlier import Source
from eda.core.links import no_links
from eda.sheets.cells import RunsLike, read_cells
from eda.sheets.columns import match_columns
from eda.sheets.runs import runs_in, variables_of
from problems.checks import alternatives
from problems.spaces.base import SearchSpace


def read_campaign(
    name: str, table: RunsLike, space: SearchSpace, aims: Aims, notes: list[str]
) -> Source:
    """A run that failed has gains of -inf. A limit that no run meets is passed over."""
    variables, count = list(variables_of(space)), len(aims.objectives)
    outcomes = aims.names[:count]
    sought = list(dict.fromkeys([*variables, *aims.names, *["value"] * (count == 1)]))
    cells = read_cells(table, sought, Reading(), notes)
    found, header = match_columns(list(cells.columns), sought), list(map(str, cells.columns))
    if count == 1 and outcomes[0] not in found and "value" not in (*variables, *aims.others):
        outcomes = ["value"]
    if not any(outcome in found for outcome in outcomes):
        wanted = " or ".join(map(repr, dict.fromkeys([*aims.names[:count], *outcomes])))
        others = [column for column in header if column not in variables]
        raise ValueError(
            f"no column is called {wanted}, so rename that of its results."
            + alternatives(outcomes[0], others)
        )
    if len(lacking := [each for each in variables if each not in found]) == len(variables):
        raise ValueError(f"no column is a variable of the space.{alternatives(lacking[0], header)}")
    runs = runs_in(space, cells, [*outcomes, *aims.others], [], is_related=True)
    if lacking := lacking + [outcome for outcome in outcomes if outcome not in found]:
        shown = ", ".join(map(repr, lacking[:5])) + ", ..." * (len(lacking) > 5)
        notes.append(f"It has no column {shown}, so it says nothing of that.")
    notes += runs.notes
    is_outside = aims.excess(runs.values, if_unknown=0.0) > 0
    is_outside &= (~is_outside & ~runs.failed & ~runs.pending).any()
    is_outside |= runs.infeasible
    gains = np.where(runs.failed[:, None], -np.inf, aims.gains(runs.values))
    used = ~runs.pending
    rows, infeasible = runs.rows[used], np.flatnonzero(is_outside[used])
    return Source(
        name, rows, runs.known[used], runs.exact[used], gains[used], no_links(), infeasible
    )
