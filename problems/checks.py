"""Argument checks whose messages name the fix, shared with `depnet`."""

from depnet.checks import alternatives, real_number, unknown, whole_number

__all__ = ["alternatives", "real_number", "unknown", "whole_number"]
