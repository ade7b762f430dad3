"""Every tuned constant of the search for a points table. Losses and prices are in nats."""

USUAL_ITEMS = 8  # the most, without `max_terms`
MOST_POINTS = 5  # of one item
MOST_FEATURES = 120  # that the search sees, by their evidence

# Prices, in a unit that `parsimony` scales.
UNIT, UNIT_SHARE = 0.1, 5e-4  # so many nats, plus this share of a constant's loss
ITEM_PRICE = 2.0
NODE_PRICE = 2.5  # of each node of a quantity beyond the first
ROOT_PRICE = 8.0  # more for a square root, which is hard to work out by hand
SUM_PRICE = 8.0  # more for a plus or a minus, which may join columns of unlike units
LEVEL_PRICE = 1.0  # of each category of a set beyond the first
NEGATION_PRICE = 0.2  # so that `sex = "f"` is preferred to `sex != "m"`
DIGIT_PRICE = 0.3  # of each halving of a bound's roundness: 50, 55, 57, 57.5
POINT_PRICE = 0.15  # of each point, so that small ones are kept where large ones are no better
COLUMN_PENALTY = 2.6  # in nats, of using a column at all, where all look like noise

# Choosing items.
RIDGE = 0.05  # on an item's log-odds, which keeps a small pure group from a huge one
SCREENED = 6  # quantities with the best rough cut, whose every round bound is tried
FITTED = 2  # of those, whose best bound is tried with all weights fitted anew
MOST_SWEEPS = 3  # of replacing each item in turn
LEAST_GAIN = 0.01  # of a replacement
MOST_BOUNDS = 200  # of a quantity: the roundest one in each of so many stretches of the rows
FINEST = 24  # halvings of a bound's roundness

# Evolving a quantity.
CREDIT = 60  # parents to breed from, in the whole search
LONGEST_QUANTITY = 7  # nodes, so that it can be worked out by hand
FEWEST_VALUES = 6  # of a column in a product; one with fewer is likely a code, such as a class
GAIN_SCALE = 3.0  # the teacher's probabilities are less noisy than labels, by about this much
