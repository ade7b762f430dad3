"""A model's score as text that `sympy.sympify` reads."""

import builtins
import keyword
import re
from pathlib import Path

from gpcore.engine.primitives import LARGEST_ANGLE, LARGEST_EXPONENT, PRIMITIVES, SMALLEST_DIVISOR
from gpcore.expression.notation import Notation, deepest_bracket
from gpcore.expression.ranges import Ranges
from gpcore.expression.tree import Call, Constant, Node, Variable, unknown_subtrees
from gpcore.model.export.formulas import Formulas, lowered, may_overflow
from gpcore.model.formula import Link, Model, Scorer, Sum
from gpcore.model.trends import held_dates

MAX_LEVELS = 150  # Python's parser stops at 200, and sympy adds some of its own
# What `sympify` would not read as a symbol. The file lists sympy's own lower-case names.
_TAKEN = {
    *Path(__file__).with_name("sympy_names.txt").read_text(encoding="ascii").split(),
    *dir(builtins),
    *keyword.kwlist,
    *PRIMITIVES,
}
_FUNCTIONS = {"abs": "Abs", "min": "Min", "max": "Max", "pow": "Pow"}
_GUARDED = "guarded "
_TEXT = Notation()


class _Sympy(Notation):
    """A condition is spelled as its 0-or-1 value: sympy expands nested Piecewise exponentially."""

    shows_dates = False
    always, never = "1", "0"

    def column(self, name: str) -> str:
        is_plain = re.fullmatch(r"[a-z]\w*", name, re.ASCII) and name not in _TAKEN
        return name if is_plain else f"Symbol({name!r})"

    def derived(self, kind: str, name: str) -> str:
        return self.column(_TEXT.derived(kind, name))

    def matches(self, name: str, category: str | None) -> tuple[str, str]:
        symbol = self.column(_TEXT.indicator(_TEXT.matches(name, category)[True]))
        return f"(1 - {symbol})", symbol

    def power(self, base: str, exponent: str) -> str:
        return f"{base}**{exponent}"

    def call(self, name: str, *operands: str) -> str:
        if name.startswith(_GUARDED):  # a Lambda, so that the operand is written once
            wave = name.removeprefix(_GUARDED)
            return f"Lambda(x, {wave}(x)*Heaviside({LARGEST_ANGLE:.0f} - Abs(x), 0))({operands[0]})"
        return super().call(_FUNCTIONS.get(name, name), *operands)

    def join(self, word: str, first: str, second: str) -> str:
        return self.call("min" if word == "and" else "max", first, second)

    def between(self, low: str, quantity: str, high: str) -> str:
        return self.join("and", self.compare(low, "<", quantity), self.compare(quantity, "<", high))

    def at_least(self, count: str, conditions: list[str]) -> str:
        return self.compare(" + ".join(conditions), ">=", count)

    def negation(self, condition: str) -> str:
        return f"(1 - {condition})"

    def compare(self, left: str, relation: str, right: str) -> str:
        larger, smaller = (left, right) if ">" in relation else (right, left)
        return f"Heaviside({larger} - ({smaller}), {int('=' in relation)})"

    def indicator(self, condition: str) -> str:
        return condition


def write(model: Model) -> str:
    """For two classes what is positive where the second is predicted; else each class's score."""
    formulas = Formulas(model.encoding, _Sympy(), exact=True)
    if len(model.scorers) == 1:
        text = _margin(model.scorers[0], formulas, model.boundary)
    else:
        pairs = zip(model.classes, model.scorers, strict=True)
        text = "{" + ", ".join(f"{label!r}: {_score(s, formulas)}" for label, s in pairs) + "}"
    levels = deepest_bracket(re.sub(r"""(['"])(\\.|(?!\1).)*\1""", "", text))
    if levels > MAX_LEVELS:
        raise ValueError(
            f"This model cannot be written for sympy: it nests {levels} levels, and the limit "
            f"is {MAX_LEVELS}."
        )
    return text


def _margin(scorer: Scorer, formulas: Formulas, boundary: float = 0.0) -> str:
    """Less the margin at which the score is `boundary`."""
    if len(scorer.rules) == 1:
        total = formulas.margin(lowered(scorer.rules[0], scorer.margin_at(boundary)))
    else:
        bar = scorer.votes_above(boundary) - 0.5 if boundary else sum(scorer.votes) / 2
        total = Sum(-bar, formulas.of_scorer(scorer).terms)
    ranges, held = Ranges(formulas.encoding.ends), held_dates(formulas.encoding)
    return formulas.spell(total.with_trees(lambda tree: _with_guards(tree, ranges, held)))


def _with_guards(tree: Node, ranges: Ranges, held: dict[Node, Node]) -> Node:
    """With held dates, and the primitives' guards where they matter, written out."""
    guarded = dict(held)
    for node in unknown_subtrees(tree, guarded):
        operands = [guarded[child] for child in node.children]
        guarded[node] = _guarded(node, operands, ranges) if operands else node
    return guarded[tree]


def _guarded(node: Node, operands: list[Node], ranges: Ranges) -> Node:
    name, first, limit = node.symbol, operands[0], Constant(LARGEST_EXPONENT)
    if name == "sqrt" and first.symbol != "abs" and ranges.of(*node.children).low < 0:
        return Call(name, Call("abs", first))
    if name in ("log", "pow"):  # or sympy would make x**3 of exp(3*log(x))
        floored = Call(name, Call("max", first, Constant(SMALLEST_DIVISOR)), *operands[1:])
        # A base of zero or less reaches the cap, unless the exponent is a positive number.
        is_capped = name == "pow" and not (
            isinstance(operands[1], Constant) and operands[1].symbol > 0
        )
        return Call("min", floored, Call("exp", limit)) if is_capped else floored
    if name == "exp" and may_overflow(node, ranges):
        return Call(name, Call("max", Call("min", first, limit), Constant(-LARGEST_EXPONENT)))
    if name in ("sin", "cos") and may_overflow(node, ranges):
        return Call(_GUARDED + name, first)
    return Call(name, *operands)


def _score(scorer: Scorer, formulas: Formulas) -> str:
    margin = _margin(scorer, formulas)
    score = _squashed(margin, scorer.link) if scorer.link else margin
    for flag, factor in scorer.discounts:
        score = f"({score})*{factor!r}**{formulas.printer.value(Variable(flag))}"
    return score


def _squashed(margin: str, link: Link) -> str:
    def side(own: Link, part: str) -> str:
        return f"{own.slope!r}*{part}/(Abs({margin}) + {own.width!r})"

    if link.below is None:
        return side(link, f"({margin})")
    return f"{side(link, f'Max({margin}, 0)')} + {side(link.below, f'Min({margin}, 0)')}"
