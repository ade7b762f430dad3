"""Mutation and crossover of terms, which are the engine's trees over a growing pool of constants.

Features keep their own units, so no fixed range of constants would suit them. Each new constant
is instead read off the data: it is the value, or the spread, of the subtree that it will meet.
"""

from typing import Any

import numpy as np

from gpcore.engine.jit import kernel, subroutine
from gpcore.engine.pool import evaluate_rows
from gpcore.engine.primitives import MAX_OPERANDS
from gpcore.engine.reductions import LANES, total_distance
from gpcore.engine.streams import below, spin, uniform
from gpcore.engine.trees import (
    arity,
    copy_codes,
    subtree_start,
    tree_at,
)
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import (
    ABS,
    ADD,
    DIV,
    LESS,
    LOG,
    MAX,
    MIN,
    MUL,
    POSITIVE,
    POW,
    SQRT,
    SQUARE,
    TermBreeder,
    sign_of,
)

NUDGE, HOIST, GRAFT, EXTEND = range(4)  # in the order of `MUTATION_WEIGHTS`
_MUTATION_WHEEL = np.cumsum(list(tuning.MUTATION_WEIGHTS.values()))


@subroutine
def _probe(breeder: TermBreeder, term: np.ndarray) -> tuple[float, float]:
    """The term's value on a random row, and its mean distance from that on the rows nearby."""
    sketch, values = breeder.sketch, breeder.probe
    row: Any = np.int64(sketch.rows[below(breeder.stream, sketch.size[0])])
    evaluate_rows(breeder.loader, term, breeder.pool, row - row % LANES, values)
    value = values[row % LANES]
    distance = total_distance(values, value)
    return value, distance / LANES if distance > 0 else 1.0


@kernel
def _constant(breeder: TermBreeder, value: float) -> int:
    """Add a constant to the pool, and return its code."""
    breeder.pool[breeder.pool_size[0]] = value
    breeder.pool_size[0] += 1
    return len(breeder.signs) + breeder.pool_size[0] - 1


@kernel
def _append(draft: np.ndarray, length: int, nodes: np.ndarray) -> int:
    copy_codes(nodes, 0, len(nodes), draft, length)
    return length + len(nodes)


@kernel
def _apply(
    breeder: TermBreeder, draft: np.ndarray, length: int, value: float, primitive: int
) -> int:
    """Make what ends the draft the first operand of `primitive`, and `value` the second."""
    draft[length], draft[length + 1] = _constant(breeder, value), primitive
    return length + 2


@kernel
def _branch(breeder: TermBreeder, term: np.ndarray) -> tuple[int, int]:
    """The bounds of a random subtree, often the whole term and never a lone constant."""
    root = len(term) - 1
    if uniform(breeder.stream) < tuning.INNER_BRANCH_SHARE:
        root = below(breeder.stream, len(term))
        while term[root] >= len(breeder.signs):
            root = below(breeder.stream, len(term))
    return subtree_start(term, root), root + 1


@kernel
def _write_out(
    breeder: TermBreeder, definition: int, draft: np.ndarray, length: int, other: np.ndarray
) -> int:
    """Make the draft one operand of a definition, `other` the next, and any more random features.

    A result that would be too long leaves the draft as it is.
    """
    own, n_features, count = breeder.drafts[3], len(breeder.signs), breeder.arities[definition]
    first, spares, end = below(breeder.stream, count), breeder.drafts[4], 0
    _append(own, 0, draft[:length])
    for slot in range(2, count):
        spares[slot] = spin(breeder.stream, breeder.feature_wheel)
    for code in tree_at(breeder.bodies, definition):
        slot = (code + first) % count
        if 0 <= code < MAX_OPERANDS and slot < 2:
            end = _append(draft, end, other if slot else own[:length])
        else:
            is_constant = code >= MAX_OPERANDS
            leaf = n_features + code - MAX_OPERANDS if is_constant else spares[slot]
            draft[end], end = code if code < 0 else leaf, end + 1
        if end > breeder.longest:
            return _append(draft, 0, own[:length])
    return end


