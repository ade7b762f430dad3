"""Keeps a formula's trend in time from running on past the training dates.

A date that stands alone is held within its training range. Dates that the formula sets against
each other, as in `paid - due`, move back together, so that their gaps stay. Both facts are found
by scoring made-up rows, which works alike for every form of model. A number that tells the time,
such as a year, counts as a date.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from gpcore.expression.tree import Call, Constant, Node, Variable
from gpcore.model.encoding import Column, Encoding
from gpcore.model.formula import Model
from gpcore.model.grammar import words_of

PROBES = 400  # made-up rows
DATES_WITHIN = 40  # at which each is scored, to find what the training dates can give it
SPANS_BEYOND = np.geomspace(0.1, 30, 8)  # and how far outside the range, in lengths of the range
LEEWAY = 0.1  # of the scores' swing within the range: a wave's crest may lie between two probes

_DATE_WORDS = "date|datum|fecha|дата|year|jahr|год"
_TIME_WORDS = (
    "yr|a[nñ]o|anno|ann[ée]e|jaar|rok|år|dt|day|time|timestamp|ts|epoch|period|month|week|quarter|"
    "created|updated|at"
)
_TIME_NAME = re.compile(rf"^({_DATE_WORDS})\b|({_DATE_WORDS}|\b({_TIME_WORDS})|年|日付|日期)$")
# Each way to write a time as a number: its range, and the form that tells it under any name.
_CALENDARS = {
    "year": (1800, 2100, r"\d{4}"),
    "quarter": (19_001, 21_004, r"\d{4}[1-4]"),
    "spreadsheet's day": (10_000, 73_050, None),
    "month or week": (190_001, 210_053, r"\d{4}(0[1-9]|[1-4]\d|5[0-3])"),
    "day": (19_000_101, 21_001_231, r"\d{4}(0[1-9]|1[0-2])([0-2]\d|3[01])"),
    "Unix second": (5e8, 4e9, None),
    "Unix millisecond": (5e11, 4e12, None),
}


def hold_dates(model: Model) -> Model:
    """The model with `held_by` set for each date whose trend would run on, and for no other.

    That leaves out steps, repeating waves and pure gaps. No training row's score changes.
    """
    if not any(map(calendar_of, model.encoding.columns)):
        return model
    probed = _with_anchors(model.pruned(), {})
    probes, columns = _Probes(probed), probed.encoding.columns
    valued = sorted({f.column for f in probed.encoding.features if f.kind == "value"})
    groups = {i: {i} for i in valued if calendar_of(columns[i])}
    for a, b in combinations(groups, 2):
        if calendar_of(columns[a]) == calendar_of(columns[b]) and probes.cancel(a, b):
            groups |= dict.fromkeys(joined := groups[a] | groups[b], joined)
    anchors: dict[str, str] = {}
    for position, group in groups.items():
        anchor = _anchor(group, columns)
        if position == anchor and probes.run_on(group, anchor):
            anchors |= {columns[i].name: columns[anchor].name for i in group}
    return _with_anchors(model, anchors)


def held_dates(encoding: Encoding) -> dict[Node, Node]:
    """For each held date, a tree that says what it counts as. Anchors come last."""
    values = {
        encoding.columns[feature.column]: Variable(index)
        for index, feature in enumerate(encoding.features)
        if feature.kind == "value" and encoding.columns[feature.column].held_by
    }
    anchors = {column.name: column for column in values}
    trees: dict[Node, Node] = {}
    for column in sorted(values, key=lambda column: column.held_by == column.name):
        anchor = anchors[column.held_by or ""]
        low, high = Constant(anchor.low or 0.0), Constant(anchor.high or 0.0)
        nearest = Call("min", Call("max", values[anchor], low), high)
        moved = Call("sub", values[column], Call("sub", values[anchor], nearest))
        trees[values[column]] = nearest if column is anchor else moved
    return trees


def backdated(columns: Sequence[Column], values: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What `Encoding.read` gave, with each row that is later than training moved back to some
    training date. The dates of one calendar move together, so that their gaps stay."""
    moved, calendars = list(values), list(map(calendar_of, columns))
    for calendar in set(calendars) - {None}:
        group = [i for i, own in enumerate(calendars) if own == calendar]
        anchor = columns[position := _anchor(group, columns)]
        if not (anchor.profile and anchor.profile.quantiles):
            continue
        days = values[position]
        shifts = days - np.random.default_rng(0).choice(anchor.profile.quantiles, len(days))
        shifts = np.where(days > anchor.high, shifts.round() if calendar == "date" else shifts, 0)
        for i in group:
            moved[i] = values[i] - shifts
    return moved


