"""The constants that steer `auto`, each with its reason. The benchmark `ablation` tries them."""

# Shared

#: A running mean covers about this many values: few where it must follow a trend, and else many.
SHORT_MEMORY, LONG_MEMORY = 20, 100
#: What is costly to work out from the data is worked out again once this share of it is new.
REFRESH_SHARE = 0.08
#: How many good points, or leads, are kept for later. Older ones have been overtaken.
BACKLOG = 64
#: A search that has to start again gets this many times more, so that one finishes.
RESTART_GROWTH = 1.5

# The scheduler

#: A success leaves this share of a strategy's spending as its debt. Beside one that always
#: succeeds, one that never does gets this share of its evaluations.
UNFORGIVEN = 0.15
#: Points in a row, or made at once, where a step is cheaper than choosing a strategy or an array.
LONG_TURN = 12
#: A search has stalled after twice the points that its best took, and this many for each change.
STALL_SWEEPS = 50
#: Answers from the archive that a strategy earns with each evaluation, and may have in hand. They
#: are free, so without a limit one that can think only of known points would never hand over.
LOOKUPS_PER_EVALUATION, LOOKUPS_IN_HAND = 30, 10_000
#: A wide space allows this many more in hand for each state: some passes over known neighbours.
LOOKUPS_PER_STATE = 20
#: Working out an array of rows costs about as much as this many steps on an integer.
LOOKUPS_PER_ARRAY = 200
#: A space of up to this many codes in all is listed, to find its last unseen points.
MOST_LISTED_CODES = 2_000_000
#: A larger one counts as exhausted once this many rounds of ever twice the draws find nothing new.
UNSEEN_ROUNDS = 11

# The archive

#: Past this many bytes of rows, those of the worse half are dropped. Their outcomes stay.
MOST_ROW_BYTES = 2**28
#: Beyond this a value's square overflows, so it is only compared with others.
LARGEST_VALUE = 1e150

# Noise

#: After this many points the best is tried again, to notice noise; the first time sooner if the run
#: may end at any moment. The later checks catch noise that is rare or slow to show.
NOISE_CHECKS, EARLIEST_CHECK = (30, 50, 3_000), 12
#: Two values of a point differ only by rounding within this share of their size, or of the spread.
ROUNDING, ROUNDING_OF_SPREAD = 1e-12, 1e-6
#: The share of evaluations that repeat the leading points, and that share in the closing part of a
#: budget, where telling the leaders apart is worth more than one more new point.
RACE_SHARE, CLOSING_RACE_SHARE, CLOSING_PART = 0.12, 0.4, 0.25
#: The last evaluations of a budget only measure the winner: this share, within these counts.
MEASURING_SHARE, FEWEST_MEASUREMENTS, MOST_MEASUREMENTS = 0.06, 3, 200
#: The leaders that are compared after every repeat; all points are, each time the run grows by 5%.
CONTENDERS, RESCAN_GROWTH = 32, 1.05
#: In a standard error, the pooled variance counts for as much as this many of the point's values.
POOLED_WEIGHT = 10
#: Scores within this many standard errors count as a tie.
TIE_ERRORS = 1.5
#: The search is lost in the noise if, after this many points for each change without a clear gain,
#: this share of them lay within `CAUTION` errors of the best. Repeats then double, up to the most.
NOISE_PATIENCE, TIED_SHARE, MOST_REPEATS = 6, 0.2, 1024

# The surrogate's price

#: The seconds of thinking that a run is worth: with many variables, and with no budget.
THINKING, THINKING_WITHOUT_BUDGET = 6.0, 1.3
#: Below about this budget each evaluation is precious, and is worth more thought.
SCARCE_BUDGET = 130
#: A budget is ample once it times the variables passes this. This many are neither few nor many.
MODELLED_CELLS, USUAL_COLUMNS = 8_000, 25
#: A cheap search spends as much on a real as on this many changes of a category.
CHANGES_PER_RANGE = 150

# Bits and categories

#: A climb tries every single change, and past this many it would never get to anything else.
MOST_CHANGES = 100_000

#: A phase of the tabu walk is the shares of moves tried in a pass for looking best and for having
#: waited longest, the longest tenure, and the passes before going back to the best. The walk
#: diversifies once it has gone this many sweeps without matching the best.
INTENSIFYING, DIVERSIFYING, STUCK_SWEEPS = (0.13, 0.07, 4, 40), (0.3, 0.12, 6, 600), 20

