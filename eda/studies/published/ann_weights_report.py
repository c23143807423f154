"""The ann-weights study's tables, tests and plot, with the chapter's figures beside ours."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from io import BytesIO
from os import PathLike
from pathlib import Path

import pandas as pd

from depnet.io.files import write_bytes
from eda.studies.comparisons import kruskal_wallis, mann_whitney
from eda.studies.report import StudyReport, cross_table, markdown_table
from eda.studies.results import failures_text
from eda.studies.store import Record

CHAPTER = tomllib.loads(files(__package__).joinpath("ann_weights.toml").read_text(encoding="utf-8"))
#: The convergence table shows the longest run divided by each of these.
MILESTONES = (200, 20, 4, 2, 1)
_MEASURES = {"train_rmse": "training RMSE", "cv_rmse": "test RMSE", "cv_correct_pct": "% correct"}
_CELL = ["problem", "algorithm"]
_PURE = ("steady-ga", "es", "umda-c", "mimic-c")
# The only comparisons that the chapter found not significant at 0.05.
_NOT_SIGNIFICANT = {
    ("kiln", "without bp", "train_rmse"): 0.5743,
    ("kiln", "es, es+bp", "train_rmse"): 0.6305,
    ("kiln", "es, es+bp", "cv_rmse"): 0.9118,
}


def report(records: Sequence[Record], method: str, out: str | PathLike[str] | None) -> StudyReport:
    columns = ["experiment", *_CELL, "seed", "status", *_MEASURES, "cpu_seconds", "error"]
    runs = pd.DataFrame(records, columns=columns)
    scored = runs[runs["experiment"] == "scores"]
    points = [[*map(r.get, [*_CELL, "seed"]), *at] for r in records for at in r.get("curve", ())]
    curves = pd.DataFrame(points, columns=[*_CELL, "seed", "evaluations", "train_rmse"])
    summary, tests = _summary(scored), _tests(scored)
    sections = [
        "# Training network weights",
        f"Measured: {method}; mean ± standard deviation.\nPublished: by Cotta, Alba, Sagarna and "
        "Larrañaga, with 50,000 evaluations. Their test RMSE is\nmostly about half their training "
        "RMSE, so compare the other two columns. Ecoli has 7 inputs\nhere, where they count 8.",
    ]
    for problem, cells in summary.groupby("problem", sort=False):
        sections.append(f"## {problem}\n\n{_beside_published(cells)}")
    if len(tests):
        sections.append(f"## Tests\n\nEach cell is the measured p (published).\n\n{_grid(tests)}")
    if len(curves):
        sections.append(f"## Convergence on {curves['problem'][0]}\n\n{_convergence(curves, out)}")
    tables = {"runs": runs, "summary": summary, "tests": tests, "convergence": curves}
    return StudyReport("\n\n".join(sections + failures_text(runs)) + "\n", tables)


def _summary(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (problem, algorithm), own in runs.groupby(_CELL, sort=False):
        row = {"problem": problem, "algorithm": algorithm, "runs": own["train_rmse"].count()}
        published = CHAPTER[problem].get(algorithm, [[float("nan")] * 2] * 3)
        for measure, (mean, deviation) in zip(_MEASURES, published, strict=True):
            row |= {measure: own[measure].mean(), f"{measure}_sd": own[measure].std()}
            row |= {f"{measure}_published": mean, f"{measure}_published_sd": deviation}
        rows.append(row)
    return pd.DataFrame(rows)


def _beside_published(cells: pd.DataFrame) -> str:
    titles, columns = ["algorithm"], [cells["algorithm"].tolist()]
    for measure, title in _MEASURES.items():
        digits = 2 if measure.endswith("pct") else 4
        for name in (measure, f"{measure}_published"):
            titles.append(title if name == measure else f"published {title.split()[0]}")
            pairs = cells[[name, f"{name}_sd"]].to_numpy(float)
            texts = [[f"{x:.{digits}f}" for x in pair if pd.notna(x)] for pair in pairs]
            columns.append([" ± ".join(text) or "-" for text in texts])
    return markdown_table(pd.DataFrame(dict(zip(titles, columns, strict=True))))


def _tests(runs: pd.DataFrame) -> pd.DataFrame:
    """The chapter's own comparisons and, as there, with no correction for their number."""
    groups = {"without bp": _PURE, "with bp": [f"{name}+bp" for name in _PURE]}
    groups |= {f"{name}, {name}+bp": [name, f"{name}+bp"] for name in _PURE}
    rows = []
    for group, members in groups.items():
        is_pair = len(members) == 2
        test, title = (
            (mann_whitney, "Mann-Whitney") if is_pair else (kruskal_wallis, "Kruskal-Wallis")
        )
        for measure in _MEASURES:
            for found in test(
                runs[runs["algorithm"].isin(members)], measure, ["problem"]
            ).itertuples():
                published = _NOT_SIGNIFICANT.get((found.problem, group, measure), "below 0.05")
                rows.append((found.problem, title, group, measure, found.p, str(published)))
    table = pd.DataFrame(rows, columns=["problem", "test", "among", "measure", "p", "p_published"])
    return table.sort_values("problem", kind="stable")


def _grid(tests: pd.DataFrame) -> str:
    texts = [f"{test.p:.2g} ({test.p_published})" for test in tests.itertuples()]
    return cross_table(tests[["problem", "test", "among"]], tests["measure"].map(_MEASURES), texts)


def _convergence(curves: pd.DataFrame, out: str | PathLike[str] | None) -> str:
    means = curves.pivot_table("train_rmse", "evaluations", "algorithm", sort=False)
    marks = [means.index[-1] // part for part in MILESTONES]
    table = pd.DataFrame({f"{mark:,}": means.loc[mark].map("{:.4f}".format) for mark in marks})
    text = (
        f"The best training RMSE after so many evaluations (seeds: {curves['seed'].nunique()})."
        f"\n\n{markdown_table(table.reset_index())}"
    )
    if out is None:
        return text
    if not find_spec("matplotlib"):
        return f'{text}\n\nFor the plot, `pip install ".[plot]"` and give the same command again.'
    _plot(means, curves["problem"][0], Path(out, "convergence.png"))
    return f"{text}\n\n![Training RMSE against evaluations](convergence.png)"


def _plot(means: pd.DataFrame, problem: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    alone, helped = figure.subplots(1, 2, sharey=True)
    colours: dict[str, str] = {}
    for name, curve in means.loc[100:].items():
        colour = colours.setdefault(name.removesuffix("+bp"), f"C{len(colours)}")
        (helped if name.endswith("bp") else alone).semilogx(curve, label=name, color=colour)
    for axes, title in ((alone, "Without backpropagation"), (helped, "With backpropagation")):
        axes.set(title=title, xlabel="evaluations")
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend(loc="upper right")
    alone.set_ylabel(f"best training RMSE on {problem}")
    figure.savefig(picture := BytesIO(), format="png", dpi=130)
    write_bytes(path, picture.getvalue())
