"""From a model's text and the training rows to the model.

Nothing that is written is changed or passed over. Where two lines say the same thing, as a law's
decision and its margin do, they must agree.
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import numpy as np

from gpcore.engine.primitives import MAX_TREE_NODES
from gpcore.estimators.knowledge import domain_fault
from gpcore.estimators.rows import Rows
from gpcore.estimators.written import equations
from gpcore.estimators.written.chances import Assertion, logit
from gpcore.estimators.written.lists import Scored, items_of, points_of, rules_of
from gpcore.estimators.written.names import Names, bounded
from gpcore.estimators.written.notes import discounts_of, fill_and_hold
from gpcore.estimators.written.parsed import JUST_BELOW, LINKED, ParsedText
from gpcore.estimators.written.statements import FormulaError, Statements
from gpcore.expression.evaluation import evaluate
from gpcore.expression.normal_form import negation
from gpcore.expression.parser import ALWAYS, Definition
from gpcore.expression.printer import Printer
from gpcore.expression.tree import Node
from gpcore.model.encoding import Encoding
from gpcore.model.formula import Label, Law, Link, Model, Scorer, probabilities_of, trees_of
from gpcore.model.rules import MAX_ITEMS, MAX_POINTS, Points
from gpcore.search.task import Task

_LAW_LEAD = 2.0  # nats that a comparison must gain as a law, which has more numbers than a rule


@dataclass(frozen=True)
class NumberedText:
    """A model's text, for a fit in which `labels[0]` is given as 0, and so on."""

    text: str
    labels: tuple[Label, ...]


def read_model(
    said: Statements,
    classes: Sequence[Label],
    rows: Rows,
    coded: Encoding,
    definitions: Mapping[str, Definition],
    *,
    may_reorder: bool = True,
    may_be_law: bool = True,
) -> tuple[Model, float]:
    """The model, whose classes are positions in `classes`, and its log loss on the rows.

    `coded` is the encoding of the rows. The model's second class is the one that the text speaks
    for, which needs `may_reorder` if that is the first of `classes`. If `may_be_law`, a lone
    comparison is a law where the rows bear that out.
    """
    names = Names(coded, rows.table, definitions)
    parsed = ParsedText(said, classes, names, may_reorder)
    fill_and_hold(parsed.said, names)
    discounts = discounts_of(parsed.said, names, parsed.classes)
    encoding, labels = names.encoding, np.argsort(parsed.order)[rows.labels]
    task = Task(encoding.transform(rows.table), labels, rows.weights)
    builder = _Builder(parsed, task)
    scorers, cut_off = (
        builder.many_classes() if len(classes) > 2 else builder.two_classes(may_be_law)
    )
    sizes = (own.n_nodes if own.form == "points" else own.rules[0].tree.size for own in scorers)
    if max(sizes) > MAX_TREE_NODES:
        raise FormulaError(f"it has over {MAX_TREE_NODES:,} nodes.")
    scorers = tuple(
        replace(own, discounts=less, is_approximate=parsed.said.is_approximate)
        for own, less in zip(scorers, discounts[-len(scorers) :], strict=True)
    )
    _warn_of_undefined(scorers, task)
    _warn_of_far_bounds(scorers, encoding, task)
    model = Model(encoding, tuple(parsed.order), scorers, cut_off)
    return model, _mean_loss(model.scores(task.features), task)


def _warn_of_undefined(scorers: Sequence[Scorer], task: Task) -> None:
    for tree in dict.fromkeys(tree for own in scorers for tree in trees_of(own.rules[0])):
        if fault := domain_fault(tree, task.features, ignored=("sqrt",)):
            warnings.warn(f"Distrust the formula where {fault}", stacklevel=2)
            return


def _warn_of_far_bounds(scorers: Sequence[Scorer], encoding: Encoding, task: Task) -> None:
    """A bound beyond all the rows may be in other units than its column, such as 10 for 10%."""
    trees: list[Node] = []
    for (rule,) in (own.rules for own in scorers):
        if isinstance(rule, Points):
            trees.append(rule.total)
        else:
            trees += [rule.condition] if isinstance(rule, Law) else trees_of(rule)
    printer = Printer(encoding.references)
    for quantity, bound in dict.fromkeys(pair for tree in trees for pair in bounded(tree)):
        values = evaluate(quantity, task.features)
        if quantity.features and not values.min() <= bound <= values.max():
            side = "below" if values.max() < bound else "above"
            warnings.warn(
                f"In every training row, {printer.value(quantity)} is {side} the formula's bound "
                f"of {printer.bound(bound, quantity)}. Check that both are in the same units.",
                stacklevel=2,
            )
            return


