"""Where a VRM run's time goes.

Compiled code is inlined past a profiler's sight. So a run is recorded, and its trees are scored
again on the samples that each one read, with one more step of the scoring each time.
"""

import time
from collections.abc import Callable

import numpy as np

from benchmarks.speed import Table
from benchmarks.speed.searches import LABELS, ROWS
from gpcore.engine.bins import assign_bins, place_bins, tally
from gpcore.engine.evaluation import Evaluator, load_tree, new_evaluator, run
from gpcore.engine.jit import kernel
from gpcore.engine.risk import CHUNK_ROWS, Scorer, new_scorer
from gpcore.engine.trees import Forest, new_forest, put, tree_at
from gpcore.engine.vicinity import draw_vicinity
from gpcore.search import pcgp

ROUNDS = 5


@kernel
def _record(
    state: pcgp.State, evaluator: Evaluator, scorer: Scorer, trees: Forest, reads: np.ndarray
) -> None:
    """One child a step, so that each one's samples are counted apart."""
    for done in range(len(reads)):
        reads[done] = pcgp.advance(state, evaluator, scorer, done, done + 1, done + 1)[1]
        put(trees, done, tree_at(state.trees, min(done, state.population_size)))


@kernel
def _replay(
    evaluator: Evaluator, scorer: Scorer, trees: Forest, reads: np.ndarray, steps: int
) -> None:
    scale = (np.float32(0), np.float32(1))
    for index, read in enumerate(reads):
        load_tree(evaluator, tree_at(trees, index))
        for start in range(0, read, CHUNK_ROWS):
            outputs = scorer.outputs[: min(CHUNK_ROWS, read - start)]
            run(evaluator, start, start + len(outputs), outputs)
            if steps > 1:
                scale = scale if start else place_bins(outputs, scorer.pilot)
                assign_bins(outputs, scale, scorer.bins)
            if steps > 2:
                tally(scorer.bins[: len(outputs)], scorer.weights[start:], scorer.sums)


def _seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def profile(early_exit: bool) -> dict[str, float]:
    """The seconds that each part takes, from the best of a few rounds of one run."""
    settings = pcgp.Settings(sigma2=0.1, early_exit=early_exit)
    drawing = ROWS, LABELS, np.ones(len(ROWS)), settings.sigma2, settings.samples_per_row, 0, 0
    vicinity = draw_vicinity(*drawing)
    evaluator = new_evaluator(vicinity.columns, pcgp.CONSTANTS, settings.max_nodes)
    trees = new_forest(settings.max_evaluations, settings.max_nodes)
    reads = np.zeros(settings.max_evaluations, np.int64)
    rounds = []
    for _ in range(ROUNDS):
        state, scorer = pcgp.new_state(settings, ROWS.shape[1], 0), new_scorer(vicinity, "binned")
        rounds.append(
            [
                _seconds(draw_vicinity, *drawing),
                _seconds(_record, state, evaluator, scorer, trees, reads),
                *(_seconds(_replay, evaluator, scorer, trees, reads, steps) for steps in (1, 2, 3)),
                _seconds(pcgp._exact_front, state, settings.population_size, vicinity),
            ]
        )
    draw, search, evaluated, binned, summed, rescore = np.min(rounds, axis=0)
    return {
        "Drawing the samples": draw,
        "Evaluating trees": evaluated,
        "Finding each output's bin": binned - evaluated,
        "Adding to the bins": summed - binned,
        "Breeding, ranking, choosing edges and exits": search - summed,
        "Rescoring the front in float64": rescore,
    }


def table() -> Table:
    columns = [
        {part: f"{s * 1000:.0f} ms, {s / sum(own.values()):.0%}" for part, s in own.items()}
        for own in (profile(early_exit=False), profile(early_exit=True))
    ]
    lines = [[part, *(column[part] for column in columns)] for part in columns[0]]
    return [["Part", "Every row", "With early exit"], *lines]
