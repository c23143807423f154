"""Find the objective's terms by group testing."""
