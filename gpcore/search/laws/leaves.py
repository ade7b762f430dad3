"""What the leaves of a law stand for: features, or ratios of features that are of one kind."""

from itertools import combinations

import numpy as np

from gpcore.expression.tree import Node, Variable
from gpcore.search.forms.sample import Sample
from gpcore.search.laws import tuning


def plain_leaves(evidence: np.ndarray) -> list[Node]:
    """The features with the most evidence, in their order."""
    best = np.argsort(-evidence, kind="stable")[: tuning.MOST_FEATURES]
    return [*map(Variable, sorted(best.tolist()))]


def dimensionless_leaves(training: Sample, leaves: list[Node]) -> list[Node]:
    """With ratios in place of the measurements, if those are few and of like size; else none.

    They may then be of one kind, such as lengths, and a law that holds in any unit reads only their
    ratios. It has far fewer shapes to choose from, so a search gets further.
    """
    measured = [leaf for leaf in leaves if _is_measured(training, leaf.symbol)]
    if not 2 <= len(measured) <= tuning.MOST_ALIKE:
        return []
    sizes = np.median(training.columns[[leaf.symbol for leaf in measured]], axis=1)
    if sizes.max() > tuning.LIKE_SIZES * sizes.min():
        return []
    others = [leaf for leaf in leaves if leaf not in measured]
    return others + [a / b for a, b in combinations(measured, 2)]


def _is_measured(training: Sample, feature: int) -> bool:
    """Whether it could be a length or a price: safe to divide by, and no small count or grade."""
    values = training.columns[feature]
    is_count = not (values % 1).any() and len(np.unique(values)) <= tuning.FEW_VALUES
    is_positive = training.lows[feature] > max(tuning.CLEAR_OF_ZERO * np.median(values), 1e-100)
    return training.kinds[feature] == "number" and is_positive and not is_count
