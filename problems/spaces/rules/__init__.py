"""Which variables are part of a point, and which points are allowed."""