def _mean_loss(scores: np.ndarray, task: Task) -> float:
    chances = probabilities_of(scores)[np.arange(len(task.labels)), task.labels]
    return round(float(np.average(-np.log(chances + 1e-300), weights=task.weights)), 9)


class _Builder:
    """Sees which form a text has, and fits what it lacks."""

    def __init__(self, text: ParsedText, task: Task) -> None:
        self._text, self._task = text, task
        self._names, self._cut_off = text.names, text.cut_off

    def many_classes(self) -> Scored:
        if self._text.said.table_subject:
            raise FormulaError(
                "a points table needs two classes.", self._text.said.table_subject.line
            )
        if not (self._text.scores or self._text.links):
            return self._rules()
        if clauses := self._text.clauses or self._text.grades:
            raise FormulaError("a model has scores or clauses, and not both.", clauses[0][1].line)
        scorers = []
        for position, label in enumerate(self._text.classes):
            if position not in self._text.scores:
                lacking = "margin" if position in self._text.links else "score"
                raise FormulaError(f"the class {label!r} has no {lacking}.")
            tree, link = self._text.scores[position][1], self._text.links.get(position)
            scorers.append(Scorer(((equations.law_of if link else equations.sum_of)(tree),), link))
        return tuple(scorers), 0.5

    def _rules(self) -> Scored:
        clauses = self._text.clauses or self._text.grades
        for own, grade in zip_longest(clauses, self._text.grades) if self._text.grades else ():
            if not (own and grade and (own[0], own[1].label) == (grade[0], grade[1].label)):
                raise FormulaError(
                    f"the clauses differ from the grades in line {self._text.grades[0][1].line}. "
                    "Change both, or delete either.",
                    (own or clauses[-1])[1].line,
                )
        conditions = tuple(condition for condition, _ in clauses if condition)
        bounds = [bound for own in conditions for _, bound in islice(bounded(own), 1)]
        if self._text.grades and bounds != sorted(bounds):
            raise FormulaError("the bounds of grades must rise.", self._text.grades[0][1].line)
        claims = [claim for _, claim in clauses]
        if not conditions or any(claim.label is None for claim in claims):
            raise FormulaError("it has no score, and no condition on a column.")
        if len(claims) == len(conditions):
            if len(self._text.classes) > 2 or len({claim.label for claim in claims}) > 1:
                raise FormulaError('a line such as `else "a"` must follow it.', claims[-1].line)
            claims.append(Assertion(claims[-1].line, 1 - (claims[-1].label or 0)))
        return rules_of(conditions, claims, self._task, len(self._text.classes), self._cut_off)

    def two_classes(self, may_be_law: bool) -> Scored:
        """Rules if there are several clauses. Otherwise the equations decide the form."""
        text, table = self._text, self._text.said.table_subject
        claims = [claim for _, claim in text.clauses]
        conditions = [condition for condition, _ in text.clauses if condition]
        is_decision = len(conditions) < 2 and len({own.label for own in claims}) == len(claims)
        if text.grades or not is_decision or any(own.chance is not None for own in claims):
            if text.chance or text.links or table or text.is_unused():
                line = (text.clauses or text.grades)[0][1].line
                raise FormulaError("a model has a score or clauses, and not both.", line)
            return self._rules()
        if table and (text.chance or text.links or not text.scores):
            cause = "a table of risks goes with points, and with no other probability."
            raise FormulaError(cause, table.line)
        if claims and not conditions and claims[0].label is not None:
            raise FormulaError("this else follows no condition.", claims[0].line)
        says = None  # where the second class is predicted
        if conditions:
            says = conditions[0] if claims[0].label else negation(conditions[0])
        if isinstance(text.chance, tuple):
            if text.links or text.is_unused():
                raise FormulaError(
                    "it has a score, which this line does not use.", text.chance_line
                )
            return self._condition_with_chances(*text.chance, says)
        if text.links or text.chance == LINKED or (text.name == "margin" and text.is_unused()):
            return self._law(says)
        if text.chance:
            return self._sum(text.chance, says)
        if text.scores and (scored := self._score_without_chance(says)):
            return scored
        scorers, cut_off = self._rules()
        if may_be_law and cut_off == 0.5 and (law := equations.law_saying(says)):
            options, task = (scorers[0], equations.linked(law, self._task)), self._task
            as_rule, as_law = (_mean_loss(own.score(task.features), task) for own in options)
            return (options[(as_rule - as_law) * len(task.labels) > _LAW_LEAD],), 0.5
        return scorers, cut_off

    def _score_without_chance(self, says: Node | None) -> Scored | None:
        """Points or log-odds. None for any other quantity, of which only the decision counts."""
        text, (piece, tree) = self._text, self._text.scores[1]
        bound = equations.threshold_on(tree, says) if says else None
        items, is_score = items_of(tree, self._names.is_condition), text.name == "score"
        if says and text.is_unused():
            raise FormulaError(f"nothing uses {text.name}.", piece.line)
        has_intercept = is_score and any(own.condition == ALWAYS for own in items)
        if text.said.table_subject or (items and not has_intercept and (bound or not says)):
            if not items or (says and not bound):
                raise FormulaError(
                    f"a points table adds up at most {MAX_ITEMS} items such as `2 if age > 60`, "
                    f"of whole points up to {MAX_POINTS:,}, and predicts by a bound on the total.",
                    piece.line,
                )
            line, holds = (text.clauses[0][1].line, bound.holds) if bound else (piece.line, None)
            return points_of(items, text.risks(), holds, line, self._task, self._cut_off)
        if is_score and (not says or (bound and (self._cut_off or bound[:2] == (0, True)))):
            return self._sum(tree, says)
        if not says:
            cause = f'nothing predicts by {text.name}. Add `predict "yes" if {text.name} > 0`.'
            raise FormulaError(cause, piece.line)
        return None

    def _sum(self, score: Node, says: Node | None) -> Scored:
        if self._text.is_unused() and self._text.chance:
            raise FormulaError(f"nothing uses {self._text.name}.", self._text.scores[1][0].line)
        scorer = Scorer((equations.sum_of(score),))
        if not (bound := says and equations.threshold_on(score, says)):
            return self._agreeing(scorer, says)
        line = self._text.clauses[0][1].line
        if not bound.is_above or not -30 < bound.value < 30:
            cause = f"{self._text.classes[1]!r} goes with a log-odds above a bound from -30 to 30."
            raise FormulaError(cause, line)
        if self._cut_off is None:
            return (scorer,), 1 / (1 + math.exp(JUST_BELOW * bound.is_closed - bound.value))
        if not math.isclose(bound.value, logit(self._cut_off), rel_tol=1e-6, abs_tol=1e-8):
            cause = f"the cut-off of {self._cut_off:g} is another. Delete this line, or that one."
            raise FormulaError(cause, line)
        return (scorer,), self._cut_off

    def _law(self, says: Node | None) -> Scored:
        if self._text.chance not in (None, LINKED):
            cause = "a law's probability is 1/(1 + exp(-score))."
            raise FormulaError(cause, self._text.chance_line)
        margin = self._names.named.get("margin")
        if (law := equations.law_of(margin) if margin else equations.law_saying(says)) is None:
            raise FormulaError("its score needs a line such as `margin = kg/m^2 - 30`.")
        link = self._text.links.get(1)
        return self._agreeing(
            Scorer((law,), link) if link else equations.linked(law, self._task), says
        )

    def _condition_with_chances(
        self, condition: Node, high: float, low: float, says: Node | None
    ) -> Scored:
        if high > 0.5 > low:
            link = Link(2 * logit(high), 0.5, Link(-2 * logit(low), 0.5))
            return self._agreeing(Scorer((Law(condition, 0.5),), link), says)
        line, labels = self._text.chance_line, (1, 0) if says == condition else (None, None)
        claims = [Assertion(line, *own) for own in zip(labels, (high, low), strict=True)]
        (scorer,), self._cut_off = rules_of((condition,), claims, self._task, 2, self._cut_off)
        return self._agreeing(scorer, says)

    def _agreeing(self, scorer: Scorer, says: Node | None) -> Scored:
        """The scorer, after a check that it decides as the line `predict ... if says` does."""
        model = Model(self._names.encoding, (0, 1), (scorer,), self._cut_off or 0.5)
        features = self._task.features
        if says and (
            own := equations.disagreement(says, scorer, model.boundary, self._names, features)
        ):
            source = self._text.scores[1][0].line if self._text.scores else self._text.chance_line
            raise FormulaError(
                f"by {f'line {source}' if source else 'the cut-off'}, the condition is "
                f"{own[:200]!r}. Change both lines, or delete either.",
                self._text.clauses[0][1].line,
            )
        return (scorer,), model.threshold
