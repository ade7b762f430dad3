"""A few hundred weighted rows that stand for all, so that a term is cheap to try.

A row's chance follows its residual and its curvature, and its slopes are divided by that chance, so
sums over the sketch are unbiased. Rows that a sum already gets right, and surely, are hardly drawn.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.engine.jit import entry, kernel
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.pool import Loader, evaluate_rows, new_loader
from gpcore.engine.reductions import LANES, total_size
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below

CERTAIN = 2**24  # a chance of one, since whole numbers add up faster


@by_reference
class Sketch(NamedTuple):
    """A feature's values on its rows are gathered when a term first reads them."""

    source: np.ndarray  # (features, all rows)
    loader: Loader
    is_gathered: np.ndarray
    size: np.ndarray  # as its one element: a whole number of blocks, filled up with zero slopes
    rows: np.ndarray
    residual: np.ndarray
    curvature: np.ndarray
    chances: np.ndarray  # scratch, for all rows


def new_sketch(source: np.ndarray, most_rows: int, max_nodes: int) -> Sketch:
    columns = new_columns(len(source), most_rows + 1, np.float64)
    room, loader = columns.shape[1], new_loader(columns, max_nodes)
    state = np.zeros(len(source), bool), np.zeros(1, np.int64), np.zeros(room, np.uint32)
    residual, curvature = aligned_zeros((2, room), np.float64)
    return Sketch(source, loader, *state, residual, curvature, np.zeros(source.shape[1], np.int32))


def all_rows(like: Sketch, loader: Loader, residual: np.ndarray, curvature: np.ndarray) -> Sketch:
    """The exact counterpart of a sketch. `loader` reads its source."""
    return like._replace(
        loader=loader,
        is_gathered=np.ones(len(like.source), bool),
        size=np.array([len(residual)]),
        residual=residual,
        curvature=curvature,
    )


@entry
def draw(
    sketch: Sketch, stream: np.ndarray, residual: np.ndarray, curvature: np.ndarray, count: int
) -> None:
    """Take up to `count` rows by systematic sampling; fewer if some are more than certain."""
    chances, rows = sketch.chances, sketch.rows
    by_residual = CERTAIN * count / 2 / (total_size(residual) + 1e-290)
    by_curvature = CERTAIN * count / 2 / (total_size(curvature) + 1e-290)
    for i in range(len(chances)):
        chance = by_residual * abs(residual[i]) + by_curvature * curvature[i]
        chances[i] = np.int32(chance if chance < CERTAIN else CERTAIN if chance > 0 else 0.0)
    reached = below(stream, CERTAIN)
    for i in range(len(chances)):
        rows[np.uint64(reached) // np.uint64(CERTAIN)] = i
        reached += chances[i]
    size = reached // CERTAIN
    end = (size // LANES + 1) * LANES
    for at in range(size):
        row = rows[at]
        sketch.residual[at] = residual[row] * (CERTAIN / chances[row])
        sketch.curvature[at] = curvature[row] * (CERTAIN / chances[row])
    for at in range(size, len(rows)):
        rows[at], sketch.residual[at], sketch.curvature[at] = rows[at - size], 0.0, 0.0
    sketch.size[0] = end
    for feature in range(len(sketch.is_gathered)):
        sketch.is_gathered[feature] = False


@kernel
def evaluate(sketch: Sketch, term: np.ndarray, pool: np.ndarray, values: np.ndarray) -> None:
    """Fill `values`, which is as long as the sketch."""
    for code in term:
        if 0 <= code < len(sketch.is_gathered) and not sketch.is_gathered[code]:
            sketch.is_gathered[code] = True
            source, into = sketch.source[code], sketch.loader.evaluator.columns[code]
            for at in range(len(values)):
                into[at] = source[sketch.rows[at]]
    evaluate_rows(sketch.loader, term, pool, 0, values)
