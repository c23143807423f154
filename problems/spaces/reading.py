"""A space from the description that a journal keeps of it."""

from __future__ import annotations

import numpy as np

from problems.spaces.arrays import Bits, Categories, Reals
from problems.spaces.base import SearchSpace
from problems.spaces.files import TYPES, variable_from
from problems.spaces.items import Permutation, Subset
from problems.spaces.named import Candidates, Space
from problems.spaces.types import Description
from problems.spaces.variables.choices import LongChoice


def from_description(description: Description) -> SearchSpace:
    """The space that gave this `describe()`. A choice that is no plain value becomes its label."""
    match description["type"]:
        case "bits":
            return Bits(description["n"])
        case "categories":
            return Categories(description["sizes"])
        case "reals":
            return Reals(len(description["low"]), description["low"], description["high"])
        case "named":
            return _named(description)
    return variable_from("x", description, {"subset": Subset, "permutation": Permutation})


def _named(description: Description) -> Space:
    types, tables = TYPES | {"choice": LongChoice}, description["variables"]
    variables = {name: variable_from(name, tables[name], types) for name in description["names"]}
    rules = {key: description[key] for key in ("forbidden", "limits") if key in description}
    space = Space(variables, **rules)
    if "candidates" not in description:
        return space
    return Candidates(space.frame(np.array(description["candidates"])), variables, **rules)
