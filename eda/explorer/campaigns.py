"""A table of runs or a journal, as a campaign that the page can plan rounds of."""

from __future__ import annotations

from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from eda.campaigns.campaign import Campaign
from eda.campaigns.conditions import read_conditions
from eda.campaigns.plan import Plan
from eda.campaigns.suggesting import plan_round
from eda.core.aims import Aims
from eda.explorer import briefs, ranges
from eda.explorer.briefs import GIVEN, IGNORED, RESULTS, SETTING, SHARED, Brief, Column
from eda.explorer.files import Files
from eda.runtime.earlier import read_earlier
from eda.runtime.result import Result
from eda.sheets.cells import Reading
from eda.sheets.columns import match_columns
from eda.sheets.guessing import guess_variables, likely_results, looks_like_runs
from eda.sheets.runs import Runs, optional_columns, variables_of
from problems.spaces.items import ItemSpace
from problems.spaces.layout import explained
from problems.spaces.named import Space
from problems.spaces.variables import Choice, Levels, Variable

_MOST_COLUMNS, _CHOICES_NAMED = 300, 6
_SETTINGS = (SETTING, SHARED)


class JournalCampaign:
    """A journal knows its space and its aims, so it needs no brief."""

    def __init__(self, result: Result, files: Files) -> None:
        self.result, self._files = result, files

    def standing(self, brief: Brief) -> Plan:
        """A plan of no points."""
        return self._standing

    @cached_property
    def _standing(self) -> Plan:
        result, space = self.result, self.result._space
        aims = result._aims or Aims(result.objectives)
        earlier = [file.path for file in self._files.earlier]
        sources, notes = read_earlier(earlier or None, space, aims.objectives, aims)
        runs, free = _runs_of(result, aims), read_conditions(space, {}, [])
        plan = Plan(Campaign(space, aims, runs, free, [*result._sources, *sources], 0), 0)
        plan.notes += notes
        return plan


def _runs_of(result: Result, aims: Aims) -> Runs:
    """The points are coded already, so no cell is read, and no journal is too long."""
    tried, count = result._evaluations(), len(result._evaluations())
    if tried.quantities is None:
        values, failed = result._in_own_senses(tried), tried.violations > 0
    else:
        values, failed = tried.quantities[:, :-1], tried.failed | (tried.quantities[:, -1] > 0)
    values = np.where(failed[:, None], np.nan, values)
    points = result._space.frame(tried.rows)
    outcomes = [f"{name}_" if name in points else name for name in aims.names]
    table = pd.concat([points, pd.DataFrame(values, columns=outcomes)], axis=1)
    table.index, table.attrs = pd.Index(result._kept.numbers + 1), {"reading": Reading()}
    every, known = np.ones(count, bool), np.broadcast_to(True, tried.rows.shape)
    caveat = (
        "A journal holds no code. If the run had a rule or a constraint that was a Python "
        "function, check these points against it."
    )
    as_read = table, values, table[:0], list(table), [caveat]
    return Runs(tried.rows, values, failed, ~every, every, known, np.arange(count), *as_read)


