"""Regression models of an objective, whose variance splits among variables and pairs."""
