"""A points table as people read it: the items, the decision, and the risk at each total."""

from typing import NamedTuple

from gpcore.expression.notation import Notation
from gpcore.model.export.clauses import lines_of, short_chance
from gpcore.model.export.formulas import Formulas
from gpcore.model.export.notes import label_text
from gpcore.model.formula import Label, Model
from gpcore.model.rules import Points, totals_of


class RiskRow(NamedTuple):
    totals: str  # such as "3", "4 to 6" or "7 or more"
    risk: str  # the probability of the second class
    rows: int  # in training
    hits: int  # those of the second class
    label: Label  # that is predicted


def _table(model: Model) -> Points:
    (table,) = model.lists
    assert isinstance(table, Points)
    return table


def item_rows(model: Model, formulas: Formulas | None = None) -> list[tuple[int, str]]:
    """The points and the condition of each item."""
    formulas = formulas or Formulas(model.encoding, Notation())
    return [(points, formulas.clause(condition)) for points, condition in _table(model).items]


def table_rows(model: Model) -> list[RiskRow]:
    table, yes, rows = _table(model), model.classes[1], []
    totals, starts = totals_of(table.items), table.starts
    firsts = [min(totals[0], starts[0] - 1), *starts]
    ends = [*starts, max(totals[-1], starts[-1]) + 1]
    for line, verdict, first, end in zip(
        lines_of(model), table.verdicts, firsts, ends, strict=True
    ):
        last = max([first, *(total for total in totals if total < end)])
        text = str(first) + (f" to {last}" if last > first else "")
        risk = short_chance(line.chance if line.subject == yes else 1 - line.chance, yes, model)
        rows.append(RiskRow(text, Notation().number(risk), verdict.rows, verdict.hits, line.label))
    return rows


def decision(model: Model, name: str, notation: Notation) -> str | None:
    """When the second class is predicted, for a total called `name`, if one bound can say so."""
    table = _table(model)
    condition = table.lowered(model.boundary).condition
    for start, below in zip(table.starts, table.conditions, strict=True):
        if below in (condition, *condition.children) and condition.symbol in ("less", "not"):
            return notation.compare(name, "<" if condition == below else ">=", str(start))
    return None


def write_points(model: Model, formulas: Formulas) -> list[str]:
    no, yes = map(label_text, model.classes)
    items, rows = item_rows(model, formulas), table_rows(model)
    width = max(len(str(abs(points))) for points, _ in items)
    lines = [f"       {'-+'[n > 0]} {abs(n):{width}} if {condition}" for n, condition in items]
    lines[0] = f"points = {items[0][0]:{width}} if {items[0][1]}"
    by_risk = f"P({yes}) > {formulas.notation.number(model.threshold)}"
    lines.append(f"predict {yes} if {decision(model, 'points', Notation()) or by_risk}, else {no}")
    cells = [("points", f"P({yes})", "")]
    cells += [
        (row.totals, row.risk, f"({row.hits:,} of {row.rows:,}{' rows' * (row is rows[0])})")
        for row in rows
    ]
    first, second = (max(len(row[place]) for row in cells) for place in (0, 1))
    return [*lines, "", *(f"{a:>{first}}  {b:{second}}  {c}".rstrip() for a, b, c in cells)]
