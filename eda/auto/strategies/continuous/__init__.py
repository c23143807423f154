"""CMA-ES and its helpers, for reals and for integers with many values."""
