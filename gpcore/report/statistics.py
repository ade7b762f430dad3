"""The tests and intervals that reports use. All are two-sided; NaN means too little data."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
FEWEST_FOR_WILCOXON = 6  # with fewer pairs, no outcome reaches ALPHA
_MOST_FOR_EXACT = 100  # values in a test
_RESAMPLES = 5_000
_FLIP_BITS = 15  # a sign-flip test tries up to 2 ** 15 ways, so its least p is 0.00006
_DIGITS = 12  # rates that are equal as fractions must tie, whatever their rounding errors


class SignedRanks(NamedTuple):
    positive: float
    negative: float
    p: float


class Difference(NamedTuple):
    """An estimate with its 95% interval, and where there is a test, the p-value of zero."""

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
    chances = _signed_rank_chances((2 * ranks).astype(int))  # a tied rank may end in a half
    return SignedRanks(*sums, min(1.0, 2 * float(chances[: int(2 * min(sums)) + 1].sum())))


def _signed_rank_chances(ranks: np.ndarray) -> np.ndarray:
    """The exact chance of each sum of ranks. Given ties, scipy takes seconds or approximates."""
    chances = np.ones(1)
    for step in ranks:
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return chances


def hodges_lehmann(differences: ArrayLike) -> Difference:
    """The typical paired difference, with the interval and p-value of Wilcoxon's test.

    Like that test it drops zero differences, so that the three never disagree.
    """
    pairs = np.round(np.asarray(differences, dtype=float), _DIGITS)
    p = wilcoxon(pairs).p if len(pairs) >= FEWEST_FOR_WILCOXON else math.nan
    values = pairs[pairs != 0]
    if len(values) == 0:
        return Difference(0.0 if len(pairs) else math.nan, p=p)
    means = np.sort(np.add.outer(values, values)[np.triu_indices(len(values))]) / 2
    estimate = float(np.median(means))
    if len(values) < FEWEST_FOR_WILCOXON:
        return Difference(estimate, p=p)
    chances = _signed_rank_chances(np.arange(1, len(values) + 1))
    tail = np.count_nonzero(chances.cumsum() <= ALPHA / 2)
    return Difference(estimate, float(means[tail - 1]), float(means[-tail]), p)


def corrected_t(differences: ArrayLike, test_to_train: float) -> Difference:
    """Nadeau and Bengio's t-test, which allows for the rows that random splits share."""
    values = np.round(np.asarray(differences, dtype=float), _DIGITS)
    count, mean = len(values), float(values.mean()) if len(values) else math.nan
    if count < 2:
        return Difference(mean)
    if np.ptp(values) == 0:
        # Error counts are coarse, so a few splits can agree by chance. That gives no variance.
        return Difference(mean, p=1.0 if mean == 0 else math.nan)
    error = math.sqrt((1 / count + test_to_train) * values.var(ddof=1))
    return _student(mean, error, count - 1)


