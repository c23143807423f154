"""A campaign of experiments whose only state is a table of runs.

Each call fits the surrogate afresh. It takes the results as they are, as logarithms, or with their
worse half by rank, whichever best predicts runs left out; a response with a limit or a target takes
the likeliest of a few smooth scales. The less it predicts of runs left out, the nearer to an
ordinary run its expectations stay, and the wider they are. The recommendation's intervals are
averaged over the hyperparameters.
"""
