"""What people read of a run or a table, in a page or a list."""
