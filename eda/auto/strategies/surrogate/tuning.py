"""The constants that steer the surrogate, each with its reason."""

# Its share of a run

#: It takes every evaluation of a budget up to this, where thinking is worth far more than its time.
SMALL_BUDGET = 300
#: Of a larger or unknown budget it takes this many, and then shares with the other strategies.
LEADING_EVALUATIONS = 120
#: A budget above this suggests a cheap objective. Bits, categories and reals then go without it:
#: its steps cost a hundred times those of their own searches, which have time to catch up.
LARGE_BUDGET = 900
#: With more columns it learns too slowly to pay: in a small budget, and otherwise.
MOST_COLUMNS_IN_SMALL_BUDGET, MOST_COLUMNS = 200, 40
#: Its claim just after its lead, which fades with the cube of the run's length; and the claim of
#: a slower fade, by the square, that keeps a trickle of its points coming in a mixed space.
FADING_CLAIM, LASTING_CLAIM = 2.0, 0.3
