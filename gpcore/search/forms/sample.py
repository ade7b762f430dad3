"""The rows that formulas are fitted to."""

from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.search.forms.levels import Features
from gpcore.search.task import Task


class Sample(NamedTuple):
    """Rows in random order, repeated with a weight of zero to fill the evaluator's last blocks."""

    columns: np.ndarray  # (features, rows)
    targets: np.ndarray  # (classes, rows): each class's probability
    weights: np.ndarray
    groups: np.ndarray  # for each feature, the column of the table that it comes from
    lows: np.ndarray  # its least value on any training row
    kinds: np.ndarray  # and its kind, as in `Features`

    @property
    def shares(self) -> np.ndarray:
        """A weight for each feature, so that many levels don't crowd out the other columns."""
        return 1 / np.sqrt(np.bincount(self.groups))[self.groups]

    @property
    def scored_labels(self) -> range:
        """The classes that have a formula. The first of two scores zero."""
        return range(len(self.targets) == 2, len(self.targets))


def training_sample(task: Task, features: Features, random: np.random.Generator) -> Sample:
    labels, weights = task.labels, task.weights
    columns = new_columns(len(features.sources), len(labels), np.float64)
    rows = np.resize(random.permutation(len(labels)), columns.shape[1])
    columns[:] = features.derive(task.features[rows]).T
    weights = weights[rows]
    weights[len(labels) :] = 0
    targets = labels[rows] == np.arange(labels.max() + 1)[:, None]
    return Sample(columns, targets.astype(np.float64), weights, *features[1:])
