"""A plan in words and tables of text, for a terminal or a page."""

from __future__ import annotations

from collections.abc import Iterator
from math import floor, isfinite, isnan, log10
from typing import NamedTuple

import numpy as np

from eda.campaigns.leaders import Leader, out_of_reach, records
from eda.campaigns.plan import Plan
from eda.core.earlier import have_results
from eda.sheets.columns import match_columns
from eda.sheets.runs import about_rows
from eda.surrogate import DESIGN_POINTS
from eda.surrogate.crediting import in_words

_LEADERS_SHOWN = 12


class Section(NamedTuple):
    """`table` has its header first, and may be empty. `remarks` are sentences that follow it."""

    title: str
    table: list[list[str]]
    remarks: list[str]


def printout(plan: Plan) -> Iterator[str]:
    sections = recommended(plan), front(plan), earlier(plan), next_runs(plan), runs_so_far(plan)
    for i, (title, table, remarks) in enumerate(filter(None, sections)):
        yield from [""] * (i > 0)
        yield f"{title}:"
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        yield from (f"  {remark}" for remark in remarks)


def recommended(plan: Plan) -> Section | None:
    """Beside the best run seen, if there is just one."""
    recipe, aims = plan.recommended, plan.aims
    best = plan.best[0] if plan.best and len(plan.objectives) == 1 else None
    if not (plan.counts["done"] or recipe):
        return None
    columns: dict[str, dict[str, object]] = {}
    if recipe:
        expected = {k: interval(v, *recipe.intervals[k]) for k, v in recipe.values.items()}
        columns["recommended"] = (
            recipe.settings | expected | {"in row": recipe.rows or "not run yet"}
        )
    if best:
        columns["best run seen"] = _leader(best)
    headings, table = _headings(plan), [["", *columns]]
    for name in [*headings, "in row"]:
        if any(name in column for column in columns.values()):
            aim = f", {aim_of(plan, name)}" if name in aims.names else ""
            cells = [_text(column.get(name, "")) for column in columns.values()]
            table.append([headings.get(name, name) + aim, *cells])
    remarks = list(_advice(plan) if recipe else _why_no_advice(plan))
    better = "did better, but at settings that the space does not allow now"
    remarks += about_rows(out_of_reach(plan.campaign, plan.best), better)
    title = "Recommended" + _conditions(plan, is_round=False) if recipe else "No recommendation yet"
    return Section(title, table if columns else [], remarks)


def aim_of(plan: Plan, name: str) -> str:
    aims = plan.aims
    parts = [f"to {aims.senses[name]}imise"] if name in aims.senses else []
    parts += [f"to hit {aims.matches[name]:.12g}"] if name in aims.matches else []
    return ", ".join(parts + ([aims.limits[name].text] if name in aims.limits else []))


def _advice(plan: Plan) -> Iterator[str]:
    recipe, name = plan.recommended, next(iter(plan.objectives))
    assert recipe
    yield "Expected results are means over many runs, each with a 90% interval."
    if plan.aims.limits:
        chance = "over 99%" if recipe.chance > 0.99 else f"about {recipe.chance:.0%}"
        yield f"The chance that it meets the limit{'s' * (len(plan.aims.limits) > 1)} is {chance}."
    if len(plan.aims.senses) > 1:
        yield "It balances the objectives. To favour one, put limits on the others."
    if gain := plan.gain:
        way = "closer" if name in plan.aims.matches else "better"
        if not isnan(gain.next_round):
            amount = f"about {_rough(gain.next_round)}" if gain.next_round > 0 else "little"
            yield f"The next round is likely to improve {name} by {amount}."
        yield f"Very likely (9 times in 10), no recipe is more than {_rough(gain.at_most)} {way}."
    if not recipe.rows:
        yield "Run it before you rely on it."
    elif len(recipe.rows) == 1 and isnan(plan.campaign.tried.noise[0]):
        yield "No setting has been run twice. Repeat this one, to see how much results vary."


