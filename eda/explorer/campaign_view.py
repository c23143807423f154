"""The Campaign view: what the runs so far say, and which points to try next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from eda.campaigns.leaders import Leader
from eda.campaigns.plan import Plan
from eda.campaigns.suggesting import MAX_COUNT, plan_round
from eda.explanation.parts import shown
from eda.explorer.fields import whole_box
from eda.reports.cards import explanation_card
from eda.reports.page import run_data
from eda.runtime.result import Result
from eda.sheets.cells import Reading
from eda.sheets.columns import match_columns
from eda.sheets.guessing import GuessedSpace, guess_space
from eda.sheets.new_rows import as_typed, text_of
from problems.spaces.base import SearchSpace
from problems.spaces.items import ItemSpace
from problems.spaces.named import Space
from problems.spaces.variables import Variable

_SETTING, _IGNORED, _SENSES = "a setting", "ignored", {"to maximise": "max", "to minimise": "min"}
_MOST_COLUMNS, _MOST_OTHERS, _CHOICES_NAMED = 300, 2000, 6

#: What each column of a table is taken for. It is empty until the page has been told a first guess.
Roles: TypeAlias = tuple[str, ...]


class JournalCampaign:
    """A journal knows its space and its objectives, so it has no roles to choose."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def roles(self, chosen: Roles) -> None:
        return None

    def account(self, roles: Roles) -> dict[str, Any]:
        return run_data(self._result)

    def plan(self, roles: Roles, count: int) -> Plan:
        result, space = self._result, self._result._space
        tried = result._evaluations()
        runs, senses = space.frame(tried.rows), {}
        for name, values in zip(result.objectives, result._in_own_senses(tried).T, strict=True):
            column = f"{name}_" if name in runs else name
            runs[column] = np.where(tried.violations == 0, values.astype(object), "failed")
            senses[column] = result.objectives[name]
        plan = _plan(space, runs, senses, count)
        plan.notes.append(
            "A journal holds no code. If the run had a rule or a constraint that was a Python "
            "function, check these points against it."
        )
        return plan


class SheetCampaign:
    """A table of runs. Without a `space`, each setting keeps within what was tried."""

    def __init__(self, cells: pd.DataFrame, space: Space | None, decimal: str | None) -> None:
        if cells.shape[1] > _MOST_COLUMNS:
            raise ValueError(f"this page takes a table of runs of at most {_MOST_COLUMNS} columns.")
        self._cells, self._space, self._decimal = cells, space, decimal
        self._names = list(map(str, cells.columns))

    def roles(self, chosen: Roles) -> dict[str, Any]:
        """Each column's `role`, its other `options`, and what it is taken to hold."""
        names, free = self._names, [_IGNORED, *_SENSES]
        if space := self._space:
            found = match_columns(names, space.names)
            variables = zip(space.names, space.variables, strict=True)
            about = {names[j]: _described(v) for name, v in variables for j in found.get(name, ())}
            options = [[_SETTING] if name in about else free for name in names]
        else:
            space, left_out = self._guess(chosen)
            about = dict(zip(space.names, map(_described, space.variables), strict=True))
            options = [[_SETTING, *free]] * len(names)
        roles = chosen or [_SETTING if name in about else _IGNORED for name in names]
        if not (chosen or self._space):
            about = left_out | about
        return {
            "guessed": self._space is None,
            "ready": any(role in _SENSES for role in roles),
            "columns": [
                {"name": name, "role": role, "options": own, "about": about.get(name, "")}
                for name, role, own in zip(names, roles, options, strict=True)
            ],
        }

    def account(self, roles: Roles) -> dict[str, Any]:
        """In the form of a report's data."""
        plan = self.plan(roles, 0)
        counts = {kind.replace("_", " "): f"{n:,}" for kind, n in plan.counts.items() if n}
        explained = plan.explanations.values() if plan.best else ()
        data = {
            "facts": counts or {"done": "0"},
            "notes": plan.notes,
            "explanations": list(map(explanation_card, explained)),
        }
        if len(plan.objectives) > 1:
            return data | {"front": _front(plan)}
        for best in plan.best:
            data |= {"facts": _headline(best) | counts, "point": _settings(best)}
        return data

    def plan(self, roles: Roles, count: int) -> Plan:
        named = zip(self._names, roles, strict=True)
        senses = {name: _SENSES[role] for name, role in named if role in _SENSES}
        space = self._space or self._guess(roles).space
        return _plan(space, self._cells, senses, count, self._decimal)

    def _guess(self, roles: Roles) -> GuessedSpace:
        settings = [self._names[j] for j, role in enumerate(roles) if role == _SETTING]
        if roles and not settings:
            raise ValueError("No column is a setting; make at least one a setting.")
        return guess_space(self._cells, [], settings or None, Reading(decimal=self._decimal))


