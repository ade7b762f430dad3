"""Which rows of a large table to learn from, and how much evidence they hold."""

import math

import numpy as np

from gpcore.search.task import Task


def draw_subset(
    task: Task, interest: np.ndarray, count: int, random: np.random.Generator
) -> tuple[Task, np.ndarray]:
    """About `count` rows, and which they are. A row's chance follows its weight times `interest`.

    Each weight is divided by its row's chance, so sums over the subset are unbiased.
    """
    chances = task.weights * interest
    for _ in range(8):  # what the certain rows cannot use goes to the others
        chances = np.minimum(chances * (count / np.cumsum(chances)[-1]), 1.0)
    chances[np.unique(task.labels, return_index=True)[1]] = 1.0  # every class keeps a row
    kept = np.flatnonzero(random.random(len(chances)) < chances)
    return Task(task.features[kept], task.labels[kept], task.weights[kept] / chances[kept]), kept


def as_evidence(task: Task, losses: np.ndarray | float = 1.0) -> Task:
    """Scale the weights so that a loss summed with them is as noisy as a log-likelihood.

    With equal `losses` they then add up to Kish's effective number of rows.
    """
    weighted = task.weights * losses
    scale = math.fsum(weighted) / math.fsum(weighted * task.weights)
    return task._replace(weights=task.weights * scale)
