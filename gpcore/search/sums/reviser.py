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
from gpcore.expression.rounding import rounded, shortest
from gpcore.model.formula import Sum, Term
from gpcore.search.codes import to_tree
from gpcore.search.forms.candidates import Work
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import extra_nodes, new_breeder, new_terms, steer
from gpcore.search.sums.constraints import is_against, movement
from gpcore.search.sums.evolution import (
    OVERHEAD,
    Population,
    ScoreTest,
    appraise,
    charged_nodes,
    evolve,
)
from gpcore.search.sums.sketch import Sketch, all_rows, draw
from gpcore.search.sums.tidying import Tidier


class Penalties(NamedTuple):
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

    def __init__(
        self, sample: Sample, label: int, settings: FormSettings, tidier: Tidier, seed: int
    ) -> None:
        n_features, n_rows = sample.columns.shape
        self.design = DesignMatrix((), np.ones((1, n_rows)), np.zeros(1))
        self.work = Work()
        self._scratch = np.empty((3, max(n_rows, tuning.MOST_SKETCHED + 64, settings.max_nodes)))
        self._sample, self._settings, self._tidier = sample, settings, tidier
        self._constraints = settings.constraints if settings.constraints.is_active else None
        self._rows, self._slopes = (
            BinaryProblem(sample.targets[label], sample.weights),
            new_slopes(n_rows),
        )
        self._breeder = new_breeder(
            sample, settings.primitives, settings.given, seed, settings.definitions
        )
        self._population = Population(
            new_terms(tuning.POPULATION, self._breeder.longest), np.zeros(tuning.POPULATION)
        )
        children = tuning.CHILDREN * (
            2 if n_rows >= tuning.MOST_POINTS else 1
        )  # of the largest tables
        self._children = int(settings.effort * (children + 2 * min(n_features, 1000)))
        for codes, size in zip(*self._breeder.given, strict=True):
            self.design = self._with_term(self.design, codes[:size])

    @property
    def is_full(self) -> bool:
        return self._room(self.design) < 1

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
        if len(rest.terms) == self._settings.max_terms:
            return 0
        used = sum(len(term.codes) + OVERHEAD for term in rest.terms)
        longest = tuning.LONGEST_EVOLVED + extra_nodes(self._settings.definitions)
        return min(longest, self._settings.max_nodes - used - OVERHEAD)

    def sum(self) -> Sum:
        """With short weights, whose rounding the intercept makes up for, and tidied."""
        intercept, *weights = self.design.weights.tolist()
        terms, given = [], self._settings.given
        for term, weight in zip(self.design.terms, weights, strict=True):
            weight = rounded(weight / term.reach, 3 if abs(weight) < tuning.STRONG_EFFECT else 4)
            intercept -= weight * term.centre
            tree = to_tree(term.codes, len(self._sample.columns), self._breeder.pool)
            terms.append(Term(weight, tree))
        as_written = [Term(term.weight, tree) for term, tree in zip(terms, given, strict=False)]
        return self._tidier.sum(intercept, as_written, terms[len(given) :])

    def refit(self, offset: np.ndarray) -> None:
        self.design = self._fitted(self.design, offset)

    def steer(self, offset: np.ndarray, bins: np.ndarray) -> None:
        """Have new terms made from the features and pairs that the residuals point to."""
        penalised_loss(self._rows, self.design.scores(offset), 0, self.design.weights, self._slopes)
        steer([self._breeder], bins, self._slopes.residual, self._sample.shares)

    def revise(self, slot: int, offset: np.ndarray, penalties: Penalties) -> bool:
        """Replace or drop the term at `slot`, or add one if there is none, where that pays.

        A replacement goes last. Returns whether anything changed.
        """
        cost = self._cost(self.design, offset, penalties)
        trial = self.design.without(slot)
        rough, test = self._score_tests(slot, trial, penalties)
        old = self.design.terms[slot].codes if slot < len(self.design.terms) else None
        new = self._evolve(rough, test, old) if test.longest > 0 else None
        if np.array_equal(new, old):  # type: ignore[arg-type]
            return False
        if new is not None:
            trial = self._with_term(trial, new)
        trial = self._fitted(trial, offset)
        pays = self._cost(trial, offset, penalties) < cost - tuning.NEGLIGIBLE * penalties.node
        if pays:
            self.design = trial
        return pays

    def _fitted(self, trial: DesignMatrix, offset: np.ndarray) -> DesignMatrix:
        """With fitted weights. Where one is against a constraint, a given term's is held at zero,
        and an evolved term is dropped."""
        columns, weights, n_given = trial.columns, trial.weights, len(self._settings.given)
        while True:
            weights = fit_weights(self._rows, columns, offset, tuning.RIDGE, weights)
            against = _against(fitted := trial._replace(weights=weights))
            if not any(against):
                return fitted
            if (slot := against.index(True)) >= n_given:
                return self._fitted(fitted.without(slot), offset)
            columns = columns.copy()
            columns[slot + 1] = weights[slot + 1] = 0.0

    def _cost(self, trial: DesignMatrix, offset: np.ndarray, penalties: Penalties) -> float:
        """Leaves the slopes of the trial's loss in `_slopes`."""
        cost = penalised_loss(
            self._rows, trial.scores(offset), tuning.RIDGE, trial.weights, self._slopes
        )
        for term in trial.terms:
            cost += penalties.node * charged_nodes(len(term.codes))
        return cost + math.fsum(penalties.columns[list(trial.reads)])

    def _score_tests(
        self, slot: int, rest: DesignMatrix, penalties: Penalties
    ) -> tuple[ScoreTest, ScoreTest]:
        """What is left to explain without the term at `slot`: on a sketch, and on all rows."""
        (_, residual, curvature), breeder = self._slopes, self._breeder
        if slot < len(self.design.terms):
            residual += curvature * self.design.columns[slot + 1] * self.design.weights[slot + 1]
        unpaid = penalties.columns.copy()
        unpaid[list(rest.reads)] = 0
        charges = tuning.RIDGE, penalties.node, unpaid[self._sample.groups]
        limits = self._room(rest), self._constraints

        def test(rows: Sketch, columns: np.ndarray, weights: np.ndarray) -> ScoreTest:
            """Takes out of the residuals what a Newton step of the other terms would explain."""
            size = columns.shape[1]
            slopes = Slopes(self._slopes.loss, rows.residual[:size], rows.curvature[:size])
            step = newton_step(columns, slopes, tuning.RIDGE, weights)
            slopes.residual[:] -= slopes.curvature * DesignMatrix((), columns, step.change).scores()
            return ScoreTest(rows, columns, step.lower, *charges, *limits, self._scratch)

        sketch = breeder.sketch
        exact = test(all_rows(sketch, breeder.loader, residual, curvature), *rest[1:])
        draw(sketch, breeder.stream, residual, curvature, tuning.SKETCHED)
        columns = rest.columns.take(sketch.rows[: sketch.size[0]], axis=1)
        return test(sketch, columns, np.zeros_like(rest.weights)), exact

    def _evolve(
        self, rough: ScoreTest, test: ScoreTest, incumbent: np.ndarray | None
    ) -> np.ndarray | None:
        """The best term found for the test, if it is worth its penalty. Most are tried roughly."""
        terms, fitness = self._population
        polishers = int(self._settings.effort * tuning.POLISHERS)
        self._breeder = self._breeder.with_room(self._children + polishers + 1)
        for own, children in (rough, self._children), (test, polishers):
            if incumbent is not None:
                worst = np.argmin(fitness)
                terms.codes[worst, : len(incumbent)], terms.sizes[worst] = incumbent, len(incumbent)
            evolve(self._breeder, own, self._population, children, self._settings.breed)
            self.work += Work(
                tuning.POPULATION + children, (tuning.POPULATION + children) * int(own.rows.size[0])
            )
        best = np.argmax(fitness)
        if not fitness[best] > 0:
            return None
        codes = terms.codes[best, : terms.sizes[best]].copy()
        if not np.array_equal(codes, incumbent):  # type: ignore[arg-type]
            self._shorten_constants(
                codes, test, fitness[best] - tuning.NEGLIGIBLE * test.node_penalty
            )
        return codes

    def _shorten_constants(self, codes: np.ndarray, test: ScoreTest, least_fitness: float) -> None:
        """Each gets a new place in the pool, since other terms may share the old one."""
        pool, size = self._breeder.pool, self._breeder.pool_size
        n_features = len(self._sample.columns)

        def is_close_enough(value: float) -> bool:
            pool[size[0] - 1] = value
            return appraise(self._breeder, test, codes, -np.inf).fitness >= least_fitness

        for node in np.flatnonzero(codes >= n_features):
            exact = float(pool[codes[node] - n_features])
            codes[node], size[0] = n_features + size[0], size[0] + 1
            pool[size[0] - 1] = shortest(exact, is_close_enough)


def _against(design: DesignMatrix) -> list[bool]:
    pairs = zip(design.terms, design.weights[1:].tolist(), strict=True)
    return [bool(term.moves) and is_against(term.moves, weight) for term, weight in pairs]
