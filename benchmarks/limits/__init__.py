"""The limits that docs/limits.md states."""
