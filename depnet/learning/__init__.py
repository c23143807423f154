"""Choosing parents and fitting CPDs, from a table or a population."""
