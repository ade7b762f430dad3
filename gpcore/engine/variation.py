"""Random trees, and subtree crossover and mutation within limits on size and depth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import kernel, view
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, arity, depth, primitive_codes, put, subtree_start

INTERNAL_POINT_SHARE = 0.9
INITIAL_DEPTHS = (2, 3, 4, 5, 6)


class Grammar(NamedTuple):
    """Which trees may be made, with scratch space for making them."""

    primitives: np.ndarray
    n_features: int
    n_constants: int
    branching: float  # the chance that a growing tree puts a primitive where a leaf may stand
    max_nodes: int
    max_depth: int
    sapling: np.ndarray  # the tree being grown
    stack: np.ndarray


def new_grammar(
    primitives: Iterable[str],
    n_features: int,
    n_constants: int,
    branching: float,
    max_nodes: int,
    max_depth: int,
) -> Grammar:
    sapling, stack = np.zeros((2, max_nodes), np.int32)
    sizes = int(n_features), int(n_constants), float(branching), int(max_nodes), int(max_depth)
    return Grammar(primitive_codes(primitives), *sizes, sapling, stack)


@kernel
def _leaf(grammar: Grammar, stream: np.ndarray) -> int:
    """The whole pool of constants is as likely as one feature."""
    code = below(stream, grammar.n_features + (grammar.n_constants > 0))
    return code if code < grammar.n_features else code + below(stream, grammar.n_constants)


@view
def grow(grammar: Grammar, stream: np.ndarray, min_depth: int, max_depth: int) -> np.ndarray:
    """A random tree with leaves between the two depths, or sooner where the limits demand it.

    The result lives in the grammar's scratch space until the next call.
    """
    return grammar.sapling[_grow(grammar, stream, min_depth, max_depth) :]


@kernel
def _grow(grammar: Grammar, stream: np.ndarray, min_depth: int, max_depth: int) -> int:
    max_depth = min(max_depth, grammar.max_depth)
    open_depths = grammar.stack
    open_depths[0] = 0
    n_open, start = 1, grammar.max_nodes
    while n_open:  # from the root down, so the postfix array fills from its end
        n_open -= 1
        level = open_depths[n_open]
        code = 0
        if level < max_depth and (level < min_depth or uniform(stream) < grammar.branching):
            code = grammar.primitives[below(stream, len(grammar.primitives))]
        if code == 0 or n_open + arity(code) >= start:
            code = _leaf(grammar, stream)
        start -= 1
        grammar.sapling[start] = code
        for _ in range(arity(code)):
            open_depths[n_open] = level + 1
            n_open += 1
    return start


@view
def ramped(grammar: Grammar, stream: np.ndarray, index: int) -> np.ndarray:
    """Tree `index` of a ramped half-and-half population: full and grown trees alternate."""
    limit = INITIAL_DEPTHS[index // 2 % len(INITIAL_DEPTHS)]
    return grow(grammar, stream, limit if index % 2 else 1, limit)


@kernel
def pick_point(tree: np.ndarray, stream: np.ndarray) -> int:
    """Koza's choice of a node: an internal one nine times in ten."""
    internal = len(tree) > 1 and uniform(stream) < INTERNAL_POINT_SHARE
    while True:
        point = below(stream, len(tree))
        if (tree[point] < 0) == internal:
            return point


@view
def subtree(tree: np.ndarray, root: int) -> np.ndarray:
    return tree[subtree_start(tree, root) : root + 1]


@kernel
def graft(
    grammar: Grammar, parent: np.ndarray, point: int, scion: np.ndarray, into: Forest, index: int
) -> None:
    """Store `parent` with `scion` in place of the subtree at `point`, or unchanged if too big."""
    start = subtree_start(parent, point)
    size = len(parent) - (point + 1 - start) + len(scion)
    if size <= grammar.max_nodes:
        child = into.codes[index, :size]
        for node in range(start):
            child[node] = parent[node]
        for node in range(len(scion)):
            child[start + node] = scion[node]
        for node in range(1, len(parent) - point):
            child[size - node] = parent[len(parent) - node]
        if size <= grammar.max_depth or depth(child, grammar.stack) <= grammar.max_depth:
            into.sizes[index] = size
            return
    put(into, index, parent)


@kernel
def cross(
    grammar: Grammar,
    stream: np.ndarray,
    mother: np.ndarray,
    father: np.ndarray,
    into: Forest,
    index: int,
) -> None:
    """Swap a subtree of each parent; the children go to `index` and `index + 1`."""
    hers, his = pick_point(mother, stream), pick_point(father, stream)
    graft(grammar, mother, hers, subtree(father, his), into, index)
    graft(grammar, father, his, subtree(mother, hers), into, index + 1)
