import numpy as np

from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.trees import encode
from gpcore.expression.evaluation import evaluate
from gpcore.search.sums import constraints as bits
from tests.reference import postfix, random_tree


def test_a_tree_never_moves_in_a_way_that_its_analysis_rules_out():
    """The features: one that must raise the score, one that must lower it, a free one, a flag."""
    random = np.random.default_rng(0)
    traits = np.array([bits.RISES, bits.FALLS, 0, 0]) | bits.ANY_SIGN
    traits[3] = bits.ABOVE | bits.AT_ZERO
    constraints = bits.Constraints(traits, np.ones(4, np.int64), np.arange(4), 4, True)
    rows = random.normal(size=(300, 4)).round(1) * random.choice([0, 1, 1, 100], (300, 4))
    rows[:, 3] = rows[:, 3] > 0
    moved = rows + random.exponential(size=(300, 4)).round(1) * [1, -1, 0, 0]
    verdicts = []
    for _ in range(4000):
        tree = random_tree(random, list(PRIMITIVES), 4, [-2.0, 0.0, 0.5, 3.0], 3)
        forest, pool = encode([tree], 4)
        moves = bits.movement(constraints, forest.codes[0], pool, np.zeros(len(tree), np.int32))
        change = evaluate(postfix(*tree), moved) - evaluate(postfix(*tree), rows)
        assert moves & bits.RISES or change.max() <= 0, tree
        assert moves & bits.FALLS or change.min() >= 0, tree
        verdicts.append(moves)
    assert np.bincount(verdicts).min() > 300
