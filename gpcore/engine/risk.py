"""The risk of the evaluator's tree on a vicinity, at its best threshold, in float32.

Samples are scored in stages of doubling length. The early stages are summed into bins, which
settle the threshold; the later ones only count errors at it, which is several times as fast.

Early exit stops after a stage that puts the risk above one of the caller's bars by
`EXIT_STANDARD_ERRORS`. It also stops after the first stage at a tree that puts every sample in the
same bin as one scored before, and takes its risk.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.bins import (
    BINS,
    PILOT_ROWS,
    Edge,
    Scale,
    assign_bins,
    best_edge,
    least_errors,
    place_bins,
    tally,
    weight_above,
)
from gpcore.engine.evaluation import Evaluator, run
from gpcore.engine.jit import kernel
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.pareto import Bars
from gpcore.engine.references import by_reference
from gpcore.engine.thresholds import Sorter, exact_errors, golden_errors, new_sorter
from gpcore.engine.vicinity import Vicinity

THRESHOLD_SEARCHES = ("binned", "exact", "golden")
_BINNED, _EXACT, _GOLDEN = range(3)
EXIT_STANDARD_ERRORS = 2.5
RANKING_SHARE = 1 / 16  # of the samples: enough to rank a tree that can never be returned
# Past this share of the samples, and so many of each row's, more would barely move the threshold.
SETTLING_SHARE, SETTLING_REPLICATES = 1 / 4, 32
CHUNK_ROWS = 2048  # outputs and their bins stay in the first-level cache
WORST_RISK = 1.0  # of a tree with an output that is not finite
ABANDONED = np.inf
MEMORY_SLOTS = 8192

_STAGE = np.dtype([("stop", "i8"), ("weight", "i8"), ("class_1", "i8"), ("inverse_size", "f8")])
_MEMORY = np.dtype([("fingerprint", "u8"), ("risk", "f8"), ("doubt", "f8")])
_MULTIPLIERS = np.random.SeedSequence(0).generate_state(CHUNK_ROWS, np.uint32)


@by_reference
class Meter(NamedTuple):
    """How a vicinity is scored, with one worker's scratch space."""

    weights: np.ndarray
    squares: np.ndarray  # of each row's weight, scaled so that a stage's add up within int64
    n_rows: int
    total_weight: int
    stages: np.ndarray  # for each prefix: its end, weight, class 1's weight, 1 / effective size
    n_binned: int  # the end of the stage that settles the threshold
    search: int
    outputs: np.ndarray
    bins: np.ndarray
    sums: np.ndarray
    pilot: np.ndarray
    wide_outputs: np.ndarray
    # These two are None unless the settings use them, so that their kernels are not compiled.
    sorter: Sorter | None
    tail: int | None  # each row's samples that jump-out may skip
    memory: np.ndarray  # the risks of earlier trees, by their fingerprints


