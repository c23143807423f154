"""The classic EDAs."""
