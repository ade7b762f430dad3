"""Mutation and crossover of terms, which are the engine's trees over a growing pool of constants.

Features keep their own units, so no fixed range of constants would suit them. Each new constant
is instead read off the data: it is the value, or the spread, of the subtree that it will meet.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.pool import Loader, evaluate_rows, new_loader
from gpcore.engine.primitives import MAX_OPERANDS
from gpcore.engine.reductions import LANES
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below, new_stream, spin, uniform
from gpcore.engine.trees import (
    Forest,
    arity,
    encode,
    new_forest,
    primitive_codes,
    subtree_start,
    tree_at,
)
from gpcore.model.expressions import Definition
from gpcore.model.tree import Tree
from gpcore.search.additive.sample import Sample

LONGEST_TERM = 15  # unless a defined primitive needs more
CONSTANTS_PER_CHILD = 16  # at most, with those of its drafts
MOST_PAIRS, PAIR_SHARE = 16, 0.3  # of random terms start from a pair that seems to interact
GIVEN_SHARE = 0.1  # and these from one of the user's terms

# How often each is chosen, among those that a fit allows.
PRIMITIVE_WEIGHTS = {
    **dict.fromkeys(["add", "sub", "mul", "abs", "min", "max", "less"], 1.0),
    **{"square": 0.7, "div": 0.4, "log": 0.4, "sqrt": 0.1},
    **dict.fromkeys(["neg", "pow", "exp", "sin", "cos"], 1e-6),  # hard to read in a long sum
}
DEFINITION_WEIGHT = 2.0
MUTATION_WEIGHTS = {"nudge": 0.3, "hoist": 0.12, "graft": 0.1, "extend": 0.48}
NUDGE, HOIST, GRAFT, EXTEND = range(4)
_MUTATION_WHEEL = np.cumsum(list(MUTATION_WEIGHTS.values()))

ADD, MUL, DIV, MIN, MAX, LESS, ABS, SQUARE, SQRT, LOG, POW, EXP = primitive_codes(
    ["add", "mul", "div", "min", "max", "less", "abs", "square", "sqrt", "log", "pow", "exp"]
).tolist()
ANY_SIGN, NOT_NEGATIVE, POSITIVE = range(3)


@by_reference
class Breeder(NamedTuple):
    """A wheel is a running total of weights, for `spin`."""

    loader: Loader
    pool: np.ndarray
    pool_size: np.ndarray  # as its one element
    given: Forest  # the user's terms
    stream: np.ndarray
    primitives: np.ndarray  # their codes, or from 0 up, the number of a definition
    bodies: Forest  # of the definitions: codes from 0 are operands, and then places in the pool
    arities: np.ndarray  # of the definitions
    longest: int  # term
    primitive_wheel: np.ndarray
    feature_wheel: np.ndarray
    pairs: np.ndarray  # of features
    pair_wheel: np.ndarray  # zeros, if no pair seems to interact
    row_wheel: np.ndarray  # over the rows that constants are read from
    signs: np.ndarray  # of the features
    drafts: np.ndarray  # room for children, which may be too long to keep, and two rows of scratch
    probe: np.ndarray  # a block of values

    def with_room(self, children: int) -> "Breeder":
        """This breeder, or one with a larger pool. Constants keep their codes."""
        size = int(self.pool_size[0])
        if (needed := size + CONSTANTS_PER_CHILD * children) < len(self.pool):
            return self
        pool = np.empty(2 * needed)
        pool[:size] = self.pool[:size]
        return self._replace(pool=pool)


def new_breeder(
    sample: Sample,
    primitives: Sequence[str],
    given: Sequence[Tree],
    seed: int,
    definitions: Sequence[Definition] = (),
) -> Breeder:
    names = [name for name in PRIMITIVE_WEIGHTS if name in primitives]
    columns, low = sample.columns, sample.lows
    # A column that comes near zero may reach it in other rows.
    signs = (low >= 0).astype(np.int64) + (low > 0.02 * columns.mean(axis=1)) * (low > 1e-100)
    terms, pool = encode([*given, (0,)], len(columns))
    bodies, constants = encode([*(own.body for own in definitions), (0,)], MAX_OPERANDS)
    bodies.codes[bodies.codes >= MAX_OPERANDS] += len(pool)
    pool, longest = np.append(pool, constants), LONGEST_TERM + extra_nodes(definitions)
    weights = [PRIMITIVE_WEIGHTS[name] for name in names] + [DEFINITION_WEIGHT] * len(definitions)
    return Breeder(
        new_loader(columns, 4 * longest),
        np.append(pool, 0.0),
        np.array([len(pool)]),
        Forest(terms.codes[: len(given)], terms.sizes[: len(given)]),
        new_stream(seed),
        np.append(primitive_codes(names), np.arange(len(definitions), dtype=np.int32)),
        bodies,
        np.array([own.arity for own in definitions], np.int64),
        longest,
        np.cumsum(weights),
        np.arange(1.0, len(columns) + 1),
        np.zeros((MOST_PAIRS, 2), np.int32),
        np.zeros(MOST_PAIRS),
        np.zeros(columns.shape[1]),
        signs,
        np.zeros((5, 4 * longest), np.int32),
        np.zeros(LANES),
    )


def extra_nodes(definitions: Sequence[Definition]) -> int:
    """By how much terms may be longer than usual, so that a definition is as one primitive."""
    return max((len(own.body) - 1 - own.arity for own in definitions), default=0)


def new_terms(count: int, longest: int) -> Forest:
    """Each starts as the first feature."""
    return new_forest(count, longest)._replace(sizes=np.ones(count, np.int64))


@kernel
def sign_of(breeder: Breeder, term: np.ndarray) -> int:
    """What is sure of the term's sign, or -1 if a divisor or a logarithm could meet a zero."""
    stack, top, n_features = breeder.drafts[3], 0, len(breeder.signs)
    for code in term:
        if code >= 0:
            is_feature = code < n_features
            stack[top] = (
                breeder.signs[code] if is_feature else 2 * (breeder.pool[code - n_features] > 0)
            )
        else:
            top -= arity(code)
            first, last = stack[top], stack[top + arity(code) - 1]
            if (code == DIV and last < POSITIVE) or (code in (LOG, POW) and first < POSITIVE):
                return -1
            if code == SQRT and first == ANY_SIGN:
                return -1
            if code == MAX or (code == ADD and min(first, last) > ANY_SIGN):
                stack[top] = max(first, last)
            elif code in (MUL, DIV, MIN, SQRT):
                stack[top] = min(first, last)
            else:
                stack[top] = max(first, 1) if code in (ABS, SQUARE, POW, EXP) else code == LESS
        top += 1
    return stack[0]


