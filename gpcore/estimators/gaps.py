"""Makes a formula as unsure as it should be of a row that lacks one of its columns.

Such a cell counts as the median, or as no category, and the row is then as far from the boundary as
any other. So each column is blanked in turn on the training rows, to see what is left of the score.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gpcore.estimators.front import Option
from gpcore.estimators.rows import Rows
from gpcore.model.calibration import fit_factor, fit_sides
from gpcore.model.encoding import Encoding, Feature
from gpcore.model.formula import Discount, Scorer, Sum, form_of, lists_of
from gpcore.search.forms.candidates import row_losses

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
        if form_of(scorers) == "points":  # whose table must be all that a reader needs
            return scorers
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
    for flag, (scores,) in _scores_with_gaps([scorer], features, encoding):
        if (factor := fit_factor(scores, positive, weights)) < NEGLIGIBLE_FACTOR:
            discounts.append(Discount(flag, max(factor, LEAST_FACTOR)))
    return replace(scorer, discounts=tuple(discounts))


def _discounted_alike(
    scorers: tuple[Scorer, ...], encoding: Encoding, sample: Rows
) -> tuple[Scorer, ...]:
    """Many classes get one factor for all, so that the class of a row stays as it is printed."""
    discounts, targets = [], sample.labels == np.arange(len(scorers))[:, None]
    for flag, scores in _scores_with_gaps(scorers, sample.table, encoding):
        best, least = 1.0, math.inf
        for factor in reversed(FACTORS):  # the loss is convex, so its first rise is the end
            if (loss := (row_losses(factor * scores, targets) * sample.weights).sum()) > least:
                break
            best, least = factor, loss
        if best < NEGLIGIBLE_FACTOR:
            discounts.append(Discount(flag, best))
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


def _scores_with_gaps(
    scorers: Sequence[Scorer], features: np.ndarray, encoding: Encoding
) -> Iterator[tuple[int, np.ndarray]]:
    """Each flag, with each scorer's scores when that column is missing from every row."""
    features, blanked = np.asfortranarray(features), features.copy(order="F")
    wholes = [scorer.score(features) for scorer in scorers]

    def rescored(scorer: Scorer, whole: np.ndarray, changed: set[int]) -> np.ndarray:
        if changed.isdisjoint(scorer.features):
            return whole
        if not isinstance(rule := scorer.rules[0], Sum):
            return scorer.score(blanked)
        part = Sum(0.0, tuple(t for t in rule.terms if changed.intersection(t.tree.features)))
        return whole - part.margin(features) + part.margin(blanked)

    for flag, indices in _filled(scorers, encoding).items():
        changed = [flag, *indices]
        blanked[:, changed] = [1.0, *(encoding.features[index].fill for index in indices)]
        pairs = zip(scorers, wholes, strict=True)
        yield flag, np.array([rescored(*pair, set(changed)) for pair in pairs])
        blanked[:, changed] = features[:, changed]


def _is_filled(feature: Feature, encoding: Encoding) -> bool:
    """Whether a gap only stands in for a value. A category's gaps in training are a level."""
    profile = encoding.columns[feature.column].profile
    is_whole = profile is not None and not profile.missing
    return feature.kind in ("value", "hour") or (feature.kind == "indicator" and is_whole)
