"""The one loop that every run goes through, and its result."""
