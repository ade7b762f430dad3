"""How often the folds chose each term of a model."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from gpcore.expression.tree import Node
from gpcore.model.formula import Model, trees_of

_UNORDERED = "add", "mul", "min", "max", "and", "or"


class TermUse(NamedTuple):
    """The folds that had a term, whatever its numbers, and those with one of the same columns."""

    term: int
    columns: int


def term_use(model: Model, folds: Sequence[Model]) -> list[TermUse | None]:
    """For each row of `terms_`. An intercept has None."""
    found = [[_keys(fold, label) for label in _scored(model)] for fold in folds]
    uses: list[TermUse | None] = []
    for position, label in enumerate(_scored(model)):
        for keys in _keys(model, label):
            counts = (
                sum(any(key == own[place] for own in fold[position]) for fold in found)
                for place, key in enumerate(keys)
            )
            uses.append(TermUse(*counts))
        uses.append(None)
    return uses


def _scored(model: Model) -> Sequence[Hashable]:
    return model.classes[-len(model.scorers) :]


def _keys(model: Model, label: Hashable) -> list[tuple[Hashable, Hashable]]:
    """The shape and the columns of each term of that class's score. A fold may lack the class."""
    if label not in _scored(model):
        return []
    references, rule = (
        model.encoding.references,
        model.scorers[_scored(model).index(label)].rules[0],
    )

    def call(name: str, *operands: Hashable) -> Hashable:
        if name == "not" and isinstance(own := operands[0], tuple) and own[0] == "less":
            return "less", own[1][::-1]  # `a <= b` and `a < b` differ only by a number
        return name, frozenset(operands) if name in _UNORDERED else operands

    def keys(tree: Node) -> tuple[Hashable, Hashable]:
        shape = tree.fold(lambda index: frozenset([references[index]]), lambda value: None, call)
        return shape, frozenset(references[index].column for index in tree.features)

    return list(map(keys, trees_of(rule)))
