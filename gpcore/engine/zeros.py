"""Rewrite trees for rows on which some columns are zero, so that less of each is evaluated.

Counts, flags and the codes of common categories are mostly zero, and a product with one makes its
whole other branch needless. No value in float64 is infinite, so at most a zero's sign changes.
"""

import numpy as np

from gpcore.engine.jit import entry
from gpcore.engine.trees import CODES, Forest, arity, tree_at

_ADD, _SUB, _MUL, _DIV, _SIN, _SQRT = (
    CODES[n] for n in ("add", "sub", "mul", "div", "sin", "sqrt")
)


def zero_groups(features: np.ndarray, least: int) -> list[np.ndarray]:
    """Split the rows into groups of at least `least`, each with many columns that are all zero.

    A group takes on the columns from the most often zero, while each leaves it half of its rows.
    """
    rest, is_zero, groups = np.arange(len(features)), features.T == 0, []
    while len(rest) >= 2 * least:
        inside = np.ones(len(rest), bool)
        for column in np.argsort(-np.count_nonzero(is_zero, axis=1), kind="stable"):
            narrower = inside & is_zero[column]
            if np.count_nonzero(narrower) >= max(least, np.count_nonzero(inside) / 2):
                inside = narrower
        if np.count_nonzero(~inside) < least:
            break
        groups.append(rest[inside])
        rest, is_zero = rest[~inside], is_zero.compress(~inside, axis=1)
    return [*groups, rest]


def without_zeros(trees: Forest, is_zero: np.ndarray) -> Forest:
    """Trees with the same values, given which columns are zero."""
    if not is_zero.any():
        return trees
    shorter = Forest(np.empty_like(trees.codes), np.empty_like(trees.sizes))
    _rewrite(trees, is_zero, int(is_zero.argmax()), shorter, np.empty(trees.codes.shape[1], int))
    return shorter


@entry
def _rewrite(
    trees: Forest, is_zero: np.ndarray, zero: int, shorter: Forest, starts: np.ndarray
) -> None:
    """The column `zero` stands for all such. `starts` holds where each waiting operand begins."""
    for index in range(len(trees.sizes)):
        codes, top, end = shorter.codes[index], 0, 0
        for code in tree_at(trees, index):
            codes[end] = code
            if code >= 0:
                if code < len(is_zero) and is_zero[code]:
                    codes[end] = zero
                starts[top] = end
                top, end = top + 1, end + 1
                continue
            first, second = starts[top - arity(code)], starts[top - 1]
            top -= arity(code) - 1
            is_first_zero = second == first + 1 and codes[first] == zero
            is_last_zero = codes[end - 1] == zero
            if code == _MUL and (is_first_zero or is_last_zero):
                codes[first], end = zero, first + 1
            elif code == _DIV and is_last_zero:
                codes[first], codes[first + 1], codes[first + 2], end = zero, zero, code, first + 3
            elif is_last_zero and (code == _ADD) | (code == _SUB):
                end = second
            elif code == _ADD and is_first_zero:
                end -= 1
                for node in range(first, end):
                    codes[node] = codes[node + 1]
            elif not (is_last_zero and (code == _SIN) | (code == _SQRT)):
                end += 1
        shorter.sizes[index] = end
