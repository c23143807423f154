"""The count of a run's evaluations, the best among them, and the evaluations themselves.

Values here are oriented so that higher is better, and a failed point has value -inf and violation
inf, as in a `Population`.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

import numpy as np

from eda.core.population import Population
from eda.evaluation.outcomes import Json
from eda.runtime.outstanding import Arrivals
from problems.spaces.types import Row, Rows

#: A run keeps its first evaluations, up to this much memory. A journal keeps them all.
KEPT_BYTES = 64 * 2**20
#: Beyond that, with several objectives, the dominated are weeded out each time this many are new.
_WEEDED_EVERY = 4096
#: Up to this many outcomes are quicker to go through without NumPy.
_FEW = 64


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
        places: Iterable[int] = range(len(values))
        if len(values) > _FEW and not outcomes.violations.any():
            highest = np.maximum.accumulate(outcomes.values)
            places = [0, *(1 + np.flatnonzero(highest[1:] > highest[:-1])).tolist()]
        for i in places:
            if (violation := violations[i]) == inf:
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


@dataclass
class Evaluated:
    """Evaluations in order. `outputs` and `errors` go by their `numbers`, which count from 0."""

    numbers: np.ndarray
    outcomes: Population
    outputs: dict[int, dict[str, Json]]
    errors: dict[int, str]

    @staticmethod
    def of(arrivals: Arrivals, first: int) -> Evaluated:
        return Evaluated(
            first + np.arange(len(arrivals.values)),
            arrivals.outcomes,
            {first + i: outputs for i, outputs in arrivals.outputs.items()},
            {first + i: text for i, text in arrivals.errors.items()},
        )

    @staticmethod
    def join(*parts: Evaluated) -> Evaluated:
        return Evaluated(
            np.concatenate([part.numbers for part in parts]),
            Population.join(*(part.outcomes for part in parts)),
            {number: outputs for part in parts for number, outputs in part.outputs.items()},
            {number: text for part in parts for number, text in part.errors.items()},
        )

    def undominated(self) -> Evaluated:
        feasible = np.flatnonzero(self.outcomes.violations == 0)
        chosen = feasible[is_undominated(self.outcomes.table[feasible])]
        numbers = self.numbers[chosen]
        outputs = {n: self.outputs[n] for n in numbers.tolist() if n in self.outputs}
        return Evaluated(numbers, self.outcomes[chosen], outputs, {})


def is_undominated(values: np.ndarray) -> np.ndarray:
    """For each row of values, whether no other is as high in all and higher in one."""
    if values.shape[1] == 1 or len(values) < 2:
        return values[:, 0] == values[:, 0].max(initial=-inf)
    from moocore import is_nondominated

    return is_nondominated(np.nan_to_num(values), maximise=True, keep_weakly=True)


def _doubles(numbers: np.ndarray) -> array[float]:
    return array("d", numbers.astype(float, copy=False).tobytes())


class Keeper:
    """Holds evaluations as flat bytes, which cost a run next to nothing to add to."""

    def __init__(self, no_rows: Rows, objectives: int) -> None:
        self._no_rows, self._objectives = no_rows, objectives
        self._row_bytes = no_rows.shape[1] * no_rows.itemsize
        self.most = max(1, KEPT_BYTES // (self._row_bytes + 8 * objectives + 8))
        self._rows, self._values, self._violations = bytearray(), array("d"), array("d")
        self._outputs: dict[int, dict[str, Json]] = {}
        self._errors: dict[int, str] = {}
        #: The later evaluations that may be on the front.
        self._late: list[Evaluated] = []
        self._weeded_at = 0

    def add(self, arrivals: Arrivals, first: int) -> None:
        """`first` is how many evaluations came before, so adding them again changes nothing."""
        outcomes, _, _, outputs, errors = arrivals
        if first < self.most:
            del self._rows[first * self._row_bytes :]
            self._rows += np.ascontiguousarray(outcomes.rows, self._no_rows.dtype).data
            self._values[first * self._objectives :] = _doubles(outcomes.table)
            self._violations[first:] = _doubles(outcomes.violations)
            if outputs or errors:
                numbered = Evaluated.of(arrivals, first)
                self._outputs |= numbered.outputs
                self._errors |= numbered.errors
        elif self._objectives > 1:
            copy = arrivals._replace(outcomes=Population.join(outcomes))
            self._late.append(Evaluated.of(copy, first))
            if first >= self._weeded_at + _WEEDED_EVERY:
                self._late, self._weeded_at = [Evaluated.join(*self._late).undominated()], first

    def add_plain(self, row: Rows, value: float) -> None:
        """One feasible row of a run with one objective."""
        self._rows += row.astype(self._no_rows.dtype, copy=False).tobytes()
        self._values.append(value)
        self._violations.append(0.0)

    def so_far(self, count: int, arrivals: Arrivals | None) -> Callable[[], Evaluated]:
        """Returns a function that gives the first `count` evaluations, and then the `arrivals`."""
        later = [*self._late, Evaluated.of(arrivals, count)] if arrivals else self._late[:]
        return partial(self._gather, min(count, len(self._violations)), later)

    def _gather(self, count: int, later: list[Evaluated]) -> Evaluated:
        rows = np.frombuffer(self._rows[: count * self._row_bytes], self._no_rows.dtype)
        table = np.array(self._values[: count * self._objectives]).reshape(-1, self._objectives)
        outcomes = Population(
            rows.reshape(-1, self._no_rows.shape[1]),
            table[:, 0],
            np.array(self._violations[:count]),
            table if self._objectives > 1 else None,
        )
        kept = Evaluated(np.arange(count), outcomes, self._outputs.copy(), self._errors.copy())
        return Evaluated.join(kept, *later)
