"""Evaluate a whole population as one program, computing each distinct subtree once.

The trees of an evolved population are mostly copies of each other's parts. They are merged into
a graph of distinct nodes. A value that is needed later waits in a spare block of the evaluator.
Blocks are used again as soon as they are free, so that they stay in the first-level cache.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, emit, opcode, run
from gpcore.engine.jit import entry, kernel
from gpcore.engine.machine import (
    ADDRESS,
    MASK,
    PUSH,
    SPILL,
    TALLY,
    VECTOR_BYTES,
    address_of,
    aligned_zeros,
)
from gpcore.engine.references import by_reference
from gpcore.engine.streams import scramble
from gpcore.engine.trees import Forest, arity, tree_at

# The columns of a node. LAST_READ is the last node to read its value from its BLOCK, and TREE is
# a tree whose root it is. Either is -1 if there is none.
CODE, FIRST, SECOND, LAST_READ, BLOCK, TREE = range(6)
NO_WEIGHTS = np.empty(0, np.int64)


@by_reference
class SharedGraph(NamedTuple):
    """An operand is a terminal's code, or the number of terminals plus the index of a node.

    A unary node repeats its operand. A tree that is only a terminal has a node with that code.
    """

    nodes: np.ndarray
    table: np.ndarray  # a hash table of indices into `nodes`
    roots: np.ndarray  # each tree's node
    tallies: np.ndarray  # a vector of partial sums for each tree


def new_graph(n_trees: int, n_nodes: int) -> SharedGraph:
    """Its evaluator needs room for `n_nodes + n_trees` nodes."""
    nodes, table = np.empty((n_nodes, 6), np.int64), np.empty(4 * n_nodes, np.int32)
    tallies = aligned_zeros((n_trees, VECTOR_BYTES // 8), np.int64)
    return SharedGraph(nodes, table, np.empty(n_trees, np.int64), tallies)


@entry
def load_forest(
    evaluator: Evaluator, graph: SharedGraph, forest: Forest, weights: np.ndarray
) -> None:
    """Make the program for `tally_forest` or, with `NO_WEIGHTS`, for `run_forest`.

    `weights` is a column of int64, with zeros after the last row.
    """
    nodes, free, spare = graph.nodes, evaluator.stack, evaluator.n_terminals
    count = _merge(evaluator, graph, forest)
    for index in range(count):
        node = nodes[index]
        for column in range(FIRST, SECOND + 1):
            operand = node[column] - spare
            is_held = operand == index - 1 and (
                node[FIRST] != node[SECOND] or arity(node[CODE]) == 1
            )
            if operand >= 0 and not is_held and nodes[operand, LAST_READ] < count:
                nodes[operand, LAST_READ] = index
        if node[TREE] >= 0 and not len(weights):
            node[LAST_READ] = count

    evaluator.length[0] = n_free = 0
    held, spill, unused = -1, spare, spare + 1  # the first spare block takes what nobody reads
    for index in range(count):
        node = nodes[index]
        first, second = node[FIRST], node[SECOND]
        if spill != spare or (held != first and held != second):
            held = second if held == second else first
            emit(evaluator, PUSH, _place(nodes, held, spare), spill)
        if node[CODE] < 0:
            other = _place(nodes, second if held == first else first, spare)
            emit(evaluator, opcode(node[CODE], held != first), other, other)
        if node[TREE] >= 0 and len(weights):
            emit(evaluator, TALLY, 0, 0)
            instruction = evaluator.program[evaluator.length[0] - 1]
            instruction[ADDRESS], instruction[MASK] = address_of(weights), -1
            instruction[SPILL] = address_of(graph.tallies[node[TREE]])

        for column in range(FIRST, SECOND + 1):
            operand = node[column] - spare
            if operand >= 0 and nodes[operand, LAST_READ] == index:
                free[n_free], nodes[operand, LAST_READ] = nodes[operand, BLOCK], -1
                n_free += 1
        held, spill = spare + index, spare
        if node[LAST_READ] >= 0:
            if n_free:
                n_free -= 1
                spill = free[n_free]
            else:
                spill = unused
                unused += 1
        node[BLOCK] = spill
    emit(evaluator, PUSH, spare, spill)


@kernel
def _place(nodes: np.ndarray, operand: int, spare: int) -> int:
    """A graph's operand as one of the evaluator's."""
    return operand if operand < spare else nodes[operand - spare, BLOCK]


@kernel
def _merge(evaluator: Evaluator, graph: SharedGraph, forest: Forest) -> int:
    """Fill the graph with the distinct nodes, operands first, and return their number."""
    nodes, table, stack, spare = graph.nodes, graph.table, evaluator.stack, evaluator.n_terminals
    total = 0
    for size in forest.sizes:
        total += size
    slots = 2
    while slots < 2 * total:
        slots *= 2
    for empty in range(slots):
        table[empty] = -1

    count = 0
    for index in range(len(forest.sizes)):
        top, tree = 0, tree_at(forest, index)
        for code in tree:
            if code >= 0:
                stack[top] = first = second = np.int64(code)
                top += 1
                if len(tree) > 1:
                    continue
            else:
                first, second = stack[top - arity(code)], stack[top - 1]
                top -= arity(code) - 1
            slot = np.int64(scramble(np.uint64((first << 36) + (second << 8) - code))) & (slots - 1)
            while table[slot] >= 0 and not (
                nodes[table[slot], CODE] == code
                and nodes[table[slot], FIRST] == first
                and nodes[table[slot], SECOND] == second
            ):
                slot = (slot + 1) & (slots - 1)
            if table[slot] < 0:
                table[slot], node = count, nodes[count]
                node[CODE], node[FIRST], node[SECOND] = code, first, second
                node[LAST_READ] = node[TREE] = -1
                count += 1
            stack[top - 1] = spare + table[slot]
        graph.roots[index] = stack[0] - spare
        nodes[stack[0] - spare, TREE] = index
    return count


@entry
def run_forest(
    evaluator: Evaluator, graph: SharedGraph, start: int, stop: int, outputs: np.ndarray
) -> None:
    """Write each loaded tree's values for rows `start:stop` to its row of `outputs`."""
    blocks, n_features = evaluator.blocks, len(evaluator.columns)
    width = blocks.shape[1]
    for row in range(start, stop, width):
        end = min(row + width, stop)
        run(evaluator, row, end, outputs[0, row - start :])
        for index in range(len(outputs)):
            values = blocks[graph.nodes[graph.roots[index], BLOCK] - n_features]
            target = outputs[index, row - start :]
            for lane in range(end - row):
                target[lane] = values[lane]


@kernel
def tally_forest(
    evaluator: Evaluator, graph: SharedGraph, start: int, stop: int, totals: np.ndarray
) -> None:
    """Add to each loaded tree's total the weights of the rows on which it is above zero.

    It takes whole strips, so `stop` must end one of them or the table.
    """
    unread = evaluator.blocks[evaluator.n_terminals - len(evaluator.columns)]
    for index in range(len(totals)):
        for lane in range(graph.tallies.shape[1]):
            graph.tallies[index, lane] = 0
    for row in range(start, stop, len(unread)):
        run(evaluator, row, min(row + len(unread), stop), unread)
    for index in range(len(totals)):
        for part in graph.tallies[graph.nodes[graph.roots[index], TREE]]:
            totals[index] += part
