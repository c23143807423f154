"""The constants that steer `auto`, each with its reason. `benchmarks/ablation.py` tries them."""

# The scheduler

#: Evaluations in a row for a strategy whose steps are cheaper than weighing the claims.
LONG_TURN = 12
#: Answers from the archive that a strategy earns with each evaluation, and may have in hand. They
#: are free, so without a limit one that can think only of known points would never hand over.
LOOKUPS_PER_EVALUATION, LOOKUPS_IN_HAND = 30, 10_000
#: Working out an array of rows costs about as much as this many steps on an integer.
LOOKUPS_PER_ARRAY = 200
#: A strategy's lead before anything is known, and how far each new best point moves it.
FIRST_LEAD, LEAD_WEIGHT = 0.3, 0.5
#: A strategy's rate of new best points is an average over about this many of its evaluations.
SUCCESS_MEMORY = 20
#: A space of up to this many codes in all is listed, to find its last unseen points.
MOST_LISTED_CODES = 2_000_000
#: A larger one counts as exhausted once this many rounds of this many draws find nothing new.
UNSEEN_ROUNDS, UNSEEN_DRAWS = 20, 100

# The archive

#: Past this many bytes of rows, those of the worse half are dropped. Their outcomes stay.
MOST_ROW_BYTES = 2**28
#: Good points that wait to be mixed. Older ones have been overtaken.
MOST_PROMISING = 64

# Noise

#: After this many points the best is tried again, to notice noise. An earlier check would cost
#: the shortest runs too large a share; the later ones catch noise that is rare or slow to show.
NOISE_CHECKS = (30, 150, 3_000)
#: Two values of a point that differ by less than this share differ only by rounding.
ROUNDING = 1e-12
#: A real is nudged by this share of its range, which no smooth objective can tell from a repeat...
NUDGE = 1e-10
#: ...so a change of more than this share of the values' spread calls for a true repeat.
SUSPICIOUS_CHANGE = 1e-6
#: A point ranks by its mean less this many standard errors: about the luck of the luckiest of
#: some hundreds of draws.
CAUTION = 3.0
#: The share of evaluations that repeat the leading points, and that share in the closing part of a
#: budget, where telling the leaders apart is worth more than one more new point.
CONTEST_SHARE, CLOSING_CONTEST_SHARE, CLOSING_PART = 0.12, 0.4, 0.25
#: The last evaluations of a budget only measure the winner: this share, within these counts.
MEASURING_SHARE, FEWEST_MEASUREMENTS, MOST_MEASUREMENTS = 0.06, 3, 200
#: The leaders that are compared after every repeat; all points are, each time the run grows by 5%.
CONTENDERS, RESCAN_GROWTH = 32, 1.05
#: The noise's variance is pooled over about this many repeats, since it may shrink near the best.
VARIANCE_MEMORY = 100
#: In a standard error, the pooled variance counts for as much as this many of the point's values.
POOLED_WEIGHT = 10
#: Scores within this many standard errors count as a tie.
TIE_ERRORS = 1.5
#: The search is lost in the noise if, after this many points for each change without a clear gain,
#: this share of them lay within `CAUTION` errors of the best. Repeats then double, up to the most.
BLUR_PATIENCE, BLURRED_SHARE, MOST_REPEATS = 6, 0.2, 1024
#: In that rule, a variable that is not a category counts as this many changes.
CHANGES_PER_RANGE = 10

# Opening

#: A Latin design has this many points and one for each variable, up to the most.
DESIGN_POINTS, MOST_DESIGN_POINTS = 8, 24

# Bits and categories

#: A climb tries every single change, and past this many it would never get to anything else.
MOST_CHANGES = 100_000

# Mixed spaces

#: A strategy whose every point is a record claims this many times its share, and once more.
SUCCESS_BONUS = 10
#: The shares of mutation, which is a safety net, and of differential evolution.
MUTATION_CLAIM, EVOLUTION_CLAIM = 0.5, 1.5
#: The shares of CMA-ES: on all ordered variables, under other choices, and on the finest alone.
FINE_CLAIM, OTHER_CHOICES_CLAIM, FINEST_CLAIM = 1.5, 0.7, 2.0
#: The share of the discrete search, if all variables have few values.
COARSE_CLAIM = 4.0
#: CMA-ES needs more values than this to see a slope; up to the other count they can be categories.
FEWEST_FINE_VALUES, MOST_COARSE_VALUES = 4, 20
#: Among fewer such variables, mutation finds its way without the discrete search.
FEWEST_COARSE = 6

# Reals

#: Above this many variables the covariance is diagonal: a full one would take too long to learn.
MOST_FOR_FULL_COVARIANCE = 100

# Probing

#: Groups of linked variables with at most this many joint states are solved by enumeration.
MOST_ENUMERATED = 4_096
#: Machine steps of annealing that each evaluation earns, some tens of microseconds; and the most
#: between two evaluations, about half a second.
ANNEALING_PER_EVALUATION, MOST_ANNEALING = 30_000, 400_000_000

# Subsets and permutations

#: The claim of a strategy for a subset or permutation that is the whole space: it should lead.
ITEMS_CLAIM = 12.0
#: Beside other variables its claim is by its items, against this many for each of those.
ITEMS_PER_VARIABLE = 4
#: A model of orderings has three tables of n² weights; one of subsets compares all their items.
MOST_MODELLED_ITEMS, MOST_PAIRED_ITEMS = 500, 2_000
#: The points that the models see, since a fit takes cubic time. An ordering's are the latest.
ORDERINGS_FITTED, SUBSETS_FITTED = 150, 300
#: Past this many new points the model of orderings speaks of a place that the walk has left.
LONGEST_UNFITTED = 40
#: The numbers of moves among which the model may pick one; 1 does without the model.
SCREENED = (1, 8, 64)
#: A kind of move is judged by about this many steps, and keeps this share of an even chance.
ARM_MEMORY, LEAST_ARM_SHARE = 300, 0.1
#: The walk takes a step down after this many times n² failures: a fair part of its neighbours.
WALK_PATIENCE = 0.3
#: After this many steps down without a record, it starts from the best with this share shaken.
DETOURS, SHAKE = 8, 0.4
#: An ordering's value is taken for a plain sum if one view has this share of the variance.
ADDITIVE_SHARE = 0.97
#: Past this many items, solving for the weights and annealing them would take minutes.
MOST_MEASURED_ITEMS = 150
#: How often the measured sum is annealed, and each annealing's moves as a multiple of n².
ANNEALINGS, ANNEALING_SWEEPS = 6, 400
#: A subset is judged by its predicted value plus this many standard deviations.
OPTIMISM = 1.5
