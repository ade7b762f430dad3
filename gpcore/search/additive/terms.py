"""A term is one of the engine's trees, in int64 so that each constant can be its own code.

Terms read the features in the user's units, so a term's length is its size in the final formula.
"""

from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, load_tree, new_evaluator, run
from gpcore.engine.jit import entry
from gpcore.engine.trees import NAMES, Forest
from gpcore.model.tree import Tree

CONSTANT = 1 << 62  # marks a code whose other bits are a float64's, less the last two
ZERO: Any = np.int64(0)  # for a literal 0, numba would compile the kernel that it goes to again
LONGEST_TERM = 15
OVERHEAD = 3  # a term's weight, the product with it, and the addition to the sum


class Bench(NamedTuple):
    """Where one worker evaluates terms."""

    evaluator: Evaluator
    codes: np.ndarray  # the loaded term, as the evaluator wants it
    values: np.ndarray  # its value on each row


def new_bench(columns: np.ndarray) -> Bench:
    evaluator = new_evaluator(columns, np.zeros(LONGEST_TERM), LONGEST_TERM)
    return Bench(evaluator, np.zeros(LONGEST_TERM, np.int32), np.zeros(columns.shape[1]))


def new_terms(count: int) -> Forest:
    """Each starts as the first feature."""
    return Forest(np.zeros((count, LONGEST_TERM), np.int64), np.ones(count, np.int64))


@entry
def burden(length: int) -> float:
    """The nodes that a term is charged for. One long term is harder to read than two short."""
    return length + OVERHEAD + length * (length - 1) / 20


@entry
def constant_code(value: float) -> int:
    return CONSTANT | (np.float64(value).view(np.int64) >> 2) & (CONSTANT - 1)  # type: ignore[return-value]


@entry
def constant_value(code: int) -> float:
    return np.int64(code << 2).view(np.float64)


@entry
def evaluate_rows(bench: Bench, term: np.ndarray, start: int, stop: int) -> None:
    """Put the values of rows `start:stop` at the head of `bench.values`."""
    evaluator, codes = bench.evaluator, bench.codes
    for node in range(len(term)):
        codes[node] = term[node]
        if term[node] >= CONSTANT:
            codes[node] = len(evaluator.columns) + node
            block, value = evaluator.blocks[node], constant_value(term[node])
            for lane in range(len(block)):
                block[lane] = value
    load_tree(evaluator, codes[: len(term)])
    run(evaluator, start, stop, bench.values)


def decode(term: np.ndarray) -> Tree:
    """The term as a model holds it. Fourteen digits restore a short constant's last two bits."""
    return tuple(
        float(f"{constant_value(code):.14g}")
        if code >= CONSTANT
        else (NAMES[-1 - code] if code < 0 else code)
        for code in term.tolist()
    )
