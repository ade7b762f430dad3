"""PGPC with a user's pruning and voting, and on vicinal points."""

import numpy as np
import pytest

import gpcore
from gpcore.operators import evaluate
from gpcore.search.task import Task
from gpcore.search.vicinities import sampled_task
from gpcore.search.voting import whole_votes
from tests.estimators.helpers import numbers, small

X, Y = numbers(200)


def fit(*data, **params):
    params = {"max_learners": 5, "max_points": 8} | params
    return small("CoevolutionGPClassifier", **params).fit(*(data or (X, Y)))


def worst(outcomes, random):
    return outcomes.sum(axis=1).argmin()


def closest(outcomes, X, y, random):
    distances = ((X - X[:, None]) ** 2).sum(axis=2)
    counts = np.bincount(y, minlength=2)
    allowed = np.tri(len(y), k=-1, dtype=bool) & (y == y[:, None]) & (counts[y] == counts.max())
    return np.where(allowed, distances, np.inf).argmin() % len(y)


@pytest.mark.parametrize("prune_newcomers", [True, False])
def test_the_papers_pruning_written_in_python_gives_the_built_in_result(prune_newcomers):
    options = {"generations": 25, "prune_newcomers": prune_newcomers}
    own = fit(learner_pruning=worst, point_pruning=f"{__name__}.closest", **options)
    assert own.model_ == fit(**options).model_
    assert own.model_ != fit(learner_pruning=lambda outcomes, random: 0, **options).model_


def test_pruning_rules_may_ask_for_what_lies_behind_their_outcomes():
    seen = set()

    def learner(outcomes, random, *, trees, outputs, X, y, generation):
        assert np.array_equal(outputs, evaluate(trees, X))
        assert np.array_equal(outcomes, (outputs > 0) == y)
        seen.add((X.shape[0] > 8, generation))
        return random.integers(min(outcomes.shape))

    def point(outcomes, X, y, random, trees, outputs, generation):
        return learner(
            outcomes, random, X=X, y=y, trees=trees, outputs=outputs, generation=generation
        )

    fit(learner_pruning=learner, point_pruning=point, fit_threshold=False)
    assert {of_points for of_points, _ in seen} == {False, True}
    assert max(generation for _, generation in seen) == 9


@pytest.mark.parametrize(
    ("weights", "votes"),
    [
        ([0.2, 0.3, 0.5], [2, 3, 5]),
        ([7, 7, 0], [1, 1, 0]),
        ([np.pi, 1, 1e-9], [314159, 100000, 0]),
        ([1e308, 5e307], [2, 1]),
        ([True, False], [1, 0]),
    ],
)
def test_weights_become_the_least_whole_votes(weights, votes):
    assert whole_votes(np.array(weights)) == votes


def by_age(outcomes, y):
    return np.arange(len(outcomes)) / 4


def test_a_weighted_vote_reaches_predictions_explanations_and_the_file(tmp_path):
    def voting(outcomes, y, *, outputs, generation):
        assert (outcomes.shape, y.sum(), generation < 10) == ((len(outputs), 1000), 500, True)
        return by_age(outcomes, y)

    plain, model = fit(record_history=True), fit(voting=voting, record_history=True)
    yes = np.array([plain.select(row).predict(X) for row in range(5)])
    expected = np.arange(5) @ yes > 5
    assert np.array_equal(model.predict(X), expected)
    assert not np.array_equal(plain.predict(X), expected)
    assert np.array_equal([*model.staged_predict(X)][-1], expected)
    assert model.terms_["weight"].tolist() == [1, 2, 3, 4, -5]
    assert "at least 6 of these 10 votes are cast, else 0:\n  1 if " in model.export("text")
    np.testing.assert_allclose(model.explain(X).sum(axis=1), model.decision_function(X), atol=1e-9)
    model.save(tmp_path / "model.json")
    assert gpcore.load(tmp_path / "model.json").model_ == model.model_
    assert fit(voting=lambda outcomes, y: [0.1] * len(outcomes)).model_ == plain.model_
    assert fit(voting=lambda outcomes, y: np.eye(5)[2]).model_ == plain.select(2).model_


@pytest.mark.parametrize("kind", ["gaussian", "local"])
def test_vicinal_points_scatter_in_units_of_each_features_spread(kind):
    task = Task(X * [1, 100, 0.01, 0], Y, 1.0 + Y)
    assert sampled_task(task, kind, 0, 5000, 0) is task
    features, labels, weights = sampled_task(task, kind, 0.04, 5000, 0)
    steps = features.reshape(50, 200, 4) - task.features
    expected = 0.2 * np.r_[task.features.std(axis=0)[:3], 1]
    np.testing.assert_allclose(np.median(steps.std(axis=0), axis=0), expected, rtol=0.06)
    assert np.array_equal(labels, np.tile(Y, 50))
    assert np.array_equal(weights, 1 + labels)


def test_the_points_that_coevolve_are_the_samples_in_the_tables_units():
    rows, points = 100 * X, []

    def shift(X, y, count, random):
        return [X + np.eye(4)[3] * 10] * count

    def watch(outcomes, X, y, random):
        points.extend(X)
        return 0

    fit(rows, Y, vicinity=shift, point_pruning=watch)
    assert points
    for point in points:
        (row,) = rows[(rows[:, :3] == point[:3]).all(axis=1)]
        assert point[3] - row[3] == pytest.approx(10 * rows[:, 3].std(), rel=0.01)
    assert fit(sigma2=0.1).model_ != fit().model_


@pytest.mark.parametrize(
    ("role", "operator", "message"),
    [
        ("learner_pruning", "best", "It takes 'paper', 'random', 'none', a function"),
        ("learner_pruning", lambda o, r: len(o), r"index \d+, but the learners are 0 to"),
        ("learner_pruning", lambda o, r: 0.0, "returned 0.0, but must return the index of one"),
        ("learner_pruning", lambda o, r: True, "returned True"),
        ("learner_pruning", lambda o, r: [0, 1], r"shape \(2,\)"),
        ("point_pruning", lambda o, X, y, r: -1, "index -1, but the points are 0 to"),
        ("point_pruning", worst, "point_pruning operator worst raised TypeError"),
        ("voting", lambda o, y: y, r"shape \(1000,\), but must return a weight for each learner"),
        ("voting", lambda o, y: -by_age(o, y), "returned -0.25 for learner 1"),
        ("voting", lambda o, y: by_age(o, y) + np.inf, "returned inf for learner 0"),
        ("voting", lambda o, y: 0 * by_age(o, y), "only zeros"),
        ("vicinity", lambda X, y, n, r: X, r"shape \(200, 4\), but"),
    ],
)
def test_a_faulty_operator_is_named_with_its_fault(role, operator, message):
    with pytest.raises(ValueError, match=message):
        fit(**{role: operator})
