"""Bayesian networks through pgmpy. Nothing outside this package imports it."""
