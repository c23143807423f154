"""Imported as `depnet.cpds`."""

from depnet.arrays.cpds import TABLE as TABLE
from depnet.arrays.cpds import Conditionals as Conditionals
from depnet.arrays.cpds import Packed as Packed
