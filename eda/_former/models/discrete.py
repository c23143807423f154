"""Imported as `eda.models.discrete`."""

from eda.classic.models.discrete import FittedNetwork as FittedNetwork
