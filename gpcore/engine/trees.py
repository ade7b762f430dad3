"""Trees as flat int32 arrays in postfix order.

A code below zero is a primitive: -1 is the first row of `PRIMITIVES`, and those that are defined as
expressions follow its last. The other codes are terminals: the feature columns first, then a pool
of constants. A lone leaf has depth 0.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gpcore.engine.jit import kernel
from gpcore.engine.primitives import MAX_DEFINITIONS, MAX_OPERANDS, PRIMITIVES

NAMES = tuple(PRIMITIVES)
CODES = {name: -1 - index for index, name in enumerate(NAMES)}
N_BASIC = len(PRIMITIVES)
# Each definition has a code for every arity, so that one fixed table serves all searches.
_ARITIES = np.array(
    [row.arity for row in PRIMITIVES.values()] + [*range(1, MAX_OPERANDS + 1)] * MAX_DEFINITIONS
)


class Forest(NamedTuple):
    """Room for a number of trees: tree `i` is `codes[i, :sizes[i]]`."""

    codes: np.ndarray
    sizes: np.ndarray


def new_forest(n_trees: int, max_nodes: int) -> Forest:
    return Forest(np.zeros((n_trees, max_nodes), np.int32), np.zeros(n_trees, np.int64))


def primitive_codes(names: Iterable[str]) -> np.ndarray:
    return np.array([CODES[name] for name in names], np.int32)


def defined_code(index: int, n_operands: int) -> int:
    """The code of a search's definition number `index`."""
    return -(N_BASIC + index * MAX_OPERANDS + n_operands)


def encode(
    trees: Sequence[Sequence[str | int | float]], n_features: int
) -> tuple[Forest, np.ndarray]:
    """From each tree's postfix symbols, a forest and a pool with a place for each constant."""
    sizes, nodes = np.array([len(tree) for tree in trees]), list(chain.from_iterable(trees))
    places = count(n_features)
    codes = np.zeros((len(trees), sizes.max()), np.int32)
    codes[np.arange(codes.shape[1]) < sizes[:, None]] = [
        next(places) if isinstance(node, float) else CODES[node] if isinstance(node, str) else node
        for node in nodes
    ]
    return Forest(codes, sizes), np.array([node for node in nodes if isinstance(node, float)])


def decode(
    tree: np.ndarray, n_features: int, constants: np.ndarray
) -> tuple[str | int | float, ...]:
    """The tree's postfix symbols: primitives' names, features' indices and constants' values."""
    return tuple(
        NAMES[-1 - code]
        if code < 0
        else (code if code < n_features else float(constants[code - n_features]))
        for code in tree.tolist()
    )


@kernel
def arity(code: int) -> int:
    return _ARITIES[-1 - code] if code < 0 else 0


@kernel
def tree_at(forest: Forest, index: int) -> np.ndarray:
    return forest.codes[index, : forest.sizes[index]]


@intrinsic
def _copy_codes(
    typing_context: Any, source: Any, start: Any, count: Any, target: Any, at: Any
) -> Any:
    """`target[at : at + count] = source[start : start + count]`, which may overlap.

    Each loop that did this would be vectorised, at a cost in compiling and none saved in running.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        origin, destination = (
            builder.gep(context.make_array(kind)(context, builder, array).data, [index])
            for kind, array, index in ((source, *arguments[:2]), (target, *arguments[3:]))
        )
        cgutils.raw_memmove(builder, destination, origin, arguments[2], itemsize=4)

    is_plain = all(kind.layout == "C" and kind.dtype == types.int32 for kind in (source, target))
    index = types.int64
    return (types.void(source, index, index, target, index), emit) if is_plain else None


copy_codes: Any = _copy_codes  # callers leave out the typing context


@kernel
def put(forest: Forest, index: int, tree: np.ndarray) -> None:
    copy_codes(tree, 0, len(tree), forest.codes, index * forest.codes.shape[1])
    forest.sizes[index] = len(tree)


@kernel
def subtree_start(tree: np.ndarray, root: int) -> int:
    """Where the subtree that ends at `root` begins."""
    start, wanted = root, arity(tree[root])
    while wanted:
        start -= 1
        wanted += arity(tree[start]) - 1
    return start


@kernel
def depth(tree: np.ndarray, stack: np.ndarray) -> int:
    """`stack` is scratch space as long as the tree."""
    top = 0
    for code in tree:
        height = 0
        for _ in range(arity(code)):
            top -= 1
            height = max(height, stack[top] + 1)
        stack[top] = height
        top += 1
    return stack[0]
