"""The models that a classic EDA can learn."""
