"""Search by a model of the objective, for the first evaluations."""
