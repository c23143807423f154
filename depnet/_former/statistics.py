"""Imported as `depnet.statistics`."""

from depnet.arrays.statistics import Associations as Associations
from depnet.arrays.statistics import as_data as as_data
