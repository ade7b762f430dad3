"""What a term pays to join a sum, and which terms a reader should be spared.

A search that only counted nodes would give unrelated columns one weight, as in `w*(age + sons)`,
and would build one column's effect from many terms.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.references import by_reference
from gpcore.engine.trees import arity, primitive_codes
from gpcore.search.forms.sample import Sample
from gpcore.search.sums import tuning

OVERHEAD = 3  # nodes: a term's weight, the product with it, and the addition to the sum

ADD, SUB, MUL, DIV, NEG, LESS, ABS, SQUARE, SQRT, LOG, MIN, MAX = primitive_codes(
    ["add", "sub", "mul", "div", "neg", "less", "abs", "square", "sqrt", "log", "min", "max"]
).tolist()
# A quantity's scale is its spread, or one of these. A fitted scale suits any other.
FLAG, FITTED = -1.0, 0.0


@by_reference
class TermPrices(NamedTuple):
    """In nats. The teacher's are zero, since nobody reads its terms."""

    node: float
    piece: float  # of a column's second term, and n^2 times this after n terms
    joint: float  # of each column in a term after its first
    unpaid: np.ndarray  # of each column, or zero if the sum reads it
    owners: np.ndarray  # for each term of the sum, the only feature that it reads, or -1
    groups: np.ndarray  # each feature's column,
    scales: np.ndarray  # its scale,
    is_date: np.ndarray  # and whether it is a date
    stack: np.ndarray


def free_prices(sample: Sample, most_terms: int, longest: int) -> TermPrices:
    return TermPrices(
        *(0.0, 0.0, 0.0),
        np.zeros(sample.groups.max() + 1),
        np.full(most_terms, -1),
        sample.groups,
        np.zeros(len(sample.groups)),
        sample.kinds == "date",
        np.zeros(longest),
    )


def feature_scales(sample: Sample) -> np.ndarray:
    """A feature with only two values counts as a flag."""
    columns = sample.columns
    lows, highs = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    is_number = ((lows < columns) & (columns < highs)).any(axis=1)
    deviations = np.abs(columns - columns.mean(axis=1, keepdims=True)).mean(axis=1)
    return np.where(is_number, deviations, FLAG)


@kernel
def charged_nodes(length: int) -> float:
    """The nodes that a term pays for. One long term is harder to read than two short."""
    return length + OVERHEAD + length * (length - 1) / tuning.LENGTH_SCALE


@kernel
def owner_of(term: np.ndarray, n_features: int) -> int:
    """The only feature that the term reads, or -1."""
    owner = -1
    for code in term:
        if 0 <= code < n_features:
            if owner >= 0 and code != owner:
                return -1
            owner = code
    return owner


@entry
def penalty(prices: TermPrices, term: np.ndarray, n_earlier: int) -> float:
    """What the term pays to follow the sum's first `n_earlier`."""
    groups, total = prices.groups, prices.node * charged_nodes(len(term)) - prices.joint
    for node in range(len(term)):
        if 0 <= term[node] < len(groups):
            column, earlier = groups[term[node]], 0
            while not (0 <= term[earlier] < len(groups) and groups[term[earlier]] == column):
                earlier += 1
            if earlier == node:
                total += prices.joint + prices.unpaid[column]
    owner, pieces = owner_of(term, len(groups)), 0
    while owner >= 0 and n_earlier > 0:
        n_earlier -= 1
        pieces += prices.owners[n_earlier] == owner
    return total + prices.piece * pieces * pieces


@kernel
def _is_bundle(prices: TermPrices, term: np.ndarray) -> bool:
    """Whether it is two terms under one weight: a sum, or the logarithm of a product or a ratio.

    The time between two dates is one quantity. A weight or a shift at the root does nothing, and
    nor does a power inside its logarithm.
    """
    root, n_features = term[-1], len(prices.groups)
    if root == SUB and len(term) == 3 and max(term[0], term[1]) < n_features:
        return not (prices.is_date[term[0]] and prices.is_date[term[1]])
    if root in (MUL, DIV):
        return term[-2] >= n_features
    return root in (ADD, SUB, NEG) or (root == LOG and term[-2] in (MUL, DIV, SQUARE, SQRT))


@kernel
def is_legible(prices: TermPrices, term: np.ndarray) -> bool:
    """Whether it is one term, which adds or compares only quantities of like scale."""
    if _is_bundle(prices, term):
        return False
    stack, top = prices.stack, 0
    for code in term:
        if code >= 0:
            stack[top] = prices.scales[code] if code < len(prices.scales) else np.nan
        else:
            top -= arity(code)
            first, last = stack[top], stack[top + arity(code) - 1]
            has_constant = np.isnan(first + last)
            least, most = min(first, last), max(first, last)
            if FLAG in (first, last) and (code == SQRT or (has_constant and code != LESS)):
                return False  # it is still a flag, or else one in disguise
            if code in (ADD, SUB, MIN, MAX, LESS):
                is_alike = least == FITTED or most <= tuning.LIKE_SCALES * least or most == FLAG
                if not (has_constant or is_alike):
                    return False
                scale = FLAG if code == LESS else last if np.isnan(first) else first
            elif code in (MUL, SQUARE) and not has_constant:
                scale = most if least == FLAG else first * last
            elif code == DIV and not has_constant:
                scale = abs(first / last) if last else FITTED
            else:
                scale = first if code in (ABS, NEG) else FITTED
            stack[top] = scale
        top += 1
    return True
