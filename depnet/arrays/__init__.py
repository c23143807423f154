"""Counts, structures and CPDs as flat arrays, and the kernels' decorator."""
