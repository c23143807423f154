"""The journal of a run, in each of its versions."""
