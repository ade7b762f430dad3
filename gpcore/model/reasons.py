"""The columns that did most for a prediction, measured against a row that gets another one.

The reasons for a prediction of rules are clauses instead.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from math import comb
from numbers import Integral
from typing import Any

import numpy as np

from gpcore.expression.evaluation import evaluate, evaluate_all
from gpcore.expression.normal_form import negation
from gpcore.expression.printer import Printer
from gpcore.expression.tree import Call, Node
from gpcore.model.contrast import contrast_row
from gpcore.model.encoding import Encoding
from gpcore.model.explanation import effects_of, gain
from gpcore.model.formula import Model, Scorer
from gpcore.model.rules import Points

MAX_REASONS = 100
NO_CLAUSE = "no clause is met"
MOST_EXACT = 4  # columns in an effect, since exact Shapley values need every subset of them
_NEGLIGIBLE = 1e-9  # of a log-odds; a share this small may be a rounding error


def reason_names(count: int) -> list[str]:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 < count <= MAX_REASONS:
        raise ValueError(f"Ask for 1 to {MAX_REASONS} reasons, not {count!r}.")
    return [f"reason_{place + 1}" for place in range(count)]


def reason_texts(model: Model) -> list[str]:
    """What the positions that `reasons` gives stand for."""
    if model.lists:
        return [text for text, _ in clause_reasons(model)]
    return [column.header for column in model.encoding.columns]


def clause_reasons(model: Model) -> list[tuple[str, Node]]:
    """Each reason that rules can give, with the condition under which a row gets it.

    A row's reason is the first clause that it meets. If there is just one clause, a row that
    does not meet it is told each condition that it fails.
    """
    rules, spell = model.lists[0], Printer(model.encoding.references).condition
    if isinstance(rules, Points):
        return [(spell(own), when) for own, when in _item_reasons(rules, model.boundary)]
    found = [(spell(own), rules.reaching(place)) for place, own in enumerate(rules.captions)]
    if len(found) > 1:
        last = spell(negation(rules.conditions[-1])) if rules.grades else NO_CLAUSE
        return [*found, (last, rules.reaching(len(found)))]
    failures = map(negation, rules.conditions[0].joined_by("and"))
    return found + [(spell(own), own) for own in failures]


def _item_reasons(table: Points, boundary: float) -> Iterator[tuple[Node, Node]]:
    """The items that a row met or failed in favour of its class, those of most points first."""
    says_yes = table.lowered(boundary).condition
    for points, condition in sorted(table.items, key=lambda item: -abs(item.points)):
        raising = condition if points * table.slope > 0 else negation(condition)
        yield raising, Call("and", raising, says_yes)
        yield negation(raising), Call("and", negation(raising), negation(says_yes))


def shares(
    scorer: Scorer, encoding: Encoding, reference: np.ndarray, value: Callable[[Node], Any]
) -> dict[int, Any]:
    """Each column's share of the margin, less the `reference` row's, in the order of the columns.

    An effect of several columns is divided by their Shapley values. `value` gives a tree's value
    as an array or as a node of an export's graph, so both do the same arithmetic.
    """
    totals: dict[int, Any] = {}
    for effect in effects_of(scorer, encoding):
        values: dict[frozenset[int], Any] = {}
        for column, before, weight in _coalitions(effect.columns):
            after = before | {column}
            for known in (before, after):
                if known not in values:
                    values[known] = value(effect.of_only(known, encoding, reference))
            totals[column] = totals.get(column, 0.0) + weight * (values[after] - values[before])
    return dict(sorted(totals.items()))


def _coalitions(columns: tuple[int, ...]) -> Iterator[tuple[int, frozenset[int], float]]:
    """Each column, the columns that take their values before it, and the weight of that case.

    More than `MOST_EXACT` come only in their order and in reverse, so their shares still add up.
    """
    others = len(columns) - 1
    for place, column in enumerate(columns):
        if len(columns) > MOST_EXACT:
            yield column, frozenset(columns[:place]), 0.5
            yield column, frozenset(columns[place + 1 :]), 0.5
            continue
        for size in range(len(columns)):
            for before in combinations([c for c in columns if c != column], size):
                yield column, frozenset(before), 1 / (len(columns) * comb(others, size))


def negligible(scorer: Scorer) -> float:
    """The largest share of the margin that is no reason."""
    return _NEGLIGIBLE * (scorer.link.width if scorer.link else 1.0)


def reasons(model: Model, features: np.ndarray, count: int) -> np.ndarray:
    """For each row, the positions of the `count` of `reason_texts` that did most for it.

    A column that did nothing for it, or spoke against it, is no reason; -1 fills the gaps. Of equal
    shares the earlier column comes first. With more than two classes, a share is that of the lead
    over the runner-up.
    """
    support = np.zeros((len(features), max(len(reason_texts(model)), count)))

    def add(scorer: Scorer, rows: np.ndarray, reference: np.ndarray, scale: Any) -> None:
        value = partial(evaluate, features=features[rows])
        for column, share in shares(scorer, model.encoding, reference, value).items():
            support[rows, column] += scale * share

    if model.lists:
        least, conditions = 0.0, [condition for _, condition in clause_reasons(model)]
        support[:, : len(conditions)] = np.column_stack([*evaluate_all(conditions, features)])
    elif len(model.scorers) == 1:
        predicted, least = model.predict_index(features), negligible(model.scorers[0])
        for own in np.unique(predicted).tolist():
            add(model.scorers[0], predicted == own, contrast_row(model, 1 - own), 2 * own - 1)
    else:
        first, second = np.argsort(-model.scores(features), axis=1, kind="stable").T[:2]
        least = _NEGLIGIBLE
        for winner, rival in np.unique(np.c_[first, second], axis=0).tolist():
            rows, reference = (first == winner) & (second == rival), contrast_row(model, rival)
            for scorer, side in ((model.scorers[winner], 1), (model.scorers[rival], -1)):
                slope = gain(scorer, scorer.margin(reference), scorer.margin(features[rows]))
                add(scorer, rows, reference, side * slope)
    ranked = np.argsort(-support, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(support, ranked, axis=1) > least, ranked, -1)
