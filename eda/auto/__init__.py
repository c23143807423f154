"""The default optimiser, which has nothing to tune."""
