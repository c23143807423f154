"""Explain a journal, or a table of runs."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from reprlib import repr as short_repr

from eda.explanation import Explanation
from eda.runtime.result import Result
from eda.runtime.reviewing import read_result
from eda.sheets.cells import Reading, RunsLike
from eda.sheets.runs import read_runs
from problems.spaces.base import SearchSpace


def explain(
    source: SearchSpace | Result | str | PathLike[str],
    runs: RunsLike = None,
    objective: str | None = None,
    *,
    sense: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    missing: str | Sequence[str] | None = None,
) -> Explanation:
    """Say which variables matter and which interact, whatever chose the points.

    source:    the space of `runs`; or, without them, a `Result` or the path of a journal.
    runs:      a DataFrame, or a CSV or Excel file, with a column for each variable. Rows that
               failed or have no result yet are left out.
    objective: the column to explain; of a run, the objective, if it has several.
    sense:     "max" or "min", for a table. With it, the summary says what to set each variable to.
    separator, decimal, sheet, encoding, missing: how to read a file, as in `depnet.read_table`.

    Returns an `Explanation`, which prints as a summary.

    >>> import eda, numpy as np
    >>> space = eda.Space({"heat": eda.Real(20, 80), "stirred": bool, "time": eda.Int(1, 9)})
    >>> runs = space.frame(space.design(30, np.random.default_rng(0)))
    >>> runs["yield"] = runs["heat"] + 10 * runs["stirred"]
    >>> explain(space, runs, "yield").effects()["importance"].round(1).to_dict()
    {'heat': 0.9, 'stirred': 0.1, 'time': 0.0}
    """
    if isinstance(source, SearchSpace):
        if runs is None or not isinstance(objective, str):
            raise TypeError('give the runs and the column, as in explain(space, runs, "yield").')
        reading = Reading(separator, decimal, sheet, encoding, missing=missing)
        read = read_runs(source, runs, [objective], reading)
        done = ~read.pending
        rows, values = read.rows[done], read.values[done, 0]
        feasible = read.exact[done] & source.allowed(rows)
        return Explanation(
            source, rows, values, name=objective, sense=sense, feasible=feasible, notes=read.notes
        )
    if not isinstance(source, Result | str | PathLike):
        raise TypeError(f"explain takes a space, a Result or a journal, not {short_repr(source)}.")
    if runs is not None:
        raise TypeError(
            "a table of runs needs its space first, as eda.Space({...}) or eda.Space.read(path); "
            "to choose among a run's objectives, pass objective=."
        )
    result = source if isinstance(source, Result) else read_result(source)
    explanation = result.explanation(objective)
    if sense not in (None, explanation.sense):
        aim = f"{explanation.sense}imised {explanation.name}"
        raise ValueError(f"the run {aim}, and cannot be turned round; leave the direction out.")
    return explanation
