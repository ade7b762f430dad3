"""Makes a formula as unsure as it should be of a row that lacks one of its columns.

Such a cell counts as the median, or as no category, and the row is then as far from the boundary as
any other. So each column is blanked in turn on the training rows, to see what is left of the score.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpcore.engine.logistic import log_sum_exp
from gpcore.estimators.front import Option
from gpcore.estimators.rows import Rows
from gpcore.model.calibration import fit_factor, fit_sides
from gpcore.model.encoding import Encoding, Feature
from gpcore.model.formula import Discount, Scorer, form_of, lists_of

LEAST_FACTOR, NEGLIGIBLE_FACTOR = 0.01, 0.8
FACTORS = (LEAST_FACTOR, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0)
ROWS = 2000  # of all classes together, that the factors are fitted on
FEWEST_WHOLE_ROWS = 30  # with fewer, the rows that have gaps are used too


def allowing_for_gaps(
    options: Sequence[Option], chosen: int, encoding: Encoding, sample: Rows
) -> tuple[Encoding, list[Option]]:
    """The options with their discounts, and an encoding with the flags for those.

    `sample` holds the features of training rows. A front has too many sums to try each, so the
    others take the discounts of the `chosen` one.
    """
    read = {index for option in options for own in option.scorers for index in own.features}
    columns = {
        encoding.features[i].column for i in read if _is_filled(encoding.features[i], encoding)
    }
    flags = [Feature(column, "missing") for column in sorted(columns)]
    new = [flag for flag in flags if flag not in encoding.features]  # of columns without a gap
    encoding = replace(encoding, features=(*encoding.features, *new))
    sample = sample._replace(
        table=np.hstack([sample.table, np.zeros((len(sample.labels), len(new)))])
    )

    def tried(scorers: tuple[Scorer, ...]) -> tuple[Scorer, ...]:
        if len(scorers) > 1:
            return _discounted_alike(scorers, encoding, sample)
        return (_discounted(scorers[0], encoding, sample._replace(labels=sample.labels == 1)),)

    model = tried(options[chosen].scorers)

    def discounted(row: int, scorers: tuple[Scorer, ...]) -> tuple[Scorer, ...]:
        if row == chosen or form_of(scorers) != "sum":
            return model if row == chosen else tried(scorers)
        flags = _filled(scorers, encoding)
        shared = tuple(own for own in model[0].discounts if own.flag in flags)
        return tuple(replace(scorer, discounts=shared) for scorer in scorers)

    return encoding, [
        own._replace(scorers=discounted(row, own.scorers)) for row, own in enumerate(options)
    ]


def _discounted(scorer: Scorer, encoding: Encoding, sample: Rows) -> Scorer:
    """For two classes. The scorer also gets its link anew, from just the rows without a gap."""
    filled = _filled([scorer], encoding)
    features, positive, weights = sample.table, sample.labels, sample.weights
    whole = ~features[:, list(filled)].any(axis=1)
    if FEWEST_WHOLE_ROWS <= whole.sum() < len(whole):
        features, positive, weights = features[whole], positive[whole], weights[whole]
        if scorer.link:
            link = fit_sides(scorer.margin(features), positive, weights, scorer.link.width)
            scorer = replace(scorer, link=link)
    discounts = []
    for flag, indices in filled.items():
        scores = scorer.score(_blanked(features, flag, indices, encoding))
        if (factor := fit_factor(scores, positive, weights)) < NEGLIGIBLE_FACTOR:
            discounts.append(Discount(flag, max(factor, LEAST_FACTOR)))
    return replace(scorer, discounts=tuple(discounts))


def _discounted_alike(
    scorers: tuple[Scorer, ...], encoding: Encoding, sample: Rows
) -> tuple[Scorer, ...]:
    """Many classes get one factor for all, so that the class of a row stays as it is printed."""
    discounts, rows = [], np.arange(len(sample.labels))

    def loss(scores: np.ndarray, factor: float) -> float:
        losses = log_sum_exp(list(factor * scores)) - factor * scores[sample.labels, rows]
        return math.fsum(losses * sample.weights)

    for flag, indices in _filled(scorers, encoding).items():
        blanked = _blanked(sample.table, flag, indices, encoding)
        scores = np.array([own.score(blanked) for own in scorers])
        if (factor := min(FACTORS, key=partial(loss, scores))) < NEGLIGIBLE_FACTOR:
            discounts.append(Discount(flag, factor))
    return tuple(replace(scorer, discounts=tuple(discounts)) for scorer in scorers)


def _filled(scorers: Sequence[Scorer], encoding: Encoding) -> dict[int, list[int]]:
    """The features that each flag speaks for."""
    filled: dict[int, list[int]] = {}
    read = set().union(*(scorer.features for scorer in scorers))
    for index in sorted(read):
        if _is_filled(feature := encoding.features[index], encoding):
            flag = encoding.features.index(Feature(feature.column, "missing"))
            if not (lists_of(scorers) and flag in read):  # a clause speaks for it
                filled.setdefault(flag, []).append(index)
    return filled


def _blanked(features: np.ndarray, flag: int, indices: list[int], encoding: Encoding) -> np.ndarray:
    blanked = features.copy(order="F")
    blanked[:, [flag, *indices]] = [1.0, *(encoding.features[index].fill for index in indices)]
    return blanked


def _is_filled(feature: Feature, encoding: Encoding) -> bool:
    """Whether a gap only stands in for a value. A category's gaps in training are a level."""
    profile = encoding.columns[feature.column].profile
    is_whole = profile is not None and not profile.missing
    return feature.kind in ("value", "hour") or (feature.kind == "indicator" and is_whole)
