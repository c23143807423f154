"""The experiments of the EDNA paper (Gámez, Mateo and Puerta 2008), published beside measured."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import pandas as pd

from eda.studies.report import StudyReport, cell_text, cross_table, markdown_table
from eda.studies.results import CELL, PHASES, StudyResults, failures_text, tests_text
from eda.studies.store import Record
from eda.studies.study import Study

_PAPER = tomllib.loads(files(__package__).joinpath("edna_2008.toml").read_text(encoding="utf-8"))
_FAMILIES = ("trap", "mmdp", "hiff", "htrap")
_TITLES = {
    "successes": "runs that reach the optimum",
    "relative_time": "time relative to edna-mean",
    "ms_per_evaluation": "milliseconds per evaluation",
}
#: Presets with an option, by their labels here.
_VARIANTS = {
    "hboa-graph": {"name": "hboa", "local_structure": "graph"},
    **{f"blocks-{g}": {"name": "edna-blocks", "gate": g} for g in ("table", "mean", "noisy-or")},
}
_WHOLE = {
    "problems": list(_PAPER["successes"]["2048"]),
    "algorithms": [*_PAPER["algorithms"], "edna-rtr", "edna-blocks", *_VARIANTS],
    "populations": [2048, 1024, 512],
    "seeds": 30,
}
_QUICK = {
    "problems": ["trap:5x5", "trap:5x9", "mmdp:3", "mmdp:5", "hiff:4", "hiff:5", "htrap:3x3"],
    "populations": [1024],
    "seeds": 10,
}


def reproduce(
    *,
    quick: bool = False,
    problems: Sequence[str] | None = None,
    algorithms: Sequence[str] | None = None,
    populations: Sequence[int] | None = None,
    seeds: int | None = None,
    **running: Any,
) -> StudyReport:
    """The whole grid, or the slice of it that is asked for. `running` goes to `Study.run`."""
    asked = {"problems": problems, "algorithms": algorithms, "populations": populations}
    changes = {key: value for key, value in (asked | {"seeds": seeds}).items() if value is not None}
    grid: Record = _WHOLE | (_QUICK if quick else {}) | changes
    baseline = "edna-mean" if "edna-mean" in grid["algorithms"] else None
    grid["algorithms"] = {name: _VARIANTS.get(name, name) for name in grid["algorithms"]}
    study = Study(name="edna-2008", generations=100, baseline=baseline, **grid)
    return beside_published(study.run(**running))


def published() -> pd.DataFrame:
    """Tables 1 to 12: a row for each problem, population and algorithm."""
    cells: dict[tuple, dict[str, float]] = {}
    for measure in _TITLES:
        for population, table in _PAPER[measure].items():
            for problem, figures in table.items():
                for algorithm, figure in zip(_PAPER["algorithms"], figures, strict=True):
                    cells.setdefault((problem, int(population), algorithm), {})[measure] = figure
    index = pd.MultiIndex.from_tuples(cells, names=[*CELL, "algorithm"])
    table = pd.DataFrame(list(cells.values()), index, dtype=float)
    # The paper gives these at 2048 alone, as they hardly change with the population.
    rates = table["ms_per_evaluation"].groupby(["problem", "algorithm"]).transform("first")
    return table.assign(ms_per_evaluation=rates).reset_index()


def beside_published(results: StudyResults) -> StudyReport:
    tables = results.report().tables
    summary = tables["summary"].merge(
        published(), how="left", on=[*CELL, "algorithm"], suffixes=("", "_published")
    )
    if results.baseline != "edna-mean":
        summary["relative_time"] = float("nan")
    tables["summary"] = summary
    sections = [
        "# The EDNA paper's experiments",
        f"Each cell is measured (published). Measured: {summary['runs'].max()} runs a cell on "
        "scrambled problems, in CPU time.\nPublished: 30 runs a cell on a 3 GHz Pentium IV, by "
        "Gámez, Mateo and Puerta (GECCO 2008);\n"
        "their times per evaluation are for population 2048.",
    ]
    family_of = summary["problem"].str.partition(":")[0]
    for m, (measure, title) in enumerate(_TITLES.items()):
        for f, family in enumerate(_FAMILIES):
            if len(cells := summary[family_of == family]):
                heading = f"## Table {4 * m + f + 1}: {family}, {title}"
                sections.append(f"{heading}\n\n{_grid(cells, measure)}")
    sections.append(f"## Table 13: per cent of the time on the model\n\n{_split(summary)}")
    sections += [tests_text(tables)] if len(tables["kruskal_wallis"]) else []
    return StudyReport("\n\n".join(sections + failures_text(results.runs)) + "\n", tables)


def _grid(cells: pd.DataFrame, measure: str) -> str:
    ours = cells[measure].astype(float).map(cell_text)
    theirs = cells[f"{measure}_published"].map(cell_text)
    if measure == "successes" and (cells["runs"] != 30).any():
        ours += "/" + cells["runs"].astype(str)
        theirs = theirs.where(theirs == "-", theirs + "/30")
    sizes = cells["problem"].str.partition(":")[2]
    return cross_table(cells[["population", "algorithm"]], sizes, map(_pair, ours, theirs))


def _split(summary: pd.DataFrame) -> str:
    """The range, over cells, of each phase's median share."""
    rows = []
    for algorithm, cells in summary.groupby("algorithm", sort=False):
        row = {"algorithm": algorithm}
        for phase in PHASES:
            shares = 100 * cells[f"{phase}_share"]
            theirs = dict(zip(_PAPER["algorithms"], _PAPER["split"][phase], strict=True))
            row[phase] = _pair(_range([shares.min(), shares.max()]), _range(theirs.get(algorithm)))
        rows.append(row)
    return markdown_table(pd.DataFrame(rows))


def _range(ends: list[float] | None) -> str:
    return "-" if ends is None or pd.isna(ends[0]) else "{:.1f}-{:.1f}".format(*ends)


def _pair(ours: str, theirs: str) -> str:
    return ours if theirs == "-" else f"{ours} ({theirs})"
