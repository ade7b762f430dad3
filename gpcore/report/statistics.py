"""The tests and intervals that reports use. All are two-sided; NaN means too little data."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
FEWEST_FOR_WILCOXON = 6  # with fewer pairs, no outcome reaches ALPHA
_MOST_FOR_EXACT = 50
_RESAMPLES = 5_000
_DIGITS = 12  # rates that are equal as fractions must tie, whatever their rounding errors


class SignedRanks(NamedTuple):
    positive: float
    negative: float
    p: float


class Difference(NamedTuple):
    """An estimate with its 95% interval, and the p-value of its being zero."""

    estimate: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


class Friedman(NamedTuple):
    mean_ranks: np.ndarray
    statistic: float
    p: float
    critical_difference: float


def wilcoxon(differences: ArrayLike) -> SignedRanks:
    """Wilcoxon's signed-rank test, which drops zero differences."""
    values = np.round(np.asarray(differences, dtype=float), _DIGITS)
    values = values[values != 0]
    ranks = stats.rankdata(np.abs(values))
    sums = float(ranks[values > 0].sum()), float(ranks[values < 0].sum())
    if len(values) > _MOST_FOR_EXACT:
        return SignedRanks(*sums, float(stats.wilcoxon(values, zero_method="wilcox").pvalue))
    # The exact chance of each doubled rank sum. Given ties, scipy takes seconds or approximates.
    chances = np.ones(1)
    for doubled in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, doubled)) + np.pad(chances, (doubled, 0))) / 2
    return SignedRanks(*sums, min(1.0, 2 * float(chances[: int(2 * min(sums)) + 1].sum())))


def corrected_t(differences: ArrayLike, test_to_train: float) -> Difference:
    """Nadeau and Bengio's t-test, which allows for the rows that random splits share."""
    values = np.round(np.asarray(differences, dtype=float), _DIGITS)
    count, mean = len(values), float(values.mean())
    if count < 2:
        return Difference(mean)
    if np.ptp(values) == 0:
        # Error counts are coarse, so a few splits can agree by chance. That gives no variance.
        return Difference(mean, p=1.0 if mean == 0 else math.nan)
    error = math.sqrt((1 / count + test_to_train) * values.var(ddof=1))
    return _student(mean, error, count - 1)


def stratified_mean(strata: Sequence[ArrayLike]) -> Difference:
    """The mean of the strata's means, with Welch and Satterthwaite's interval.

    The strata are taken as fixed, so only the variation within each one counts.
    """
    samples = [np.round(np.asarray(values, dtype=float), _DIGITS) for values in strata]
    mean = float(np.mean([values.mean() for values in samples]))
    counts = np.array([len(values) for values in samples])
    if counts.min() < 2 or not any(np.ptp(values) for values in samples):
        return Difference(mean)
    variances = np.array([values.var(ddof=1) for values in samples]) / counts
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return _student(mean, math.sqrt(variances.sum()) / len(samples), freedom)


def _student(mean: float, error: float, freedom: float) -> Difference:
    reach = float(stats.t.ppf(1 - ALPHA / 2, freedom)) * error
    p = 2 * float(stats.t.sf(abs(mean) / error, freedom))
    return Difference(mean, mean - reach, mean + reach, p)


def resample(values: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    return generator.choice(values, (_RESAMPLES, len(values)))


def interval(estimates: ArrayLike) -> tuple[float, float]:
    low, high = np.quantile(np.asarray(estimates), [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def mann_whitney(first: ArrayLike, second: ArrayLike) -> Difference:
    """The first median less the second, with a percentile bootstrap interval."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    estimate = float(np.median(a) - np.median(b))
    if math.comb(len(a) + len(b), len(a)) <= 2 / ALPHA or min(len(a), len(b)) < 2:
        return Difference(estimate)  # even samples that don't overlap could not reach ALPHA
    generator = np.random.default_rng(0)
    medians = [np.median(resample(sample, generator), axis=1) for sample in (a, b)]
    p = stats.mannwhitneyu(a, b).pvalue if np.ptp(np.concatenate([a, b])) else 1.0
    return Difference(estimate, *interval(medians[0] - medians[1]), float(p))


def paired_median(differences: ArrayLike) -> Difference:
    """The median of paired differences, with a bootstrap interval and Wilcoxon's p-value."""
    values = np.asarray(differences, dtype=float)
    estimate = float(np.median(values))
    if len(values) < FEWEST_FOR_WILCOXON:
        return Difference(estimate)
    medians = np.median(resample(values, np.random.default_rng(0)), axis=1)
    return Difference(estimate, *interval(medians), wilcoxon(values).p)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction over the tests that could be made."""
    corrected = np.array(p_values, dtype=float)
    rising = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]  # NaN sorts last
    scaled = corrected[rising] * np.arange(len(rising), 0, -1)
    corrected[rising] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def rank(losses: ArrayLike) -> np.ndarray:
    """Ranks within each row, from 1 for the lowest loss. Ties share their mean rank."""
    return stats.rankdata(np.round(np.asarray(losses, dtype=float), _DIGITS), axis=1)


def friedman(losses: ArrayLike) -> Friedman:
    """Friedman's test on a row a data set and a column a method, with Nemenyi's difference."""
    ranks = rank(losses)
    blocks, methods = ranks.shape
    all_tied = np.ptp(ranks) == 0
    statistic, p = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*ranks.T)
    quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    critical = quantile * math.sqrt(methods * (methods + 1) / (6 * blocks))
    return Friedman(ranks.mean(axis=0), float(statistic), float(p), float(critical))
