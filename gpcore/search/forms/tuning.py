"""Every tuned constant of the chooser, and of what all forms share. Evidence is in nats."""

# Shares of a fit's work, and of its time limit. After the teacher, half is for the sum.
TEACHER_SHARE = 0.3
LAW_SHARE = 0.625  # of the other half, whose rest is for rules

# The description length by which rules and a law are compared
NODE_LENGTH, DIGIT_LENGTH = 2.0, 1.0
OBSCURITY_LENGTH = 10.0  # of a wave, of each flag in arithmetic, and of a lone condition

CUT_RIDGE = 2.0  # added to the curvature of a split, so that one row at the end of a column loses

# Rows
MOST_ROWS = 16_000  # of a larger table, about this many are drawn
PILOT_ROWS = 2000  # that the pilot formula is fitted to

# Levels of categories
COMMON_SHARE = 0.04  # a level that holds this share of the rows always gets an indicator
FEWEST_ROWS = 3  # and one with fewer rows than this never does
SCREENED_ROWS = 16_000  # on which the others are tested together with other features,
MOST_PARTNERS = 100  # of which there are at most this many

# Pairs of features
MOST_PAIRED_FEATURES = 600
MOST_CELLS = 200_000_000  # pairs times rows, in one screening
FEWEST_BINNED_ROWS = 1024  # however many pairs there are
MOST_PAIRS = 16  # that breeding is steered to

# Chance
EFFECTS = (0.0, 1.7, 3.0, 5.0)  # of a column, in standard errors: none, weak, moderate and strong
MIXTURE_STEPS = 25  # of expectation maximisation, for the shares of those effects
MIXTURE_PRIOR = 0.2  # columns that each effect is taken to have before any is seen
STEEPNESS = 2.2  # the power of the share of noise that a column's penalty follows
CLEAR_EVIDENCE = 6.0  # a column with this much pays half of that
SHUFFLES = 40  # of the labels, in the permutation test for trends
