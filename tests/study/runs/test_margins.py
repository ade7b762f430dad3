import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gpcore.engine.primitives import PRIMITIVES
from gpcore.expression.tree import Node
from gpcore.model.formula import Rule
from gpcore.study.runs.margins import compute_margins


def branches(trees):
    return st.one_of(
        st.tuples(*[trees] * primitive.arity).map(lambda parts, name=name: Node(name, *parts))
        for name, primitive in PRIMITIVES.items()
    )


# Feature 1 and the constant 1.0 are equal in Python, and must not be taken for one another.
TREES = st.recursive(st.sampled_from([*map(Node, (0, 1, 1.0, 0.0))]), branches, max_leaves=8)
RULES = st.builds(Rule, TREES, st.sampled_from([0.0, 0.5]), st.sampled_from([1, -1]))
FEATURES = np.random.default_rng(0).normal(size=(12_005, 2)).round(1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(RULES, max_size=3), st.lists(RULES, max_size=3))
def test_sharing_subtrees_changes_no_margin_and_no_vote(rules, voters):
    margins = compute_margins(rules, [*rules[:1], *voters], FEATURES)
    assert all(np.array_equal(margins[id(rule)], rule.margin(FEATURES)) for rule in rules)
    assert all(np.array_equal(margins[id(rule)], rule.margin(FEATURES) > 0) for rule in voters)
