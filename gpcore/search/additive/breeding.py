"""Mutation and crossover of terms.

Features keep their own units, so no fixed range of constants would suit them. Each new constant
is instead read off the data: it is the value, or the spread, of the subtree that it will meet.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import kernel
from gpcore.engine.streams import below, new_stream, spin, uniform
from gpcore.engine.trees import arity, primitive_codes, subtree_start
from gpcore.search.additive.reductions import LANES
from gpcore.search.additive.terms import (
    CONSTANT,
    LONGEST_TERM,
    ZERO,
    Bench,
    constant_code,
    constant_value,
    evaluate_rows,
)

ADD, MUL, DIV, MIN, MAX, LESS, ABS, SQRT = primitive_codes(
    ["add", "mul", "div", "min", "max", "less", "abs", "sqrt"]
).tolist()


class Breeder(NamedTuple):
    primitives: np.ndarray
    stream: np.ndarray
    row_wheel: np.ndarray  # a roulette wheel over the rows that constants are read from
    drafts: np.ndarray  # room for children, which may be too long to keep


def new_breeder(primitives: Iterable[str], n_rows: int, seed: int) -> Breeder:
    drafts = np.zeros((3, 4 * LONGEST_TERM), np.int64)
    return Breeder(primitive_codes(primitives), new_stream(seed), np.zeros(n_rows), drafts)


@kernel
def _probe(breeder: Breeder, bench: Bench, term: np.ndarray) -> tuple[float, float]:
    """The term's value on a random row, and its mean distance from that on the rows nearby."""
    row = spin(breeder.stream, breeder.row_wheel)
    start = row - row % LANES
    evaluate_rows(bench, term, start, start + LANES)
    value, distance = bench.values[row - start], 0.0
    for lane in range(LANES):
        distance += abs(bench.values[lane] - value)
    return value, distance / LANES if distance > 0 else 1.0


@kernel
def _append(draft: np.ndarray, length: int, nodes: np.ndarray) -> int:
    for node in range(len(nodes)):
        draft[length + node] = nodes[node]
    return length + len(nodes)


@kernel
def _apply(draft: np.ndarray, length: int, constant: float, primitive: int) -> int:
    """Make what ends the draft the first operand of `primitive`, and `constant` the second."""
    draft[length], draft[length + 1] = constant_code(constant), primitive
    return length + 2


@kernel
def _branch(term: np.ndarray, stream: np.ndarray) -> tuple[int, int]:
    """The bounds of a random subtree, often the whole term and never a lone constant."""
    root = len(term) - 1
    if uniform(stream) < 0.6:
        root = below(stream, len(term))
        while term[root] >= CONSTANT:
            root = below(stream, len(term))
    return subtree_start(term, root), root + 1


@kernel
def _extend(
    breeder: Breeder, bench: Bench, own: np.ndarray, other: np.ndarray, draft: np.ndarray
) -> int:
    """Draft a random primitive of `own` and, if it takes two operands, a constant or `other`."""
    stream = breeder.stream
    primitive = breeder.primitives[below(stream, len(breeder.primitives))]
    value, spread = _probe(breeder, bench, own)
    compares = primitive in (MIN, MAX, LESS)
    length = _append(draft, ZERO, own)
    if arity(primitive) == 1:
        if primitive not in (ABS, SQRT):
            length = _apply(draft, length, 2 * uniform(stream) / spread, MUL)
        elif primitive == ABS or uniform(stream) < 0.3:
            length = _apply(draft, length, -value, ADD)
    elif compares and uniform(stream) < 0.7:
        share = uniform(stream)
        cut = share * value + (1 - share) * _probe(breeder, bench, own)[0]
        if primitive != LESS or uniform(stream) < 0.5:
            return _apply(draft, length, value if share < 0.3 else cut, primitive)
        draft[0] = constant_code(value if share < 0.3 else cut)
        length = _append(draft, 1, own)
    else:
        other_value, other_spread = _probe(breeder, bench, other)
        if primitive == MUL and uniform(stream) < 0.5:
            length = _apply(draft, length, -value, ADD)
        length = _append(draft, length, other)
        if primitive == MUL and uniform(stream) < 0.5:
            length = _apply(draft, length, -other_value, ADD)
        if primitive not in (MUL, DIV) and uniform(stream) < 0.75:
            scale = (0.3 + 1.4 * uniform(stream)) * spread / other_spread
            scale = scale if uniform(stream) < 0.5 else -scale
            length = _apply(draft, length, scale, MUL)
            if compares:
                length = _apply(draft, length, value - scale * other_value, ADD)
    draft[length] = primitive
    return length + 1


@kernel
def _nudged(breeder: Breeder, bench: Bench, term: np.ndarray, node: int) -> int:
    """A new code for the constant at `node`."""
    parent = node + 1
    while subtree_start(term, parent) > node:
        parent += 1
    stream = breeder.stream
    step = (2 * uniform(stream) - 1) * uniform(stream)
    value = constant_value(term[node])
    if term[parent] == MUL:
        return constant_code(value * (1 + step))
    sibling = node - 1 if parent == node + 1 else parent - 1
    seen, spread = _probe(breeder, bench, term[subtree_start(term, sibling) : sibling + 1])
    if uniform(stream) < 0.25:
        return constant_code(-seen if term[parent] == ADD else seen)
    return constant_code(value + step * spread)


@kernel
def breed(
    breeder: Breeder, bench: Bench, parent: np.ndarray, mate: np.ndarray, draft: np.ndarray
) -> int:
    """Draft a child and return its length.

    A constant moves, or a branch is cut back, replaced by one of the mate's, or extended.
    """
    stream = breeder.stream
    for _ in range(2):
        node = below(stream, len(parent))
        if parent[node] >= CONSTANT:
            _append(draft, ZERO, parent)
            draft[node] = _nudged(breeder, bench, parent, node)
            return len(parent)
    start, stop = _branch(parent, stream)
    own, choice = parent[start:stop], uniform(stream)
    length = _append(draft, ZERO, parent[:start])
    donor = own if choice < 0.2 and len(own) > 1 else mate
    first, last = _branch(donor, stream)
    if choice < 0.3 and len(parent) > 1:
        length = _append(draft, length, donor[first:last])
    else:
        length += _extend(breeder, bench, own, donor[first:last], draft[length:])
    return _append(draft, length, parent[stop:])


@kernel
def random_term(breeder: Breeder, bench: Bench, steps: int) -> int:
    """Breed a feature with others for some steps, into the first draft. Returns its length."""
    stream, n_features = breeder.stream, len(bench.evaluator.columns)
    term, child, mate = breeder.drafts[0], breeder.drafts[1], breeder.drafts[2][:1]
    term[0], length = below(stream, n_features), np.int64(1)
    for _ in range(steps):
        mate[0] = below(stream, n_features)
        drafted = breed(breeder, bench, term[:length], mate, child)
        if drafted <= LONGEST_TERM:
            length = drafted  # type: ignore[assignment]
            for node in range(length):
                term[node] = child[node]
    return length  # type: ignore[return-value]


@kernel
def aim(breeder: Breeder, residual: np.ndarray) -> None:
    """Have constants read from the rows that the sum gets most wrong."""
    total = 0.0
    for i in range(len(residual)):
        total += abs(residual[i])
        breeder.row_wheel[i] = total
