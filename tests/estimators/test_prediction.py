"""What estimators read at prediction, what they warn of, and the order of their classes."""

import re
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer

import gpcore
from gpcore.model.encoding import fit_encoding
from gpcore.model.file import save_model
from gpcore.model.formula import Law, Model, Rule, Scorer, Sum, Term
from tests.estimators.helpers import every_estimator, numbers, small
from tests.reference import postfix

RANDOM = np.random.default_rng(0)
TRAIN = pd.DataFrame(
    {
        "income": RANDOM.uniform(20_000, 90_000, 200),
        "debt": RANDOM.uniform(1, 5, 200),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(900, size=200), "D"),
        "country": RANDOM.choice(["de", "fr", "it"], 200),
    }
)
ALL_COLUMNS = Rule(postfix(0, 1, "add", 2, "add", 3, "add"))


@pytest.fixture
def fitted(tmp_path):
    def fitted(*rules, train=TRAIN, classes=("no", "yes")):
        model = Model(fit_encoding(train), classes, tuple(Scorer((rule,)) for rule in rules))
        save_model(model, tmp_path / "model.json", estimator="GPClassifier", params={})
        return gpcore.load(tmp_path / "model.json")

    return fitted


def warned(estimator, X):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        estimator.predict(X)
    assert {warning.filename for warning in seen} <= {__file__}
    return [str(warning.message) for warning in seen]


def with_cell(name, value):
    rows = TRAIN.copy()
    rows.loc[7, name] = value
    return rows


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (TRAIN.assign(debt=np.nan), "'debt' is empty in every row"),
        (TRAIN.assign(debt=TRAIN.debt[80:]), r"'debt' is empty in 80 of 200 rows .* against 0%"),
        (TRAIN.assign(country=None)[:3], "'country' is empty in every row"),
        (TRAIN.assign(country=[0, 1] * 100), "'country' has 200 cells outside .* '0', '1'"),
        (TRAIN.replace({"country": {"de": "Germany"}}), r"'country' has \d\d cells outside"),
        (TRAIN.assign(income=TRAIN.income / 1000), "'income' has 200 cells far outside"),
        (TRAIN.assign(debt=TRAIN.debt * 2.2), r"'debt' has 1\d\d cells far outside"),
        (with_cell("debt", 999)[7:8], "'debt' has 1 cell far outside .* such as 999"),
        (with_cell("day", pd.Timestamp("1900-01-01")), "'day' .* such as 1900-01-01"),
    ],
)
def test_input_unlike_the_training_rows_is_named(fitted, X, message):
    (warning,) = warned(fitted(ALL_COLUMNS), X)
    assert re.search(message, warning)


@pytest.mark.parametrize(
    "X",
    [
        TRAIN,
        TRAIN[:0],
        with_cell("debt", np.nan)[7:8],
        with_cell("country", "es")[7:8],
        with_cell("country", "es"),
        with_cell("debt", 0),
        TRAIN.assign(day=TRAIN.day + pd.Timedelta(days=900)),
    ],
)
def test_ordinary_rows_raise_no_warning(fitted, X):
    assert warned(fitted(ALL_COLUMNS), X) == []


