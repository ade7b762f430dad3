"""What the notes under a written model say of missing cells and of dates.

A note on a column that the formula does not read is left over from a deleted term, and is skipped.
The table may lack that column, unless the note could be meant for one that the formula reads.
"""

from dataclasses import replace

from gpcore.estimators.written.names import Names, find_class
from gpcore.estimators.written.statements import FormulaError, Piece, Statements, blaming
from gpcore.expression.notation import Reference, unquoted
from gpcore.expression.tree import Constant
from gpcore.model.encoding import LARGEST_INPUT
from gpcore.model.formula import Discount, Label


def fill_and_hold(statements: Statements, names: Names) -> None:
    """Give `names` the written fills, and the ranges within which dates are held."""
    _fill(statements.fills, names)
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


def _fill(fills: list[tuple[Piece, Piece]], names: Names) -> None:
    """A name that is no column is an error if the formula reads one that has no fill."""
    read, unknown = {own.column for own in names.features}, []
    for written, value in fills:
        hour = written.match(r"hour\((?P<name>.+)\)")
        name, kind = (hour["name"], "hour") if hour else (written, "value")
        if (position := names.noted(name, read)) is None:
            unknown.append(name)
        elif names.columns[position].kind == "category":
            cause = f"a category cannot be filled in. Write `or {name.text} is missing` instead."
            raise FormulaError(cause, name.line)
        elif (position, kind) in names.fills:
            raise FormulaError(f"{written.text} is filled twice. Keep one.", name.line)
        else:
            names.fills[position, kind] = _number(value, names)
    if {(f.column, f.kind) for f in names.features if not f.is_flag} - set(names.fills):
        for name in unknown:
            with blaming(name.line):
                names.position(unquoted(name.text))


def _number(piece: Piece, names: Names) -> float:
    value = names.tree(piece)
    if not isinstance(value, Constant) or abs(value.symbol) > LARGEST_INPUT:
        cause = f"{piece.text[:60]!r} is not a number, or a date such as date(2024-01-31)."
        raise FormulaError(cause, piece.line)
    return value.symbol


def discounts_of(
    statements: Statements, names: Names, classes: list[Label]
) -> list[tuple[Discount, ...]]:
    """For each class, what its score is multiplied by where a cell is missing."""
    read, found = {own.column for own in names.features}, [list[Discount]() for _ in classes]
    for label, name, factor in statements.discounts:
        if not 0 < factor.number() <= 1:
            raise FormulaError("a score is multiplied by more than 0 and at most 1.", factor.line)
        if label and len(classes) == 2:
            raise FormulaError("two classes have one score. Write `The score is ...`.", name.line)
        if (position := names.noted(name, read)) is not None:
            flag = names.resolve(Reference(names.columns[position].name, "missing"))
            with blaming(name.line):
                for own in [found[find_class(label.text, classes)]] if label else found:
                    own.append(Discount(flag, factor.number()))
    return list(map(tuple, found))
