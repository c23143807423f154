"""Large budgets."""
