"""The text of a model of any form, read back, gives the model's labels."""

from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore import GPClassifier
from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import Call, Constant, Variable
from gpcore.model.encoding import Feature, fit_encoding
from gpcore.model.export import export
from gpcore.model.formula import Discount, Law, Link, Model, Scorer, Sum, Term
from gpcore.model.rules import Item, Points, RuleList, Verdict, totals_of
from gpcore.model.trends import hold_dates
from tests.expression.trees import random_tree
from tests.model.export.random_models import CATEGORIES, LABELS, NAMES

AWKWARD = [*NAMES, "score", "margin", "points", "OR", "never", "a, else b", "x # y", "P", "predict"]
OPERATIONS = "add", "sub", "mul", "div", "min", "max", "abs", "neg", "less", "and", "not", "square"
ROWS = 120


def random_table(random):
    draw = np.random.default_rng(random.randrange(2**30))
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(draw.integers(0, 900, ROWS), "D")
    columns = [
        *(draw.normal(3, 2, ROWS), draw.integers(0, 5, ROWS), draw.lognormal(size=ROWS).round(1)),
        *(days, np.resize(random.sample(CATEGORIES, 3), ROWS)),
    ]
    table = pd.DataFrame(dict(zip(random.sample(AWKWARD, 5), columns, strict=True)))
    return table.mask(draw.random(table.shape) < 0.1)


def random_model(random, form, table, classes):
    coded = fit_encoding(table, categories="code")
    levels = [Feature(4, "indicator", own) for own in coded.columns[4].categories]
    encoding = replace(coded, features=(*coded.features[:4], *levels, Feature(0, "missing")))
    features, flags = encoding.transform(table), range(4, 8)

    def quantity():
        if random.random() < 0.2:
            return Variable(random.randrange(4))
        tree = random_tree(random, random.randint(2, 7), 3, flags, (0.5, 2.0, -3.0), OPERATIONS)
        return tree if np.ptp(evaluate(tree, features)) > 1e-9 else quantity()

    def bound(tree):
        return float(f"{random.choice(evaluate(tree, features)):.7g}")

    def condition():
        if random.random() < 0.2:
            return Variable(random.choice(flags))
        if random.random() < 0.3:
            return Call(random.choice(["and", "or"]), condition(), Call("not", condition()))
        return Call("less", *random.sample([tree := quantity(), Constant(bound(tree))], 2))

    def score():
        return round(random.gauss(0, random.choice([0.01, 2, 2, 6])), 3)

    def verdicts(count):
        return tuple(Verdict(score(), 1234, 5) for _ in range(count))

    def scorer():
        if form == "sum":
            trees = [random.choice([quantity, condition])() for _ in range(random.randint(0, 5))]
            total = Sum(0.0, tuple(Term(score() or 1.0, tree) for tree in trees))
            return Scorer((replace(total, intercept=0.0137 - bound(total.tree)),))
        if form == "law":
            law = Law(tree := quantity(), bound(tree), random.choice([1, -1]))
            is_flag = tree.symbol in ("less", "and", "not")
            link = Link(random.choice([0.001, 3.5]), 0.3, Link(4.0, 1.5))
            return Scorer((Law(condition(), 0.5) if is_flag else law,), link)
        if form == "points":
            items = [Item(random.choice([-2, 1, 1, 3]), condition()) for _ in range(4)]
            starts = totals_of(items)[1:]
            rows = random.choice([sorted, list])(verdicts(len(starts) + 1))
            return Scorer((Points.of(items, starts, rows),))
        return Scorer((RuleList(conditions, verdicts(len(conditions) + 1)),))

    conditions = tuple(condition() for _ in range(random.randint(1, 4)))
    if form == "grades":
        tree = quantity()
        ends = sorted({bound(tree) for _ in range(3)})
        closed = [Call("not", Call("less", Constant(end), tree)) for end in ends]
        opened = [Call("less", tree, Constant(end)) for end in ends]
        conditions = tuple(map(random.choice, zip(closed, opened, strict=True)))
    scorers = [scorer() for _ in range(len(classes) if len(classes) > 2 else 1)]
    if any(0 in own.features for own in scorers) and random.random() < 0.5:
        scorers = [replace(own, discounts=(Discount(7, 0.4),)) for own in scorers]
    model = hold_dates(Model(encoding, classes, tuple(scorers)))
    if len(classes) == 2 and random.random() < 0.5:
        return model.with_threshold(random.choice([0.1, 1 / 3, 0.7]))
    return model


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["sum", "law", "rules", "grades", "points"])
def test_the_text_gives_the_same_labels_whatever_rows_it_is_read_with(form, tmp_path):
    for random in map(Random, range(16)):
        classes = random.choice([*LABELS[:3], ("b", "a", "C")])
        classes = classes[: 2 if form == "points" else random.choice([2, 2, 4])]
        table = random_table(random)
        model = random_model(random, form, table, classes)
        text = export(model, "text")
        labels = [random.choice(classes) for _ in range(ROWS // 2)]
        read = GPClassifier(formula=text).fit(table[::2], labels)  # which has other medians
        later = table.copy()
        later.iloc[::3, 3] += pd.Timedelta(days=2000)
        for rows in table, later:
            wanted = model.predict_index(model.encoding.transform(rows))
            assert read.predict(rows).tolist() == [classes[own] for own in wanted], text
        read.save(tmp_path / "model.json")
        assert gpcore.load(tmp_path / "model.json").export("text") == read.export("text")
