"""The simplified formula that people read."""

import random
import subprocess
import sys
from dataclasses import replace

import pytest

from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.export import describe, export
from gpcore.model.formula import Link, Model, Rule, Scorer
from tests.model.export.random_models import numbers_model, random_case
from tests.reference import postfix

AGE, INCOME, RED, JOINED, NO_AGE, COLOUR = range(6)
ENCODING = Encoding(
    (
        Column("age", "number"),
        Column("net income (%)", "number"),
        Column("colour", "category", ("red", "blue")),
        Column("joined", "date"),
    ),
    (
        Feature(0, "value", fill=38.0, offset=40.0, scale=10.0),
        Feature(1, "value", fill=5.0, scale=2.0),
        Feature(2, "indicator", "red", scale=0.5),
        Feature(3, "value", fill=19000.0, offset=19000.0, scale=365.0),
        Feature(0, "missing"),
        Feature(2, "code"),
    ),
)


def plain(tree, threshold=0.0, sign=1, names="abc", **scaling):
    return describe(
        Rule(postfix(*tree), threshold, sign), numbers_model(tree, names, **scaling).encoding
    )


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        ((0, 0, "add", 1, "sub"), "b < 2*a"),
        ((0, 3.0, "mul", 1, "sub", "sin"), "sin(3*a - b) > 0"),
        ((0, 3.0, "mul", 1, "sub", 2, "mul"), "c*(3*a - b) > 0"),
        ((0, 1, "add", 0, "sub"), "b > 0"),
        ((0, "neg", "neg", 2.0, 3.0, "mul", "sub"), "a > 6"),
        ((0, 0, "mul", 1, "mul", 0, "mul"), "a^3*b > 0"),
        ((0, 1, "mul", 1, 0, "mul", "sub"), "never"),
        ((0, 1, 1, "sub", "div"), "always"),
        ((2, 0, 1, 1, "sub", "div", "sub"), "c > 1"),
        ((2, 0, 0, "div", "sub"), "c > 1"),
        ((0, 1, 2, "mul", "div"), "a/(b*c) > 0"),
        ((2, 0, 1, "div", "mul"), "c*(a/b) > 0"),
        # At b = 0 these two differ, so the 2 must stay where it is.
        ((2, 0, 2.0, "mul", 1, "div", "add"), "c + 2*a/b > 0"),
        ((2, 0, 1, "div", 2.0, "mul", "add"), "c + 2*(a/b) > 0"),
        ((2, 0, 1, "div", "sub"), "c > a/b"),
        ((2, 0, "neg", 1, "div", "add"), "c + (-a/b) > 0"),
        ((0, 1, "div", "neg", "sin"), "sin(-(a/b)) > 0"),
        ((0, "exp", "sqrt", 2.0, "sub"), "a > 1.3862943611199"),
        ((0, "sqrt", 1, "abs", "sqrt", "sub"), "sqrt(abs(a)) > sqrt(abs(b))"),
        ((0, "abs", 0.0, "max", 1.0, "sub"), "abs(a) > 1"),
        ((0, 1, 1e-7, "mul", "add"), "a + 1e-7*b > 0"),
        # Terms that are nearly alike do not cancel.
        ((0, 1.00001, "max", 0, 1.00002, "max", "sub"), "max(a, 1.00001) > max(a, 1.00002)"),
    ],
)
def test_algebra(tree, text):
    assert plain(tree) == text


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (Rule(postfix(AGE), 0.25), "age > 42.5"),
        (Rule(postfix(AGE), 0.25, -1), "age < 42.5"),
        (Rule(postfix(AGE, INCOME, "sub")), "age - 5*`net income (%)` > 40"),
        (Rule(postfix(RED), 1.0), 'colour = "red"'),
        (Rule(postfix(RED, "exp"), 2.0, -1), 'colour != "red"'),
        (Rule(postfix(RED), 2.0), "never"),
        (Rule(postfix(NO_AGE), 0.5), "age is missing"),
        (Rule(postfix(JOINED), 1.001), "joined > date(2023-01-08)"),
        (Rule(postfix(JOINED), 1.001, -1), "joined < date(2023-01-09)"),
        (Rule(postfix(AGE, 1.0, "less"), 0.5, -1), "age >= 50"),
        (
            Rule(postfix(1.0, RED, 0.5, "mul", "sub", INCOME, "mul")),
            '`net income (%)`*[colour != "red"] > 0',
        ),
        (Rule(postfix(JOINED, 1.0, "min")), "joined > date(2022-01-08)"),
        (Rule(postfix(JOINED, 1.0, "max"), 2.0), "joined > date(2024-01-08)"),
        (Rule(postfix(COLOUR), 0.5), "code(colour) > 0.5"),
    ],
)
def test_conditions_are_in_the_users_units(rule, text):
    assert describe(rule, ENCODING) == text


