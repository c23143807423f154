"""The distribution of numeric columns given the labels, by mixtures of Gaussians."""
