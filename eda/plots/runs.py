"""How runs and studies went."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from depnet.drawing import figures
from depnet.drawing.figures import name_ticks
from depnet.drawing.lettering import drawable
from depnet.drawing.palette import CATEGORIES, FAINT, INK, MUTED
from eda.plots.axes import axes, legend, set_title, tidy
from eda.reports.page import phases, spans_decades
from eda.runtime.result import Result
from eda.studies.results import StudyResults
from problems.checks import unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_Name = TypeVar("_Name", bound=Hashable)
#: One run, runs that differ in seed, either of those under each of several names, or a study.
Runs = Result | Iterable[Result] | Mapping[_Name, Result | Iterable[Result]] | StudyResults

_DASHES = ("-", "--", "-.", ":")


def convergence(
    runs: Runs, *, problem: str | None = None, population: int | None = None, ax: Axes | None = None
) -> Axes:
    """The best feasible value against evaluations: the median of the runs, and their middle half.

    A run that has stopped keeps its last value.

    runs:       a Result, a list of them, a dict of either by name, or a study's results.
    problem:    which of a study's problems, if it has several.
    population: which of its population sizes, if it has several.
    ax:         where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> runs = [eda.maximize(sum, eda.Bits(20), budget=50, seed=seed) for seed in range(3)]
    >>> convergence(runs).get_xlabel()
    'evaluations'
    """
    if isinstance(runs, StudyResults):
        cell = _cell(runs, problem, population)
        steps = runs.histories.merge(cell[["problem", "population", "algorithm", "seed"]])
        histories: dict[Hashable, list[tuple[pd.DataFrame, int]]] = {}
        for run in cell.itertuples():
            history = steps[(steps["algorithm"] == run.algorithm) & (steps["seed"] == run.seed)]
            histories.setdefault(run.algorithm, []).append((history, run.evaluations))
    else:
        named = _named(runs)
        histories = {name: [(r.history, r.evaluations) for r in own] for name, own in named.items()}
    ax = axes(ax, 7, 4.2)
    lines, seen = {}, [np.empty(0)]
    for i, (name, own) in enumerate(zip(drawable(histories), histories.values(), strict=True)):
        evaluations, low, median, high = _quartiles(own)
        colour, dashes = CATEGORIES[i % len(CATEGORIES)], _DASHES[i % len(_DASHES)]
        ax.fill_between(evaluations, low, high, step="post", color=colour, alpha=0.18, lw=0)
        title = f"{name} ({len(own)} runs)" if len(own) > 1 else name
        lines[title] = ax.step(evaluations, median, where="post", color=colour, ls=dashes)[0]
        seen.append(median)
    if spans_decades(np.concatenate(seen)):
        ax.set_yscale("log")
    is_banded = any(len(own) > 1 for own in histories.values())
    what = "best value (median and middle half)" if is_banded else "best value"
    ax.set(xlabel="evaluations", ylabel=what)
    ax.xaxis.set_major_formatter("{x:,.10g}")
    if isinstance(runs, StudyResults):
        set_title(ax, _cell_name(*cell[["problem", "population"]].iloc[0]))
    if len(lines) > 1 or is_banded:
        legend(ax, lines)
    return tidy(ax, "y")


def time_split(
    runs: Runs, *, problem: str | None = None, population: int | None = None, ax: Axes | None = None
) -> Axes:
    """Each phase's share of the time, with the mean seconds per run beside it.

    runs:       a Result, a list of them, a dict of either by name, or a study's results.
    problem:    which of a study's problems, if it has several.
    population: which of its population sizes, if it has several.
    ax:         where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> runs = [eda.maximize(sum, eda.Bits(20), budget=50, seed=seed) for seed in range(3)]
    >>> time_split({"auto": runs}).get_xlabel()
    'share of the time (%)'
    """
    if isinstance(runs, StudyResults):
        cell = _cell(runs, problem, population).drop(columns="cpu_seconds")
        seconds = cell.groupby("algorithm", sort=False)[list(cell.filter(like="_seconds"))].mean()
        means = seconds.rename(columns=lambda column: column.removesuffix("_seconds"))
    else:
        timings = {name: [r.timings for r in own] for name, own in _named(runs).items()}
        means = pd.DataFrame({k: pd.DataFrame(v).fillna(0).mean() for k, v in timings.items()}).T
    means = means.fillna(0)
    split = pd.DataFrame([phases(row) for row in means.to_dict("records")]).fillna(0)
    split = split[sorted(split, key=lambda phase: phase == "other")]
    shares = 100 * split.div(split.sum(axis=1), axis=0).fillna(0)
    ax, rows = axes(ax, 7.5, 1.5 + 0.42 * len(means)), np.arange(len(means))
    bars = {}
    for i, (phase, share) in enumerate(shares.items()):
        colour = FAINT if phase == "other" else CATEGORIES[(i + 1) % len(CATEGORIES)]
        left = shares.iloc[:, :i].sum(axis=1)
        bars[str(phase)] = own = ax.barh(rows, share, 0.7, left, color=colour, ec="white")
        texts = [f"{part:.0f}%" if part >= 7 else "" for part in share]
        ax.bar_label(own, texts, label_type="center", size=8, color=INK)
    for row, total in enumerate(means["total"]):
        ax.text(101.5, row, f"{total:.3g} s", va="center", size=9, color=MUTED)
    name_ticks(ax.yaxis, rows, drawable(means.index))
    ax.set(xlim=(0, 100), ylim=(len(rows) - 0.5, -0.5), xlabel="share of the time (%)")
    legend(ax, bars, columns_above=5)
    return tidy(ax, None)


def success_grid(results: StudyResults, *, ax: Axes | None = None) -> Axes:
    """How many runs succeeded: a row for each problem and population, a column per algorithm.

    results: a study's.
    ax:      where to draw; by default a new figure.

    Returns the Axes.

    >>> import eda
    >>> study = eda.Study(problems=["onemax:8"], algorithms=["cga", "ga"], budget=200, seeds=2)
    >>> success_grid(study.run()).get_title()
    'study: runs that succeed'
    """
    if not isinstance(results, StudyResults):
        raise TypeError(f"success_grid takes a study's results, not {results!r}.")
    cells = results.summary().dropna(subset="successes")
    if cells.empty:
        raise ValueError("the study has no run with a known optimum or a target to succeed at.")
    names = pd.Series(map(_cell_name, cells["problem"], cells["population"]))
    rows, row_names = pd.factorize(names)
    columns, algorithms = pd.factorize(cells["algorithm"])
    shares = np.full((len(row_names), len(algorithms)), np.nan)
    shares[rows, columns] = cells["successes"] / cells["runs"]
    ax = axes(ax, 3.2 + 0.75 * len(algorithms), 1.6 + 0.3 * len(row_names))
    ax.pcolormesh(shares, cmap=figures.ramp(), vmin=0, vmax=1, ec="white", lw=1)
    for row, column, cell in zip(rows, columns, cells.itertuples(), strict=True):
        colour = "white" if shares[row, column] > 0.55 else INK
        text = f"{cell.successes}/{cell.runs}"
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=9, color=colour)
    ticks, titles = np.arange(len(algorithms)) + 0.5, drawable(algorithms)
    name_ticks(ax.xaxis, ticks, titles, rotation=30, ha="right", rotation_mode="anchor")
    name_ticks(ax.yaxis, np.arange(len(row_names)) + 0.5, list(row_names))
    ax.set_ylim(len(row_names), 0)
    set_title(ax, f"{drawable([results.name])[0]}: runs that succeed")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def _named(
    runs: Result | Iterable[Result] | Mapping[_Name, Result | Iterable[Result]],
) -> dict[Hashable, list[Result]]:
    groups = runs if isinstance(runs, Mapping) else {"": runs}
    named = {k: list(v) if isinstance(v, Iterable) else [v] for k, v in groups.items()}
    for own in named.values() or [[]]:
        if not own or not all(isinstance(result, Result) for result in own):
            raise TypeError("expected a Result, a list of them, a dict of either, or a study's.")
    return named


def _cell(results: StudyResults, problem: str | None, population: int | None) -> pd.DataFrame:
    """The finished runs of one problem and population, with those that take no population."""
    runs = results.runs[results.runs["status"] == "done"]
    if runs.empty:
        raise ValueError("the study has no finished run.")
    for column, chosen in {"problem": problem, "population": population}.items():
        known = runs[column].dropna().unique().tolist()
        if chosen is None and len(known) > 1:
            raise ValueError(f"pass {column}= with one of {', '.join(map(str, known))}.")
        if chosen is not None and chosen not in known:
            raise unknown(column, chosen, [str(value) for value in known])
        if chosen is not None:
            runs = runs[runs[column].isna() | (runs[column] == chosen)]
    return runs


def _cell_name(problem: str, population: int | None) -> str:
    (name,) = drawable([problem])
    return name if pd.isna(population) else f"{name}, population {population}"


def _quartiles(runs: Sequence[tuple[pd.DataFrame, int]]) -> tuple[np.ndarray, ...]:
    """From histories and their runs' lengths. NaN until every run has a feasible point."""
    feasible = [history[history["violation"] == 0] for history, _ in runs]
    ends = [[max(length for _, length in runs)], *(own["evaluations"] for own in feasible)]
    evaluations = np.unique(np.concatenate(ends).astype(float))
    best = np.array(
        [
            np.append(np.nan, own["value"])[own["evaluations"].searchsorted(evaluations, "right")]
            for own in feasible
        ],
        dtype=float,
    )
    best[np.isinf(best)] = np.nan
    return evaluations, *np.quantile(best, [0.25, 0.5, 0.75], axis=0)
