from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.streams import below, new_stream, spin
from gpcore.engine.trees import decode, new_forest, primitive_codes
from gpcore.engine.variation import cross, new_grammar, pick_point, ramped
from tests import reference

CONSTANTS = np.array([0.25, 0.5])


def population(primitives, max_nodes, max_depth):
    grammar = new_grammar(primitive_codes(primitives), 3, len(CONSTANTS), 0.5, max_nodes, max_depth)
    stream = new_stream(0)
    return grammar, [ramped(grammar, stream, index).copy() for index in range(100)]


def test_ramped_trees_are_half_full_at_depths_two_to_six():
    _, trees = population(["add"], 1000, 17)
    assert Counter(map(len, trees[1::2])) == dict.fromkeys([7, 15, 31, 63, 127], 10)
    grown = [decode(tree, 3, CONSTANTS) for tree in trees[::2]]
    assert {reference.depth(tree) for tree in grown} == {1, 2, 3, 4, 5, 6}
    assert {node for tree in grown for node in tree} == {"add", 0, 1, 2, 0.25, 0.5}


@pytest.mark.parametrize(("max_nodes", "max_depth"), [(1, 17), (2, 17), (15, 17), (200, 4)])
def test_trees_stay_whole_and_within_the_limits(max_nodes, max_depth):
    grammar, trees = population(PRIMITIVES, max_nodes, max_depth)
    stream, children = new_stream(1), new_forest(2, max_nodes)
    for _ in range(300):
        cross(grammar, stream, trees[below(stream, len(trees))], trees[-1], children, 0)
        trees += [codes[:size].copy() for codes, size in zip(*children, strict=True)]
    depths = [reference.depth(decode(tree, 3, CONSTANTS)) for tree in trees]
    assert max(depths) <= max_depth
    assert max(map(len, trees)) == max_nodes or max(depths) == max_depth


def test_crossover_swaps_nodes_and_loses_none():
    grammar, trees = population(PRIMITIVES, 1000, 17)
    stream, children = new_stream(2), new_forest(2, 1000)
    changed = 0
    for mother, father in pairwise(trees):
        cross(grammar, stream, mother, father, children, 0)
        first, second = (codes[:size] for codes, size in zip(*children, strict=True))
        assert sorted([*first, *second]) == sorted([*mother, *father])
        changed += first.tolist() != mother.tolist()
    assert changed > 90


def test_nine_points_in_ten_are_internal():
    tree, stream = population(["add"], 1000, 17)[1][9], new_stream(3)
    share = np.mean([tree[pick_point(tree, stream)] < 0 for _ in range(5000)])
    assert share == pytest.approx(0.9, abs=0.015)


def test_the_wheel_follows_its_weights():
    stream, running = new_stream(4), np.cumsum([1.0, 0.0, 3.0, 4.0])
    shares = np.bincount([spin(stream, running) for _ in range(8000)]) / 8000
    assert shares == pytest.approx([1 / 8, 0, 3 / 8, 4 / 8], abs=0.015)
