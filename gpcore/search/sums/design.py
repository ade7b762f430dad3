"""A sum while it is being fitted: its terms, their values on the points, and their weights."""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.logistic import BinaryProblem, NewtonSpace, minimise, new_newton_space
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.pool import evaluate_rows
from gpcore.engine.reductions import moments
from gpcore.engine.references import by_reference
from gpcore.engine.trees import Forest, new_forest, put, tree_at
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import TermBreeder
from gpcore.search.sums.constraints import Constraints, is_against, movement

# The rows of `facts`. SAVED is the weight before a trial, or NaN for the term on trial.
# GIVEN counts the user's terms from 1, and is 0 for an evolved one.
WEIGHT, SAVED, CENTRE, REACH, GIVEN = range(5)


@by_reference
class DesignMatrix(NamedTuple):
    """Each term has a row, and the first is the intercept's. Rows past `size` are spare."""

    rows: BinaryProblem
    offset: np.ndarray  # is added to the sum, to give the class's log-odds against all the others
    size: np.ndarray  # as its one element
    terms: Forest
    columns: np.ndarray  # each term's values less its centre, over its reach
    facts: np.ndarray
    space: NewtonSpace


def new_design(rows: BinaryProblem, room: int, longest: int) -> DesignMatrix:
    n_rows = len(rows.weights)
    columns = aligned_zeros((room, n_rows), np.float64)
    columns[0] = 1
    terms, facts = new_forest(room, longest), np.zeros((GIVEN + 1, room))
    offset, size = aligned_zeros((n_rows,), np.float64), np.ones(1, np.int64)
    return DesignMatrix(rows, offset, size, terms, columns, facts, new_newton_space(room, n_rows))


@entry
def add_term(design: DesignMatrix, breeder: TermBreeder, term: np.ndarray, given: int) -> None:
    """With a weight of zero."""
    row, facts, weights = design.size[0], design.facts, design.rows.weights
    values = design.columns[row]
    put(design.terms, row, term)
    evaluate_rows(breeder.loader, term, breeder.pool, 0, values)
    total, first, _, _, _, above, under = moments(values, values[0], weights, weights)
    mean = first / total
    centre, reach = values[0] + mean, max(above - mean, under + mean)
    reach = reach if reach > 0 else 1.0
    for i in range(len(values)):
        values[i] = (values[i] - centre) * (1 / reach)
    facts[WEIGHT, row], facts[SAVED, row], facts[GIVEN, row] = 0.0, np.nan, given
    facts[CENTRE, row], facts[REACH, row] = centre, reach
    design.size[0] += 1


@kernel
def _exchange(first: np.ndarray, second: np.ndarray) -> None:
    for i in range(len(first)):
        first[i], second[i] = second[i], first[i]


@entry
def swap(design: DesignMatrix, a: int, b: int) -> None:
    codes, sizes, facts = design.terms.codes, design.terms.sizes, design.facts
    _exchange(design.columns[a], design.columns[b])
    for node in range(codes.shape[1]):
        codes[a, node], codes[b, node] = codes[b, node], codes[a, node]
    for fact in range(GIVEN + 1):
        facts[fact, a], facts[fact, b] = facts[fact, b], facts[fact, a]
    sizes[a], sizes[b] = sizes[b], sizes[a]


@kernel
def set_aside(design: DesignMatrix, row: int) -> None:
    """It becomes the first spare row, from which it can be taken back."""
    design.size[0] -= 1
    swap(design, row, design.size[0])


@kernel
def _row_against(
    design: DesignMatrix, breeder: TermBreeder, constraints: Constraints | None
) -> int:
    """The first whose weight breaks a constraint, or 0. Without any, this is not compiled."""
    if constraints is None:
        return 0
    for row in range(1, design.size[0]):
        moves = movement(constraints, tree_at(design.terms, row), breeder.pool, breeder.drafts[3])
        if is_against(moves, design.facts[WEIGHT, row]):
            return row
    return 0


@entry
def fit(
    design: DesignMatrix, breeder: TermBreeder, constraints: Constraints | None, tolerance: float
) -> float:
    """Fit the weights and return the loss. A term that goes against a constraint is set aside."""
    while True:
        columns, weights = design.columns[: design.size[0]], design.facts[WEIGHT]
        loss = minimise(
            design.rows, columns, design.offset, tuning.RIDGE, weights, tolerance, design.space
        )
        row = _row_against(design, breeder, constraints)
        if not row:
            return loss
        set_aside(design, row)
