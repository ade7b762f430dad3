"""A model's exact arithmetic as a graph of basic operations, which every runnable export spells.

`Graph` is the `Maths` that the primitive table is written against. Equal operations share a node.
Each node knows the range of its values, so a guard that can never fire is left out. Only rewrites
that keep every bit are made, which is why this is not the normal form.
"""

import math
import operator
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from gpcore.engine.primitives import LARGEST
from gpcore.expression.evaluation import constant_value
from gpcore.expression.ranges import Range, RangeMaths
from gpcore.expression.tree import LOGIC, OPERATIONS, Node
from gpcore.model.encoding import LARGEST_INPUT, Encoding, Feature
from gpcore.model.formula import Link, Model, Rule, Scorer, Sum
from gpcore.model.rules import RuleList

_RANGES = RangeMaths()
_DEEPEST_LOGIC = 16  # a truth value gets no name, so a deeper condition is computed as a number


@dataclass(eq=False, slots=True)
class GraphNode:
    graph: "Graph"
    operation: str
    operands: tuple["GraphNode", ...]
    range: Range
    feature: Feature | None = None  # of an "input", whose value is the raw number
    may_fail: bool = False  # so it may only be computed under the `where` that guards it

    @property
    def low(self) -> float:
        return self.range.low

    @property
    def high(self) -> float:
        return self.range.high

    @property
    def is_constant(self) -> bool:
        return self.operation == "constant"

    def __add__(self, other: "Operand") -> "GraphNode":
        return self.graph.arithmetic("add", self, other)

    def __radd__(self, other: float) -> "GraphNode":
        return self.graph.arithmetic("add", other, self)

    def __sub__(self, other: "Operand") -> "GraphNode":
        return self.graph.arithmetic("sub", self, other)

    def __rsub__(self, other: float) -> "GraphNode":
        return self.graph.arithmetic("sub", other, self)

    def __mul__(self, other: "Operand") -> "GraphNode":
        return self.graph.arithmetic("mul", self, other)

    def __rmul__(self, other: float) -> "GraphNode":
        return self.graph.arithmetic("mul", other, self)

    def __truediv__(self, other: "Operand") -> "GraphNode":
        return self.graph.arithmetic("truediv", self, other)

    def __rtruediv__(self, other: float) -> "GraphNode":
        return self.graph.arithmetic("truediv", other, self)

    def __neg__(self) -> "GraphNode":
        if self.operation == "neg":
            return self.operands[0]
        return self.graph.node("neg", (self,), -self.range)

    def __lt__(self, other: "Operand") -> "GraphNode":
        return self.graph.less(self, other)

    def __gt__(self, other: "Operand") -> "GraphNode":
        return self.graph.less(other, self)


Operand = GraphNode | float


