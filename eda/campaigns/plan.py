"""The next round of a campaign, and what is known going into it."""

from __future__ import annotations

from functools import cached_property
from math import isfinite

import numpy as np
import pandas as pd

from depnet.data.labels import counted
from eda.campaigns import recommending
from eda.campaigns.campaign import Campaign
from eda.campaigns.choosing import next_rows
from eda.campaigns.leaders import Leader, leaders, records
from eda.campaigns.recommending import Gain, Recommendation
from eda.explanation import Explanation
from eda.sheets.new_rows import sheet_of
from eda.sheets.runs import about_rows
from eda.surrogate import DESIGN_POINTS, batches
from eda.surrogate.crediting import as_records, credits
from eda.surrogate.recommending import Choice
from problems.spaces.moves import keys


class Plan:
    """The next points, what to expect of them, and what to settle for. `plan_round` makes one.

    campaign: the `space`, the `aims`, and the `runs` as they were read.
    count:    how many points to choose.

    `points` has them as a DataFrame, and `rows` as the space codes them. `objectives` has "max",
    "min" or "match" for each by its name. `counts` has the table's rows that are done, failed,
    pending and left out, and `notes` says which rows were taken to mean what.

    >>> import eda
    >>> runs = [{"heat": 60, "yield": 40}, {"heat": 60, "yield": 44}, {"heat": 80}]
    >>> space = eda.Space({"heat": eda.Levels([60, 80, 110])})
    >>> plan = eda.plan_round(space, runs, maximize="yield")
    >>> plan.points["heat"].tolist(), plan.counts["pending"], plan.best[0].values
    ([110], 1, {'yield': 42.0})
    """

    def __init__(self, campaign: Campaign, count: int) -> None:
        self.campaign, space, aims, runs = campaign, campaign.space, campaign.aims, campaign.runs
        self.space, self.aims, self.runs = space, aims, runs
        self.objectives = aims.senses | dict.fromkeys(aims.matches, "match")
        self.rows = next_rows(campaign, count)
        # Without replicates that differ, a rough landscape would pass for noise.
        if count and len(self.objectives) == 1 and campaign.tried.noise[0] > 0 and self._choice:
            self.rows = recommending.with_replicates(campaign, self._choice, self.rows, count)
        elif aims.limits and campaign.counts.min() >= 2 * DESIGN_POINTS:
            self.rows = recommending.with_check_of_noise(campaign, self.rows)
        self.points = space.frame(self.rows)
        forbidden = runs.table.index[runs.places[runs.exact & ~space.allowed(runs.rows)]]
        self.notes = runs.notes + about_rows(
            forbidden, "not allowed in the space, but learned from"
        )
        if (found := len(self.rows)) < count:
            held = " at these conditions" * bool(
                campaign.conditions.given or campaign.conditions.same
            )
            self.notes.append(
                f"Only {found:,} of the space's points could be found{held} that the table lacks."
                if found
                else f"The table holds every point of the space that could be found{held}."
            )
        tried = int(runs.table[list(self.points.columns)].notna().any(axis=1).sum())
        self.counts = {
            "done": int((~runs.failed & ~runs.pending).sum()),
            "failed": int(runs.failed.sum()),
            "pending": int(runs.pending.sum()),
            "left_out": tried - len(runs.rows),
        }

    @cached_property
    def recommended(self) -> Recommendation | None:
        """The recipe to settle for now, run or not: its `settings`, the `values` that the model
        expects of it with their 90% `intervals`, its `chance` of meeting the limits, and the `rows`
        that ran it. None while there are too few results, or if nothing is likely to meet the
        limits. With several objectives it is a balanced one."""
        choice = self._choice
        if not choice or (self.aims.limits and choice.chance < 0.5):
            return None
        return recommending.recommendation(self.campaign, choice)

    @cached_property
    def gain(self) -> Gain | None:
        """How much better than `recommended` the objective may get: what these points are likely
        to add, as `next_round`, and a bound on all that is left, as `at_most`. None without a
        recommendation, or with several objectives."""
        if len(self.objectives) > 1 or not (self.recommended and self._choice):
            return None
        return recommending.gain(self.campaign, self._choice, self.rows)

    @cached_property
    def best(self) -> list[Leader]:
        """The best setting that was run or, with several objectives, the front, among those that
        are allowed and within the limits. Each has its `settings`, the mean `values` and
        `standard_errors` of its replicates, and their `rows` in the table."""
        return leaders(self.campaign)

    @cached_property
    def explanations(self) -> dict[str, Explanation]:
        """What the runs say of each outcome. The advice for a lone objective is `recommended`."""
        runs, explanations = self.runs, {}
        for values, name in zip(runs.values.T, self.aims.names, strict=True):
            told, sense = runs.failed | ~np.isnan(values), self.aims.senses.get(name)
            best = advised = None
            if sense and len(self.objectives) == 1 and self.recommended and self._choice:
                advised = self._choice.rows[0]
                places = runs.table.index[runs.places].isin(self.best[0].rows if self.best else [])
                best = next(iter(runs.rows[places]), advised)
            # Otherwise it says where the outcome is highest, whatever the limits on others.
            is_advised = advised is not None or self.aims.is_plain
            explanations[name] = Explanation(
                self.space,
                runs.rows[told],
                values[told],
                name=name,
                sense=sense if is_advised else None,
                feasible=self.campaign.is_eligible[told] if is_advised else None,
                best=best,
                advised=advised,
            )
        return explanations

    @cached_property
    def expected(self) -> dict[str, pd.DataFrame]:
        """For each outcome, each point's `mean`, `low` and `high`: a 90% interval for one run.

        They are NaN while there are too few results. `attrs["verdict"]` says how far to trust them.
        """
        return {name: self._expected(j) for j, name in enumerate(self.aims.names)}

    @cached_property
    def replicates(self) -> list[list[int]]:
        """Groups of points, by their places from 0, that differ by less than noise could hide.

        Points are kept further apart than that, unless only clearly worse ones are left.
        """
        model = self.campaign.model
        if not model or len(self.rows) < 2 or self.campaign.counts.min() < DESIGN_POINTS:
            return []
        return batches.replicates(model, model.encoder(self.rows))

    @cached_property
    def repeats(self) -> dict[int, list[object]]:
        """The points, by their places from 0, that repeat a setting of the table, with its rows."""
        runs = self.runs
        tried, labels = keys(runs.rows[runs.exact]), runs.table.index[runs.places[runs.exact]]
        places = np.flatnonzero(np.isin(wanted := keys(self.rows), tried)).tolist()
        return {i: labels[tried == wanted[i]].tolist() for i in places}

    @cached_property
    def earlier(self) -> pd.DataFrame:
        """How far the runs bear out each earlier campaign, as in `Result.earlier`."""
        return credits(self.campaign.sources, self.campaign.model, list(self.objectives))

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
            **self.aims.describe(),
            "recommended": self.recommended and self.recommended._asdict(),
            "gain": self.gain and _known(self.gain._asdict()),
            "suggestions": records(self.space, self.rows),
            "expected": expected,
            "verdicts": {name: table.attrs["verdict"] for name, table in self.expected.items()},
            "replicates": self.replicates,
            "repeats": [self.repeats.get(i, []) for i in range(len(self.rows))],
            "best": best,
            "earlier": as_records(self.earlier),
            "counts": self.counts,
            "notes": self.notes,
        }

    def _expected(self, j: int) -> pd.DataFrame:
        table = pd.DataFrame(np.nan, range(len(self.rows)), ["mean", "low", "high"])
        model, count = self.campaign.model, self.campaign.counts[j]
        basis = counted(count, "different run")
        if not model or count < DESIGN_POINTS:
            verdict = f"Too little data to tell: {basis}, and it takes {DESIGN_POINTS}."
        elif not (outcome := model.outcomes[j]).warp.targets.any():
            verdict = f"The result is the same in all {basis}, so nothing can be said of others."
        else:
            if len(self.rows):
                table[:] = self.campaign.expected(j, self.rows, of_one_run=True)
            error = np.median(outcome.errors_left_out())
            verdict = (
                f"Predicted from the other runs, a run is typically off by {error:.2g}."
                if outcome.doubt < 1
                else f"Too little data to tell: {basis} do not yet show what it depends on."
            )
        table.attrs = {"verdict": verdict}
        return table

    @cached_property
    def _choice(self) -> Choice | None:
        return recommending.finalists(self.campaign)

    def __repr__(self) -> str:
        return f"<Plan: {len(self.rows):,} points after {len(self.runs.rows):,} runs>"


def _known(numbers: dict[str, float]) -> dict[str, float | None]:
    return {name: number if isfinite(number) else None for name, number in numbers.items()}
