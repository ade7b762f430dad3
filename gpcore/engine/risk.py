"""The risk of a tree on a vicinity, at its best threshold, in float32.

Samples are scored in stages of doubling length. The early stages are summed into bins, which
settle the threshold; the later ones only count errors at it, which is several times as fast.

Early exit stops after a stage at which the tree would be discarded, or dominated, even with a risk
that is lower by a margin for chance. A tree that was scored before takes its earlier risk, and so
does one that puts the first stage's samples in the same bins as an earlier tree.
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
    is_above,
    least_errors,
    place_bins,
    tally,
    weight_above,
)
from gpcore.engine.evaluation import Evaluator, fetch_ahead, load_tree, run
from gpcore.engine.jit import kernel, subroutine
from gpcore.engine.machine import LONGEST_STRIP_BYTES, aligned_zeros
from gpcore.engine.pareto import DISCARDED, DOMINATED, Contest, fate
from gpcore.engine.references import by_reference
from gpcore.engine.streams import scramble
from gpcore.engine.thresholds import Sorter, exact_cut, golden_errors, new_sorter
from gpcore.engine.vicinity import Vicinity

THRESHOLD_SEARCHES = ("binned", "exact", "golden")
_BINNED, _EXACT, _GOLDEN = range(3)
EXIT_STANDARD_ERRORS = 1.5
RANKING_SHARE = 1 / 64  # of the samples: enough to rank a tree that can never be returned
# Past this share of the samples, and so many of each row's, more would barely move the threshold.
SETTLING_SHARE, SETTLING_REPLICATES = 1 / 8, 32
BIAS_RATE = 0.1  # the weight of the latest tree in a stage's bias
CHUNK_ROWS = 2048  # outputs and their bins stay in the first-level cache
CACHED_ROWS = 4096  # so many first samples are read often enough to stay in the second-level cache
PAIRED_ROWS = CHUNK_ROWS // 2  # the most whose first two samples are compared
WORST_RISK = 1.0  # of a tree with an output that is not finite
MEMORY_SLOTS = 8192

_STRIP_ROWS = LONGEST_STRIP_BYTES // 4
_STAGE = np.dtype(
    [
        ("stop", "i8"),
        ("weight", "i8"),  # of all the samples up to there
        ("class_1", "i8"),  # the part of that weight
        ("margin", "f8"),  # for each unit of standard deviation in a sample's loss
        ("risk", "f8"),  # of the latest tree
        ("bias", "f8"),  # by how much it has lately overstated the risk on all samples
    ]
)
_MEMORY = np.dtype([("fingerprint", "u8"), ("risk", "f8"), ("margin", "f8"), ("read", "i8")])
_MULTIPLIERS = np.random.SeedSequence(0).generate_state(CHUNK_ROWS, np.uint32)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Score(NamedTuple):
    risk: float
    margin: float  # how much lower the true risk might be; 0 unless the risk is an estimate
    read: int  # the samples that it rests on


@by_reference
class Meter(NamedTuple):
    """How a vicinity is scored, with one worker's scratch space."""

    weights: np.ndarray
    squares: np.ndarray  # of each row's weight, scaled so that a stage's add up within int64
    n_rows: int
    total_weight: int
    skew: float  # the variance of a sample's loss is at most the risk times this
    stages: np.ndarray
    n_whole: int  # the end of the first stage that has every row; 0 if rows have no second sample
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
    stops = [min(2 * n_rows if n_rows <= PAIRED_ROWS else PAIRED_ROWS, head)]
    while stops[-1] < head:
        stops.append(min(2 * stops[-1], head if stops[-1] >= n_rows else n_rows))
    n_whole = next(stop for stop in stops if stop >= n_rows) if vicinity.head > 1 else 0
    weights = np.abs(vicinity.weights)
    enough = max(SETTLING_SHARE * head, SETTLING_REPLICATES * n_rows)
    jumps_out = head < len(weights)  # then it settles the threshold itself, on the whole head
    n_binned = head if jumps_out else next((stop for stop in stops if stop >= enough), head)
    starts, stages = [0, *stops[:-1]], np.zeros(len(stops), _STAGE)
    totals = np.add.reduceat(weights[:head], starts, dtype=np.int64).cumsum()
    balances = np.add.reduceat(vicinity.weights[:head], starts, dtype=np.int64).cumsum()
    stages["stop"], stages["weight"], stages["class_1"] = stops, totals, (totals + balances) // 2
    squares, total = weights.astype(float) ** 2, int(weights.sum(dtype=np.int64))
    # A difference within the standard error of all the samples would not outlast drawing them anew.
    errors = np.sqrt(np.cumsum(squares)[stages["stop"] - 1]) / totals
    stages["margin"] = EXIT_STANDARD_ERRORS * errors * (1 - np.sqrt(stages["stop"] / len(weights)))
    room = (max(vicinity.columns.shape[1], 2 * CHUNK_ROWS),)
    return Meter(
        vicinity.weights,
        (squares[: min(n_rows, PAIRED_ROWS)] / max(1, squares.max() / 2**52)).astype(np.int64),
        n_rows,
        total,
        float(weights.max() / squares.sum() * total),
        stages,
        n_whole,
        n_binned,
        THRESHOLD_SEARCHES.index(threshold_search),
        aligned_zeros(room, np.float32),
        aligned_zeros(room, np.uint32),
        aligned_zeros((BINS,), np.int64),
        np.zeros(PILOT_ROWS, np.float32),
        np.empty(len(weights)),
        None if threshold_search == "binned" else new_sorter(len(weights)),
        (len(weights) - head) // n_rows if jumps_out else None,
        np.zeros(MEMORY_SLOTS, _MEMORY),
    )


