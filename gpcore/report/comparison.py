"""Two contenders, under the test that suits how each data set was split."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from gpcore.report.document import TableCell, Tabular, p_value, signed
from gpcore.report.results import Results
from gpcore.report.statistics import (
    ALPHA,
    FEWEST_FOR_WILCOXON,
    Difference,
    corrected_t,
    diebold_mariano,
    hodges_lehmann,
    holm,
    mann_whitney,
    rank_biserial,
    sign_flip,
    stratified_mean,
)

COLUMNS = ("Difference", "95% from", "95% to", "p", "Corrected p", "Outcome")
_TEST_NAMES = {
    "resampled": "corrected resampled t",
    "folds": "corrected k-fold t",
    "time": "Diebold-Mariano",
    "independent": "sign-flip",
    "fixed": "Mann-Whitney",
}


class Comparison(NamedTuple):
    """The first contender's value less the second's, on one data set."""

    dataset: str
    first: str
    second: str
    sign: int  # multiplies a value into a loss
    difference: Difference
    design: str = "fixed"  # the kind of splitter whose test was made
    failures: int = 0
    by_ranks: float | None = None  # the effect that was tested, where that is not the difference
    corrected_p: float = math.nan

    @property
    def gain(self) -> float:
        """Above zero where the first is the better."""
        return -self.sign * round(self.difference.estimate, 12)

    @property
    def lean(self) -> float:
        """Like `gain`, but of what the test looks at."""
        return self.gain if self.by_ranks is None else -self.sign * self.by_ranks

    @property
    def only_in_rank(self) -> bool:
        """Whether the runs rank one way, and their medians tie or lie the other."""
        return self.lean != 0 and self.lean * self.gain <= 0

    @property
    def test_name(self) -> str:
        return _TEST_NAMES[self.design]

    @property
    def tested(self) -> bool:
        return not math.isnan(self.corrected_p)

    @property
    def better(self) -> bool:
        return self.corrected_p < ALPHA and self.lean > 0

    @property
    def worse(self) -> bool:
        return self.corrected_p < ALPHA and self.lean < 0

    @property
    def outcome(self) -> str:
        way = "better" if self.lean > 0 else "worse" if self.lean < 0 else "different"
        way += " in rank, though not in median" * self.only_in_rank
        words = "not significantly different" if self.tested else "too few runs to test"
        if self.corrected_p < ALPHA:
            words = f"significantly {way}"
        elif self.difference.p < ALPHA:
            words = f"{way}, but significantly only before the correction"
        return words + (f", leaving out {self.failures} failed" if self.failures else "")

    @property
    def cells(self) -> list[TableCell]:
        estimate, low, high, p = self.difference
        numbers = [*map(signed, (estimate, low, high)), p_value(p), p_value(self.corrected_p)]
        return [*numbers, self.outcome]


def with_holm(family: Sequence[Comparison], tries: int = 1) -> list[Comparison]:
    """Corrected as one family, which was itself picked from `tries` such by its results."""
    p_values = (holm([member.difference.p for member in family]) * tries).clip(max=1)
    return [one._replace(corrected_p=float(p)) for one, p in zip(family, p_values, strict=True)]


def split_gaps(results: Results, dataset: str, pair: tuple[str, str], metric: str) -> pd.Series:
    """The first's median less the second's, on each split that both have."""
    first, second = (results.medians(dataset, name)[metric] for name in pair)
    return (first - second).dropna()


def compare(
    results: Results, pairs: Iterable[tuple[str, str]], datasets: Sequence[str], metric: str
) -> list[Comparison]:
    """One family of tests: each pair on each data set where both have the metric."""
    family = []
    for pair in pairs:
        for dataset in datasets:
            a, b = (results.of(dataset, name) for name in pair)
            paired = split_gaps(results, dataset, pair, metric)
            if paired.empty:
                continue
            design = results.splitter(dataset)["kind"] if len(paired) > 1 else "fixed"
            by_ranks = None
            if design == "fixed":
                samples = [r.loc[r["split"] == paired.index[0], metric].dropna() for r in (a, b)]
                difference, by_ranks = mann_whitney(*samples), rank_biserial(*samples)
            elif design == "independent":
                difference = sign_flip(paired)
            elif design == "time":
                difference = diebold_mariano(paired)
            else:
                difference = corrected_t(paired, a["n_test"].mean() / a["n_train"].mean())
            failures = sum(results.failures(dataset, name) for name in pair)
            sign = results.metrics[metric].sign
            family.append(Comparison(dataset, *pair, sign, difference, design, failures, by_ranks))
    return with_holm(family)


class Pooled(NamedTuple):
    """A difference over several data sets."""

    difference: Difference
    by_ranks: bool = False  # by Wilcoxon's test, which speaks for other data sets too


def pooled(results: Results, gaps: Mapping[str, pd.Series], family: int = 1) -> Pooled:
    """Of each data set's paired differences by split, in one of `family` tests.

    Wilcoxon's test is used if it could be significant after the correction. With fewer data sets
    than that takes, they are taken as fixed, and their mean is tested by the variation in each.
    """
    means = pd.Series({name: own.mean() for name, own in gaps.items()}, dtype=float)
    problems = means.groupby(results.problem).mean()
    overlaps = [_overlap(results, name) for name in gaps]
    if 2 * family * 0.5 ** len(problems) >= ALPHA and 0 < len(problems) == len(means):
        mean = stratified_mean(list(gaps.values()), overlaps)
        if not math.isnan(mean.p):
            return Pooled(mean)
    if len(problems) < FEWEST_FOR_WILCOXON:
        return Pooled(Difference(problems.mean()))
    return Pooled(hodges_lehmann(problems), by_ranks=True)


def _overlap(results: Results, dataset: str) -> float:
    """The correction for rows that its splits share. NaN for a design that has no such t-test."""
    runs, kind = results.runs[results.runs["dataset"] == dataset], results.splitter(dataset)["kind"]
    ratio = runs["n_test"].mean() / runs["n_train"].mean()
    return {"resampled": ratio, "folds": ratio, "independent": 0}.get(kind, math.nan)


class Matchup:
    """One pair over its data sets: each alone, and all together."""

    def __init__(
        self, results: Results, first: str, second: str, metric: str, tries: int = 1
    ) -> None:
        self.first, self.second, self.tries = first, second, tries
        self.title = f"{results.label(first)} against {results.label(second)}"
        datasets = results.datasets_of(first)
        self.family = with_holm(compare(results, [(first, second)], datasets, metric), tries)
        self.failures = sum(results.failures(d, n) for d in datasets for n in (first, second))
        if len(self.family) == 1:
            (one,) = self.family
            self.overall, self.by_ranks = one.difference, False
            self.p, self.lean = one.corrected_p, one.lean
        else:
            names = [one.dataset for one in self.family]
            gaps = {name: split_gaps(results, name, (first, second), metric) for name in names}
            self.overall, self.by_ranks = pooled(results, gaps, tries)
            self.p = min(self.overall.p * tries, 1)
            self.lean = -results.metrics[metric].sign * self.overall.estimate

    @property
    def finding(self) -> str:
        """Over all its data sets: lead, lag, mixed, level or untested."""
        if self.p < ALPHA:
            return "lead" if self.lean > 0 else "lag"
        if any(one.better or one.worse for one in self.family):
            return "mixed"
        return "untested" if math.isnan(self.least_p) else "level"

    @property
    def least_p(self) -> float:
        """Of all its data sets together or, if that has no test or one alone says more, of one."""
        alone = min((one.corrected_p for one in self.family if one.tested), default=math.nan)
        return alone if math.isnan(self.p) or alone < ALPHA <= self.p else self.p


def comparison_table(results: Results, family: Sequence[Comparison], name: str) -> Tabular:
    """Of those that have a test. It gets a column only where it differs between the rows."""
    family = [one for one in family if one.tested]
    mixed = len({one.design for one in family}) > 1
    rows = [
        [
            results.label(one.first),
            results.label(one.second),
            results.title(one.dataset),
            *[one.test_name] * mixed,
            *one.cells,
        ]
        for one in family
    ]
    return Tabular(name, ["Method", "Against", "Data set", *["Test"] * mixed, *COLUMNS], rows)
