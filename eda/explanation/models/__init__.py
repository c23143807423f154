"""The objective in a form whose variance can be split: the surrogate, or a sparse expansion."""
