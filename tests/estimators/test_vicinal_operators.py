"""Vicinities and complexities, built in and a user's own."""

import pickle

import numpy as np
import pytest

from gpcore import VicinalGPClassifier
from gpcore.engine.vicinity import vicinity_from
from gpcore.expression.evaluation import evaluate
from gpcore.operators import Node
from gpcore.search import complexity, vicinities
from gpcore.search.language import Language
from gpcore.search.task import Task
from tests.estimators.helpers import numbers, small

X, Y = numbers()
X0, X1 = Node(0), Node(1)


def fit(*data, **params):
    return small("VicinalGPClassifier", **params).fit(*(data or (X, Y)))


def jitter(X, y, count, random, *, sigma2):
    return X + sigma2**0.5 * random.normal(size=(count, *X.shape))


@pytest.mark.parametrize("jump_out", [0, 2])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_risks_are_those_on_the_samples_of_ones_own_vicinity(dtype, jump_out):
    seen = []

    def keep(X, y, count, random):
        seen.append((X, y, jitter(X, y, count, random, sigma2=0.3).astype(dtype)))
        return seen[-1][2]

    weights = 1 + np.arange(80) % 3
    model = fit(100 * X, Y, weights, vicinity=keep, sigma2="cv", jump_out=jump_out)
    ((scaled, labels, samples),) = seen
    np.testing.assert_allclose(scaled, X / X.std(axis=0), rtol=1e-5)
    assert (labels.tolist(), len(samples), model.sigma2_) == (Y.tolist(), 4, None)
    for rule, risk in model._members:
        wrong = np.mean([(rule.margin(own) > 0) != Y for own in samples], axis=0)
        assert risk == pytest.approx(np.average(wrong, weights=weights))


def test_a_vicinity_that_asks_for_sigma2_has_it_cross_validated():
    widths = []

    def keep(X, y, count, random, sigma2):
        widths.append(sigma2)
        return jitter(X, y, count, random, sigma2=sigma2)

    model = fit(vicinity=keep, sigma2="cv", max_evaluations=40)
    assert widths == [0.001, 0.01, 0.1, 1.0] * 5 + [model.sigma2_]


@pytest.mark.parametrize("head", [0, 3])
def test_every_sample_is_kept_with_its_row_and_a_prefix_is_fair(head):
    ranks = np.broadcast_to(np.c_[:100], (100, 500))
    samples = np.stack([ranks, np.broadcast_to(np.arange(500), ranks.shape)], axis=2)
    vicinity = vicinity_from(samples, np.arange(500) % 2, np.ones(500), head, 0)
    rank, row = vicinity.features.T
    assert sorted(100 * row + rank) == list(range(50_000))
    assert np.array_equal(vicinity.weights, row % 2 * 2 - 1)
    assert np.array_equal(vicinity.columns[:, :50_000], vicinity.features.T)
    assert np.array_equal(row[:500], row[500:1000])
    assert rank[:500].mean() == pytest.approx(49.5, abs=4)
    assert abs(np.corrcoef(rank[:500], rank[500:1000])[0, 1]) < 0.15


def test_early_exit_is_not_misled_by_a_vicinity_whose_first_samples_are_unlike_the_rest():
    def misleading(X, y, count, random):
        samples = np.repeat(X[None], count, axis=0)
        samples[:8, :, :2] = random.normal(size=(8, len(X), 2))  # the columns that matter
        samples[:8, :, 3] = y
        return samples

    model = VicinalGPClassifier(vicinity=misleading, max_evaluations=2000, random_state=0).fit(X, Y)
    assert model.front_["risk"].min() < 0.12
    assert model.rows_evaluated_ < 0.5 * 2000 * 200 * 80


def test_local_widths_follow_the_distance_to_the_neighbours(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(200, 3)) * np.repeat([1, 10], 100)[:, None]
    distances = np.sort(np.linalg.norm(rows - rows[:, None], axis=2))[:, 1:6].mean(axis=1)
    expected = distances / np.median(distances)
    np.testing.assert_allclose(vicinities.local_widths(rows, np.random.default_rng(0)), expected)

    task = Task(rows, np.arange(200) % 2, np.ones(200))
    clouds = vicinities.vicinity_of(task, "local", 0.04, 1000, 0, 0).features.reshape(1000, 200, 3)
    np.testing.assert_allclose(np.sort(clouds.std(axis=0).mean(1)), np.sort(0.2 * expected), 0.05)

    monkeypatch.setattr(vicinities, "MOST_DIFFERENCES", 1)
    sampled = vicinities.local_widths(rows, np.random.default_rng(0))
    assert np.corrcoef(sampled, expected)[0, 1] > 0.8


