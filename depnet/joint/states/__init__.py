"""The distribution of labels and bins, from which answers are exact."""
