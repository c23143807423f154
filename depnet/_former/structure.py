"""Imported as `depnet.structure`."""

from depnet.arrays.structure import merit_structure as merit_structure
