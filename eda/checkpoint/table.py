"""Evaluations as a table: a journal's, or a run's."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.reading import load
from eda.evaluation.judging import judged
from eda.evaluation.outcomes import Json

if TYPE_CHECKING:
    import pandas as pd


def read_journal(path: str | PathLike[str]) -> pd.DataFrame:
    """Every evaluation in a checkpoint, in the order asked. A run may still be writing to it.

    path: the checkpoint.

    Returns a DataFrame of the variables (x0, x1, ... if they have no names), then `value` or the
    named objectives, `violation`, `error` and any other outputs. A failed point has no value.
    `attrs` holds the run's settings.

    >>> import eda
    >>> _ = eda.maximize(sum, eda.Bits(2), budget=3, checkpoint="bits.db")
    >>> table = read_journal("bits.db")
    >>> len(table), list(table), table.attrs["sense"]
    (3, ['x0', 'x1', 'value', 'violation', 'error'], 'max')
    """
    stored = load(path)
    for warning in stored.warnings:
        warnings.warn(warning, stacklevel=2)
    names = [name for name, _ in stored.settings["objectives"]] or ["value"]
    violations = stored.violations
    if (aims := stored.aims) and len(violations):
        violations = np.array(judged(aims, stored.outcomes(range(len(violations))))[0].violations)
    table = evaluation_table(
        stored.space.frame(stored.rows),
        dict(zip(names, stored.values.reshape(-1, len(names)).T, strict=True)),
        violations,
        stored.errors,
        [stored.outputs.get(place, {}) for place in range(len(stored.rows))],
    )
    table.attrs = stored.settings
    return table


def evaluation_table(
    points: pd.DataFrame,
    values: Mapping[str, np.ndarray],
    violations: np.ndarray,
    errors: Sequence[str | None],
    outputs: Sequence[Mapping[str, Json]],
) -> pd.DataFrame:
    import pandas as pd

    failed = ~np.isfinite([*values.values(), violations]).all(axis=0)
    columns: dict[str, object] = {
        name: np.where(failed, np.nan, column) for name, column in values.items()
    }
    columns[_apart("violation", values)] = np.where(failed, np.nan, violations)
    columns[_apart("error", values)] = pd.array(list(errors), dtype="string")
    own, names = [*columns, "evaluation"], set(points.columns)
    points = points.rename(columns={name: _apart(name, {*own, *names}) for name in own})
    for name in dict.fromkeys(name for given in outputs for name in given):
        column = pd.Series([given.get(name) for given in outputs])
        columns[_apart(name, {*own, *columns, *points.columns})] = column
    table = pd.concat([points, pd.DataFrame(columns)], axis=1)
    table.index = pd.RangeIndex(1, len(table) + 1, name=_apart("evaluation", values))
    return table


def _apart(name: str, taken: Collection[str]) -> str:
    """`name`, with as many underscores added as make it new."""
    while name in taken:
        name += "_"
    return name
