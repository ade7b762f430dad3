"""A score as a baseline and a sum of effects, each measured against a typical row.

An effect is all the terms that read the same columns. A tree is first split at its outer sums, so
columns that only share a weight are no interaction. A vote has a term for each voter.
"""

from bisect import bisect_right
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gpcore.expression.evaluation import evaluate
from gpcore.expression.printer import Printer
from gpcore.expression.tree import Constant, Node, Variable
from gpcore.model.encoding import Column, Encoding
from gpcore.model.formula import Model, Scorer, Sum, Term
from gpcore.model.rules import Points, RuleList, first_met

BASELINE = "baseline"
_AND = " & "


class Effect(NamedTuple):
    """A part of a scorer's margin."""

    columns: tuple[int, ...]
    tree: Node

    def name(self, encoding: Encoding) -> str:
        """Its columns' names, in backticks where they could be taken for another effect's."""
        names = (encoding.columns[column].name for column in self.columns)
        return _AND.join(
            f"`{name.replace('`', '``')}`"
            if name == BASELINE or _AND in f" {name} " or "`" in name
            else name
            for name in names
        )

    def of_only(self, columns: Collection[int], encoding: Encoding, typical: np.ndarray) -> Node:
        """The tree with every other column fixed at its typical value."""
        return self.tree.substitute(
            lambda i: (
                Variable(i) if encoding.features[i].column in columns else Constant(typical[0, i])
            )
        )


def effects_of(scorer: Scorer, encoding: Encoding) -> list[Effect]:
    """In the order of the formula. With a constant they add up to a sum's or a law's margin."""
    if type(rules := scorer.rules[0]) is RuleList and len(scorer.rules) == 1:
        return _clause_effects(rules, encoding)
    groups: dict[tuple[int, ...], list[Term]] = {}
    for term in _terms(scorer):
        if read := _columns(term.tree, encoding):
            groups.setdefault(read, []).append(term)
    return [Effect(columns, Sum(0.0, tuple(terms)).tree) for columns, terms in groups.items()]


def _clause_effects(rules: RuleList, encoding: Encoding) -> list[Effect]:
    """Clauses that read the same columns make one effect, which ignores all other clauses."""
    places: dict[tuple[int, ...], list[int]] = {}
    for place, condition in enumerate(rules.conditions):
        places.setdefault(_columns(condition, encoding), []).append(place)
    lifted, effects = rules.lowered(rules.scores[-1]), []
    for columns, own in places.items():
        verdicts = tuple(lifted.verdicts[place] for place in (*own, -1))
        effects.append(
            Effect(columns, RuleList(tuple(rules.conditions[p] for p in own), verdicts).tree)
        )
    return effects


def _columns(tree: Node, encoding: Encoding) -> tuple[int, ...]:
    return tuple(sorted({encoding.features[index].column for index in tree.features}))


def _terms(scorer: Scorer) -> list[Term]:
    if len(scorer.rules) > 1:
        return [
            Term(float(n), r.condition) for n, r in zip(scorer.votes, scorer.rules, strict=True)
        ]
    (rule,) = scorer.rules
    if isinstance(rule, Points):
        return [Term(rule.slope * points, condition) for points, condition in rule.items]
    terms = rule.terms if isinstance(rule, Sum) else [Term(float(rule.sign), rule.tree)]
    return [Term(weight * sign, part) for weight, tree in terms for sign, part in tree.summands()]


def typical_cells(encoding: Encoding) -> list[float]:
    """Each column's median or commonest category, as `Encoding.read` gives cells.

    A column that was mostly missing is missing. A model without counts gets an unknown category.
    """
    medians = {f.column: f.fill for f in encoding.features if f.kind == "value"}
    for feature in encoding.features:
        if feature.kind == "hour":  # the usual hour of the usual day
            quantiles = (profile := encoding.columns[feature.column].profile) and profile.quantiles
            medians[feature.column] = np.floor(np.median(quantiles or 0)) + feature.fill / 24
    return [_typical(column, medians.get(i, 0.0)) for i, column in enumerate(encoding.columns)]


