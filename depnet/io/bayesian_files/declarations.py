"""What both formats declare: variables with their states, and a family for each."""

import math
from collections.abc import Sequence

import numpy as np

from depnet.bayesian.blankets import MAX_VARIABLES, require_size
from depnet.data.labels import listed


class Declarations:
    """Raises a SyntaxError for whatever does not fit together."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self.parents: dict[str, tuple[str, ...]] = {}
        self._by_lower_case: dict[str, str] = {}

    def add_variable(self, name: str, states: Sequence[str]) -> None:
        if not name or name in self.states:
            raise SyntaxError(f"{name!r} is declared twice" if name else "a variable has no name")
        if not states or len(set(states)) < len(states):
            raise SyntaxError(f"{name!r} needs states, all different, but has [{listed(states)}]")
        self.states[name], self._by_lower_case[name.lower()] = tuple(states), name
        if len(self.states) > MAX_VARIABLES:
            require_size([[1]] * len(self.states))

    def find(self, name: str) -> str | None:
        """Some published files write a name in two cases."""
        return name if name in self.states else self._by_lower_case.get(name.lower())

    def add_family(self, members: Sequence[str]) -> str:
        """The variable and then its parents. Returns the variable as it was declared."""
        found = [name for name in map(self.find, members) if name]
        if len(found) < len(members) or not found:
            unknown = [name for name in members if not self.find(name)] or [""]
            raise SyntaxError(f"a table names {unknown[0]!r}, which is not declared")
        if found[0] in self.parents or len(set(found)) < len(found):
            raise SyntaxError(f"{found[0]!r} has two tables, or a parent twice")
        self.parents[found[0]] = tuple(found[1:])
        return found[0]

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(len(self.states[member]) for member in (*self.parents[name], name))

    def check(self) -> None:
        if not self.states:
            raise SyntaxError("it declares no variable")
        if lacking := [name for name in self.states if name not in self.parents]:
            raise SyntaxError(f"there is no table for {listed(lacking, 5)}")
        require_size([self.shape(name) for name in self.states])


def probabilities(name: str, text: str, shape: Sequence[int]) -> np.ndarray:
    words = text.replace(",", " ").split()
    if len(words) != math.prod(shape):
        raise SyntaxError(f"{name!r} needs {math.prod(shape):,} numbers, but has {len(words):,}")
    try:
        return np.array(words, dtype=float).reshape(shape)
    except ValueError as error:
        raise SyntaxError(f"in the table of {name!r}, {str(error)[:80]}") from None
