"""The runs of a study as tidy tables, with summaries and tests."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike

import numpy as np
import pandas as pd

from eda.studies import comparisons
from eda.studies.report import StudyReport, cell_text, markdown_table
from eda.studies.running import stored_trials
from eda.studies.store import Record
from problems.checks import unknown

CELL = ["problem", "population"]
PHASES = ("structure", "parameters", "sampling")
_RUN = [*CELL, "algorithm", "seed"]
_COLUMNS = {
    "problem": "object",
    "population": "Int64",
    "algorithm": "object",
    "seed": "int64",
    "status": "object",
    "success": "boolean",
    "sense": "object",
    "value": "float64",
    "violation": "float64",
    "evaluations": "Int64",
    "evaluations_to_success": "Int64",
    "stop_reason": "object",
    "cpu_seconds": "float64",
    **{f"{phase}_seconds": "float64" for phase in ("total", *PHASES, "evaluation")},
    "error": "object",
    "version": "object",
}


class StudyResults:
    """What a study measured, as `Study.run` and `StudyResults.load` give it.

    records:  a dict for each run, as they are stored.
    name:     the report's title.
    baseline: the algorithm that times are relative to.

    `runs` is a table with a row for each run, and `histories` one for each new best point of each.

    >>> import eda
    >>> study = eda.Study(problems=["onemax:30"], algorithms=["cga", "ga"], budget=60, seeds=3)
    >>> results = study.run(out="kept")
    >>> results.summary()[["algorithm", "runs", "successes"]].to_numpy().tolist()
    [['cga', 3, 0], ['ga', 3, 0]]
    >>> len(results.kruskal_wallis()), len(results.mann_whitney("cpu_seconds"))
    (1, 1)
    >>> results.report().save("kept")
    >>> StudyResults.load("kept")
    <StudyResults study: 6 runs>
    """

    def __init__(self, records: Sequence[Record], *, name: str, baseline: str) -> None:
        self.name, self.baseline = name, baseline
        self.runs = pd.DataFrame(records, columns=list(_COLUMNS)).astype(_COLUMNS)
        self.runs["version"] = [r.get("version", "0.1.0") for r in records]  # it stored none
        steps = [[*map(r.get, _RUN), *step] for r in records for step in r.get("history", ())]
        columns = [*_RUN, "evaluations", "value", "violation"]
        self.histories = pd.DataFrame(steps, columns=columns).astype({"population": "Int64"})

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> StudyResults:
        """Returns the runs stored in a study's `folder`, even if it is still running."""
        records, about = stored_trials(folder)
        if "baseline" not in about:
            raise ValueError(f"{folder} holds another kind of study; read its runs.csv.")
        return cls(records, name=about["name"], baseline=about["baseline"])

    def summary(self) -> pd.DataFrame:
        """Returns a row for each problem, population and algorithm.

        The columns count `runs`, `failed` runs and `successes` (with Wilson's 95% interval), and
        give the median `value`, the evaluations and the times. A failed run is not a success.
        """
        runs = self.runs
        modelling = runs[[f"{phase}_seconds" for phase in PHASES]].sum(axis=1)
        shares = {f"{phase}_share": runs[f"{phase}_seconds"] / modelling for phase in PHASES}
        runs = runs.assign(failed=runs["status"] == "failed", **shares)
        cells = runs.groupby([*CELL, "algorithm"], sort=False, dropna=False)
        table = cells.agg(
            runs=("seed", "size"),
            failed=("failed", "sum"),
            value=("value", "median"),
            evaluations=("evaluations", "mean"),
            evaluations_to_success=("evaluations_to_success", "median"),
            cpu_seconds=("cpu_seconds", "mean"),
            **{share: (share, "median") for share in shares},
        ).astype({"evaluations": float, "evaluations_to_success": float})
        table.insert(2, "successes", cells["success"].sum(min_count=1).astype("Int64"))
        intervals = [
            (np.nan, np.nan) if pd.isna(count) else comparisons.success_interval(int(count), total)
            for count, total in zip(table["successes"], table["runs"], strict=True)
        ]
        table.insert(3, "success_low", [low for low, _ in intervals])
        table.insert(4, "success_high", [high for _, high in intervals])
        table = table.reset_index()
        own = table["cpu_seconds"].where(table["algorithm"] == self.baseline)
        base = own.groupby([table[column] for column in CELL], dropna=False).transform("first")
        return table.assign(
            relative_time=table["cpu_seconds"] / base,
            ms_per_evaluation=1000 * table["cpu_seconds"] / table["evaluations"],
        )

    def kruskal_wallis(self, measure: str = "rank") -> pd.DataFrame:
        """Whether the algorithms differ, for each problem and population.

        `measure` is a numeric column of `runs`, or "rank": higher for a run that is nearer to
        feasible, then better in value, then, among successes, sooner.

        Returns a row for each, with `H`, `p`, and `p_holm`, which is corrected over all the rows.
        """
        return comparisons.kruskal_wallis(self._measured(measure), measure, CELL)

    def mann_whitney(self, measure: str = "rank") -> pd.DataFrame:
        """Which pairs of algorithms differ in `measure`, which is as for `kruskal_wallis`.

        Returns a row for each pair on each problem and population, with `U`, `p`, the corrected
        `p_holm`, and `effect`: the chance that a run of `first` is above one of `second`.
        """
        return comparisons.mann_whitney(self._measured(measure), measure, CELL)

    def report(self) -> StudyReport:
        """Returns the `text` in Markdown and the `tables`, with `save(folder)` to write both."""
        tables = {
            "runs": self.runs,
            "histories": self.histories,
            "summary": self.summary(),
            "kruskal_wallis": self.kruskal_wallis(),
            "mann_whitney": self.mann_whitney(),
        }
        return StudyReport(_text(self.name, self.baseline, tables), tables)

    def __str__(self) -> str:
        return self.report().text

    def __repr__(self) -> str:
        return f"<StudyResults {self.name}: {len(self.runs):,} runs>"

    def _measured(self, measure: str) -> pd.DataFrame:
        runs = self.runs[self.runs["status"] == "done"]
        success = runs["success"].fillna(False).to_numpy(bool)
        value = runs["value"].where(runs["sense"] == "max", -runs["value"]).fillna(-np.inf)
        effort = runs["evaluations_to_success"].to_numpy(float, na_value=0)
        # Successes tie in value, however far each overshot a target.
        keys = [-runs["violation"], np.where(success, np.inf, value), -effort]
        ranks = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
        runs = runs.assign(rank=ranks)
        if measure not in (numeric := runs.select_dtypes("number").columns):
            raise unknown("measure", measure, numeric)
        return runs


