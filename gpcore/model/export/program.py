"""Spells a graph in a language. A value that is used twice, or lies too deep, gets a name, so the
text grows in proportion to the graph and stays within what parsers can nest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from gpcore.model.encoding import Column, Feature
from gpcore.model.export.graph import Graph, GraphNode
from gpcore.model.formula import Model

_COMPARISON, _SUM, _PRODUCT, _SIGNED, _CLOSED = range(5)
_INFIX = {
    "less": ("<", _COMPARISON),
    "greater": (">", _COMPARISON),
    "add": ("+", _SUM),
    "sub": ("-", _SUM),
    "mul": ("*", _PRODUCT),
    "truediv": ("/", _PRODUCT),
}
_TRUTHS = ("less", "greater", "and", "or", "not")
_DEEPEST = 10.0  # SQLite's parser has the least room: 100 symbols, and a CASE takes up to six
_CHAIN_DEPTH = 0.05  # a + b + c nests no brackets, but compilers do recurse on it
_LINE = 80


class TargetLanguage(NamedTuple):
    calls: Mapping[str, str]  # a template for each operation that is neither infix nor `name(a)`
    number: Callable[[float], str]
    read: Callable[[Feature, Column], str]  # a feature's raw number, needing no brackets
    line_break: str = " "  # before a term of a long sum
    space: str = " "
    prefix: str = ""  # of the names of steps
    repeats: int = 0  # a shared value of fewer characters than this is written out again

    def template(self, node: GraphNode) -> str:
        """A language may spell a `where` of two constants as a "choice" or an "indicator"."""
        name, branches = node.operation, node.operands[1:]
        places = [f"{{{place}}}" for place in range(len(node.operands))]
        if name == "cases":
            return self._cases(places)
        if name in ("and", "or"):
            start, between, end = re.split(r"\{[01]\}", self.calls[name])
            return start + between.join(places) + end
        if name == "where" and "choice" in self.calls and all(b.is_constant for b in branches):
            name = "indicator" if [branch.low for branch in branches] == [1, 0] else "choice"
        return self.calls.get(name, name + "({0})")

    def _cases(self, places: list[str]) -> str:
        """A language's own "cases", of a "when" each, or else one `where` inside the other."""
        pairs, text = list(zip(places[::2], places[1::2], strict=False)), places[-1]
        if "cases" in self.calls:
            whens = "".join(self.calls["when"].format(*pair) for pair in pairs)
            return self.calls["cases"].format(whens, text)
        for pair in reversed(pairs):
            text = self.calls["where"].format(*pair, text)
        return text


class Assignment(NamedTuple):
    name: str
    text: str
    needs: frozenset[str]  # earlier steps
    height: int


class Spelling(NamedTuple):
    text: str
    binding: int = _CLOSED
    depth: float = 0.0  # of nesting
    needs: frozenset[str] = frozenset()
    height: int = 2  # of its syntax tree, at most


class Program(NamedTuple):
    columns: dict[int, Column]  # those that are read, by position
    steps: list[Assignment]  # in an order in which they can be computed
    coded: list[int]  # the positions of columns whose categories are read as codes
    saturates: bool
    features: list[Feature]


def variable(position: int, column: Column) -> str:
    """A name for a column's cell that is valid, and no keyword, in every language."""
    words = "_".join(re.findall("[a-z0-9]+", column.name.lower()))[:24].rstrip("_")
    return f"{words if words[:1].isalpha() else 'column' + words}_{position}"


def reachable(graph: Graph, roots: list[GraphNode]) -> list[GraphNode]:
    """The nodes that `roots` depend on, operands first."""
    needed = set(roots)
    for node in reversed(graph.nodes.values()):
        if node in needed:
            needed.update(node.operands)
    return [node for node in graph.nodes.values() if node in needed]


