"""Workers, the journal and the first run."""
