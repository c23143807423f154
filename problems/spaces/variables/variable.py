"""What a variable of one column does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from problems.spaces.features import MOST_LEVELS, table_of_levels, usual_table
from problems.spaces.types import Description, Value, When


class Variable(ABC):
    #: How many values it has, coded 0 to size - 1; infinite for a real.
    size: float
    #: Whether near values can be expected to behave alike.
    ordered: bool
    #: The condition on other variables under which it is part of a point, if there is one.
    when: When | None = None
    #: Whether equal differences of code are equal distances. If not, the space asks `to_unit`.
    is_even = True

    @abstractmethod
    def code(self, value: Value) -> float: ...

    @abstractmethod
    def value(self, code: float) -> Value: ...

    @abstractmethod
    def numbers(self, codes: np.ndarray) -> np.ndarray:
        """The values as floats, for rules that compare or add them."""

    @property
    @abstractmethod
    def labels(self) -> Sequence[Hashable]:
        """Distinct plain stand-ins for a finite variable's values, the same in every process."""

    @abstractmethod
    def describe(self) -> Description:
        """JSON-ready data, in the words of a space file. The space adds the condition."""

    @property
    def reader(self) -> Callable[[float], Value]:
        """Does what `value` does, for a caller with many codes."""
        return self.value

    @property
    def code_range(self) -> tuple[float, float]:
        return 0, self.size - 1

    def from_unit(self, places: np.ndarray) -> np.ndarray:
        """The codes at `places` between 0 and 1 along the variable's own scale."""
        return np.minimum(np.floor(places * self.size), self.size - 1)

    def to_unit(self, codes: np.ndarray) -> np.ndarray:
        return (codes + 0.5) / self.size

    def feature_table(self) -> np.ndarray | None:
        """A row of coordinates for each code; None if its place is its one coordinate."""
        if self.is_even or self.size > MOST_LEVELS:
            return usual_table(self.size, self.ordered)
        return table_of_levels(self.to_unit(np.arange(self.size)))

    def _shown(self, *arguments: str) -> str:
        condition = f"when={self.when}" if self.when else ""
        return f"{type(self).__name__}({', '.join(filter(None, [*arguments, condition]))})"
