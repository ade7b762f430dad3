"""Makes a sharp formula as unsure as it should be of a row that lacks one of its columns.

Such a cell is filled with the column's median, and the row is then as far from the boundary as any
other. So each column is blanked in turn on the training rows, to see how much of the score is left.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpcore.estimators.front import Option
from gpcore.estimators.rows import Rows
from gpcore.model.calibration import fit_factor, fit_sides
from gpcore.model.encoding import Encoding, Feature
from gpcore.model.formula import Discount, Scorer

LEAST_FACTOR, NEGLIGIBLE_FACTOR = 0.01, 0.9
FEWEST_WHOLE_ROWS = 30  # with fewer, the rows that have gaps are used too


def allowing_for_gaps(
    options: Sequence[Option], encoding: Encoding, sample: Rows
) -> tuple[Encoding, list[Option]]:
    """The options with their discounts, and the encoding with the flags that those read.

    `sample` holds the features of training rows.
    """
    read = {index for option in options for own in option.scorers for index in own.features}
    numbers = {
        encoding.features[i].column for i in read if encoding.features[i].kind in ("value", "hour")
    }
    flags = [Feature(column, "missing") for column in sorted(numbers)]
    new = [flag for flag in flags if flag not in encoding.features]  # of columns without a gap
    encoding = replace(encoding, features=(*encoding.features, *new))
    sample = sample._replace(
        table=np.hstack([sample.table, np.zeros((len(sample.labels), len(new)))])
    )

    def discounted(scorers: tuple[Scorer, ...]) -> tuple[Scorer, ...]:
        labels = [1] if len(scorers) == 1 else range(len(scorers))
        return tuple(
            _discounted(
                scorer, encoding, sample._replace(labels=sample.labels == label), len(scorers) == 1
            )
            for scorer, label in zip(scorers, labels, strict=True)
        )

    return encoding, [option._replace(scorers=discounted(option.scorers)) for option in options]


def _discounted(scorer: Scorer, encoding: Encoding, sample: Rows, is_alone: bool) -> Scorer:
    """A scorer that `is_alone` also gets its link anew, from just the rows without a gap."""
    filled: dict[int, list[int]] = {}  # the features that each flag speaks for
    for index in sorted(scorer.features):
        if (feature := encoding.features[index]).kind in ("value", "hour"):
            flag = encoding.features.index(Feature(feature.column, "missing"))
            filled.setdefault(flag, []).append(index)
    features, positive, weights = sample.table, sample.labels, sample.weights
    whole = ~features[:, list(filled)].any(axis=1)
    if FEWEST_WHOLE_ROWS <= whole.sum() < len(whole):
        features, positive, weights = features[whole], positive[whole], weights[whole]
        if is_alone and scorer.link:
            link = fit_sides(scorer.margin(features), positive, weights, scorer.link.width)
            scorer = replace(scorer, link=link)
    discounts = []
    for flag, indices in filled.items():
        blanked = features.copy(order="F")
        blanked[:, [flag, *indices]] = [1.0, *(encoding.features[index].fill for index in indices)]
        if (factor := fit_factor(scorer.score(blanked), positive, weights)) < NEGLIGIBLE_FACTOR:
            discounts.append(Discount(flag, max(factor, LEAST_FACTOR)))
    return replace(scorer, discounts=tuple(discounts))
