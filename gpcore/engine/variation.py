"""Random trees, and subtree crossover and mutation within limits on size and depth.

A primitive that is defined as an expression breeds as one node, but a tree must also fit the limit
on size once such nodes are written out.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel, subroutine
from gpcore.engine.primitives import MAX_OPERANDS
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import (
    N_BASIC,
    Forest,
    arity,
    copy_codes,
    depth,
    put,
    subtree_start,
)

INTERNAL_POINT_SHARE = 0.9
INITIAL_DEPTHS = (2, 3, 4, 5, 6)
NO_BODIES = np.zeros((0, 1), np.int32)


@by_reference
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
    # A row for each definition: its length, then its codes. Its operands are 0, 1 and so on, and
    # a constant's code is raised by `MAX_OPERANDS`.
    bodies: np.ndarray
    plain: np.ndarray  # the tree being written out


def new_grammar(
    primitives: Iterable[int],
    n_features: int,
    n_constants: int,
    branching: float,
    max_nodes: int,
    max_depth: int,
    bodies: np.ndarray = NO_BODIES,
) -> Grammar:
    sapling, stack = np.zeros((2, max_nodes), np.int32)
    sizes = int(n_features), int(n_constants), float(branching), int(max_nodes), int(max_depth)
    plain = np.zeros(2 * max_nodes + 1, np.int32)
    return Grammar(np.array(list(primitives), np.int32), *sizes, sapling, stack, bodies, plain)


@entry
def write_out(grammar: Grammar, tree: np.ndarray) -> int:
    """Put the tree in `grammar.plain`, with each definition's body in place of its node.

    Gives the length, which is above `max_nodes` if the tree does not fit.
    """
    plain, starts, limit = grammar.plain, grammar.stack, grammar.max_nodes
    top = end = 0
    for code in tree:
        first = top - arity(code)
        if code >= 0:
            starts[top] = end
        if code >= -N_BASIC:
            plain[end] = code
            end += 1
        else:
            body, at = grammar.bodies[(-1 - code - N_BASIC) // MAX_OPERANDS], end
            for node in range(1, body[0] + 1):  # built after its operands, and then moved down
                part, start, stop = body[node], at, at + 1
                if 0 <= part < MAX_OPERANDS:
                    start = starts[first + part]
                    stop = starts[first + part + 1] if first + part + 1 < top else end
                else:
                    plain[at] = part if part < 0 else part - MAX_OPERANDS
                if at + stop - start - end > limit:
                    return limit + 1
                copy_codes(plain, start, stop - start, plain, at)
                at += stop - start
            copy_codes(plain, end, at - end, plain, starts[first])
            end = starts[first] + at - end
        if end > limit:
            break
        top = first + 1
    return end


@kernel
def _leaf(grammar: Grammar, stream: np.ndarray) -> int:
    """The whole pool of constants is as likely as one feature."""
    code = below(stream, grammar.n_features + (grammar.n_constants > 0))
    return code if code < grammar.n_features else code + below(stream, grammar.n_constants)


@kernel
def grow(grammar: Grammar, stream: np.ndarray, min_depth: int, max_depth: int) -> np.ndarray:
    """A random tree with leaves between the two depths, or sooner where the limits demand it.

    The result lives in the grammar's scratch space until the next call.
    """
    return grammar.sapling[_grow(grammar, stream, min_depth, max_depth) :]


@entry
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


def ramped(grammar: Grammar, stream: np.ndarray, index: int) -> np.ndarray:
    """Tree `index` of a ramped half-and-half population: full and grown trees alternate.

    As with `grow`, the result lasts until the next call.
    """
    limit = INITIAL_DEPTHS[index // 2 % len(INITIAL_DEPTHS)]
    while True:
        tree = grammar.sapling[_grow(grammar, stream, limit if index % 2 else 1, limit) :]
        if not len(grammar.bodies) or write_out(grammar, tree) <= grammar.max_nodes:
            return tree
        limit -= 1


@subroutine
def pick_point(tree: np.ndarray, stream: np.ndarray) -> int:
    """Koza's choice of a node: an internal one nine times in ten."""
    internal = len(tree) > 1 and uniform(stream) < INTERNAL_POINT_SHARE
    while True:
        point = below(stream, len(tree))
        if (tree[point] < 0) == internal:
            return point


@kernel
def subtree(tree: np.ndarray, root: int) -> np.ndarray:
    return tree[subtree_start(tree, root) : root + 1]


@subroutine
def graft(
    grammar: Grammar, parent: np.ndarray, point: int, scion: np.ndarray, into: Forest, index: int
) -> None:
    """Store `parent` with `scion` in place of the subtree at `point`, or unchanged if too big."""
    start = subtree_start(parent, point)
    size = len(parent) - (point + 1 - start) + len(scion)
    if size <= grammar.max_nodes:
        child = into.codes[index, :size]
        copy_codes(parent, 0, start, child, 0)
        copy_codes(scion, 0, len(scion), child, start)
        copy_codes(parent, point + 1, len(parent) - point - 1, child, start + len(scion))
        calls = 0  # no fewer than the depth, and far cheaper to count
        for node in range(size):
            calls += child[node] < 0
        shallow = calls <= grammar.max_depth or depth(child, grammar.stack) <= grammar.max_depth
        if shallow and (not len(grammar.bodies) or write_out(grammar, child) <= grammar.max_nodes):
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
