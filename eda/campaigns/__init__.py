"""A campaign of experiments whose only state is a table of runs."""