def _why_no_advice(plan: Plan) -> Iterator[str]:
    counts = plan.campaign.counts
    if counts.min() < min(DESIGN_POINTS, plan.space.count):
        name = plan.aims.names[counts.argmin()]
        yield f"It takes {name} from {DESIGN_POINTS} different runs, and there are {counts.min()}."
    elif all(
        np.nanmin(each) == np.nanmax(each) for each in plan.runs.values.T[: len(plan.objectives)]
    ):
        yield "All runs gave the same result."
    elif plan.aims.limits:
        yield "No recipe is yet likely to meet the limits."
    if plan.aims.limits and not plan.best:
        yield "No run has met the limits."


def front(plan: Plan) -> Section | None:
    if len(plan.objectives) == 1 or not (best := plan.best):
        return None
    more = [f"and {len(best) - _LEADERS_SHOWN:,} more"] * (len(best) > _LEADERS_SHOWN)
    table = _table(plan, [_leader(each) for each in best[:_LEADERS_SHOWN]])
    return Section(f"Best runs seen, a Pareto front of {len(best):,}", table, more)


def earlier(plan: Plan) -> Section | None:
    if not plan.campaign.sources:
        return None
    return Section("Earlier campaigns", [], list(in_words(plan.earlier)))


def next_runs(plan: Plan) -> Section | None:
    if not len(plan.rows):
        return None
    lines, remarks = records(plan.space, plan.rows), []
    for name, table in plan.expected.items():
        for line, (mean, low, high) in zip(lines, table.to_numpy().tolist(), strict=True):
            if not isnan(mean):
                line[f"expected {name} (90% of runs)"] = interval(mean, low, high)
        remarks += [f"{name}: {table.attrs['verdict']}"] * bool(plan.counts["done"])
    for group in plan.replicates:
        for i in group[1:]:
            lines[i]["note"] = f"as good as a replicate of line {group[0] + 1}"
    for i, rows in plan.repeats.items():
        lines[i]["note"] = f"a replicate of row {rows[0]}"
    title = "Next" + _conditions(plan, is_round=True)
    if not plan.campaign.model:
        is_guided = have_results(plan.campaign.sources)
        title += ", by the earlier campaigns" if is_guided else ", spread over the space"
    return Section(title, _table(plan, lines), remarks)


def runs_so_far(plan: Plan) -> Section:
    counts = [f"{n:,} {kind.replace('_', ' ')}" for kind, n in plan.counts.items() if n]
    return Section("Runs so far", [], [f"{', '.join(counts) or 'None'}.", *plan.notes])


def interval(mean: float, low: float, high: float) -> str:
    """To as many digits as its width makes worth reading."""
    width = max(high - low, 1e-5 * abs(mean)) or 1
    digits = 1 - floor(log10(width)) if isfinite(width) else 0
    mean, low, high = (round(number, digits) + 0.0 for number in (mean, low, high))
    return f"{mean:.12g} ({low:.12g} to {high:.12g})"


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):.12g}"


def _conditions(plan: Plan, *, is_round: bool) -> str:
    given, same, *_ = plan.campaign.conditions
    parts = [f"{name} {_text(value)}" for name, value in given.items()]
    at = f", at {' and '.join(parts)}" if parts else ""
    return at + (f", all at the same {' and '.join(same)}" if same and is_round else "")


def _leader(leader: Leader) -> dict[str, object]:
    line = dict(leader.settings)
    for name, value in leader.values.items():
        error = leader.standard_errors[name]
        line[name] = f"{value:.6g} ± {error:.2g}" if error > 0 else f"{value:.10g}"
    return line | {"in row": leader.rows}


def _headings(plan: Plan) -> dict[str, str]:
    """The table's own, in its order: first of the variables, and then of the outcomes."""
    header, names = list(plan.runs.cells.columns), plan.runs.names
    places = {name: found[0] for name, found in match_columns(header, names).items()}
    order = sorted(names, key=lambda name: (name in plan.aims.names, places.get(name, len(header))))
    return {name: str(header[places[name]]) if name in places else name for name in order}


def _table(plan: Plan, lines: list[dict[str, object]]) -> list[list[str]]:
    headings, used = _headings(plan), dict.fromkeys(name for line in lines for name in line)
    names = dict.fromkeys([*(k for k in headings if k in used or k in plan.points), *used])
    header = [_text(headings.get(name, name)) for name in names]
    return [header, *([_text(line.get(name, "")) for name in names] for line in lines)]


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_text, cell))
    return f"{cell:.12g}" if isinstance(cell, float) else " ".join(str(cell).split())
