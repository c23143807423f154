"""Imported as `eda.optuna_sampler`, which is the name in a study that the release pickled."""

from eda.adapters.optuna_sampler import OptunaSampler as OptunaSampler
