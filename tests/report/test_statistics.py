import itertools
import math

import numpy as np
import pytest
from scipy import stats

from gpcore.report import statistics
from gpcore.report.ranking import indistinct_groups


def test_wilcoxon_with_eleven_wins_of_eleven():
    assert statistics.wilcoxon(range(1, 12)) == (66, 0, pytest.approx(2 / 2**11))


def test_wilcoxon_drops_zeros_and_shares_tied_ranks():
    # Ranks 1.5, 1.5, 3, 4. Of the 16 sign patterns, 3 have a negative sum of at most 1.5.
    assert statistics.wilcoxon([0, 0, 1, -1, 2, 3]) == (8.5, 1.5, pytest.approx(2 * 3 / 16))
    assert statistics.wilcoxon([0, 0]) == (0, 0, 1)
    assert statistics.wilcoxon([0, -2]) == (0, 1, 1)


@pytest.mark.parametrize(("count", "spread"), [(6, 3), (9, 3), (15, 10**6), (40, 10**6), (190, 9)])
def test_wilcoxon_agrees_with_scipy(count, spread):
    differences = np.random.default_rng(count).integers(-spread, 2 * spread, count)
    expected = stats.wilcoxon(differences, zero_method="wilcox")
    positive, negative, p = statistics.wilcoxon(differences)
    assert (min(positive, negative), p) == pytest.approx((expected.statistic, expected.pvalue))


def test_wilcoxon_sees_ties_through_rounding_errors():
    assert statistics.wilcoxon([0.3 - 0.2, 0.1 - 0.2, 0.1 + 0.2 - 0.3])[:2] == (1.5, 1.5)


def test_corrected_t_by_hand():
    # The mean is 3 and the variance 2.5, so the error is sqrt((1/5 + 1) * 2.5) and t is sqrt(3).
    # With 4 degrees of freedom, p = 1 - s * (3 - s**2) / 2 where s = t / sqrt(t**2 + 4).
    s, reach = math.sqrt(3 / 7), 2.776445 * math.sqrt(3)
    expected = (3, 3 - reach, 3 + reach, 1 - s * (3 - s**2) / 2)
    assert statistics.corrected_t([1, 2, 3, 4, 5], 1) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("differences", "p"), [([0.1], math.nan), ([0.1] * 3, math.nan), ([0, 0], 1)]
)
def test_corrected_t_claims_nothing_without_a_variance(differences, p):
    assert statistics.corrected_t(differences, 1).p == pytest.approx(p, nan_ok=True)


def test_holm_counts_only_the_tests_that_were_made():
    corrected = statistics.holm([0.01, math.nan, 0.04, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, math.nan, 0.06, 0.06, 0.02], nan_ok=True)


def test_friedman_by_hand():
    # Rank sums 5, 8, 11 give 12 / (4 * 3 * 4) * 210 - 3 * 4 * 4 = 4.5, on 2 degrees of freedom.
    test = statistics.friedman([[1, 2, 3], [1, 2, 3], [1, 3, 2], [2, 1, 3]])
    assert list(test.mean_ranks) == [1.25, 2, 2.75]
    assert (test.statistic, test.p) == pytest.approx((4.5, math.exp(-4.5 / 2)))
    assert statistics.friedman(np.ones((4, 3))).p == 1


@pytest.mark.parametrize(("methods", "quantile"), [(3, 2.343), (4, 2.569), (10, 3.164)])
def test_nemenyi_matches_its_tabled_quantiles(methods, quantile):
    test = statistics.friedman(np.tile(np.arange(methods), (14, 1)))
    expected = quantile * math.sqrt(methods * (methods + 1) / (6 * 14))
    assert test.critical_difference == pytest.approx(expected, abs=0.001)


def test_bars_join_only_the_longest_runs_of_close_ranks():
    assert indistinct_groups([1, 1.5, 1.9, 2.6, 5], 1) == [(0, 2), (2, 3)]


def test_mann_whitney_on_samples_that_do_not_overlap():
    test = statistics.mann_whitney([11, 12, 13, 14, 15], [1, 2, 3, 4, 5])
    assert (test.estimate, test.p) == (10, pytest.approx(2 / 252))
    assert 6 <= test.low < 10 < test.high <= 14


