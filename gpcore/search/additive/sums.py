"""One class's formula, which is a weighted sum of terms, and the one move that changes it."""

import math
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import (
    BinaryProblem,
    Slopes,
    add_columns,
    fit_weights,
    inner,
    new_slopes,
    newton_step,
    penalised_loss,
)
from gpcore.engine.pool import evaluate_rows
from gpcore.engine.trees import decode
from gpcore.model.digits import rounded
from gpcore.model.formula import Sum, Term
from gpcore.search.additive.breeder import MOST_SKETCHED, extra_nodes, new_breeder, new_terms
from gpcore.search.additive.candidates import Work
from gpcore.search.additive.constraints import is_against, movement
from gpcore.search.additive.evolution import (
    OVERHEAD,
    Population,
    ScoreTest,
    appraise,
    charged_nodes,
    evolve,
)
from gpcore.search.additive.interactions import steer
from gpcore.search.additive.sample import MOST_POINTS, Sample
from gpcore.search.additive.settings import AdditiveSettings
from gpcore.search.additive.sketch import Sketch, all_rows, draw
from gpcore.search.additive.tidying import tidied

RIDGE = 0.01
POPULATION = 16
CHILDREN = 280  # in each revision, and two more for each feature
SKETCHED, POLISHERS = 640, 16
LONGEST = 9
NEGLIGIBLE = 0.1  # of the price of a node


class Prices(NamedTuple):
    node: float
    columns: np.ndarray  # what each costs to use at all


class Basis(NamedTuple):
    """A term of a sum that is being fitted."""

    codes: np.ndarray
    centre: float
    reach: float
    reads: frozenset[int]  # columns of the table
    moves: int  # with the monotonic columns


class DesignMatrix(NamedTuple):
    """`columns` holds ones, and then each term's values less its centre, over its reach."""

    terms: tuple[Basis, ...]
    columns: np.ndarray
    weights: np.ndarray

    @property
    def reads(self) -> frozenset[int]:
        return frozenset().union(*(term.reads for term in self.terms))

    def scores(self, offset: np.ndarray | float = 0.0) -> np.ndarray:
        scores = offset + np.zeros(self.columns.shape[1])
        add_columns(scores, self.columns, self.weights)
        return scores

    def without(self, slot: int) -> "DesignMatrix":
        kept = np.arange(len(self.weights)) != slot + 1
        terms = self.terms[:slot] + self.terms[slot + 1 :]
        return DesignMatrix(terms, self.columns[kept], self.weights[kept])


