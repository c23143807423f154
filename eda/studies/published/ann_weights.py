"""The experiments of the chapter on network weights (Cotta, Alba, Sagarna and Larrañaga)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from itertools import product, starmap
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from depnet.io.tables import read_table
from eda.core import registry
from eda.core.algorithm import Algorithm
from eda.neural.classifier import NeuralClassifier
from eda.neural.validation import fold_scores, mean_scores, scores, stratified_folds
from eda.studies.published.ann_weights_report import CHAPTER, MILESTONES, report
from eda.studies.report import StudyReport
from eda.studies.running import run_trials
from eda.studies.store import Record
from eda.studies.trials import Trial
from problems import data
from problems.checks import unknown, whole_number
from problems.neural import CHAPTER_LAYERS, SCALINGS
from problems.spaces.arrays import Reals

BUDGET, QUICK_BUDGET, FOLDS = 50_000, 2_000, 5
_LONGER = 4  # the runs of the convergence plot are this much longer, and as many times fewer
_LAYERS = {**CHAPTER_LAYERS, "kiln": (4,)}


def reproduce(
    *,
    quick: bool = False,
    problems: Sequence[str] | None = None,
    algorithms: Sequence[str] | None = None,
    seeds: int | None = None,
    kiln: str | PathLike[str] | None = None,
    scaling: str = "standard",
    per_pattern: bool = False,
    **running: Any,
) -> StudyReport:
    """Nine algorithms on each table, or those asked for. `running` goes to `run_trials`."""
    seeds = (2 if quick else 10) if seeds is None else whole_number("seeds", seeds, most=1_000)
    budget, tables = QUICK_BUDGET if quick else BUDGET, _tables(problems, kiln)
    if scaling not in SCALINGS:
        raise unknown("scaling", scaling, SCALINGS)
    chosen = {name: _algorithm(name, per_pattern) for name in algorithms or CHAPTER["bc"]}
    digests = {name: sha256(table.to_csv().encode()).hexdigest() for name, table in tables.items()}

    def trial(seed: int, table: str, name: str, experiment: str) -> Trial:
        is_long = experiment == "convergence"
        settings: Record = {"budget": budget * (_LONGER if is_long else 1), "scaling": scaling}
        model = NeuralClassifier(
            layers=_LAYERS[table], algorithm=chosen[name], penalty=0, seed=seed, **settings
        )
        labels = {"experiment": experiment, "problem": table, "algorithm": name, "seed": seed}
        settings |= {"table": digests[table], "per_pattern": per_pattern and name.endswith("bp")}
        perform = partial(_converge if is_long else _score, model, tables[table])
        return Trial(labels, labels | settings, perform)

    # The chapter plots KILN, which Ecoli is most like.
    plotted = next(name for name in ("kiln", "ecoli", "bc") if name in tables)
    trials = list(starmap(trial, product(range(1, seeds + 1), tables, chosen, ["scores"])))
    long_seeds = range(1, -(-seeds // _LONGER) + 1)
    trials += starmap(trial, product(long_seeds, [plotted], chosen, ["convergence"]))
    records = run_trials(trials, about={"name": "ann-weights"}, **running)
    method = (
        f"{seeds} seeds, {budget:,} evaluations a run, {FOLDS} folds, {scaling} scaling, and "
        f"backpropagation {'per pattern' if per_pattern else 'in batch'}"
    )
    return report(records, method, running.get("out"))


def _algorithm(name: str, per_pattern: bool) -> Algorithm:
    options = {"per_pattern": per_pattern} if name.endswith("bp") else {}
    return registry.algorithm_for(Reals(1, -1, 1), registry.algorithm(name, **options))


def _tables(
    names: Sequence[str] | None, kiln: str | PathLike[str] | None
) -> dict[str, pd.DataFrame]:
    names = names or [*data.TABLES, *(["kiln"] if kiln else [])]
    for name in set(names) - set(_LAYERS):
        raise unknown("problem", name, _LAYERS)
    return {name: _kiln(kiln) if name == "kiln" else data.table(name) for name in names}


def _kiln(path: str | PathLike[str] | None) -> pd.DataFrame:
    if path is None:
        raise ValueError("KILN is not public; give your copy with --kiln FILE.")
    table = read_table(path)
    is_numeric = all(dtype.kind in "iuf" for dtype in table.dtypes.iloc[:-1])
    if table.shape[1] != 9 or not is_numeric or table.isna().any(axis=None):
        raise ValueError(f"{path}: each row of KILN must have 8 numbers, and then the class.")
    stratified_folds(table.iloc[:, -1], FOLDS, seed=0)
    return table


def _score(model: NeuralClassifier, table: pd.DataFrame) -> Record:
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    held_out = mean_scores(list(fold_scores(model, X, y, stratified_folds(y, FOLDS, model.seed))))
    return {
        "train_rmse": scores(model.fit(X, y), X, y).rmse,
        "cv_rmse": held_out.rmse,
        "cv_correct_pct": held_out.correct_pct,
    }


def _converge(model: NeuralClassifier, table: pd.DataFrame) -> Record:
    history = model.fit(table.iloc[:, :-1], table.iloc[:, -1]).result_.history
    end = model.budget or BUDGET
    marks = np.union1d(np.geomspace(1, end, 120).astype(int), end // np.array(MILESTONES))
    latest = np.searchsorted(history["evaluations"], marks, side="right") - 1
    return {"curve": list(zip(marks.tolist(), history["value"].iloc[latest].tolist(), strict=True))}
