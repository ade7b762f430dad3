"""Where a VRM run's time goes.

Compiled code is inlined past a profiler's sight. So a run is recorded, and its trees are scored
again on the samples that each one read, with one more step of the scoring each time.
"""

import time
from collections.abc import Callable

import numpy as np

from benchmarks.speed import Table
from benchmarks.speed.searches import LABELS, ROWS
from gpcore.engine.bins import BINS, Edge, assign_bins, place_bins, tally, weight_above
from gpcore.engine.evaluation import Evaluator, load_tree, new_evaluator, run
from gpcore.engine.jit import kernel
from gpcore.engine.risk import CHUNK_ROWS, Meter, new_meter
from gpcore.engine.trees import Forest, new_forest, put, tree_at
from gpcore.engine.vicinity import draw_vicinity
from gpcore.search import pcgp

SEEDS = 3
STRIDE = 50  # trees; the parts take turns this often, so that a slow spell falls on all of them


@kernel
def _record(
    state: pcgp.State,
    evaluator: Evaluator,
    meter: Meter,
    trees: Forest,
    reads: np.ndarray,
    first: int,
) -> None:
    """One child a step, so that each one's samples are counted apart."""
    for index in range(STRIDE):
        done = first + index
        reads[index] = pcgp.advance(state, evaluator, meter, done, done + 1, done + 1)[1]
        put(trees, index, tree_at(state.trees, min(done, state.population_size)))


@kernel
def _replay(
    evaluator: Evaluator, meter: Meter, trees: Forest, reads: np.ndarray, steps: int
) -> int:
    """Gives a sum of what was counted, so that the compiler cannot drop the counting."""
    scale, total = (np.float32(0), np.float32(1)), 0
    for index, read in enumerate(reads):
        load_tree(evaluator, tree_at(trees, index))
        for start in range(0, read, CHUNK_ROWS):
            outputs = meter.outputs[: min(CHUNK_ROWS, read - start)]
            weights = meter.weights[start % meter.n_rows :]
            run(evaluator, start, start + len(outputs), outputs)
            if steps > 1 and start < meter.n_binned:
                scale = scale if start else place_bins(outputs, meter.pilot)
                assign_bins(outputs, scale, meter.bins)
                total += tally(meter.bins[: len(outputs)], weights, meter.sums)
            elif steps > 2:
                total += sum(weight_above(Edge(BINS // 2, 1), scale, outputs, weights))
    return total


def _seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def profile(early_exit: bool, seed: int) -> dict[str, float]:
    """The seconds that each part of one run takes."""
    settings = pcgp.SteadyStateSettings(sigma2=0.1, early_exit=early_exit)
    drawing = ROWS, LABELS, np.ones(len(ROWS)), settings.sigma2, settings.samples_per_row, 0, seed
    vicinity, draw = draw_vicinity(*drawing), _seconds(draw_vicinity, *drawing)
    language = pcgp.language_of(settings, ROWS.shape[1])
    state = pcgp.new_state(settings, language, ROWS, seed)
    work = (
        new_evaluator(vicinity.columns, pcgp.CONSTANTS, settings.max_nodes),
        new_meter(vicinity, "binned"),
        new_forest(STRIDE, settings.max_nodes),
        np.zeros(STRIDE, np.int64),
    )
    turns = [
        [_seconds(_record, state, *work, first), *(_seconds(_replay, *work, n) for n in (1, 2, 3))]
        for first in range(0, settings.max_evaluations, STRIDE)
    ]
    search, evaluated, binned, counted = np.sum(turns, axis=0)
    front = pcgp._undominated(state, settings.population_size)
    rescore = _seconds(pcgp._rescored, front, vicinity, language)
    return {
        "Drawing the samples": draw,
        "Evaluating trees": evaluated,
        "Binning the early samples": binned - evaluated,
        "Counting errors in the later ones": counted - binned,
        "Breeding, ranking, choosing edges and exits": search - counted,
        "Rescoring the front in float64": rescore,
    }


def table() -> Table:
    parts = profile(True, 0)  # this one compiles
    columns = []
    for early_exit in (False, True):
        means = np.mean([list(profile(early_exit, s).values()) for s in range(SEEDS)], axis=0)
        columns.append([f"{own * 1000:.0f} ms, {own / means.sum():.0%}" for own in means])
    lines = map(list, zip(parts, *columns, strict=True))
    return [["Part", "Every row", "With early exit"], *lines]
