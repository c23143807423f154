"""The next round of a campaign, and what is known going into it."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import cached_property
from math import isfinite

import numpy as np
import pandas as pd

from eda.campaigns.choosing import next_rows
from eda.campaigns.expecting import expectations, fitted_model, replicates
from eda.campaigns.leaders import Leader, leaders, records
from eda.core.earlier import Source
from eda.explanation import Explanation
from eda.runtime.earlier import EarlierLike, read_earlier
from eda.runtime.reviewing import signs_of
from eda.runtime.settings import checked_objectives
from eda.sheets.cells import Reading, RunsLike
from eda.sheets.new_rows import sheet_of
from eda.sheets.runs import Runs, about_rows, read_runs
from eda.surrogate.crediting import as_records, credits
from eda.surrogate.model import SurrogateModel
from problems.checks import whole_number
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

MAX_COUNT = 1000

Names = str | Sequence[str] | None


class Plan:
    """The next points, what to expect of them, and the best so far. `plan_round` makes one.

    space, objectives: the variables, and the sense of each result by its name.
    runs:   the table as it was read. `counts` has its rows that are done, failed, pending and
            left out, and `notes` says which rows were taken to mean what.
    rows:   the next points as the space codes them. `points` has them as a DataFrame.
    model:  the model of the runs that chose them; by default one is fitted.
    sources: the earlier campaigns, as they were read.

    >>> import eda
    >>> runs = [{"heat": 60, "yield": 40}, {"heat": 60, "yield": 44}, {"heat": 80}]
    >>> plan = plan_round(eda.Space({"heat": eda.Levels([60, 80, 110])}), runs, maximize="yield")
    >>> plan.points["heat"].tolist(), plan.counts["pending"], plan.best[0].values
    ([110], 1, {'yield': 42.0})
    """

    def __init__(
        self,
        space: SearchSpace,
        objectives: dict[str, str],
        runs: Runs,
        rows: Rows,
        model: SurrogateModel | None = None,
        sources: Sequence[Source] = (),
    ) -> None:
        self._signs = np.array(signs_of(objectives))
        self._model, self.sources = (
            model or fitted_model(space, runs, self._signs, sources),
            sources,
        )
        self.space, self.objectives, self.runs, self.rows = space, objectives, runs, rows
        self.points = space.frame(rows)
        forbidden = runs.table.index[runs.places[runs.exact & ~space.allowed(runs.rows)]]
        self.notes = runs.notes + about_rows(
            forbidden, "not allowed in the space, but learned from"
        )
        tried = int(runs.table[list(self.points.columns)].notna().any(axis=1).sum())
        self.counts = {
            "done": int((~runs.failed & ~runs.pending).sum()),
            "failed": int(runs.failed.sum()),
            "pending": int(runs.pending.sum()),
            "left_out": tried - len(runs.rows),
        }

    @cached_property
    def best(self) -> list[Leader]:
        """The best setting so far or, with several objectives, the front. Each has its `settings`,
        the mean `values` and `standard_errors` of its replicates, and their `rows` in the table."""
        return leaders(self.space, self.runs, list(self.objectives), self._signs)

    @cached_property
    def explanations(self) -> dict[str, Explanation]:
        """What the runs say of each objective."""
        runs, explanations = self.runs, {}
        for values, (name, sense) in zip(runs.values.T, self.objectives.items(), strict=True):
            told = runs.failed | ~np.isnan(values)
            explanations[name] = Explanation(
                self.space, runs.rows[told], values[told], name=name, sense=sense
            )
        return explanations

    @cached_property
    def expected(self) -> dict[str, pd.DataFrame]:
        """For each objective, each point's `mean`, `low` and `high`: a 90% interval for one run.

        They are NaN while there are too few results. `attrs["verdict"]` says how far to trust them.
        """
        return {
            name: expectations(self._model, j, self._signs[j], self.rows)
            for j, name in enumerate(self.objectives)
        }

    @cached_property
    def replicates(self) -> list[list[int]]:
        """Groups of points, by their places from 0, that differ by less than noise could hide.

        Points are kept further apart than that, unless only clearly worse ones are left.
        """
        return replicates(self._model, self.rows)

    @cached_property
    def earlier(self) -> pd.DataFrame:
        """How far the runs bear out each earlier campaign, as in `Result.earlier`."""
        return credits(self.sources, self._model, list(self.objectives))

    def sheet(self) -> pd.DataFrame:
        """Returns the points as rows for the table of runs: in its columns, with blank results."""
        return sheet_of(self.space, self.runs, self.rows)

    def to_dict(self) -> dict[str, object]:
        """Returns all this for JSON. A number that is not known is None."""
        expected = [
            {name: _known(table.loc[i].to_dict()) for name, table in self.expected.items()}
            for i in range(len(self.rows))
        ]
        best = [
            each._asdict() | {"standard_errors": _known(each.standard_errors)} for each in self.best
        ]
        return {
            "objectives": self.objectives,
            "suggestions": records(self.space, self.rows),
            "expected": expected,
            "verdicts": {name: table.attrs["verdict"] for name, table in self.expected.items()},
            "replicates": self.replicates,
            "best": best,
            "earlier": as_records(self.earlier),
            "counts": self.counts,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Plan: {len(self.rows):,} points after {len(self.runs.rows):,} runs>"


def suggest(
    space: SearchSpace,
    runs: RunsLike = None,
    count: int = 1,
    *,
    maximize: Names = None,
    minimize: Names = None,
    earlier: EarlierLike | None = None,
    seed: int | None = 0,
) -> pd.DataFrame:
    """The next points to try, from a table of the runs so far.

    space:    the variables.
    runs:     a DataFrame or a CSV or Excel file, with a column for each variable and result. A row
              with no result is pending. With no rows, the points are spread over the space.
    count:    how many points to give.
    maximize, minimize: the name of the result's column. Several names mean several objectives.
    earlier:  related campaigns that steer the choice, as in `eda.maximize`.
    seed:     the same table and seed give the same points; None draws a seed.

    Returns a DataFrame of points that are in no row of the table. A warning names each row that
    was left out or changed. `plan_round` also gives expectations and the best so far.

    >>> import eda
    >>> space = eda.Space({"base": eda.Choice(["KOH", "NaH"]), "heat": eda.Levels([60, 80])})
    >>> runs = pd.DataFrame({"base": ["koh", "KOH", "NaH"], "heat": [60, 80, 60],
    ...                      "yield": ["45%", "failed", None], "notes": ["", "tar", "running"]})
    >>> suggest(space, runs, count=1, maximize="yield")
      base  heat
    0  NaH    80
    """
    plan = plan_round(
        space, runs, count, maximize=maximize, minimize=minimize, earlier=earlier, seed=seed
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
    earlier: EarlierLike | None = None,
    seed: int | None = 0,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
) -> Plan:
    """As `suggest`, with what to expect of the points and the best so far.

    space, runs, count, maximize, minimize, earlier, seed: as in `suggest`.
    separator, decimal, sheet, encoding: of a file, as in `depnet.read_table`.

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
    seed, objectives = whole_number("seed", seed, least=0), _objectives(maximize, minimize)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    table = read_runs(space, runs, list(objectives), Reading(separator, decimal, sheet, encoding))
    signs = np.array(signs_of(checked_objectives(objectives, space)))
    sources, notes = read_earlier(earlier, space, objectives)
    model = fitted_model(space, table, signs, sources)
    rows = next_rows(space, table, model, count, seed, sources)
    plan = Plan(space, objectives, table, rows, model, sources)
    plan.notes += notes
    if (found := len(plan.rows)) < count:
        plan.notes.append(
            f"Only {found:,} of the space's points could be found that the table lacks."
            if found
            else "The table holds every point of the space that could be found."
        )
    return plan


def _objectives(maximize: Names, minimize: Names) -> dict[str, str]:
    objectives: dict[str, str] = {}
    for sense, given in {"max": maximize, "min": minimize}.items():
        names = () if given is None else given if isinstance(given, list | tuple) else [given]
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f"{sense}imize takes the names of result columns, not {name!r}.")
            if name in objectives:
                raise ValueError(f"{name!r} is named twice among the results.")
            objectives[name] = sense
    if not objectives:
        raise ValueError('name the result and its direction, as in maximize="yield".')
    return objectives


def _known(numbers: dict[str, float]) -> dict[str, float | None]:
    return {name: number if isfinite(number) else None for name, number in numbers.items()}
