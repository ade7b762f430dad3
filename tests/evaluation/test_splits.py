"""No split tests on what it learns from: a row, a group or a time."""

import numpy as np
import pandas as pd
import pytest

from gpcore.evaluation.splits import groups_of_ids, split_by_group, split_by_row, split_by_time


def test_folds_spread_each_class_and_shrink_to_the_data():
    labels = np.repeat([0, 1], [90, 10])
    assert [labels[test].sum() for _, test in split_by_row(labels, 5, 0)] == [2] * 5
    assert len(split_by_row(np.repeat([0, 1, 2], [9, 3, 1]), 5, 0)) == 3
    assert split_by_row(np.repeat([0, 1], [9, 1]), 5, 0) == []


@pytest.mark.parametrize("count", [12, 6000])
def test_groups_stay_whole_and_every_row_is_tested_once(count):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(count), 3))
    splits = split_by_group(groups % 2, groups, 5, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(3 * count))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_folds_of_groups_spread_the_classes():
    groups = np.arange(40) // 4
    labels = (groups < 5).astype(int)
    for seed in range(10):
        assert [labels[test].mean() for _, test in split_by_group(labels, groups, 5, seed)] == [
            0.5
        ] * 5


def test_ids_link_rows_unless_they_are_missing_or_a_stand_in_or_would_chain_them_all():
    rows = np.arange(200)
    ids = pd.DataFrame({"visit": rows, "doctor": rows % 7, "home": rows // 4, "person": rows // 2})
    assert groups_of_ids(ids[["visit"]]) == ([], None)
    names, groups = groups_of_ids(ids)
    assert (names, groups.tolist()) == (["person", "home"], (rows // 4).tolist())
    for nobody in (np.nan, -1):
        _, groups = groups_of_ids(ids[["person"]].where(ids.visit < 100, nobody, axis=0))
        assert np.bincount(groups).tolist() == [2] * 50 + [1] * 100


def test_a_class_within_one_group_cannot_be_validated():
    groups = np.arange(40) // 4
    assert split_by_group((groups == 3).astype(int), groups, 5, 0) == []


@pytest.mark.parametrize("distinct", [2, 7, 1000])
def test_only_the_past_is_learnt_from(distinct):
    times = np.random.default_rng(0).integers(distinct, size=200)
    splits = split_by_time(np.arange(200) % 2, times, 5)
    assert len(splits) == min(distinct - 1, 5)
    assert all(times[train].max() < times[test].min() for train, test in splits)
    covered = np.concatenate([splits[0].train, *(test for _, test in splits)])
    assert sorted(covered) == list(range(200))


def test_a_period_needs_two_classes_before_it():
    times = np.arange(60)
    assert [test[0] for _, test in split_by_time((times > 35).astype(int), times, 5)] == [40, 50]
    assert split_by_time(times % 2, np.zeros(60), 5) == []
