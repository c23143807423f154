"""Strategies for several objectives, which push the archive's front outwards."""
