"""Calling the objective: here, in workers, or as an outside program."""
