"""The same terms or clauses, with their numbers by maximum likelihood on the rows' own labels."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from gpcore.expression.evaluation import evaluate, evaluate_all
from gpcore.expression.rounding import shortest
from gpcore.expression.tree import Node
from gpcore.model.formula import Intervals, Law, Model, Scorer, Sum, Term, form_of
from gpcore.model.likelihood import LogisticFit, fit_logistic
from gpcore.model.rules import Points, RuleList, Verdict, first_met

TOLERANCE = 5e-4  # how far rounding may move a weight, as a share of it, and any row's score


class Observed(NamedTuple):
    """Rows as a likelihood needs them. Labels are positions among the model's classes."""

    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # how much each observation matters
    counts: np.ndarray  # how many observations each row is
    groups: np.ndarray | None
    class_weights: np.ndarray


class Refitted(NamedTuple):
    model: Model
    aliased: list[Node]  # terms that got no weight, since on these rows the others say the same


def refitted(model: Model, rows: Observed, directions: np.ndarray, intervals: bool) -> Refitted:
    """`directions` has 1, -1 or 0 for each column: how the score of two classes must move with it.

    A law has no weights of its own. It becomes the likelier of two regressions: on its quantity,
    which suits a gradual change in risk, and on its condition, which suits a step. Whole points
    cannot be the likeliest weights, so a points table becomes a sum of its items.
    """
    form = form_of(model.scorers)
    if form == "tree":
        raise ValueError("This model is from a release that did not keep its terms. Fit it again.")
    if form == "law":
        options = _as_sums(model), _as_clauses(model)
        model = min(options, key=lambda own: _loss(refitted(own, rows, directions, False), rows))
    if form == "points":
        model = _as_sums(model)
    if model.lists:
        return Refitted(_refit_clauses(model, rows, bool(directions.any()), intervals), [])
    return _refit_sums(model, rows, directions, intervals)


def _refit_sums(model: Model, rows: Observed, directions: np.ndarray, intervals: bool) -> Refitted:
    sums = [own.rules[0] for own in model.scorers if isinstance(own.rules[0], Sum)]
    trees = [[tree for _, tree in own.terms] for own in sums]
    ones = np.ones(len(rows.labels))
    values = [
        np.array([ones, *(ones * v for v in evaluate_all(t, rows.features))]).T for t in trees
    ]
    signs = [[0, *(_sign(t, model, rows, directions) for t in own.terms)] for own in sums]
    fit = _fit(model, rows, [own[:, 1:] for own in values], np.concatenate(signs))

    sizes = np.concatenate([np.abs(own).max(axis=0) for own in values])
    weights, lines = list(map(_short, fit.weights, sizes)), np.eye(len(sizes))
    shared = set.intersection(*map(set, trees)) if len(sums) > 1 else set()
    scorers, aliased, start = [], [], 0
    for scorer, own in zip(model.scorers, trees, strict=True):
        places = range(start + 1, start + 1 + len(own))
        total = Sum(weights[start], tuple(map(Term, (weights[i] for i in places), own)))
        found = _intervals(fit, lines[[*places, start]]) if intervals else None
        scorers.append(replace(scorer, rules=(total,), link=None, intervals=found))
        aliased += [
            tree
            for place, tree in zip(places, own, strict=True)
            if fit.is_aliased[place] and (start or tree not in shared)  # or it is the reference
        ]
        start = places.stop
    return Refitted(replace(model, scorers=tuple(scorers)), list(dict.fromkeys(aliased)))


def _sign(term: Term, model: Model, rows: Observed, directions: np.ndarray) -> float:
    """The side of zero on which a term's weight keeps to the directions, or 0 if both do."""
    features = model.encoding.features
    moved = {
        i: directions[features[i].column] * (features[i].kind == "value")
        for i in term.tree.features
    }
    if not any(moved.values()):
        return 0.0
    if term.weight:
        return math.copysign(1.0, term.weight)
    ends = rows.features.copy(), rows.features.copy()
    for index, direction in moved.items():
        if direction:
            own = rows.features[:, index]
            ends[0][:, index], ends[1][:, index] = (own.min(), own.max())[::direction]
    return float(np.sign(np.sum(evaluate(term.tree, ends[1]) - evaluate(term.tree, ends[0]))))