@pytest.mark.parametrize("rows", [40, 400])
def test_held_out_rows_of_awkward_columns_raise_no_warning(fitted, rows):
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "cauchy": random.standard_cauchy(rows),
                "claims": (random.random(rows) < 0.1) * random.lognormal(0, 2, rows),
                "sparse": np.where(random.random(rows) < 0.03, 1.0, np.nan),
                "street": random.integers(2 * rows, size=rows).astype(str),
            }
        )
        assert warned(fitted(ALL_COLUMNS, train=X[rows // 5 :]), X[: rows // 5]) == []


@pytest.mark.parametrize("tree", [(1, "log"), (1, 0.5, "pow"), (1, "sqrt"), (0, 1, "div")])
@pytest.mark.parametrize("rule", [Rule, Law, lambda tree: Sum(0.0, (Term(1.0, tree),))])
def test_zero_in_a_positive_column_under_a_guard(fitted, tree, rule):
    (warning,) = warned(fitted(rule(postfix(*tree))), with_cell("debt", 0)[7:8])
    assert "'debt' is zero or negative in 1 cell" in warning


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ((1, 0.5, "sub", "log"), "takes log of zero or less, from the values of 'debt'"),
        ((0, 1, 0.5, "sub", "div"), "divides by zero, from the values of 'debt'"),
    ],
)
def test_an_operand_outside_its_domain_matters_only_in_a_sum(fitted, tree, message):
    (warning,) = warned(fitted(Sum(0.0, (Term(1.0, postfix(*tree)),))), with_cell("debt", 0.5))
    assert f"In 1 of 200 rows the formula {message}" in warning
    assert warned(fitted(Rule(postfix(*tree))), with_cell("debt", 0.5)) == []


def test_only_what_the_formula_uses_is_read(fitted):
    codes = RANDOM.integers(100, size=(30, 20_000))
    X = pd.DataFrame({f"t{i}": pd.Categorical(own) for i, own in enumerate(codes)}).assign(x=1.0)
    estimator = fitted(Rule(postfix(250), 0.5), train=X[:2000])
    category = estimator.model_.encoding.features[250].category
    tracemalloc.start()
    predicted = estimator.predict(X.assign(x="not a number"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ((predicted == "yes") == (X.t2 == int(category))).all()
    assert peak < 20e6  # all the indicators would take 480 MB


def test_a_formula_of_no_columns(fitted):
    assert fitted(Sum(1.0)).predict(TRAIN).tolist() == ["yes"] * 200


@every_estimator
def test_pruning_changes_no_score(name):
    X, y = numbers(classes=3)
    estimator = small(name, max_nodes=9).fit(X, y)
    model = estimator.model_
    assert (estimator.decision_function(X) == model.scores(model.encoding.transform(X))).all()


def test_scorers_agree_with_a_model_whose_classes_are_not_sorted(fitted):
    estimator = fitted(Rule(postfix(1), 3.0), classes=("stayed", "churned"))
    X = with_cell("debt", 3.0)  # a tie, which the formula gives to its first class
    y = np.where(X.debt > 3, "churned", "stayed")
    assert estimator.classes_.tolist() == ["churned", "stayed"]
    assert estimator.predict(X).tolist() == y.tolist()
    assert get_scorer("roc_auc")(estimator, X, y) == 1
    assert (estimator.classes_[estimator.predict_proba(X).argmax(axis=1)] == y).all()
    assert ((estimator.decision_function(X) > 0) == (y == "stayed")).all()


def test_three_classes_out_of_order(fitted):
    rules = Rule(postfix(0.0)), Rule(postfix(1), 4.0), Rule(postfix(1), 2.0, -1)
    estimator = fitted(*rules, classes=("mid", "High", "low"))
    y = np.select([TRAIN.debt > 4, TRAIN.debt < 2], ["High", "low"], "mid")
    assert estimator.predict(TRAIN).tolist() == y.tolist()
    assert get_scorer("roc_auc_ovr")(estimator, TRAIN, y) > 0.99
    assert (estimator.classes_[estimator.decision_function(TRAIN).argmax(axis=1)] == y).all()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("SubsetGPClassifier", {"population_size": 10_000, "subset_size": 100_000}),
        ("CoevolutionGPClassifier", {"population_size": 10_000, "fresh_rows": 100_000}),
        ("VicinalGPClassifier", {"population_size": 100_000, "max_nodes": 10_000}),
    ],
)
def test_sizes_that_cannot_fit_in_memory_are_refused(name, params):
    with pytest.raises(ValueError, match=f"population_size times {list(params)[1]}.*the limit is"):
        small(name, **params).fit(*numbers())


@every_estimator
def test_a_fit_on_tiny_numbers_can_be_saved_or_is_refused(name, tmp_path):
    X, y = numbers()
    X[:, 0] *= 1e-160
    try:
        estimator = small(name).fit(X, y)
    except ValueError as error:
        refusal = str(error)
    else:
        estimator.save(tmp_path / "model.json")
        assert (gpcore.load(tmp_path / "model.json").predict(X) == estimator.predict(X)).all()
        return
    assert "'x0' varies by only" in refusal
