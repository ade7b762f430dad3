"""A model's margins and conditions as people read them. Text, LaTeX, `front_` and `terms_` all
take them from here, so that they show one formula."""

import math
from dataclasses import replace

from gpcore.model.encoding import Encoding
from gpcore.model.export.expression import Linear
from gpcore.model.export.laws import solve
from gpcore.model.export.notation import Notation
from gpcore.model.export.printer import Printer
from gpcore.model.export.simplify import Simplifier
from gpcore.model.formula import Rule, Sum


def lowered(rule: Rule | Sum, cut: float) -> Rule | Sum:
    """The rule whose margin is less by `cut`, and so above zero where this one's is above `cut`."""
    if math.isinf(cut):
        return Sum(-math.copysign(1.0, cut))
    if isinstance(rule, Sum):
        return replace(rule, intercept=rule.intercept - cut)
    return replace(rule, threshold=rule.threshold + rule.sign * cut)


class Formulas:
    """Keeps what it has shown, and what that assumed, for the notes."""

    def __init__(self, encoding: Encoding, notation: Notation) -> None:
        self.encoding, self.notation = encoding, notation
        self.shown: list[Printer] = []
        self._assumed: list[tuple[Linear, str]] = []  # each sum, and its relation to zero

    def margin(self, rule: Rule | Sum) -> Printer:
        """A sum keeps its terms and numbers. An evolved tree is folded and rounded."""
        simplifier = self._simplifier(folds=isinstance(rule, Rule))
        return self._show(simplifier.margin(rule), simplifier)

    def condition(self, rule: Rule | Sum) -> str:
        """When the margin is above zero, solved as far as it can be."""
        simplifier = self._simplifier(folds=True)
        margin = simplifier.margin(rule)
        holds = (solve if self.notation.has_notes else Simplifier.positive)(simplifier, margin)
        if isinstance(holds, bool):
            return self.notation.always if holds else self.notation.never
        return self._show(Linear.of(holds), simplifier).texts[holds]

    def law(self, rule: Rule | Sum) -> str | None:
        """The condition, if this is a sum of one term that can be on either side of zero."""
        if isinstance(rule, Sum) and len(rule.terms) == 1:
            condition = self.condition(rule)
            if condition not in (self.notation.always, self.notation.never):
                return condition
        return None

    def above(self, margin: str, cut: float) -> str:
        """That a margin which is already spelled is above `cut`."""
        if math.isinf(cut):
            return self.notation.never if cut > 0 else self.notation.always
        return self.notation.compare(margin, ">", self.notation.number(float(f"{cut:.7g}")))

    def assumptions(self) -> list[str]:
        """The signs that what has been shown relies on."""
        texts: dict[str, None] = {}
        for total, relation in self._assumed:
            text = Printer(total, self.encoding, self.notation, rounds=True).spell(total)
            texts[self.notation.compare(text, relation, "0")] = None
        return list(texts)

    def _simplifier(self, folds: bool) -> Simplifier:
        return Simplifier(self.encoding, folds=folds, assumes=folds and self.notation.has_notes)

    def _show(self, root: Linear, simplifier: Simplifier) -> Printer:
        self._assumed += simplifier.assumed.values()
        self.shown.append(Printer(root, self.encoding, self.notation, rounds=simplifier.assumes))
        return self.shown[-1]
