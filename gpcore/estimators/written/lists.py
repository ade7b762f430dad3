"""Written clauses and points tables as a model's scorers, with their rows counted."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit

from gpcore.estimators.written.chances import (
    Assertion,
    logit,
    many_class_scores,
    shares,
    two_class_scores,
)
from gpcore.estimators.written.statements import FormulaError, TableRow
from gpcore.expression.evaluation import evaluate
from gpcore.expression.parser import ALWAYS
from gpcore.expression.tree import Call, Constant, Node
from gpcore.model.calibration import fit_line
from gpcore.model.formula import Scorer
from gpcore.model.rules import (
    MAX_CLAUSES,
    MAX_ITEMS,
    MAX_POINTS,
    Item,
    Points,
    RuleList,
    Verdict,
    tally,
    totals_of,
)
from gpcore.search.task import Task

Scored = tuple[tuple[Scorer, ...], float]  # with the cut-off
_FEWEST_ROWS = 10  # of a clause whose share is sure enough to move the cut-off


def rules_of(
    conditions: tuple[Node, ...],
    claims: Sequence[Assertion],
    task: Task,
    n_classes: int,
    cut_off: float | None,
) -> Scored:
    """There is a claim for each condition, and one for the rows that meet none."""
    if len(conditions) > MAX_CLAUSES:
        raise FormulaError(f"rules have at most {MAX_CLAUSES} clauses.", claims[MAX_CLAUSES].line)
    counts, weights = tally(conditions, *task, n_classes)
    if n_classes == 2:
        fitted = np.array([math.log(yes / no) for no, yes in shares(weights)])
        scores, cut_off = two_class_scores(claims, fitted, weights, cut_off, _FEWEST_ROWS)
        return (Scorer((RuleList(conditions, _verdicts(scores, counts, 1)),)),), cut_off
    columns = enumerate(many_class_scores(claims, weights).T.tolist())
    lists = (RuleList(conditions, _verdicts(own, counts, label)) for label, own in columns)
    return tuple(Scorer((rules,)) for rules in lists), 0.5


def _verdicts(scores: list[float], counts: np.ndarray, label: int) -> tuple[Verdict, ...]:
    counts = counts.astype(int)
    return tuple(map(Verdict, scores, counts.sum(axis=1).tolist(), counts[:, label].tolist()))


def items_of(total: Node, is_condition: Callable[[Node], bool]) -> list[Item]:
    """The items, if `total` adds up whole points for conditions; and else none."""
    items = []
    for sign, part in total.summands():
        match part:
            case Constant(points):
                part = ALWAYS
            case Call("mul", (Constant(points), part) | (part, Constant(points))):
                pass
            case _:
                points = 1.0
        if points % 1 or abs(points) > MAX_POINTS or not is_condition(part):
            return []
        items += [Item(int(sign * points), part)] if points else []
    return items if len(items) <= MAX_ITEMS else []


def points_of(
    items: list[Item],
    table: Sequence[tuple[TableRow, float | None]],
    says_yes: Callable[[int], bool] | None,
    line: int,
    task: Task,
    cut_off: float | None,
) -> Scored:
    """A points table, whose missing risks are fitted along one logistic curve.

    `table` has each written row with its risk, if any. `says_yes` is the written decision for a
    total, and stands in `line`.
    """
    totals = totals_of(items)
    seen = evaluate(Points.of(items, [0], ()).total, task.features)
    table = sorted(table, key=lambda own: own[0].first) or _new_table(totals, says_yes, line)
    rows = [row for row, _ in table]
    _check_table(rows, np.unique(seen).tolist())
    starts = [int(row.first) for row in rows[1:]]
    members: list[list[int]] = [[] for _ in rows]
    for total in totals:
        members[bisect_right(starts, total)].append(total)
    claims, middles = [], []
    for (row, risk), own in zip(table, members, strict=True):
        own = own or [int(row.first if math.isfinite(row.first) else row.last)]
        if len(labels := set(map(says_yes, own)) if says_yes else {None}) > 1:
            cause = f"this row has totals on both sides of the bound in line {line}. Split it."
            raise FormulaError(cause, row.line)
        claims.append(Assertion(row.line, labels.pop(), risk))
        middles.append((own[0] + own[-1]) / 2)
    points = Points.of(items, starts, ())
    counts, weights = tally(points.conditions, *task, 2)
    intercept, slope = fit_line(seen, task.labels == 1, task.weights)
    fitted = intercept + slope * np.array(middles)
    places, line_scores = np.searchsorted(starts, seen, "right"), intercept + slope * seen
    for place in np.unique(places):  # a band's risk is that of its rows, who may be at one end
        met = places == place
        fitted[place] = logit(np.average(expit(line_scores[met]), weights=task.weights[met]))
    scores, cut_off = two_class_scores(claims, fitted, weights, cut_off)
    return (Scorer((Points(points.conditions, _verdicts(scores, counts, 1)),)),), cut_off


def _new_table(
    totals: list[int], says_yes: Callable[[int], bool] | None, line: int
) -> list[tuple[TableRow, float | None]]:
    """A row for each total, or for bands of them if they are too many."""
    turns = [b for a, b in pairwise(totals) if says_yes and says_yes(a) != says_yes(b)]
    firsts = sorted({*totals[:: math.ceil(len(totals) / MAX_CLAUSES)], *turns})
    return [(TableRow(line, a, b - 1, None), None) for a, b in pairwise([*firsts, math.inf])]


def _check_table(rows: list[TableRow], seen: list[float]) -> None:
    if not 1 < len(rows) <= MAX_CLAUSES + 1:
        raise FormulaError(f"a table of risks has 2 to {MAX_CLAUSES + 1} rows.", rows[-1].line)
    for before, row in pairwise(rows):
        if row.first <= max(before.first, before.last):
            raise FormulaError(f"its totals overlap those of line {before.line}.", row.line)
    for total in seen:
        if not any(row.first <= total <= row.last for row in rows):
            raise FormulaError(
                f"some rows have {total:g} points, and the table has no risk for that. Add one, "
                "as in `7 or more  0.9`, or delete the table to have it fitted.",
                min(rows, key=lambda row: min(abs(row.first - total), abs(row.last - total))).line,
            )
