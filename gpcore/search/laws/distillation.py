"""The rows on which a law approximates the teacher, where no true law was found.

A true law's penalties leave only a few nodes to a small, noisy table. Lower ones would fit its
chance, unless points with the teacher's probabilities hold the law in place between the rows.
"""

import math

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import Teacher
from gpcore.search.laws import tuning
from gpcore.search.sums.vicinity import vicinal_sample


def with_teachers_points(
    training: Sample, label: int, teacher: Teacher, random: np.random.Generator
) -> Sample:
    """The rows and some vicinal points, in two classes: the rest, and `label`.

    A law's likelihood takes only whole labels, so each point is listed once in each class, and
    weighted by that class's probability.
    """
    count, rows = tuning.POINTS, training.weights > 0
    points = vicinal_sample(training, tuning.POINT_NOISE, random)
    chances, near = teacher.probabilities(points.columns)[:count], points.columns[:, :count]
    own = tuning.ROW_WEIGHT * training.weights[rows]
    shares = points.weights[:count] * min(math.fsum(own), count) / math.fsum(points.weights[:count])
    weights = np.concatenate([own, shares * chances, shares * (1 - chances)])
    targets = np.concatenate([training.targets[label, rows], np.ones(count), np.zeros(count)])
    columns = new_columns(len(near), len(weights), np.float64)
    order = np.resize(np.arange(len(weights)), columns.shape[1])
    columns[:] = np.hstack([training.columns[:, rows], near, near])[:, order]
    return training._replace(
        columns=columns,
        targets=np.array([1 - targets[order], targets[order]]),
        weights=np.pad(weights, (0, len(order) - len(weights))),
    )