def sign_flip(differences: ArrayLike) -> Difference:
    """The mean of independent paired differences, with Fisher's sign-flip test and its interval.

    The test is exact: if the two sides are alike, each difference could as well have had the other
    sign. Flipping a subset lowers the total just when the subset's mean is above zero, so the
    subsets' means give both the p-value and the interval (Hartigan, 1969). Of many subsets, a fixed
    random sample is taken.
    """
    values = np.round(np.asarray(differences, dtype=float), _DIGITS)
    count, mean = len(values), float(values.mean()) if len(values) else math.nan
    if 2 ** min(count, 64) <= 2 / ALPHA:
        return Difference(mean)
    if count <= _FLIP_BITS:
        subsets = (np.arange(1, 2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    else:
        subsets = np.random.RandomState(0).randint(2, size=(2**_FLIP_BITS - 1, count), dtype=bool)
        subsets = subsets[subsets.any(axis=1)]
    totals = np.einsum("ij,j->i", subsets, values)
    means, ways = np.sort(np.round(totals / subsets.sum(axis=1), _DIGITS - 2)), len(subsets) + 1
    p = min(1.0, 2 * (1 + min(np.sum(means <= 0), np.sum(means >= 0))) / ways)
    tail = math.ceil(ALPHA / 2 * ways) - 1
    return Difference(mean, float(means[tail - 1]), float(means[-tail]), float(p))


def diebold_mariano(differences: ArrayLike) -> Difference:
    """The test for successive periods, with Harvey, Leybourne and Newbold's correction.

    It allows for likeness between neighbouring periods. Unlikeness, which a few periods often show
    by chance, does not narrow the interval.
    """
    values = np.round(np.asarray(differences, dtype=float), _DIGITS)
    count, mean = len(values), float(values.mean())
    if count < 3 or np.ptp(values) == 0:
        return Difference(mean, p=math.nan if values.any() else 1.0)
    centred = values - mean
    squares = centred @ centred + 2 * max(centred[1:] @ centred[:-1], 0)
    return _student(mean, math.sqrt(squares / ((count - 1) * (count - 2))), count - 1)


def stratified_mean(strata: Sequence[ArrayLike], test_to_train: ArrayLike = 0) -> Difference:
    """The mean of the strata's means, with Welch and Satterthwaite's interval.

    The strata are taken as fixed, so only the variation within each one counts. Where its
    values are of splits that share rows, `test_to_train` corrects that as in `corrected_t`.
    """
    samples = [np.round(np.asarray(values, dtype=float), _DIGITS) for values in strata]
    mean = float(np.mean([values.mean() for values in samples]))
    counts = np.array([len(values) for values in samples])
    if counts.min() < 2 or not any(np.ptp(values) for values in samples):
        return Difference(mean)
    variances = np.array([values.var(ddof=1) for values in samples])
    variances *= 1 / counts + np.asarray(test_to_train)
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return _student(mean, math.sqrt(variances.sum()) / len(samples), freedom)


def _student(mean: float, error: float, freedom: float) -> Difference:
    reach = float(stats.t.ppf(1 - ALPHA / 2, freedom)) * error
    p = 2 * float(stats.t.sf(abs(mean) / error, freedom))
    return Difference(mean, mean - reach, mean + reach, p)


def bootstrap_medians(contrast: Callable[..., Any], *samples: ArrayLike) -> Difference:
    """A function of the samples' medians, with a percentile bootstrap interval."""
    generator = np.random.default_rng(0)
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    draws = [np.median(generator.choice(a, (_RESAMPLES, len(a))), axis=1) for a in arrays]
    low, high = np.quantile(contrast(*draws), [ALPHA / 2, 1 - ALPHA / 2])
    return Difference(float(contrast(*map(np.median, arrays))), float(low), float(high))


def mann_whitney(first: ArrayLike, second: ArrayLike) -> Difference:
    """The first median less the second, with a bootstrap interval."""
    a, b = (np.round(np.asarray(sample, dtype=float), _DIGITS) for sample in (first, second))
    if math.comb(len(a) + len(b), len(a)) <= 2 / ALPHA or min(len(a), len(b)) < 2:
        # Even samples that don't overlap could not reach ALPHA.
        return Difference(float(np.median(a) - np.median(b)))
    return bootstrap_medians(np.subtract, a, b)._replace(p=_rank_sum_p(a, b))


def rank_biserial(first: ArrayLike, second: ArrayLike) -> float:
    """The effect that Mann and Whitney test, from -1 to 1. The medians may lie the other way."""
    a, b = (np.round(np.asarray(sample, dtype=float), _DIGITS) for sample in (first, second))
    ranks = stats.rankdata(np.concatenate([a, b]))
    return 2 * float(ranks[: len(a)].mean() - ranks[len(a) :].mean()) / len(ranks)


def _rank_sum_p(a: np.ndarray, b: np.ndarray) -> float:
    """Exact for few values, ties included, where scipy approximates."""
    ranks = (2 * stats.rankdata(np.concatenate([a, b]))).astype(int)
    if len(ranks) > _MOST_FOR_EXACT:
        return float(stats.mannwhitneyu(a, b).pvalue) if np.ptp(ranks) else 1.0
    ways = np.zeros((len(a) + 1, ranks.sum() + 1))  # to pick so many ranks, with such a sum
    ways[0, 0] = 1
    for step in ranks:
        ways[1:, step:] += ways[:-1, :-step].copy()
    distances = np.abs(np.arange(ways.shape[1]) - len(a) * (len(ranks) + 1))
    return float(ways[-1, distances >= distances[ranks[: len(a)].sum()]].sum() / ways[-1].sum())


def proportion(happened: ArrayLike) -> Difference:
    """The share that are true, with Clopper and Pearson's interval."""
    test = stats.binomtest(int(np.count_nonzero(happened)), np.size(happened))
    return Difference(test.statistic, *test.proportion_ci(1 - ALPHA))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction over the tests that could be made."""
    corrected = np.array(p_values, dtype=float)
    rising = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]  # NaN sorts last
    scaled = corrected[rising] * np.arange(len(rising), 0, -1)
    corrected[rising] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def row_ranks(losses: ArrayLike) -> np.ndarray:
    """Ranks within each row, from 1 for the lowest loss. Ties share their mean rank."""
    return stats.rankdata(np.round(np.asarray(losses, dtype=float), _DIGITS), axis=1)


def friedman(losses: ArrayLike) -> Friedman:
    """Friedman's test on a row a data set and a column a method, with Nemenyi's difference."""
    ranks = row_ranks(losses)
    blocks, methods = ranks.shape
    all_tied = np.ptp(ranks) == 0
    statistic, p = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*ranks.T)
    quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    critical = quantile * math.sqrt(methods * (methods + 1) / (6 * blocks))
    return Friedman(ranks.mean(axis=0), float(statistic), float(p), float(critical))
