"""Which parameters a trial asks for only under some settings of others, judged from the trials.

A wrong guess mends itself. Settings that no trial has had are still points of their own, and the
trial that gets them shows what they ask for.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from problems.spaces.variables import Choice, Int, Real

#: For each of some parameters, the values that it must have.
Branch: TypeAlias = dict[str, frozenset[int] | range]
#: Holds in any of its branches.
Condition: TypeAlias = list[Branch]

#: Any set of trials can be told from the rest by enough parameters, so more would be coincidence.
_MOST_PARENTS, _MOST_BRANCHES = 2, 4


@dataclass(frozen=True)
class Path:
    """The parameters that a trial asked for, with their values; None for one out of range."""

    values: Mapping[str, float | None]
    #: A trial that was cut short says nothing by what it did not ask for.
    is_whole: bool

    def is_in(self, branch: Branch) -> bool:
        return all(
            (value := self.values.get(name)) is not None and value in allowed
            for name, allowed in branch.items()
        )


class Conditions:
    """`variables` are in the order in which they first appeared, so parents come first."""

    def __init__(self, variables: Mapping[str, Choice | Int | Real]) -> None:
        self._variables = variables
        self._paths: list[Path] = []
        self.found: dict[str, Condition] = {}

    def learn(self, paths: Sequence[Path]) -> None:
        """A condition stands until a trial contradicts it, since a change restarts the search."""
        self._paths += paths
        found = {}
        for name in self._variables:
            condition = self.found.get(name, [{}])
            telling = (path for path in paths if path.is_whole or name in path.values)
            if any(any(map(path.is_in, condition)) != (name in path.values) for path in telling):
                condition = self._explain(name)
            if any(condition):
                found[name] = condition
        self.found = found

    def _explain(self, name: str) -> Condition:
        """One that holds in every trial with `name` and in none without; empty if there is none."""
        asking = [path for path in self._paths if name in path.values]
        others = [path for path in self._paths if path.is_whole and name not in path.values]
        condition: Condition = []
        while asking and len(condition) < _MOST_BRANCHES:
            branch = self._branch(name, asking, others) or self._branch(name, asking[:1], others)
            if not branch:
                break
            condition.append(branch)
            asking = [path for path in asking if not path.is_in(branch)]
        return [] if asking else condition

    def _branch(self, name: str, asking: list[Path], others: list[Path]) -> Branch:
        names, branch = list(self._variables), Branch()
        # The nearest first, as it wins a tie: a branch mostly follows its switch.
        seen = {
            parent: {int(value) for value in values if value is not None}
            for parent in reversed(names[: names.index(name)])
            if not isinstance(self._variables[parent], Real)
            if None not in (values := [path.values.get(parent) for path in asking])
        }
        while others and seen and len(branch) < _MOST_PARENTS:
            tests = [{parent: self._widest(parent, seen[parent], others)} for parent in seen]
            best = min(tests, key=lambda test: sum(path.is_in(test) for path in others))
            others = [path for path in others if path.is_in(best)]
            branch |= best
            del seen[next(iter(best))]
        return {} if others else branch

    def _widest(self, parent: str, seen: set[int], others: list[Path]) -> frozenset[int] | range:
        """The values with which it was `seen`, and as many more as no other trial rules out."""
        given = (path.values.get(parent) for path in others)
        against = {int(value) for value in given if value is not None} - seen
        if isinstance(variable := self._variables[parent], Choice):
            return frozenset(variable.choices) - against
        low = max((value + 1 for value in against if value < min(seen)), default=variable.low)
        high = min((value - 1 for value in against if value > max(seen)), default=variable.high)
        return range(int(low), int(high) + 1)
