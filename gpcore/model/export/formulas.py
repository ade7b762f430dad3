"""A model's margins and conditions as people read them. Text, LaTeX, `front_` and `terms_` all
take them from here, so that they show one formula.

Rules, a law and a sum are shown as they are held. An evolved tree reads scaled features, so it
is put in the table's units, brought to normal form and rounded.
"""

import math
from dataclasses import replace

from gpcore.engine.primitives import LARGEST, LARGEST_ANGLE, LARGEST_EXPONENT
from gpcore.expression.normal_form import NormalForm, negation
from gpcore.expression.notation import DAY, FIRST_DAY, LAST_DAY, Notation
from gpcore.expression.printer import Printer
from gpcore.expression.ranges import ANY, FLAG, Ranges
from gpcore.expression.tree import Call, Constant, Node, Variable
from gpcore.model.encoding import Encoding
from gpcore.model.export.rounding import with_short_numbers
from gpcore.model.formula import Law, Rule, Scorer, Sum, Term
from gpcore.model.rules import Points, RuleList


def lowered(rule: Rule | Sum | RuleList, cut: float) -> Rule | Sum | RuleList:
    """The rule whose margin is less by `cut`, and so above zero where this one's is above `cut`."""
    if math.isinf(cut):
        return Sum(-math.copysign(1.0, cut))
    if isinstance(rule, RuleList):
        return rule.lowered(cut)
    if isinstance(rule, Sum):
        return replace(rule, intercept=rule.intercept - cut)
    return Rule(rule.tree, rule.threshold + rule.sign * cut, rule.sign) if cut else rule


def may_overflow(call: Node, ranges: Ranges) -> bool:
    """Whether a training row may well reach the guard of this exp, sin or cos."""
    values = ranges.of(*call.children)
    size = max(-values.low, values.high)
    if call.symbol == "exp":
        return size > LARGEST_EXPONENT / 3  # a product may hold a few
    return LARGEST_ANGLE <= size < LARGEST  # without a bound, as of a/b, so large is rare


