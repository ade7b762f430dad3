import numpy as np
import pytest

from gpcore.expression.algebra import Algebra
from gpcore.expression.evaluation import evaluate
from gpcore.expression.parser import parse
from gpcore.expression.tree import spelled_with
from gpcore.search.laws.shapes import factorings, multiplied_out, normalise
from tests.reference import postfix, random_tree

ALGEBRA = Algebra([(0.5, 9.0)] * 3, on_paper=True)
expand, write = ALGEBRA.expand, ALGEBRA.write
ROWS = np.random.default_rng(0).uniform(1, 2, (40, 3))
# The second list keeps every value positive, where powers and logarithms can be rewritten.
PRIMITIVE_SETS = [
    ["add", "sub", "mul", "square", "abs", "min", "max", "sin"],
    ["add", "mul", "div", "square", "sqrt", "min", "max"],
]


def tree_of(text):
    return parse(text, lambda reference: "abc".index(reference.column))


@pytest.mark.parametrize("names", PRIMITIVE_SETS)
def test_every_rewriting_keeps_the_value(names):
    random = np.random.default_rng(0)
    for _ in range(300):
        tree = postfix(*random_tree(random, names, 3, [0.5, 1.0, 3.0], 4))
        total = expand(tree)
        plain = spelled_with(write(total), {*names, "pow", "sqrt"} - {"sub", "square"})
        for other in (
            write(total),
            write(multiplied_out(total, ALGEBRA)),
            plain,
            *factorings(total, ALGEBRA),
        ):
            assert evaluate(other, ROWS) == pytest.approx(evaluate(tree, ROWS), 1e-7, 1e-7), tree


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3*(b*a)/(2*c*c) + 1", "a*b/c^2"),
        ("a*b^0.7*b^0.3/a", "b"),
        ("log(5*a/sqrt(b*b))", "log(a/b)"),
        ("exp(log(a) - 2)", "log(a)"),
        ("log(a - b)", "a - b"),
        ("(a - 2)^2", "abs(a - 2)"),
        ("min(a*b, 4)", "a*b"),
        ("2*a + 2*b - 5*c", "a + b - 2.5*c"),
        ("(a + b)/(a + 1)", "(a + b)/(a + 1)"),
        ("a - a + 1/(b - b)", "1"),
    ],
)
def test_what_cannot_move_a_boundary_is_dropped(text, expected):
    assert normalise(tree_of(text), ALGEBRA) == tree_of(expected)


def test_brackets_stay_where_opening_them_would_overflow():
    total = expand(tree_of("(a + 1e80)^2"))
    assert multiplied_out(total, ALGEBRA) == total


def test_a_tree_outside_the_primitives_has_no_spelling():
    assert spelled_with(tree_of("a/b"), ["add", "mul"]) is None
