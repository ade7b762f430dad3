"""Which rows each fit learns from, and which it is tested on. Labels are class indices."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import fisher_exact
from sklearn.model_selection import (
    GroupKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

MOST_STRATIFIED_GROUPS = 5000  # stratifying takes a Python step a group, and more even out unaided
LARGEST_GROUP = 0.2  # of the rows; ids that chain more together leave no folds
STAND_IN = 20  # times the median id's rows; one such as "guest" or 0 names nobody
FEWEST_CHANGES = 8  # of label between neighbouring values; a formula could hold fewer cuts
MOST_CHANGES_WITHIN = 0.7  # of label within an id, as a share of those between ids
CHANCE = 1e-4  # that a column which is no id acts as one


class Split(NamedTuple):
    """Positions of rows, in order. The training rows have two classes or more."""

    train: np.ndarray
    test: np.ndarray


def split_by_row(labels: np.ndarray, most: int, seed: int) -> list[Split]:
    """Up to `most` folds with classes spread evenly; none unless two classes can be in each."""
    folds = min(most, _second_largest(labels))
    if folds < 2:
        return []
    return _splits(StratifiedKFold(folds, shuffle=True, random_state=seed), labels)


def split_by_group(labels: np.ndarray, groups: np.ndarray, most: int, seed: int) -> list[Split]:
    """Up to `most` folds that keep each group whole; none unless two classes are in two groups."""
    names, groups = np.unique(groups, return_inverse=True)
    classes = labels.max() + 1
    folds = min(most, _second_largest(np.unique(groups * classes + labels) % classes))
    if folds < 2:
        return []
    if len(names) > MOST_STRATIFIED_GROUPS:
        splitter = GroupKFold(folds, shuffle=True, random_state=seed)
    else:  # its own shuffle does not stratify in scikit-learn 1.6
        groups = np.random.default_rng(seed).permutation(len(names))[groups]
        splitter = StratifiedGroupKFold(folds)
    splits = _splits(splitter, labels, groups)
    return splits if all(np.ptp(labels[split.train]) for split in splits) else []


def split_by_time(labels: np.ndarray, times: np.ndarray, most: int) -> list[Split]:
    """Up to `most` successive periods, each tested after training on all the earlier rows.

    Rows of one time stay together. A period with only one class before it is not tested.
    """
    ranks = np.unique(times, return_inverse=True)[1]
    if not ranks.any():
        return []
    ordered, folds = np.sort(ranks), min(most, len(ranks) - 1)
    periods = TimeSeriesSplit(folds).split(ordered) if folds > 1 else []
    starts = sorted({max(ordered[test[0]], 1) for _, test in periods})
    splits = (
        Split(np.flatnonzero(ranks < start), np.flatnonzero((ranks >= start) & (ranks < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=False)
    )
    return [split for split in splits if np.ptp(labels[split.train])]


def groups_of_ids(ids: pd.DataFrame) -> tuple[list[str], np.ndarray | None]:
    """The columns of ids that repeat, and each row's group: the rows that any of them links it to.

    A column that would chain too many rows together is passed over, unless it is the finest.
    """
    rows, names, groups = np.arange(len(ids)), list[str](), None
    for name in ids.nunique().sort_values(ascending=False, kind="stable").index:
        codes = pd.factorize(ids[name])[0] + 1  # 0 is missing
        sizes = np.bincount(codes)
        is_stand_in = (sizes > STAND_IN * np.median(sizes)) & (sizes > len(ids) * LARGEST_GROUP / 2)
        linked = (codes > 0) & (sizes[codes] > 1) & ~is_stand_in[codes]
        if not linked.any():
            continue
        own = rows if groups is None else groups
        edges = own[linked], len(ids) + codes[linked]  # from a group to an id
        graph = coo_array((np.ones(linked.sum()), edges), shape=[len(ids) + len(sizes)] * 2)
        joined = pd.factorize(connected_components(graph, directed=False)[1][own])[0]
        if groups is None or np.bincount(joined).max() <= LARGEST_GROUP * len(ids):
            names, groups = [*names, name], joined
    return names, groups


def acts_as_id(cells: pd.Series, labels: np.ndarray) -> bool:
    """Whether rows of one value share their label far more often than rows of neighbouring values.

    The rows of one person do. A measurement tells as much about the next value as about its own.
    """
    values = pd.factorize(cells, sort=True)[0]
    repeats = (values >= 0) & (np.bincount(values + 1)[values + 1] > 1)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(repeats))
    rows = rows[np.argsort(values[rows], kind="stable")]
    is_step, is_change = np.diff(values[rows]) > 0, np.diff(labels[rows]) != 0
    within, between = is_change[~is_step], is_change[is_step]
    # Each value counts once, as in `between`, or the common values of one class would decide.
    share = pd.Series(within).groupby(values[rows[1:]][~is_step]).mean().mean()
    if between.sum() < FEWEST_CHANGES or share > MOST_CHANGES_WITHIN * between.mean():
        return False
    counts = [[own.sum(), (~own).sum()] for own in (within, between)]
    return bool(fisher_exact(counts, alternative="less").pvalue < CHANCE)


def _second_largest(labels: np.ndarray) -> int:
    return int(np.sort(np.bincount(labels))[-2])


def _splits(splitter: Any, labels: np.ndarray, groups: np.ndarray | None = None) -> list[Split]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [Split(*pair) for pair in splitter.split(labels, labels, groups) if len(pair[1])]
