"""Steady-state evolution of the one term that would most improve a sum.

A term's gain is the fall in the loss that one Newton step would bring if the term joined the sum
and every weight were refitted: the score test. That costs a few dot products and no fit.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel, subroutine
from gpcore.engine.logistic import substitute
from gpcore.engine.reductions import dot, moments
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, put, tree_at
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import TermBreeder, sign_of
from gpcore.search.sums.breeding import breed, random_term
from gpcore.search.sums.constraints import Constraints, is_against, may_meet, movement
from gpcore.search.sums.legibility import TermPrices, is_legible, owner_of, penalty
from gpcore.search.sums.sketch import Sketch, evaluate


@by_reference
class ScoreTest(NamedTuple):
    """What a new term must explain, and what it must pay."""

    rows: Sketch  # or all of them
    columns: np.ndarray  # ones, and then the terms that stay in the sum
    size: np.ndarray  # as its one element: how many of those are in use
    lower: np.ndarray  # the Cholesky factor of their Hessian
    ridge: float  # on the term's largest effect on any row
    prices: TermPrices
    longest: np.ndarray  # as its one element: the most nodes that the term may have
    constraints: Constraints | None
    scratch: np.ndarray  # three rows as long as the sample, or as the list of columns


class Population(NamedTuple):
    terms: Forest
    fitness: np.ndarray


class Appraisal(NamedTuple):
    fitness: float  # the gain, less the penalty
    weight: float
    centre: float
    reach: float  # the furthest that a value lies from the centre


@kernel
def _has_twin(test: ScoreTest, term: np.ndarray, values: np.ndarray, centre: float) -> bool:
    """Whether a term of the same one feature is nearly the same, as one with a nearby cut is."""
    owner = owner_of(term, len(test.prices.groups))
    for row in range(1, test.size[0] if owner >= 0 else 0):
        if test.prices.owners[row] == owner:
            other = test.columns[row][: len(values)]
            count, first, second, shared, total, _, _ = moments(
                values, centre, test.columns[0], other
            )
            spreads = (second - first * first / count) * (dot(other, other) - total * total / count)
            shared -= first * total / count
            if shared * shared > tuning.TWIN_CORRELATION**2 * spreads:
                return True
    return False


@kernel
def _is_forbidden(
    constraints: Constraints | None, breeder: TermBreeder, term: np.ndarray, weight: float
) -> bool:
    """Without constraints, their kernels are not compiled."""
    if constraints is None:
        return False
    moves = movement(constraints, term, breeder.pool, breeder.drafts[3])
    return is_against(moves, weight) or not may_meet(constraints, term)


@entry
def appraise(breeder: TermBreeder, test: ScoreTest, term: np.ndarray, bar: float) -> Appraisal:
    """Score a term on the test's rows, and leave its values in `test.scratch[0]`.

    A term far below the fitness `bar` is refused before the costly comparison with the sum's terms.
    """
    prices, size = test.prices, test.size[0]
    if len(term) > test.longest[0] or (prices.node > 0 and not is_legible(prices, term)):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)
    if sign_of(breeder, term) < 0:
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)
    rows, count = test.rows, test.rows.size[0]
    values, weighted, shared = test.scratch[0][:count], test.scratch[1][:count], test.scratch[2]
    evaluate(rows, term, breeder.pool, values)
    centre = values[0]
    for _ in range(2):  # the first row's value will do as a shift, unless it lies far out
        sums = moments(values, centre, rows.curvature, rows.residual)
        total, first, second, pull, drift, above, under = sums
        mean = first / total
        centre, variance, pull = centre + mean, second - mean * first, pull - mean * drift
        if variance > 1e-4 * second:
            break
    reach = max(above - mean, under + mean)
    peak, price = reach * reach, penalty(prices, term, size) if prices.node > 0 else 0.0
    if not (1e-26 * centre * centre + 1e-200 < peak < 1e200 and variance >= 0):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)  # constant but for rounding, or overflowing
    if _is_forbidden(test.constraints, breeder, term, pull):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)
    if size > 1:
        if pull * pull / 2 < (bar + price) * tuning.LEAST_NOVELTY * variance:
            return Appraisal(-np.inf, 0.0, 0.0, 0.0)
        for i in range(count):
            weighted[i] = (values[i] - centre) * rows.curvature[i]
        substitute(test.lower, test.columns[:size], weighted, shared)
        for j in range(size):
            variance -= shared[j] * shared[j]
    weight = pull / (max(variance, 0.0) + test.ridge * peak)
    fitness = weight * pull / 2 - price
    if fitness > bar and _has_twin(test, term, values, centre):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)
    return Appraisal(fitness, weight, centre, reach)


@kernel
def _tournament(population: Population, stream: np.ndarray) -> int:
    first, second = below(stream, len(population.fitness)), below(stream, len(population.fitness))
    return first if population.fitness[first] > population.fitness[second] else second


@subroutine
def extreme(fitness: np.ndarray, sign: int) -> int:
    """The first of the best members if `sign` is 1, or of the worst if it is -1."""
    found = 0
    for member in range(len(fitness)):
        if sign * fitness[member] > sign * fitness[found]:
            found = member
    return found


@kernel
def _is_new(fitness: np.ndarray, newcomer: float) -> bool:
    """A term that scores what a member scores is taken to be that member, however written."""
    repeats = 0
    for other in fitness:
        repeats += abs(other - newcomer) <= 1e-9 * abs(newcomer)
    return repeats == 0


@entry
def try_terms(
    breeder: TermBreeder,
    test: ScoreTest,
    population: Population,
    parents: Population,
    count: int,
    bred_share: float,
) -> None:
    """Try `count` terms, each of which takes the worst member's place if it is better.

    They are random terms, or that share of them is bred from `parents`.
    """
    stream, drafts = breeder.stream, breeder.drafts
    terms, fitness = population
    is_boosting, worst = test.prices.node == 0, extreme(fitness, -1)
    for _ in range(count):
        has_parent = uniform(stream) < bred_share
        if has_parent and not is_boosting and uniform(stream) < tuning.CROSSOVER_SHARE:
            child = tree_at(parents.terms, _tournament(parents, stream))
        else:
            steps = below(stream, 2 if has_parent else 3 + is_boosting)
            child = drafts[0][: random_term(breeder, steps)]
        if has_parent:
            parent = tree_at(parents.terms, _tournament(parents, stream))
            child = drafts[1][: breed(breeder, parent, child, drafts[1])]
        own = appraise(breeder, test, child, fitness[worst]).fitness
        if own > fitness[worst] and _is_new(fitness, own):
            put(terms, worst, child)
            fitness[worst] = own
            worst = extreme(fitness, -1)
