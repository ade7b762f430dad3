"""What the notes under a written model say of missing cells and of dates.

A note on a column that the formula does not read is left over from a deleted term, and is skipped.
"""

from dataclasses import replace

from gpcore.estimators.written.names import Names, find_class
from gpcore.estimators.written.statements import FormulaError, Piece, Statements, blaming
from gpcore.expression.notation import Reference
from gpcore.expression.tree import Constant
from gpcore.model.encoding import LARGEST_INPUT
from gpcore.model.formula import Discount, Label


def fill_and_hold(statements: Statements, names: Names) -> None:
    """Give `names` the written fills, and the ranges within which dates are held."""
    read = {own.column for own in names.features if own.kind in ("value", "hour")}
    for name, value in statements.fills:
        hour = name.match(r"hour\((?P<name>.+)\)")
        if (position := names.noted(hour["name"] if hour else name, read)) is not None:
            names.fills[position, "hour" if hour else "value"] = _number(value, names)
    read = {own.column for own in names.features if own.kind == "value"}
    for name, anchor, ends in sorted(statements.holds, key=lambda hold: not hold.ends):
        if (position := names.noted(name, read)) is None:
            continue
        column, leader = names.columns[position], names.noted(anchor, read)
        if ends:
            dated = (
                Piece.at(e.line, f"date({e.text})") if column.kind == "date" else e for e in ends
            )
            low, high = sorted(_number(end, names) for end in dated)
            fills = {(own.column, own.kind): own.fill for own in names.encoding.features}
            names.fills[position, "value"] = min(max(fills[position, "value"], low), high)
            names.columns[position] = replace(column, low=low, high=high, held_by=column.name)
        elif leader is not None and (held := names.columns[leader]).held_by == held.name:
            names.columns[position] = replace(column, held_by=held.name)
        else:
            cause = f"the formula does not hold {anchor.text} within a range. Delete this line."
            raise FormulaError(cause, name.line)


def _number(piece: Piece, names: Names) -> float:
    value = names.tree(piece)
    if not isinstance(value, Constant) or abs(value.symbol) > LARGEST_INPUT:
        cause = f"{piece.text[:60]!r} is not a number, or a date such as date(2024-01-31)."
        raise FormulaError(cause, piece.line)
    return value.symbol


def discounts_of(
    statements: Statements, names: Names, classes: list[Label]
) -> list[tuple[Discount, ...]]:
    """For each of the classes."""
    read, found = {own.column for own in names.features}, [list[Discount]() for _ in classes]
    for label, name, factor in statements.discounts:
        if not 0 < factor.number() <= 1:
            raise FormulaError("a score is multiplied by more than 0 and at most 1.", factor.line)
        if (position := names.noted(name, read)) is not None:
            flag = names.resolve(Reference(names.columns[position].name, "missing"))
            with blaming(name.line):
                for own in [found[find_class(label.text, classes)]] if label else found:
                    own.append(Discount(flag, factor.number()))
    return list(map(tuple, found))