def _typical(column: Column, median: float) -> float:
    profile = column.profile
    if profile and 2 * profile.missing > profile.rows:
        return np.nan
    if column.kind != "category":
        return median
    return float(
        np.argmax(profile.counts) if profile and profile.counts else len(column.categories)
    )


def typical_row(encoding: Encoding) -> np.ndarray:
    """The features of the typical cells, as a table of one row."""
    return encoding.derive(np.array(typical_cells(encoding))[:, None], 1)


def gain(scorer: Scorer, start: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The score gained for each unit of margin on the way from `start` to `margins`."""
    if scorer.link is None:
        return np.ones(len(margins))
    slope, width = scorer.link.shape_at(start + margins)
    # On one side of zero the quotient has a closed form, which has no 0/0.
    same_side = slope * (width / (np.abs(start) + width)) / (np.abs(margins) + width)
    crosses = np.sign(start) * np.sign(margins) < 0
    across = (scorer.link(margins) - scorer.link(start)) / np.where(crosses, margins - start, 1)
    return np.where(crosses, across, same_side)


def explanation_names(model: Model) -> list[list[str]]:
    """For each scorer, what `explanation` has columns for."""
    encoding = model.encoding
    if model.lists:
        return [[*clause_texts(model), BASELINE]] * len(model.scorers)
    return [[*(e.name(encoding) for e in effects_of(s, encoding)), BASELINE] for s in model.scorers]


def explanation(model: Model, features: np.ndarray) -> np.ndarray:
    """For each scorer in turn, a column for each effect and then the typical row's score.

    A scorer's columns add up to its score. A link scales all of a row's effects alike, and a
    discount its baseline too.
    """
    if isinstance(table := model.scorers[0].rules[0], Points):
        return _explanation_by_item(model.scorers[0], table, features)
    if model.lists:
        return _explanation_by_clause(model, features)
    typical, parts = typical_row(model.encoding), []
    for scorer in model.scorers:
        start, discount = (
            scorer.margin(typical),
            scorer.discounted(np.ones(len(features)), features),
        )
        scale = discount * gain(scorer, start, scorer.margin(features))
        for effect in effects_of(scorer, model.encoding):
            parts.append(scale * (evaluate(effect.tree, features) - evaluate(effect.tree, typical)))
        parts.append(discount * (scorer.link(start) if scorer.link else start))
    return np.column_stack(parts) + 0.0  # never -0


def clause_texts(model: Model) -> list[str]:
    return list(map(Printer(model.encoding.references).condition, model.lists[0].captions))


def _explanation_by_item(scorer: Scorer, table: Points, features: np.ndarray) -> np.ndarray:
    """The items that a row meets share, by their points, its gain over the score for none."""
    earned = np.array([points * evaluate(own, features) for points, own in table.items])
    totals, baseline = earned.sum(axis=0), table.scores[bisect_right(table.starts, 0)]
    rates = np.full(len(totals), table.slope)
    np.divide(table.margin(features) - baseline, totals, out=rates, where=totals != 0)
    parts = np.vstack([rates * earned, np.full(len(totals), baseline)])
    return scorer.discounted(parts, features).T + 0.0


def _explanation_by_clause(model: Model, features: np.ndarray) -> np.ndarray:
    """Only the clause that a row met adds to the baseline, which is the score for meeting none."""
    places, parts = first_met(model.lists[0].conditions, features), []
    for scorer, rules in zip(model.scorers, model.lists, strict=True):
        discount, (*scores, otherwise) = (
            scorer.discounted(np.ones(len(places)), features),
            rules.scores,
        )
        parts += [discount * (own - otherwise) * (places == i) for i, own in enumerate(scores)]
        parts.append(discount * otherwise)
    return np.column_stack(parts) + 0.0
