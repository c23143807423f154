"""A table's columns, labels and bins, as arrays."""
