"""The best point of a journal whose values are noisy: the best single value would be luck."""

from __future__ import annotations

from collections import defaultdict
from math import isfinite, sqrt

import numpy as np

from eda.checkpoint.layout import Header
from eda.core.population import Population
from eda.core.statistics import standard_error
from eda.core.task import Report

#: A mean is marked down by this many standard errors, so that a well-tried point beats a lucky one.
_CAUTION = 3.0


def as_setting(report: Report, evaluations: int) -> Header | None:
    """A run's own estimate, so that its journal can give the answer that the run gave."""
    if not report.estimate:
        return None
    (row, value), error = report.estimate, report.standard_error
    return {
        "evaluations": evaluations,
        "row": row.tolist(),
        "gain": float(value),
        "standard_error": None if error is None else float(error),
        "repeats": int(report.repeats),
    }


def estimate(report: Report, outcomes: Population, setting: Header | None) -> None:
    """Fill in the report's estimate: from `setting` if that is up to date, or else from repeats."""
    if setting and setting["evaluations"] == len(outcomes):
        report.estimate = np.array(setting["row"], outcomes.rows.dtype), setting["gain"]
        report.standard_error, report.repeats = setting["standard_error"], setting["repeats"]
        return
    tried: dict[bytes, list[float]] = defaultdict(list)
    feasible = outcomes[outcomes.violations == 0]
    for row, value in zip(feasible.rows, feasible.values.tolist(), strict=True):
        if isfinite(value):
            tried[row.tobytes()].append(value)
    repeated = {key: np.array(values) for key, values in tried.items() if len(values) > 1}
    if all(values.min() == values.max() for values in repeated.values()):
        return
    freedom = sum(len(values) - 1 for values in repeated.values())
    squares = sum(len(values) * values.var() for values in repeated.values())
    noise = sqrt(squares / freedom)
    key = max(tried, key=lambda k: sum(v := tried[k]) / len(v) - _CAUTION * noise / sqrt(len(v)))
    report.estimate = np.frombuffer(key, outcomes.rows.dtype), float(np.mean(tried[key]))
    report.repeats = len(tried[key])
    report.standard_error = standard_error(squares, freedom, report.repeats)
