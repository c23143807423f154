"""The default gate's CPD: a regression of one column on its parents' values.

An additive model takes curves and many small effects, and a forest takes thresholds and
interactions. The two are averaged with the weights that predicted unseen rows best (stacking,
Wolpert 1992). That gives a label its probabilities, and a number its mean, about which the number
spreads as the rows with a like mean did. These modules hold plain arrays and read them;
`depnet.gates.regression` fits them.
"""
