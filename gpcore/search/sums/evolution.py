"""Steady-state evolution of the one term that would most improve a sum.

A term's gain is the fall in the loss that one Newton step would bring if the term joined the sum
and every weight were refitted: the score test. That costs a few dot products and no fit.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.logistic import substitute
from gpcore.engine.reductions import moments
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, put, tree_at
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import TermBreeder, sign_of
from gpcore.search.sums.breeding import breed, random_term
from gpcore.search.sums.constraints import Constraints, is_against, may_meet, movement
from gpcore.search.sums.sketch import Sketch, evaluate

OVERHEAD = 3  # nodes: a term's weight, the product with it, and the addition to the sum


@by_reference
class ScoreTest(NamedTuple):
    """What a new term must explain, and what it must pay."""

    rows: Sketch  # or all of them
    columns: np.ndarray  # the terms that stay in the sum, after a column of ones
    lower: np.ndarray  # the Cholesky factor of their Hessian
    ridge: float  # on the term's largest effect on any row
    node_penalty: float
    feature_penalties: np.ndarray  # above zero for those that the sum does not use yet
    longest: int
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


@entry
def charged_nodes(length: int) -> float:
    """The nodes that a term pays for. One long term is harder to read than two short."""
    return length + OVERHEAD + length * (length - 1) / tuning.LENGTH_SCALE


@kernel
def _penalty(test: ScoreTest, term: np.ndarray) -> float:
    penalty = test.node_penalty * charged_nodes(len(term))
    for node, code in enumerate(term):
        if 0 <= code < len(test.feature_penalties):
            is_first = True
            for earlier in term[:node]:
                is_first &= earlier != code
            penalty += is_first * test.feature_penalties[code]
    return penalty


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
    if len(term) > test.longest or sign_of(breeder, term) < 0:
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
    peak, penalty = reach * reach, _penalty(test, term)
    if not (1e-26 * centre * centre + 1e-200 < peak < 1e200 and variance >= 0):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)  # constant but for rounding, or overflowing
    if _is_forbidden(test.constraints, breeder, term, pull):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)
    if len(test.columns) > 1:
        if pull * pull / 2 < (bar + penalty) * tuning.LEAST_NOVELTY * variance:
            return Appraisal(-np.inf, 0.0, 0.0, 0.0)
        for i in range(count):
            weighted[i] = (values[i] - centre) * rows.curvature[i]
        substitute(test.lower, test.columns, weighted, shared)
        for j in range(len(test.columns)):
            variance -= shared[j] * shared[j]
    weight = pull / (max(variance, 0.0) + test.ridge * peak)
    return Appraisal(weight * pull / 2 - penalty, weight, centre, reach)


@kernel
def _tournament(population: Population, stream: np.ndarray) -> int:
    first, second = below(stream, len(population.fitness)), below(stream, len(population.fitness))
    return first if population.fitness[first] > population.fitness[second] else second


@kernel
def _worst(fitness: np.ndarray) -> int:
    worst = 0
    for member in range(len(fitness)):
        if fitness[member] < fitness[worst]:
            worst = member
    return worst


@kernel
def _is_new(fitness: np.ndarray, newcomer: float) -> bool:
    """A term that scores what a member scores is taken to be that member, however written."""
    repeats = 0
    for other in fitness:
        repeats += abs(other - newcomer) <= 1e-9 * abs(newcomer)
    return repeats == 0


@entry
def evolve(
    breeder: TermBreeder, test: ScoreTest, population: Population, children: int, mate: bool
) -> None:
    """Score the population afresh and breed from it; without `mate`, only try random terms."""
    stream, drafts = breeder.stream, breeder.drafts
    terms, fitness = population
    for member in range(len(terms.sizes)):
        fitness[member] = appraise(breeder, test, tree_at(terms, member), -np.inf).fitness
    for _ in range(children):
        has_parent = mate and uniform(stream) >= tuning.NEWCOMER_SHARE
        if has_parent and uniform(stream) < tuning.CROSSOVER_SHARE:
            child = tree_at(terms, _tournament(population, stream))
        else:
            child = drafts[0][: random_term(breeder, below(stream, 2 if has_parent else 3))]
        if has_parent:
            parent = tree_at(terms, _tournament(population, stream))
            child = drafts[1][: breed(breeder, parent, child, drafts[1])]
        worst = _worst(fitness)
        own = appraise(breeder, test, child, fitness[worst]).fitness
        if own > fitness[worst] and _is_new(fitness, own):
            put(terms, worst, child)
            fitness[worst] = own