def test_large_and_small_numbers_keep_what_matters():
    near_1e9 = {"fill": 1e9, "scale": 0.5}
    assert plain((0,), 2e9 + 1, **near_1e9) == "a > 1000000000.5"
    assert plain((0, 1, 0.3, "mul", "add"), 2.6e9 + 1, **near_1e9) == ("a + 0.3*b > 1300000000.5")
    assert plain((0, 2e9 + 1, "max"), 2e9 + 2, **near_1e9) == "a > 1000000001"
    assert plain((0,), 1.2345678, fill=1e-6, scale=1e-6) == "a > 1.235e-6"
    assert plain((0,), 1.2345678, fill=1e30, scale=1e30) == "a > 1.235e30"


def test_names_are_never_mangled():
    names = [f"x{i}" for i in range(1, 13)]
    assert plain((0, 10, "add", 11, "add"), names=names) == "x1 + x11 + x12 > 0"
    assert plain((0, 1, "sub"), names=["größe", "a`b\n\x1b"]) == r"größe > `a\`b\n\x1b`"


def test_a_logistic_sum_has_a_term_a_line():
    terms = [
        (AGE, 0.5, "sub", 0.0, "max", 2.0, "mul"),
        (3.0, INCOME, "sub", 0.0, "max", -0.8, "mul"),
        (AGE, RED, "mul", 0.25, "mul"),
        (AGE, 2.0, "min"),
        (JOINED, 0.2, "sub", 0.0, "max", 0.73, "mul"),
        (INCOME, 1.5, "less", 0.9, "mul"),
    ]
    tree = (-1.0, *(node for term in terms for node in (*term, "add")))
    assert export(Model(ENCODING, ("no", "yes"), (Scorer((Rule(postfix(*tree)),)),)), "text") == (
        'score = 0.05*[colour = "red"]*(age - 40)\n'
        "      + 0.2*max(age - 45, 0)\n"
        "      + 0.1*min(age, 60)\n"
        "      + 0.9*[`net income (%)` < 3]\n"
        "      + 0.002*max(joined - date(2022-03-22), 0)\n"
        "      - 0.4*max(6 - `net income (%)`, 0)\n"
        "      - 5\n"
        'predict "yes" if score > 0, else "no"\n'
        'P("yes") = 1/(1 + exp(-score))\n\n'
        "[condition] is 1 where it holds, else 0.\n"
        "joined counts days since 1970.\n"
        "Where a value is missing: age = 38, `net income (%)` = 5, joined = date(2022-01-08)."
    )


def test_votes_and_many_classes():
    vote = Scorer((Rule(postfix(NO_AGE), 0.5), Rule(postfix(COLOUR), 0.5)), Link(3.0, 0.5))
    assert export(Model(ENCODING, (0, 1), (vote,)), "text").splitlines() == [
        "predict 1 if at least 2 of these 2 hold, else 0:",
        "  age is missing",
        "  code(colour) > 0.5",
        "",
        'code(colour) is 0 for "red", 1 for "blue", else 2.',
    ]
    scorers = (
        vote,
        Scorer((Rule(postfix(AGE)),)),
        Scorer((Rule(postfix(AGE), 1.0, -1),), Link(2.0, 1.0)),
    )
    assert export(Model(ENCODING, tuple("abc"), scorers), "text").splitlines()[:8] == [
        'score("a") = 3*margin/(abs(margin) + 0.5), where',
        "  margin = -1 + how many of these hold:",
        "    age is missing",
        "    code(colour) > 0.5",
        'score("b") = 0.1*age - 4',
        'score("c") = 2*margin/(abs(margin) + 1), where',
        "  margin = 5 - 0.1*age",
        "predict the class with the highest score",
    ]


@pytest.mark.parametrize("format", ["text", "latex", "sympy"])
def test_extreme_models_are_written_without_nan_or_infinity(format):
    generator = random.Random(0)
    for _ in range(150):
        text = export(random_case(generator, size=60, n_rows=2)[0], format)
        assert "nan" not in text
        assert "inf" not in text


def test_the_deepest_tree_needs_no_recursion():
    assert plain((0, *["sin"] * 5000)) == "sin(" * 5000 + "a" + ")" * 5000 + " > 0"


def test_a_guard_has_a_note_where_it_may_act():
    model = numbers_model((0, "exp", "sin", 1, "sqrt", "add"), "ab")
    for high, guarded in [(2.0, False), (500.0, True)]:
        columns = tuple(Column(name, "number", (), 0.0, high, 1.0) for name in "ab")
        text = export(replace(model, encoding=replace(model.encoding, columns=columns)), "text")
        assert text.startswith("score = sin(exp(a)) + sqrt(b)\n")
        assert "sqrt ignores the sign" in text
        assert ("in exp stops at" in text) == ("sin and cos give 0" in text) == guarded


def test_a_calibrated_rule_reads_as_its_condition():
    model = replace(numbers_model((0, 1, "div"), threshold=2.0, link=Link(1, 1)), classes=(2, 4))
    assert export(model, "text").startswith("predict 4 if a/b > 2, else 2\n\nA division by zero")


def test_formats_to_read_import_nothing_heavy():
    script = (
        "import sys, gpcore.model.export.sympy;"
        "assert not {'sympy', 'sklearn', 'gpcore.model.export.graph'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
