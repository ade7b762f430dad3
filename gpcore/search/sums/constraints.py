"""What a user knows: which way the score must move with a column, and which columns may meet.

Each term is checked on its own, from its shape and for every input, so the sum needs no check.
This runs inside the kernels that try terms, as `breeder.sign_of` does and for the same reason.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.references import by_reference
from gpcore.engine.trees import arity, primitive_codes

# What a subtree can do, as bits: rise or fall as the columns move their own ways, and be above,
# below or at zero.
RISES, FALLS, ABOVE, BELOW, AT_ZERO = 1, 2, 4, 8, 16
MOVES, ANY_SIGN = RISES | FALLS, ABOVE | BELOW | AT_ZERO
ADD, SUB, MUL, DIV, NEG, MIN, MAX, LESS, LOG, EXP, ABS, SQUARE, SQRT = primitive_codes(
    "add sub mul div neg min max less log exp abs square sqrt".split()  # noqa: SIM905
).tolist()


@by_reference
class Constraints(NamedTuple):
    traits: np.ndarray  # each feature's bits
    sets: np.ndarray  # for each feature, a bit for each set of columns that it may meet
    groups: np.ndarray  # and its column
    most_columns: int  # in one term
    is_active: bool


@kernel
def _negated(bits: int) -> int:
    return (bits & (RISES | ABOVE)) << 1 | (bits & (FALLS | BELOW)) >> 1 | bits & AT_ZERO


@kernel
def _scaled_moves(moving: int, factor: int) -> int:
    moves = moving & MOVES
    return (moves if factor & ABOVE else 0) | (_negated(moves) if factor & BELOW else 0)


@kernel
def _combined(code: int, a: int, b: int) -> int:
    """The bits of a primitive's value. A unary one has its operand as both."""
    if code in (SUB, NEG) or (code == DIV and b & ANY_SIGN == ABOVE):
        b = _negated(b) if code != DIV else _negated(b) & MOVES | ABOVE
        code = ADD if code == SUB else MUL if code == DIV else code
    either, both = a | b, a & b
    if code == NEG:
        return b
    if code in (ADD, MAX) and not either & BELOW:
        return either & MOVES | ABOVE | both & AT_ZERO
    if code == MAX and not both & BELOW:
        is_positive = a & ANY_SIGN == ABOVE or b & ANY_SIGN == ABOVE
        return either & MOVES | ABOVE | (0 if is_positive else AT_ZERO)
    if code in (MIN, MAX):
        return either
    if code == MUL:
        signs = _scaled_moves(a >> 2, b) << 2
        return _scaled_moves(a, b) | _scaled_moves(b, a) | signs | AT_ZERO
    if code in (ABS, SQUARE, SQRT):
        return _scaled_moves(a, a) | ABOVE | AT_ZERO
    if code == LESS:
        return (_negated(a) | b) & MOVES | ABOVE | AT_ZERO
    if code in (ADD, LOG, EXP):
        return either & MOVES | ANY_SIGN
    return (MOVES if either & MOVES else 0) | ANY_SIGN


@entry
def movement(
    constraints: Constraints, term: np.ndarray, pool: np.ndarray, stack: np.ndarray
) -> int:
    """RISES, FALLS, both or neither, as each monotonic column moves in its own direction."""
    top, n_features = 0, len(constraints.traits)
    for code in term:
        if code >= n_features:
            value = pool[code - n_features]
            stack[top] = (ABOVE if value > 0 else BELOW if value < 0 else 0) | AT_ZERO * (
                abs(value) < 1e-150
            )
        elif code >= 0:
            stack[top] = constraints.traits[code]
        else:
            top -= arity(code)
            first, last = np.int64(stack[top]), np.int64(stack[top + arity(code) - 1])
            stack[top] = _combined(np.int64(code), first, last)  # type: ignore[arg-type]
        top += 1
    return stack[0] & MOVES


@entry
def may_meet(constraints: Constraints, term: np.ndarray) -> bool:
    """Whether the term's columns are allowed to interact."""
    groups, sets, count = constraints.groups, -1, 0
    for node, code in enumerate(term):
        if 0 <= code < len(groups):
            sets &= constraints.sets[code]
            is_first = True
            for earlier in term[:node]:
                is_first &= not (0 <= earlier < len(groups) and groups[earlier] == groups[code])
            count += is_first
    return count < 2 or (sets != 0 and count <= constraints.most_columns)


@entry
def is_against(moves: int, weight: float) -> bool:
    """Whether a term that moves so, with this weight, could move the score the wrong way."""
    return moves == MOVES or (moves == RISES and weight < 0) or (moves == FALLS and weight > 0)