def new_meter(vicinity: Vicinity, threshold_search: str) -> Meter:
    n_rows, head = vicinity.n_rows, vicinity.head * vicinity.n_rows
    stops = [min(2 * n_rows if 2 * n_rows <= CHUNK_ROWS else CHUNK_ROWS // 2, head)]
    while stops[-1] < head:
        stops.append(min(2 * stops[-1], head))
    weights = np.abs(vicinity.weights)
    enough = max(SETTLING_SHARE * head, SETTLING_REPLICATES * n_rows)
    jumps_out = head < len(weights)  # then it settles the threshold itself, on the whole head
    n_binned = head if jumps_out else next((stop for stop in stops if stop >= enough), head)
    last = np.array(stops) - 1
    totals = np.cumsum(weights, dtype=np.int64)
    stages = np.zeros(len(stops), _STAGE)
    stages["stop"], stages["weight"] = stops, totals[last]
    stages["class_1"] = np.cumsum(vicinity.weights.clip(0), dtype=np.int64)[last]
    squares = weights.astype(float) ** 2
    stages["inverse_size"] = np.cumsum(squares)[last] / totals[last] / totals[last]
    stages["inverse_size"] *= 1 - stages["stop"] / len(weights)  # sampled without replacement
    room = vicinity.columns.shape[1:]
    return Meter(
        vicinity.weights,
        (squares[:n_rows] / max(1, squares.max() / 2**52)).astype(np.int64),
        n_rows,
        int(totals[-1]),
        stages,
        n_binned,
        THRESHOLD_SEARCHES.index(threshold_search),
        aligned_zeros(room, np.float32),
        aligned_zeros(room, np.uint32),
        aligned_zeros((BINS + 1,), np.int64),
        np.zeros(PILOT_ROWS, np.float32),
        np.empty(len(weights)),
        None if threshold_search == "binned" else new_sorter(len(weights)),
        (len(weights) - head) // n_rows if jumps_out else None,
        np.zeros(MEMORY_SLOTS, _MEMORY),
    )


@kernel
def risk_of(evaluator: Evaluator, meter: Meter, bars: Bars) -> tuple[float, int]:
    """The risk, and how many samples were read.

    Clearly above `bars.survival` it is `ABANDONED`, and clearly above `bars.front` an estimate.
    """
    n_samples, racing = len(meter.weights), min(bars.survival, bars.front) < np.inf
    if meter.search != _BINNED and not racing:
        return _unbinned_risk(evaluator, meter, meter.sorter), n_samples
    scale, edge = (np.float32(0), np.float32(1)), Edge(0, 1)
    start, errors, risk, variance, doubt = 0, 0, WORST_RISK, 0.0, 0.0
    fingerprint = np.uint64(0)
    for index, stage in enumerate(meter.stages):
        if start < meter.n_binned:
            scale, finite = _bin_samples(evaluator, meter, scale, start, stage.stop)
            if racing or stage.stop == meter.n_binned:
                errors = least_errors(meter.sums, stage.weight)
            if stage.stop == meter.n_binned < n_samples:
                edge = best_edge(meter.sums, stage.weight, errors)
        else:
            more, finite = _count_errors(evaluator, meter, scale, edge, index)
            errors += more
        start, risk = stage.stop, errors / stage.weight
        if not finite:
            return WORST_RISK, start
        if not racing or start == n_samples:
            continue
        if stage.stop == meter.stages[0].stop:
            fingerprint = _fingerprint(meter.bins[:start])
            known = meter.memory[fingerprint % np.uint64(MEMORY_SLOTS)]
            if known.fingerprint == fingerprint and (
                known.doubt == 0 or known.risk - known.doubt > bars.front
            ):
                return known.risk, start
            most = 0.5 + 2 / start  # of the variance, which the hopeless need not have measured
            if risk - EXIT_STANDARD_ERRORS * np.sqrt(most * stage.inverse_size) > bars.survival:
                return ABANDONED, start
            variance = _loss_variance(meter, errors)
        margin = EXIT_STANDARD_ERRORS * np.sqrt(variance * stage.inverse_size)
        if risk - margin > bars.survival:
            return ABANDONED, start
        if risk - margin > bars.front and start >= RANKING_SHARE * n_samples:
            doubt = margin
            break
    if not doubt and start < n_samples:
        risk, start = _risk_with_jump_out(evaluator, meter, meter.tail, scale, edge, errors)
    elif not doubt and meter.search != _BINNED:
        risk = _unbinned_risk(evaluator, meter, meter.sorter)
    if fingerprint:
        known = meter.memory[fingerprint % np.uint64(MEMORY_SLOTS)]
        known.fingerprint, known.risk, known.doubt = fingerprint, risk, doubt
    return risk, start


@kernel
def _bin_samples(
    evaluator: Evaluator, meter: Meter, scale: Scale, start: int, stop: int
) -> tuple[Scale, bool]:
    """Add to the bins, which sample 0 places anew. Gives their scale, and whether all is finite."""
    finite = True
    for first in range(start, stop, CHUNK_ROWS):
        outputs, weights = _evaluate_chunk(evaluator, meter, first, stop)
        if first == 0:
            scale = place_bins(outputs, meter.pilot)
            for index in range(BINS):
                meter.sums[index] = 0
        assign_bins(outputs, scale, meter.bins)
        finite &= tally(meter.bins[: len(outputs)], weights, meter.sums)
    return scale, finite


@kernel
def _count_errors(
    evaluator: Evaluator, meter: Meter, scale: Scale, edge: Edge, stage: int
) -> tuple[int, bool]:
    """The weight of the wrong samples that a stage adds, and whether all its outputs are finite."""
    before, after = meter.stages[stage - 1], meter.stages[stage]
    upward, all_finite = after.class_1 - before.class_1, True  # the errors if class 1 is above
    for first in range(before.stop, after.stop, CHUNK_ROWS):
        outputs, weights = _evaluate_chunk(evaluator, meter, first, after.stop)
        above, finite = weight_above(edge, scale, outputs, weights)
        upward, all_finite = upward - above, all_finite and finite
    return upward if edge.sign > 0 else after.weight - before.weight - upward, all_finite


@kernel
def _evaluate_chunk(
    evaluator: Evaluator, meter: Meter, first: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """Outputs and their weights. Those repeat with each replicate, so the earliest stay cached."""
    outputs = meter.outputs[: min(CHUNK_ROWS, stop - first)]
    run(evaluator, first, first + len(outputs), outputs)
    return outputs, meter.weights[first % meter.n_rows :]


@kernel
def _fingerprint(bins: np.ndarray) -> np.uint64:
    total = np.uint64(1)
    for row in range(len(bins)):
        total += np.uint64(bins[row]) * np.uint64(_MULTIPLIERS[row])
    return total


@kernel
def _loss_variance(meter: Meter, errors: int) -> float:
    """The variance of one sample's loss, judged from the first stage.

    When stages hold whole replicates, every row is in each, and only the scatter within a row's
    vicinity is left to chance. It shows in how often a row's first two samples fall on different
    sides of the threshold, and for a small sigma² is far below the binomial variance.
    """
    first, n_rows = meter.stages[0], meter.n_rows
    floor = 2 / first.stop  # a few samples that all agree do not prove that the rest will
    if first.stop != 2 * n_rows:
        return errors / first.weight * (1 - errors / first.weight) + floor
    edge = best_edge(meter.sums, first.weight, errors).bin
    split = total = 0
    squares, bins, others = meter.squares, meter.bins, meter.bins[n_rows:]
    for row in range(n_rows):
        split += squares[row] * ((bins[row] < edge) != (others[row] < edge))
        total += squares[row]
    return split / total / 2 + floor


@kernel
def _unbinned_risk(evaluator: Evaluator, meter: Meter, sorter: Sorter | None) -> float:
    if sorter is None:
        return np.nan
    outputs, n_finite = meter.wide_outputs, 0
    run(evaluator, 0, len(outputs), meter.outputs)
    for row in range(len(outputs)):
        outputs[row] = meter.outputs[row]
        n_finite += abs(meter.outputs[row]) < np.inf
    if n_finite < len(outputs):
        return WORST_RISK
    if meter.search == _EXACT:
        return exact_errors(outputs, meter.weights, sorter) / meter.total_weight
    return golden_errors(outputs, meter.weights) / meter.total_weight


@kernel
def _risk_with_jump_out(
    evaluator: Evaluator, meter: Meter, tail: int | None, scale: Scale, best: Edge, errors: int
) -> tuple[float, int]:
    """Ni and Rockett's jump-out (section 5): skip a row whose first samples are all correct.

    On those first samples, `best` is the best edge and has `errors`.
    """
    if tail is None:
        return np.nan, 0
    head, n_rows = meter.stages[-1].stop, meter.n_rows
    edge, sign = best
    run(evaluator, 0, head, meter.outputs)
    assign_bins(meter.outputs[:head], scale, meter.bins)
    tail_bins = meter.bins[head:]
    read = head
    for row in range(n_rows):
        weight = meter.weights[row]
        belongs_above = (weight > 0) == (sign > 0)
        wrong = 0
        for sample in range(row, head, n_rows):
            wrong += (meter.bins[sample] >= edge) != belongs_above
        if wrong:
            run(evaluator, head + row * tail, head + (row + 1) * tail, meter.outputs)
            assign_bins(meter.outputs[:tail], scale, tail_bins)
            read += tail
            wrong = highest = 0
            for sample in range(tail):
                wrong += (tail_bins[sample] >= edge) != belongs_above
                highest = max(highest, tail_bins[sample])
            if highest == BINS:
                return WORST_RISK, read
            errors += wrong * abs(weight)
    return errors / meter.total_weight, read
