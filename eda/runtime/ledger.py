"""The count of a run's evaluations, and the best among them.

Values here are oriented so that higher is better, and a failed point has value -inf and violation
inf, as in a `Population`.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import inf

from eda.runtime.outstanding import Arrivals
from problems.spaces.types import Row


@dataclass(slots=True)
class Ledger:
    evaluations: int = 0
    failures: int = 0
    row: Row | None = None
    value: float = -inf
    violation: float = inf
    improvements: list[tuple[int, float, float]] = field(default_factory=list)

    def add(self, arrivals: Arrivals) -> None:
        outcomes, values, violations, _, _ = arrivals
        count, failures = self.evaluations, self.failures
        if not (self.violation or any(violations)) and max(values) <= self.value:
            self.evaluations += len(values)
            return
        for i, violation in enumerate(violations):
            if violation == inf:
                failures += 1
            elif violation < self.violation or (
                violation == self.violation and values[i] > self.value
            ):
                self.row, self.value, self.violation = outcomes.rows[i].copy(), values[i], violation
                self.improvements.append((count + i + 1, values[i], violation))
        # Last, so that a batch cut short by Ctrl-C can be entered again.
        self.evaluations, self.failures = count + len(values), failures

    def including(self, arrivals: Arrivals | None) -> Ledger:
        """Returns a copy, with the `arrivals` added."""
        copy = replace(self, improvements=self.improvements.copy())
        if arrivals:
            copy.add(arrivals)
        return copy
