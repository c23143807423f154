"""Tables of runs, as people keep them."""