def spell(
    node: GraphNode, operands: list[Spelling], language: TargetLanguage, wrap: bool = False
) -> Spelling:
    if node.is_constant:
        return Spelling(language.number(node.low), _SIGNED if node.low < 0 else _CLOSED)
    if node.feature:
        column = node.graph.encoding.columns[node.feature.column]
        return Spelling(language.read(node.feature, column), depth=2.0, height=3)
    needs = frozenset().union(*(operand.needs for operand in operands))
    depth = max(operand.depth for operand in operands) + 1
    height = max(operand.height for operand in operands) + 1
    if node.operation == "neg":
        return Spelling("-" + _bracketed(operands[0], _CLOSED), _SIGNED, depth, needs, height)
    if node.operation not in _INFIX:
        text = language.template(node).format(*(operand.text for operand in operands))
        return Spelling(text, _CLOSED, depth, needs, height + 2)
    (symbol, binding), (a, b) = _INFIX[node.operation], operands
    # The right operand keeps its brackets in a + (b + c), as the order decides the rounding.
    left, right = _bracketed(a, binding), _bracketed(b, binding + 1)
    is_long = wrap and len(left.rpartition("\n")[2]) + len(right) > _LINE
    gap = language.line_break if is_long else language.space
    if a.binding >= binding:
        depth = max(a.depth + _CHAIN_DEPTH, b.depth + 1)
    return Spelling(f"{left}{gap}{symbol}{language.space}{right}", binding, depth, needs, height)


def _bracketed(spelling: Spelling, binding: int) -> str:
    return spelling.text if spelling.binding >= binding else f"({spelling.text})"


def compile_scores(model: Model, language: TargetLanguage) -> tuple[Program, list[str]]:
    """A program, and each class's score in it. The first highest wins, and softmax gives the
    probabilities: for two classes, the scores are zero and the model's one score."""
    graph = Graph(model.encoding)
    scores = graph.scores(model)
    names = [language.number(0.0), *scores] if len(scores) == 1 else list(scores)
    return compile_graph(graph, scores, language), names


def compile_graph(
    graph: Graph, results: Mapping[str, GraphNode], language: TargetLanguage
) -> Program:
    """Steps that leave each of `results` under its name."""
    nodes = reachable(graph, list(results.values()))
    names = {node: name for name, node in reversed(list(results.items()))}
    shared = set(_shared(nodes, set(names), language))
    outer_sums = set(names) if language.repeats else shared | set(names)
    for node in reversed(nodes):
        if node in outer_sums and node.operation in ("add", "sub"):
            outer_sums.add(node.operands[0])
    steps: list[Assignment] = []
    spellings: dict[GraphNode, Spelling] = {}
    for node in nodes:
        wrap = node in outer_sums and node.operation in ("add", "sub")
        spelling = spell(node, [spellings[operand] for operand in node.operands], language, wrap)
        is_cheap = len(spelling.text) < language.repeats
        is_deep = spelling.depth > _DEEPEST and _can_name(node)
        if node in names or is_deep or (node in shared and not is_cheap):
            name = names.get(node, f"{language.prefix}t{len(steps) + 1}")
            steps.append(Assignment(name, spelling.text, spelling.needs, spelling.height))
            spelling = Spelling(name, needs=frozenset([name]))
        spellings[node] = spelling
    steps += [
        Assignment(name, names[node], frozenset([names[node]]), 1)
        for name, node in results.items()
        if names[node] != name
    ]
    features = [node.feature for node in nodes if node.feature]
    return Program(
        {i: graph.encoding.columns[i] for i in sorted({feature.column for feature in features})},
        steps,
        sorted({feature.column for feature in features if feature.kind == "code"}),
        any(node.operation == "saturate" for node in nodes),
        features,
    )


def _can_name(node: GraphNode) -> bool:
    return not (node.is_constant or node.may_fail or node.operation in _TRUTHS)


def _shared(
    nodes: list[GraphNode], named: set[GraphNode], language: TargetLanguage
) -> Iterator[GraphNode]:
    """The nodes that would otherwise be written out more than once."""
    uses: Counter[GraphNode] = Counter()
    for node in reversed(nodes):
        if node in named or (uses[node] > 1 and _can_name(node)):
            uses[node] = 1
            yield node
        template = "{0}{1}" if node.operation in _INFIX else language.template(node)
        for place, operand in enumerate(node.operands):
            uses[operand] += uses[node] * template.count(f"{{{place}}}")
