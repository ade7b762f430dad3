"""Tally a population on a large table in parts, which threads take in turn.

A part's rows are zero in the same columns, as counts, flags and the codes of common categories
often are. A product with such a column makes its whole other branch needless, so each part gets
shorter trees. No value in float64 is infinite, so at most the sign of a zero changes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from gpcore.engine.evaluation import BLOCK_ROWS, Evaluator, new_columns, to_columns
from gpcore.engine.jit import entry, kernel
from gpcore.engine.lanes import INT64
from gpcore.engine.references import by_reference
from gpcore.engine.sharing import SharedGraph, load_forest, tally_forest
from gpcore.engine.trees import CODES, Forest, arity, tree_at

LEAST_ROWS = 4000  # on fewer, making a part's program takes much of its time
PARTS_A_THREAD = 2  # at least, so that threads end together
_ADD, _SUB, _MUL, _DIV, _SIN, _SQRT = (
    CODES[n] for n in ("add", "sub", "mul", "div", "sin", "sqrt")
)


@by_reference
class Parts(NamedTuple):
    """The largest part comes first. Each starts and ends on a strip, or at the table's end."""

    columns: np.ndarray  # the rows, reordered
    weights: np.ndarray  # int64, a column in the same order
    bounds: np.ndarray  # each part's start and stop
    is_zero: np.ndarray  # (parts, features)
    taken: np.ndarray  # the parts that threads have taken, as its one element


def new_parts(features: np.ndarray, weights: np.ndarray, threads: int) -> Parts:
    groups = _zero_groups(features)
    order = np.concatenate(groups)
    most = len(order) if threads == 1 else len(order) // (PARTS_A_THREAD * threads)
    bounds, start = [], 0
    for group in groups:
        stop, pieces = start + len(group), math.ceil(len(group) / max(most, LEAST_ROWS))
        step = math.ceil(len(group) / pieces / BLOCK_ROWS) * BLOCK_ROWS
        bounds += [(row, min(row + step, stop)) for row in range(start, stop, step)]
        start = stop
    bounds.sort(key=lambda pair: pair[0] - pair[1])
    columns = new_columns(features.shape[1], len(order), np.float64)
    for column, values in zip(columns, features.T, strict=True):
        column[: len(order)] = values[order]
    is_zero = np.array([~columns[:, start:stop].any(axis=1) for start, stop in bounds])
    column = to_columns(weights[order, None], np.int64)[0]
    return Parts(columns, column, np.array(bounds), is_zero, np.zeros(1, np.int64))


def _zero_groups(features: np.ndarray) -> list[np.ndarray]:
    """Groups of rows with many columns that are all zero. All but the last are whole strips.

    A group takes on the columns from the most often zero, while each leaves it half of its rows.
    """
    rest, is_zero, groups = np.arange(len(features)), features.T == 0, []
    while len(rest) >= 2 * LEAST_ROWS:
        inside = np.ones(len(rest), bool)
        for column in np.argsort(-np.count_nonzero(is_zero, axis=1), kind="stable"):
            narrower = inside & is_zero[column]
            if np.count_nonzero(narrower) >= max(LEAST_ROWS, np.count_nonzero(inside) / 2):
                inside = narrower
        if np.count_nonzero(~inside) < LEAST_ROWS:
            break
        inside[np.flatnonzero(inside)[: np.count_nonzero(inside) % BLOCK_ROWS]] = False
        groups.append(rest[inside])
        rest, is_zero = rest[~inside], is_zero.compress(~inside, axis=1)
    return [*groups, rest]


@intrinsic
def _atomic_increment(typing_context: Any, counter: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        first = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", first, INT64(1), "monotonic")

    return types.int64(counter), emit


_take: Any = _atomic_increment  # gives the count before; callers leave out the typing context


@entry
def tally_parts(
    evaluator: Evaluator,
    graph: SharedGraph,
    parts: Parts,
    trees: Forest,
    scratch: Forest,
    totals: np.ndarray,
) -> None:
    """Take parts until none is left, and add each tree's tally on them to its total."""
    part = _take(parts.taken)
    while part < len(parts.bounds):
        drop_zeros(trees, parts.is_zero[part], scratch, evaluator.stack)
        load_forest(evaluator, graph, scratch, parts.weights)
        tally_forest(evaluator, graph, parts.bounds[part, 0], parts.bounds[part, 1], totals)
        part = _take(parts.taken)


@kernel
def drop_zeros(trees: Forest, is_zero: np.ndarray, shorter: Forest, starts: np.ndarray) -> None:
    """Fill `shorter` with trees that have the same values, given which columns are zero.

    `starts` is scratch space, for where each waiting operand begins.
    """
    zero = 2**31  # one such column stands for them all; no code is this large
    for column in range(len(is_zero)):
        if is_zero[column]:
            zero = column
    for index in range(len(trees.sizes)):
        codes, top, end = shorter.codes[index], 0, 0
        for code in tree_at(trees, index):
            codes[end] = code
            if code >= 0:
                if code < len(is_zero) and is_zero[code]:
                    codes[end] = zero
                starts[top] = end
                top, end = top + 1, end + 1
                continue
            first, second = starts[top - arity(code)], starts[top - 1]
            top -= arity(code) - 1
            is_first_zero = second == first + 1 and codes[first] == zero
            is_last_zero = codes[end - 1] == zero
            if code == _MUL and (is_first_zero or is_last_zero):
                codes[first], end = zero, first + 1
            elif code == _DIV and is_last_zero:
                codes[first], codes[first + 1], codes[first + 2], end = zero, zero, code, first + 3
            elif is_last_zero and (code == _ADD) | (code == _SUB):
                end = second
            elif code == _ADD and is_first_zero:
                end -= 1
                for node in range(first, end):
                    codes[node] = codes[node + 1]
            elif not (is_last_zero and (code == _SIN) | (code == _SQRT)):
                end += 1
        shorter.sizes[index] = end
