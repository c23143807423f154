"""Fitting the default gate, whose CPDs `depnet.regression` describes."""