def test_mann_whitney_is_not_made_where_it_could_never_reject():
    assert math.isnan(statistics.mann_whitney([7, 8, 9], [1, 2, 3]).p)
    assert statistics.mann_whitney([0.5] * 9, [0.5] * 9) == (0, 0, 0, 1)


def test_bootstrap_interval_has_the_width_that_theory_gives():
    generator = np.random.default_rng(0)
    test = statistics.mann_whitney(*generator.normal(size=(2, 500)))
    assert test.high - test.low == pytest.approx(2 * 1.96 * math.sqrt(math.pi / 500), rel=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_mann_whitney_with_ties_agrees_with_trying_every_division(seed):
    a, b = np.split(np.random.default_rng(seed).integers(4, size=11), [5])
    ranks = stats.rankdata([*a, *b]) - 6
    sums = np.abs([sum(chosen) for chosen in itertools.combinations(ranks, 5)])
    assert statistics.mann_whitney(a, b).p == pytest.approx(np.mean(sums >= abs(ranks[:5].sum())))


def test_a_few_tied_seeds_are_not_significant():
    assert statistics.mann_whitney([0.1] * 6, [0.2] * 4 + [0.1] * 2).p == pytest.approx(2 / 33)


@pytest.mark.parametrize("count", [6, 11, 30])
def test_the_interval_of_hodges_and_lehmann_ends_where_wilcoxons_test_rejects(count):
    values = np.random.default_rng(count).normal(size=count)
    estimate, low, high, _ = statistics.hodges_lehmann(values)
    assert low < estimate < high
    shifts = low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9
    rejected = [stats.wilcoxon(values - shift).pvalue < 0.05 for shift in shifts]
    assert rejected == [True, False, False, True]


def test_diebold_mariano_by_hand():
    # The autocovariances are 2 and 0.8, so the plain statistic is 3 / sqrt(3.6 / 5). Harvey's
    # factor for two steps is sqrt((5 + 1 - 4 + 2 / 5) / 5).
    statistic = 3 / math.sqrt(3.6 / 5) * math.sqrt(2.4 / 5)
    assert statistics.diebold_mariano([1, 2, 3, 4, 5]).p == pytest.approx(
        2 * stats.t.sf(statistic, 4)
    )
    assert math.isnan(statistics.diebold_mariano([1, 2]).p)


def test_one_stratum_gives_students_interval():
    values = [0.1, 0.4, 0.2, 0.7]
    test = stats.ttest_1samp(values, 0)
    expected = (0.35, *test.confidence_interval(), test.pvalue)
    assert statistics.stratified_mean([values]) == pytest.approx(expected)


def test_the_stratified_interval_covers_the_truth_19_times_in_20():
    # The data sets differ in effect, noise and splits. Only the noise should widen the interval.
    generator = np.random.default_rng(0)
    effects, noises, counts = (-0.02, 0.001, 0.04), (0.002, 0.005, 0.02), (15, 15, 6)
    covered = []
    for _ in range(1000):
        strata = list(map(generator.normal, effects, noises, counts))
        _, low, high, _ = statistics.stratified_mean(strata)
        covered.append(low < np.mean(effects) < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("strata", [[[1, 3], [4]], [[2, 2], [4, 4]]])
def test_a_stratified_interval_needs_variation_that_it_can_measure(strata):
    estimate, *rest = statistics.stratified_mean(strata)
    assert estimate == 3
    assert np.isnan(rest).all()


@pytest.mark.parametrize("count", [6, 11, 40])
def test_the_sign_flip_test_is_scipys_and_its_interval_holds_what_it_accepts(count):
    values = np.random.default_rng(count).normal(0.3, size=count)
    found = statistics.sign_flip(values)
    expected = stats.permutation_test([values], np.mean, permutation_type="samples", rng=0)
    assert found.p == pytest.approx(expected.pvalue, abs=1e-12 if count < 14 else 0.02)
    for end, outward in ((found.low, -1e-6), (found.high, 1e-6)):
        assert statistics.sign_flip(values - end - outward).p < 0.05
        assert statistics.sign_flip(values - end + outward).p >= 0.05
    assert np.isnan(statistics.sign_flip(values[:5]).p)
