"""Search spaces and their variables."""
