"""A neural classifier whose weights are found by any algorithm for reals."""
