"""Steady-state evolution of the one term that would most improve a sum.

A term's gain is the fall in the loss that one Newton step would bring if the term joined the sum
and every weight were refitted: the score test. That costs a few dot products and no fit.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, put, tree_at
from gpcore.search.additive.breeding import Breeder, aim, breed, random_term
from gpcore.search.additive.logistic import substitute
from gpcore.search.additive.reductions import dot, largest_product
from gpcore.search.additive.terms import ZERO, Bench, burden, evaluate_rows

NEWCOMER_SHARE = 0.3  # of the children are random terms
CROSSOVER_SHARE = 0.3  # of the others have a member as their mate, and the rest a random term
LEAST_NOVELTY = 0.02  # a term is assumed to have this share of its variance outside the sum


class Niche(NamedTuple):
    """What a new term must explain, and what it may cost."""

    residual: np.ndarray
    curvature: np.ndarray
    columns: np.ndarray  # the terms that stay in the sum, after a column of ones
    lower: np.ndarray  # the Cholesky factor of their Hessian
    ridge: float  # on the term's largest effect on any row
    price: float  # of a node
    longest: int
    scratch: np.ndarray  # two rows as long as the residual, or as the list of columns


class Population(NamedTuple):
    terms: Forest
    fitness: np.ndarray


class Appraisal(NamedTuple):
    fitness: float  # the gain, less the price of the nodes
    weight: float
    centre: float
    reach: float  # the furthest that a value lies from the centre


@entry
def appraise(bench: Bench, niche: Niche, term: np.ndarray, start: int, bar: float) -> Appraisal:
    """Score a term on the rows from `start`, which are the niche's.

    Leaves its values, less their centre, in `bench.values`. A term far below the fitness `bar`
    is refused before the costly comparison with the sum's terms.
    """
    if len(term) > niche.longest:
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)
    values, curvature = bench.values[: len(niche.residual)], niche.curvature
    weighted, shared = niche.scratch[0], niche.scratch[1]
    evaluate_rows(bench, term, start, start + len(values))
    centre = dot(values, curvature) / dot(curvature, niche.columns[0])
    for i in range(len(values)):
        values[i] -= centre
        weighted[i] = values[i] * curvature[i]
    peak, variance = largest_product(values, values), dot(values, weighted)
    if not (1e-26 * centre * centre + 1e-200 < peak < 1e200 and variance >= 0):
        return Appraisal(-np.inf, 0.0, 0.0, 0.0)  # constant but for rounding, or overflowing
    pull, charge = dot(values, niche.residual), niche.price * burden(len(term))
    if len(niche.columns) > 1:
        if pull * pull / 2 < (bar + charge) * LEAST_NOVELTY * variance:
            return Appraisal(-np.inf, 0.0, 0.0, 0.0)
        substitute(niche.lower, niche.columns, weighted, shared)
        for j in range(len(niche.columns)):
            variance -= shared[j] * shared[j]
    weight = pull / (max(variance, 0.0) + niche.ridge * peak)
    return Appraisal(weight * pull / 2 - charge, weight, centre, np.sqrt(peak))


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
    breeder: Breeder, bench: Bench, niche: Niche, population: Population, children: int, mate: bool
) -> None:
    """Score the population afresh and breed from it; without `mate`, only try random terms."""
    stream, drafts = breeder.stream, breeder.drafts
    terms, fitness = population
    aim(breeder, niche.residual)
    for member in range(len(terms.sizes)):
        fitness[member] = appraise(bench, niche, tree_at(terms, member), ZERO, -np.inf).fitness
    for _ in range(children):
        has_parent = mate and uniform(stream) >= NEWCOMER_SHARE
        if has_parent and uniform(stream) < CROSSOVER_SHARE:
            child = tree_at(terms, _tournament(population, stream))
        else:
            child = drafts[0][: random_term(breeder, bench, below(stream, 2 if has_parent else 3))]
        if has_parent:
            parent = tree_at(terms, _tournament(population, stream))
            child = drafts[1][: breed(breeder, bench, parent, child, drafts[1])]
        worst = _worst(fitness)
        own = appraise(bench, niche, child, ZERO, fitness[worst]).fitness
        if own > fitness[worst] and _is_new(fitness, own):
            put(terms, worst, child)
            fitness[worst] = own
