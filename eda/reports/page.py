"""A run as one self-contained, interactive page."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from depnet.drawing import pages
from depnet.io.files import write_text

if TYPE_CHECKING:
    import pandas as pd

    from depnet.network.graph import DependencyNetwork

#: What the report shares with the explorer.
CHARTS = [
    files("eda.reports") / "static" / name for name in ("charts.css", "charts.js", "explanation.js")
]
_MOST_STEPS = 2000
_MOST_VARIABLES = 10_000


@runtime_checkable
class Reported(Protocol):
    """What a report reads of a `Result`, which displays itself through this module."""

    value: float
    evaluations: int
    stop_reason: str | None
    optimal: bool
    sense: str
    seed: int
    timings: dict[str, float]
    notes: list[str]

    @property
    def x(self) -> Mapping[str, object] | np.ndarray | None: ...
    @property
    def feasible(self) -> bool: ...
    @property
    def history(self) -> pd.DataFrame: ...
    @property
    def network(self) -> DependencyNetwork | None: ...


def write_report(
    result: Reported, path: str | PathLike[str], *, title: str = "Optimisation run"
) -> None:
    """Write the outcome, convergence, time split, best point and network as one HTML file.

    result: what `minimize`, `maximize`, `solve` or `Run.result` returned.
    path:   the file, which opens in a browser and needs no connection.
    title:  the page's heading.

    >>> import eda
    >>> write_report(eda.maximize(sum, eda.Bits(8), budget=30, seed=0), "run.html")
    """
    if not isinstance(result, Reported):
        raise TypeError(f"a report is of a Result, not {result!r}.")
    write_text(Path(path).expanduser(), _page(result, str(title)))


def inline_html(result: Reported) -> str:
    """The report, framed for a notebook."""
    height = 1130 if result.network else 500
    return pages.framed(_page(result, None), repr(result).strip("<>"), height)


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


def _page(result: Reported, title: str | None) -> str:
    standing = ", optimal" if result.optimal else "" if result.feasible else ", infeasible"
    network = result.network
    data = {
        "title": title,
        "facts": {
            f"best value ({result.sense}imum{standing})": f"{result.value:.10g}",
            "evaluations": f"{result.evaluations:,}",
            "seconds": f"{result.timings['total']:,.2f}",
            "stopped by": result.stop_reason or "still running",
            "seed": str(result.seed),
        },
        "notes": result.notes,
        "progress": progress_data(result.history.to_numpy(dtype=float), result.evaluations),
        "phases": phases(result.timings),
        "point": _point_text(result.x),
        "network": pages.network_data(network, with_cpds=True) if network else None,
    }
    return pages.page(
        title or "Result", data, [*CHARTS, files("eda.reports") / "static" / "report.js"]
    )


def _point_text(x: Mapping[str, object] | np.ndarray | None) -> str:
    if x is None:
        return "No evaluation succeeded."
    if isinstance(x, Mapping):
        return "\n".join(f"{name} = {value!r}" for name, value in x.items())
    shown = np.asarray(x)[:_MOST_VARIABLES].tolist()
    is_bits = all(type(value) is int and value in (0, 1) for value in shown)
    more = f" and {len(x) - len(shown):,} more" if len(x) > len(shown) else ""
    return ("" if is_bits else ", ").join(map(str, shown)) + more
