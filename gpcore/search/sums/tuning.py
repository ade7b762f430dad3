"""Every tuned constant of the teacher and the search for a sum. Losses and penalties are in nats.

They were tuned on the vicinal-risk paper's tables and on ten larger ones.
"""

# The teacher
TEACHER_PRIMITIVES = ("add", "mul", "min", "max", "less", "div", "log")
MEMBERS = 4  # boosted sums, each of which leaves out one fold
MEMBERS_ON_FEW_ROWS = 10
FEW_ROWS = 600
MOST_STEPS = 480  # of boosting
PICKS = 4  # steps in a round, which share one sketch and one batch of tries
PICKS_ON_FEW_ROWS = 2
GRACE = 16  # steps that are taken beyond those that will be kept, in case the loss falls again
SCREENING_GROWTH = 3  # features and pairs are screened again when the steps have grown so much
OVERRUN = 1.3  # the average of several sums bears this many times the steps that are best for one,
EXTRA_STEPS = 3  # and these
TEACHER_RIDGE = 1.0  # strong, as it shrinks each step of boosting
TEACHER_SKETCHED = 512  # rows that a round chooses its terms on; the weights are fitted on all
GREEDIEST_ROWS = 1500  # greed rises from 0 to 1 with the rows, up to this many
LEAST_RATE, GREEDY_RATE = 0.15, 0.55  # the learning rate, and what greed adds to it
TRIES = 16  # terms for each step; with fewer, a small table's one telling column is often missed
FEATURES_PER_TRY, MOST_FEATURE_TRIES = 14, 60  # more tries for a wide table
BRED_SHARE = 0.75  # of the tries are bred from an earlier term, at full greed

# The points at which the teacher is distilled
POINTS_PER_ROW = 4
FEWEST_POINTS, AMPLE_POINTS = 1900, 4000  # the bounds on that, before rounding to whole blocks
MOST_POINTS = 8000  # for the largest tables, which get a point for every second row
SMALL_POINTS = 2500  # with fewer, a table is limited by its rows, and not by the search
SWAP_CHANCE = 0.25  # that a cell is taken from another row
RANK_SHIFT = 0.15  # the furthest that a number moves, as a share of its sorted column
FEW_VALUES = 12  # a column with no more, such as a count or a grade, keeps to them
LONGEST_STEP = 0.5  # along the difference of two rows, as a share of it
NOISIEST_ROWS = 300  # beyond this many rows, those three shrink with the root of their number
COLLINEAR = 0.85  # the correlation from which two columns count as collinear,
CORRELATED_ROWS = 1024  # on this many rows
COLLINEAR_STEPS = 1.2  # the share of points that step, over the share of collinear columns,
FEWEST_FOR_STEPS = 150  # in a table of more rows than this
LARGE_TABLE_STEPS = 0.9  # the share of points that step in any very large table,
MANY_ROWS = 450  # which falls to none at this many rows
OWN_LABEL_SHARE = 1 / 3  # of a point's target is its row's label, on a small table
OWN_LABEL_DECAY = 4  # the power of the table's scarcity by which that share falls

# The regularisation path
NODE_PENALTY = 0.024  # the last penalty of a node, which guards small tables from chance,
NODE_PENALTY_SHARE = 5e-5  # plus this share of a constant's loss, against bloat in large ones
FIRST_PENALTY_SHARE = 1 / 16  # of a constant's loss, from which the penalty is halved
LEAST_PARSIMONY = 0.01  # so that the halving ends
PILOT_PARSIMONY = 20.0
COLUMN_PENALTY = 2.6  # of using a column at all, where all look like noise
RIDGE = 0.01  # on a term's largest effect; just enough to keep weights finite
NEGLIGIBLE = 0.1  # of a node's penalty: a smaller gain is none, and rounding may cost this
MOST_TERMS = 500  # that are evolved for one class, whatever `max_nodes` allows
TOLERANCE = 1e-3  # a fit of the weights ends when it would gain less
REFITS, LAST_REFITS = 1, 4  # rounds of fitting many classes' weights in turn, after each penalty
PRUNED_SHARE = 0.5  # a sum is pruned, for the front, to this share of the size of the one before
STEERING_POINTS = 2048  # on which features and pairs are screened,
STEERING_GAP = 2  # at every so many penalties
REVISIONS_AT_ONCE = 32  # between looks at the clock
REVISIONS_DESPITE_THE_CLOCK = 8  # so that a late start still gives more than a constant

