"""The built-in studies, which repeat published experiments and show both sets of figures."""
