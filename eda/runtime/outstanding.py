"""The points that a run has numbered, until its search has heard how they came out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from eda.core.aims import Aims
from eda.core.population import Population
from eda.evaluation.judging import judged
from eda.evaluation.outcomes import Json, Outcomes
from problems.spaces.types import Rows


class Lot(NamedTuple):
    """Rows that were numbered together, from `first`."""

    first: int
    rows: Rows


class Arrivals(NamedTuple):
    """Outcomes in the order asked, with the outputs and errors of some, by their position."""

    outcomes: Population
    #: As in `outcomes`, but quicker to go through.
    values: list[float]
    violations: list[float]
    outputs: dict[int, dict[str, Json]]
    errors: dict[int, str]


class Outstanding:
    """A point waits until its outcome arrives, which is then kept until it is taken.

    `signs` has a 1 for each objective to maximise and a -1 for each to minimise. Outcomes
    are held against the `aims` as they arrive.
    """

    def __init__(self, no_rows: Rows, signs: Sequence[float], aims: Aims | None = None) -> None:
        self._no_rows, self._signs, self._aims = no_rows, signs, aims
        self.next_number = 0
        #: By number, in order.
        self.waiting: dict[int, Lot] = {}
        #: The numbers that were given out last.
        self.latest = range(0)
        self.forget_arrivals()

    def enter(self, rows: Rows) -> range:
        self.latest = numbers = range(self.next_number, self.next_number + len(rows))
        self.next_number = numbers.stop
        entered = dict.fromkeys(numbers, Lot(numbers.start, rows))
        if self.waiting:
            self.waiting.update(entered)
        else:
            self.waiting = entered
        return numbers

    def first_waiting(self, below: float, most: int | None) -> list[int]:
        return [number for number in islice(self.waiting, most) if number < below]

    def rows(self, numbers: Sequence[int]) -> Rows:
        """Of waiting points."""
        return self._gathered(numbers, [self.waiting[number] for number in numbers])

    def cancel(self, numbers: Sequence[int]) -> Rows:
        rows = self.rows(numbers)
        for number in numbers:
            del self.waiting[number]
        return rows

    def receive(self, numbers: Sequence[int], outcomes: Outcomes) -> None:
        """Keep the outcomes of waiting points. One that has come before is passed over."""
        if self._aims and len(numbers):
            outcomes, table = judged(self._aims, outcomes)
            self._quantities.update(zip(numbers, table, strict=True))
        waiting, sign, violations = self.waiting, self._signs[0], outcomes.violations
        values: list[float] = outcomes.values  # type: ignore[assignment]
        if len(self._signs) > 1:
            values = list(map(self._first_of, numbers, outcomes.values))  # type: ignore[arg-type]
        if outcomes.outputs or outcomes.errors:
            self._outputs.update({numbers[i]: kept for i, kept in outcomes.outputs.items()})
            self._errors.update({numbers[i]: text for i, text in outcomes.errors.items()})
        # The usual case, taken in one go: all that is waiting came from one lot, and none failed.
        is_whole = waiting and numbers == self.latest and self._waits_alone(self.latest)
        if is_whole and isfinite(sum(values) + sum(violations)):
            self._lots += waiting.values()
            self.values += values if sign > 0 else [-value for value in values]
            self.violations += violations
            self.numbers += numbers
            waiting.clear()
            return
        for number, value, violation in zip(numbers, values, violations, strict=True):
            if lot := waiting.pop(number, None):
                has_failed = not (isfinite(value) and violation < inf)
                self._lots.append(lot)
                self.values.append(-inf if has_failed else sign * value)
                self.violations.append(inf if has_failed else violation)
                self.numbers.append(number)

    def arrivals(self) -> Arrivals | None:
        # Cut to one length, since a progress bar's thread or Ctrl-C may come between two appends.
        numbers, lots = self.numbers[:], self._lots
        if not numbers:
            return None
        values, violations = self.values[: len(numbers)], self.violations[: len(numbers)]
        first, rows = lots[0]
        if numbers != list(range(first, first + len(rows))):
            ordered = sorted(zip(numbers, lots, values, violations, strict=False))
            numbers, lots, values, violations = map(list, zip(*ordered, strict=True))
            rows = self._gathered(numbers, lots)
        excesses = np.array(violations) if any(violations) else np.zeros(len(numbers))
        outcomes = Population(rows, np.fromiter(values, float, len(numbers)), excesses)
        if len(self._signs) > 1:
            outcomes.objectives = np.array([self._several[number] for number in numbers])
            outcomes.objectives[outcomes.failed] = -inf
        if self._aims:
            outcomes.quantities = np.array([self._quantities[number] for number in numbers])
        outputs, errors = self._outputs, self._errors
        if outputs or errors:
            outputs = {i: outputs[n] for i, n in enumerate(numbers) if n in outputs}
            errors = {i: errors[n] for i, n in enumerate(numbers) if n in errors}
        return Arrivals(outcomes, values, violations, outputs, errors)

    def forget_arrivals(self) -> None:
        #: Of the points that have arrived, in that order, as are their oriented `values`.
        self.numbers: list[int] = []
        self.values: list[float] = []
        self.violations: list[float] = []
        self._lots: list[Lot] = []
        self._quantities: dict[int, np.ndarray] = {}
        self._several: dict[int, list[float]] = {}
        self._outputs: dict[int, dict[str, Json]] = {}
        self._errors: dict[int, str] = {}

    def _waits_alone(self, latest: range) -> bool:
        return len(self.waiting) == len(latest) and next(iter(self.waiting)) == latest.start

    def _first_of(self, number: int, values: tuple[float, ...]) -> float:
        """Keep all the values; returns the first, or NaN if any of them is not finite."""
        self._several[number] = [sign * v for sign, v in zip(self._signs, values, strict=True)]
        return values[0] if all(map(isfinite, values)) else np.nan

    def _gathered(self, numbers: Sequence[int], lots: Sequence[Lot]) -> Rows:
        if not lots:
            return self._no_rows
        first, rows = lots[0]
        if len(rows) == len(numbers) and list(numbers) == list(range(first, first + len(rows))):
            return rows
        return np.array([lot.rows[n - lot.first] for n, lot in zip(numbers, lots, strict=True)])
