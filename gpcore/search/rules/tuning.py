"""Every tuned constant of the search for rules. Prices and losses are in nats."""

# The description length of a rule. `parsimony` scales all of these.
LEAST_PARSIMONY = 0.5  # with less, clauses would be made of chance
CLAUSE_PRICE = 2.0  # for a clause's own probability
CONDITION_PRICE = 1.5  # for its direction and its place, beyond its quantity and its bound
MOST_BOUNDS = 100  # a bound costs the logarithm of the number of places for it, up to this many
COLUMN_PRICE = 1.0  # of each mention of a column, beyond the logarithm of the number of columns
OPERATION_PRICE = 1.5
CONSTANT_PRICE = 2.0  # of a constant in a quantity, beyond its digits
DIGIT_PRICE = 1.5  # of each significant digit of such a constant
REUSE_PRICE = 1.5  # in place of its own price, for a quantity that another condition has
NEGATION_PRICE = 0.2  # so that `sex = "f"` is preferred to `sex != "m"`
COUNT_PRICE = 2.0  # of "at least k of", and again for each quantity that it counts twice
POINT_PRICE = 1.0  # of each condition's points, unless all have one
MOST_STATED_SHARE = 0.7  # rules are for the second of two classes, unless it has more of the rows
OTHER_CLASS_PRICE = 5.0  # of rules for the other class

# Growing and revising clauses.
SUREST = 0.99  # a condition is revised as if no probability were higher, or lower than 1 less this
RIVAL_SHARE = 0.8  # of a clause's probability: the rows of a clause above that are left to it
IMPURE = 0.9  # a clause with a lower probability is searched for purer parts
MOST_CONDITIONS = 7  # in an "all of"
MOST_SWEEPS = 4  # of revisions over all conditions
LEAST_PROGRESS = 0.5  # of a sweep or a rebuilt clause
MOST_REBUILDS = 12
FEWEST_LEVELS = 4  # of a category that is tried in sets; with three, a set is "all but one"
MOST_FEATURES = 120  # that the search sees, by their evidence

# Counts and points.
MOST_ITEMS = 9
ITEM_SHARE = 0.5  # of its price, which a condition must promise; it matters on few rows
MOST_POINTS = 6  # of one item
POINTS_RIDGE = 0.01  # of the logistic regression that they start from

# Evolving a quantity.
SKETCH_ROWS = 512  # of each side of a bound, on which children are scored
PARENTS = 2  # of a generation
MOST_GENERATIONS = 6
PATIENCE = 1  # generations without a better quantity
FINALISTS = 3  # that are scored again on all rows
MOST_CHECKED = 24  # of the best children, to find so many that are defined on all rows
PARTNERS = 6  # columns that are tried deep in a quantity: those that did best at its root
SCALED_PARTNERS = 2  # and those that are tried with a constant
MOST_QUANTITY_NODES = 11
CORRELATED = 0.7  # columns as close as this have their difference and ratio tried from the start
MOST_PAIRS = 8  # of such columns
SHIFTS = (0.05, 0.25, 0.6, 1.2, 2.5)  # of a new constant past its column's end, in column ranges
CENTRES = (0.1, 0.3, 0.5, 0.7)  # and of one within its range
SCALES = (0.1, 0.2, 0.4, 0.7, 1.2, 2.0)  # of a new summand's spread, as a share of the sum's
FACTORS = (0.1, 0.2, 0.5, 0.7, 0.9, 1.1, 1.5, 2.0, 3.0, 5.0, 10.0)  # for a summand that has none
NUDGES = (0.003, 0.01, 0.03, 0.07, 0.15, 0.35)  # of a constant, as a share of itself

# Grades.
BAND_PRICE = 16.0  # of a bound, and
STRAY_PRICE = 4.0  # of a row in another class's band, while the bands are first laid out
MOST_EVOLVED_BOUNDS = 4  # that a quantity is evolved for; the others lie between them

# When to give up. Credit is counted in parents to breed from.
SIGNAL_PER_PARENT = 8.0  # of the teacher's gain times its sharpness, for the first credit
FIRST_CREDIT = 20  # at most
EDGE_CREDIT = 16  # for each quantity with a sharp edge
ASKED_CREDIT = 300  # where rules are the form that was asked for
EDGE_ROWS, FEWEST_EDGE_ROWS = 30, 8  # on each side of a bound, that show whether it is sharp
LEAST_STEP = 4.9  # standard errors, by which the share of the class must differ between them
SHARP_SHARE = 0.88  # and as a share of the difference between the two whole sides
SHARP_QUANTITIES = 0.35  # the share of a rule's that must be sharp, for it to be promising
BLUNT_CLAUSES = 2  # after which a rule that is not promising is given up
CLAUSES_AHEAD = 6  # as good as the better of the last two, that must reach the teacher
ROUNDS_AHEAD = 3  # the same, of the rounds in which a quantity of grades is evolved
REACH = 0.2  # of the teacher's gain: a rule further from its loss than this is not polished,
CLEAR_SIGNAL = 4.0  # or in proportion less far if that gain is less than this many times its loss
MOST_EXCESS = 180.0  # of the classes' costs against all the rest beyond the teacher's loss,
MOST_LIST_PRICE = 300.0  # and of their prices if there is an excess; both without the worst class
COUNT_REACH = 40.0  # a count that costs this much more than the clauses is not taken further
RIVAL_REACH = 1.5  # nor is any start that costs that much more than this multiple of a winning law
LIST_REACH = 100.0  # a list that costs this much more than the teacher loses is not taken further
USUAL_STEPS = 60  # at which the search reports half of its progress

# When rules win.
OPTIMISM = 0.6  # the share of their price that their loss on new rows is taken to be higher by
SHARP_OPTIMISM = 0.3  # and for two classes with sharp edges, where chance has little say
ALLOWANCE = 0.012  # of what the teacher explains, which they may leave unexplained,
MOST_ALLOWANCE, FREE_ALLOWANCE = 0.2, 8.0  # but at most this share of what it does not, and nats
LEAD = 2.5  # by which they must then be ahead
FLAWLESS_LOSS = 2.5  # for each clause: with less, they win however sharp the teacher is,
FLAWLESS_PRICE = 0.6  # if their price is below this share of what it explains

# Covering with pure clauses, on a small table of categories.
FEW_NATS = 700.0  # the most that its labels hold
PURE = 0.9  # the least probability of a clause
BOLDNESS = 3.0  # how many times each row counts

# Writing up.
ROUNDING_PRICE = 3.5  # of each digit, and of each node in the spelling of a quantity
MOST_DIGITS = 12  # of a bound
BELOW_PRICE = 0.4  # of `<` in place of `>`, and of `>=`, so that the plainer wins a tie
MOST_SWAPPED = 0.01  # of the rows, by another spelling of a quantity
CROWDED_ROWS = 3  # with this many on a value that float32 cannot hold, it makes a fragile bound
FRAGILE_PRICE = 12.0  # of such a bound, which only labels that hang on the last bit can pay
