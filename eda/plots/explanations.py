"""What matters, what interacts, and the trade-off among objectives."""

from __future__ import annotations

from collections.abc import Hashable
from reprlib import repr as short_repr
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from depnet.drawing.figures import name_ticks
from depnet.drawing.lettering import drawable, text_style
from depnet.drawing.palette import CATEGORIES, FAINT, INK, MUTED
from eda.explanation import Explanation
from eda.explanation.parts import shown
from eda.explanation.sobol import SURE
from eda.plots.axes import axes, legend, set_title, tidy
from eda.runtime.result import Result
from problems.checks import unknown, whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VERDICT_WIDTH = 60


def effects(
    run: Result | Explanation,
    *,
    objective: str | None = None,
    top: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Each variable's importance with its 90% interval, and what to set it to; grey if unclear.

    run:       a Result, or what `eda.explain` returns.
    objective: which of a run's, if it has several.
    top:       how many variables to show.
    ax:        where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> effects(eda.maximize(sum, eda.Bits(5), budget=20, seed=0)).get_xlabel()
    'share of the variance of value (%)'
    """
    explanation = _explanation(run, objective)
    about = explanation.to_dict(most=whole_number("top", top))
    listed = about["effects"]
    ax, rows = axes(ax, 7.5, 1.6 + 0.34 * len(listed)), np.arange(len(listed))
    importance, low, high = (
        100 * np.array([each[key] for each in listed], dtype=float)
        for key in ("importance", "low", "high")
    )
    colours = [CATEGORIES[0] if each["clear"] else FAINT for each in listed]
    ax.barh(rows, importance, 0.65, color=colours)
    ax.hlines(rows, low, high, color=INK, lw=1)
    advice = drawable([(each["advice"] or "").partition(" (predicted")[0] for each in listed])
    for row, end, text, each in zip(rows, high, advice, listed, strict=True):
        if each["advice"]:
            style = {"va": "center", "size": 9, "color": MUTED, **text_style([text])}
            ax.annotate(text, (end, row), (6, 0), textcoords="offset points", **style)
    name_ticks(ax.yaxis, rows, drawable([each["name"] for each in listed]))
    ax.set(xlim=(0, 1.3 * high.max() or 100), ylim=(len(rows) - 0.5, -0.5))
    _label(ax, "x", _shares_of(explanation))
    _say(ax, explanation.verdict)
    return tidy(ax, "x")


def effect(
    run: Result | Explanation,
    variable: Hashable,
    *,
    objective: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The objective at each level of one variable, averaged over the others, with a 90% band.

    run:       a Result, or what `eda.explain` returns.
    variable:  its name.
    objective: which of a run's, if it has several.
    ax:        where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> space = eda.Space({"heat": eda.Int(20, 80), "stirred": bool})
    >>> run = eda.maximize(lambda x: x["heat"] + x["stirred"], space, budget=15, seed=0)
    >>> effect(run, "heat").get_xlabel()
    'heat'
    """
    explanation = _explanation(run, objective)
    curve, ax = explanation.curve(variable), axes(ax, 6.5, 4)
    if curve.attrs["ordered"] and curve.index.dtype.kind in "iuf":
        ax.fill_between(curve.index, curve["low"], curve["high"], color=CATEGORIES[0], alpha=0.18)
        ax.plot(curve["mean"], color=CATEGORIES[0], marker="o", ms=3)
        ax.set_xscale("log" if curve.attrs["log"] else "linear")
    else:
        places = np.arange(len(curve))
        ax.vlines(places, curve["low"], curve["high"], color=CATEGORIES[0], alpha=0.35, lw=5)
        ax.scatter(places, curve["mean"], color=CATEGORIES[0], zorder=3)
        name_ticks(ax.xaxis, places, drawable(list(map(shown, curve.index))))
        ax.set_xlim(-0.5, len(curve) - 0.5)
    for axis, name in zip("xy", drawable([variable, explanation.name]), strict=True):
        _label(ax, axis, name)
    _say(ax, explanation.verdict)
    return tidy(ax, "y")


def interactions(
    run: Result | Explanation,
    *,
    objective: str | None = None,
    top: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """The surest pairs' strengths, each with its confidence. Those below 0.9 are grey.

    run:       a Result, or what `eda.explain` returns.
    objective: which of a run's, if it has several.
    top:       how many pairs to show.
    ax:        where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> run = eda.maximize(lambda x: x[0] ^ x[1], eda.Bits(5), budget=30, seed=0)
    >>> interactions(run).get_yticklabels()[0].get_text()
    '0 with 1'
    """
    explanation = _explanation(run, objective)
    links = explanation.interactions().head(whole_number("top", top))
    ax, rows = axes(ax, 7.5, 1.6 + 0.34 * max(len(links), 1)), np.arange(len(links))
    colours = [CATEGORIES[0] if sure else FAINT for sure in links["confidence"] >= SURE]
    bars = ax.barh(rows, 100 * links["strength"], 0.65, color=colours)
    texts = [
        f"confidence {link.confidence:.2f}{', confirmed' * link.confirmed}"
        for link in links.itertuples()
    ]
    ax.bar_label(bars, texts, padding=6, size=9, color=MUTED)
    names = list(dict.fromkeys([*links["a"], *links["b"]]))
    text = dict(zip(names, drawable(names), strict=True))
    name_ticks(ax.yaxis, rows, [f"{text[a]} with {text[b]}" for a, b, *_ in links.to_numpy()])
    longest = links["strength"].to_numpy().max(initial=0.01)
    ax.set(xlim=(0, 150 * longest), ylim=(max(len(rows), 1) - 0.5, -0.5))
    _label(ax, "x", _shares_of(explanation))
    _say(ax, explanation.interactions_verdict)
    return tidy(ax, "x")


def front(
    result: Result, x: str | None = None, y: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Two objectives against each other: the front, over all the feasible points.

    result: of a run with several objectives.
    x, y:   the objectives across and up; by default the first two.
    ax:     where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> aims = {"time": "min", "size": "min"}
    >>> run = eda.optimize(lambda x: (sum(x), -x[0]), eda.Bits(3), objectives=aims, budget=8)
    >>> front(run).get_xlabel()
    'time (lower is better)'
    """
    if not isinstance(result, Result) or len(names := list(result.objectives)) < 2:
        raise TypeError(f"a front is of a run with several objectives, not {short_repr(result)}.")
    x = x or next(name for name in names if name != y)
    y = y or next(name for name in names if name != x)
    for name in {x, y}.difference(names):
        raise unknown("objective", name, names)
    tried, best, ax = result.evaluated.query("violation == 0"), result.front, axes(ax, 6.5, 5)
    dots = {
        "evaluated": ax.scatter(tried[x], tried[y], s=14, color=MUTED, alpha=0.35, lw=0),
        "front": ax.scatter(best[x], best[y], s=42, color=CATEGORIES[0], marker="D", zorder=3),
    }
    for axis, name, text in zip("xy", (x, y), drawable([x, y]), strict=True):
        better = "higher" if result.objectives[name] == "max" else "lower"
        _label(ax, axis, f"{text} ({better} is better)")
    legend(ax, dots, columns_above=2)
    return tidy(ax, None)


def _explanation(run: Result | Explanation, objective: str | None) -> Explanation:
    if isinstance(run, Result):
        return run.explanation(objective)
    if not isinstance(run, Explanation):
        raise TypeError(f"expected a Result or an Explanation, not {short_repr(run)}.")
    if objective not in (None, run.name):
        raise unknown("objective", objective, [run.name])
    return run


def _shares_of(explanation: Explanation) -> str:
    log = "log " * (explanation.scale == "log")
    return f"share of the variance of {log}{drawable([explanation.name])[0]} (%)"


def _label(ax: Axes, axis: str, text: str) -> None:
    (ax.set_xlabel if axis == "x" else ax.set_ylabel)(text, **text_style([text]))


def _say(ax: Axes, verdict: str) -> None:
    set_title(ax, fill(verdict, _VERDICT_WIDTH))
    ax.title.set(size=9.5, color=MUTED)
