"""Evaluate trees whose constants come from a large pool that changes.

The evaluator wants a block for each constant, which a pool of thousands cannot have. So a tree's
own constants are copied into blocks as it is loaded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, load_tree, new_evaluator, run
from gpcore.engine.jit import entry
from gpcore.engine.references import by_reference
from gpcore.engine.trees import Forest, encode, tree_at


@by_reference
class Loader(NamedTuple):
    """One worker's evaluator, with a block for each node of the longest tree."""

    evaluator: Evaluator
    codes: np.ndarray  # the loaded tree, with each constant's code changed to its block's


def new_loader(columns: np.ndarray, max_nodes: int) -> Loader:
    evaluator = new_evaluator(columns, np.zeros(max_nodes), max_nodes)
    return Loader(evaluator, np.zeros(max_nodes, np.int32))


@entry
def evaluate_rows(
    loader: Loader, tree: np.ndarray, pool: np.ndarray, start: int, output: np.ndarray
) -> None:
    """Fill `output`, a whole number of blocks, with the tree's values on the rows from `start`."""
    evaluator, codes = loader.evaluator, loader.codes
    n_features = len(evaluator.columns)
    for node in range(len(tree)):
        codes[node] = tree[node]
        if tree[node] >= n_features:
            codes[node] = n_features + node
            block, value = evaluator.blocks[node], pool[tree[node] - n_features]
            for lane in range(len(block)):
                block[lane] = value
    load_tree(evaluator, codes[: len(tree)])
    run(evaluator, start, start + len(output), output)


@entry
def evaluate_forest(loader: Loader, forest: Forest, pool: np.ndarray, outputs: np.ndarray) -> None:
    """Fill a row of `outputs` for each tree."""
    for index in range(len(outputs)):
        evaluate_rows(loader, tree_at(forest, index), pool, 0, outputs[index])


def evaluate_trees(loader: Loader, trees: Sequence[Sequence[str | int | float]]) -> np.ndarray:
    """From each tree's postfix symbols, a row of its values on all of the loader's rows."""
    n_features, n_rows = loader.evaluator.columns.shape
    outputs = np.empty((len(trees), n_rows))
    if len(trees):
        evaluate_forest(loader, *encode(trees, n_features), outputs)
    return outputs
