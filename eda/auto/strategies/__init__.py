"""The ways of searching among which `auto` shares its evaluations."""
