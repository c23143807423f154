"""Searches of bits and categories that need no model."""
