"""The risk of the evaluator's tree on a vicinity, at its best threshold, in float32.

Samples are scored in stages of doubling length. Early exit gives up on a tree after a stage that
puts its risk above the caller's bar by `EXIT_STANDARD_ERRORS`. It also stops after the first
stage at a tree that puts every sample in the same bin as one scored before, and takes its risk.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.bins import (
    BINS,
    PILOT_ROWS,
    Scale,
    assign_bins,
    best_edge,
    least_errors,
    place_bins,
    tally,
)
from gpcore.engine.evaluation import Evaluator, run
from gpcore.engine.jit import kernel
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.thresholds import Sorter, exact_cut, golden_errors, new_sorter
from gpcore.engine.vicinity import Vicinity

THRESHOLD_SEARCHES = ("binned", "exact", "golden")
_BINNED, _EXACT, _GOLDEN = range(3)
EXIT_STANDARD_ERRORS = 2.5
CHUNK_ROWS = 2048  # outputs and their bins stay in the first-level cache
WORST_RISK = 1.0  # of a tree with an output that is not finite
ABANDONED = np.inf
MEMORY_SLOTS = 8192

_STAGE = np.dtype([("stop", "i8"), ("weight", "i8"), ("inverse_size", "f8")])
_MEMORY = np.dtype([("fingerprint", "u8"), ("risk", "f8")])
_MULTIPLIERS = np.random.SeedSequence(0).generate_state(CHUNK_ROWS, np.uint32)


class Scorer(NamedTuple):
    """How a vicinity is scored, with one worker's scratch space."""

    weights: np.ndarray
    n_rows: int
    total_weight: int
    stages: np.ndarray  # for each prefix: its end, its weight, and 1 / its effective size
    search: int
    outputs: np.ndarray
    bins: np.ndarray
    sums: np.ndarray
    pilot: np.ndarray
    wide_outputs: np.ndarray
    sorter: Sorter
    memory: np.ndarray  # the risks of trees scored in full, by their fingerprints