# Legibility
LENGTH_SCALE = 20  # a term of n nodes pays for n*(n - 1) over this many more,
JOINT_NODES = 2.0  # and for these with each column after its first
PIECE_NODES = 2.0  # a term of a column that already has n pays for n^2 times these
TWIN_CORRELATION = 0.9  # which two terms of one column must stay below
LIKE_SCALES = 4.0  # spreads within this ratio may be added or compared with no fitted scale

# The choice among the sums
LEAST_EVIDENCE = 2.5  # by which the teacher must beat a constant
NODE_OPTIMISM = 1.0  # what a node is taken to hide of a sum's loss on its own training rows
HOPELESS = 1.1  # times the teacher's loss: sums shorter than one that bad are not looked at

# Tidying
STRONG_EFFECT = 20  # a weight has three digits, or four if its term can move a score this far
ROUNDING_SHARE = 1e-3  # of a term's spread, by which tidying may move its values on average

# The evolution of one term
LONGEST_EVOLVED = 9  # nodes, of a sum's term
LONGEST_TERM = 15  # nodes, of an evolved term; a defined primitive or a given term may add to it
POPULATION = 12
CHILDREN = 280  # that are tried for a new term,
RIVALS = 200  # or against an old one,
CHILDREN_PER_FEATURE = 2  # and these more
SKETCHED = 512  # rows that those are tried on
FINALISTS = 4  # the best members, which are then scored on all rows
POLISHERS = 8  # and their children
MOST_PLACES = 24  # decimal places that are tried for a constant, from its first digit or the units
NEWCOMER_SHARE = 0.3  # of the children are random terms
CROSSOVER_SHARE = 0.3  # of the others have a member as their mate, and the rest a random term
LEAST_NOVELTY = 0.02  # a term is assumed to have this share of its variance outside the sum
CLEAR_OF_ZERO = 0.02  # a divisor's column must stay above this share of its mean
PAIR_SHARE = 0.3  # of random terms start from a pair that seems to interact
GIVEN_SHARE = 0.1  # and these from one of the user's terms
CROWD = 20  # with this many features, up to half of the draws of one follow the evidence
STEERING_PRIOR = 5.0  # evidence well below this steers little

# Breeding
MUTATION_WEIGHTS = {"nudge": 0.3, "hoist": 0.12, "graft": 0.1, "extend": 0.48}
PRIMITIVE_WEIGHTS = {  # how often each extends a branch, among those that a fit allows
    **dict.fromkeys(["add", "sub", "mul", "abs", "min", "max", "less"], 1.0),
    **{"square": 0.7, "div": 0.4, "log": 0.4, "sqrt": 0.1},
    **dict.fromkeys(["neg", "pow", "exp", "sin", "cos"], 1e-6),  # hard to read in a long sum
}
DEFINITION_WEIGHT = 2.0
INNER_BRANCH_SHARE = 0.6  # of the mutations pick a random branch, and the rest the whole term
JUMP_SHARE = 0.25  # of the nudges move a bound or a shift to some row's value
CONSTANT_BOUND_SHARE = 0.7  # of min, max and less compare with a constant,
BOUND_AT_ROW_SHARE = 0.3  # which is this often a row's value, and otherwise between two
CENTRED_SQUARE_SHARE = 0.7  # of the squares are of a distance from some row's value
CENTRED_FACTOR_SHARE = 0.5  # and so are these factors
MATCHED_SCALE_SHARE = 0.75  # of the branches that are added or compared get the other's spread
DEFINITION_SHIFT_SHARE, DEFINITION_SCALE_SHARE = 0.4, 0.3  # of a defined primitive's operands