def calendar_of(column: Column) -> str | None:
    """How the column tells the time, if it does."""
    if column.low is None or column.high is None or column.kind == "time":
        return None
    if column.kind == "date":
        return "date"
    quantiles = column.profile.quantiles if column.profile else ()
    for calendar, (first, last, form) in _CALENDARS.items():
        if first <= column.low < column.high <= last:
            matches = [re.fullmatch(form, f"{value:.15g}") for value in quantiles] if form else []
            if (matches and all(matches)) or _TIME_NAME.search(words_of(column.name)):
                return calendar
    return None


def _with_anchors(model: Model, anchors: dict[str, str]) -> Model:
    columns = tuple(replace(c, held_by=anchors.get(c.name)) for c in model.encoding.columns)
    return replace(model, encoding=replace(model.encoding, columns=columns))


def _anchor(group: Iterable[int], columns: Sequence[Column]) -> int:
    """The date of the event has fewer gaps than others, and a shorter range than one of birth."""
    return min(group, key=lambda i: (_missing(columns[i]), _span(columns[i]), i))


def _span(column: Column) -> float:
    return (column.high or 0.0) - (column.low or 0.0)


def _missing(column: Column) -> int:
    return column.profile.missing if column.profile else 0


class _Probes:
    """Rows whose cells are drawn independently, each from the values of its column."""

    def __init__(self, model: Model) -> None:
        self._model, self._random = model, np.random.RandomState(0)
        self._cells = list(map(self._draw, model.encoding.columns))

    def _draw(self, column: Column) -> np.ndarray:
        quantiles = column.profile.quantiles if column.profile else ()
        values = quantiles or range(len(column.categories)) or (column.low or 0, column.high or 0)
        cells = self._random.choice(np.array(values, float), PROBES)
        return np.where(self._random.rand(PROBES) < 0.1 * bool(_missing(column)), np.nan, cells)

    def _scores(self, moved: set[int], days: np.ndarray | float) -> np.ndarray:
        cells = [own + days if i in moved else own for i, own in enumerate(self._cells)]
        return self._model.scores(self._model.encoding.derive(cells, PROBES))

    def cancel(self, a: int, b: int) -> bool:
        """Whether moving both dates undoes what moving one of them does.

        Two separate trends may cancel a little by chance, so they must do so by half.
        """
        spreads = [np.nanstd(self._cells[position]) for position in (a, b)]
        days, start = np.ceil(min(spreads) / 2 + 0.5), self._scores(set(), 0.0)
        changes = [self._scores(moved, days) - start for moved in ({a}, {b}, {a, b})]
        first, second, both = (np.abs(change).sum() for change in changes)
        are_separate = np.allclose(changes[0] + changes[1], changes[2], rtol=0, atol=1e-6)
        share = 0.5 if are_separate else 0.999
        return bool(min(first, second) > 0 and both < share * max(first, second))

    def run_on(self, group: set[int], anchor: int) -> bool:
        """Whether dates outside the anchor's range give scores that none within it does."""
        column = self._model.encoding.columns[anchor]

        def scores_at(places: np.ndarray) -> np.ndarray:
            days = column.low + places * _span(column)
            days = days if column.timed or _span(column) % 1 else days.round()
            shifts = (np.nan_to_num(day - self._cells[anchor]) for day in days)
            return np.array([self._scores(group, shift) for shift in shifts])

        within = scores_at(np.r_[0, 1, self._random.rand(DATES_WITHIN)])
        beyond = scores_at(np.r_[-SPANS_BEYOND, 1 + SPANS_BEYOND])
        least, most = within.min(axis=0), within.max(axis=0)
        excess = np.maximum(least - beyond, beyond - most).max(axis=0).clip(0)
        return bool(excess.mean() > LEEWAY * (most - least).mean() + 1e-6)