@pytest.mark.parametrize("rows", [[1, 1, 1, 1], [0, 0, 0, 5], [0, 1]])
def test_copies_and_tiny_tables_have_local_widths_too(rows):
    widths = vicinities.local_widths(np.c_[rows].astype(float), np.random.default_rng(0))
    assert widths.tolist() == [1] * len(rows)


def test_smoothness_is_the_share_of_second_differences_whatever_the_scale():
    language = Language(["add"], 4, 100, 17, 0.5, [3.0, 7.0])
    gauge = complexity.new_gauge("smoothness", X, language, 0)

    def bending(tree):
        return complexity.bending(gauge, np.array(language.encode(tree.postfix), np.int32))

    for tree in X0 * X1, X0 / X1:
        outputs = evaluate(tree, gauge.evaluator.columns[:, :768].T).reshape(3, 256)
        expected = (
            np.abs(np.diff(outputs, 2, axis=0)).sum() / np.abs(np.diff(outputs, axis=0)).sum()
        )
        assert bending(tree) == bending(3 * tree + 7) == pytest.approx(expected, abs=0.001)
    assert bending(3 * X0 - X1 / 7) == bending(Node(3.0)) == 0 < bending(X0 * X1) < bending(X0 / X1)


@pytest.mark.parametrize("budget", [7, 601])
@pytest.mark.parametrize("primitives", [["add", "mul"], ["add", "aq"]])
def test_counting_nodes_in_python_is_the_built_in_search(primitives, budget):
    options = {"primitives": primitives, "max_evaluations": budget, "record_history": True}
    ours, own = fit(**options), fit(complexity=lambda tree, X: tree.size / 2, **options)
    assert (own.model_, own.rows_evaluated_) == (ours.model_, ours.rows_evaluated_)
    assert own.history_["mean_nodes"].iloc[-1] == ours.history_["mean_nodes"].iloc[-1]
    assert "complexity" not in ours.front_


def depth(tree, X):
    return tree.depth + tree.size / 100


@pytest.mark.parametrize("objective", ["smoothness", f"{__name__}.depth"])
def test_the_front_shows_the_objective_that_was_used(objective):
    model = fit(X, X[:, 0] * X[:, 1] > X[:, 2], complexity=objective, record_history=True)
    front = model.front_
    assert list(front) == ["size", "complexity", "risk", "formula"]
    assert len(front) > 1
    assert (np.diff(front["complexity"]) > 0).all()
    assert (np.diff(front["risk"]) < 0).all()
    if objective != "smoothness":
        assert front["complexity"].tolist() == [depth(own.rule.tree, X) for own in model._members]
    assert model.select(-1).model_ == model.model_
    assert np.array_equal([*model.staged_predict(X)][-1], model.predict(X))
    assert pickle.loads(pickle.dumps(model)).front_.equals(front)
    axes = model.plot_front()
    assert axes.get_xlabel().startswith("Complexity")
    assert list(axes.lines[0].get_xdata()) == front["complexity"].tolist()


def test_a_complexity_may_ask_for_more():
    seen = []

    def watch(tree, X, *, outputs, y, trees, generation):
        assert np.array_equal(outputs, evaluate(tree, X))
        assert np.array_equal(y, Y)
        seen.append((generation, len(trees)))
        return np.inf if tree.depth > 3 else 0

    fit(complexity=watch, population_size=4, max_evaluations=12)
    assert seen == [(generation, 4) for generation in range(3) for _ in range(4)]


@pytest.mark.parametrize(
    ("role", "operator", "message"),
    [
        ("vicinity", "mixup", "Unknown vicinity 'mixup'. It takes 'gaussian', 'local', a function"),
        ("vicinity", lambda X, y, n, r: X, r"shape \(80, 4\), but .* \(4, 80, 4\)"),
        ("vicinity", lambda X, y, n, r: [X * np.nan] * n, "nan for feature 0 of row 0"),
        ("vicinity", lambda X, y, n, r: np.full((n, 80, 4), np.inf, "f4"), "returned inf"),
        ("vicinity", lambda X, y, n, r: X.fill(0), "read-only"),
        ("vicinity", lambda X, y, n, r, trees: X, "needs 'trees'.* may ask by name for sigma2"),
        ("complexity", "size", "It takes 'nodes', 'smoothness', a function"),
        ("complexity", lambda tree, X: None, "returned None, but must return one number"),
        ("complexity", lambda tree, X: X[0], r"float64 of shape \(4,\)"),
        ("complexity", lambda tree, X: np.nan, "returned nan for [a-z]"),
        ("complexity", lambda tree, X: 1 / 0, "complexity operator <lambda> raised ZeroDivision"),
    ],
)
def test_a_faulty_operator_is_named_with_its_fault(role, operator, message):
    with pytest.raises(ValueError, match=message):
        fit(**{role: operator})
