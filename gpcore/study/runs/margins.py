"""The margins of many rules on the same rows, computing each distinct subtree once.

The members of a front, and the voters of an archive, are relatives and share most of their nodes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gpcore.engine.primitives import PRIMITIVES
from gpcore.model.formula import Model, Rule, Scorer, Sum
from gpcore.model.tree import ArrayMaths, fold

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
        margin = own[0] if len(own) == 1 else sum(each > 0 for each in own) - len(own) / 2
        return KnownScorer(scorer.rules, scorer.link, margin)

    return replace(model, scorers=tuple(map(known, model.scorers)))


def compute_margins(
    rules: Sequence[Rule | Sum], voters: Sequence[Rule | Sum], features: np.ndarray
) -> dict[int, np.ndarray]:
    """`rule.margin(features)`, bit for bit, by the `id` of each rule.

    Of `voters`, which may be hundreds, it keeps only whether the margin is above zero.
    """
    steps: dict[tuple[Any, ...], int] = {}

    def step(*parts: Any) -> int:
        return steps.setdefault(parts, len(steps))

    roots = {
        id(rule): (
            rule,
            fold(rule.tree, lambda i: step("x", i), lambda c: step("c", float(c).hex()), step),
        )
        for rule in (*rules, *voters)
    }
    last_use = {
        operand: position
        for position, (name, *operands) in enumerate(steps)
        if name in PRIMITIVES
        for operand in operands
    }
    last_use |= {root: len(steps) for _, root in roots.values()}
    exact = set(map(id, rules))
    margins = {key: np.empty(len(features), float if key in exact else bool) for key in roots}
    for start in range(0, len(features), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        values = _run(steps, last_use, features[rows])
        for key, (rule, root) in roots.items():
            margin = rule.sign * (values[root] - rule.threshold)
            margins[key][rows] = margin if key in exact else margin > 0
    return margins


def _run(
    steps: Iterable[tuple[Any, ...]], last_use: dict[int, int], features: np.ndarray
) -> list[Any]:
    maths = ArrayMaths()
    values: list[Any] = []
    with np.errstate(all="ignore"):
        for position, (name, *operands) in enumerate(steps):
            if name == "x":
                values.append(features[:, operands[0]])
            elif name == "c":
                values.append(np.float64(float.fromhex(operands[0])))
            else:
                values.append(PRIMITIVES[name].define(maths, *(values[i] for i in operands)))
                for operand in operands:
                    if last_use[operand] == position:
                        values[operand] = None
    return values
