"""One class's sum, as Python sees it: what its kernels work on, and the sums that they leave."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpcore.engine.logistic import BinaryProblem, minimise, new_newton_space
from gpcore.engine.machine import aligned_zeros
from gpcore.expression.rounding import rounded
from gpcore.expression.tree import Node
from gpcore.model.formula import Sum, Term
from gpcore.search.codes import to_tree
from gpcore.search.forms.candidates import Work
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import extra_nodes, new_breeder, new_terms, steer
from gpcore.search.sums.constraints import is_against, movement
from gpcore.search.sums.design import CENTRE, GIVEN, REACH, WEIGHT, add_term, fit, new_design
from gpcore.search.sums.evolution import Population, ScoreTest
from gpcore.search.sums.legibility import OVERHEAD, free_prices
from gpcore.search.sums.revision import GROWING, REVISIONS, ROWS, TREES, Search, revise
from gpcore.search.sums.sketch import all_rows


class Reviser:
    """`scales` are the features', as `legibility` wants them."""

    def __init__(
        self, sample: Sample, label: int, settings: FormSettings, scales: np.ndarray, seed: int
    ) -> None:
        (n_features, n_rows), given = sample.columns.shape, settings.given
        self._sample, self._settings = sample, settings
        self._trees: dict[bytes, Node] = {}
        self._breeder = breeder = new_breeder(
            sample, settings.primitives, given, seed, tuning.SKETCHED, settings.definitions
        )
        nodes = settings.max_nodes - int((breeder.given.sizes + OVERHEAD).sum())
        terms = min(max(nodes, 0) // (1 + OVERHEAD), tuning.MOST_TERMS)
        terms = min(terms, settings.max_terms - len(given)) if settings.max_terms else terms
        room = len(given) + terms + 2  # with the intercept and a term on trial
        rows = BinaryProblem(sample.targets[label], sample.weights)
        self._design = design = new_design(rows, room, breeder.longest)
        for number, size in enumerate(breeder.given.sizes):
            add_term(design, breeder, breeder.given.codes[number, :size], number + 1)
        exact = ScoreTest(
            all_rows(
                breeder.sketch,
                breeder.loader,
                aligned_zeros((n_rows,), np.float64),
                design.space.slopes.curvature,
            ),
            design.columns,
            np.ones(1, np.int64),
            np.zeros((room + 1, room)),
            tuning.RIDGE,
            free_prices(sample, room, breeder.longest)._replace(scales=scales),
            np.zeros(1, np.int64),
            settings.constraints if settings.constraints.is_active else None,
            aligned_zeros((3, max(n_rows, len(breeder.sketch.rows), room)), np.float64),
        )
        rough = exact._replace(
            rows=breeder.sketch,
            columns=aligned_zeros((room, len(breeder.sketch.rows)), np.float64),
            lower=exact.lower.copy(),
        )
        effort = settings.effort * (2 if n_rows >= tuning.MOST_POINTS else 1)
        extra = settings.effort * tuning.CHILDREN_PER_FEATURE * min(n_features, 1000)
        self._search = Search(
            rough,
            exact,
            Population(new_terms(tuning.POPULATION, breeder.longest), np.zeros(tuning.POPULATION)),
            Population(new_terms(tuning.FINALISTS, breeder.longest), np.zeros(tuning.FINALISTS)),
            np.zeros(len(exact.prices.unpaid)),
            np.zeros(room),
            nodes,
            terms,
            tuning.LONGEST_EVOLVED + extra_nodes(settings.definitions),
            tuning.SKETCHED,
            int(effort * tuning.CHILDREN + extra),
            int(effort * tuning.RIVALS + extra),
            int(settings.effort * tuning.POLISHERS),
            (1 - tuning.NEWCOMER_SHARE) * settings.breed,
            settings.revisit,
            np.zeros(3, np.int64),
        )

    @property
    def work(self) -> Work:
        return Work(*self._search.counts[[TREES, ROWS]].tolist())

    @property
    def n_revisions(self) -> int:
        return int(self._search.counts[REVISIONS])

    @property
    def _evolved(self) -> np.ndarray:
        """Their rows."""
        return 1 + np.flatnonzero(self._design.facts[GIVEN, 1 : self._design.size[0]] == 0)

    @property
    def is_full(self) -> bool:
        sizes = self._design.terms.sizes[self._evolved] + OVERHEAD
        search = self._search
        return len(sizes) >= search.max_terms or sizes.sum() + OVERHEAD >= search.max_nodes

    @property
    def scores(self) -> np.ndarray:
        return self._design.space.scores - self._design.offset

    @property
    def columns(self) -> np.ndarray:
        """Those of the table that it reads."""
        terms, groups = self._design.terms, self._sample.groups
        codes, sizes = (own[1 : self._design.size[0]] for own in terms)
        codes = codes[np.arange(codes.shape[1]) < sizes[:, None]]
        return groups[codes[(codes >= 0) & (codes < len(groups))]]

    def refit(self, offset: np.ndarray) -> None:
        """The offset is added to the sum, to give the class's log-odds against all the others."""
        self._design.offset[:] = offset
        fit(self._design, self._breeder, self._search.exact.constraints, tuning.TOLERANCE)

    def steer(self, bins: np.ndarray) -> None:
        """Have new terms made from the features and pairs that the residuals point to."""
        steer([self._breeder], bins, self._design.space.slopes.residual, self._sample.shares)

    def revise(self, penalty: float, column_penalties: np.ndarray, revisit: bool) -> Iterator[None]:
        """Add terms while they pay that much a node, and then try to replace or drop each.

        Yields after every few revisions.
        """
        search, row = self._search, GROWING
        prices = search.exact.prices._replace(
            node=penalty, piece=tuning.PIECE_NODES * penalty, joint=tuning.JOINT_NODES * penalty
        )
        search = search._replace(
            rough=search.rough._replace(prices=prices),
            exact=search.exact._replace(prices=prices),
            column_penalties=column_penalties,
            revisits=revisit,
        )
        children = max(search.children, search.rivals) + search.polishers + 1
        while row:
            self._breeder = self._breeder.with_room(tuning.REVISIONS_AT_ONCE * children)
            row = revise(self._design, self._breeder, search, row, tuning.REVISIONS_AT_ONCE)
            yield

    def sum(self) -> Sum:
        """Untidied, with the given terms first."""
        size = int(self._design.size[0])
        return self._sum(range(size), self._design.facts[WEIGHT, :size])

    def pruned(self, least_nodes: int) -> Iterator[tuple[Sum, np.ndarray]]:
        """Ever shorter sums with their scores, down to about so many nodes.

        Each lacks the term that was worth least for its nodes, by Wald's test.
        """
        design, size = self._design, int(self._design.size[0])
        rows, weights = np.arange(size), design.facts[WEIGHT, :size].copy()
        nodes, is_kept = design.terms.sizes + OVERHEAD, design.facts[GIVEN] > 0
        is_kept[0] = True
        columns = aligned_zeros((size, len(design.offset)), np.float64)
        columns[:], space = design.columns[:size], new_newton_space(*columns.shape)
        while nodes[rows[1:]].sum() >= least_nodes:
            minimise(
                design.rows, columns, design.offset, tuning.RIDGE, weights, tuning.TOLERANCE, space
            )
            if len(rows) < size and not any(map(self._is_against, rows[1:], weights[1:])):
                yield self._sum(rows.tolist(), weights), space.scores - design.offset
            if len(rows) <= 2 or is_kept[rows].all():
                return
            worth = weights * weights / _variances(space.factor[: len(rows), : len(rows)])
            weakest = np.where(is_kept[rows], np.inf, worth / nodes[rows]).argmin()
            for own in rows, weights, columns:
                own[weakest] = own[-1]
            rows, weights, columns = rows[:-1], weights[:-1], columns[:-1]

    def _is_against(self, row: int, weight: float) -> bool:
        if (constraints := self._search.exact.constraints) is None:
            return False
        term, breeder = self._codes(row), self._breeder
        return is_against(movement(constraints, term, breeder.pool, breeder.drafts[3]), weight)

    def _sum(self, rows: Sequence[int], weights: np.ndarray) -> Sum:
        """With short weights, whose rounding the intercept makes up for."""
        (intercept, *rest), facts = weights.tolist(), self._design.facts[:, rows].T.tolist()
        terms = [Term(0.0, tree) for tree in self._settings.given]
        for row, weight, own in zip(rows[1:], rest, facts[1:], strict=True):
            weight = rounded(weight / own[REACH], 3 if abs(weight) < tuning.STRONG_EFFECT else 4)
            intercept -= weight * own[CENTRE]
            if number := int(own[GIVEN]):
                terms[number - 1] = terms[number - 1]._replace(weight=weight)
            else:
                terms.append(Term(weight, self._tree(row)))
        return Sum(intercept, tuple(terms))

    def _codes(self, row: int) -> np.ndarray:
        return self._design.terms.codes[row, : self._design.terms.sizes[row]]

    def _tree(self, row: int) -> Node:
        codes = self._codes(row)
        if (key := codes.tobytes()) not in self._trees:
            self._trees[key] = to_tree(codes, len(self._sample.columns), self._breeder.pool)
        return self._trees[key]


def _variances(lower: np.ndarray) -> np.ndarray:
    """The diagonal of a matrix's inverse, from its Cholesky factor and without BLAS."""
    inverse = np.eye(len(lower))
    for row in range(len(lower)):
        inverse[row] /= lower[row, row]
        inverse[row + 1 :] -= lower[row + 1 :, row, None] * inverse[row]
    return (inverse * inverse).sum(axis=0)
