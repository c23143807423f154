"""A plan as cards, which its report and the explorer share."""

from __future__ import annotations

import re
from importlib.resources import files

import numpy as np
import pandas as pd

from depnet.drawing import pages
from eda.campaigns import wording
from eda.campaigns.plan import Plan
from eda.reports.cards import explanation_card, front_card
from eda.reports.page import CHARTS, spans_decades
from eda.sheets.runs import about_rows
from eda.sheets.settings import folded

#: Headings of a column that tells the rounds apart, the likeliest first.
_ROUNDS = ("round", "iteration", "batch", "plate", "day", "date")
_MOST_DRAWN = 2000


def plan_page(plan: Plan, title: str) -> str:
    """One HTML page, which needs no connection."""
    assets = [*CHARTS, files("eda.reports") / "static" / "plan_report.js"]
    return pages.page(title, plan_data(plan) | {"title": title}, assets)


def plan_data(plan: Plan) -> dict[str, object]:
    """What `planCards` draws."""
    explained = [each for each in plan.explanations.values() if each.evaluations]
    first = wording.recommended(plan), wording.next_runs(plan)
    last = wording.earlier(plan), wording.runs_so_far(plan)
    return {
        "first": [section._asdict() for section in first if section],
        "progress": _progress(plan),
        "front": _front(plan),
        "explanations": list(map(explanation_card, explained)),
        "last": [section._asdict() for section in last if section],
    }


def _front(plan: Plan) -> dict[str, object] | None:
    """Of the runs that could be on it. None for a single objective."""
    runs, aims, tried = plan.runs, plan.aims, plan.campaign.tried
    if len(aims.objectives) == 1 or not plan.best:
        return None
    labels, is_done = runs.table.index[runs.places], ~runs.failed & ~runs.pending
    counts, gains = (
        is_done & runs.exact & plan.campaign.may_lead[tried.which],
        aims.gains(tried.means)[tried.which],
    )
    leaders = labels.get_indexer(pd.Index([leader.rows[0] for leader in plan.best]))
    front, drawn = (
        (runs.rows[leaders], gains[leaders]),
        (runs.rows[counts], gains[counts], labels[counts]),
    )
    left_out = "not drawn, for lack of a result, or as outside the limits or the space"
    remarks = about_rows(labels[is_done & ~counts], left_out)
    return front_card(plan.space, aims.objectives, *front, *drawn, noun="Row", remarks=remarks)


def _progress(plan: Plan) -> list[dict[str, object]]:
    """For each outcome, its runs by round, against its limits."""
    runs, aims, recipe = plan.runs, plan.aims, plan.recommended
    axis, rounds = _rounds(plan)
    counts = plan.campaign.is_eligible
    gains, labels, cards = aims.gains(runs.values), runs.table.index[runs.places].astype(str), []
    for j, (name, values) in enumerate(zip(aims.names, runs.values.T, strict=True)):
        if not len(told := np.flatnonzero(~np.isnan(values))):
            continue
        leading = told[counts[told]] if j < gains.shape[1] else told[:0]
        leading = leading[np.argsort(rounds[leading], kind="stable")]
        records = pd.Series(gains[leading, min(j, gains.shape[1] - 1)]).cummax().drop_duplicates()
        steps = {rounds[i]: values[i] for i in leading[records.index]}
        steps |= {rounds[told].max(): list(steps.values())[-1]} if steps else {}
        drawn = told[np.unique(np.linspace(0, len(told) - 1, _MOST_DRAWN).astype(int))]
        limit, marks = aims.limits.get(name), aims.marks(name)
        cards.append(
            {
                "name": name,
                "aim": wording.aim_of(plan, name),
                "axis": axis,
                "log": spans_decades(np.append(values, marks)),
                "runs": [[rounds[i], values[i], counts[i], labels[i]] for i in drawn],
                "best": list(steps.items()),
                "limits": [end for end in limit[:2] if np.isfinite(end)] if limit else [],
                "match": aims.matches.get(name),
                "recommended": recipe and [recipe.values[name], *recipe.intervals[name]],
            }
        )
    return cards


def _rounds(plan: Plan) -> tuple[str, np.ndarray]:
    """Each run's round from 1, if a column says it, and otherwise its place in the table."""
    runs = plan.runs
    others = runs.table.drop(columns=runs.names).iloc[runs.places]
    for word in _ROUNDS:
        for heading, column in others.items():
            if re.fullmatch(rf"{word}\W*(no|nr|number|id)?\W*", folded(heading)):
                # A round is often written only beside its first run.
                rounds = pd.factorize(column.mask(column.isna()).astype("string").ffill().bfill())[
                    0
                ]
                if 0 < rounds.max(initial=0) < len(rounds) / 2:
                    return "round" if word == "round" else f"round, by {heading}", rounds + 1
    return "run", np.arange(len(runs.rows)) + 1