@kernel
def _extend(breeder: TermBreeder, own: np.ndarray, other: np.ndarray, draft: np.ndarray) -> int:
    """Draft a random primitive of `own` and, if it takes two operands, a constant or `other`."""
    stream = breeder.stream
    primitive = breeder.primitives[spin(stream, breeder.primitive_wheel)]
    value, spread = _probe(breeder, own)
    compares = primitive in (MIN, MAX, LESS)
    length = _append(draft, 0, own)
    if primitive >= 0:  # what a definition expects of its operand is not known
        if uniform(stream) < tuning.DEFINITION_SHIFT_SHARE:
            length = _apply(breeder, draft, length, -value, ADD)
        if uniform(stream) < tuning.DEFINITION_SCALE_SHARE:
            length = _apply(breeder, draft, length, (6 * uniform(stream) - 3) / spread, MUL)
        return _write_out(breeder, primitive, draft, length, other)
    if primitive in (LOG, SQRT, POW):
        if sign_of(breeder, own) < POSITIVE and primitive != SQRT:
            length = _apply(breeder, draft, length, uniform(stream) * spread, ADD)
        if primitive == POW:
            return _apply(breeder, draft, length, 4 * uniform(stream) - 2, primitive)
    elif primitive in (ABS, SQUARE):
        if primitive == ABS or uniform(stream) < tuning.CENTRED_SQUARE_SHARE:
            length = _apply(breeder, draft, length, -value, ADD)
    elif arity(primitive) == 1:
        length = _apply(breeder, draft, length, 2 * uniform(stream) / spread, MUL)
    elif compares and uniform(stream) < tuning.CONSTANT_BOUND_SHARE:
        share = uniform(stream)
        cut = (
            value
            if share < tuning.BOUND_AT_ROW_SHARE
            else share * value + (1 - share) * _probe(breeder, own)[0]
        )
        if primitive != LESS or uniform(stream) < 0.5:
            return _apply(breeder, draft, length, cut, primitive)
        draft[0] = _constant(breeder, cut)
        length = _append(draft, 1, own)
    else:
        other_value, other_spread = _probe(breeder, other)
        if primitive in (MUL, DIV) and uniform(stream) < tuning.CENTRED_FACTOR_SHARE:
            length = _apply(breeder, draft, length, -value, ADD)
        length = _append(draft, length, other)
        if primitive == MUL and uniform(stream) < tuning.CENTRED_FACTOR_SHARE:
            length = _apply(breeder, draft, length, -other_value, ADD)
        if primitive not in (MUL, DIV) and uniform(stream) < tuning.MATCHED_SCALE_SHARE:
            scale = (0.3 + 1.4 * uniform(stream)) * spread / other_spread
            scale = scale if uniform(stream) < 0.5 else -scale
            length = _apply(breeder, draft, length, scale, MUL)
            if compares:
                length = _apply(breeder, draft, length, value - scale * other_value, ADD)
    draft[length] = primitive
    return length + 1


@kernel
def _nudged(breeder: TermBreeder, term: np.ndarray, node: int) -> float:
    """A new value for the constant at `node`."""
    parent = node + 1
    while subtree_start(term, parent) > node:
        parent += 1
    stream = breeder.stream
    step = (2 * uniform(stream) - 1) * uniform(stream)
    value = breeder.pool[term[node] - len(breeder.signs)]
    if term[parent] in (MUL, POW):
        return value * (1 + step)
    sibling = node - 1 if parent == node + 1 else parent - 1
    seen, spread = _probe(breeder, term[subtree_start(term, sibling) : sibling + 1])
    if uniform(stream) < tuning.JUMP_SHARE:
        return -seen if term[parent] == ADD else seen
    return value + step * spread


@subroutine
def breed(breeder: TermBreeder, parent: np.ndarray, mate: np.ndarray, draft: np.ndarray) -> int:
    """Draft a child and return its length.

    A constant is nudged; or a branch gives way to a part of itself (hoist) or of the mate (graft),
    or is extended by a primitive. A mutation that the parent is too small for becomes the last.
    """
    stream = breeder.stream
    mutation = spin(stream, _MUTATION_WHEEL)
    for _ in range(len(parent) if mutation == NUDGE else 0):
        node = below(stream, len(parent))
        if parent[node] >= len(breeder.signs):
            _append(draft, 0, parent)
            draft[node] = _constant(breeder, _nudged(breeder, parent, node))
            return len(parent)
    start, stop = _branch(breeder, parent)
    own, length = parent[start:stop], _append(draft, 0, parent[:start])
    donor = own if mutation == HOIST and len(own) > 1 else mate
    first, last = _branch(breeder, donor)
    if mutation in (HOIST, GRAFT) and len(parent) > 1:
        length = _append(draft, length, donor[first:last])
    else:
        length += _extend(breeder, own, donor[first:last], draft[length:])
    return _append(draft, length, parent[stop:])


@subroutine
def random_term(breeder: TermBreeder, steps: int) -> int:
    """Breed a feature with others for some steps, into the first draft. Returns its length."""
    stream = breeder.stream
    term, child, mate = breeder.drafts[0], breeder.drafts[1], breeder.drafts[2][:1]
    term[0], length = spin(stream, breeder.feature_wheel), 1
    partner = -1
    if len(breeder.given.sizes) and uniform(stream) < tuning.GIVEN_SHARE:
        length = _append(term, 0, tree_at(breeder.given, below(stream, len(breeder.given.sizes))))
    if steps and breeder.pair_wheel[-1] > 0 and uniform(stream) < tuning.PAIR_SHARE:
        pair, side = breeder.pairs[spin(stream, breeder.pair_wheel)], below(stream, 2)
        term[0], partner = pair[side], pair[1 - side]
    for _ in range(steps):
        mate[0] = partner if partner >= 0 else spin(stream, breeder.feature_wheel)
        drafted = breed(breeder, term[:length], mate, child)
        if drafted <= breeder.longest:
            length = _append(term, 0, child[:drafted])
    return length