class Formulas:
    """Keeps the trees that it has `shown`, and what they assumed, for the notes.

    If `exact`, nothing is rounded or assumed, since there will be no notes.
    """

    def __init__(self, encoding: Encoding, notation: Notation, exact: bool = False) -> None:
        self.encoding, self.notation, self.references = encoding, notation, encoding.references
        self.printer = Printer(self.references, notation)
        self.shown: list[Node] = []
        flags = {i for i, reference in enumerate(self.references) if reference.is_condition}
        self._anywhere = [FLAG if i in flags else ANY for i in range(len(self.references))], flags
        self.form = NormalForm(*self._anywhere) if exact else NormalForm(encoding.ends, flags)
        self._exact = exact

    def margin(self, rule: Rule | Sum | RuleList) -> Sum:
        """The margin as the terms that are shown."""
        if isinstance(rule, RuleList):
            *scores, otherwise = rule.scores
            terms = (Term(round(s - otherwise, 12), rule.reaching(i)) for i, s in enumerate(scores))
            total = Sum(otherwise, tuple(terms))
        elif isinstance(rule, Sum) and self._is_in_units(rule):
            total = rule.with_trees(self._readable)
        elif isinstance(rule, Law) and self._is_in_units(rule):
            total = Sum(
                -rule.sign * rule.threshold + 0.0,
                (Term(float(rule.sign), self._readable(rule.tree)),),
            )
        else:
            tree = self._finished(self.form.simplify(self._raw_margin(rule)))
            total = as_sum(tree.summands())
        self.shown.append(total.tree)
        return total

    def of_scorer(self, scorer: Scorer) -> Sum:
        """The margin of its only rule, a total of points, or a vote with a term for each voter."""
        if isinstance(table := scorer.rules[0], Points):
            return Sum(0.0, tuple(Term(float(points), own) for points, own in table.items))
        if len(scorer.rules) == 1:
            return self.margin(scorer.rules[0])
        terms = map(Term, map(float, scorer.votes), map(self.solved, scorer.rules))
        return Sum(-sum(scorer.votes) / 2, tuple(terms))

    def solved(self, rule: Rule | Sum | RuleList) -> Node:
        """The condition under which the margin is above zero, solved as far as it can be."""
        if isinstance(rule, RuleList):
            tree = rule.condition
        elif not (isinstance(rule, Law) and self._is_in_units(rule)):
            tree = self._finished(self.form.condition(self._raw_margin(rule)))
        else:
            tree = self._readable(rule.condition).fold(Variable, Constant, self._bare_flag)
        self.shown.append(tree)
        return tree

    def condition(self, rule: Rule | Sum | RuleList) -> str:
        return self.printer.condition(self.solved(rule))

    def as_evolved(self, rule: Rule | Sum | RuleList) -> str:
        """The condition, with an evolved tree left as it is wherever it needs no change of units.

        That is exact, and ten times as quick as its normal form.
        """
        if type(rule) is not Rule or not self._is_in_units(rule):
            return self.describe(rule)
        tree, bound = self._spelled_out(rule.tree), self.notation.number(rule.threshold)
        return self.notation.compare(self.printer.value(tree), ">" if rule.sign > 0 else "<", bound)

    def clause(self, condition: Node) -> str:
        self.shown.append(condition)
        return self.printer.condition(condition)

    def describe(
        self, rule: Rule | Sum | RuleList, as_score: bool = False, cut: float = 0.0
    ) -> str:
        """The condition under which the margin is above `cut`, on one line.

        A sum of several terms keeps them as in its score, and `as_score` asks the same of a tree.
        """
        if isinstance(rule, RuleList) or (isinstance(rule, Rule) and not as_score):
            return self.condition(lowered(rule, cut))
        condition = self.lone_condition(lowered(rule, cut))
        return condition or self.above(self.spell(self.margin(rule)), cut)

    def lone_condition(self, rule: Rule | Sum | RuleList) -> str | None:
        """The condition, if this is a sum of one term that can be on either side of zero."""
        if isinstance(rule, Sum) and len(rule.terms) == 1:
            tree = self.solved(rule)
            return None if isinstance(tree, Constant) else self.printer.condition(tree)
        return None

    def signed(self, total: Sum) -> list[tuple[bool, str]]:
        """For each term and then the intercept, whether it is subtracted, and its text."""
        number, parts = self.notation.number, list[tuple[bool, str]]()
        for weight, tree in total.terms:
            if abs(weight) != 1:
                text = number(abs(weight)) + self.notation.times + self.printer.factor(tree)
            elif (text := self.printer.term(tree)).startswith("-") or (weight < 0 and not parts):
                text = self.printer.factor(tree) if parts or weight < 0 else text
            parts.append((weight < 0, text))
        if total.intercept or not parts:
            parts.append((total.intercept < 0, number(abs(total.intercept))))
        return parts

    def spell(self, total: Sum) -> str:
        """On one line."""
        parts = self.signed(total)
        if len(parts) == 2 and parts[0][0] and total.intercept > 0:
            parts.reverse()  # 3 - x, not -x + 3
        text = "".join([(" - " if minus else " + ") + text for minus, text in parts])
        return ("-" if parts[0][0] else "") + text[3:]

    def above(self, margin: str, cut: float) -> str:
        """That a margin which is already spelled is above `cut`."""
        if math.isinf(cut):
            return self.notation.never if cut > 0 else self.notation.always
        return self.notation.compare(margin, ">", self.notation.number(float(f"{cut:.7g}")))

    def assumptions(self) -> list[str]:
        """The signs that what has been shown relies on."""
        plain, texts = NormalForm(*self._anywhere), []
        for tree, relation in self.form.assumed:
            if relation == "!=":
                side = self.printer.value(self._finished(tree))
                texts.append(self.notation.compare(side, relation, "0"))
            else:
                holds = (
                    plain.condition(tree) if relation == ">" else negation(plain.condition(-tree))
                )
                text = self.printer.condition(self._finished(holds))
                texts.append(self.notation.group(text) if holds.symbol == "or" else text)
        return list(dict.fromkeys(texts))

    def _is_in_units(self, rule: Rule | Sum | RuleList) -> bool:
        features = (self.encoding.features[index] for index in rule.tree.features)
        return all((feature.offset, feature.scale) == (0, 1) for feature in features)

    def _raw_margin(self, rule: Rule | Sum | RuleList) -> Node:
        """Over the raw numbers, before they are scaled."""

        def scaled(index: int) -> Node:
            feature = self.encoding.features[index]
            value = Variable(index) - feature.offset if feature.offset else Variable(index)
            return value / feature.scale if feature.scale != 1 else value

        tree = rule.tree.substitute(
            {index: scaled(index) for index in rule.tree.features}.__getitem__
        )
        return tree - rule.threshold if rule.sign > 0 else rule.threshold - tree

    def _finished(self, tree: Node) -> Node:
        """A tree in normal form, spelled out and rounded."""
        tree = self._spelled_out(tree)
        return with_short_numbers(tree, None if self._exact else self.encoding, self._days(tree))

    def _spelled_out(self, tree: Node) -> Node:
        """With a root's `abs` where a training row needs it, and dates' bounds at whole days."""

        def call(name: str, *operands: Node) -> Node:
            if name == "sqrt" and self.form.ranges.of(operands[0]).low < 0:
                return Call(name, Call("abs", *operands))
            return self._dated(Call(name, *operands))

        if "sqrt" in tree.postfix or any(self.references[i].kind == "date" for i in tree.features):
            return tree.fold(Variable, Constant, call)
        return tree

    def _days(self, tree: Node) -> set[float]:
        """The constants that will be shown as dates, which need no rounding."""
        dates = {Variable(i) for i in tree.features if self.references[i].kind == "date"}
        bounds = (node for node in tree.walk() if node.symbol == "less") if dates else ()
        return {
            c
            for node in bounds
            if node.size == 3 and dates & {*node.children}
            for c in node.constants
        }

    def _readable(self, tree: Node) -> Node:
        """The same values, to the last bit, with signs and factors where people put them."""

        def call(name: str, *operands: Node) -> Node:
            match name, operands:
                case "add", (first, Constant(value)) if value < 0:
                    return first - -value
                case "sub", (first, Constant(value)) if value < 0:
                    return first + -value
                case "mul", (first, Constant(value)) if not isinstance(first, Constant):
                    return call(name, Constant(value), first)
                case "mul", (Constant(-1.0), second):
                    return -second
                case "add", (first, Call("neg", (second,))):
                    return first - second
                case "add", (first, Call("mul", (Constant(value), second))) if value < 0:
                    return first - -value * second
            return self._dated(Call(name, *operands))

        return tree.fold(Variable, Constant, call)

    def _bare_flag(self, name: str, *operands: Node) -> Node:
        """A law holds a flag as its distance from 0.5, which is read as the flag itself."""
        match name, operands:
            case "less", (Constant(0.5), Variable() as flag) if self.form.is_flag(flag):
                return flag
            case "less", (Variable() as flag, Constant(0.5)) if self.form.is_flag(flag):
                return negation(flag)
        return Call(name, *operands)

    def _dated(self, node: Node) -> Node:
        """With a date's bound at a whole day or second, which puts no date on its other side."""
        match node:
            case Call("less", (Constant(bound), Variable(index))):
                position = 1
            case Call("less", (Variable(index), Constant(bound))):
                position = 2
            case _:
                return node
        if self.references[index].kind != "date" or not FIRST_DAY <= bound <= LAST_DAY:
            return node
        feature = self.encoding.features[index]
        steps = DAY if self.encoding.columns[feature.column].timed else 1
        exact = round(bound * steps, 4)
        whole = math.floor(exact) if position == 1 else math.ceil(exact)
        low, high = sorted((bound, whole / steps))
        if low <= feature.fill <= high and round(feature.fill * steps, 4) % 1:
            return node  # a median may lie between two days
        return node.replace(position, Constant(whole / steps))


def as_sum(summands: list[tuple[float, Node]]) -> Sum:
    """Trees with their signs as a sum, in which the number that starts a product is its weight."""
    intercept, terms = 0.0, []
    for weight, part in summands:
        if isinstance(part, Constant):
            intercept += weight * part.symbol
            continue
        first, position = part, 0
        while first.symbol == "mul":
            parent, first, position = first, first.children[0], position + 1
        if isinstance(first, Constant):
            weight, part = weight * first.symbol, part.replace(position - 1, parent.children[1])
        elif first.symbol == "neg":
            weight, part = -weight, part.replace(position, *first.children)
        terms.append(Term(weight, part))
    return Sum(intercept, tuple(terms))