def new_scorer(vicinity: Vicinity, threshold_search: str) -> Scorer:
    n_rows, head = vicinity.n_rows, vicinity.head * vicinity.n_rows
    stops = [min(2 * n_rows if 2 * n_rows <= CHUNK_ROWS else CHUNK_ROWS // 2, head)]
    while stops[-1] < head:
        stops.append(min(2 * stops[-1], head))
    weights = np.abs(vicinity.weights)
    last = np.array(stops) - 1
    totals = np.cumsum(weights, dtype=np.int64)
    stages = np.zeros(len(stops), _STAGE)
    stages["stop"], stages["weight"] = stops, totals[last]
    stages["inverse_size"] = (
        np.cumsum(weights.astype(float) ** 2)[last] / totals[last] / totals[last]
    )
    stages["inverse_size"] *= 1 - stages["stop"] / len(weights)  # sampled without replacement
    room = vicinity.columns.shape[1:]
    return Scorer(
        vicinity.weights,
        n_rows,
        int(totals[-1]),
        stages,
        THRESHOLD_SEARCHES.index(threshold_search),
        aligned_zeros(room, np.float32),
        aligned_zeros(room, np.uint32),
        np.zeros(BINS + 1, np.int64),
        np.zeros(PILOT_ROWS, np.float32),
        np.empty(len(weights)),
        new_sorter(len(weights)),
        np.zeros(MEMORY_SLOTS, _MEMORY),
    )


@kernel
def risk_of(evaluator: Evaluator, scorer: Scorer, bar: float) -> tuple[float, int]:
    """The risk, or `ABANDONED` once it is clearly above `bar`; and how many samples were read."""
    outputs, bins, sums = scorer.outputs, scorer.bins, scorer.sums
    for index in range(BINS):
        sums[index] = 0
    scale = (np.float32(0), np.float32(1))
    start, risk, variance = 0, WORST_RISK, -1.0
    fingerprint = np.uint64(0)
    for stage in scorer.stages:
        while start < stage.stop:
            count = min(CHUNK_ROWS, stage.stop - start)
            run(evaluator, start, start + count, outputs)
            if start == 0:
                scale = place_bins(outputs[:count], scorer.pilot)
            assign_bins(outputs[:count], scale, bins)
            finite = tally(bins[:count], scorer.weights[start:], sums)
            start += count
            if not finite:
                return WORST_RISK, start
        if stage.stop == scorer.stages[-1].stop or bar < ABANDONED:
            risk = least_errors(sums, stage.weight) / stage.weight
        if bar < ABANDONED and start < len(scorer.weights):
            if variance < 0:
                fingerprint = _fingerprint(bins[:start])
                known = scorer.memory[fingerprint % np.uint64(MEMORY_SLOTS)]
                if known.fingerprint == fingerprint:
                    return known.risk, start
                variance = _loss_variance(scorer, risk)
            if risk - EXIT_STANDARD_ERRORS * np.sqrt(variance * stage.inverse_size) > bar:
                return ABANDONED, start
    if start < len(scorer.weights):
        risk, start = _risk_with_jump_out(evaluator, scorer, scale)
    elif scorer.search != _BINNED:
        risk = _unbinned_errors(evaluator, scorer) / scorer.total_weight
    if fingerprint:
        known = scorer.memory[fingerprint % np.uint64(MEMORY_SLOTS)]
        known.fingerprint, known.risk = fingerprint, risk
    return risk, start


@kernel
def _fingerprint(bins: np.ndarray) -> np.uint64:
    total = np.uint64(1)
    for row in range(len(bins)):
        total += np.uint64(bins[row]) * np.uint64(_MULTIPLIERS[row])
    return total


@kernel
def _loss_variance(scorer: Scorer, risk: float) -> float:
    """The variance of one sample's loss, judged from the first stage.

    When stages hold whole replicates, every row is in each, and only the scatter within a row's
    vicinity is left to chance. It shows in how often a row's first two samples fall on different
    sides of the threshold, and for a small sigma² is far below the binomial variance.
    """
    first, n_rows = scorer.stages[0], scorer.n_rows
    floor = 2 / first.stop  # a few samples that all agree do not prove that the rest will
    if first.stop != 2 * n_rows:
        return risk * (1 - risk) + floor
    edge = best_edge(scorer.sums, first.weight).bin
    split = total = 0.0
    for row in range(n_rows):
        square = float(scorer.weights[row]) * scorer.weights[row]
        split += square * ((scorer.bins[row] < edge) != (scorer.bins[row + n_rows] < edge))
        total += square
    return split / total / 2 + floor


@kernel
def _unbinned_errors(evaluator: Evaluator, scorer: Scorer) -> int:
    outputs = scorer.wide_outputs
    run(evaluator, 0, len(outputs), scorer.outputs)
    for row in range(len(outputs)):
        outputs[row] = scorer.outputs[row]
    if scorer.search == _EXACT:
        return exact_cut(outputs, scorer.weights, scorer.sorter).errors
    return golden_errors(outputs, scorer.weights)


@kernel
def _risk_with_jump_out(evaluator: Evaluator, scorer: Scorer, scale: Scale) -> tuple[float, int]:
    """Ni and Rockett's jump-out (section 5): skip a row whose first samples are all correct.

    The threshold is the best one on those first samples.
    """
    head, n_rows = scorer.stages[-1].stop, scorer.n_rows
    tail = (len(scorer.weights) - head) // n_rows
    errors, edge, sign = best_edge(scorer.sums, scorer.stages[-1].weight)
    run(evaluator, 0, head, scorer.outputs)
    assign_bins(scorer.outputs[:head], scale, scorer.bins)
    tail_bins = scorer.bins[head:]
    read = head
    for row in range(n_rows):
        weight = scorer.weights[row]
        belongs_above = (weight > 0) == (sign > 0)
        wrong = 0
        for sample in range(row, head, n_rows):
            wrong += (scorer.bins[sample] >= edge) != belongs_above
        if wrong:
            run(evaluator, head + row * tail, head + (row + 1) * tail, scorer.outputs)
            assign_bins(scorer.outputs[:tail], scale, tail_bins)
            read += tail
            wrong = highest = 0
            for sample in range(tail):
                wrong += (tail_bins[sample] >= edge) != belongs_above
                highest = max(highest, tail_bins[sample])
            if highest == BINS:
                return WORST_RISK, read
            errors += wrong * abs(weight)
    return errors / scorer.total_weight, read
