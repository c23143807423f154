"""A run as one self-contained, interactive page."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr

import numpy as np

from depnet.drawing import pages
from depnet.io.files import write_text
from eda.explanation import Explanation
from eda.reports import cards
from eda.reports.finished_run import FinishedRun

#: What the report shares with the explorer.
CHARTS = [
    files("eda.reports") / "static" / name
    for name in ("charts.css", "charts.js", "explanation.js", "front.js", "plan.js")
]
_MOST_STEPS = 2000
#: An array that is longer than this reads better as one line than as a table of its entries.
_LONGEST_TABLED, _MOST_ENTRIES = 30, 10_000


def write_report(
    result: FinishedRun | Explanation, path: str | PathLike[str], *, title: str = "Optimisation run"
) -> None:
    """Write what matters, the best point or the front, convergence and network as one HTML file.

    result: a run's `Result`, or what `explain` returned.
    path:   the file, which opens in a browser and needs no connection.
    title:  the page's heading.

    >>> import eda
    >>> write_report(eda.maximize(sum, eda.Bits(8), budget=30, seed=0), "run.html")
    """
    if not isinstance(result, Explanation) and not hasattr(result, "explanation"):
        raise TypeError(f"a report is of a Result or an Explanation, not {short_repr(result)}.")
    write_text(Path(path).expanduser(), _page(result, str(title)))


def inline_html(result: FinishedRun) -> str:
    """The report, framed for a notebook."""
    return pages.framed(_page(result, None), repr(result).strip("<>"), 1130)


def run_data(result: FinishedRun) -> dict[str, object]:
    """What `runCards` draws: all of a report but the network."""
    data = {
        "facts": _facts(result),
        "notes": [*result.notes, *_of_earlier(result)],
        "explanations": [cards.explanation_card(result.explanation(n)) for n in result.objectives],
        "phases": phases(result.timings) if "total" in result.timings else None,
    }
    if len(result.objectives) > 1:
        tried, numbers = result._kept.outcomes, result._kept.numbers + 1
        counts = tried.violations == 0
        best, drawn = result._front, (tried.rows[counts], tried.table[counts], numbers[counts])
        front = cards.front_card(
            result._space, result.objectives, best.rows, best.table, *drawn, noun="Evaluation"
        )
        return data | {"front": front}
    progress = progress_data(result.history.to_numpy(dtype=float), result.evaluations)
    if result.standard_error != 0 and progress["name"] == "best value":
        progress["name"] = "best single draw"  # which is luckier than the best point's mean
    return data | {"progress": progress, "point": _point(result)}


def _of_earlier(result: FinishedRun) -> list[str]:
    from eda.surrogate.crediting import in_words

    return [f"Earlier campaign {line}." for line in in_words(result.earlier)]


def phases(timings: Mapping[str, float]) -> dict[str, float]:
    """The seconds of each phase, with what none of them accounts for as "other"."""
    named = {phase: spent for phase, spent in timings.items() if phase != "total" and spent > 0}
    return named | {"other": max(timings["total"] - sum(named.values()), 0)}


def spans_decades(values: np.ndarray) -> bool:
    """Whether values are better read on a logarithmic axis."""
    values = values[np.isfinite(values)]
    return bool(len(values) and 0 < 1000 * values.min() < values.max())


def progress_data(steps: np.ndarray, evaluations: int) -> dict[str, object]:
    """What `progressChart` draws, from (evaluations, value, violation) at each new best."""
    is_feasible = steps[:, 2] == 0
    by_value = is_feasible.any() or not len(steps)
    points = steps[is_feasible, :2] if by_value else steps[:, ::2]
    points = points[np.isfinite(points[:, 1])]
    if len(points):
        kept = np.unique(np.linspace(0, len(points) - 1, _MOST_STEPS).round().astype(int))
        points = np.vstack([points[kept], [evaluations, points[-1, 1]]])
    name = "best value" if by_value else "least violation"
    return {"points": points, "name": name, "log": spans_decades(points[:, 1])}


def _page(subject: FinishedRun | Explanation, title: str | None) -> str:
    data = _table_data(subject) if isinstance(subject, Explanation) else run_data(subject)
    network = subject.network() if isinstance(subject, Explanation) else subject.network
    if network and network.graph.get("source") != "explanation":
        data["network"] = pages.network_data(network, with_cpds=True)
    elif network and network.number_of_edges():  # its notes are the verdicts that stand above it
        data["network"] = pages.network_data(network, with_cpds=True) | {"notes": []}
    assets = [*CHARTS, files("eda.reports") / "static" / "report.js"]
    return pages.page(title or "Result", data | {"title": title}, assets)


def _table_data(explanation: Explanation) -> dict[str, object]:
    row = explanation.best_row if explanation.sense else None
    return {
        "facts": {"objective": explanation.name, "evaluations": f"{explanation.evaluations:,}"},
        "notes": [],
        "explanations": [cards.explanation_card(explanation)],
        "point": None if row is None else cards.settings(explanation.space, row),
    }


def _facts(result: FinishedRun) -> dict[str, str]:
    if len(result.objectives) > 1:
        outcome = {"points on the front": f"{len(result._front):,}"}
    else:
        standing = ", optimal" if result.optimal else "" if result.feasible else ", infeasible"
        value = f"{result.value:.10g}"
        if result.standard_error > 0:
            value = f"{result.value:.5g} ± {result.standard_error:.2g}"
            standing += f", mean of {result.repeats:,}" * (result.repeats > 1)
        outcome = {f"best {next(iter(result.objectives))} ({result.sense}imum{standing})": value}
    problem, _, scramble = (result.problem or "").partition(" scrambled with ")
    is_live = "total" in result.timings  # and not read from a journal
    facts = outcome | {
        "evaluations": f"{result.evaluations:,}",
        "failed": f"{result.failures:,}" if result.failures else None,
        "problem": problem,
        "scramble": scramble,
        "algorithm": result.algorithm,
        "seed": str(result.seed),
        "seconds": f"{result.timings['total']:,.2f}" if is_live else None,
        "stopped by": result.stop_reason or "still running" * is_live,
    }
    return {name: text for name, text in facts.items() if text}


def _point(result: FinishedRun) -> str | list[tuple[str, str]]:
    if result._row is None:
        return "No evaluation succeeded."
    if not isinstance(x := result.x, np.ndarray) or len(x) <= _LONGEST_TABLED:
        return cards.settings(result._space, result._row)
    shown = x[:_MOST_ENTRIES].tolist()
    more = f" and {len(x) - len(shown):,} more" if len(x) > len(shown) else ""
    return ("" if result._space.kind == "bits" else ", ").join(map(str, shown)) + more
