from random import Random

import numpy as np
import pytest

from gpcore.expression.evaluation import evaluate
from gpcore.expression.notation import Reference
from gpcore.expression.parser import parse
from gpcore.expression.printer import Printer
from gpcore.expression.tree import Node
from tests.expression.trees import random_tree

ROWS = np.array([[-2.0, 3.0, 1.0], [0.5, 0.5, 0.0], [4.0, 1.0, 1.0]])
A, B, FLAG = ROWS.T
FEATURES = {("a", None): 0, ("µ (b^2=c)", None): 1, ("µ", None): 1, ("_0", "x^`y`=1"): 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a^2 + 1e-1 * `µ (b^2=c)`", -(A**2) + 0.1 * B),
        ("a**3 - a^-2 + a^4", A**3 - A**-2 + A**4),
        ("µ^1.5 / max(a, 1)", B**1.5 / np.maximum(A, 1)),
        ("[a < µ] + 2*(a > µ) + 4*(a <= µ) + 8*(a >= µ)", [5, 12, 10]),
        ("0 < a < 1 or not (a < 3 and µ > 0)", [0, 1, 1]),
        ('(_0 = "x^`y`=1") * `a` + (_0 != "x^`y`=1")', FLAG * A + 1 - FLAG),
    ],
)
def test_an_expression_means_what_it_says(text, expected):
    tree = parse(text, lambda own: FEATURES[own.column, own.category])
    assert evaluate(tree, ROWS) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a.real",
        "a if a else 1",
        "f(a)",
        "min(a)",
        "1e999",
        "a % 2",
        "a and a > 1",
        "a\0",
        "-" * 498 + "a",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(
        ValueError, match=r"expression|cannot hold|operand|beyond|not a condition|nests"
    ):
        parse(text, lambda _: 0)


NUMBERS = [
    *map(
        Reference, ["a", "lambda", "missing", "net income (%)", "a`b\\n\n\x1b", "µ", "_0", "date"]
    ),
    *(Reference("day", "date"), Reference("lap", "time"), Reference("at", "hour")),
    Reference("town", "code"),
]
FLAGS = [Reference("town", "indicator", 'say "`^=`"\\'), Reference("a", "missing")]
REFERENCES = NUMBERS + FLAGS


def resolve(reference):
    dated = {"day": "date", "lap": "time"}.get(reference.column, reference.kind)
    return REFERENCES.index(reference._replace(kind=dated))


def test_printing_and_parsing_give_the_tree_back():
    printer, flags = Printer(REFERENCES), range(len(NUMBERS), len(REFERENCES))
    constants = 0.0, 1.0, -1.0, 2.0, 3.0, -0.5, 1e-7, -2.5e40, 19000.0, 19000.25, -3661.0, 1 / 3
    for random in map(Random, range(3000)):
        tree = random_tree(random, random.randint(1, 14), len(REFERENCES), flags, constants)
        assert parse(text := printer.value(tree), resolve) == tree, text


@pytest.mark.parametrize(
    "text",
    [
        "a^7*(a - 1)^64/(-2)^2",
        "-a^2 + (-a)^2.5 - pow(a, 3)",
        "1 < a < 2 or (a is not missing and hour(at) >= 8)",
        "day > date(2024-01-31 18:00) and lap <= time(100:00:05)",
        "max(day - date(2024-02-01), 0)*[not (a > 1 or a < 0)]",
    ],
)
def test_what_people_write_is_printed_as_they_wrote_it(text):
    assert Printer(REFERENCES).condition(parse(text, resolve)) == text


def test_a_feature_is_not_the_number_that_is_its_index():
    feature, number = (parse(text, resolve) for text in ("max(a, `lambda`)", "max(a, 1)"))
    assert (feature, number) == (Node("max", Node(0), Node(1)), Node("max", Node(0), Node(1.0)))
    assert len({feature, number}) == 2
