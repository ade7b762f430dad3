"""A model's score as text that `sympy.sympify` reads."""

import builtins
import keyword
import re

import sympy

from gpcore.engine.primitives import PRIMITIVES
from gpcore.model.export.notation import Notation, deepest_bracket
from gpcore.model.export.simplify import Simplifier
from gpcore.model.export.sums import spell
from gpcore.model.formula import Model, Scorer

MAX_LEVELS = 150  # Python's parser stops at 200, and sympy adds some of its own
_TAKEN = {*dir(sympy), *dir(builtins), *keyword.kwlist, *PRIMITIVES}
_FUNCTIONS = {"abs": "Abs", "min": "Min", "max": "Max"}
_TEXT = Notation()


class _Sympy(Notation):
    """A condition is spelled as its 0-or-1 value: sympy expands nested Piecewise exponentially."""

    digits = 15
    shows_dates = False
    always, never = "1", "0"

    def column(self, name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and name not in _TAKEN
        return name if is_plain else f"Symbol({name!r})"

    def code(self, name: str) -> str:
        return self.column(_TEXT.code(name))

    def matches(self, name: str, category: str | None) -> tuple[str, str]:
        symbol = self.column(_TEXT.indicator(_TEXT.matches(name, category)[True]))
        return f"(1 - {symbol})", symbol

    def power(self, base: str, exponent: int) -> str:
        return f"{base}**{exponent}"

    def call(self, name: str, *operands: str) -> str:
        return super().call(_FUNCTIONS.get(name, name), *operands)

    def compare(self, left: str, relation: str, right: str) -> str:
        larger, smaller = (left, right) if ">" in relation else (right, left)
        return f"Heaviside({larger} - ({smaller}), {int('=' in relation)})"

    def indicator(self, condition: str) -> str:
        return condition


def write(model: Model) -> str:
    """For two classes the margin, which is positive for the second; else each class's score."""
    simplifier = Simplifier(model.encoding, _Sympy())
    if len(model.scorers) == 1:
        text = _margin(model.scorers[0], simplifier)
    else:
        pairs = zip(model.classes, model.scorers, strict=True)
        text = "{" + ", ".join(f"{label!r}: {_score(s, simplifier)}" for label, s in pairs) + "}"
    levels = deepest_bracket(re.sub(r"""(['"])(\\.|(?!\1).)*\1""", "", text))
    if levels > MAX_LEVELS:
        raise ValueError(
            f"This model cannot be written for sympy: it nests {levels} levels, and the limit "
            f"is {MAX_LEVELS}."
        )
    return text


def _margin(scorer: Scorer, simplifier: Simplifier) -> str:
    if len(scorer.rules) == 1:
        return spell(simplifier.margin(scorer.rules[0]), simplifier.notation)
    return " + ".join(map(simplifier.condition, scorer.rules)) + f" - {len(scorer.rules) / 2:g}"


def _score(scorer: Scorer, simplifier: Simplifier) -> str:
    margin, link = _margin(scorer, simplifier), scorer.link
    return f"{link.slope!r}*({margin})/(Abs({margin}) + {link.width!r})" if link else margin
