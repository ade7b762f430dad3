"""The one move that changes a sum: add, replace or drop a term, where that pays.

A whole pass over a sum is one call, so that it needs the interpreter only when it ends.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel, subroutine
from gpcore.engine.logistic import Slopes, solve
from gpcore.engine.references import by_reference
from gpcore.engine.trees import put, tree_at
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import TermBreeder
from gpcore.search.sums.design import (
    GIVEN,
    SAVED,
    WEIGHT,
    DesignMatrix,
    add_term,
    fit,
    set_aside,
    swap,
)
from gpcore.search.sums.evolution import Population, ScoreTest, appraise, extreme, try_terms
from gpcore.search.sums.legibility import OVERHEAD, owner_of, penalty
from gpcore.search.sums.sketch import draw

GROWING = -1  # in place of the row that is revised next
REVISIONS, TREES, ROWS = range(3)  # of `Search.counts`


@by_reference
class Search(NamedTuple):
    """How one class's terms are sought. The two tests share their prices and limits."""

    rough: ScoreTest  # on the breeder's sketch
    exact: ScoreTest  # on all points
    population: Population  # which lives on from one revision to the next
    finalists: Population  # its best on the sketch, which go on to all points
    column_penalties: np.ndarray
    zeros: np.ndarray  # one for each row of the design
    max_nodes: int  # of the evolved terms,
    max_terms: int  # their number,
    longest: int  # and the nodes of one
    sketched: int
    children: int  # that are tried on the sketch for a new term,
    rivals: int  # or against an old one,
    polishers: int  # and then on all points
    bred_share: float
    revisits: bool
    counts: np.ndarray


@subroutine
def _penalties(design: DesignMatrix, search: Search, size: int) -> float:
    """What the first `size` rows pay. Leaves the prices and the room for a term after those."""
    prices, total, nodes, terms = search.exact.prices, 0.0, search.max_nodes, search.max_terms
    for column in range(len(prices.unpaid)):
        prices.unpaid[column] = search.column_penalties[column]
    for row in range(1, size):
        term = tree_at(design.terms, row)
        if not design.facts[GIVEN, row]:
            total += penalty(prices, term, row)
            nodes, terms = nodes - len(term) - OVERHEAD, terms - 1
        prices.owners[row] = owner_of(term, len(prices.groups))
        for code in term:
            if 0 <= code < len(prices.groups):
                prices.unpaid[prices.groups[code]] = 0.0
    search.exact.size[0] = size
    search.exact.longest[0] = min(search.longest, nodes - OVERHEAD) if terms > 0 else 0
    return total


@subroutine
def _cost(design: DesignMatrix, breeder: TermBreeder, search: Search) -> float:
    """Fit the weights, and return the loss with all penalties."""
    tolerance = tuning.NEGLIGIBLE / 4 * search.exact.prices.node
    loss = fit(design, breeder, search.exact.constraints, tolerance)
    return loss + _penalties(design, search, design.size[0])


@subroutine
def _explain(test: ScoreTest, weights: np.ndarray) -> None:
    """Factor the Hessian, and take from the residuals what a Newton step would explain."""
    size, residual, curvature = test.size[0], test.rows.residual, test.rows.curvature
    slopes = Slopes(test.scratch[1], residual, curvature)
    solve(test.columns[:size], slopes, test.ridge, weights, test.lower, 0)
    for row in range(size):
        column, step = test.columns[row], test.lower[size, row]
        for i in range(len(residual)):
            residual[i] -= curvature[i] * column[i] * step


@subroutine
def _pose_tests(design: DesignMatrix, breeder: TermBreeder, search: Search, size: int) -> None:
    """Set both tests to what is left to explain by a term that follows the first `size` rows."""
    rows, sketch, slopes = search.exact.rows, breeder.sketch, design.space.slopes
    residual, curvature = rows.residual, rows.curvature
    old = design.columns[design.size[0] - 1]
    weight = design.facts[WEIGHT, size] if size < design.size[0] else 0.0
    for i in range(len(residual)):
        residual[i] = slopes.residual[i] + curvature[i] * old[i] * weight
    _explain(search.exact, design.facts[WEIGHT])
    draw(sketch, breeder.stream, residual, curvature, search.sketched)
    for row in range(size):
        source, into = design.columns[row], search.rough.columns[row]
        for at in range(sketch.size[0]):
            into[at] = source[sketch.rows[at]]
    _explain(search.rough, search.zeros)


