"""A model as one spreadsheet formula, for row 2 of a sheet in Excel or LibreOffice.

It uses no LET, which older versions lack, so a value that is needed twice is written twice. Each
part is measured as it is spelled, so a formula that is too long is refused before it is built.
"""

import re
from collections.abc import Sequence

import numpy as np

from gpcore.engine.primitives import LARGEST
from gpcore.expression.notation import deepest_bracket
from gpcore.model.export.clauses import lines_of
from gpcore.model.export.excel_cells import (
    MAX_CHOICES,
    SheetCells,
    array,
    check_length,
    number,
    refuse,
    string,
)
from gpcore.model.export.graph import Graph, GraphNode
from gpcore.model.export.program import Spelling, TargetLanguage, reachable, spell
from gpcore.model.formula import Label, Model, probabilities_of
from gpcore.model.rules import MAX_ITEMS, MAX_POINTS, Points

MAX_LEVELS = 64

_CALLS = {
    "where": "IF({0},{1},{2})",
    "saturate": f"MAX(MIN({{0}},{LARGEST:G}),{-LARGEST:G})",
    "and": "AND({0},{1})",
    "or": "OR({0},{1})",
    "not": "NOT({0})",
    "log": "LN({0})",
    "minimum": "MIN({0},{1})",
    "maximum": "MAX({0},{1})",
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "sqrt", "exp", "sin", "cos")},
}


def write(model: Model, header: Sequence[str] | None = None, probability: bool = False) -> str:
    """`header` names the sheet's columns from A on; by default they are the model's."""
    cells = SheetCells(
        [column.name for column in model.encoding.columns] if header is None else header
    )
    language = TargetLanguage(_CALLS, number, cells.read, space="")
    formula = (_probability if probability else _prediction)(model, language)
    if doubts := cells.doubts():
        formula = f'IF({"+".join(doubts)}>0,VALUE("a cell cannot be read"),{formula})'
    formula = f"={formula}"
    check_length(formula)
    levels = deepest_bracket(re.sub('"[^"]*"', "", formula))
    if levels > MAX_LEVELS:
        refuse(f"it nests {levels} levels, and Excel's limit is {MAX_LEVELS}")
    return formula


def _prediction(model: Model, language: TargetLanguage) -> str:
    graph, labels = Graph(model.encoding), [_label(label) for label in model.classes]
    if totals := _row_of_totals(model, language):
        return f"CHOOSE({totals},{','.join(_label(line.label) for line in lines_of(model))})"
    if len(model.scorers) == 1:
        (holds,) = _inline(graph, [graph.says_yes(model.scorers[0], model.boundary)], language)
        return f"IF({holds},{labels[1]},{labels[0]})"
    if model.lists and len(labels) <= MAX_CHOICES:
        places = [model.classes.index(line.label) + 1.0 for line in lines_of(model)]
        (place,) = _inline(graph, [graph.cases(model.lists[0].conditions, places)], language)
        return f"CHOOSE({place},{','.join(labels)})"
    scores, each = _scores(model, language)
    return f"CHOOSE(MATCH(MAX({scores}),{each},0),{','.join(labels)})"


def _probability(model: Model, language: TargetLanguage) -> str:
    """That of the second class or, with more than two, of the predicted class."""
    if totals := _row_of_totals(model, language):
        chances = probabilities_of(np.array(model.lists[0].scores))[:, 1].tolist()
        return f"CHOOSE({totals},{','.join(map(number, chances))})"
    if len(model.lists) > 1 and not model.scorers[0].discounts:
        graph, chances = Graph(model.encoding), [line.chance for line in lines_of(model)]
        return _inline(graph, [graph.cases(model.lists[0].conditions, chances)], language)[0]
    scores, each = _scores(model, language)
    if len(model.scorers) == 1:
        return f"1/(1+EXP(-MAX(MIN({scores},700),-700)))"
    return f"1/SUMPRODUCT(EXP({each}-MAX({scores})))"


def _row_of_totals(model: Model, language: TargetLanguage) -> str | None:
    """A row's place in a points table, which takes one copy of the total and not one a place."""
    if not isinstance(table := model.scorers[0].rules[0], Points) or model.scorers[0].discounts:
        return None
    graph = Graph(model.encoding)
    (total,) = _inline(graph, [graph.value(table.total)], language)
    starts = ",".join(map(str, [-MAX_ITEMS * MAX_POINTS - 1, *table.starts]))
    return f"MATCH({total},{{{starts}}},1)"


def _scores(model: Model, language: TargetLanguage) -> tuple[str, str]:
    """The scores as a list of arguments, and as an array."""
    if len(model.classes) > MAX_CHOICES:
        refuse(f"it has {len(model.classes)} classes, and the limit is {MAX_CHOICES}")
    graph = Graph(model.encoding)
    scores = _inline(graph, list(graph.scores(model).values()), language)
    return ",".join(scores), array(scores)


def _inline(graph: Graph, roots: list[GraphNode], language: TargetLanguage) -> list[str]:
    spellings: dict[GraphNode, Spelling] = {}
    for node in reachable(graph, roots):
        spellings[node] = spell(node, [spellings[operand] for operand in node.operands], language)
        check_length(spellings[node].text)
    return [spellings[root].text for root in roots]


def _label(label: Label) -> str:
    if isinstance(label, float):
        return number(label)
    # A spreadsheet would round a whole number of more than 15 digits.
    return (
        string(str(label)) if isinstance(label, str) or abs(label) >= 1e15 else str(label).upper()
    )
