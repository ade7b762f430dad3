"""From the search's clauses to a model's: each as one tree, with its rows and its probabilities."""

import math
from itertools import accumulate

import numpy as np

from gpcore.expression.normal_form import is_band, negation
from gpcore.expression.tree import Call, Constant, Node, Variable, joined
from gpcore.model.formula import Scorer, lists_of
from gpcore.model.rules import RuleList, Verdict, tally
from gpcore.search.forms.candidates import Candidate, scored
from gpcore.search.forms.settings import Problem
from gpcore.search.rules.clauses import Clause, Inequality, Rule
from gpcore.search.rules.quantities import Quantities, log

SCORE_DECIMALS = 3


def candidates(
    rules: list[Rule], label: int, quantities: Quantities, problem: Problem
) -> list[Candidate]:
    """Each rule with the counts and the probabilities that the whole table gives it.

    Of two classes, the rules speak for `label`.
    """
    lists = [tuple(clause_tree(clause, quantities) for clause in rule) for rule in rules]
    n_classes = len(problem.training.targets)
    tallies = [np.zeros((2, len(own) + 1, n_classes)) for own in lists]
    for features, labels, weights in problem.blocks() if lists else ():
        for conditions, total in zip(lists, tallies, strict=True):
            total += tally(conditions, features, labels, weights, n_classes)
    models = [_scorers(own, *total) for own, total in zip(lists, tallies, strict=True)]
    if n_classes == 2 and quantities.knowledge.is_active:
        models = [(_in_order(scorer, label),) for (scorer,) in models]
    return [scored(scorers, problem.training) for scorers in models]


def _in_order(scorer: Scorer, label: int) -> Scorer:
    """With no clause surer than one before it, so that meeting one more never counts against."""
    (rules,) = lists_of([scorer])
    scores = accumulate(rules.scores, min if label else max)
    verdicts = (own._replace(score=new) for own, new in zip(rules.verdicts, scores, strict=True))
    return Scorer((RuleList(rules.conditions, tuple(verdicts)),))


def _scorers(
    conditions: tuple[Node, ...], counts: np.ndarray, weights: np.ndarray
) -> tuple[Scorer, ...]:
    """Both arrays have a row for each clause and one for the rest, and a column for each class.

    A score is the log-odds of the class against all others if there are two, and otherwise the
    logarithm of its probability. One more row, shared by all classes, keeps those finite.
    """
    n_classes, scorers = counts.shape[1], []
    weights = weights + 1 / n_classes
    against = weights[:, 0] if n_classes == 2 else weights.sum(axis=1)
    for label in range(n_classes == 2, n_classes):
        scores = [round(log(odds), SCORE_DECIMALS) + 0.0 for odds in weights[:, label] / against]
        rows, hits = counts.sum(axis=1).astype(int).tolist(), counts[:, label].astype(int).tolist()
        scorers.append(Scorer((RuleList(conditions, tuple(map(Verdict, scores, rows, hits))),)))
    return tuple(scorers)


def size_of(rule: Rule, quantities: Quantities) -> int:
    """The nodes of the model that it makes."""
    return RuleList(tuple(clause_tree(clause, quantities) for clause in rule), ()).n_nodes


def clause_tree(clause: Clause, quantities: Quantities) -> Node:
    """The conditions that it cannot do without, in the order of the columns, and then a count."""
    spare = sum(clause.points) - clause.need
    items = sorted(
        zip(clause.conditions, clause.points, strict=True),
        key=lambda item: (item[0].quantity.features, item[0].quantity.size, not item[0].above),
    )
    trees = [(condition_tree(condition, quantities), points) for condition, points in items]
    parts: list[Node] = []
    for tree in (part for own, points in trees if points > spare for part in own.joined_by("and")):
        parts.append(Call("and", parts.pop(), tree) if parts and is_band(parts[-1], tree) else tree)
    if counted := [(tree, points) for tree, points in trees if points <= spare]:
        need = sum(points for _, points in counted) - spare
        parts += [_count(counted, need)] if need > 0 else []
    return joined("and", parts)


def _count(items: list[tuple[Node, int]], need: int) -> Node:
    items = sorted(((tree, min(points, need)) for tree, points in items), key=lambda own: -own[1])
    if items[0][1] == items[-1][1]:
        need, items = math.ceil(need / items[0][1]), [(tree, 1) for tree, _ in items]
    if need == 1:
        return joined("or", [tree for tree, _ in items])
    total = joined("add", [tree if points == 1 else points * tree for tree, points in items])
    return negation(Call("less", total, Constant(need)))


def condition_tree(condition: Inequality, quantities: Quantities) -> Node:
    quantity, above, bound, is_closed = condition
    if quantities.is_set(quantity):
        if not quantities.is_category(quantity):  # a column of numbers that are all 0 or 1
            return Call("less", *((Constant(0), quantity) if above else (quantity, Constant(1))))
        levels = [Variable(feature) for feature in quantity.features]
        return joined("or", levels) if above else joined("and", map(negation, levels))
    sides = Constant(bound), quantities.knowledge.guarded(quantity)
    less = Call("less", *(sides if above != is_closed else sides[::-1]))
    return negation(less) if is_closed else less