#: About how many times a climb tries each change.
CLIMB_SWEEPS = 3
#: A climb goes on after its first pass if that lately gained on this share of the changes, and
#: otherwise with this chance, to keep the estimate fresh.
LATE_GAINS, THOROUGH_CHANCE = 0.02, 0.1
#: A level keeps this many points, so that a long run does not slow down.
LEVEL_SIZE = 1_024
#: Donors looked at for one that differs from the point; past that the level has nothing to offer.
DONOR_TRIES = 24
#: Clustering takes time and memory quadratic in the variables.
MOST_CLUSTERED = 2_500

#: Nodes of branch and bound in the knapsack shortcut: a count and not a time, so that runs repeat.
MOST_NODES = 2_000

# Mixed spaces

#: CMA-ES needs more values than this to see a slope; up to the other count they can be categories.
FEWEST_FINE_VALUES, MOST_COARSE_VALUES = 4, 20
#: Among fewer such variables, mutation finds its way without the discrete search.
FEWEST_COARSE = 6
#: A search within the search gets at least this many points, and this many for each column.
SEARCH_EFFORT, EFFORT_PER_COLUMN = 20, 15
#: Other choices are the least visited of this many mutants, with changes this likely and this long.
CONTEXTS_DRAWN, CONTEXT_CHANGE = 32, 0.3

#: Differential evolution starts with so many members, and again after this many generations with no
#: gain, or once this share of the first spread is left.
FIRST_POPULATION, STALLED_GENERATIONS, SETTLED_SPREAD = 24, 10, 1e-3
#: The usual range of its scale; and rates of crossover for variables that interact little or much.
DIFFERENCE_SCALES, CROSSOVER_RATES = (0.4, 0.9), (0.2, 0.9, 1.0)
#: How many of a point's choices are drawn anew, so that none dies out.
FRESH_CHOICES = 0.2

# Reals

#: Above this many variables the covariance is diagonal: a full one would take too long to learn.
MOST_FOR_FULL_COVARIANCE = 100
#: Lengths here are in a cube from -1 to 1. The fold at a bound is rounded over this margin. A run
#: starts with a step of a fifth of the range, or down to one that stays within a valley.
BOUND_MARGIN, WIDE_STEP, NARROW_STEP = 0.1, 0.4, 0.004
#: A population doubles until it has grown this much, or an update's arrays have this many cells.
MOST_GROWTH, MOST_UPDATE_CELLS = 512, 20_000_000
#: A run ends when floats can no longer hold its steps, or the ratio of their variances.
SMALLEST_STEP, LONGEST_STEP = 1e-14, 1e3
#: It also ends when recent values differ by this share of their size, or of the way to an earlier
#: run's best.
FLAT_SHARE, HOPELESS_SHARE = 1e-13, 0.01
#: And when medians have not gained in this many more generations, or its age over this divisor.
STAGNANT_GENERATIONS, STAGNANT_DIVISOR = 60, 5
#: Once in this many generations that is checked, the mean is tried under noise, and correlations
#: are averaged, with this weight over the run's age. Chance leaves partial ones up to the weakest.
SAMPLED_GENERATIONS, CORRELATION_WEIGHT, WEAKEST_LINK = 3, 8, 0.25
#: A line search tries this many places, and then halves the gaps beside so many peaks, so often.
LINE_POINTS, LINE_PEAKS, LINE_HALVINGS = 40, 4, 5

#: The quadratic model has products up to this many variables; past it they take too long to learn.
MOST_CROSSED = 20
#: It serves for this many points for each variable and two more, up to the most.
MODELLED_PER_VARIABLE, MOST_MODELLED = 100, 2_000
#: As in Hansen (2019): it needs so many points for each term, fits the better share of them with
#: the best weighing so many times the last, and is trusted if it ranks the latest so well.
POINTS_PER_TERM, FITTED_SHARE, BEST_WEIGHT = 1.1, 0.75, 20
CHECKED_POINTS, TRUSTED_CORRELATION = 15, 0.85

# Probing

