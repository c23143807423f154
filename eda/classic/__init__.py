"""The classic EDA and its four parts: model, sampler, selection and replacement."""
