"""Rules, conditions, subsets and orderings."""
