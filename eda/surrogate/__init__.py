"""The Gaussian process under the search, the explanations and the campaigns.

The words are those of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006),
cited as R&W, and of Garnett, Bayesian Optimization (2023).

    n, m       the numbers of observed points and of new ones
    X, Z       `Features` of points: what a kernel reads
    y          targets, shape (n,): outcomes after their transform, of mean 0 and variance 1
    K          the kernel among the observed points, (n, n); C is K plus the noise on its diagonal
    L          the lower Cholesky factor of C
    alpha      C⁻¹ y, shape (n,)
    theta      all hyperparameters as one vector, standard normal under their prior
    values     the same hyperparameters in their own units, by `Hyperparameter`
    relevance  a column's inverse squared length scale (R&W 5.1)
    amplitude  the variance by which the whole of C is multiplied

Each module uses only those above it.

    features     points as coordinates and basis functions
    kernels      covariance functions, which compose; `orderings` has the one for permutations
    relevances   the prior of how much each column matters, with its descriptors
    process      the marginal likelihood, fitting and the posterior
    anova        the kernel of effects by variable and by pair, which the explanations sample
    transforms   outcomes as targets, and back
    outcome      the model of one outcome: a transform and a process, with their priors
    transfer     the same, with earlier campaigns as its prior mean
    quantities   that of an outcome with limits, or with a value to hit
    model        those of all the outcomes, and that of being feasible
    improvement  expected improvement, of a best value or of a Pareto front
    batches      beliefs about pending points, and which points are as good as replicates
    slices       the points at which some columns are pinned
    acquisition  what a point is worth, given the models and the pending points
    proposing    the point that is worth most
    opening      the first points, by earlier campaigns alone
    crediting    how much each earlier campaign helped
    beliefs      an outcome's true mean, averaged over hyperparameters
    recommending the point to settle for
    prospects    what more runs may gain over it, and which are worth repeating
"""

#: A model needs a start: so many first points come from a space-filling design.
DESIGN_POINTS = 8
#: With earlier campaigns, they choose a run's points until there are this many results.
GUIDED_POINTS = 4
#: The most pending points that a model steers around: beliefs about more outweigh the data.
MOST_PENDING = 100
