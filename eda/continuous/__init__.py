"""Searches over real variables that are not classic EDAs."""
