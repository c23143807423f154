"""The points that a run has numbered, until its search has heard how they came out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from math import inf
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from eda.core.population import Population
from eda.evaluation.outcomes import Json, Outcomes
from problems.spaces.types import Rows


class Lot(NamedTuple):
    """Rows that were numbered together, from `first`."""

    first: int
    rows: Rows


class Arrivals(NamedTuple):
    """Outcomes in the order asked, with the outputs and errors of some, by their position."""

    outcomes: Population
    outputs: dict[int, dict[str, Json]]
    errors: dict[int, str]


class Outstanding:
    """A point waits until its outcome arrives, which is then kept until it is taken.

    `signs` has a 1 for each objective to maximise and a -1 for each to minimise.
    """

    def __init__(self, no_rows: Rows, signs: Sequence[float]) -> None:
        self._no_rows, self._signs = no_rows, signs
        self.next_number = 0
        #: By number, in order.
        self.waiting: dict[int, Lot] = {}
        #: Each has its number, lot, oriented value and violation.
        self.arrived: list[tuple[int, Lot, float, float]] = []
        self._several: dict[int, list[float]] = {}
        self._outputs: dict[int, dict[str, Json]] = {}
        self._errors: dict[int, str] = {}

    def enter(self, rows: Rows) -> range:
        numbers = range(self.next_number, self.next_number + len(rows))
        self.next_number = numbers.stop
        self.waiting.update(dict.fromkeys(numbers, Lot(numbers.start, rows)))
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

    def receive(
        self, numbers: Sequence[int], outcomes: Outcomes
    ) -> list[tuple[int, Lot, float, float]]:
        """Returns the new entries of `arrived`. An outcome that has come before is passed over."""
        take, arrived, sign = self.waiting.pop, self.arrived, self._signs[0]
        start, values = len(arrived), outcomes.values
        if len(self._signs) > 1:
            values = [self._first_of(*pair) for pair in zip(numbers, values, strict=True)]  # type: ignore[arg-type]
        value: float
        for number, value, violation in zip(numbers, values, outcomes.violations, strict=True):  # type: ignore[assignment]
            if lot := take(number, None):
                if value == value and violation < inf:
                    arrived.append((number, lot, sign * value, violation))
                else:
                    arrived.append((number, lot, -inf, inf))
        if outcomes.outputs or outcomes.errors:
            self._outputs.update({numbers[i]: kept for i, kept in outcomes.outputs.items()})
            self._errors.update({numbers[i]: text for i, text in outcomes.errors.items()})
        return arrived[start:]

    def arrivals(self) -> Arrivals | None:
        if not (arrived := sorted(self.arrived, key=itemgetter(0))):
            return None
        numbers, lots, values, violations = zip(*arrived, strict=True)
        outcomes = Population(self._gathered(numbers, lots), np.array(values), np.array(violations))
        if len(self._signs) > 1:
            outcomes.objectives = np.array([self._several[number] for number in numbers])
            outcomes.objectives[outcomes.failed] = -inf
        if not (self._outputs or self._errors):
            return Arrivals(outcomes, {}, {})
        outputs, errors = self._outputs, self._errors
        return Arrivals(
            outcomes,
            {i: outputs[number] for i, number in enumerate(numbers) if number in outputs},
            {i: errors[number] for i, number in enumerate(numbers) if number in errors},
        )

    def forget_arrivals(self) -> None:
        self.arrived, self._several, self._outputs, self._errors = [], {}, {}, {}

    def _first_of(self, number: int, values: tuple[float, ...]) -> float:
        """Keep all the values; returns the first, or NaN if any of them is."""
        self._several[number] = [sign * v for sign, v in zip(self._signs, values, strict=True)]
        return values[0] if all(value == value for value in values) else np.nan

    def _gathered(self, numbers: Sequence[int], lots: Sequence[Lot]) -> Rows:
        if not lots:
            return self._no_rows
        first, rows = lots[0]
        if len(rows) == len(numbers) and list(numbers) == list(range(first, first + len(rows))):
            return rows
        return np.array([lot.rows[n - lot.first] for n, lot in zip(numbers, lots, strict=True)])