class SheetCampaign:
    """A table of runs. Without a `space`, a setting's range is the user's, or what was tried.

    With no table yet, the results are whichever other columns the brief names.
    """

    def __init__(self, cells: pd.DataFrame, space: Space | None, files: Files) -> None:
        if cells.shape[1] > _MOST_COLUMNS:
            raise ValueError(f"this page takes a table of runs of at most {_MOST_COLUMNS} columns.")
        self.cells, self.space, self._files = cells, space, files
        self._is_new = not cells.shape[1]
        self._stated = variables_of(space) if space else {}
        header = list(self._stated) if self._is_new else list(map(str, cells.columns))
        self.headings = list(dict.fromkeys(header))
        found = match_columns(self.headings, list(self._stated))
        #: For each heading that is of a variable of the `space`, that variable's name.
        self._names = {self.headings[j]: name for name, places in found.items() for j in places}
        self._tried = cache(self._guess)
        self.standing = lru_cache(4)(self._standing)

    @property
    def fits(self) -> bool:
        """Whether the table has the columns that its space needs."""
        if not self.space:
            return True
        found = set(self._names.values())
        lacking = set(self._stated) - found - set(optional_columns(self.space, self.cells))
        return bool(found) and not lacking

    @property
    def is_of_runs(self) -> bool:
        is_known = any(column.role in RESULTS for column in briefs.recall(self.headings))
        return is_known or bool(self._files.earlier) or looks_like_runs(self.cells)

    def completed(self, brief: Brief) -> Brief:
        """With a role for every column, from those that it can have. Without a brief, a guess."""
        chosen, headings = {column.name: column for column in brief}, self.headings
        if self._is_new:
            results = [name for name in chosen if name not in headings]
            headings = [*headings, *(results or ["result" + "_" * ("result" in headings)])]

        def column(name: str) -> Column:
            if (own := chosen.get(name)) and own.role in self._options(name):
                return own
            is_guessed = not (brief or self.space or name in self._first_guess[1])
            return Column(name, SETTING if is_guessed or name in self._names else IGNORED)

        return tuple(map(column, headings))

    def form(self, brief: Brief) -> dict[str, Any]:
        """What the page draws to let the brief be changed."""

        def about(name: str, role: str) -> dict[str, str]:
            if name in self._names:
                return {"about": ranges.text_of(self._stated[self._names[name]], _CHOICES_NAMED)}
            if role in _SETTINGS:
                return {"tried": ranges.text_of(v) if (v := self._tried(name)) else ""}
            is_guessed = role == IGNORED and not self.space
            return {"about": self._first_guess[1].get(name, "")} if is_guessed else {}

        return {
            "brief": [column._asdict() for column in brief],
            "columns": [{"options": self._options(c.name)} | about(c.name, c.role) for c in brief],
            "guessed": self.space is None,
            "results": self._is_new and [c.name for c in brief[len(self.headings) :]],
        }

    def space_for(self, brief: Brief) -> Space:
        if self.space:
            return self.space
        if not (settings := [column for column in brief if column.role in _SETTINGS]):
            raise ValueError("No column is a setting; make at least one a setting.")
        return Space({column.name: self._variable(column) for column in settings})

    def _standing(self, brief: Brief) -> Plan:
        """A plan of no points."""

        def having(role: str) -> list[Column]:
            return [column for column in brief if column.role == role]

        def own(column: Column) -> str:
            return self._names.get(column.name, column.name)

        return plan_round(
            self.space_for(brief),
            self.cells if not self._is_new else pd.DataFrame(columns=[c.name for c in brief]),
            0,
            maximize=[column.name for column in having(briefs.HIGHEST)],
            minimize=[column.name for column in having(briefs.LOWEST)],
            match={column.name: column.value for column in having(briefs.MATCHED)},
            require={c.name: c.limit for c in brief if c.role in RESULTS and c.limit},
            given={own(column): column.value for column in having(GIVEN)},
            same=list(map(own, having(SHARED))),
            earlier=[file.path for file in self._files.earlier] or None,
        )

    def _options(self, name: str) -> list[str]:
        if name not in self._names:
            return [*(() if self.space else _SETTINGS), GIVEN, *RESULTS, IGNORED]
        is_list = isinstance(self._stated[self._names[name]], ItemSpace)
        return [SETTING] if is_list else [*_SETTINGS, GIVEN]

    def _variable(self, column: Column) -> Variable:
        tried = self._tried(column.name)
        with explained(f"“{column.name}”"):
            if column.range:
                is_numeric = isinstance(tried, Levels) or not isinstance(tried, Choice | None)
                decimal = self._files.reading.decimal
                return ranges.variable_in(column.range, decimal, is_numeric=is_numeric)
            if tried is None:
                raise ValueError("its cells show no range or choices, so write them in its box.")
            return tried

    @cached_property
    def _first_guess(self) -> tuple[dict[str, Variable], dict[str, str]]:
        """The settings, and why each other column is taken for none."""
        results = likely_results(self.headings)
        reasons = dict.fromkeys(results, "looks like a result")
        with suppress(ValueError):
            found, left_out = guess_variables(self.cells, results)
            return found, left_out | reasons
        return {}, dict.fromkeys(self.headings, "") | reasons

    def _guess(self, name: str) -> Variable | None:
        with suppress(ValueError):
            if name not in (found := self._first_guess[0]):
                found = guess_variables(self.cells, [], [name])[0]
            return found[name]
        return None


OpenCampaign: TypeAlias = JournalCampaign | SheetCampaign
