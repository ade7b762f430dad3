"""Evaluate a tree over blocks of rows on vector instructions.

A tree is first turned into a program for an accumulator machine. Operands point straight at
feature columns, so a leaf costs nothing, and a value leaves the registers only while the other
branch of its parent is computed.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.lane_maths import SHORTCUTS, LaneMaths
from gpcore.engine.machine import (
    ADDRESS,
    FETCHING,
    FIRST_OPERATION,
    INSTRUCTION_WORDS,
    MASK,
    OPCODE,
    PUSH,
    SPILL,
    Operation,
    accumulator_machine,
    address_of,
    aligned_zeros,
    strip_bytes,
)
from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.references import by_reference
from gpcore.engine.trees import Forest, arity, tree_at

BLOCK_ROWS = 64  # in float32; half as many in float64
TILE_ROWS = 2048


@by_reference
class Evaluator(NamedTuple):
    """Data in float32 or float64, and one worker's scratch space.

    An operand is a terminal's code, or the number of terminals plus the index of a spare block.
    """

    columns: np.ndarray  # (features, padded rows), from `new_columns`
    blocks: np.ndarray  # a strip for each constant, repeated across it, and then the spare ones
    n_terminals: int
    program: np.ndarray
    length: np.ndarray  # of the program, as its one element
    stack: np.ndarray


def padded(n_rows: int) -> int:
    """Room for a block to start at any row.

    The number of blocks is odd, so that columns do not compete for the same cache sets.
    """
    return ((n_rows + 2 * BLOCK_ROWS - 2) // BLOCK_ROWS | 1) * BLOCK_ROWS


def new_columns(n_features: int, n_rows: int, dtype: Any) -> np.ndarray:
    return aligned_zeros((n_features, padded(n_rows)), dtype)


def to_columns(features: np.ndarray, dtype: Any) -> np.ndarray:
    """Lay out a (rows, features) matrix for evaluation."""
    columns = new_columns(features.shape[1], len(features), dtype)
    with np.errstate(over="ignore"):
        columns[:, : len(features)] = features.T
    return columns


def new_evaluator(columns: np.ndarray, constants: np.ndarray, max_nodes: int) -> Evaluator:
    """For programs of up to `max_nodes` nodes. `blocks[i] = value` changes constant `i`."""
    shape = (len(constants) + max_nodes, strip_bytes(columns.itemsize) // columns.itemsize)
    blocks = aligned_zeros(shape, columns.dtype)
    with np.errstate(over="ignore"):
        blocks[: len(constants)] = np.reshape(constants, (-1, 1))
    program = np.zeros((2 * max_nodes + 2, INSTRUCTION_WORDS), np.int64)
    stack = np.zeros(max_nodes, np.int64)
    return Evaluator(
        columns, blocks, len(columns) + len(constants), program, np.zeros(1, np.int64), stack
    )


def _operations(name: str) -> list[Operation | None]:
    """The primitive with the accumulator as its first operand, and as its second."""
    define = partial(PRIMITIVES[name].define, LaneMaths())
    if PRIMITIVES[name].arity == 1:
        return [Operation(lambda held, _: define(held), SHORTCUTS.get(name)), None]
    return [Operation(define), Operation(lambda held, operand: define(operand, held))]


_run_strip = accumulator_machine([step for name in PRIMITIVES for step in _operations(name)])


@kernel
def opcode(code: int, held_is_second: bool) -> int:
    return FIRST_OPERATION + 2 * (-1 - code) + held_is_second


@kernel
def _location(evaluator: Evaluator, operand: int) -> int:
    columns = evaluator.columns
    if operand < len(columns):
        return address_of(columns) + operand * columns.strides[0]
    return address_of(evaluator.blocks) + (operand - len(columns)) * evaluator.blocks.strides[0]


@kernel
def emit(evaluator: Evaluator, operation: int, operand: int, spill: int) -> None:
    """Append an instruction. Only `PUSH` uses `spill`, a spare block, unless it comes first."""
    program, length = evaluator.program, evaluator.length[0]
    program[length, OPCODE] = operation
    program[length, ADDRESS] = _location(evaluator, operand)
    program[length, MASK] = -1 if operand < len(evaluator.columns) else 0
    program[length, SPILL] = _location(evaluator, spill)
    evaluator.length[0] = length + 1


@kernel
def load_tree(evaluator: Evaluator, tree: np.ndarray) -> None:
    """Make `tree` the evaluator's program."""
    stack = evaluator.stack
    top = evaluator.length[0] = 0
    held = -1  # which entry of the stack is in the accumulator
    for code in tree:
        if code >= 0:
            stack[top] = code
            top += 1
            continue
        first = top - arity(code)
        if held < first:
            emit(evaluator, PUSH, stack[first], evaluator.n_terminals + held)
            if held >= 0:
                stack[held] = evaluator.n_terminals + held
        other = stack[first] if held > first else stack[top - 1]
        emit(evaluator, opcode(code, held > first), other, other)
        held, top = first, first + 1
    if held < 0:
        emit(evaluator, PUSH, stack[0], stack[0])


@kernel
def fetch_ahead(evaluator: Evaluator) -> None:
    """Have the program's first read of each column fetch later rows of it.

    That pays on long runs of rows that have left the core's own caches, and costs time on others.
    """
    program = evaluator.program
    for reader in range(evaluator.length[0]):
        first = 0
        while program[first, ADDRESS] != program[reader, ADDRESS]:
            first += 1
        if program[first, MASK]:
            program[first, MASK] = FETCHING


@kernel
def run(evaluator: Evaluator, start: int, stop: int, output: np.ndarray) -> None:
    """Write the program's values for rows `start:stop` to `output`, in whole blocks."""
    for row in range(start, stop, evaluator.blocks.shape[1]):
        _run_strip(evaluator.program, evaluator.length[0], row, stop, output, row - start)


@entry
def evaluate_each(
    evaluator: Evaluator, forest: Forest, start: int, stop: int, outputs: np.ndarray
) -> None:
    """Write each tree's values for rows `start:stop` to its row of `outputs`.

    All the trees take one tile of rows before the next, so that it comes from memory once.
    """
    for row in range(start, stop, TILE_ROWS):
        for index in range(len(forest.sizes)):
            load_tree(evaluator, tree_at(forest, index))
            run(evaluator, row, min(row + TILE_ROWS, stop), outputs[index, row - start :])
