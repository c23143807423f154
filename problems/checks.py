"""Argument checks whose messages name the fix, shared with `depnet`."""

from depnet.checks import real_number, unknown, whole_number

__all__ = ["real_number", "unknown", "whole_number"]
