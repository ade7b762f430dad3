from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

from gpcore.search import sampling
from gpcore.search.canonical import CanonicalSettings
from gpcore.search.generational import Breeder, rescore
from gpcore.search.scoring import FullData, FullDataWithThresholds, Subsets
from gpcore.search.subsets import evolve
from gpcore.search.task import Task

ROWS = np.random.default_rng(0).integers(0, 4, (3000, 3)).astype(float)
NOISE = np.random.default_rng(1).random(3000) < 0.05
TASK = Task(ROWS, ((ROWS[:, 0] > ROWS[:, 1] + 1) ^ NOISE).astype(int), np.ones(3000))
ARITHMETIC = ("add", "sub", "mul", "div", "sqrt")
LANGUAGE = CanonicalSettings(primitives=ARITHMETIC).language(3)


def wrong_rows(learners, rows=ROWS):
    rules = [member.rule for member in rescore(learners, LANGUAGE, TASK)]
    return np.array([(rule.margin(rows) > 0) != TASK.labels for rule in rules])


def test_distinct_rows_with_weights_give_the_errors_on_all_rows():
    learners = Breeder(CanonicalSettings(), LANGUAGE, 0).first_generation()
    errors = FullData(TASK, LANGUAGE, ThreadPoolExecutor(), 1).errors(learners)
    assert errors.tolist() == wrong_rows(learners).sum(axis=1).tolist()


@pytest.mark.parametrize("threads", [1, 3])
def test_sparse_rows_in_parts_give_the_errors_on_all_rows(threads, monkeypatch):
    monkeypatch.setattr("gpcore.engine.parts.LEAST_ROWS", 64)
    rows = ROWS * np.random.default_rng(2).normal(size=ROWS.shape) * (ROWS > 2)
    task, learners = (
        TASK._replace(features=rows),
        Breeder(CanonicalSettings(), LANGUAGE, 0).first_generation(),
    )
    with ThreadPoolExecutor(threads) as pool:
        data = FullData(task, LANGUAGE, pool, threads)
        errors = [data.errors(learners).tolist() for _ in range(3)]
    assert data._parts.is_zero.any(axis=0).all()
    assert errors == 3 * [wrong_rows(learners, rows).sum(axis=1).tolist()]


def test_rows_with_one_hash_are_merged_only_if_they_are_equal(monkeypatch):
    task = Task(np.c_[[0.0, 1, -0.0, 0, 1]], np.array([0, 0, 0, 1, 0]), 2.0 ** np.arange(5))
    assert sampling.distinct_rows(task).weights.tolist() == [1 + 4, 2 + 16, 8]
    monkeypatch.setattr(sampling, "_hashes", lambda _: np.zeros(5, np.uint64))
    assert sampling.distinct_rows(task).weights.tolist() == [1 + 4, 2, 8, 16]


def test_fitted_thresholds_give_the_errors_on_all_rows():
    learners = Breeder(CanonicalSettings(), LANGUAGE, 0).first_generation()
    errors = FullDataWithThresholds(TASK, LANGUAGE).errors(learners)
    assert errors.tolist() == wrong_rows(learners).sum(axis=1).tolist()


def test_regular_counts_distinct_rows_and_finds_one_model_on_any_threads(monkeypatch):
    monkeypatch.setattr("gpcore.engine.parts.LEAST_ROWS", 64)
    settings = CanonicalSettings(20, sampling="full")
    one, four = (evolve(TASK, settings, 0, threads=threads) for threads in (1, 4))
    assert one == four
    assert one.rows_evaluated == 20 * 50 * len(np.unique(np.c_[ROWS, TASK.labels], axis=0))


def test_cycling_moves_on_one_row_per_evaluation():
    settings = CanonicalSettings(sampling="cycling")
    data, learners = (
        Subsets(TASK, settings, LANGUAGE, 0),
        Breeder(settings, LANGUAGE, 0).first_generation(),
    )
    wrong = wrong_rows(learners)
    for first in range(0, 3050, 50):
        windows = (first + np.arange(50)[:, None] + np.arange(50)) % 3000
        assert (
            data.errors(learners).tolist() == np.take_along_axis(wrong, windows, 1).sum(1).tolist()
        )


def test_balanced_subsets_hold_twelve_and_thirteen():
    for rows in islice(sampling.balanced_subsets(TASK, 25, np.random.default_rng(0)), 20):
        assert np.bincount(TASK.labels[rows]).tolist() == [12, 13]


def test_rows_are_drawn_by_weight():
    task = Task(np.eye(3), np.array([0, 1, 1]), np.array([1.0, 3.0, 4.0]))
    rows = next(sampling.random_subsets(task, 20_000, np.random.default_rng(0)))
    assert np.bincount(rows) / 20_000 == pytest.approx([1 / 8, 3 / 8, 4 / 8], abs=0.01)


def test_dss_weighs_a_row_by_difficulty_plus_age_to_the_power_of_three_and_a_half():
    size, task = 40_000, Task(np.eye(3), np.array([0, 1, 1]), np.ones(3))
    dss = sampling.DynamicSubsets(task, size, np.random.default_rng(0))
    next(dss)
    dss._last_used[0], dss.difficulty[1] = 0, 5
    chances = np.array([2**3.5, 5 + 1, 1])
    assert np.bincount(next(dss)) / size == pytest.approx(chances / chances.sum(), abs=0.01)


def test_initial_trees_are_distinct():
    learners = Breeder(CanonicalSettings(), LANGUAGE, 0).first_generation()
    assert len({member.rule.tree for member in rescore(learners, LANGUAGE, TASK)}) == 50


def test_selection_favours_learners_with_fewer_errors():
    def share_of_the_best(tournament_size):
        settings = CanonicalSettings(
            population_size=2000, max_nodes=1, tournament_size=tournament_size
        )
        breeder = Breeder(settings, settings.language(2), 0)
        parents = breeder.first_generation().take(np.arange(2))
        return (breeder.children_of(parents, np.array([0.0, 3.0])).codes == parents.codes[0]).mean()

    mutated = 0.2 / 1.8  # one child a mutation, two a crossover; a mutant is either leaf
    assert share_of_the_best(None) == pytest.approx(0.8 * (1 - mutated) + mutated / 2, abs=0.03)
    assert share_of_the_best(4) == pytest.approx(15 / 16 * (1 - mutated) + mutated / 2, abs=0.03)


def test_regular_returns_the_best_of_the_run():
    risks = [
        evolve(TASK, CanonicalSettings(n, sampling="full"), 0).front[0].risk
        for n in range(1, 30, 2)
    ]
    assert risks == sorted(risks, reverse=True)
    assert risks[-1] < risks[0]


def test_a_vote_is_of_the_better_half():
    outcome = evolve(TASK, CanonicalSettings(10, sampling="balanced", vote=True), 0)
    assert len(outcome.rules) == 25
    assert (outcome.evaluations, outcome.rows_evaluated) == (500, 25_000)
