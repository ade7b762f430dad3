"""From trees that were scored in float32 to rules with exact thresholds and risks."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpcore.engine.evaluation import evaluate_each, new_columns, new_evaluator, padded
from gpcore.engine.primitives import APPROXIMATED
from gpcore.engine.thresholds import best_cut
from gpcore.engine.trees import Forest
from gpcore.engine.vicinity import Vicinity
from gpcore.expression.evaluation import evaluate_all
from gpcore.expression.tree import Node
from gpcore.model.formula import Rule
from gpcore.search.codes import to_codes
from gpcore.search.task import Member

TILE_ROWS = 4096  # of the features in float64, which then fit the second-level cache
OUTPUTS_AT_ONCE = 2_000_000  # trees times rows, to bound the memory


def rescored(trees: Sequence[Node], vicinity: Vicinity) -> Iterator[Member]:
    """Each tree at its best threshold, with its risk in float64."""
    total = int(np.abs(vicinity.weights).sum(dtype=np.int64))
    is_exact = all(APPROXIMATED.isdisjoint(tree.postfix) for tree in trees)
    outputs = (_on_vectors if is_exact else evaluate_all)(trees, vicinity.features)
    for tree, own in zip(trees, outputs, strict=True):
        cut = best_cut(own, vicinity.weights)
        yield Member(Rule(tree, cut.threshold, cut.sign), cut.errors / total)


def _on_vectors(trees: Sequence[Node], features: np.ndarray) -> Iterator[np.ndarray]:
    """Each tree's outputs from the engine, valid until the next.

    The features that are used are widened a tile at a time, and several trees read that tile while
    it is in the cache.
    """
    used = sorted({feature for tree in trees for feature in tree.features})
    n_rows, n_features = features.shape
    forest, constants = to_codes(trees, n_features)
    places = np.zeros(n_features + len(constants), np.int32)
    places[used], places[n_features:] = range(len(used)), len(used) + np.arange(len(constants))
    forest.codes[forest.codes >= 0] = places[forest.codes[forest.codes >= 0]]
    tile = new_columns(len(used), min(n_rows, TILE_ROWS), np.float64)
    evaluator = new_evaluator(tile, constants, forest.codes.shape[1])
    at_once, width = min(len(trees), max(1, OUTPUTS_AT_ONCE // n_rows)), padded(n_rows)
    room = np.empty((at_once + 1) * width)  # so that a contiguous view can start at any tile
    for first in range(0, len(trees), at_once):
        some = Forest(*(array[first : first + at_once] for array in forest))
        for start in range(0, n_rows, TILE_ROWS):
            count = min(TILE_ROWS, n_rows - start)
            tile[:, :count] = features.T[used, start : start + count]
            outputs = room[start : start + at_once * width].reshape(at_once, width)
            evaluate_each(evaluator, some, 0, count, outputs)
        yield from room.reshape(-1, width)[: len(some.sizes), :n_rows]


def front_of(members: Sequence[Member], complexities: Sequence[float]) -> list[int]:
    """The positions of those that no other dominates, from the simplest on."""
    front: list[int] = []
    for place in sorted(range(len(members)), key=lambda i: (complexities[i], members[i].risk)):
        if not front or members[place].risk < members[front[-1]].risk:
            front.append(place)
    return front
