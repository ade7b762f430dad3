"""`refit`, against scikit-learn, the textbook's formulas and a plain profile of the likelihood."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression

from gpcore import GPClassifier, load
from gpcore.expression.tree import Call, Constant, Variable
from gpcore.model.encoding import fit_encoding
from gpcore.model.formula import Discount, Law, Link, Model, Scorer, Sum, Term
from gpcore.model.rules import RuleList, Verdict

A, B, FLAG = map(Variable, range(3))
FALL = stats.chi2.ppf(0.95, 1) / 2


def table(rows=400, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    X["flag"] = 1.0 * (random.random(rows) < 0.1)
    return X, 1 * (X.a - 0.5 * X.b + X.flag - 1 + random.logistic(size=rows) > 0)


def holding(X, *rules, link=None, discounts=(), **parameters):
    """An estimator that predicts with these, as if a search had found them."""
    estimator, classes = GPClassifier(**parameters), range(max(len(rules), 2))
    scorers = tuple(Scorer((rule,), link, discounts) for rule in rules)
    estimator._adopt(Model(fit_encoding(X, flag_missing=True), tuple(classes), scorers))
    estimator.classes_, estimator.feature_names_in_ = np.array(classes), X.columns.to_numpy(object)
    return estimator


def total(*trees, weight=1.0):
    return Sum(0.0, tuple(Term(weight, tree) for tree in trees))


def clauses(*conditions):
    scores = range(len(conditions), -1, -1)
    return RuleList(conditions, tuple(Verdict(score - 0.5, 0, 0) for score in scores))


def above(tree, bound):
    return Call("less", Constant(bound), tree)


def unpenalised(X, y, weights=None):
    return LogisticRegression(C=1e12, tol=1e-10, max_iter=1000).fit(X, y, weights)


def least_loss(design, y, place=0, value=None):
    """With the weight at `place` held at `value`, if there is one."""
    offset = 0 if value is None else value * design[:, place]
    free = design if value is None else np.delete(design, place, axis=1)

    def loss(weights):
        scores = free @ weights + offset
        return (np.logaddexp(0, scores) - y * scores).sum(), (special.expit(scores) - y) @ free

    return optimize.minimize(loss, np.zeros(free.shape[1]), jac=True).fun


def test_weights_are_the_most_likely_and_intervals_end_where_the_likelihood_has_fallen():
    X, y = table()
    terms, reference = holding(X, total(A, B, FLAG)).refit(X, y).terms_, unpenalised(X, y)
    assert list(terms.weight) == pytest.approx([*reference.coef_[0], *reference.intercept_], 1e-3)
    design, y = np.column_stack([X, np.ones(len(X))]), y.to_numpy()
    for place, row in terms.iterrows():
        falls = [least_loss(design, y, place, end) for end in (row.low, row.high)]
        assert np.array(falls) - least_loss(design, y) == pytest.approx(FALL, abs=0.03)
        assert row.low < row.weight < row.high
    ratios = terms[["odds_ratio", "odds_low", "odds_high"]]
    np.testing.assert_allclose(np.log(ratios), terms[["weight", "low", "high"]])


def test_many_classes_are_a_softmax_whose_reference_is_the_first():
    X, y = table()
    y = y + (X.b + np.random.default_rng(1).logistic(size=len(X)) > 1)
    model = holding(X, *[total(A, B, FLAG)] * 3).refit(X, y)
    np.testing.assert_allclose(
        model.predict_proba(X), unpenalised(X, y).predict_proba(X), atol=1e-3
    )
    terms = model.terms_.set_index("class")
    assert (terms.weight[0] == 0).all()
    assert terms.low.isna().tolist() == [True] * 4 + [False] * 8


def test_separable_rows_get_the_peak_of_firths_likelihood():
    X, _ = table(60)
    y, design = 1 * (X.a > 0).to_numpy(), np.column_stack([X.a, X.b, np.ones(60)])

    def loss(weights):
        scores = design @ weights
        information = design.T * special.expit(scores) * special.expit(-scores) @ design
        return (np.logaddexp(0, scores) - y * scores).sum() - np.linalg.slogdet(information)[1] / 2

    terms = holding(X, total(A, B)).refit(X, y).terms_
    assert list(terms.weight) == pytest.approx(optimize.minimize(loss, np.zeros(3)).x, abs=0.02)
    assert 0 < terms.low[0] < terms.high[0] < np.inf
    assert terms.low[1] < 0 < terms.high[1]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_pure_clause_gets_half_a_row_of_each_class(n_classes):
    X, _ = table()
    y = np.where(X.a > 1, 1, np.arange(len(X)) % n_classes)
    model = holding(X, *[clauses(above(A, 1))] * (1 if n_classes == 2 else 3)).refit(X, y)
    counts = pd.crosstab(X.a > 1, y).to_numpy() + 0.5
    expected = (counts / counts.sum(axis=1, keepdims=True))[1 * (X.a > 1)]
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-3)
    assert model.model_.lists[-1].verdicts[0].rows == (X.a > 1).sum()


def test_a_clause_that_no_row_takes_keeps_its_score():
    X, y = table()
    model = holding(X, clauses(above(A, 9), above(A, 0))).refit(X, y)
    assert model.model_.lists[0].verdicts[0] == (1.5, 0, 0)
    assert model.terms_.low.isna().tolist() == [True, False, False]
    odds = y.groupby(X.a > 0).mean().map(special.logit)
    assert model.terms_.weight[1] == pytest.approx(odds[True] - odds[False], abs=2e-3)


def test_counts_fit_as_their_rows_and_copies_add_no_evidence():
    X, y = table()
    model, counts = holding(X, total(A, FLAG), weighting="counts"), np.arange(len(X)) % 3
    rows = X.index.repeat(counts)
    pd.testing.assert_frame_equal(
        model.refit(X, y, counts).terms_, model.refit(X.loc[rows], y[rows]).terms_, rtol=2e-3
    )
    model, rows = model.set_params(weighting="auto"), X.index.repeat(4)
    pd.testing.assert_frame_equal(
        model.refit(X.loc[rows], y[rows]).terms_, model.refit(X, y).terms_
    )


@pytest.mark.parametrize("is_grouped", [False, True])
def test_survey_weights_and_groups_get_the_sandwichs_width(is_grouped):
    X, y = table(1000)
    groups = np.arange(len(X)).repeat(3 if is_grouped else 1)
    X, y = X.loc[groups] + np.random.default_rng(0).normal(0, 0.01, (len(groups), 3)), y[groups]
    weights = 100 * np.exp(X.b.to_numpy() / 2)
    terms = (
        holding(X, total(A, B)).refit(X, y, weights, groups=groups if is_grouped else None).terms_
    )
    design, reference = (
        np.column_stack([X.a, X.b, np.ones(len(X))]),
        unpenalised(X[["a", "b"]], y, weights),
    )
    p = reference.predict_proba(X[["a", "b"]])[:, 1]
    bread = np.linalg.inv(design.T * weights * p * (1 - p) @ design)
    pulls = pd.DataFrame(design * (weights * (y.to_numpy() - p))[:, None]).groupby(groups).sum()
    errors = np.sqrt(np.diag(bread @ (pulls.T @ pulls).to_numpy() @ bread))
    assert list(terms.weight[:2]) == pytest.approx(reference.coef_[0], 1e-3)
    assert list(terms.high - terms.low) == pytest.approx(2 * 1.96 * errors, 0.02)


def test_class_weights_move_only_the_intercept():
    X, y = table()
    plain, balanced = (
        holding(X, total(A, B), class_weight=own).refit(X, y).terms_ for own in (None, "balanced")
    )
    shifts = [0, 0, -special.logit(y.mean())]
    for key in "weight", "low", "high":
        assert list(balanced[key] - plain[key]) == pytest.approx(shifts, abs=5e-3)


def test_a_term_that_the_others_imply_gets_no_weight():
    X, y = table()
    with pytest.warns(UserWarning, match="zero and no interval: a - b"):
        terms = holding(X, total(A, B, A - B)).refit(X, y).terms_
    assert terms.weight[2] == 0
    expected = holding(X, total(A, B)).refit(X, y).terms_
    pd.testing.assert_frame_equal(terms.dropna().reset_index(drop=True), expected)


@pytest.mark.parametrize("weight", [1.0, 0.0])
def test_a_weight_stays_on_its_monotonic_side(weight):
    X, y = table()
    model = holding(X, total(A, B, weight=weight), monotonic_cst={"a": 1, "b": 1}).refit(X, y)
    slope = unpenalised(X[["a"]], y).coef_[0, 0]
    assert list(model.terms_.weight[:2]) == pytest.approx([slope, 0], 1e-3)


def test_clauses_keep_their_order_under_a_direction():
    X, y = table()
    rules = clauses(above(B, 1), above(A, 0))
    free, held = (
        holding(X, rules, monotonic_cst=own).refit(X, y).model_.lists[0].scores
        for own in (None, {"a": 1, "b": 1})
    )
    assert free[0] < free[1]
    pooled = special.logit(y[(X.b > 1) | (X.a > 0)].mean())
    assert held == pytest.approx([pooled, pooled, free[2]], abs=1e-3)


def test_a_law_becomes_a_slope_or_a_step_as_its_rows_show():
    X, gradual = table()
    law = holding(X, Law(A - 0.5 * B, 1.0), link=Link(3.0, 1.0))
    assert law.refit(X, gradual).form_ == "sum"
    step = law.refit(X, law.predict(X) ^ (np.arange(len(X)) % 20 == 0))
    assert step.form_ == "rules"
    assert (step.predict(X) == law.predict(X)).all()


def test_the_likelihood_is_that_of_the_discounted_scores():
    X, y = table()
    X.loc[::4, "flag"] = np.nan
    model = holding(X, total(A, B), discounts=(Discount(3, 0.5),)).refit(X, y)
    design = np.column_stack([X.a, X.b, np.ones(len(X))]) * np.where(X.flag.isna(), 0.5, 1)[:, None]
    loss = -np.log(model.predict_proba(X)[X.index, y]).sum()
    assert loss == pytest.approx(least_loss(design, y.to_numpy()), abs=1e-3)


def test_intervals_are_saved_and_belong_to_the_copy_alone(tmp_path):
    X, y = table()
    model = GPClassifier(form="sum", max_nodes=20, random_state=0).fit(X, y).with_threshold(0.3)
    later = model.refit(*table(300, seed=1))
    later.save(tmp_path / "model.json")
    for twin in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(later)):
        pd.testing.assert_frame_equal(twin.terms_, later.terms_)
        assert (
            sum(twin.model_.training.labelled)
            == twin.model_.encoding.columns[0].profile.rows
            == 300
        )
    assert later.model_.threshold == 0.3
    assert list(later.terms_.term) == list(model.terms_.term)
    assert "low" not in model.terms_
    assert "low" not in later.select(-1).terms_


def test_a_model_that_speaks_for_its_first_class_keeps_its_directions():
    X, y = table()
    model = holding(X, total(A, weight=0.0), monotonic_cst={"a": 1})
    model.model_ = replace(model.model_, classes=(1, 0))
    assert model.refit(X, y).terms_.weight[0] < -0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, y + 1), "y has the label 2"),
        (lambda X, y: (X, y, y), "none has 0"),
        (lambda X, y: (X, y[1:]), "y has 399"),
        (lambda X, y: (X[["b", "a", "flag"]], y), "same order"),
    ],
)
def test_refusals(change, message):
    X, y = table()
    with pytest.raises(ValueError, match=message):
        holding(X, total(A), weighting="relative").refit(*change(X, y))


def test_a_points_table_becomes_a_sum_of_its_items():
    X, y = table()
    points = GPClassifier(formula="2 if a > 0\n-1 if b > 0\npredict 1 if points >= 2").fit(X, y)
    expected = unpenalised(X[["a", "b"]] > 0, y).coef_[0]
    assert list(points.refit(X, y).terms_.weight[:2]) == pytest.approx(expected, 1e-3)
