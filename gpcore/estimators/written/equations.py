"""The sums, laws and links that a model's equations stand for."""

import math
from typing import NamedTuple

import numpy as np

from gpcore.estimators.written.names import Names
from gpcore.estimators.written.statements import FormulaError, Piece
from gpcore.expression.evaluation import evaluate
from gpcore.expression.notation import Notation
from gpcore.expression.tree import Call, Constant, Node
from gpcore.model.calibration import fit_sides
from gpcore.model.export.formulas import Formulas, as_sum, lowered
from gpcore.model.formula import Law, Link, Scorer, Sum, Term
from gpcore.search.task import Task

_SQUASHED = r"(?P<slope{0}>[^ *]+) ?\* ?margin ?/ ?\(abs\(margin\) ?\+ ?(?P<width{0}>[^ )]+)\)"
_LINK = f"{_SQUASHED.format('')}( if margin ?> ?0,? else {_SQUASHED.format('_below')})?"
_ROUNDING = 1e-3  # relative; a bound that was solved and rounded is no further from the true one


class Threshold(NamedTuple):
    """A condition that compares a quantity with a number."""

    value: float
    is_above: bool
    is_closed: bool  # whether the number itself meets it

    def holds(self, quantity: float) -> bool:
        return (
            self.is_closed if quantity == self.value else (quantity > self.value) == self.is_above
        )


def threshold_on(quantity: Node, condition: Node) -> Threshold | None:
    match condition:
        case Call("not", (inner,)) if own := threshold_on(quantity, inner):
            return Threshold(own.value, not own.is_above, not own.is_closed)
        case Call("less", (Constant(value), side)) if side == quantity:
            return Threshold(value, True, False)
        case Call("less", (side, Constant(value))) if side == quantity:
            return Threshold(value, False, False)
    return None


def sum_of(score: Node) -> Sum:
    """With a term for each part between + and -. A part in brackets stays whole."""
    parts = []
    while score.symbol in ("add", "sub"):
        parts.append((1.0 if score.symbol == "add" else -1.0, score.children[1]))
        score = score.children[0]
    return as_sum([(1.0, score), *parts[::-1]])


def law_of(margin: Node) -> Law:
    match margin:
        case Call("sub", (Call("neg", (quantity,)), Constant(bound))):
            return Law(quantity, 0.0 - bound, -1)
        case Call("sub" | "add" as name, (quantity, Constant(bound))):
            return Law(quantity, bound if name == "sub" else 0.0 - bound)
        case Call("sub", (Constant(bound), quantity)):
            return Law(quantity, bound, -1)
        case Call("neg", (quantity,)):
            return Law(quantity, 0.0, -1)
    return Law(margin)


def law_saying(condition: Node | None) -> Law | None:
    """The law whose margin is above zero just where this holds, if it is one strict comparison."""
    match condition:
        case Call("less", (Constant(bound), quantity)):
            return Law(quantity, bound)
        case Call("less", (quantity, Constant(bound))):
            return Law(quantity, bound, -1)
        case Call("less", (smaller, larger)):
            return Law(larger - smaller)
    return None


def link_of(piece: Piece) -> Link | None:
    """The link, if this is how one is printed."""
    if (parts := piece.match(_LINK)) is None:
        return None
    numbers = {name: part.number() for name, part in parts.items()}
    if not all(0 < number < 1e150 for number in numbers.values()):
        raise FormulaError("the numbers beside margin must be above zero.", piece.line)
    below = Link(numbers["slope_below"], numbers["width_below"]) if len(numbers) > 2 else None
    return Link(numbers["slope"], numbers["width"], below)


def linked(law: Law, task: Task) -> Scorer:
    """With a link that is fitted to two classes."""
    margins = law.margin(task.features)
    typical = float(np.median(np.abs(margins))) or 1.0
    return Scorer((law,), fit_sides(margins, task.labels == 1, task.weights, typical))


def log_odds_in(chance: Node) -> Node | None:
    """The score in 1/(1 + exp(-score)), or in exp(score)/(1 + exp(score))."""
    match chance:
        case Call("div", (top, Call("add", (Constant(1.0), power) | (power, Constant(1.0))))):
            match top, power:
                case Constant(1.0), Call("exp", (Call("neg", (score,)),)):
                    return score
                case Constant(1.0), Call("exp", (negated,)):
                    total = sum_of(negated)
                    opposite = Sum(0.0, tuple(Term(-weight, tree) for weight, tree in total.terms))
                    return (
                        opposite.tree - total.intercept
                        if total.terms
                        else Constant(-total.intercept)
                    )
                case Call("exp", (score,)), _ if top == power:
                    return score
    return None


def disagreement(
    says: Node, scorer: Scorer, boundary: float, names: Names, features: np.ndarray
) -> str | None:
    """The text of the scorer's own decision if it differs from the written one, `says`.

    They differ if a bound does, or if they label any of these rows differently.
    """
    (rule,), cut = scorer.rules, scorer.margin_at(boundary)
    text = Formulas(names.encoding, Notation()).condition(lowered(rule, cut))
    if (printed := names.parse(f"[{text}]")) == says:
        return None
    leeway = 0.0 if isinstance(rule, Law) and not cut else _ROUNDING
    if len(printed.constants) == len(says.constants) and says == printed.with_constants(
        says.constants
    ):
        pairs = zip(printed.constants, says.constants, strict=True)
        if not all(math.isclose(own, other, rel_tol=leeway) for own, other in pairs):
            return text
    if not leeway and (printed.symbol, says.symbol) == ("less", "not"):  # > against >=
        return text
    return text if ((evaluate(says, features) > 0) != (rule.margin(features) > cut)).any() else None