@kernel
def risk_of(
    evaluator: Evaluator, meter: Meter, tree: np.ndarray, contest: Contest
) -> tuple[float, int]:
    """The risk, which may be an estimate if it misses the front, and how many samples were read."""
    fingerprint = np.uint64(len(tree))
    for code in tree:
        fingerprint = fingerprint * _MULTIPLIER + np.uint64(code)
    fingerprint = scramble(fingerprint)
    score = _recalled(meter, contest, fingerprint)
    if score.read:
        return score.risk, 0
    load_tree(evaluator, tree)
    read = len(meter.weights)
    twin = np.uint64(0)
    if meter.search == _BINNED or (contest.n_members > 0 and len(meter.stages) > 1):
        score, read, twin = _race(evaluator, meter, contest)
    if meter.search != _BINNED and read == len(meter.weights):
        score = Score(_unbinned_risk(evaluator, meter, meter.sorter), 0.0, read)
    for key in fingerprint, twin:
        known = meter.memory[key % np.uint64(MEMORY_SLOTS)]
        known.fingerprint = key
        known.risk, known.margin, known.read = score
    return score.risk, read


@kernel
def _recalled(meter: Meter, contest: Contest, fingerprint: np.uint64) -> Score:
    """An earlier score that is good enough for this contest, or one that has read nothing."""
    known = meter.memory[fingerprint % np.uint64(MEMORY_SLOTS)]
    score = Score(known.risk, known.margin, known.read)
    is_known = contest.n_members > 0 and known.fingerprint == fingerprint
    if is_known and (score.margin == 0 or _is_decided(meter, contest, score)):
        return score
    return Score(WORST_RISK, 0.0, 0)


@kernel
def _is_decided(meter: Meter, contest: Contest, score: Score) -> bool:
    at_best = fate(contest, score.risk - score.margin)
    can_rank = score.read >= RANKING_SHARE * len(meter.weights)
    return at_best == DISCARDED or (at_best == DOMINATED and can_rank)


@subroutine
def _race(evaluator: Evaluator, meter: Meter, contest: Contest) -> tuple[Score, int, np.uint64]:
    """The loaded tree's score in bins, the samples read, and the first stage's fingerprint or 0.

    All trees meet the same first samples. If those are hard ones, every child would look worse
    than its parents and the search would stall, so a stage's risk is lowered by its bias.
    """
    scale, edge = (np.float32(0), np.float32(1)), Edge(np.float32(0), np.float32(0), 1)
    start, errors, deviation, fingerprint = 0, 0, 0.0, np.uint64(0)
    for index, stage in enumerate(meter.stages):
        if start >= CACHED_ROWS and meter.stages[-1].stop == len(meter.weights):  # no jump-out
            fetch_ahead(evaluator)
        scale, above, finite = _read(evaluator, meter, scale, edge, start, stage.stop)
        if not finite:
            return Score(WORST_RISK, 0.0, stage.stop), stage.stop, fingerprint
        if start < meter.n_binned:
            errors = least_errors(meter.sums, stage.weight)
        else:
            before = meter.stages[index - 1]
            upward = stage.class_1 - before.class_1 - above  # the errors if class 1 is above
            errors += upward if edge.sign > 0 else stage.weight - before.weight - upward
        start, stage.risk = stage.stop, errors / stage.weight
        if start == len(meter.weights):
            break
        if contest.n_members > 0:
            risk = stage.risk - max(stage.bias, 0.0)
            if index == 0:
                # The hopeless need not have their variance measured.
                most = np.sqrt(min(stage.risk * meter.skew, 0.5) + 2 / start) * stage.margin
                if fate(contest, risk - most) == DISCARDED:
                    return Score(risk, most, start), start, fingerprint
                fingerprint = _fingerprint(meter.bins[:start])
                twin = _recalled(meter, contest, fingerprint)
                if twin.read:
                    return twin, start, fingerprint
                deviation = np.sqrt(stage.risk * (1 - stage.risk) + 2 / start)
            if start == meter.n_whole:
                deviation = _deviation_within_rows(evaluator, meter, best_edge(meter.sums, scale))
            score = Score(risk, deviation * stage.margin, start)
            if _is_decided(meter, contest, score):
                return score, start, fingerprint
        if start == meter.n_binned:
            edge = best_edge(meter.sums, scale)
    risk = errors / meter.total_weight
    if start < len(meter.weights):
        risk, start = _risk_with_jump_out(evaluator, meter, meter.tail, edge, errors)
    for stage in meter.stages:
        stage.bias += BIAS_RATE * (stage.risk - risk - stage.bias)
    return Score(risk, 0.0, start), start, fingerprint


