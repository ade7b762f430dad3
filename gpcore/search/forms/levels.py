"""Which levels of the categories get an indicator, so that memory follows cells and not levels.

A common level always does. A rare one must show more evidence, alone or with another column, than
the best of its column's levels would by chance.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpcore.model.encoding import Encoding
from gpcore.search.forms import tuning
from gpcore.search.task import Task

_LEVEL_NODES = 4  # that a level's term takes in a sum, so no more levels than fit are kept


class FeatureOrigin(NamedTuple):
    """Where a feature of the search comes from: a task's feature as it is, or one level of it."""

    feature: int
    level: int | None = None


class Features(NamedTuple):
    """What the formulas read. Only some rows are ever derived at a time."""

    sources: list[FeatureOrigin]
    groups: np.ndarray  # for each, the column of the table that it comes from
    lows: np.ndarray  # its least value on any training row
    kinds: np.ndarray  # and "flag" if it can only be 0 or 1, "date", or "number"

    def derive(self, task_features: np.ndarray) -> np.ndarray:
        return _derive(task_features, self.sources)


def choose_features(
    task: Task,
    encoding: Encoding,
    parsimony: float,
    max_nodes: int,
    wanted: Sequence[FeatureOrigin] = (),
) -> Features:
    """For a task that holds each category as its code. The `wanted` sources are all kept."""
    n_levels = [
        len(encoding.columns[feature.column].categories) * (feature.kind == "code")
        for feature in encoding.features
    ]
    sources = sorted({*_choose_sources(task, n_levels, parsimony, max_nodes), *wanted}) or [
        FeatureOrigin(0, 0)
    ]
    lows, references = task.features.min(axis=0), encoding.references
    kinds = [
        {"missing": "flag", "code": "flag", "date": "date"}.get(r.kind, "number")
        for r in references
    ]
    return Features(
        sources,
        np.array([encoding.features[feature].column for feature, _ in sources]),
        np.array([lows[feature] if level is None else 0.0 for feature, level in sources]),
        np.array([kinds[feature] for feature, _ in sources]),
    )


def _derive(features: np.ndarray, sources: Sequence[FeatureOrigin]) -> np.ndarray:
    expanded = np.empty((len(features), len(sources)), order="F")
    for position, (feature, level) in enumerate(sources):
        values = features[:, feature]
        expanded[:, position] = values if level is None else values == level
    return expanded


def _choose_sources(
    task: Task, n_levels: Sequence[int], parsimony: float, max_nodes: int
) -> list[FeatureOrigin]:
    """`n_levels` is 0 for a feature that is a number."""
    common, rare = [], {}
    for feature, count in enumerate(n_levels):
        if not count:
            common.append(FeatureOrigin(feature))
            continue
        rows = np.bincount(task.features[:, feature].astype(np.intp), minlength=count)[:count]
        is_common = rows >= tuning.COMMON_SHARE * len(task.labels)
        common += [FeatureOrigin(feature, level) for level in np.flatnonzero(is_common).tolist()]
        if (doubtful := ~is_common & (rows >= tuning.FEWEST_ROWS)).any():
            rare[feature] = doubtful
    chosen = list(common)
    if rare:
        screened = slice(None, None, -(-len(task.labels) // tuning.SCREENED_ROWS))
        partners = _derive(task.features[screened], common[: tuning.MOST_PARTNERS]).T
        for feature, doubtful in rare.items():
            codes = task.features[:, feature].astype(np.intp)
            others = partners[
                [source.feature != feature for source in common[: tuning.MOST_PARTNERS]]
            ]
            together = _joint_evidence(
                codes[screened], task.labels[screened], others, len(doubtful)
            )
            evidence = np.maximum(_evidence(codes, task, len(doubtful)), together) * doubtful
            best = np.argsort(-evidence, kind="stable")[: max_nodes // _LEVEL_NODES].tolist()
            penalty = math.sqrt(max(parsimony, 0.25)) * (math.log(len(doubtful)) + 1)
            chosen += [FeatureOrigin(feature, level) for level in best if evidence[level] > penalty]
    return chosen


def _log_likelihoods(tally: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of each row of class counts. Rounded, since numpy's logarithm depends on the CPU."""
    return (tally * np.log(shares + 1e-300)).sum(axis=-1).round(6)


def _evidence(codes: np.ndarray, task: Task, count: int) -> np.ndarray:
    """How much likelier each level's labels are by its own class shares than by the table's."""
    n_classes = int(task.labels.max()) + 1
    tally = np.bincount(codes * n_classes + task.labels, minlength=(count + 1) * n_classes)
    tally = tally.reshape(-1, n_classes)
    own = tally / np.maximum(tally.sum(axis=1, keepdims=True), 1)
    gains = _log_likelihoods(tally, own) - _log_likelihoods(tally, tally.sum(axis=0) / len(codes))
    return gains[:count] - (n_classes - 2) / 2


def _joint_evidence(
    codes: np.ndarray, labels: np.ndarray, partners: np.ndarray, count: int
) -> np.ndarray:
    """For each level, the best score test of a slope of its own on a partner, less the choice."""
    best = np.zeros(count + 1)
    classes = np.argsort(-np.bincount(labels), kind="stable")[: 3 if labels.max() > 1 else 1]
    for partner in partners:
        side = (partner > partner.mean()).astype(np.intp)
        contrast, sizes = side - side.mean(), np.maximum(np.bincount(side, minlength=2), 1)
        for label in classes:
            share = (np.bincount(side, labels == label, 2) / sizes)[side]
            residual = (labels == label) - share
            # The variance seen and the one expected, since either alone can be nearly zero.
            variance = (residual * residual + share * (1 - share)) * contrast * contrast
            pull = np.bincount(codes, residual * contrast, count + 1)
            best = np.maximum(best, pull * pull / (np.bincount(codes, variance, count + 1) + 1e-12))
    return best[:count] - math.log(len(partners) * len(classes) + 1)
