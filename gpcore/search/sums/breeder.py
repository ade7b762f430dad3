"""What terms are bred from: primitives, features, a growing pool of constants and their wheels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import kernel
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.pool import Loader, new_loader
from gpcore.engine.primitives import MAX_OPERANDS
from gpcore.engine.reductions import LANES
from gpcore.engine.references import by_reference
from gpcore.engine.streams import new_stream
from gpcore.engine.trees import (
    Forest,
    arity,
    new_forest,
    primitive_codes,
)
from gpcore.expression.parser import Definition
from gpcore.expression.tree import Node, Variable, in_primitives
from gpcore.search.codes import to_codes
from gpcore.search.forms.interactions import screen
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.tuning import MOST_PAIRS
from gpcore.search.sums import tuning
from gpcore.search.sums.sketch import Sketch, new_sketch

CONSTANTS_PER_CHILD = 16  # at most, with those of its drafts

ADD, MUL, DIV, MIN, MAX, LESS, ABS, SQUARE, SQRT, LOG, POW, EXP = primitive_codes(
    ["add", "mul", "div", "min", "max", "less", "abs", "square", "sqrt", "log", "pow", "exp"]
).tolist()
ANY_SIGN, NOT_NEGATIVE, POSITIVE = range(3)


@by_reference
class TermBreeder(NamedTuple):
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
    sketch: Sketch  # constants are read from its rows, and most from those that the sum gets wrong
    signs: np.ndarray  # of the features
    drafts: np.ndarray  # room for children, which may be too long to keep, and two rows of scratch
    probe: np.ndarray  # a block of values

    def with_room(self, children: int) -> "TermBreeder":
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
    given: Sequence[Node],
    seed: int,
    sketched: int,
    definitions: Sequence[Definition] = (),
) -> TermBreeder:
    names = [name for name in tuning.PRIMITIVE_WEIGHTS if name in primitives]
    columns = sample.columns
    low = np.where(sample.kinds == "date", -np.inf, sample.lows)  # its zero is a convention
    # A column that comes near zero may reach it in other rows.
    signs = (low >= 0).astype(np.int64) + (low > tuning.CLEAR_OF_ZERO * columns.mean(axis=1)) * (
        low > 1e-100
    )
    terms, pool = to_codes([*given, Variable(0)], len(columns))
    bodies, constants = to_codes([*(own.body for own in definitions), Variable(0)], MAX_OPERANDS)
    bodies.codes[bodies.codes >= MAX_OPERANDS] += len(pool)
    pool, longest = np.append(pool, constants), longest_term(given, definitions)
    weights = [tuning.PRIMITIVE_WEIGHTS[name] for name in names] + [tuning.DEFINITION_WEIGHT] * len(
        definitions
    )
    return TermBreeder(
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
        new_sketch(columns, sketched, 4 * longest),
        signs,
        np.zeros((5, 4 * longest), np.int32),
        aligned_zeros((LANES,), np.float64),
    )


def extra_nodes(definitions: Sequence[Definition]) -> int:
    """By how much terms may be longer than usual, so that a definition is as one primitive."""
    return max((own.body.size - 1 - own.arity for own in definitions), default=0)


def longest_term(given: Sequence[Node], definitions: Sequence[Definition]) -> int:
    sizes = [in_primitives(tree).size for tree in given]
    return max([tuning.LONGEST_TERM + extra_nodes(definitions), *sizes])


def new_terms(count: int, longest: int) -> Forest:
    """Each starts as the first feature."""
    return new_forest(count, longest)._replace(sizes=np.ones(count, np.int64))


def steer(
    breeders: list[TermBreeder], bins: np.ndarray, residual: np.ndarray, shares: np.ndarray
) -> None:
    """Set the breeders' wheels. `shares` are the features' chances before any evidence."""
    own, pairs, excess = screen(bins, residual)
    own = np.maximum(own - math.log(len(own)), 0)
    share = min(len(own) / tuning.CROWD, 1.0) ** 2 / 2
    evidence = own / (own.sum() + tuning.STEERING_PRIOR) * share
    feature_wheel = np.cumsum(shares / shares.sum() * (1 - share) + evidence)
    pair_wheel = np.cumsum(np.append(excess, np.zeros(MOST_PAIRS - len(excess))))
    for breeder in breeders:
        breeder.feature_wheel[:], breeder.pair_wheel[:] = feature_wheel, pair_wheel
        breeder.pairs[: len(pairs)] = pairs


@kernel
def sign_of(breeder: TermBreeder, term: np.ndarray) -> int:
    """What is sure of the term's sign, or -1 if a divisor or a logarithm could meet a zero.

    `expression.ranges` would tell more, but it takes about 13 µs for a term of five nodes, and a
    whole fit takes about 3 µs for each term that it tries.
    """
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