@subroutine
def _read(
    evaluator: Evaluator, meter: Meter, scale: Scale, edge: Edge, start: int, stop: int
) -> tuple[Scale, int, bool]:
    """Add a stage's samples to the bins or, once `edge` is settled, sum the weights above it.

    Gives the bins' scale, that sum, and whether all is finite. Only whole, aligned strips are
    evaluated, so the first outputs are those that the stage before had left over.
    """
    is_binned, above, finite = start < meter.n_binned, 0, True
    ready = start + -start % _STRIP_ROWS
    while start < stop and finite:
        at = start % CHUNK_ROWS
        outputs, bins = meter.outputs[at:], meter.bins[at:]
        if start == ready:
            ready = min(stop + -stop % _STRIP_ROWS, start - at + CHUNK_ROWS, len(meter.weights))
            run(evaluator, start, ready, outputs)
            if start == 0:
                scale = place_bins(outputs[:stop], meter.pilot)
                for slot in range(BINS):
                    meter.sums[slot] = 0
            if is_binned:
                assign_bins(outputs[: ready - start], scale, bins)
        # Weights repeat with each replicate, so the earliest serve for all and stay cached.
        count, weights = min(stop, ready) - start, meter.weights[start % meter.n_rows :]
        if is_binned:
            finite = tally(bins[:count], weights, meter.sums)
        else:
            more, finite = weight_above(edge, outputs[:count], weights)
            above += more
        start += count
    return scale, above, finite


@subroutine
def _fingerprint(bins: np.ndarray) -> np.uint64:
    total = np.uint64(1)
    for row in range(len(bins)):
        total += np.uint64(bins[row]) * np.uint64(_MULTIPLIERS[row])
    return total


@subroutine
def _deviation_within_rows(evaluator: Evaluator, meter: Meter, edge: Edge) -> float:
    """The standard deviation of one sample's loss, once every row is in each stage.

    Only the scatter within a row's vicinity is then left to chance. It shows in how often a row's
    first two samples fall on different sides, and for a small sigma² is far below the binomial.
    """
    squares, count = meter.squares, len(meter.squares)
    outputs = meter.outputs[0 if count == meter.n_rows else CHUNK_ROWS :]
    if count < meter.n_rows:  # otherwise these are the first stage's outputs, which are still there
        for replicate in range(2):
            first = replicate * meter.n_rows
            run(evaluator, first, first + count, outputs[replicate * count :])
    split = total = 0
    others = outputs[count:]
    for row in range(count):
        split += squares[row] * (is_above(edge, outputs[row]) != is_above(edge, others[row]))
        total += squares[row]
    # A few samples that all agree do not prove that the rest will.
    return float(np.sqrt(split / max(total, 1) / 2 + 1 / count))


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
        return exact_cut(outputs, meter.weights, sorter).errors / meter.total_weight
    return golden_errors(outputs, meter.weights) / meter.total_weight


@kernel
def _risk_with_jump_out(
    evaluator: Evaluator, meter: Meter, tail: int | None, edge: Edge, errors: int
) -> tuple[float, int]:
    """Ni and Rockett's jump-out (section 5): skip a row whose first samples are all correct.

    On those first samples, `edge` is the best and has `errors`.
    """
    if tail is None:
        return np.nan, 0
    head, n_rows = meter.stages[-1].stop, meter.n_rows
    outputs, read = meter.outputs, head
    run(evaluator, 0, head, outputs)
    tail_outputs = outputs[head:]
    for row in range(n_rows):
        weight = meter.weights[row]
        belongs_above = (weight > 0) == (edge.sign > 0)
        wrong = 0
        for sample in range(row, head, n_rows):
            wrong += is_above(edge, outputs[sample]) != belongs_above
        if wrong:
            run(evaluator, head + row * tail, head + (row + 1) * tail, tail_outputs)
            read += tail
            wrong = n_finite = 0
            for sample in range(tail):
                wrong += is_above(edge, tail_outputs[sample]) != belongs_above
                n_finite += abs(tail_outputs[sample]) < np.inf
            if n_finite < tail:
                return WORST_RISK, read
            errors += wrong * abs(weight)
    return errors / meter.total_weight, read