def _refit_clauses(model: Model, rows: Observed, is_ordered: bool, intervals: bool) -> Model:
    """A clause that no row takes keeps its score. If `is_ordered`, the scores keep their order."""
    lists, n_classes = model.lists, len(model.classes)
    places, size = first_met(lists[0].conditions, rows.features), len(lists[0].verdicts)
    cells = np.bincount(places * n_classes + rows.labels, rows.counts, size * n_classes)
    tallies = cells.round().astype(np.int64).reshape(size, n_classes)
    taken = np.unique(places)

    # A term is the step from one clause's score to the next one's, so that an order is its sign.
    steps = np.arange(size)[:, None] <= taken[:-1]
    direction = np.sign(lists[0].scores[0] - lists[0].scores[-1]) * is_ordered
    signs = np.tile([0.0, *[direction] * (len(taken) - 1)], len(lists))
    rows, kept = _merged(model, rows, places)
    fit = _fit(model, rows, [1.0 * steps[places[kept]]] * len(lists), signs)

    scorers = []
    for position, (scorer, rules) in enumerate(zip(model.scorers, lists, strict=True)):
        lines = np.kron(np.eye(len(lists))[position], np.column_stack([np.ones(size), steps]))
        is_taken = np.isin(np.arange(size), taken)
        scores = np.where(is_taken, (lines @ fit.weights).round(3) + 0.0, rules.scores)
        if direction:
            scores = direction * _falling(direction * scores, is_taken)
        hits = tallies[:, position - len(lists)].tolist()
        verdicts = tuple(map(Verdict, scores.tolist(), tallies.sum(axis=1).tolist(), hits))
        lines[:-1] -= lines[-1]  # as in `terms_`: what a clause adds to the score of meeting none
        found = _intervals(fit, lines * (is_taken & is_taken[-1])[:, None]) if intervals else None
        scorers.append(replace(scorer, rules=(replace(rules, verdicts=verdicts),), intervals=found))
    return replace(model, scorers=tuple(scorers))


def _falling(scores: np.ndarray, is_fixed: np.ndarray) -> np.ndarray:
    """With each score that is not fixed held between the fixed ones on either side."""
    highest = np.minimum.accumulate(np.where(is_fixed, scores, np.inf))
    lowest = np.maximum.accumulate(np.where(is_fixed, scores, -np.inf)[::-1])[::-1]
    return scores.clip(lowest, highest)


def _merged(model: Model, rows: Observed, places: np.ndarray) -> tuple[Observed, np.ndarray]:
    """One row for all those that clauses cannot tell apart, and its position among them all."""
    keys = [places, rows.labels, rows.weights, *_discounts(model, rows)]
    keys += [] if rows.groups is None else [rows.groups]
    cases = pd.Series(rows.counts).groupby(keys).ngroup().to_numpy()
    kept = np.unique(cases, return_index=True)[1]
    groups = None if rows.groups is None else rows.groups[kept]
    known = rows.features[kept], rows.labels[kept], rows.weights[kept]
    return Observed(*known, np.bincount(cases, rows.counts), groups, rows.class_weights), kept


def _as_sums(model: Model) -> Model:
    """Each law's quantity as the only term of a sum, or a table's items as its terms."""

    def as_sum(scorer: Scorer) -> Scorer:
        (rule,) = scorer.rules
        if isinstance(rule, Points):
            rule = Sum(0.0, tuple(Term(float(points), tree) for points, tree in rule.items))
        elif isinstance(rule, Law):
            rule = Sum(0.0, (Term(float(rule.sign), rule.tree),))
        return replace(scorer, rules=(rule,))

    return replace(model, scorers=tuple(map(as_sum, model.scorers)))


def _as_clauses(model: Model) -> Model:
    """Each law's condition as a clause."""
    laws = [scorer.rules[0] for scorer in model.scorers]
    conditions = tuple(law.condition for law in laws if isinstance(law, Law))
    owners = [position for position, law in enumerate(laws) if isinstance(law, Law)]

    def as_list(position: int, scorer: Scorer) -> Scorer:
        scores = [
            *(1.0 if own == position else -1.0 for own in owners),
            -1.0 * (position in owners),
        ]
        rules = RuleList(conditions, tuple(Verdict(score, 0, 0) for score in scores))
        return replace(scorer, rules=(rules,), link=None)

    return replace(model, scorers=tuple(as_list(*pair) for pair in enumerate(model.scorers)))


def _fit(model: Model, rows: Observed, terms: list[np.ndarray], signs: np.ndarray) -> LogisticFit:
    """Class weights are an offset, so they move the intercepts and leave the odds ratios alone."""
    return fit_logistic(
        [None, *terms] if len(terms) == 1 else terms,
        rows.labels,
        rows.weights,
        counts=rows.counts,
        groups=rows.groups,
        signs=signs,
        offsets=-np.log(rows.class_weights),
        scales=_discounts(model, rows),
    )


def _discounts(model: Model, rows: Observed) -> list[np.ndarray]:
    return [own.discounted(np.ones(len(rows.labels)), rows.features) for own in model.scorers]


def _loss(found: Refitted, rows: Observed) -> float:
    scores = found.model.scores(rows.features)
    scores = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    logs = log_softmax(scores - np.log(rows.class_weights), axis=1)
    return -float(logs[np.arange(len(logs)), rows.labels] @ (rows.counts * rows.weights))


def _short(weight: float, largest: float) -> float:
    """`largest` is the size of the term's largest value."""
    room = TOLERANCE * min(abs(weight), 1 / (largest or 1.0))
    return shortest(float(weight), lambda own: abs(own - weight) <= room) + 0.0


def _intervals(fit: LogisticFit, contrasts: np.ndarray) -> Intervals:
    def short(low: float, high: float) -> tuple[float, float]:
        def end(value: float) -> float:
            return shortest(value, lambda own: abs(own - value) <= TOLERANCE * (high - low))

        return end(low), end(high)

    found = map(fit.interval, contrasts)
    return Intervals(tuple(ends and short(*ends) for ends in found), fit.is_penalised)
