"""Queries, prediction and imputation.

A sample of a learned network is drawn from the table's distribution and, under the regression gate,
swept twice through the CPDs; in a table of a few hundred rows, mainly through those with rules or
interactions. Imputation is Gibbs sampling of a row's gaps. For a smooth number with a missing
parent, the chains' mean is averaged with that of the table's distribution.
"""
