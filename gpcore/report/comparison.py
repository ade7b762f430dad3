"""Two contenders, under the test that suits how each data set was split."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gpcore.report.document import TableCell, Tabular, p_value, signed
from gpcore.report.results import Results, split_medians
from gpcore.report.statistics import (
    ALPHA,
    Difference,
    corrected_t,
    diebold_mariano,
    hodges_lehmann,
    holm,
    mann_whitney,
    rank_biserial,
    sign_flip,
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


def compare(
    results: Results, pairs: Iterable[tuple[str, str]], datasets: Sequence[str], metric: str
) -> list[Comparison]:
    """One family of tests: each pair on each data set where both have the metric."""
    family = []
    for pair in pairs:
        for dataset in datasets:
            a, b = (results.of(dataset, name).dropna(subset=metric) for name in pair)
            paired = (split_medians(a, metric) - split_medians(b, metric)).dropna()
            if paired.empty:
                continue
            design = results.splitter(dataset)["kind"] if len(paired) > 1 else "fixed"
            by_ranks = None
            if design == "fixed":
                samples = [runs.loc[runs["split"] == paired.index[0], metric] for runs in (a, b)]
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


class Matchup:
    """One pair over its data sets: each alone, and all together by Wilcoxon's test."""

    def __init__(
        self, results: Results, first: str, second: str, metric: str, tries: int = 1
    ) -> None:
        self.first, self.second, self.tries = first, second, tries
        self.title = f"{results.label(first)} against {results.label(second)}"
        datasets = results.datasets_of(first)
        self.family = with_holm(compare(results, [(first, second)], datasets, metric), tries)
        self.failures = sum(results.failures(d, n) for d in datasets for n in (first, second))
        self.overall = hodges_lehmann([one.difference.estimate for one in self.family])
        self.p = min(self.overall.p * tries, 1)
        self.gain = -results.metrics[metric].sign * self.overall.estimate

    @property
    def finding(self) -> str:
        """Over all its data sets: lead, lag, mixed, luck or untested."""
        if self.p < ALPHA:
            return "lead" if self.gain > 0 else "lag"
        shown = {"lead" if one.better else "lag" for one in self.family if one.better or one.worse}
        if shown:
            return shown.pop() if len(self.family) == 1 else "mixed"
        tested = not math.isnan(self.p) or any(one.tested for one in self.family)
        return "luck" if tested else "untested"


def comparison_table(results: Results, family: Sequence[Comparison], name: str) -> Tabular:
    """The test gets a column only where it differs between the rows."""
    mixed = len({one.design for one in family}) > 1
    rows = [
        [
            results.label(one.first),
            results.label(one.second),
            results.title(one.dataset),
            *[_TEST_NAMES[one.design]] * mixed,
            *one.cells,
        ]
        for one in family
    ]
    header = ["Method", "Against", "Data set", *["Test"] * mixed, *COLUMNS]
    return Tabular(name, header, rows, folded=len(rows) > 30)
