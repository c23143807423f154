"""The constants that steer the surrogate, each with its reason."""

from typing import NamedTuple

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
#: The opening design's points.
DESIGN_POINTS = 8
#: The most of its points that may be pending; beliefs about more would outweigh the data.
MOST_PENDING = 100

# The points that a model sees

#: A fit costs the cube of this.
MOST_POINTS = 200
#: The close-up model sees this many of the best point's neighbours, and as many again a column.
CLOSE_POINTS, CLOSE_POINTS_PER_COLUMN = 15, 5
#: It takes every other step, once there are this many points for each column.
CLOSE_UP_AFTER = 4
#: Of a long run, only this many of the best and of the latest points are considered.
MOST_CONSIDERED = 750

# The kernel

#: An ordered column with more values than this is treated as a real.
MOST_COARSE_VALUES = 12
#: Choices past this many share coordinates, which bounds the cost of a column of names.
MOST_STATES = 128
#: The share of a coarse ordered column's distance that grows with the gap, not with its square.
ROUGH_SHARE = 0.5
#: The usual sum of the weights, and an ordered and a fine column's weight beside a choice's.
TOTAL_WEIGHT, ORDERED_WEIGHT, FINE_WEIGHT = 3.0, 2.0, 3.0
#: The sizes of a fine column's slope, bend and waves in the additive part.
SHAPE_SIZES = (0.6, 0.6, 0.15, 0.1)
#: The widths of the priors on the logarithms of the weights' common scale and of each weight, and
#: on the logarithm of the noise.
SCALE_WIDTH, WEIGHT_WIDTH, NOISE_WIDTH = 0.7, 1.0, 2.5
#: The usual logarithm of the noise's share, for an objective believed exact and for a noisy one.
EXACT_NOISE, NOISY_NOISE = -6.0, -2.0
#: The least noise, which keeps the covariance invertible.
LEAST_NOISE = 1e-8
#: The belief that the variance is 1 counts for this many points.
VARIANCE_PRIOR = 2.0


class Outlook(NamedTuple):
    """What kind of landscape is expected."""

    #: The middle and the width of the prior on the log odds of the additive share.
    usual_share: float
    share_width: float
    #: The variance of the mean. A small one keeps far places from looking as good as those seen.
    constant: float
    #: Each step draws the logarithms of the weights this far about their fit, which few points
    #: leave in doubt.
    jitter: float
    #: The noise that is added to the worst point, and less to better ones, to spare fitting it.
    blur: float
    #: How far the better half of the values also count by rank.
    rank_share: float


#: A real calls for a model that can be exact. Choices alone make a rough, mostly additive one.
SMOOTH = Outlook(usual_share=0, share_width=1.5, constant=1, jitter=0, blur=0, rank_share=0)
RUGGED = Outlook(0.6, share_width=0.5, constant=0.25, jitter=0.45, blur=0.12, rank_share=0.5)

# Fitting

#: The kernel is fitted again when the data has grown by this factor.
REFIT_GROWTH = 1.08
#: Steps of the first fit and of later ones, and the first step in widths of the priors.
FIRST_FIT_STEPS, FIT_STEPS, FIRST_STRIDE = 20, 6, 0.15

# Choosing a point

#: Under rules, a space of up to this many points is weighed whole: they may have no neighbours.
MOST_LISTED = 1500
#: Random points that each choice begins with.
RANDOM_CANDIDATES = 100
#: Climbs start from this many of the best known points, and of the most promising random ones.
KNOWN_STARTS, RANDOM_STARTS = 3, 2
#: The most rounds of single changes, and the most changes tried from one point.
CLIMB_ROUNDS, MOST_NEIGHBOURS = 4, 150
#: The most steps of gradient ascent on the fine columns.
POLISH_STEPS = 12
#: Reals nearer than this share of the window, or of their range, would teach nothing new.
SLIVER, LEAST_SLIVER = 1e-4, 1e-10

# Several objectives

#: The front is thinned until the region beyond it splits into no more boxes than this.
MOST_BOXES = 400
#: The reference point lies this share of each objective's range below the worst value seen.
REFERENCE_MARGIN = 0.1
#: Doubt is largest at the corners of the reals, and would draw every step there. So all steps but
#: this share start from the front, and follow the gradient for at most this share of a range.
FAR_STEPS, REACH = 0.2, 0.1
