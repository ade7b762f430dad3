"""Two contenders on one data set, under the test that suits how they were run."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gpcore.report.document import Cell, Table, listed, p_value, signed
from gpcore.report.results import METRICS, Results, split_medians
from gpcore.report.statistics import ALPHA, Difference, corrected_t, holm, mann_whitney

TESTS_EXPLAINED = (
    "Where a data set has several splits, the test is Nadeau and Bengio's corrected t-test on the "
    "splits' medians, which allows for the rows that splits share. Where it has one, it is the "
    "Mann-Whitney test over seeds, with a bootstrap interval for the difference of medians; that "
    "speaks for this split only. Holm's correction covers all the rows of a table, and "
    f"significant means a corrected p below {ALPHA}. Intervals are not corrected, and Mann-Whitney "
    "compares ranks rather than medians, so an interval may exclude zero without significance."
)


class Comparison(NamedTuple):
    """The first contender's value less the second's."""

    dataset: str
    first: str
    second: str
    metric: str
    difference: Difference
    corrected_p: float = math.nan

    @property
    def gain(self) -> float:
        """Above zero where the first is the better."""
        return -METRICS[self.metric].sign * round(self.difference.estimate, 12)

    @property
    def tested(self) -> bool:
        return not math.isnan(self.corrected_p)

    @property
    def better(self) -> bool:
        return self.corrected_p < ALPHA and self.gain > 0

    @property
    def worse(self) -> bool:
        return self.corrected_p < ALPHA and self.gain < 0

    @property
    def outcome(self) -> str:
        way = "better" if self.gain > 0 else "worse" if self.gain < 0 else "different"
        if self.corrected_p < ALPHA:
            return f"significantly {way}"
        if self.difference.p < ALPHA:
            return f"{way}, but significantly only before Holm's correction"
        return "not significantly different" if self.tested else "too few runs to test"

    def told(self, place: str) -> str:
        estimate, low, high, _ = self.difference
        reach = "" if math.isnan(low) else f"95% interval {signed(low)} to {signed(high)}, "
        return f"{signed(estimate)} on {place} ({reach}{self.outcome})"

    @property
    def cells(self) -> list[Cell]:
        estimate, low, high, p = self.difference
        numbers = [*map(signed, (estimate, low, high)), p_value(p), p_value(self.corrected_p)]
        return [*numbers, self.outcome]


COLUMNS = ("Difference", "95% from", "95% to", "p", "Holm's p", "Outcome")


def corrected(family: Sequence[Comparison]) -> list[Comparison]:
    p_values = holm([member.difference.p for member in family])
    return [one._replace(corrected_p=float(p)) for one, p in zip(family, p_values, strict=True)]


def compare(
    results: Results, pairs: Iterable[tuple[str, str]], datasets: Sequence[str], metric: str
) -> list[Comparison]:
    """One family of tests: each pair on each data set where both have the metric."""
    family = []
    for first, second in pairs:
        for dataset in datasets:
            a, b = (results.of(dataset, name).dropna(subset=metric) for name in (first, second))
            paired = (split_medians(a, metric) - split_medians(b, metric)).dropna()
            if len(paired) > 1:
                difference = corrected_t(paired, a["n_test"].mean() / a["n_train"].mean())
            elif len(paired) == 1:
                samples = (runs.loc[runs["split"] == paired.index[0], metric] for runs in (a, b))
                difference = mann_whitney(*samples)
            else:
                continue
            family.append(Comparison(dataset, first, second, metric, difference))
    return corrected(family)


def comparison_table(
    results: Results, family: Sequence[Comparison], name: str, caption: str
) -> Table:
    rows = [
        [
            results.label(one.first),
            results.label(one.second),
            results.title(one.dataset),
            *one.cells,
        ]
        for one in family
    ]
    return Table(name, caption, ["Method", "Against", "Data set", *COLUMNS], rows, len(rows) > 30)


def in_words(results: Results, family: Sequence[Comparison]) -> str:
    """A sentence on one pair of contenders, over its data sets."""
    first, second = results.label(family[0].first), results.label(family[0].second)
    opening = f"Against {second}, the {METRICS[family[0].metric].title} of {first}"
    if len(family) <= 3:
        parts = listed(one.told(results.title(one.dataset)) for one in family)
        return f"{opening} differs by {parts}."
    ahead, behind = sum(one.gain > 0 for one in family), sum(one.gain < 0 for one in family)
    tally = f"{opening} is better on {ahead} of {len(family)} data sets and worse on {behind}"
    if not any(one.tested for one in family):
        return f"{tally}, with too few runs to test."
    if not any(one.better or one.worse for one in family):
        return f"{tally}. No difference is significant."
    better = listed(results.title(one.dataset) for one in family if one.better)
    worse = listed(results.title(one.dataset) for one in family if one.worse)
    return f"{tally}. It is significantly better on {better}, and significantly worse on {worse}."
