"""Gibbs and logic sampling, compiled."""
