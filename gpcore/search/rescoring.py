"""From trees that were scored in float32 to rules with exact thresholds and risks."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpcore.engine.evaluation import evaluate_each, new_columns, new_evaluator
from gpcore.engine.primitives import APPROXIMATED
from gpcore.engine.thresholds import best_cut
from gpcore.engine.trees import Forest
from gpcore.engine.vicinity import Vicinity
from gpcore.expression.evaluation import evaluate_all
from gpcore.expression.tree import Node
from gpcore.model.formula import Rule
from gpcore.search.codes import to_codes
from gpcore.search.task import Member


def rescored(trees: Sequence[Node], vicinity: Vicinity) -> Iterator[Member]:
    """Each tree at its best threshold, with its risk in float64."""
    total = int(np.abs(vicinity.weights).sum(dtype=np.int64))
    is_exact = all(APPROXIMATED.isdisjoint(tree.postfix) for tree in trees)
    outputs = (_on_vectors if is_exact else evaluate_all)(trees, vicinity.features)
    for tree, own in zip(trees, outputs, strict=True):
        cut = best_cut(own, vicinity.weights)
        yield Member(Rule(tree, cut.threshold, cut.sign), cut.errors / total)


def _on_vectors(trees: Sequence[Node], features: np.ndarray) -> Iterator[np.ndarray]:
    """Each tree's outputs from the engine, valid until the next. Only used features are widened."""
    used = sorted({feature for tree in trees for feature in tree.features})
    n_rows = len(features)
    columns, outputs = (new_columns(count, n_rows, np.float64) for count in (len(used), 1))
    for column, feature in zip(columns, used, strict=True):
        column[:n_rows] = features[:, feature]
    forest, constants = to_codes(trees, features.shape[1])
    places = np.zeros(features.shape[1] + len(constants), np.int32)
    places[used], places[features.shape[1] :] = (
        range(len(used)),
        len(used) + np.arange(len(constants)),
    )
    forest.codes[forest.codes >= 0] = places[forest.codes[forest.codes >= 0]]
    evaluator = new_evaluator(columns, constants, forest.codes.shape[1])
    for index in range(len(trees)):
        one = Forest(*(array[index : index + 1] for array in forest))
        evaluate_each(evaluator, one, 0, n_rows, outputs)
        yield outputs[0, :n_rows]


def front_of(members: Sequence[Member], complexities: Sequence[float]) -> list[int]:
    """The positions of those that no other dominates, from the simplest on."""
    front: list[int] = []
    for place in sorted(range(len(members)), key=lambda i: (complexities[i], members[i].risk)):
        if not front or members[place].risk < members[front[-1]].risk:
            front.append(place)
    return front