def tests_text(tables: dict[str, pd.DataFrame]) -> str:
    """Both kinds of test in one table: who is significantly ahead of whom."""
    overall, pairs = tables["kruskal_wallis"], tables["mann_whitney"]
    wins: dict[tuple, dict[str, list[str]]] = {}
    for pair in pairs[pairs["p_holm"] < 0.05].itertuples():
        winner, loser = (
            (pair.first, pair.second) if pair.effect > 0.5 else (pair.second, pair.first)
        )
        wins.setdefault((pair.problem, pair.population), {}).setdefault(winner, []).append(loser)
    verdicts = []
    for cell in overall.itertuples():
        ahead = sorted(
            wins.get((cell.problem, cell.population), {}).items(), key=lambda w: -len(w[1])
        )
        verdicts.append("; ".join(f"{a} > {', '.join(behind)}" for a, behind in ahead) or "none")
    table = overall[[*CELL, "H", "p_holm"]].assign(differences=verdicts)
    return (
        "## Tests\n\nRuns are ranked by their best value, and successes by their evaluations. "
        "H and p are Kruskal-Wallis;\nthe differences are the pairs with p < 0.05 by Mann-Whitney. "
        "Both have Holm's correction.\n\n"
        + markdown_table(table.rename(columns={"p_holm": "p"}), labels=5)
    )


def failures_text(runs: pd.DataFrame) -> list[str]:
    """A section on the failed runs, if there are any."""
    failed = runs[runs["status"] == "failed"]
    counts = failed.groupby(["problem", "algorithm", "error"], sort=False).size()
    table = markdown_table(counts.reset_index(name="runs"), labels=3)
    return [f"## Failed runs\n\n{table}"] if len(failed) else []


def _text(name: str, baseline: str, tables: dict[str, pd.DataFrame]) -> str:
    summary = tables["summary"]
    labels = summary[[*CELL, "algorithm"]]
    outcomes = {
        "successes": [f"{cell_text(row.successes)}/{row.runs}" for row in summary.itertuples()],
        "95% interval": [
            "-" if pd.isna(low) else f"{low:.0%}-{high:.0%}"
            for low, high in zip(summary["success_low"], summary["success_high"], strict=True)
        ],
        "median value": summary["value"].map("{:.8g}".format, na_action="ignore"),
        "mean evaluations": summary["evaluations"],
        "median to success": summary["evaluations_to_success"],
    }
    times = {
        "CPU seconds": summary["cpu_seconds"],
        "relative": summary["relative_time"],
        "ms/evaluation": summary["ms_per_evaluation"],
        **{p: summary[f"{p}_share"].map("{:.0%}".format, na_action="ignore") for p in PHASES},
    }
    sections = [
        f"# {name}",
        f"## Outcomes\n\n{markdown_table(labels.assign(**outcomes), labels=3)}",
        f"## Time\n\nMean per run, and relative to {baseline}. The last three columns share out "
        f"the time spent on the model.\n\n{markdown_table(labels.assign(**times), labels=3)}",
        *([tests_text(tables)] if len(tables["kruskal_wallis"]) else []),
        *failures_text(tables["runs"]),
    ]
    if len(versions := tables["runs"]["version"].value_counts()) > 1:
        shares = ", ".join(f"{count:,} by {version}" for version, count in versions.items())
        sections.insert(1, f"The runs were made by several versions of depnet: {shares}.")
    return "\n\n".join(sections) + "\n"
