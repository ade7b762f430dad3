"""Random models over awkward columns, with rows chosen to hurt an export."""

import math
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st

from gpcore.engine.primitives import PRIMITIVES
from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import Node
from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.formula import Discount, Law, Link, Model, Rule, Scorer, Sum, Term
from tests.reference import postfix

NAMES = [
    *("N", "E", "lambda", "net income (%)", "größe", 'a"b', "x); DROP TABLE t", "it's", "select"),
    *(
        "*/ ??/",
        "back\\",
        "two\nlines",
        "{0}",
        "`#$_^~&",
        "x1",
        "x12",
        "_t1",
        "_Score",
        "prediction",
    ),
]
CATEGORIES = ["red", "Red", "it's", 'say "hi"', "??/ */", "größe\\", "a\n b", "=1+1", "r*", "7"]
LABELS = [
    ("no", 'it\'s "yes"', "=1+1", "größe ??/"),
    (False, True),
    (-1, 1, 4, 2**40),
    (0.5, 2.0, 1e-7, -3.0),
]
HUGE_AND_TINY = [1e50, -1e50, 1e30, 1e-6, -1e-160, 1e-150, 1e9, 1e9 + 1, 1e8, 345.5, -800.0]
DATES = [date(1970, 1, 1), date(1969, 12, 31), date(2000, 2, 29), date(2100, 3, 1)]

seeds = st.randoms(use_true_random=True)


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def numbers_model(tree, names=("a", "b", "c"), threshold=0.0, sign=1, link=None, **scaling):
    """Two classes and one rule, in postfix order, over number columns that are all scaled alike."""
    encoding = Encoding(
        tuple(Column(name, "number") for name in names),
        tuple(Feature(i, "value", **scaling) for i in range(len(names))),
    )
    return Model(encoding, ("no", "yes"), (Scorer((Rule(postfix(*tree), threshold, sign),), link),))


def one_column(column, feature):
    return Model(Encoding((column,), (feature,)), (0, 1), (Scorer((Rule(postfix(0)),)),))


def random_tree(random, size, n_features, primitives=tuple(PRIMITIVES), constants=(0.0, 1.0)):
    if size <= 1:
        if random.random() < 0.75:
            return Node(random.randrange(n_features))
        return Node(random.choice([random.uniform(-3, 3), random.choice(constants)]))
    name = random.choice(primitives)
    first = size - 1 if PRIMITIVES[name].arity == 1 else random.randint(1, max(size - 2, 1))
    sizes = [first, size - 1 - first][: PRIMITIVES[name].arity]
    branches = [random_tree(random, n, n_features, primitives, constants) for n in sizes]
    return Node(name, *branches)


def random_case(random, size=25, voters=(1, 1, 2, 5), extreme=True, n_rows=40):
    """A model, and rows for it. If `extreme`, each threshold is within one bit of some row."""
    encoding = _random_encoding(random, extreme)
    rows = [
        {column.name: _random_cell(random, column, extreme) for column in encoding.columns}
        for _ in range(n_rows)
    ]
    features = features_of(encoding, rows)
    constants = (0.0, 1.0, -1.0, 1e-7, 1e150, -1e-150) if extreme else (0.0, 1.0, 2.0)

    def rule():
        tree = random_tree(random, random.randint(1, size), features.shape[1], constants=constants)
        output = float(random.choice(evaluate(tree, features)))
        near = [0.0, output, math.nextafter(output, -math.inf), math.nextafter(output, math.inf)]
        threshold = random.choice(near) if extreme else output + random.uniform(-0.1, 0.1)
        return Rule(tree, threshold, random.choice([1, -1]))

    def law():
        first, second = rule(), rule()
        if random.random() < 0.5 or max(abs(first.threshold), abs(second.threshold)) > 1e150:
            return Law(first.tree, first.threshold, first.sign)
        return Law(
            Node(random.choice(["and", "or"]), first.condition, Node("not", second.condition)), 0.5
        )

    def weighted_sum():
        trees = [rule().tree for _ in range(random.randint(0, 3))]
        total = Sum(0.0, tuple(Term(round(random.uniform(-3, 3), 2), tree) for tree in trees))
        output = float(random.choice(total.margin(features)))
        is_tied = extreme and abs(output) <= 1e150
        return replace(total, intercept=-output if is_tied else random.uniform(-3, 3))

    def scorer():
        one, other = (Link(random.uniform(1, 9), random.uniform(0.1, 9)) for _ in range(2))
        link = random.choice([None, None, one, replace(one, below=other)])
        if random.random() < 0.2:
            flags = [i for i, feature in enumerate(encoding.features) if feature.kind == "missing"]
            return Scorer((law(),), link, tuple(Discount(flag, 0.3) for flag in flags[:2]))
        if random.random() < 0.3:
            return Scorer((weighted_sum(),), link)
        rules = tuple(rule() for _ in range(random.choice(voters)))
        is_weighted = len(rules) > 1 and rules[0].sign > 0
        return Scorer(rules, link, weights=(3, 1, 2, 4, 2)[: len(rules)] * is_weighted)

    classes = random.choice(LABELS)[: random.choice([2, 2, 3, 4])]
    scorers = [scorer() for _ in range(1 if len(classes) == 2 else len(classes))]
    if len(classes) == 4:
        scorers[2] = scorers[0]  # a tie, which the first must win
    return Model(encoding, classes, tuple(scorers)), rows


