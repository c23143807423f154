"""The count of evaluations and the best point among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np


@dataclass(slots=True)
class Ledger:
    """Values are oriented so that higher is better, as in a `Population`."""

    evaluations: int = 0
    failures: int = 0
    row: np.ndarray | None = None
    value: float = -inf
    violation: float = inf
    improvements: list[tuple[int, float, float]] = field(default_factory=list)

    def add(
        self, rows: np.ndarray, values: Sequence[float | None], violations: Sequence[float]
    ) -> None:
        """Enter outcomes in the order asked, passing over those that are None."""
        for i, value in enumerate(values):
            if value is None:
                continue
            self.evaluations += 1
            violation = violations[i]
            if violation == inf:
                self.failures += 1
            elif violation < self.violation or (violation == self.violation and value > self.value):
                self.row, self.value, self.violation = rows[i].copy(), value, violation
                self.improvements.append((self.evaluations, value, violation))

    def copy(self) -> Ledger:
        return replace(self, improvements=self.improvements.copy())
