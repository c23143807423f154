"""The process with a kernel whose terms are those of the functional ANOVA, for explanations."""
