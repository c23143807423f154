"""`auto` for spaces that mix choices, integers and reals.

Several lines of search share one archive, and the budget moves to those that are paying:

surrogate   Bayesian optimisation, which makes the most of the first few hundred evaluations
subspaces   CMA-ES on the ordered variables, and the discrete search on those with few values
evolution   differential evolution from fresh starts, to find other valleys
mutation    a walk from the best point that changes variables of any kind together
"""

from eda.auto.mixed.schedule import search

__all__ = ["search"]
