import copy
import pickle
from random import Random

import pytest

from gpcore.expression.tree import Call, Constant, Node, Variable, from_postfix
from tests.expression.trees import random_tree

TREES = [random_tree(Random(seed), 1 + seed % 90, 3, [2], [1.0, 2.0]) for seed in range(300)]


def test_the_type_of_the_symbol_decides_the_kind_of_node():
    assert [type(Node(symbol)) for symbol in (1, 1.0)] == [Variable, Constant]
    assert Node("mul", Node(0), Node(0.5)) == Variable(0) * 0.5 == Call("mul", Node(0), Node(0.5))


def test_trees_are_equal_just_where_they_are_written_alike():
    assert len(set(TREES)) == len(set(map(repr, TREES)))
    for tree in TREES:
        assert from_postfix(tree.postfix) == pickle.loads(pickle.dumps(tree)) == tree


def test_a_replaced_branch_is_found_where_it_was_put():
    for tree in TREES:
        position = Random(tree.size).randrange(tree.size)
        changed = tree.replace(position, Node(7) + 1)
        assert changed.subtrees()[position] == Node(7) + 1
        assert changed.features[-1] == 7
        assert changed.replace(position, tree.subtrees()[position]) == tree


def test_a_node_cannot_be_changed():
    with pytest.raises(AttributeError, match="never changes"):
        Node(0).symbol = 1


def test_the_deepest_tree_needs_no_recursion():
    tree, twin = (from_postfix([0, *["sin"] * 9999]) for _ in range(2))
    assert tree == twin == copy.deepcopy(tree) != tree.replace(9999, Node(0.0))
    assert (tree.depth, tree.renumbered([5]).features) == (9999, (5,))
