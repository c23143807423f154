"""The Campaign view: what the runs so far say, and which points to try next."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from io import StringIO
from pathlib import Path
from secrets import token_hex
from typing import Any

from eda.campaigns import wording
from eda.campaigns.plan import Plan
from eda.campaigns.report import plan_data, plan_page
from eda.campaigns.suggesting import MAX_COUNT
from eda.explorer import briefs, ranges
from eda.explorer.briefs import Brief, Column
from eda.explorer.campaigns import JournalCampaign, SheetCampaign
from eda.explorer.fields import whole_box
from eda.explorer.shelf import Shelf
from eda.reports.page import run_data
from eda.sheets.new_rows import file_of, text_of
from eda.surrogate.crediting import in_words

Query = dict[str, Any]
_MOST_ROUNDS = 8


class CampaignView:
    """A round is kept under a key, so that what is saved is what was shown."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._rounds = shelf, dict[str, Plan]()
        self.questions: dict[str, Callable[[Query], Any]] = {
            "columns": self._columns,
            "forget": lambda query: briefs.forget(self._sheet(query).headings),
            "space-file": lambda q: ranges.space_file(self._sheet(q).space_for(_brief(q))),
            "standing": self._standing,
            "suggestions": self._suggestions,
            "rows-text": lambda query: _as_text(self._round(query)),
            "rows-workbook": lambda query: _as_workbook(self._round(query)),
            "report": self._report,
        }

    def _columns(self, query: Query) -> dict[str, Any] | None:
        """A page with no brief yet is given the last that fits, or else a guess."""
        sheet = self._shelf.latest(query["source"]).campaign
        if isinstance(sheet, JournalCampaign):
            return None
        chosen = _brief(query) or briefs.recall(sheet.headings)
        brief, known = sheet.completed(chosen), {column.name for column in chosen}
        if query["changed"]:
            briefs.remember(brief)
        new = [c.name for c in brief if chosen and c.name not in known and c.role == briefs.IGNORED]
        return sheet.form(brief) | {
            "recalled": bool(chosen and not query["brief"]),
            "new": new,
            "lacking": next(_lacking(brief), None),
        }

    def _standing(self, query: Query) -> dict[str, Any]:
        campaign = self._shelf.latest(query["source"]).campaign
        if isinstance(campaign, JournalCampaign):
            return run_data(campaign.result)
        return plan_data(campaign.standing(_brief(query)))

    def _suggestions(self, query: Query) -> dict[str, Any]:
        count = whole_box("How many", query["count"], 1, MAX_COUNT)
        campaign = self._shelf.latest(query["source"]).campaign
        standing = campaign.standing(_brief(query))
        plan = Plan(standing.campaign, count)
        unsaid = [note for note in plan.notes if note not in standing.notes]
        if isinstance(campaign, JournalCampaign):  # whose cards are those of its run
            unsaid += [*standing.notes, *in_words(plan.earlier)]
        plan.notes = list(dict.fromkeys(standing.notes + plan.notes))
        self._rounds[key := token_hex(8)] = plan
        for stale in list(self._rounds)[:-_MOST_ROUNDS]:
            del self._rounds[stale]
        section, form = wording.next_runs(plan), plan.runs.cells.attrs
        return {
            "round": key,
            "next": section and section._asdict(),
            "notes": unsaid,
            "paste": _to_paste(plan, has_sheet="suffix" in form),
            "suffix": ".tsv" if form["reading"].separator == "\t" else ".csv",
        }

    def _report(self, query: Query) -> bytes:
        return plan_page(self._round(query), query["title"]).encode()

    def _round(self, query: Query) -> Plan:
        if query["round"] not in self._rounds:
            raise ValueError("The explorer no longer has these points; press Suggest again.")
        return self._rounds[query["round"]]

    def _sheet(self, query: Query) -> SheetCampaign:
        campaign = self._shelf.latest(query["source"]).campaign
        assert isinstance(campaign, SheetCampaign)
        return campaign


def _brief(query: Query) -> Brief:
    return tuple(Column(**column) for column in query["brief"])


def _lacking(brief: Brief) -> Iterator[str]:
    """What the user has yet to say before a round can be planned."""
    for name, role, _, limit, value in brief:
        if role == briefs.LIMITED and not limit:
            yield f"Write the limit on {name}, such as >= 97 or 6 to 8."
        elif role == briefs.MATCHED and not value:
            yield f"Write the value that {name} is to match."
        elif role == briefs.GIVEN and not value:
            yield f"Write the value that {name} has in this round."
    if not any(column.role in briefs.OBJECTIVES for column in brief):
        yield "Choose a column to maximise, to minimise or to match; or several."


def _as_text(plan: Plan) -> bytes:
    """As the table's own text is written, or else with the mark by which Excel knows UTF-8."""
    own = plan.runs.cells.attrs["reading"]
    text = text_of(plan.space, plan.runs, plan.rows, own.separator or ",")
    return text.encode(own.encoding if own.separator else "utf-8-sig")


def _as_workbook(plan: Plan) -> bytes:
    return file_of(plan.space, plan.runs, plan.rows, Path("next.xlsx"))


def _to_paste(plan: Plan, *, has_sheet: bool) -> str:
    """With tabs, at which a spreadsheet splits. It has a header unless the sheet has that one."""
    lines = StringIO(text_of(plan.space, plan.runs, plan.rows, "\t"))
    if not has_sheet or len(next(csv.reader(lines, delimiter="\t"))) > plan.runs.cells.shape[1]:
        lines.seek(0)
    return lines.read()