def with_cut_off(random, model, rows, tied=True):
    """The model's first scorer, with a threshold at a row's probability if `tied`."""
    model = replace(model, classes=model.classes[:2], scorers=model.scorers[:1])
    probability = float(random.choice(expected(model, rows)[1][:, 1]))
    is_tied = tied and 1e-9 < probability < 1
    return model.with_threshold(probability if is_tied else random.uniform(0.02, 0.98)), rows


def features_of(encoding, rows):
    names = [column.name for column in encoding.columns]
    return encoding.transform(pd.DataFrame([[row[n] for n in names] for row in rows], dtype=object))


def expected(model, rows):
    """The model's own labels and probabilities."""
    features = features_of(model.encoding, rows)
    return [model.classes[i] for i in model.predict_index(features)], model.probabilities(features)


def assert_close(probabilities, wanted):
    np.testing.assert_allclose(probabilities, wanted, rtol=1e-13, atol=1e-290)


def _random_encoding(random, extreme):
    kinds = ["number", "number", "number", "category", "category", "date"]
    columns, features = [], []
    for i, (name, kind) in enumerate(zip(random.sample(NAMES, len(kinds)), kinds, strict=True)):
        categories = tuple(random.sample(CATEGORIES, 3)) if kind == "category" else ()
        columns.append(Column(name, kind, categories))
        if kind == "category":
            features += [Feature(i, "code"), Feature(i, "indicator", random.choice(categories))]
        elif kind == "date":
            features.append(Feature(i, "value", fill=19000.0, offset=18000.5, scale=4000.0))
        else:
            features.append(Feature(i, "value", fill=random.choice([0.0, -1.5, 0.1])))
        if random.random() < 0.3:
            features.append(Feature(i, "missing"))
    scales = [1.0, 0.47, 13.2, *([1e-100, 1e30] if extreme else [])]
    for i, feature in enumerate(features):
        if feature.scale == 1:
            offset = random.choice([0.0, 0.0, 2.5, -0.1]) if feature.kind == "value" else 0.0
            features[i] = replace(feature, offset=offset, scale=random.choice(scales))
    return Encoding(tuple(columns), tuple(features))


def _random_cell(random, column, extreme):
    if random.random() < 0.15:
        return None
    if column.kind == "category":
        return random.choice([*column.categories, random.choice(CATEGORIES), "unseen", ""])
    if column.kind == "date":
        return random.choice(
            [random.choice(DATES), date.fromordinal(random.randint(700_000, 745_000))]
        )
    odd = random.choice(HUGE_AND_TINY) if extreme else random.uniform(-9, 9)
    return random.choice([0.0, float(random.randint(-2, 2)), random.uniform(-9, 9), odd])