@kernel
def _probe(breeder: Breeder, term: np.ndarray) -> tuple[float, float]:
    """The term's value on a random row, and its mean distance from that on the rows nearby."""
    row, values = spin(breeder.stream, breeder.row_wheel), breeder.probe
    evaluate_rows(breeder.loader, term, breeder.pool, row - row % LANES, values)
    value, distance = values[row % LANES], 0.0
    for lane in range(LANES):
        distance += abs(values[lane] - value)
    return value, distance / LANES if distance > 0 else 1.0


@kernel
def _constant(breeder: Breeder, value: float) -> int:
    """Add a constant to the pool, and return its code."""
    breeder.pool[breeder.pool_size[0]] = value
    breeder.pool_size[0] += 1
    return len(breeder.signs) + breeder.pool_size[0] - 1


@kernel
def _append(draft: np.ndarray, length: int, nodes: np.ndarray) -> int:
    for node in range(len(nodes)):
        draft[length + node] = nodes[node]
    return length + len(nodes)


@kernel
def _apply(breeder: Breeder, draft: np.ndarray, length: int, value: float, primitive: int) -> int:
    """Make what ends the draft the first operand of `primitive`, and `value` the second."""
    draft[length], draft[length + 1] = _constant(breeder, value), primitive
    return length + 2


@kernel
def _branch(breeder: Breeder, term: np.ndarray) -> tuple[int, int]:
    """The bounds of a random subtree, often the whole term and never a lone constant."""
    root = len(term) - 1
    if uniform(breeder.stream) < 0.6:
        root = below(breeder.stream, len(term))
        while term[root] >= len(breeder.signs):
            root = below(breeder.stream, len(term))
    return subtree_start(term, root), root + 1


