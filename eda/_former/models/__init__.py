"""Imported as `eda.models`."""
