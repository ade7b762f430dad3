"""Signs that rows to predict are unlike the training rows, gathered a block at a time.

Held-out rows of the training distribution must raise no alarm. So a count is set against the
same count in training, and a single value against the length of its column's tail.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gpcore.expression.evaluation import evaluate_all
from gpcore.expression.ranges import guarded_operands, is_undefined
from gpcore.expression.tree import Node, Variable, distinct_subtrees
from gpcore.model.cells import Cells, category_text
from gpcore.model.encoding import MAX_INDICATORS, Column, columns_of
from gpcore.model.formula import Law, Model, Sum
from gpcore.model.profile import Profile
from gpcore.model.rules import RuleList

SURPRISE = 9.0  # a log-likelihood ratio that chance passes about once in 50,000 times
_UNRECORDED = Profile(rows=100, missing=0)  # stands in for a model that has no profiles


class Doubt(NamedTuple):
    message: str
    alarming: bool = True  # otherwise chance explains it


class Doubts:
    """Encodes the rows for a model that reads all its columns, and counts what is odd in them."""

    def __init__(self, model: Model) -> None:
        self._encoding, self._rows = model.encoding, 0
        features = model.encoding.features
        rules = [rule for scorer in model.scorers for rule in scorer.rules]
        guarded = [(rule, *pair) for rule in rules for pair in guarded_operands(rule.tree)]
        under = {
            features[index].column
            for index in {
                node.symbol
                for node in distinct_subtrees(own for *_, own in guarded)
                if isinstance(node, Variable)
            }
            if features[index].kind == "value"
        }
        valued = {feature.column for feature in features if feature.kind not in ("missing", "hour")}
        self._tallies = [
            _Tally(column, index in valued, index in under)
            for index, column in enumerate(model.encoding.columns)
        ]
        # The papers' trees rely on protected operators even in training. Other forms never do.
        self._operands = {
            (name, operand): None
            for rule, name, operand in guarded
            if isinstance(rule, Law | Sum | RuleList) and name != "sqrt"
        }
        self._undefined: Counter[tuple[str, Node]] = Counter()

    def transform(self, table: Any) -> np.ndarray:
        """The features of a DataFrame or 2-D array, as `Encoding.transform` gives them."""
        values = list(self._encoding.read(table))
        features = self._encoding.derive(values, len(table))
        self._rows += len(table)
        for tally, cells, own in zip(self._tallies, columns_of(table), values, strict=True):
            tally.add(cells, own)
        outputs = evaluate_all([operand for _, operand in self._operands], features)
        for (name, operand), output in zip(self._operands, outputs, strict=True):
            self._undefined[name, operand] += int(is_undefined(name, output).sum())
        return features

    def __iter__(self) -> Iterator[Doubt]:
        for tally in self._tallies:
            yield from tally.doubts(self._rows)
        for (name, operand), rows in (+self._undefined).items():
            read = {self._encoding.features[index].column for index in operand.features}
            tallies = [self._tallies[index] for index in sorted(read)]
            if not any(tally.not_positive for tally in tallies):
                names = " and ".join(repr(tally.column.name) for tally in tallies)
                what = "divides by zero" if name == "div" else f"takes {name} of zero or less"
                yield Doubt(
                    f"In {rows:,} of {self._rows:,} rows the formula {what}, from the values of "
                    f"{names}. That never happened in training, so distrust those predictions."
                )


class _Tally:
    """One column's odd cells. `valued` is whether the formula reads more than their presence."""

    def __init__(self, column: Column, valued: bool, guarded: bool) -> None:
        self.column, self._valued, self._guarded = column, valued, guarded
        self._usual = column.profile or _UNRECORDED
        self._present = self._unknown = self._outside = self._far = self.not_positive = 0
        self._examples: dict[str | None, None] = {}
        self._farthest = (0.0, 0.0)  # a distance from the training range, and the value there

    def add(self, cells: Cells, values: np.ndarray) -> None:
        column = self.column
        self._present += len(values) - int(np.isnan(values).sum())
        if not self._valued or not len(values):
            return
        if column.kind == "category":
            unknown = np.flatnonzero(values == len(column.categories))
            self._unknown += len(unknown)
            if len(unknown) and len(self._examples) < 3:
                some = cells.take(unknown[:100])
                self._examples.update(dict.fromkeys(map(category_text, some)))
        elif column.low is not None and column.high is not None:
            self._add_numbers(values, column.low, column.high)

    def _add_numbers(self, values: np.ndarray, low: float, high: float) -> None:
        values = values[(values < low) | (values > high)]
        if not len(values):
            return
        distances = np.maximum(low - values, values - high)
        # Later dates are the rule. Numbers in a larger unit crowd just below a positive range.
        outside = distances > (high - low) * (1 if self.column.kind == "date" else 0.25)
        if self.column.kind == "number" and low > 0:
            outside |= values < low / 4
        self._outside += int(outside.sum())
        if self._usual.reach:
            self._far += int((distances > self._usual.reach).sum())
        if self._guarded and low > 0:
            self.not_positive += int((values <= 0).sum())
        self._farthest = max(self._farthest, (distances.max(), values[distances.argmax()]))

    def doubts(self, rows: int) -> Iterator[Doubt]:
        column, usual = self.column, self._usual
        start, seen = f"Column {column.name!r}", usual.rows - usual.missing
        empty = rows - self._present
        if rows and not self._present:
            yield Doubt(
                f"{start} is empty in every row, and the formula needs it.",
                _is_surprising((rows, rows), (usual.missing, usual.rows), 0.5),
            )
        elif column.profile and _is_surprising((empty, rows), (usual.missing, usual.rows), 0.2):
            yield Doubt(
                f"{start} is empty in {empty:,} of {rows:,} rows ({empty / rows:.0%}), against "
                f"{usual.missing / usual.rows:.0%} in training. Check that no values were lost."
            )
        if self._unknown:
            unlisted = column.profile is None and len(column.categories) == MAX_INDICATORS
            examples = ", ".join(repr(text)[:60] for text in list(self._examples)[:3])
            yield Doubt(
                f"{start} has {_cells(self._unknown)} outside the model's categories, such as "
                f"{examples}. They count as none of its categories.",
                not unlisted
                and _is_surprising((self._unknown, self._present), (usual.rare, seen), 0.2),
            )
        # A new cell is beyond the two ends of the range as often as a training cell is one of them.
        shifted = _is_surprising((self._outside, self._present), (2, seen), 0.5)
        if shifted or self._far:
            low, high, value = (
                column.show(end or 0.0) for end in (column.low, column.high, self._farthest[1])
            )
            yield Doubt(
                f"{start} has {_cells(self._outside if shifted else self._far)} far outside its "
                f"training range of {low} to {high}, such as {value}. Check the values and their "
                "unit, and for a code that means no record: the formula may not hold there."
            )
        if self.not_positive:
            yield Doubt(
                f"{start} is zero or negative in {_cells(self.not_positive)}, but was always "
                "positive in training, and the formula takes its logarithm, power or root, or "
                "divides by it. Distrust those predictions."
            )


def _cells(number: int) -> str:
    return f"{number:,} cell{'' if number == 1 else 's'}"


def _is_surprising(now: tuple[int, int], before: tuple[int, int], share: float) -> bool:
    """Whether over `share` of the cells that should be ordinary are odd, and not by chance.

    Each pair counts the odd cells and all the cells. Chance is ruled out by the G-test.
    """
    (odd, cells), (odd_before, cells_before) = now, before
    if odd < 2 or odd_before >= cells_before:
        return False
    if 1 - odd / cells >= (1 - share) * (1 - odd_before / cells_before):
        return False
    apart = _log_likelihood(odd, cells) + _log_likelihood(odd_before, cells_before)
    return apart - _log_likelihood(odd + odd_before, cells + cells_before) > SURPRISE


def _log_likelihood(odd: int, cells: int) -> float:
    return sum(part * math.log(part / cells) for part in (odd, cells - odd) if part)