@kernel
def _write_out(
    breeder: Breeder, definition: int, draft: np.ndarray, length: int, other: np.ndarray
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
def _extend(breeder: Breeder, own: np.ndarray, other: np.ndarray, draft: np.ndarray) -> int:
    """Draft a random primitive of `own` and, if it takes two operands, a constant or `other`."""
    stream = breeder.stream
    primitive = breeder.primitives[spin(stream, breeder.primitive_wheel)]
    value, spread = _probe(breeder, own)
    compares = primitive in (MIN, MAX, LESS)
    length = _append(draft, 0, own)
    if primitive >= 0:  # what a definition expects of its operand is not known
        if uniform(stream) < 0.4:
            length = _apply(breeder, draft, length, -value, ADD)
        if uniform(stream) < 0.3:
            length = _apply(breeder, draft, length, (6 * uniform(stream) - 3) / spread, MUL)
        return _write_out(breeder, primitive, draft, length, other)
    if primitive in (LOG, SQRT, POW):
        if sign_of(breeder, own) < POSITIVE and primitive != SQRT:
            length = _apply(breeder, draft, length, uniform(stream) * spread, ADD)
        if primitive == POW:
            return _apply(breeder, draft, length, 4 * uniform(stream) - 2, primitive)
    elif primitive in (ABS, SQUARE):
        if primitive == ABS or uniform(stream) < 0.7:
            length = _apply(breeder, draft, length, -value, ADD)
    elif arity(primitive) == 1:
        length = _apply(breeder, draft, length, 2 * uniform(stream) / spread, MUL)
    elif compares and uniform(stream) < 0.7:
        share = uniform(stream)
        cut = value if share < 0.3 else share * value + (1 - share) * _probe(breeder, own)[0]
        if primitive != LESS or uniform(stream) < 0.5:
            return _apply(breeder, draft, length, cut, primitive)
        draft[0] = _constant(breeder, cut)
        length = _append(draft, 1, own)
    else:
        other_value, other_spread = _probe(breeder, other)
        if primitive in (MUL, DIV) and uniform(stream) < 0.5:
            length = _apply(breeder, draft, length, -value, ADD)
        length = _append(draft, length, other)
        if primitive == MUL and uniform(stream) < 0.5:
            length = _apply(breeder, draft, length, -other_value, ADD)
        if primitive not in (MUL, DIV) and uniform(stream) < 0.75:
            scale = (0.3 + 1.4 * uniform(stream)) * spread / other_spread
            scale = scale if uniform(stream) < 0.5 else -scale
            length = _apply(breeder, draft, length, scale, MUL)
            if compares:
                length = _apply(breeder, draft, length, value - scale * other_value, ADD)
    draft[length] = primitive
    return length + 1


@kernel
def _nudged(breeder: Breeder, term: np.ndarray, node: int) -> float:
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
    if uniform(stream) < 0.25:
        return -seen if term[parent] == ADD else seen
    return value + step * spread


@entry
def breed(breeder: Breeder, parent: np.ndarray, mate: np.ndarray, draft: np.ndarray) -> int:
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


@entry
def random_term(breeder: Breeder, steps: int) -> int:
    """Breed a feature with others for some steps, into the first draft. Returns its length."""
    stream = breeder.stream
    term, child, mate = breeder.drafts[0], breeder.drafts[1], breeder.drafts[2][:1]
    term[0], length = spin(stream, breeder.feature_wheel), 1
    partner = -1
    if len(breeder.given.sizes) and uniform(stream) < GIVEN_SHARE:
        length = _append(term, 0, tree_at(breeder.given, below(stream, len(breeder.given.sizes))))
    if steps and breeder.pair_wheel[-1] > 0 and uniform(stream) < PAIR_SHARE:
        pair, side = breeder.pairs[spin(stream, breeder.pair_wheel)], below(stream, 2)
        term[0], partner = pair[side], pair[1 - side]
    for _ in range(steps):
        mate[0] = partner if partner >= 0 else spin(stream, breeder.feature_wheel)
        drafted = breed(breeder, term[:length], mate, child)
        if drafted <= breeder.longest:
            length = _append(term, 0, child[:drafted])
    return length


@kernel
def aim(breeder: Breeder, residual: np.ndarray) -> None:
    """Have constants read from the rows that the sum gets most wrong."""
    total = 0.0
    for i in range(len(residual)):
        total += abs(residual[i])
        breeder.row_wheel[i] = total
