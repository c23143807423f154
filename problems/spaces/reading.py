"""Spaces from data."""

from problems.checks import unknown
from problems.spaces.arrays import Bits, Categories, Reals
from problems.spaces.base import SearchSpace
from problems.spaces.named import Space
from problems.spaces.types import Description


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
            tables = description["variables"]
            return Space.from_description({name: tables[name] for name in description["names"]})
    raise unknown("space", description["type"], ["bits", "categories", "reals", "named"])
