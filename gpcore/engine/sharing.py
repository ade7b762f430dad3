"""Evaluate a whole population as one program, computing each distinct subtree once.

The trees of an evolved population are mostly copies of each other's parts. They are merged into
a graph of distinct nodes, each with a spare block of the evaluator to keep its value in.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, emit, opcode, run
from gpcore.engine.jit import entry, kernel
from gpcore.engine.machine import PUSH
from gpcore.engine.references import by_reference
from gpcore.engine.streams import scramble
from gpcore.engine.trees import Forest, arity, tree_at

CODE, FIRST, SECOND, KEPT = range(4)


@by_reference
class SharedGraph(NamedTuple):
    """Nodes refer to their operands as the evaluator does. A unary node repeats its operand."""

    nodes: np.ndarray  # rows of CODE, FIRST, SECOND and whether its value must be KEPT
    table: np.ndarray  # a hash table of indices into `nodes`
    roots: np.ndarray


def new_graph(n_trees: int, n_nodes: int) -> SharedGraph:
    table = np.empty(8 * n_nodes, np.int32)
    return SharedGraph(np.empty((n_nodes, 4), np.int32), table, np.empty(n_trees, np.int64))


@entry
def load_forest(evaluator: Evaluator, graph: SharedGraph, forest: Forest) -> None:
    """Make the evaluator's program leave each tree's value in the block of its root."""
    nodes, spare = graph.nodes, evaluator.n_terminals
    count = _merge(evaluator, graph, forest)
    for index in range(count):
        for operand in nodes[index, FIRST], nodes[index, SECOND]:
            still_held = operand == spare + index - 1 and (
                nodes[index, FIRST] != nodes[index, SECOND] or arity(nodes[index, CODE]) == 1
            )
            if operand >= spare and not still_held:
                nodes[operand - spare, KEPT] = True

    held = evaluator.length[0] = 0
    emit(evaluator, PUSH, held, held)
    for index in range(count):
        code = nodes[index, CODE]
        first, second = nodes[index, FIRST] + 0, nodes[index, SECOND] + 0  # int64, as `held` is
        if (held != first and held != second) or (index and nodes[index - 1, KEPT]):
            emit(evaluator, PUSH, first, max(held, spare))
            held = first
        other = second if held == first else first
        emit(evaluator, opcode(code, held != first), other, other)
        held = spare + index
    emit(evaluator, PUSH, 0, max(held, spare))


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
        top = 0
        for code in tree_at(forest, index):
            if code >= 0:
                stack[top] = code
                top += 1
                continue
            first, second = stack[top - arity(code)], stack[top - 1]
            slot = np.int64(scramble(np.uint64((first << 36) + (second << 8) - code))) & (slots - 1)
            while table[slot] >= 0 and not (
                nodes[table[slot], CODE] == code
                and nodes[table[slot], FIRST] == first
                and nodes[table[slot], SECOND] == second
            ):
                slot = (slot + 1) & (slots - 1)
            if table[slot] < 0:
                table[slot] = count
                nodes[count, CODE], nodes[count, KEPT] = code, False
                nodes[count, FIRST], nodes[count, SECOND] = first, second
                count += 1
            top -= arity(code) - 1
            stack[top - 1] = spare + table[slot]
        graph.roots[index] = stack[0]
        if stack[0] >= spare:
            nodes[stack[0] - spare, KEPT] = True
    return count


@entry
def run_forest(
    evaluator: Evaluator, roots: np.ndarray, start: int, stop: int, outputs: np.ndarray
) -> None:
    """Write each loaded tree's values for rows `start:stop` to its row of `outputs`."""
    columns, blocks = evaluator.columns, evaluator.blocks
    width = blocks.shape[1]
    for row in range(start, stop, width):
        end = min(row + width, stop)
        run(evaluator, row, end, outputs[0, row - start :])
        for index, root in enumerate(roots):
            values = columns[root, row:] if root < len(columns) else blocks[root - len(columns)]
            target = outputs[index, row - start :]
            for lane in range(end - row):
                target[lane] = values[lane]
