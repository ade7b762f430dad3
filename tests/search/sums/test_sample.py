import numpy as np
import pytest

from gpcore.engine.evaluation import padded
from gpcore.search.forms.subset import as_evidence, draw_subset
from gpcore.search.sums.vicinity import vicinal_sample
from gpcore.search.task import Task
from tests.search.sums.samples import sample_of


def table(rows):
    """A skewed number, a flag, and a category of three; one row in ten is of class 1."""
    random = np.random.default_rng(0)
    category = np.eye(3)[random.integers(3, size=rows)]
    features = np.column_stack([random.lognormal(0, 3, rows), random.random(rows) < 0.3, category])
    return Task(features, (np.arange(rows) % 10 == 0) * 1, random.uniform(1, 2, rows))


def vicinity(task, noise=1.0):
    random = np.random.default_rng(0)
    return vicinal_sample(sample_of(task, [0, 1, 2, 2, 2]), noise, random)


def test_points_are_rows_that_the_table_could_hold():
    task = table(100)
    number, flag, *category = vicinity(task).columns
    own = task.features[:, 0]
    assert own.min() <= number.min() < number.max() <= own.max()
    assert not np.isin(number, own).any()
    assert set(flag) == {0, 1}
    assert (sum(category) == 1).all()


def test_without_noise_points_are_the_rows_with_their_labels():
    task = table(100)
    sample = vicinity(task, noise=0)
    rows = np.abs(sample.columns[0][:, None] - task.features[:, 0]).argmin(axis=1)
    assert pytest.approx(task.features[rows]) == sample.columns.T
    assert (sample.targets[1] == task.labels[rows]).all()


def test_most_points_keep_to_the_line_of_collinear_columns():
    x = np.random.default_rng(0).normal(size=300)
    task = Task(np.column_stack([x, 2 * x + 1]), (x > 0) * 1, np.ones(300))
    first, second = vicinal_sample(sample_of(task), 1.0, np.random.default_rng(0)).columns
    assert np.isclose(second, 2 * first + 1).mean() > 0.8
    assert np.isin(first.round(9), x.round(9)).mean() < 0.1


def test_a_rare_class_gets_more_points_but_keeps_its_weight():
    task = table(100)
    sample = vicinity(task)
    assert sample.targets[1].mean() == pytest.approx(0.25, abs=0.01)
    totals = np.bincount(task.labels, task.weights)
    assert sample.targets @ sample.weights == pytest.approx(totals, rel=0.01)


def test_the_number_of_points_is_capped():
    assert len(vicinity(table(16_000)).weights) == padded(8000)


def test_a_subset_holds_the_interesting_rows_and_every_class_and_is_unbiased():
    task = table(50_000)
    task.labels[7] = 2
    interest = np.where(np.arange(50_000) >= 49_900, 1000.0, 1.0)
    subset, kept = draw_subset(task, interest, 5000, np.random.default_rng(0))
    assert len(kept) == pytest.approx(5000, rel=0.05)
    assert {7, *range(49_900, 50_000)} <= set(kept)
    assert subset.weights.sum() == pytest.approx(task.weights.sum(), rel=0.05)


def test_evidence_is_the_effective_number_of_rows():
    task = Task(np.zeros((3, 1)), np.arange(3), np.array([10.0, 10.0, 40.0]))
    assert as_evidence(task).weights.sum() == pytest.approx(2)
