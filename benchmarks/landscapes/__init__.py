"""Measured landscapes, and real and mixed spaces."""
