"""The clouds of samples around the training rows: Gaussian, with local widths, or a user's own."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from gpcore.engine.primitives import LARGEST
from gpcore.engine.vicinity import Vicinity, affordable, draw_vicinity, vicinity_from
from gpcore.expression.rounding import rounded
from gpcore.search.operators import Operator
from gpcore.search.task import Task

VICINITIES = ("gaussian", "local")
NEIGHBOURS = 5  # whose mean distance sets a row's local width
# On a large table neighbours are sought in a sample, so that rows x sample x features stays here.
MOST_DIFFERENCES, LEAST_SAMPLE = 50_000_000, 32
_DISTANCES_AT_ONCE = 1_000_000


def vicinity_of(
    task: Task, kind: str | Operator, sigma2: float, samples_per_row: int, head: int, seed: int
) -> Vicinity:
    """The samples of `kind` around rows that are already scaled, laid out as VRM scores them."""
    random = np.random.default_rng([seed, 1])
    if isinstance(kind, Operator):
        count = affordable(task.features, samples_per_row)
        samples = _own_samples(kind, task, sigma2, count, random)
        return vicinity_from(samples, task.labels, task.weights, head, seed)
    widths = local_widths(task.features, random) if kind == "local" and sigma2 else None
    return draw_vicinity(*task, sigma2, samples_per_row, head, seed, widths)


def sampled_task(task: Task, kind: str | Operator, sigma2: float, draws: int, seed: int) -> Task:
    """Vicinal samples in place of the rows, enough for `draws` from each class to seldom repeat.

    They are drawn in units of each feature's standard deviation, and given in the rows' own.
    """
    features, labels, weights = task
    if not sigma2 and not isinstance(kind, Operator):
        return task
    random = np.random.default_rng([seed, 1])
    varies = features.min(axis=0) < features.max(axis=0)
    scales = np.array([rounded(own) or 1.0 for own in np.where(varies, features.std(axis=0), 1)])
    scaled = features / scales
    count = affordable(features, math.ceil(draws / np.bincount(labels).min()))
    if isinstance(kind, Operator):
        steps = _own_samples(kind, task._replace(features=scaled), sigma2, count, random) - scaled
    else:
        widths = local_widths(scaled, random)[:, None] if kind == "local" else 1.0
        steps = random.standard_normal((count, *scaled.shape)) * (math.sqrt(sigma2) * widths)
    # Steps are scaled back, and not the samples, so that a cell which stays put stays exact.
    samples = (features + steps * scales).clip(-LARGEST, LARGEST)
    return Task(samples.reshape(-1, len(scales)), np.tile(labels, count), np.tile(weights, count))


def local_widths(features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row's mean distance to its nearest unequal rows, as a multiple of the median one."""
    size = max(MOST_DIFFERENCES // features.size, LEAST_SAMPLE)
    features = np.ascontiguousarray(features)
    others = features[random.permutation(len(features))[:size]]
    means = []
    for rows in np.array_split(
        features, math.ceil(len(features) * len(others) / _DISTANCES_AT_ONCE)
    ):
        distances = cdist(rows, others)
        distances[distances == 0] = np.inf
        nearest = np.sort(distances, axis=1)[:, :NEIGHBOURS]
        found = np.isfinite(nearest)
        means.append(np.where(found, nearest, 0).sum(axis=1) / found.sum(axis=1).clip(1))
    widths = np.concatenate(means)
    if not widths.any():
        return np.ones(len(widths))
    return np.where(widths > 0, widths / np.median(widths[widths > 0]), 1)


def _own_samples(
    vicinity: Operator, task: Task, sigma2: float, count: int, random: np.random.Generator
) -> np.ndarray:
    result = vicinity({"sigma2": lambda: sigma2}, task.features, task.labels, count, random)
    shape = (count, *task.features.shape)
    samples = vicinity.array(result, "biuf", shape, "numbers for samples x rows x features")
    if not -LARGEST <= float(samples.min()) <= float(samples.max()) <= LARGEST:
        sample, row, feature = np.argwhere(~(np.abs(samples, dtype=float) <= LARGEST))[0]
        raise vicinity.fault(
            f"{samples[sample, row, feature]} for feature {feature} of row {row}. A sample must be "
            f"a number within ±{LARGEST:g}"
        )
    return samples
