"""The graph that users hold: its CPDs, and editing, checking and describing it."""
