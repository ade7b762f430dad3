"""Whether new rows differ from the training rows, by more than chance and by enough to matter.

Every comparison is of the share of rows in some set: a range of values, a category, the missing
cells, a predicted class. So the new rows need only be counted, and a finding is a plain sentence.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpcore.evaluation.rescaling import MagnitudeSums, Rescaling
from gpcore.expression.rounding import is_short
from gpcore.model.encoding import Column
from gpcore.model.formula import Model
from gpcore.model.profile import Profile
from gpcore.model.trends import calendar_of

FALSE_ALARMS = 0.02  # the most that chance may add, over all the comparisons of one check
LEAST_EFFECT = 0.4  # Cohen's h of a column's share; about a shift of half a standard deviation
LEAST_ODDS_RATIO = 1.5  # of a class's share, which matters even where the class is rare
VANISHED = 0.2  # a set that the formula reads matters below this part of its share, however rare
RANGES = 100  # a column's 820 ranges overlap, and are as lucky as this many separate ones
NODES_PER_ERROR = 2  # a formula may owe one rightly labelled training row to this many nodes
FEW_CUTS = 3  # a column with no more distinct quantiles holds codes, not amounts
MOST_EXAMPLES, BARS = 3, 5


class ShareChange(NamedTuple):
    """The rows in some set, of all that could have been in it, now and in training."""

    what: str  # the set, as in "missing" or "from 3 to 5"
    hits: float
    rows: float
    hits_before: float
    rows_before: float
    tries: float = 0.0  # the logarithm of the number of sets that this one was picked from
    least_effect: float = LEAST_EFFECT

    @property
    def share(self) -> float:
        return self.hits / self.rows

    @property
    def share_before(self) -> float:
        return self.hits_before / self.rows_before

    @property
    def effect(self) -> float:
        return abs(float(_cohens_h(self.share, self.share_before)))

    @property
    def odds_ratio(self) -> float:
        """With half a row added to each of the four counts."""
        now = (self.hits + 0.5) / (self.rows - self.hits + 0.5)
        return now * (self.rows_before - self.hits_before + 0.5) / (self.hits_before + 0.5)

    def is_significant(self, comparisons: int) -> bool:
        """By the G-test, with Chernoff's bound on its tail and Bonferroni's on the luckiest."""
        return bool(_surprise(*self[1:5]) > self.tries + math.log(comparisons / FALSE_ALARMS))


class Finding(NamedTuple):
    comparison: ShareChange
    has_moved: bool


def _cohens_h(share: np.ndarray | float, before: np.ndarray | float) -> np.ndarray:
    return 2 * (
        np.arcsin(np.sqrt(np.clip(share, 0, 1))) - np.arcsin(np.sqrt(np.clip(before, 0, 1)))
    )


def _surprise(
    hits: np.ndarray | float, rows: float, hits_before: np.ndarray | float, rows_before: float
) -> np.ndarray:
    """The log-likelihood ratio of two shares against one."""

    def fit(part: np.ndarray | float, whole: float) -> np.ndarray:
        parts = np.array([part, whole - part]).clip(1e-300)
        return (parts * np.log(parts / whole)).sum(axis=0)

    apart = fit(hits, rows) + fit(hits_before, rows_before)
    return apart - fit(hits + hits_before, rows + rows_before)


class ColumnCounts:
    """The cells of a column that has a profile, counted a block at a time."""

    def __init__(self, column: Column, usual: Profile) -> None:
        self.column, self.usual = column, usual
        self.rows = self.missing = 0.0
        self.low, self.high = math.inf, -math.inf
        self._unknown: Counter[str] = Counter()
        self.sums = MagnitudeSums(usual.magnitudes) if usual.magnitudes else None
        # A file of an early release has only the range.
        ends = () if column.low is None else (column.low, column.high)
        self._quantiles = np.array(usual.quantiles or ends, float)
        self.cuts = np.unique(self._quantiles)
        # A quantile may have been rounded to six digits, and must still match its own value.
        slack = np.abs(self.cuts) * (5e-6 if all(map(is_short, self.cuts)) else 1e-12)
        slack = np.minimum(slack, np.diff(self.cuts, append=np.inf) / 2)
        slack = np.minimum(slack, np.diff(self.cuts, prepend=-np.inf) / 2)
        self._edges = np.sort(np.r_[self.cuts - slack, np.nextafter(self.cuts + slack, np.inf)])
        # Categories and then the unknown; or below the first cut, on it, above it, and so on.
        self.bins = np.zeros((len(column.categories) or len(self._edges)) + 1)

    @property
    def moves_on(self) -> bool:
        """Whether it tells the time, so that new values are the rule. A year must still be one."""
        column = self.column
        if column.low is None or column.high is None:
            return False
        both = replace(column, low=min(column.low, self.low), high=max(column.high, self.high))
        return calendar_of(column) is not None and calendar_of(column) == calendar_of(both)

    def add(self, cells: pd.Series, values: np.ndarray, counts: np.ndarray) -> None:
        """`values` is what the model's encoding reads in the `cells`."""
        is_present = ~np.isnan(values)
        self.rows += counts.sum()
        self.missing += counts[~is_present].sum()
        if self.column.kind == "category":
            places = values[is_present].astype(np.intp)
            self._unknown.update(cells[values == len(self.column.categories)][:1000].tolist())
            self._unknown = Counter(dict(self._unknown.most_common(100)))
        else:
            places = self._edges.searchsorted(values[is_present], "right")
            self.low = min(self.low, values[is_present].min(initial=math.inf))
            self.high = max(self.high, values[is_present].max(initial=-math.inf))
            if self.sums:
                self.sums.add(values[is_present], counts[is_present])
        self.bins += np.bincount(places, counts[is_present], len(self.bins))

    @property
    def rescaling(self) -> Rescaling | None:
        return self.sums.rescaling() if self.sums and not self.moves_on else None

    @property
    def left_out(self) -> str:
        """The values that have no part in a rescaling, as text."""
        atom = self.sums.usual.atom if self.sums else 0.0
        return " and ".join(map(self.column.show, sorted({0.0, atom})))

    def findings(self, comparisons: int, named: Collection[str | None] = ()) -> list[Finding]:
        """Of the missing cells, and then of the values that have moved most, if there are any.

        `named` are the categories that the formula reads.
        """
        usual = self.usual
        missing = ShareChange("missing", self.missing, self.rows, usual.missing, usual.rows)
        found = [_judged(missing, comparisons)] if usual.rows else []
        now, before = self.bins.sum(), usual.rows - usual.missing
        if not (now and before) or self.moves_on:
            return found
        if self.column.kind == "category":
            options = self._categories(now, before)
        else:
            options = self._ranges(now, before)
        judged = [_judged(own, comparisons) for own in options]
        vanished = (_judged(own, comparisons) for own in self._vanished(now, before, named))
        # The first that has moved is the plainest to say.
        moved = [own for own in (*judged, *vanished) if own.has_moved]
        return found + (moved or sorted(judged, key=lambda own: -own.comparison.effect))[:1]

    def _vanished(
        self, now: float, before: int, named: Collection[str | None]
    ) -> Iterator[ShareChange]:
        """Rare sets that have all but gone, as when a flag is never set or a name is respelt."""
        counted = zip(self.column.categories, self.bins, self.usual.counts, strict=False)
        sets = [
            (_some([name]), float(size), usual) for name, size, usual in counted if name in named
        ]
        if self.sums:
            sets = [(f"other than {self.left_out}", self.sums.count, self.sums.usual.count)]
        for what, size, usual in sets:
            if size / now < VANISHED * usual / before:
                yield ShareChange(what, size, now, usual, before, math.log(len(sets)), 0.0)

    def _categories(self, now: float, before: int) -> Iterator[ShareChange]:
        names, (*known, unknown) = self.column.categories, self.bins
        if unknown / now > self.usual.rare / before:
            examples = _some([name for name, _ in self._unknown.most_common(MOST_EXAMPLES)])
            yield ShareChange(
                f"of no known category, such as {examples}", unknown, now, self.usual.rare, before
            )
        if not (counts := self.usual.counts):
            return
        sizes, usual = np.array(known), np.array(counts)
        if (best := _most_moved(sizes, now, usual, before)) is not None:
            tries = math.log(len(names))
            yield ShareChange(_some([names[best]]), sizes[best], now, usual[best], before, tries)
        # Many small changes add up.
        gains = sizes / now - usual / before
        if len(grown := np.argsort(-gains, kind="stable")[: (gains > 0).sum()]) > 1:
            what, tries = _some([names[i] for i in grown]), len(names) * math.log(2)
            yield ShareChange(what, sizes[grown].sum(), now, usual[grown].sum(), before, tries)

    def _ranges(self, now: float, before: int) -> Iterator[ShareChange]:
        """Quantiles only bound a range's training rows, so the cautious bound is used."""
        if not len(cuts := self.cuts):
            return
        under, up_to = self._training_rows()
        totals = np.r_[0, 0, self.bins.cumsum(), now]
        below, within = totals[0::2], totals[1::2]
        shown = [self.column.show(cut) for cut in cuts]

        if outside := self.bins[0] + self.bins[-1]:
            # A new row is beyond the ends as often as a training row is one of them.
            what, ends = f"outside the training range of {shown[0]} to {shown[-1]}", min(2, before)
            if outside / now > ends / before:
                yield ShareChange(what, outside, now, ends, before)
        # Amounts that are mostly zero are judged by the rest, and h goes with the root of a share.
        rest = 1 - (up_to - under).max() / before
        least = LEAST_EFFECT * (math.sqrt(rest) if len(cuts) > FEW_CUTS and rest < 0.5 else 1)
        first, last = np.triu_indices(len(under))
        for is_open in True, False:
            if is_open:  # it has gained rows
                sizes, usual = below[last] - within[first], under[last] - up_to[first]
                is_moved = (first < last) & (sizes / now > usual / before)
            else:
                sizes, usual = within[last] - below[first], up_to[last] - under[first]
                # Both ends are training values by choice, so only one of them is evidence.
                usual -= (first > 0) & (first < last) & (last <= len(cuts))
                is_moved = sizes / now < usual / before
            places = np.flatnonzero(is_moved)
            if (
                best := _most_moved(sizes[places], now, usual[places].clip(0), before, least)
            ) is not None:
                own = places[best]
                low, high = ([None, *shown, None][end[own]] for end in (first, last))
                what = _range_text(low, high, is_open)
                yield ShareChange(
                    what, sizes[own], now, max(usual[own], 0), before, math.log(RANGES), least
                )

    def _training_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """For -inf, each cut and inf: the most that lie below it, and the fewest up to it."""
        before, quantiles = self.usual.rows - self.usual.missing, self._quantiles
        ranks = np.linspace(0, before - 1, len(quantiles)).round()
        under = ranks[quantiles.searchsorted(self.cuts)]
        up_to = ranks[quantiles.searchsorted(self.cuts, "right") - 1] + 1
        return np.r_[0, under, before], np.r_[0, up_to, before]

    def histogram(self) -> list[tuple[str, float, float]]:
        """A few sets of values, each with about its share in training, and its share now."""
        column, now, before = self.column, self.bins.sum(), self.usual.rows - self.usual.missing
        if not (now and before and (self.usual.counts or self.usual.quantiles)):
            return []
        if column.kind == "category":
            usual = np.array(self.usual.counts)
            top = np.argsort(-usual / before - self.bins[:-1] / now, kind="stable")[:BARS]
            names = [*(column.categories[i] for i in top), "any other"]
            usual, sizes = (
                np.r_[usual[top], before - usual[top].sum()],
                np.r_[self.bins[top], now - self.bins[top].sum()],
            )
        else:
            marks = np.linspace(0, len(self._quantiles) - 1, BARS + 1).round().astype(int)
            ends = np.unique(self.cuts.searchsorted(self._quantiles[marks[1:]]))
            names = [f"below {column.show(self.cuts[0])}"]
            names += [f"up to {column.show(self.cuts[end])}" for end in ends]
            names.append(f"above {column.show(self.cuts[-1])}")
            usual = np.diff(np.r_[0, 0, self._training_rows()[1][ends + 1], before])
            sizes = np.diff(np.r_[0, self.bins[0], self.bins.cumsum()[2 * ends + 1], now])
        bars = zip(names, (usual / before).tolist(), (sizes / now).tolist(), strict=True)
        return [bar for bar in bars if max(bar[1:]) >= 0.005]