class Reviser:
    """Holds one class's sum, and a population that lives on from one revision to the next.

    An `offset` is added to the sum to give the class's log-odds against all the others.
    """

    def __init__(self, sample: Sample, label: int, settings: AdditiveSettings, seed: int) -> None:
        n_features, n_rows = sample.columns.shape
        self.design = DesignMatrix((), np.ones((1, n_rows)), np.zeros(1))
        self.work = Work()
        self._scratch = np.empty((3, max(n_rows, MOST_SKETCHED + 64, settings.max_nodes)))
        self._sample, self._settings = sample, settings
        self._constraints = settings.constraints if settings.constraints.is_active else None
        self._rows, self._slopes = (
            BinaryProblem(sample.targets[label], sample.weights),
            new_slopes(n_rows),
        )
        self._breeder = new_breeder(
            sample, settings.primitives, settings.given, seed, settings.definitions
        )
        self._population = Population(
            new_terms(POPULATION, self._breeder.longest), np.zeros(POPULATION)
        )
        children = CHILDREN * (2 if n_rows >= MOST_POINTS else 1)  # of the largest tables
        self._children = int(settings.effort * (children + 2 * min(n_features, 1000)))
        for codes, size in zip(*self._breeder.given, strict=True):
            self.design = self._with_term(self.design, codes[:size])

    @property
    def is_full(self) -> bool:
        return self._room(self.design) < 1

    @property
    def is_monotonic(self) -> bool:
        """False only while one of the user's terms has a weight against a monotonic column."""
        return not any(_against(self.design))

    def _with_term(self, rest: DesignMatrix, codes: np.ndarray) -> DesignMatrix:
        breeder, groups = self._breeder, self._sample.groups
        values, weights = np.empty(rest.columns.shape[1]), self._rows.weights
        evaluate_rows(breeder.loader, codes, breeder.pool, 0, values)
        centre = inner(values, weights) / inner(rest.columns[0], weights)
        reach = float(np.abs(values - centre).max()) or 1.0
        reads = frozenset(groups[codes[(codes >= 0) & (codes < len(groups))]].tolist())
        moves = 0
        if self._constraints:
            moves = movement(self._constraints, codes, breeder.pool, breeder.drafts[3])
        return DesignMatrix(
            (*rest.terms, Basis(codes, centre, reach, reads, moves)),
            np.vstack([rest.columns, (values - centre) / reach]),
            np.append(rest.weights, 0.0),
        )

    def _room(self, rest: DesignMatrix) -> int:
        """The longest term that may join `rest`."""
        used = sum(len(term.codes) + OVERHEAD for term in rest.terms)
        longest = LONGEST + extra_nodes(self._settings.definitions)
        return min(longest, self._settings.max_nodes - used - OVERHEAD)

    def sum(self) -> Sum:
        """With short weights, whose rounding the intercept makes up for, and tidied."""
        intercept, *weights = self.design.weights.tolist()
        terms, n_given = [], len(self._settings.given)
        for term, weight in zip(self.design.terms, weights, strict=True):
            weight = rounded(weight / term.reach, 3 if abs(weight) < 20 else 4)
            intercept -= weight * term.centre
            tree = decode(term.codes, len(self._sample.columns), self._breeder.pool)
            terms.append(Term(weight, tree))
        groups, max_nodes = self._sample.groups, self._settings.max_nodes
        return tidied(intercept, terms[:n_given], terms[n_given:], groups, max_nodes)

    def refit(self, offset: np.ndarray) -> None:
        self.design = self._fitted(self.design, offset)

    def steer(self, offset: np.ndarray, bins: np.ndarray) -> None:
        """Have new terms made from the features and pairs that the residuals point to."""
        penalised_loss(self._rows, self.design.scores(offset), 0, self.design.weights, self._slopes)
        steer([self._breeder], bins, self._slopes.residual, self._sample.shares)

    def revise(self, slot: int, offset: np.ndarray, prices: Prices) -> bool:
        """Replace or drop the term at `slot`, or add one if there is none, where that pays.

        A replacement goes last. Returns whether anything changed.
        """
        cost = self._cost(self.design, offset, prices)
        trial = self.design.without(slot)
        rough, test = self._score_tests(slot, trial, prices)
        old = self.design.terms[slot].codes if slot < len(self.design.terms) else None
        new = self._evolve(rough, test, old) if test.longest > 0 else None
        if np.array_equal(new, old):  # type: ignore[arg-type]
            return False
        if new is not None:
            trial = self._with_term(trial, new)
        trial = self._fitted(trial, offset)
        pays = self._cost(trial, offset, prices) < cost - NEGLIGIBLE * prices.node
        pays = pays and sum(_against(trial)) <= sum(_against(self.design))
        if pays:
            self.design = trial
        return pays

    def _fitted(self, trial: DesignMatrix, offset: np.ndarray) -> DesignMatrix:
        """With fitted weights, and without the evolved terms that then break a constraint."""
        weights = fit_weights(self._rows, trial.columns, offset, RIDGE, trial.weights)
        trial, n_given = trial._replace(weights=weights), len(self._settings.given)
        against = _against(trial)[n_given:]
        if any(against):
            return self._fitted(trial.without(n_given + against.index(True)), offset)
        return trial

    def _cost(self, trial: DesignMatrix, offset: np.ndarray, prices: Prices) -> float:
        """Leaves the slopes of the trial's loss in `_slopes`."""
        cost = penalised_loss(self._rows, trial.scores(offset), RIDGE, trial.weights, self._slopes)
        for term in trial.terms:
            cost += prices.node * charged_nodes(len(term.codes))
        return cost + math.fsum(prices.columns[list(trial.reads)])

    def _score_tests(
        self, slot: int, rest: DesignMatrix, prices: Prices
    ) -> tuple[ScoreTest, ScoreTest]:
        """What is left to explain without the term at `slot`: on a sketch, and on all rows."""
        (_, residual, curvature), breeder = self._slopes, self._breeder
        if slot < len(self.design.terms):
            residual += curvature * self.design.columns[slot + 1] * self.design.weights[slot + 1]
        unpaid = prices.columns.copy()
        unpaid[list(rest.reads)] = 0
        charges = RIDGE, prices.node, unpaid[self._sample.groups]
        limits = self._room(rest), self._constraints

        def test(rows: Sketch, columns: np.ndarray, weights: np.ndarray) -> ScoreTest:
            """Takes out of the residuals what a Newton step of the other terms would explain."""
            size = columns.shape[1]
            slopes = Slopes(self._slopes.loss, rows.residual[:size], rows.curvature[:size])
            step = newton_step(columns, slopes, RIDGE, weights)
            slopes.residual[:] -= slopes.curvature * DesignMatrix((), columns, step.change).scores()
            return ScoreTest(rows, columns, step.lower, *charges, *limits, self._scratch)

        sketch = breeder.sketch
        exact = test(all_rows(sketch, breeder.loader, residual, curvature), *rest[1:])
        draw(sketch, breeder.stream, residual, curvature, SKETCHED)
        columns = rest.columns.take(sketch.rows[: sketch.size[0]], axis=1)
        return test(sketch, columns, np.zeros_like(rest.weights)), exact

    def _evolve(
        self, rough: ScoreTest, test: ScoreTest, incumbent: np.ndarray | None
    ) -> np.ndarray | None:
        """The best term found for the test, if it is worth its price. Most are tried roughly."""
        terms, fitness = self._population
        polishers = int(self._settings.effort * POLISHERS)
        self._breeder = self._breeder.with_room(self._children + polishers + 1)
        for own, children in (rough, self._children), (test, polishers):
            if incumbent is not None:
                worst = np.argmin(fitness)
                terms.codes[worst, : len(incumbent)], terms.sizes[worst] = incumbent, len(incumbent)
            evolve(self._breeder, own, self._population, children, self._settings.breed)
            self.work += Work(
                POPULATION + children, (POPULATION + children) * int(own.rows.size[0])
            )
        best = np.argmax(fitness)
        if not fitness[best] > 0:
            return None
        codes = terms.codes[best, : terms.sizes[best]].copy()
        if not np.array_equal(codes, incumbent):  # type: ignore[arg-type]
            self._shorten_constants(codes, test, fitness[best] - NEGLIGIBLE * test.node_price)
        return codes

    def _shorten_constants(self, codes: np.ndarray, test: ScoreTest, least_fitness: float) -> None:
        """Each gets a new place in the pool, since other terms may share the old one."""
        pool, size, n_features = (
            self._breeder.pool,
            self._breeder.pool_size,
            len(self._sample.columns),
        )
        for node in np.flatnonzero(codes >= n_features):
            exact, place = float(pool[codes[node] - n_features]), int(size[0])
            codes[node], size[0] = n_features + place, place + 1
            for digits in range(1, 18):
                pool[place] = rounded(exact, digits)
                if appraise(self._breeder, test, codes, -np.inf).fitness >= least_fitness:
                    break


def _against(design: DesignMatrix) -> list[bool]:
    pairs = zip(design.terms, design.weights[1:].tolist(), strict=True)
    return [bool(term.moves) and is_against(term.moves, weight) for term, weight in pairs]
