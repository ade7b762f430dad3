"""Between trees and the engine's int32 codes, for searches whose constants are in a pool."""

from collections.abc import Sequence

import numpy as np

from gpcore.engine.pool import Loader, evaluate_trees
from gpcore.engine.trees import Forest, decode, encode
from gpcore.expression.tree import Node, from_postfix, in_primitives


def to_codes(trees: Sequence[Node], n_features: int) -> tuple[Forest, np.ndarray]:
    """The forest, and a pool that holds each tree's constants in their order."""
    return encode([in_primitives(tree).postfix for tree in trees], n_features)


def to_tree(codes: np.ndarray, n_features: int, pool: np.ndarray) -> Node:
    return from_postfix(decode(codes, n_features, pool))


def values_of(trees: Sequence[Node], loader: Loader) -> np.ndarray:
    """Each tree's values on all of the loader's rows, from the engine."""
    return evaluate_trees(loader, [in_primitives(tree).postfix for tree in trees])