def _most_moved(
    sizes: np.ndarray, now: float, usual: np.ndarray, before: int, least: float = LEAST_EFFECT
) -> int | None:
    """The most surprising of the sets whose change is large enough, or else of all."""
    if not len(sizes):
        return None
    is_large = np.abs(_cohens_h(sizes / now, usual / before)) >= least
    surprises = _surprise(sizes, now, usual, before)
    return int(np.where(is_large | (not is_large.any()), surprises, -np.inf).argmax())


def _judged(comparison: ShareChange, comparisons: int) -> Finding:
    is_large = comparison.effect >= comparison.least_effect
    return Finding(comparison, bool(is_large) and comparison.is_significant(comparisons))


def _range_text(low: str | None, high: str | None, is_open: bool) -> str:
    if low is None:
        return f"below {high}" if is_open else f"{high} or less"
    if high is None:
        return f"above {low}" if is_open else f"{low} or more"
    if is_open:
        return f"above {low} and below {high}"
    return low if low == high else f"from {low} to {high}"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_EXAMPLES:,} more" * (len(names) > MOST_EXAMPLES)
    return ", ".join(repr(name)[:40] for name in names[:MOST_EXAMPLES]) + more


def class_findings(
    model: Model, predicted: np.ndarray, confusion: np.ndarray | None, comparisons: int
) -> dict[str, dict[int, Finding]]:
    """For each class, the share of rows that is "predicted" it. With labels, also the share that is
    "labelled" it, and of those the share that is "missed". `confusion` has a row for each label."""
    if (training := model.training) is None or not (rows := sum(training.labelled)):
        return {}
    n_classes = len(model.classes)
    tries, found = math.log(n_classes), dict[str, dict[int, Finding]]()
    shares = {"predicted": (predicted, training.predicted)}
    if confusion is not None:
        shares["labelled"] = confusion.sum(axis=1), training.labelled
    for what, (now, before) in shares.items():
        found[what] = {}
        for label in range(n_classes):
            own = ShareChange(what, now[label], now.sum(), before[label], rows, tries)
            is_large = max(own.odds_ratio, 1 / own.odds_ratio) >= LEAST_ODDS_RATIO
            found[what][label] = Finding(own, bool(is_large) and own.is_significant(comparisons))
    if confusion is None:
        return found
    found["missed"] = {}
    for label, (size, right) in enumerate(zip(training.labelled, training.right, strict=True)):
        if size and (now := confusion[label].sum()):
            own = ShareChange(
                "missed", now - confusion[label, label], now, size - right, size, tries
            )
            # A formula does better on its training rows than on any others.
            luck = model.n_nodes / NODES_PER_ERROR / n_classes
            fair = own._replace(hits_before=min(size - right + luck, size))
            is_large = fair.share > fair.share_before and fair.odds_ratio >= LEAST_ODDS_RATIO
            found["missed"][label] = Finding(
                own, bool(is_large) and fair.is_significant(comparisons)
            )
    return found
