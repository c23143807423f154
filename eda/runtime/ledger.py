"""The outcomes of a batch as they arrive, the count of evaluations, and the best among them.

Values here are oriented so that higher is better, and a failed point has value -inf and violation
inf, as in a `Population`.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from eda.core.population import Population


class Batch:
    """Rows that were asked for together. A value is None until it arrives."""

    __slots__ = ("first", "rows", "stop_reason", "values", "violations", "wanted")

    def __init__(self, rows: np.ndarray, first: int = 0, stop_reason: str | None = None) -> None:
        self.rows = rows
        #: The number of its first row, among all that the run has asked for.
        self.first = first
        #: Why the run ends with this batch, if it does.
        self.stop_reason = stop_reason
        #: Rows from here on need not be evaluated.
        self.wanted = len(rows)
        self.values: list[Any] = [None] * len(rows)
        self.violations = [0.0] * len(rows)

    def outstanding(self) -> list[int]:
        return [i for i in range(self.wanted) if self.values[i] is None]

    def population(self) -> Population:
        return Population(self.rows, np.array(self.values), np.array(self.violations))


@dataclass(slots=True)
class Ledger:
    evaluations: int = 0
    failures: int = 0
    row: np.ndarray | None = None
    value: float = -inf
    violation: float = inf
    improvements: list[tuple[int, float, float]] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        """Enter the outcomes that have arrived, in the order asked."""
        count, failures, violations = self.evaluations, self.failures, batch.violations
        for i, value in enumerate(batch.values):
            if value is None:
                continue
            count += 1
            violation = violations[i]
            if violation == inf:
                failures += 1
            elif violation < self.violation or (violation == self.violation and value > self.value):
                self.row, self.value, self.violation = batch.rows[i].copy(), value, violation
                self.improvements.append((count, value, violation))
        # Last, so that a batch cut short by Ctrl-C can be entered again.
        self.evaluations, self.failures = count, failures

    def copy(self) -> Ledger:
        return replace(self, improvements=self.improvements.copy())
