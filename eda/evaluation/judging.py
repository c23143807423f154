"""Hold what was measured against its limits and the values to match.

A journal keeps outcomes as they were measured, so a run can go on under other limits.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from eda.core.aims import Aims
from eda.evaluation.outcomes import Outcomes


def measured(outcomes: Outcomes, limited: Sequence[str]) -> np.ndarray:
    """A row for each point: its values, those of its `limited` outputs, and its violation."""
    count = len(outcomes.values)
    outputs = (outcomes.outputs.get(i, {}).get(name) for i in range(count) for name in limited)
    numbers = [output if isinstance(output, int | float) else nan for output in outputs]
    others = np.reshape(numbers, (count, len(limited)))
    return np.column_stack([outcomes.values, others, outcomes.violations]).astype(float)


def judged(aims: Aims, outcomes: Outcomes) -> tuple[Outcomes, np.ndarray]:
    """The outcomes as a search ranks them, and as `measured`.

    A matched outcome becomes an output, and its distance the value. An excess is a violation.
    """
    table = measured(outcomes, aims.others)
    quantities, first = table[:, :-1], len(aims.senses)
    values = quantities[:, : len(aims.objectives)].copy()
    values[:, first:] = -aims.gains(quantities)[:, first:]
    outputs = dict(outcomes.outputs)
    for i, row in enumerate(quantities[:, first:].tolist() if aims.matches else ()):
        outputs[i] = dict(zip(aims.matches, row, strict=False)) | outputs.get(i, {})
    violations = np.where(
        np.isfinite(table).all(axis=1), table[:, -1] + aims.excess(quantities), nan
    )
    listed = list(map(tuple, values.tolist())) if values.shape[1] > 1 else values[:, 0].tolist()
    return replace(outcomes, values=listed, violations=violations.tolist(), outputs=outputs), table