@subroutine
def _evolve(breeder: TermBreeder, search: Search, old: np.ndarray) -> int:
    """The best of the finalists, after children on the sketch and then on all points.

    The `old` term, unless it is empty, takes part in both.
    """
    population, finalists, test = search.population, search.finalists, search.rough
    count, bred_share = search.rivals if len(old) else search.children, search.bred_share
    for is_final in range(2):
        terms, fitness = population
        if len(old):
            put(terms, extreme(fitness, -1), old)
        for member in range(len(fitness)):
            fitness[member] = appraise(breeder, test, tree_at(terms, member), -np.inf).fitness
        try_terms(breeder, test, population, population, count, bred_share)
        search.counts[TREES] += len(fitness) + count
        search.counts[ROWS] += (len(fitness) + count) * test.rows.size[0]
        for place in range(0 if is_final else len(finalists.fitness)):
            best = extreme(fitness, 1)
            put(finalists.terms, place, tree_at(terms, best))
            finalists.fitness[place], fitness[best] = fitness[best], -np.inf
        population, test, count = finalists, search.exact, search.polishers
        bred_share = 1.0 * (bred_share > 0)
    return extreme(finalists.fitness, 1)


@kernel
def _shorten(breeder: TermBreeder, test: ScoreTest, term: np.ndarray, least_fitness: float) -> None:
    """Give each constant the fewest digits that keep that fitness, and a whole number if it can.

    Each gets a new place in the pool, since other terms may share the old one.
    """
    pool, n_features = breeder.pool, len(breeder.signs)
    for node in range(len(term)):
        if term[node] < n_features:
            continue
        exact, place = pool[term[node] - n_features], breeder.pool_size[0]
        term[node], breeder.pool_size[0] = n_features + place, place + 1
        unit, parts, last = 1.0, 1.0, np.nan  # powers of ten, which are exact from 1 up
        while 10 * unit <= abs(exact) < 1e20:
            unit *= 10
        for attempt in range(tuning.MOST_PLACES):
            steps = np.rint(exact * parts / unit)
            if attempt == 1:  # the first digit's other neighbour
                steps += 1 if steps * unit < exact else -1
            pool[place] = steps * unit / parts + 0.0
            if pool[place] != last and appraise(breeder, test, term, 0.0).fitness >= least_fitness:
                break
            last, pool[place] = pool[place], exact
            if attempt:
                unit, parts = (unit / 10, parts) if unit > 1 else (unit, parts * 10)


@kernel
def _is_same(first: np.ndarray, second: np.ndarray) -> bool:
    node = 0
    while node < len(first) == len(second) and first[node] == second[node]:
        node += 1
    return node == len(first) == len(second)


@subroutine
def _revise(
    design: DesignMatrix, breeder: TermBreeder, search: Search, row: int, cost: float
) -> float:
    """Try the best term that is found, or none, in place of that row's. Returns the new cost."""
    size, facts, (terms, fitness) = design.size[0], design.facts, search.finalists
    rest = size if row == GROWING else size - 1
    if row != GROWING:
        swap(design, row, rest)
    old = design.terms.codes[rest, : design.terms.sizes[rest] if rest < size else 0]
    _penalties(design, search, rest)
    if search.exact.longest[0] < 1:
        return cost
    _pose_tests(design, breeder, search, rest)
    best = _evolve(breeder, search, old)
    new = terms.codes[best, : terms.sizes[best] if fitness[best] > 0 else 0]
    search.counts[REVISIONS] += 1
    negligible = tuning.NEGLIGIBLE * search.exact.prices.node
    if not _is_same(new, old):
        _shorten(breeder, search.exact, new, fitness[best] - negligible)
        for own in range(size):
            facts[SAVED, own] = facts[WEIGHT, own]
        if len(new):
            add_term(design, breeder, new, 0)
        held = design.size[0]
        if len(old):
            set_aside(design, rest)
        trial = _cost(design, breeder, search)
        if trial < cost - negligible:
            return trial
        design.size[0] = held
        for own in range(held - 1, -1, -1):
            facts[WEIGHT, own] = facts[SAVED, own]
            if np.isnan(facts[SAVED, own]):
                set_aside(design, own)
        _cost(design, breeder, search)
    return cost


@entry
def revise(design: DesignMatrix, breeder: TermBreeder, search: Search, row: int, count: int) -> int:
    """Add terms while they pay, and then revisit each evolved one, from the last row back.

    Starts at `row`, and after `count` revisions returns the row to go on from, or 0 at the end.
    """
    cost = _cost(design, breeder, search)
    while row and count:
        before = cost
        if row == GROWING or not design.facts[GIVEN, row]:
            cost, count = _revise(design, breeder, search, row, cost), count - 1
        if row != GROWING:
            row = min(row, design.size[0]) - 1
        elif not cost < before:
            row = design.size[0] - 1 if search.revisits else 0
    return row
