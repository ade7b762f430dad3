"""The objective that PCGP minimises beside the risk: a tree's nodes, its bends, or a user's own."""

from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, load_tree, new_evaluator, run, to_columns
from gpcore.engine.jit import subroutine
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.references import by_reference
from gpcore.search.language import Language
from gpcore.search.operators import Operator

COMPLEXITIES = ("nodes", "smoothness")
NODES, SMOOTHNESS, GIVEN = range(3)
SEGMENTS = 256
STEP = 0.3  # the standard deviation of half a segment, in units of each feature's
LEVELS = 1000  # rounding to these keeps float32's noise from ranking trees that are all linear


@by_reference
class Gauge(NamedTuple):
    """How complexity is measured. With `GIVEN`, Python works it out."""

    kind: int
    evaluator: Evaluator  # on the segments' starts, then their middles, then their ends
    outputs: np.ndarray


def new_gauge(
    complexity: str | Operator, features: np.ndarray, language: Language, seed: int
) -> Gauge:
    kind = GIVEN if isinstance(complexity, Operator) else COMPLEXITIES.index(complexity)
    points, constants, max_nodes = features[:0], np.empty(0), 0
    if kind == SMOOTHNESS:
        random = np.random.default_rng([seed, 2])
        middles = features[np.resize(random.permutation(len(features)), SEGMENTS)]
        steps = STEP * random.standard_normal(middles.shape)
        points = np.concatenate([middles - steps, middles, middles + steps])
        constants, max_nodes = np.array(language.constants), language.grammar.max_nodes
    columns = to_columns(points, np.float32)
    evaluator = new_evaluator(columns, constants, max_nodes)
    return Gauge(kind, evaluator, aligned_zeros(columns.shape[1:], np.float32))


@subroutine
def bending(gauge: Gauge, tree: np.ndarray) -> float:
    """The output's second differences along the segments, as a share of its first differences.

    It is 0 for a linear tree, and 1 for one that turns back on every segment or is not finite.
    Scaling or shifting the output leaves it as it is, as they do the risk at the best threshold.
    """
    load_tree(gauge.evaluator, tree)
    run(gauge.evaluator, 0, 3 * SEGMENTS, gauge.outputs)
    bends = changes = 0.0
    for segment in range(SEGMENTS):
        middle = np.float64(gauge.outputs[SEGMENTS + segment])
        first, second = (
            middle - gauge.outputs[segment],
            gauge.outputs[2 * SEGMENTS + segment] - middle,
        )
        bends += abs(second - first)
        changes += abs(first) + abs(second)
    if not changes < np.inf:
        return 1.0
    return int(bends / changes * LEVELS + 0.5) / LEVELS if changes else 0.0
