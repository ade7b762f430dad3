"""sympy reads the export back. Its values also prove the simplifier that text and LaTeX share."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import sympy
from hypothesis import given

from gpcore.engine.primitives import PRIMITIVES
from gpcore.expression.evaluation import constant_value
from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.export import export
from gpcore.model.formula import Link, Model, Rule, Scorer
from tests.model.export.random_models import (
    NAMES,
    examples,
    features_of,
    numbers_model,
    random_tree,
    seeds,
)
from tests.reference import postfix

ENCODING = Encoding(
    (
        Column("a", "number", (), 0.0, 3.0, 1.0),
        Column("b", "number", (), -4.0, 4.0, 2.0),
        Column("c", "category", ("u", "v")),
        Column("d", "date", (), 0.0, 30.0, 9.0),
    ),
    (
        Feature(0, "value", offset=1.5, scale=0.7),
        Feature(1, "value", scale=3.0),
        Feature(2, "indicator", "u", scale=0.45),
        Feature(3, "value", offset=10.5, scale=9.0),
    ),
)


def is_delicate(tree, features):
    """Whether a row meets a pole, a tie or an overflow, where 14 digits or a guard decide."""
    found = []

    def apply(name, *operands):
        result = constant_value(name, *operands)
        edges = {"div": operands[-1], "less": operands[0] - operands[-1]}
        edge = operands[0] if name in ("log", "pow", "sqrt") else edges.get(name, 1.0)
        is_wild = name in ("sin", "cos") and abs(operands[0]) > 1e4
        found.append(abs(edge) < 1e-9 or abs(result) > 1e100 or is_wild)
        return result

    tree.fold(features.__getitem__, float, apply)
    return any(found)


def value(text, row):
    """By Python itself, as sympy takes a tenth of a second to build one Max."""
    names = {
        **{name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt")},
        **{"Max": max, "Min": min, "Abs": abs, "Pow": np.power, "Heaviside": np.heaviside},
        **{"a": row["a"], "b": row["b"], "d": (row["d"] - date(1970, 1, 1)).days},
        "Symbol": {'[c = "u"]': float(row["c"] == "u")}.get,
    }
    return eval(text.replace("Lambda(x,", "(lambda x:"), names)


@examples(400)
@given(seeds)
def test_simplifying_keeps_the_value(random):
    tree = random_tree(random, random.randint(2, 16), 4, (*PRIMITIVES, "mul", "max", "add"))
    model = Model(ENCODING, (0, 1), (Scorer((Rule(tree, 0.3, random.choice([1, -1])),)),))
    rows = [
        {"a": random.uniform(0, 3), "b": random.uniform(-4, 4), "c": c, "d": date(1970, 1, day)}
        for c, day in zip("uvuv", (3, 9, 14, 20), strict=True)
    ]
    text = export(model, "sympy")
    features = features_of(ENCODING, rows)
    for row, own, score in zip(rows, features, model.scores(features), strict=True):
        if not is_delicate(tree, own):
            with np.errstate(over="ignore"):
                assert value(text, row) == pytest.approx(score, rel=1e-6, abs=1e-6), text


def test_awkward_names_come_back_as_symbols():
    names = [*NAMES, "I", "S", "gamma", "max", "less", "True", "print"]
    tree = (0, *(node for i in range(1, len(names)) for node in (i, 1e-7 * i, "mul", "add")))
    parsed = sympy.sympify(export(numbers_model(tree, names), "sympy"))
    assert {symbol.name for symbol in parsed.free_symbols} == set(names)
    assert float(parsed.coeff(sympy.Symbol("E"))) == 1e-7


def test_every_name_of_sympys_own_stays_a_symbol():
    names = [name for name in vars(sympy) if name in sympy.__all__]
    tree = (0, *(node for i in range(1, len(names)) for node in (i, "add")))
    assert export(numbers_model(tree, names), "sympy").count("Symbol('") == len(names)
    assert export(numbers_model((0,), ["net_income"]), "sympy") == "net_income"


@pytest.mark.parametrize("tree", [(0, 3.0, "pow"), (0, "log", 2.0, "mul", "exp"), (0, 1, "pow")])
def test_a_power_of_a_negative_number_is_the_models(tree):
    model = numbers_model(tree, threshold=1.0)
    found = sympy.sympify(export(model, "sympy")).subs({"a": -2, "b": 2})
    assert float(found) == pytest.approx(model.scores(np.array([[-2.0, 2.0, 0.0]]))[0])


@pytest.mark.parametrize("tree", [(0, "exp", "sin"), (0, "exp", "log")])
def test_a_guard_that_acts_on_training_rows_is_written_out(tree):
    model = numbers_model(tree, "x")
    columns = (Column("x", "number", (), 0.0, 500.0, 100.0),)
    model = replace(model, encoding=replace(model.encoding, columns=columns))
    parsed = sympy.sympify(export(model, "sympy"))
    found = [float(parsed.subs("x", x)) for x in (2.0, 400.0)]
    assert found == pytest.approx(model.scores(np.array([[2.0], [400.0]])))


def test_sympy_computes_the_scores_of_many_classes():
    rules = (
        Rule(postfix(0, 1, "max"), 0.2),
        Rule(postfix(2, 0, "less", 1, "mul"), 0.1, -1),
        Rule(postfix(3, "sqrt"), 1),
    )
    scorers = (Scorer(rules, Link(2.0, 0.5)), Scorer(rules[:1]), Scorer(rules[1:2], Link(3.0, 1.0)))
    model = Model(ENCODING, ("x", "it's", "z"), scorers)
    row = {"a": 2.5, "b": -1.0, "c": "v", "d": date(1970, 1, 31)}
    values = {"a": 2.5, "b": -1.0, sympy.Symbol('[c = "u"]'): 0, "d": 30}
    parsed = sympy.sympify(export(model, "sympy"))
    found = [float(parsed[label].subs(values)) for label in model.classes]
    assert found == pytest.approx(model.scores(features_of(ENCODING, [row]))[0])


def test_too_deep_a_formula_is_refused():
    model = numbers_model((0, *["sin"] * 300))
    with pytest.raises(ValueError, match="nests 300 levels"):
        export(model, "sympy")
