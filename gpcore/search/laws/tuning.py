"""Every tuned constant of the search for a law. Losses and penalties are in nats.

They were tuned on known laws, and on the small real tables where no law should win.
"""

# What the search sees, and for how long
MOST_FEATURES = 40  # those with the most evidence
MOST_ROWS = 2112  # that evolution sees; its best laws are then fitted to all rows
FINALISTS = 4  # laws that are fitted to all rows
SHORTER_LAWS = 2  # that join the winner on the front
NATS_PER_GENERATION = 4.0  # of what the teacher explains: a faint signal cannot single out a law
FEWEST_GENERATIONS = 3  # if the signal earns fewer, there is no search
MOST_GENERATIONS = 80
MOST_RELEVANCE = 10  # more evidence than this makes a feature no likelier to be tried

# When a law rivals the teacher
ALLOWANCE = 0.012  # the share of what the teacher explains that a law may leave unexplained,
MOST_ALLOWANCE = 0.2  # but at most this share of the teacher's loss,
FREE_ALLOWANCE = 8.0  # plus this
LEAD = 2.5  # by which a law must then be ahead, since a faint one can be by luck
FLAWLESS_SHARE = 0.06  # a law wins anyway if its loss is below this share of what is explained,
FLAWLESS_LOSS = 18.0  # and below this
OPTIMISM = 0.45  # the share of its penalty that a law is expected to lose on new rows,
DOUBLING_PENALTY = 60.0  # which grows by one with each penalty of this size
JOINT_OPTIMISM = 0.5  # the same for a node, when the laws of several classes are judged together
LINK_SHARES = (1.25, 1.0, 0.8, 0.65, 0.5)  # by which those laws' links may be scaled

# What a law may be, and its penalty
LONGEST_LAW = 33  # nodes
MOST_CONSTANTS = 14
FEWEST_ANGLES = 20  # distinct values that the operand of a sine or a cosine must take
NODE_PENALTY = 0.9
CONSTANT_PENALTY = 1.5  # for each that is tuned
COLUMN_PENALTY = 1.5  # beyond the logarithm of the number of features
SURCHARGES = {"sin": 3, "cos": 3, "min": 2, "max": 2, "exp": 1, "log": 1, "abs": 1}  # in nodes
PRODUCT_DISCOUNT = 3  # nodes, since a product of powers is the likeliest law

# An approximation, for when a law is asked for and none wins
LONGEST_APPROXIMATION = 30  # nodes, with the bound
LIKE_SIZES = 4.0  # measurements whose medians are within this ratio may be of one kind,
MOST_ALIKE = 4  # and with no more than these, their ratios are tried
DIMENSIONLESS_LEAD = 10.0  # a law of those is preferred within this, which is about a seed's noise
FEW_VALUES = 12  # whole numbers with no more values are counts, and not measurements
CLEAR_OF_ZERO = 0.02  # a measurement stays above this share of its median

# The likelihood
PRIOR = 2.5  # the strength of the Jeffreys prior,
ROWS_FOR_FULL_PRIOR = 200  # which is less in proportion for fewer rows
WRONG_PRIOR = 0.05  # wrong labels that each side is taken to have before any is seen
FIRST_WRONG = 0.005  # the least share of wrong labels that a child's fit starts from
MOST_WRONG = 0.25  # on either side
SOFT_ROWS = 40  # that lie on a boundary which is softened for a child to start from,
SOFT_SHARE = 1 / 6  # or this share of the rows, if that is fewer

# Levenberg and Marquardt's method
TUNING_STEPS = 14
TUNING_TOLERANCE = 0.1  # it stops when a step promises less
HOPE = 4  # or when this many steps like the next would not reach the bar
LEAST_DAMPING, FIRST_DAMPING, MOST_DAMPING = 1e-9, 1e-5, 10.0

