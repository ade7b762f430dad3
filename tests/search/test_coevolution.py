import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpcore import CoevolutionGPClassifier, SubsetGPClassifier
from gpcore.search.archives import unpacked
from gpcore.search.coevolution import PRUNING_RULES, Coevolution, CoevolutionSettings, evolve
from gpcore.search.generational import rescore
from gpcore.search.task import Task


def unbalanced(n_rows, seed=0):
    rows = np.random.default_rng(seed).integers(0, 6, (n_rows, 3)).astype(float)
    return Task(rows, (rows[:, 0] > rows[:, 1] + rows[:, 2]).astype(int), np.ones(n_rows))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.builds(
        CoevolutionSettings,
        primitives=st.just(("add", "sub", "mul", "div")),
        population_size=st.integers(1, 12),
        fresh_rows=st.integers(2, 12),
        max_learners=st.integers(1, 8),
        max_points=st.integers(2, 8),
        learner_pruning=st.sampled_from(PRUNING_RULES),
        point_pruning=st.sampled_from(PRUNING_RULES),
        archive_parents=st.booleans(),
        prune_newcomers=st.booleans(),
        fit_threshold=st.booleans(),
    ),
    st.integers(0, 1000),
)
def test_the_archives_keep_their_invariants(options, seed):
    task = unbalanced(300)
    run = Coevolution(task, options, seed)
    for _ in range(12):
        run.advance()
        assert 1 <= len(run.archive.sizes) == len(run.right)
        assert len(run.right) <= options.max_learners or options.learner_pruning == "none"
        assert len(run.points) <= options.max_points or options.point_pruning == "none"
        assert len(np.unique(task.features[run.points], axis=0)) == len(run.points)

        rules = [member.rule for member in rescore(run.archive, run.language, task)]
        right = np.array([(rule.margin(task.features) > 0) == task.labels for rule in rules])
        np.testing.assert_array_equal(right[:, run.points], unpacked(run.right, len(run.points)))
        # Learners are compared before the points are pruned.
        compared = run.points if options.point_pruning == "none" else run.scored_points
        for first, second in permutations(right[:, compared], 2):
            assert (first & ~second).any()


def test_the_work_does_not_grow_with_the_rows():
    work = [
        evolve(unbalanced(n), CoevolutionSettings(generations=40), 0).rows_evaluated
        for n in (500, 200_000)
    ]
    assert max(work) <= 40 * 50 * 50
    assert work[1] == pytest.approx(work[0], rel=0.25)


@pytest.mark.parametrize("changes", [{}, {"fit_threshold": True, "tournament_size": 4}])
def test_the_vote_learns_the_minority(changes):
    task, fresh = unbalanced(2000), unbalanced(2000, seed=1)
    model = CoevolutionGPClassifier(generations=150, random_state=0, **changes)
    predicted = model.fit(task.features, task.labels).predict(fresh.features)
    assert min((predicted[fresh.labels == label] == label).mean() for label in (0, 1)) > 0.8


def test_recording_the_history_changes_nothing():
    plain = evolve(unbalanced(500), CoevolutionSettings(generations=100), 0)
    recorded = evolve(unbalanced(500), CoevolutionSettings(generations=100, record_history=True), 0)
    assert recorded.rules == plain.rules
    history = pd.DataFrame([step.columns for step in recorded.history()]).to_dict("list")
    assert history["step"] == list(range(2, 101, 2))
    assert history["learners"][-1] == len(plain.rules)
    drops = -np.diff(history["probe_score"])
    assert (np.array(history["forgetting"][1:]) >= drops - 1e-12).all()
    assert max(history["forgetting"]) > 0


LARGE_DATA_METHODS = [
    CoevolutionGPClassifier(generations=20, random_state=0),
    *(
        SubsetGPClassifier(sampling, generations=20, random_state=0)
        for sampling in ("dss", "full", "random", "cycling", "balanced")
    ),
]


@pytest.mark.parametrize("model", LARGE_DATA_METHODS)
class TestAwkwardInput:
    def test_one_class_is_refused(self, model):
        with pytest.raises(ValueError, match="only one class"):
            model.fit(np.eye(4), np.zeros(4))

    def test_classes_smaller_than_the_subset_repeat_their_rows(self, model):
        rows = np.array([[-1.0], [-2.0], [-3.0], [1.0]])
        assert model.fit(rows, [0, 0, 0, 1]).predict(rows).tolist() == [0, 0, 0, 1]

    def test_a_new_category_takes_the_next_code(self, model):
        rows = np.array([["tcp"], ["udp"]] * 5, object)
        encoding = model.fit(rows, [0, 1] * 5).model_.encoding
        later = np.array([["udp"], ["icmp"], ["tcp"]], object)
        assert encoding.transform(later).ravel().tolist() == [1, 2, 0]
        assert model.predict(later)[[0, 2]].tolist() == [1, 0]

    def test_overflowing_trees_saturate(self, model):
        rows = np.random.default_rng(0).uniform(-1, 1, (60, 2)) * 1e45
        model.fit(rows, rows[:, 0] > 0)
        assert np.isfinite(model.decision_function(rows)).all()
        assert model.score(rows, rows[:, 0] > 0) > 0.9


def test_class_weights_move_the_classes_shares():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(400, 2)), rng.integers(0, 2, 400)

    def positives(class_weight):
        model = CoevolutionGPClassifier(generations=60, class_weight=class_weight, random_state=0)
        return model.fit(rows, labels).predict(rows).mean()

    assert positives({0: 20}) < 0.3 < 0.7 < positives({1: 20})
    assert positives("balanced") == positives(None)


@pytest.mark.parametrize("seed", range(3))
def test_codes_follow_the_whole_table_when_only_a_sample_is_read(seed):
    letters = np.random.default_rng(0).choice(list("abcdefgh"), 2000).astype(object)
    letters[1500] = "rare"
    model = CoevolutionGPClassifier(generations=2, random_state=seed)
    model.fit(letters[:, None], letters == "a")
    assert model.model_.encoding.columns[0].categories == tuple(dict.fromkeys(letters))


def test_a_pickle_keeps_the_history_without_its_probe_rows():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    model = CoevolutionGPClassifier(generations=5, record_history=True, random_state=0)
    stored = pickle.dumps(model.fit(rows, rows[:, 0] > 0))
    assert not any(value.tobytes() in stored for value in rows.ravel())
    assert pickle.loads(stored).history_.equals(model.history_)
