"""Plan a round in one call."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eda.campaigns.campaign import Campaign
from eda.campaigns.conditions import read_conditions, with_conditions
from eda.campaigns.plan import Plan
from eda.core.aims import Match, Require
from eda.runtime.earlier import EarlierLike, read_earlier
from eda.runtime.settings import checked_aims
from eda.sheets.cells import Reading, RunsLike, read_cells
from eda.sheets.runs import read_runs, variables_of
from problems.checks import whole_number
from problems.spaces.base import SearchSpace

MAX_COUNT = 1000

Names = str | Sequence[str] | None


def suggest(
    space: SearchSpace,
    runs: RunsLike = None,
    count: int = 1,
    *,
    maximize: Names = None,
    minimize: Names = None,
    require: Require | None = None,
    match: Match | None = None,
    given: Mapping[str, object] | None = None,
    same: Names = None,
    earlier: EarlierLike | None = None,
    seed: int | None = 0,
) -> pd.DataFrame:
    """The next points to try, from a table of the runs so far.

    space:    the variables.
    runs:     a DataFrame or a CSV or Excel file, with a column for each variable and result. A row
              with no result is pending. With no rows, the points are spread over the space.
    count:    how many points to give.
    maximize, minimize: the name of the result's column. Several names mean several objectives.
    require:  limits on results, by name: ">= 97", "< 0.5", "2 to 5" or (2, 5).
    match:    values for results to hit, by name. Each is one more objective.
    given:    conditions that hold for this round, by name: variables, or other columns.
    same:     variables that all of this round's points must share. Their values are chosen.
    earlier:  related campaigns that steer the choice, as in `eda.maximize`.
    seed:     the same table and seed give the same points; None draws a seed.

    Returns a DataFrame of points that are in no row of the table, unless its replicates show noise
    and one more would teach most. A warning names each row that was left out or changed.
    `plan_round` also gives expectations and a recommendation.

    >>> import eda
    >>> space = eda.Space({"base": eda.Choice(["KOH", "NaH"]), "heat": eda.Levels([60, 80])})
    >>> runs = pd.DataFrame({"base": ["koh", "KOH", "NaH"], "heat": [60, 80, 60],
    ...                      "yield": ["45%", "failed", None], "notes": ["", "tar", "running"]})
    >>> suggest(space, runs, count=1, maximize="yield")
      base  heat
    0  NaH    80
    """
    plan = plan_round(
        space,
        runs,
        count,
        maximize=maximize,
        minimize=minimize,
        require=require,
        match=match,
        given=given,
        same=same,
        earlier=earlier,
        seed=seed,
    )
    for note in plan.notes:
        warnings.warn(note, stacklevel=2)
    return plan.points


def plan_round(
    space: SearchSpace,
    runs: RunsLike = None,
    count: int = 1,
    *,
    maximize: Names = None,
    minimize: Names = None,
    require: Require | None = None,
    match: Match | None = None,
    given: Mapping[str, object] | None = None,
    same: Names = None,
    earlier: EarlierLike | None = None,
    seed: int | None = 0,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    missing: str | Sequence[str] | None = None,
) -> Plan:
    """As `suggest`, with what to expect of the points, a recommendation and the best so far.

    space, runs, count, maximize, minimize, require, match, given, same, earlier, seed: as there.
    separator, decimal, sheet, encoding, missing: of a file, as in `depnet.read_table`.

    Returns a `Plan`.

    >>> import eda
    >>> runs = [{"load": x, "cost": (x - 6) ** 2} for x in (0, 1, 2, 3, 4, 5, 7, 8, 9, 10)]
    >>> plan = plan_round(eda.Space({"load": eda.Int(0, 10)}), runs, minimize="cost")
    >>> plan.points["load"].tolist(), list(plan.expected["cost"])
    ([6], ['mean', 'low', 'high'])
    """
    count = whole_number("count", count, least=0, most=MAX_COUNT)
    if seed is None:
        seed = int(np.random.default_rng().integers(2**32))
    seed, senses = whole_number("seed", seed, least=0), _senses(maximize, minimize)
    if not (senses or match):
        raise ValueError('name the result and its direction, as in maximize="yield".')
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if not isinstance(given := {} if given is None else given, Mapping):
        raise TypeError(f'given takes conditions by name, as in {{"humidity": 85}}, not {given!r}.')
    variables, notes = list(variables_of(space)), list[str]()
    aims, reading = (
        checked_aims(space, senses, require, match),
        Reading(separator, decimal, sheet, encoding, missing=missing),
    )
    if given:
        runs = read_cells(runs, [*variables, *aims.names], reading, notes)
        space = with_conditions(space, runs, given, aims.names)
    table = read_runs(space, runs, aims.names, reading)
    conditions = read_conditions(space, given, _names(same, "same"))
    sources, more = read_earlier(earlier, space, aims.objectives, aims)
    plan = Plan(Campaign(space, aims, table, conditions, sources, seed), count)
    plan.notes = [*notes, *plan.notes, *more]
    return plan


def _senses(maximize: Names, minimize: Names) -> dict[str, str]:
    senses: dict[str, str] = {}
    for sense, given in {"max": maximize, "min": minimize}.items():
        for name in _names(given, f"{sense}imize"):
            if name in senses:
                raise ValueError(f"{name!r} is named twice among the results.")
            senses[name] = sense
    return senses


def _names(given: Names, keyword: str) -> list[str]:
    names: list[Any] = (
        [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    )
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"{keyword} takes the names of columns, not {name!r}.")
    return names
