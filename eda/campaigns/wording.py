"""A plan as text for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import floor, isnan, log10

from eda.campaigns.leaders import Leader, records
from eda.campaigns.plan import Plan
from eda.core.earlier import have_results
from eda.sheets.columns import match_columns
from eda.surrogate.crediting import in_words

_LEADERS_SHOWN = 12


def account(plan: Plan) -> Iterator[str]:
    counts = [f"{n:,} {kind.replace('_', ' ')}" for kind, n in plan.counts.items() if n]
    yield f"Runs so far: {', '.join(counts) or 'none'}."
    yield from plan.notes
    if best := plan.best:
        is_front = len(plan.objectives) > 1
        yield ""
        yield f"Best so far{f', a front of {len(best):,}' * is_front}:"
        yield from _table(plan, [_leader(each) for each in best[:_LEADERS_SHOWN]])
        yield from [f"  and {len(best) - _LEADERS_SHOWN:,} more"] * (len(best) > _LEADERS_SHOWN)
    if plan.sources:
        yield from ("", "Earlier campaigns:", *(f"  {line}" for line in in_words(plan.earlier)))
    if not len(plan.rows):
        return
    lines = records(plan.space, plan.rows)
    for name, table in plan.expected.items():
        for line, (mean, low, high) in zip(lines, table.to_numpy().tolist(), strict=True):
            if not isnan(mean):
                line[f"expected {name} (90% interval)"] = _interval(mean, low, high)
    for group in plan.replicates:
        for i in group[1:]:
            lines[i]["note"] = f"as good as a replicate of line {group[0] + 1}"
    yield ""
    first = "by the earlier campaigns" if have_results(plan.sources) else "spread over the space"
    yield "Next:" if best else f"Next, {first}:"
    header = list(plan.runs.cells.columns)
    places = match_columns(header, plan.runs.names)
    own = {name: str(header[places[name][0]]) for name in sorted(places, key=places.__getitem__)}
    yield from _table(plan, lines, {name: own[name] for name in own if name in plan.points})
    if best:
        yield ""
        for name, table in plan.expected.items():
            yield f"{name}: {table.attrs['verdict']}"


def _leader(leader: Leader) -> dict[str, object]:
    line = dict(leader.settings)
    for name, value in leader.values.items():
        error = leader.standard_errors[name]
        line[name] = f"{value:.6g} ± {error:.2g}" if error > 0 else f"{value:.10g}"
    return line | {"in row": ", ".join(map(str, leader.rows))}


def _interval(mean: float, low: float, high: float) -> str:
    """To as many digits as its width makes worth reading."""
    digits = 1 - floor(log10(high - low or abs(mean) or 1))
    mean, low, high = (round(number, digits) + 0.0 for number in (mean, low, high))
    return f"{mean:.12g} ({low:.12g} to {high:.12g})"


def _table(
    plan: Plan, lines: list[dict[str, object]], headings: Mapping[str, str] | None = None
) -> Iterator[str]:
    """The columns that have `headings` come first, in their order."""
    own = headings or {}
    names = dict.fromkeys([*own, *plan.points.columns, *(name for line in lines for name in line)])
    header: Mapping[str, object] = {name: own.get(name, name) for name in names}
    cells = [[_text(line.get(name, "")) for name in names] for line in [header, *lines]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_text, cell))
    return f"{cell:.12g}" if isinstance(cell, float) else " ".join(str(cell).split())