class Graph:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.nodes: dict[Hashable, GraphNode] = {}  # operands always come first

    def scores(self, model: Model) -> dict[str, GraphNode]:
        """Each scorer's score, by the name that an export gives it."""
        if len(model.scorers) == 1:
            return {"score": self._score(model.scorers[0])}
        return {f"score{i}": self._score(scorer) for i, scorer in enumerate(model.scorers)}

    def _score(self, scorer: Scorer) -> GraphNode:
        """`Scorer.score`, operation for operation."""
        if len(scorer.rules) == 1:
            rule = scorer.rules[0]
            output = self._output(rule)
            margin = output - rule.threshold if rule.sign > 0 else rule.threshold - output
        else:
            margin = self._votes(scorer) - sum(scorer.votes) / 2
        score = self._linked(margin, scorer.link) if scorer.link else margin
        for flag, factor in scorer.discounts:
            score *= self.where(self._feature(flag) > 0, factor, 1.0)
        return score

    def _linked(self, margin: GraphNode, link: Link) -> GraphNode:
        score = link.slope * (margin / (self.abs(margin) + link.width))
        return (
            self.where(margin > 0, score, self._linked(margin, link.below)) if link.below else score
        )

    def says_yes(self, scorer: Scorer, boundary: float) -> GraphNode:
        """Whether the score is above `boundary`, without the link where that is exact."""
        if len(scorer.rules) > 1:
            return self._votes(scorer) > scorer.votes_above(boundary) - 0.5
        return self._score(scorer) > boundary if boundary else self._holds(scorer.rules[0])

    def _votes(self, scorer: Scorer) -> GraphNode:
        pairs = zip(scorer.rules, scorer.votes, strict=True)
        return sum((self.where(self._holds(r), float(n), 0.0) for r, n in pairs), self.lift(0.0))

    def _holds(self, rule: Rule | Sum | RuleList) -> GraphNode:
        output = self._output(rule)
        return output > rule.threshold if rule.sign > 0 else output < rule.threshold

    def _output(self, rule: Rule | Sum | RuleList) -> GraphNode:
        if isinstance(rule, RuleList):
            return self.cases(rule.conditions, rule.scores)
        return self.value(rule.tree)

    def cases(self, conditions: Sequence[Node], values: Sequence[float]) -> GraphNode:
        """The value of the first condition that holds, or the last value if none does."""
        operands, otherwise = list[GraphNode](), values[-1]
        for condition, value in zip(map(self.truth, conditions), values, strict=False):
            if not condition.is_constant:
                operands += [condition, self.lift(value)]
            elif condition.low:
                otherwise = value
                break
        ends = [otherwise, *(value.low for value in operands[1::2])]
        return self.node("cases", (*operands, self.lift(otherwise)), Range(min(ends), max(ends)))

    def truth(self, condition: Node) -> GraphNode:
        """A condition as the language's own truth value, where `value` would give 0 or 1."""
        name = condition.symbol
        if name == "less":
            return self.less(*map(self.value, condition.children))
        if name in LOGIC and condition.depth <= _DEEPEST_LOGIC:
            parts = condition.children if name == "not" else condition.joined_by(name)
            operands = tuple(map(self.truth, parts))
            if not any(operand.is_constant for operand in operands):
                return self.node(name, operands, Range(0.0, 1.0))
        return self.value(condition) > 0.5

    def value(self, tree: Node) -> GraphNode:
        return tree.fold(self._feature, self.lift, self._primitive)

    def _feature(self, index: int) -> GraphNode:
        feature = self.encoding.features[index]
        column, raw = self.encoding.columns[feature.column], self._input(feature)
        if feature.kind == "value" and column.held_by is not None:
            raw = self._held(feature, column.held_by)
        return (raw - feature.offset) / feature.scale

    def _input(self, feature: Feature) -> GraphNode:
        codes = len(self.encoding.columns[feature.column].categories)
        high = {"value": LARGEST_INPUT, "hour": 24, "code": codes}.get(feature.kind, 1)
        low = -LARGEST_INPUT if feature.kind == "value" else 0.0
        return self.nodes.setdefault(
            feature, GraphNode(self, "input", (), Range(low, high), feature)
        )

    def _held(self, feature: Feature, name: str) -> GraphNode:
        """A date as `Encoding.derive` holds it. The anchor's fill lies within its range."""
        columns, days = self.encoding.columns, self._input(feature)
        values = (f for f in self.encoding.features if f.kind == "value")
        own = next(f for f in values if columns[f.column].name == name)
        anchor = columns[own.column]
        nearest = self.minimum(self.maximum(self._input(own), anchor.low or 0), anchor.high or 0)
        if own.column == feature.column:
            return nearest
        is_missing = self._input(Feature(feature.column, "missing")) > 0.5
        return self.where(is_missing, feature.fill, days - (self._input(own) - nearest))

    def _primitive(self, name: str, *operands: GraphNode) -> GraphNode:
        if all(operand.is_constant for operand in operands):
            return self.lift(constant_value(name, *(operand.low for operand in operands)))
        result = self.lift(OPERATIONS[name].define(self, *operands))
        result.may_fail = False  # a primitive is defined for every input
        return result

    def lift(self, value: Operand) -> GraphNode:
        if isinstance(value, GraphNode):
            return value
        value = float(value) + 0.0  # no primitive can tell -0 from 0
        return self.nodes.setdefault(value, GraphNode(self, "constant", (), Range(value, value)))

    def node(
        self,
        operation: str,
        operands: tuple[GraphNode, ...],
        values: Range,
        may_fail: bool = False,
    ) -> GraphNode:
        if values.low == values.high and math.isfinite(values.low):
            return self.lift(values.low)
        may_fail = may_fail or any(operand.may_fail for operand in operands)
        made = GraphNode(self, operation, operands, values, may_fail=may_fail)
        return self.nodes.setdefault((operation, operands), made)

    def arithmetic(self, operation: str, left: Operand, right: Operand) -> GraphNode:
        """Only rewrites that keep every bit: a + 0, a * 1, a + -2 and the like."""
        a, b = self.lift(left), self.lift(right)
        identity = 0.0 if operation in ("add", "sub") else 1.0
        if b.is_constant and b.low == identity:
            return a
        if a.is_constant and a.low == identity and operation != "truediv":
            return -b if operation == "sub" else b
        if b.is_constant and b.low < 0 and operation in ("add", "sub"):
            return a - -b if operation == "add" else a + -b
        if operation == "add" and b.operation == "mul" and b.operands[0].high < 0:
            return a - -b.operands[0] * b.operands[1]
        may_fail = operation == "truediv" and b.low <= 0 <= b.high
        return self.node(
            operation, (a, b), getattr(operator, operation)(a.range, b.range), may_fail
        )

    def less(self, left: Operand, right: Operand) -> GraphNode:
        a, b = self.lift(left), self.lift(right)
        values = a.range < b.range
        return (
            self.node("greater", (b, a), values)
            if a.is_constant
            else self.node("less", (a, b), values)
        )

    def where(self, condition: GraphNode, yes: Operand, no: Operand) -> GraphNode:
        a, b = self.lift(yes), self.lift(no)
        if condition.is_constant:
            return a if condition.low else b
        return self.node(
            "where", (condition, a, b), _RANGES.where(condition.range, a.range, b.range)
        )

    def saturate(self, value: Operand) -> GraphNode:
        a = self.lift(value)
        is_within = a.low >= -LARGEST and a.high <= LARGEST
        return a if is_within else self.node("saturate", (a,), _RANGES.saturate(a.range))

    def minimum(self, left: Operand, right: Operand) -> GraphNode:
        a, b = self.lift(left), self.lift(right)
        if a.high <= b.low or b.high <= a.low:
            return a if a.high <= b.low else b
        return self.node("minimum", (a, b), _RANGES.minimum(a.range, b.range))

    def maximum(self, left: Operand, right: Operand) -> GraphNode:
        a, b = self.lift(left), self.lift(right)
        if a.high <= b.low or b.high <= a.low:
            return b if a.high <= b.low else a
        return self.node("maximum", (a, b), _RANGES.maximum(a.range, b.range))

    def abs(self, value: Operand) -> GraphNode:
        a = self.lift(value)
        if a.low >= 0 or a.high <= 0:
            return a if a.low >= 0 else -a
        return self.node("abs", (a,), _RANGES.abs(a.range))

    def sqrt(self, value: Operand) -> GraphNode:
        a = self.lift(value)
        return self.node("sqrt", (a,), _RANGES.sqrt(a.range), may_fail=a.low < 0)

    def exp(self, value: Operand) -> GraphNode:
        a = self.lift(value)
        values = _RANGES.exp(a.range)
        return self.node("exp", (a,), values, may_fail=math.isinf(values.high))

    def log(self, value: Operand) -> GraphNode:
        a = self.lift(value)
        if a.is_constant and a.low > 0:
            return self.lift(math.log(a.low))
        return self.node("log", (a,), _RANGES.log(a.range), may_fail=a.low <= 0)

    def sin(self, value: Operand) -> GraphNode:
        return self._wave("sin", self.lift(value))

    def cos(self, value: Operand) -> GraphNode:
        return self._wave("cos", self.lift(value))

    def _wave(self, operation: str, a: GraphNode) -> GraphNode:
        return self.node(operation, (a,), _RANGES.sin(a.range), may_fail=math.isinf(a.high - a.low))
