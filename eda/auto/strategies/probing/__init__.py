"""Find the objective's terms by group testing.

The objective is modelled as a sparse polynomial in the changes from an anchor, the local optimum of
the opening climb, whose last pass has measured each single change. A random set of changes that the
model gets wrong holds an unknown term, which bisection isolates; sets are sized so that about half
are wrong. While it is cheaper, likely terms are tried directly. The model is annealed, and each
better point that it proposes is evaluated. Infeasible and failed points teach it nothing.

Probing goes first while it keeps finding new links and small terms. It competes like the others
once it meets dense terms, has long been right, or cannot finish within the budget.
"""
