"""The margins of many rules on the same rows, computing each distinct subtree once.

The members of a front, and the voters of an archive, are relatives and share most of their nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gpcore.model.formula import Model, Rule, Scorer, Sum, margins_of

_CHUNK_ROWS = 12_000  # keeps the arrays in the CPU's cache


@dataclass(frozen=True)
class KnownScorer(Scorer):
    """A scorer whose margins on the rows that it will be asked about are already computed."""

    known: Any = field(default=None, compare=False)

    def margin(self, features: np.ndarray) -> np.ndarray:
        return self.known


def with_margins(model: Model, margins: dict[int, np.ndarray]) -> Model:
    """`model`, answering from what `compute_margins` gave."""

    def known(scorer: Scorer) -> KnownScorer:
        own = [margins[id(rule)] for rule in scorer.rules]
        margin = own[0] if len(own) == 1 else scorer.vote_margin(own)
        return KnownScorer(scorer.rules, scorer.link, scorer.discounts, known=margin)

    return replace(model, scorers=tuple(map(known, model.scorers)))


def compute_margins(
    rules: Sequence[Rule | Sum], voters: Sequence[Rule | Sum], features: np.ndarray
) -> dict[int, np.ndarray]:
    """`rule.margin(features)`, bit for bit, by the `id` of each rule.

    Of `voters`, which may be hundreds, it keeps only whether the margin is above zero.
    """
    by_id, exact = {id(rule): rule for rule in (*rules, *voters)}, set(map(id, rules))
    margins = {key: np.empty(len(features), float if key in exact else bool) for key in by_id}
    for start in range(0, len(features), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        for key, margin in zip(by_id, margins_of([*by_id.values()], features[rows]), strict=True):
            margins[key][rows] = margin if key in exact else margin > 0
    return margins