#: From this many terms on, their cost so far says whether the budget has room for the rest.
TELLING_TERMS = 30
#: Probing ends at this many terms, or this many of four or more variables for each single change:
#: such a model is not sparse, and only gets slow.
MOST_TERMS, MOST_LARGE_TERMS = 200_000, 70
#: Far-off points in a row that the model must predict to count as exact, and to be left in peace.
CONVINCING_STREAK, SETTLED_STREAK = 6, 200
#: A set is far off if it holds between these shares of half the variables, as a random point does.
FAR_OFF = 0.7, 1.3
#: Probing looks promising while it has credit, in units of the evaluations that locate a variable.
#: It starts with one for each single change and this many for each search; a term with new links
#: earns this many for each of its variables; and a large, dense term leaves this share of that
#: and of all later earnings. Large is this many variables: more than a usual building block.
SEARCH_CREDIT, LINK_CREDIT, DENSE_TERM_LEAVES, LARGE_TERM = 6, 1.5, 0.3, 6
#: A smaller term than this is always a sign of a sparse model, and one of this size a weak sign.
MIDDLING_TERM = 4
#: A bisection expects a term as large as one of this many latest, with at most that many to find.
REMEMBERED_ORDERS, MOST_EXPECTED = 4, 8
#: The first random set's size; and how many times as large a known disagreement may be, and still
#: be cheaper to bisect than to find a new one.
FIRST_SET_SIZE, LEAD_SIZES = 3.0, 3
#: A random set shrinks by this factor after a hit and grows by it after a miss, so that about half
#: are hits, which makes each test worth a whole bit.
SET_GROWTH = 1.12
#: One random set in this many is far from the anchor, to keep a record of the model's accuracy.
AUDIT_EVERY = 64
#: Guesses are tried while a term costs less than this or than at random, and with this chance
#: otherwise, so that a kind of guess can recover.
CHEAP_GUESS, GUESS_CHANCE = 4, 0.03
#: A variable with more links than this is not in a mesh: too many others are three links away.
MOST_MESH_LINKS = 8
#: An unfinished model is solved about this often while the run's length doubles. Its proposals are
#: dropped once more than this many were infeasible or failed.
PROPOSALS_PER_DOUBLING, MOST_UNUSABLE = 8, 3
#: It is first solved when the run is this many times as long as its opening climb.
FIRST_PROPOSAL = 1.5
#: A cut's groups are turned over one by one once they are at most this share of the variables.
TURNED_SHARE = 0.2
#: Groups of linked variables with at most this many joint states are solved by enumeration.
MOST_ENUMERATED = 4_096
#: Machine steps of annealing that each evaluation earns, some tens of microseconds; and the most
#: between two evaluations, about half a second.
ANNEALING_PER_EVALUATION, MOST_ANNEALING = 30_000, 400_000_000
#: An annealing is worth at most this many steps for each variable times the square of the model's
#: streak, and this many for each pair of variables.
STREAK_WORK, PAIR_WORK = 300, 20_000

# Annealing

#: It cools from this share of a move's mean cost at a local optimum, where moves are still common,
#: to the cost that one move in this many is below, over this divisor, where none is taken.
HOT_SHARE, CHEAP_MOVE_RANK, COLD_DIVISOR = 0.45, 20, 9
#: The sweeps of the first anneal. They grow by one part in so many: the right length is not known.
FIRST_SWEEPS, SWEEPS_DIVISOR = 24, 6
#: Stated terms get this many chains, whatever the cores, so that runs repeat. A point is evaluated
#: after this many machine steps, which is when a run can stop.
CHAINS, SLICE_WORK = 2, 3_000_000
#: They have converged after this many times the work that the best took, if this many anneals
#: agree on its value; otherwise after this factor more.
CONVERGED_AFTER, AGREEING_ANNEALS, DOUBTFUL_FACTOR = 20, 8, 8
#: But not before this much work for each variable, or this much in all.
LEAST_WORK, AMPLE_WORK = 8_000_000, 8_000_000_000
#: A hard term costs this many times what is at stake, doubled while one is broken, up to the most.
HARD_MARGIN, MOST_PENALTY = 1.1, 1e6

# Several objectives

#: The searches see a front thinned to this size, and that of one group of variables to that.
FRONT_SIZE, GROUP_FRONT_SIZE = 600, 40
#: A gain below this share of the front's extent is rounding.
LEAST_GAIN = 1e-9
#: A scalarisation gives each objective at least this share. Chebyshev's is augmented by this much
#: of the sum, so that a tie goes to the point that dominates, and starts this far beyond the ideal.
LEAST_SHARE, TIE_BREAKING, IDEAL_MARGIN = 1e-3, 0.02, 0.05
#: A child moves by between these shares of the gap to a mate, or between two. Past 1 it can go
#: where no member has been.
MATE_STEPS = (0.3, 1.4)
#: The chance that the pyramid aims at an end: often the hardest to reach, and the best donor.
END_CHANCE = 1 / 3
#: A scalarisation is given up once this share of the strategy's points has not gained that share
#: of the front's extent.
SCALARISED_PATIENCE, SCALARISED_GAIN = 0.15, 0.01
#: Weighted sums of models that are solved, for each objective.
WEIGHTED_SUMS = 6
#: Rows of a model's front whose neighbours are worked out at once, and the machine steps that
#: each takes for one literal of a term.
EXPLORED_AT_ONCE, ARRAY_STEP_WORK = 32, 2

# Subsets and permutations

#: A model of orderings has three tables of n² weights.
MOST_MODELLED_ITEMS = 500
#: It sees only the latest points, since a fit takes cubic time.
ORDERINGS_FITTED = 150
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
