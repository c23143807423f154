"""Queries, prediction and imputation."""
