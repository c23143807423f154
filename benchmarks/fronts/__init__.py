"""Multi-objective optimisation."""