Campaign: TypeAlias = JournalCampaign | SheetCampaign


def suggestions(campaign: Campaign, roles: Roles, count: float | None) -> dict[str, Any]:
    """The points as text, each with the (mean, low, high) that is expected of every objective."""
    plan = _next_round(campaign, roles, count)
    cells = as_typed(plan.points).map(lambda cell: "" if cell is None else shown(cell, 6))
    return {
        "settings": list(cells),
        "objectives": list(plan.objectives),
        "points": cells.to_numpy(),
        "expected": np.stack([table.to_numpy() for table in plan.expected.values()], axis=1),
        "notes": plan.notes,
    }


def suggestions_file(campaign: Campaign, roles: Roles, count: float | None) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    plan = _next_round(campaign, roles, count)
    separator = plan.runs.cells.attrs["reading"].separator or ","
    return text_of(plan.space, plan.runs, plan.rows, separator).encode("utf-8-sig")


@lru_cache(4)
def _next_round(campaign: Campaign, roles: Roles, count: float | None) -> Plan:
    return campaign.plan(roles, whole_box("How many", count, 1, MAX_COUNT))


def _plan(
    space: SearchSpace,
    runs: pd.DataFrame,
    senses: Mapping[str, str],
    count: int,
    decimal: str | None = None,
) -> Plan:
    highs, lows = ([name for name in senses if senses[name] == sense] for sense in ("max", "min"))
    return plan_round(space, runs, count, maximize=highs, minimize=lows, decimal=decimal)


def _described(variable: Variable | ItemSpace) -> str:
    about = variable.describe()
    if "low" in about:
        step = f" by {about['step']}" if about.get("step", 1) != 1 else ""
        return f"{about['low']} to {about['high']}{step}{', log scale' * about['log']}"
    labels: Sequence[object] = getattr(variable, "labels", ())
    more = f" and {len(labels) - _CHOICES_NAMED:,} more" * (len(labels) > _CHOICES_NAMED)
    return ", ".join(map(str, labels[:_CHOICES_NAMED])) + more


def _headline(best: Leader) -> dict[str, str]:
    ((name, value),), error = best.values.items(), next(iter(best.standard_errors.values()))
    return {
        f"best {name}": f"{value:.6g} ± {error:.2g}" if error > 0 else f"{value:.10g}",
        "in row": ", ".join(map(str, best.rows)),
    }


def _settings(leader: Leader) -> list[tuple[str, str]]:
    return [(name, shown(cell, 10)) for name, cell in leader.settings.items() if cell is not None]


def _front(plan: Plan) -> dict[str, Any]:
    results = plan.runs.results
    return {
        "objectives": [{"name": name, "sense": sense} for name, sense in plan.objectives.items()],
        "count": len(plan.best),
        "front": [
            {"values": list(each.values.values()), "settings": _settings(each)}
            for each in plan.best
        ],
        "others": results[~np.isnan(results).any(axis=1)][:_MOST_OTHERS],
    }
