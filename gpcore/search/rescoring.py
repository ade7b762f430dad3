"""From trees that were scored in float32 to rules with exact thresholds and risks."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gpcore.engine.evaluation import evaluate_each, new_columns, new_evaluator
from gpcore.engine.primitives import APPROXIMATED
from gpcore.engine.thresholds import best_cut
from gpcore.engine.trees import Forest, encode
from gpcore.engine.vicinity import Vicinity
from gpcore.model.formula import Rule
from gpcore.model.tree import Tree, evaluate_all
from gpcore.search.task import Member


def rescored(trees: Sequence[Tree], vicinity: Vicinity) -> Iterator[Member]:
    """Each tree at its best threshold, with its risk in float64."""
    total = int(np.abs(vicinity.weights).sum(dtype=np.int64))
    is_exact = all(APPROXIMATED.isdisjoint(tree) for tree in trees)
    outputs = (_on_vectors if is_exact else evaluate_all)(trees, vicinity.features)
    for tree, own in zip(trees, outputs, strict=True):
        cut = best_cut(own, vicinity.weights)
        yield Member(Rule(tree, cut.threshold, cut.sign), cut.errors / total)


def _on_vectors(trees: Sequence[Tree], features: np.ndarray) -> Iterator[np.ndarray]:
    """Each tree's outputs from the engine, valid until the next. Only used features are widened."""
    used = sorted({node for tree in trees for node in tree if isinstance(node, int)})
    n_rows, places = len(features), {feature: place for place, feature in enumerate(used)}
    columns, outputs = (new_columns(count, n_rows, np.float64) for count in (len(used), 1))
    for column, feature in zip(columns, used, strict=True):
        column[:n_rows] = features[:, feature]
    moved = [[places[node] if isinstance(node, int) else node for node in tree] for tree in trees]
    forest, constants = encode(moved, len(used))
    evaluator = new_evaluator(columns, constants, forest.codes.shape[1])
    for index in range(len(trees)):
        one = Forest(*(array[index : index + 1] for array in forest))
        evaluate_each(evaluator, one, 0, n_rows, outputs)
        yield outputs[0, :n_rows]


def front_of(members: Iterable[Member]) -> tuple[Member, ...]:
    """Those that no other dominates, by rising size."""
    front: list[Member] = []
    for member in sorted(members, key=lambda member: (member.rule.n_nodes, member.risk)):
        if not front or member.risk < front[-1].risk:
            front.append(member)
    return tuple(front)
