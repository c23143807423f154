"""Search by a model of the objective, for the first evaluations.

For one objective over choices alone, the prior is a rough and mostly additive landscape; otherwise
it is a smooth one. The fit is repeated as the data grows, and of too many points it takes the best,
the latest and a spread.
"""