# A generation
FOUNDERS = 3  # children of the constant that start a population
BREEDERS = 12  # the best laws, from which a parent is chosen
FATIGUE = 2  # places in that ranking which a law loses each time that it breeds
SCREENED = 4  # children by small changes. If none is better than the best law, there are also
RESTATED = 4  # restatements,
SHORTENED = 8  # trees without a branch,
MUTANTS = 2  # and large random changes
MARGIN = 10.0  # a child that would cost this much more than its parent is given up
MOST_TRIES = 2  # fits of one shape in a population
PRUNING_TRIES = 2  # simpler trees that are fitted for a promising child

# When to stop
LEAST_GAIN = 1.0  # less is no progress, and two laws this close agree
PATIENCE = 4  # generations without progress, after which a new population starts
WINNING_PATIENCE = 18  # generations in which no population finds a better law, after which all stop
LOSING_PATIENCE = 10  # the same, while the best law does not rival the teacher,
CLEAR_SIGNAL = 2.0  # or in proportion fewer if that explains less than this many times its loss
GRACE = 11  # generations that a search gets in any case if it is near the teacher,
SHORT_GRACE = 5  # and if it is not
NEAR = 0.1  # near is to lack no more than this share of what the teacher explains
REACH = 4.0  # then, in generation g, the loss may exceed the teacher's by a share REACH / g,
SHORTFALL = 1.5  # but by at most SHORTFALL / g of what the teacher explains,
LAST_CHANCE = 36  # and after this generation, not at all

# Small changes
SCREENED_ROWS = 256  # those nearest to the boundary
MOST_CHANGES = 40  # the best by the score test, which are offered for fitting
FOCUS = 6  # features, whose pairs are all donors
LONGEST_DONOR = 15  # nodes, of a branch that is given
MOST_CALLS = 240  # of each defined primitive, among the donors
DEFINED_SHARE = 0.9  # of the rows, on which a donor's logarithm must be defined
FIRST_STEP = 0.02  # of a change's estimated size; the fit then moves all constants together
LARGEST_SCALING = 0.7  # by which a new factor may at first move any row's value

# Large changes
MUTATION_WEIGHTS = {
    **dict.fromkeys(["delete", "replace", "multiply", "divide", "shift", "sin", "cos"], 1.0),
    **dict.fromkeys(["exp", "log", "min", "max"], 0.5),
    **{"band": 2.0, "wave": 0.7},
}
MATE_SHARE = 0.3  # of the mutants take their donor from a mate
CALL_SHARE = 0.3  # of the mutants put a branch into a defined primitive, if there is one
SHIFT_SHARE = 0.8  # of a branch's least value, which "shift" subtracts

# A further condition
RIGHT_LOSS, WRONG_LOSS = 0.03, 3.5  # that a row is expected to have once the condition decides it
LARGEST_MARGIN = 4  # a row that the law gets more wrong than this counts no more
LEAST_STEEPNESS = 3.0  # the condition's score, one standard deviation from its bound

# Pruning and rounding
USUAL_EXPONENTS = (0.0, 0.5, 1.0, 2.0, 3.0, 4.0)
NEARLY_WHOLE = 0.2  # how near a ratio of exponents must be to a whole number to be tried as one
MOST_RISE = 25.0  # in the loss, for a simpler tree to be considered
LEAST_AGREEMENT = 0.93  # the share of rows on which a tree without a branch must agree with the law
BARING_TRIES = 4  # such trees that the winner tries,
MOVED_SHARE = 0.001  # each of which may move this share of the rows across the boundary
WIDEST_RATIO = 12.0  # of coefficients that are written from 1 upwards
DIGIT_PENALTY = 2.3  # what a digit costs to state, and so the loss that rounding it away may add
MOST_DIGITS = 6  # of a constant in a quantity
WILD_SCORE = 300.0  # a law on flags with a larger score may have a constant that ran away
MOST_TRUE_CONSTANTS = 2  # a quantity with more, or with an odd exponent, is called an approximation
LINK_SCORE = 2.0  # the link's widths are tried around the margin that has this score,
LINK_ROWS = 5  # on the rows that are nearest to it
