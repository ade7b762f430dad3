"""The normal form keeps a tree's values, and ranges hold them."""

from random import Random

import numpy as np
import pytest

from gpcore.expression.evaluation import evaluate, evaluate_all
from gpcore.expression.normal_form import NormalForm
from gpcore.expression.notation import Reference
from gpcore.expression.parser import parse
from gpcore.expression.printer import Printer
from gpcore.expression.ranges import ANY, FLAG, Ranges
from gpcore.expression.tree import OPERATIONS
from tests.expression.trees import random_tree

# Positive, of both signs, from zero up, negative, and two flags.
ENDS = [(0.5, 30.0), (-3.0, 3.0), (0.0, 9.0), (-4.0, -1.0), FLAG, FLAG]
FLAGS = [4, 5]
REFERENCES = [*map(Reference, "pxzn"), Reference("f", "missing"), Reference("g", "missing")]
NAMES = (*OPERATIONS, *["add", "sub", "mul", "div"] * 3)


def rows_within(ends):
    """A tenth of the cells are zero, where that is in range."""
    random = np.random.default_rng(0)
    rows = random.uniform(*np.transpose(ends), (200, len(ends)))
    rows[(random.random(rows.shape) < 0.1) & [low <= 0 <= high for low, high in ends]] = 0
    rows[:, FLAGS] = rows[:, FLAGS].round()
    return rows


def trees(count):
    for random in map(Random, range(count)):
        yield random_tree(
            random, random.randint(2, 14), 6, FLAGS, (0.0, 1.0, 2.0, -0.7, 2.3), NAMES
        )


def is_delicate(tree, rows):
    """For each row, whether rounding or a guard against overflow decides some operation."""
    nodes = tree.subtrees()
    values = dict(zip(nodes, evaluate_all(nodes, rows), strict=True))
    found = np.zeros(len(rows), bool)
    for node in nodes:
        size = np.abs(values[node])
        found |= (size > 1e7) | ((size > 0) & (size < 1e-9))
        if node.symbol == "less":
            first, second = (values[child] for child in node.children)
            found |= np.isclose(first, second, 1e-12, 0) & (first != first.round())
    return found


@pytest.mark.parametrize("anywhere", [False, True])
def test_the_normal_form_keeps_the_values(anywhere):
    ends = [*[ANY] * 4, FLAG, FLAG] if anywhere else ENDS
    rows, compared = rows_within([*[(-5, 5)] * 4, FLAG, FLAG] if anywhere else ENDS), 0
    for tree in trees(2500):
        form, plain = NormalForm(ends, FLAGS), rows[~is_delicate(tree, rows)]
        simple, wanted = form.simplify(tree), evaluate(tree, plain)
        np.testing.assert_allclose(evaluate(simple, plain), wanted, 1e-6, 1e-6, err_msg=f"{tree}")
        clear = np.abs(wanted - 0.31) > 1e-6
        says_yes = evaluate(form.condition(tree - 0.31), plain)
        assert (says_yes == (wanted > 0.31))[clear].all(), tree
        assert not (anywhere and form.assumed)
        compared += len(plain)
    assert compared > 0.8 * 2500 * len(rows)


def test_a_range_holds_every_value():
    rows, ranges = rows_within(ENDS), Ranges(ENDS)
    for tree in trees(2500):
        values, found = evaluate(tree, rows), ranges.of(tree)
        assert found.low <= values.min() <= values.max() <= found.high, tree


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("sqrt((p - 20.5)^2)", "abs(p - 20.5)"),
        ("sqrt([f is missing])", "[f is missing]"),
        ("min(max(min(p, 1.22), 0.73), 2)", "max(min(p, 1.22), 0.73)"),
        ("[log(p) < 0]", "[p < 1]"),
        ("19*(0.4*[x < 1.24] + 0.6)", "7.6*[x < 1.24] + 11.4"),
        ("abs(n) + max(z, 0)", "z - n"),
        ("(p + x)/(p + 1)", "(p + x)/(p + 1)"),
        ("x*p/p + p*x/x", "x + p*x/x"),
        ("x*z*p - p*(z*x)", "0"),
        ("[min(p - 3, 2*(5 - x)) > 1]", "[p > 4 and x < 4.5]"),
        ("[x < 2 and p > 1 and not x <= 1]", "[p > 1 and 1 < x < 2]"),
        ("x*(1 - [f is missing])", "x*[f is not missing]"),
    ],
)
def test_what_does_nothing_within_the_ranges_is_removed(text, simple):
    tree = parse(text, REFERENCES.index)
    assert Printer(REFERENCES).value(NormalForm(ENDS, FLAGS).simplify(tree)) == simple
