"""Optimise a sum of terms, at no cost in evaluations."""
