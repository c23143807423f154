"""The variables of a named space. Each turns its values into codes, which are what rows hold."""

from problems.spaces.variables.choices import Choice, Levels
from problems.spaces.variables.ranges import Int, Real
from problems.spaces.variables.variable import Variable

__all__ = ["Choice", "Int", "Levels", "Real", "Variable"]
