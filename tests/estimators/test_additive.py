"""What is particular to GPClassifier. test_cases.py and test_sklearn.py cover the rest."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss

from gpcore import GPClassifier


def fit(X, y, sample_weight=None, **params):
    return GPClassifier(random_state=0, **params).fit(X, y, sample_weight)


def normal(rows, columns=5, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def noisy(log_odds):
    return log_odds > np.random.default_rng(9).logistic(size=len(log_odds))


def rules(fitted):
    return [rule for scorer in fitted.model_.scorers for rule in scorer.rules]


def test_a_plain_truth_gives_a_plain_calibrated_formula():
    fresh, plain = normal(500, seed=5), []
    for X in (normal(2000, seed=seed) for seed in range(5)):
        fitted = fit(X, noisy(X @ [2, -1, 0, 0, 0]))
        plain.append(used_columns(fitted) == {"x0", "x1"} and fitted.n_nodes_ <= 8)
        truth = expit(fresh @ [2, -1, 0, 0, 0])
        assert np.abs(fitted.predict_proba(fresh)[:, 1] - truth).mean() < 0.03
    assert sum(plain) >= 4  # a noise column can pay its price by chance


def test_one_bent_column_among_twelve_is_mostly_found_in_a_hundred_rows():
    """It shows no trend, so the model is a constant unless the teacher comes upon it."""
    scores = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        X = random.normal(size=(1100, 12))
        y = random.logistic(size=1100) < 1.5 - 2 * abs(X[:, 0])
        fitted = GPClassifier(form="sum", random_state=seed).fit(X[:100], y[:100])
        scores.append(fitted.score(X[100:], y[100:]))
    assert np.mean(scores) > 0.58  # a constant has about 0.5, and the truth 0.7


def test_noise_gives_a_constant():
    assert fit(normal(2000), noisy(np.zeros(2000))).n_nodes_ == 1


def test_it_finds_an_interaction_with_no_main_effect():
    X, fresh = normal(300), normal(1000, seed=1)
    fitted = fit(X, X[:, 0] * X[:, 1] > 0)
    assert fitted.score(fresh, fresh[:, 0] * fresh[:, 1] > 0) > 0.93


def test_three_classes_are_calibrated_with_one_formula_each():
    def scores(X):
        return X[:, :1] * [-3, 0, 3] + [0, 1, 0]

    X, fresh = normal(900), normal(500, seed=1)
    fitted = fit(X, (scores(X) + np.random.default_rng(9).gumbel(size=(900, 3))).argmax(axis=1))
    assert [len(scorer.rules) for scorer in fitted.model_.scorers] == [1] * 3
    assert np.abs(fitted.predict_proba(fresh) - softmax(scores(fresh), axis=1)).mean() < 0.04


def test_real_data_gives_a_front_of_short_formulas_in_the_tables_own_units():
    X, y = load_breast_cancer(return_X_y=True)
    fitted = fit(X[::2], y[::2])
    assert fitted.score(X[1::2], y[1::2]) > 0.94
    assert {(f.offset, f.scale) for f in fitted.model_.encoding.features} == {(0, 1)}
    (rule,) = rules(fitted)
    assert all(float(f"{node:.5g}") == node for node in rule.tree.constants)
    members = [fitted.select(row) for row in fitted.front_.index]
    assert fitted.model_ in [member.model_ for member in members]
    assert [member.n_nodes_ for member in members] == sorted(set(fitted.front_["size"]))
    assert members[-1].n_nodes_ <= 120
    losses = [log_loss(y[1::2], member.predict_proba(X[1::2])) for member in members]
    assert losses[0] > losses[1] > losses[-1]


@pytest.mark.parametrize("cap", [3, 4, 9, 15])
def test_the_cap_counts_the_intercept_and_is_used(cap):
    X = normal(200)
    assert cap - 4 < fit(X, X.sum(axis=1) > 1, max_nodes=cap).front_["size"].max() <= cap


def test_weights_decide_between_rows_that_disagree():
    X = np.tile(normal(100, 2), (2, 1))
    y = np.r_[X[:100, 0] > 0, X[:100, 0] < 0]
    assert fit(X, y, np.repeat([9, 1], 100)).score(X[:100], y[:100]) > 0.9
    assert fit(X, y, np.repeat([1, 9], 100)).score(X[100:], y[100:]) > 0.9


def test_being_missing_can_be_the_signal():
    X = pd.DataFrame(normal(200, 2), columns=["age", "income"])
    y = np.arange(200) % 3 == 0
    X.loc[y, "income"] = np.nan
    assert fit(X, y).score(X, y) == 1


def test_a_large_table_keeps_a_rare_kind_of_row_that_a_plain_subset_would_lose():
    X = normal(150_000, 2)
    X[:, 1] = np.arange(len(X)) % 5000 == 0
    y = (X[:, 0] > 0) | (X[:, 1] == 1)
    fitted = fit(X, y)
    assert fitted.predict([[-0.5, 0], [-0.5, 1], [0.5, 0]]).tolist() == [False, True, True]
    assert fitted.rows_evaluated_ < 8200 * fitted.n_evaluations_


def test_primitives_must_allow_a_weighted_sum():
    with pytest.raises(ValueError, match="must include 'add' and 'mul'"):
        fit(normal(20), np.arange(20) % 2, primitives=["add", "sin"])


def used_columns(fitted):
    return {name for columns in fitted.terms_["columns"] for name in columns}


def test_shuffled_labels_mostly_give_a_constant():
    X, y = load_breast_cancer(return_X_y=True)
    shuffles = (np.random.default_rng(seed).permutation(y[::3]) for seed in range(10))
    assert sum(fit(X[::3], labels).n_nodes_ == 1 for labels in shuffles) >= 8


def test_parsimony_drops_noise_columns_and_shortens_the_sum():
    X = normal(300, 15)
    y = noisy(2 * X[:, 0] + np.abs(2 * X[:, 1]) - 1.6 + X[:, 2])
    lax, strict = (fit(X, y, parsimony=parsimony) for parsimony in (0, 4))
    assert len(used_columns(lax)) > 5
    assert {"x0", "x2"} <= used_columns(strict) <= {"x0", "x1", "x2"}  # x1 depends on the seed
    assert strict.n_nodes_ < lax.n_nodes_ / 2


def test_one_columns_terms_stand_together():
    X = normal(3000, 3)
    fitted = fit(X, noisy(2 * np.sin(2.5 * X).sum(axis=1)), interaction_cst="no_interactions")
    columns = fitted.terms_["columns"].tolist()[:-1]
    assert len(columns) > 6
    assert columns == sorted(columns)


@pytest.mark.parametrize("seed", range(2))
def test_an_interaction_is_found_among_noise_columns_and_levels(seed):
    X = pd.DataFrame(normal(3000, 50, seed)).add_prefix("c")
    X["town"] = np.random.default_rng(seed).integers(300, size=3000).astype(str)
    X["plan"] = np.where(X.pop("c1") > 0, "plus", "basic")
    truth = X["c7"] * X["c31"] + X["c0"] * np.where(X["plan"] == "plus", 1, -1)
    fitted = GPClassifier(random_state=seed).fit(X[:1500], noisy(3 * truth[:1500]))
    assert fitted.score(X[1500:], truth[1500:] > 0) > 0.93
    assert "town" not in used_columns(fitted)


def test_whole_number_weights_are_repeated_rows():
    X, counts = normal(60, 2), np.arange(60) % 4
    y = noisy(2 * X[:, 0])
    assert fit(X, y, counts).model_ == fit(X.repeat(counts, axis=0), y.repeat(counts)).model_


@pytest.mark.parametrize("total", [1000, 10**12])
def test_a_table_of_counts_gives_its_shares(total):
    shares = np.array([0.1, 0.3, 0.5, 0.9])
    X, y = pd.DataFrame({"group": list("aabbccdd")}), [0, 1] * 4
    counts = np.round(total * np.column_stack([1 - shares, shares])).ravel()
    assert fit(X, y, counts).predict_proba(X[::2])[:, 1] == pytest.approx(shares, abs=0.03)


def test_memory_follows_the_cells_of_categories_and_not_their_levels():
    def peak(levels):
        codes = np.random.default_rng(0).integers(levels, size=(20_000, 10))
        X = pd.DataFrame(codes).astype("category").add_prefix("t").assign(x=normal(20_000, 1))
        tracemalloc.start()
        try:
            fit(X, X["x"] > 0).predict(X)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(3)  # imports and compilation are not the fit's memory
    assert peak(500) < 1.5 * peak(3)


def test_a_sum_breeds_with_a_defined_primitive_and_given_terms_may_call_it():
    random = np.random.default_rng(0)
    X = random.uniform(-3, 3, (1000, 3))
    y = 3 * np.sin(4 * X[:, 0]) + X[:, 1] ** 3 / 5 > random.logistic(size=1000)
    own = ["add", "mul", "wave(a) = sin(4*a)", "cube(a) = a*a*a"]
    fitted = GPClassifier(primitives=own, terms=["cube(x1)"], random_state=0).fit(X, y)
    assert {"x1*x1*x1", "sin"} <= {term.split("(")[0] for term in fitted.terms_["term"]}
    assert fitted.n_nodes_ < 30
    with pytest.raises(ValueError, match="A term with cube needs 8 nodes, but max_nodes is 7"):
        GPClassifier(primitives=own, max_nodes=7).fit(X, y)


@pytest.mark.parametrize("kind", ["law", "sum", "three classes"])
def test_a_history_ends_with_the_model_and_never_changes_it(kind):
    X, y = load_breast_cancer(return_X_y=True)
    X = X[:, :6]
    y = {"law": X[:, 0] * X[:, 1] > 270, "sum": y, "three classes": y + (X[:, 1] > 20)}[kind]
    plain = GPClassifier(max_nodes=40, n_jobs=2, random_state=0)
    recorded = clone(plain).set_params(record_history=True).fit(X, y)
    assert recorded.model_ == plain.fit(X, y).model_
    assert not hasattr(plain, "history_")
    copy = pickle.loads(pickle.dumps(recorded))
    history, stages = copy.history_, list(copy.staged_predict(X))
    assert history.columns.tolist() == ["step", "evaluations", "seconds", "n_nodes"]
    assert 8 < len(history) == len(stages) <= 50
    assert (history[["step", "evaluations", "seconds"]].diff().dropna() >= 0).all(axis=None)
    last = history.iloc[-1]
    assert (last["evaluations"], last["n_nodes"]) == (plain.n_evaluations_, plain.n_nodes_)
    assert stages[-1].tolist() == plain.predict(X).tolist()
    errors = [np.mean(stage != y) for stage in stages]
    assert errors[0] > errors[-3] + 0.1
    assert np.float64(X[0, 5]).tobytes() not in pickle.dumps(recorded)


@pytest.mark.parametrize("is_law", [True, False])
def test_two_classes_give_one_model_and_one_count_on_any_number_of_threads(is_law):
    X = normal(700)
    y = X[:, 0] > X[:, 1] if is_law else noisy(np.abs(X).sum(axis=1) - 4)
    one, *others = (fit(X, y, n_jobs=n_jobs) for n_jobs in (1, 2, 5))
    assert (len(one.terms_) == 2) == is_law
    for other in others:
        assert (other.model_, other.n_evaluations_) == (one.model_, one.n_evaluations_)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_sum_is_as_unsure_as_it_should_be_of_a_row_without_its_main_column(classes):
    X = normal(5000, 4)
    scores = 6 * X[:, 0] + np.abs(3 * X[:, 1]) + X[:, 2] ** 2 - X[:, 3] - 3
    y = np.digitize(scores + np.random.default_rng(1).logistic(size=5000), [0, 4][: classes - 1])
    fitted, blank = fit(X[:1500], y[:1500], form="sum"), X[1500:].copy()
    blank[:, 0] = np.nan
    with pytest.warns(UserWarning, match="empty"):
        chances = fitted.predict_proba(blank)
    accuracy = np.mean(chances.argmax(axis=1) == y[1500:])
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
