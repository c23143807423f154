"""A table's joint distribution, which answers a learned network's questions.

The CPDs of a dependency network are fitted one by one and agree with no single distribution, so a
long Gibbs chain drifts away from the table. This package fits one distribution beside them: exact
mixtures over the states, and mixtures of Gaussians for the numbers given the labels.
"""
