"""A model's text, parsed against a table. `reader` then sees which form its parts make."""

import re
from collections.abc import Sequence

from gpcore.estimators.written import equations
from gpcore.estimators.written.chances import Assertion
from gpcore.estimators.written.names import Names, find_class
from gpcore.estimators.written.statements import (
    Chance,
    FormulaError,
    Piece,
    Statements,
    TableRow,
    WrittenClause,
    blaming,
)
from gpcore.expression.notation import masked
from gpcore.expression.tree import Call, Constant, Node
from gpcore.model.formula import Label, Link

LINKED = Call("abs", Constant(0))  # stands in for the score that a law's link gives
JUST_BELOW = 1e-9  # a bound that may itself be met is moved by this, since a cut-off is strict


class ParsedText:
    """A model's statements, with trees for their expressions and positions for their classes.

    Classes count in the model's order, in which class `i` is class `order[i]` of the fit.
    """

    def __init__(
        self, said: Statements, classes: Sequence[Label], names: Names, may_reorder: bool
    ) -> None:
        self.said, self.names, self.classes = said, names, list(classes)
        self.order = self._class_order(may_reorder)
        self.classes = [classes[position] for position in self.order]
        self.cut_off = self.said.cut_off and self._read_cut_off(self.said.cut_off)
        self.links: dict[int, Link] = {}
        self.scores: dict[int, tuple[Piece, Node]] = {}  # by class; a margin if it has a link
        self.name = ""  # of the last equation
        self._read_equations()
        self.clauses = [self._clause(branch) for branch in self.said.branches]
        self.grades = [self._clause(branch) for branch in self.said.grades]
        self.chance = self.said.chance and self._read_chance(self.said.chance)
        self.chance_line = self.said.chance.value.line if self.said.chance else 0

    def _class(self, label: Piece) -> int:
        with blaming(label.line):
            return find_class(label.text, self.classes)

    def _class_order(self, may_reorder: bool) -> list[int]:
        """Ties go to the first class, so the order of the text matters."""
        said, order = self.said, list(range(len(self.classes)))
        if len(order) > 2:
            scored = [self._class(own.label) for own in said.equations if own.label]
            return [*dict.fromkeys(scored * may_reorder + order)]
        if not said.subject or self._class(said.subject) == 1:
            return order
        if not may_reorder:
            cause = f"it speaks for {said.subject.text}, but the positive class is the other one."
            raise FormulaError(cause, said.subject.line)
        return order[::-1]

    def _read_cut_off(self, chance: Chance) -> float:
        line, value = chance.value.line, chance.value.number()
        if len(self.classes) > 2:
            raise FormulaError(f"a cut-off needs two classes, not {len(self.classes)}.", line)
        if not 0 < value < 1 or self._class(chance.subject) != 1:
            cause = f"a cut-off is a probability of {self.classes[1]!r}, above 0 and below 1."
            raise FormulaError(cause, line)
        return value

    def _read_equations(self) -> None:
        said, named, count = self.said, self.names.named, len(self.classes)
        owner = 1 if count == 2 else None  # the class that a margin would belong to
        for at, (name, label, value) in enumerate(said.equations):
            if label and count == 2:
                raise FormulaError("two classes have one score, as in `score = ...`.", value.line)
            own = self._class(label) if label else owner
            link = equations.link_of(value)
            is_repeated = name in named or (name == "score" and own in self.links)
            if own in {*self.scores, *self.links} if label else is_repeated:
                raise FormulaError(f"this {name} is defined twice.", value.line)
            if own is not None and link and name == "score":
                self.links[own], owner = link, own
            elif own is not None and (label or (name == "margin" and count > 2)):
                self.scores[own], owner = (value, self.names.tree(value)), None
            else:
                named[name] = self.names.tree(value)
                if count == 2:
                    self.scores[1], self.name = (value, named[name]), name
                is_last = count == 2 and at == len(said.equations) - 1
                may_be_model = is_last and (name == "margin" or not self.links)
                if not may_be_model and not self._is_used(name, at):
                    raise FormulaError(f"nothing uses {name}.", value.line)

    def _is_used(self, name: str, after: int) -> bool:
        """Whether a condition, the probability or a later equation than `after` reads it."""
        pieces = self.said.expressions[after + 1 :]
        return any(re.search(rf"\b{re.escape(name)}\b", masked(p.text), re.I) for p in pieces)

    def probability(self, chance: Chance, label: int | None) -> float:
        """The written number, as a probability of the second of two classes, or of `label`."""
        value, subject = chance.value.number(), self._class(chance.subject)
        if not 0 <= value <= 1:
            raise FormulaError(f"a probability is from 0 to 1, not {value:g}.", chance.value.line)
        if len(self.classes) == 2:
            return value if subject else round(1 - value, 15)
        if subject != label:
            cause = "its probability is not of the class that it predicts. Change it, or delete it."
            raise FormulaError(cause, chance.value.line)
        return value

    def _clause(self, branch: WrittenClause) -> tuple[Node | None, Assertion]:
        line, written, piece, chance = branch
        if not written and len(self.classes) > 2:
            raise FormulaError('with over two classes, say which: `predict "a" if ...`.', line)
        label = self._class(written) if written else 1
        claim = Assertion(line, label, chance and self.probability(chance, label))
        if piece and (risk := piece.match(r"p\((?P<subject>.+)\) ?>(?P<equal>=)?(?P<value>.+)")):
            cut_off = self._read_cut_off(Chance(risk["subject"], risk["value"]))
            cut_off = round(cut_off * (1 - JUST_BELOW), 15) if "equal" in risk else cut_off
            others = [own for own in self.said.branches if own is not branch]
            agree = all(own.label and self._class(own.label) == 0 for own in others)
            agree = agree and not any(own.condition or own.chance for own in others)
            if label != 1 or self.cut_off not in (None, cut_off) or not agree:
                raise FormulaError("another line contradicts this cut-off.", line)
            self.cut_off = cut_off
            return None, claim._replace(label=None)
        return piece and self.names.condition(piece), claim

    def _read_chance(self, chance: Chance) -> Node | tuple[Node, float, float]:
        """The log-odds, or a condition with the probabilities where it holds and where not."""
        subject, value = chance
        if len(self.classes) > 2 or self._class(subject) != 1:
            cause = f"the other lines are about {self.classes[1]!r}, so give its probability."
            many = "with over two classes, a probability goes at the end of its clause."
            raise FormulaError(many if len(self.classes) > 2 else cause, value.line)
        if parts := value.match(r"(?P<high>\S+) if (?P<condition>.+?),? else (?P<low>\S+)"):
            high, low = (self.probability(Chance(subject, parts[n]), 1) for n in ("high", "low"))
            return self.names.condition(parts["condition"]), high, low
        if (self.links or self.name == "margin") and "score" not in self.names.named:
            self.names.named["score"] = LINKED
        if (score := equations.log_odds_in(self.names.tree(value))) is None:
            raise FormulaError("a probability is written as 1/(1 + exp(-score)).", value.line)
        return score

    def risks(self) -> list[tuple[TableRow, float | None]]:
        """Each row of a points table, with its probability of the second class if it has one."""
        subject = self.said.table_subject
        return [
            (row, self.probability(Chance(subject, row.risk), 1) if subject and row.risk else None)
            for row in self.said.table
        ]

    def is_unused(self) -> bool:
        """Whether no other line reads the last equation."""
        return bool(self.scores) and not self._is_used(self.name, len(self.said.equations) - 1)
