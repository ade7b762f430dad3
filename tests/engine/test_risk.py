import numpy as np
import pytest

from gpcore.engine.bins import BINS, assign_bins, best_edge, least_errors, tally, weight_above
from gpcore.engine.evaluation import new_evaluator
from gpcore.engine.machine import ADDRESS, FETCHING, MASK
from gpcore.engine.pareto import Contest, Ranking
from gpcore.engine.risk import RANKING_SHARE, WORST_RISK, new_meter, risk_of
from gpcore.engine.vicinity import MAX_SAMPLES, affordable, draw_vicinity
from tests import reference

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(70, 3))
LABELS = (ROWS[:, 0] + ROWS[:, 1] + RNG.normal(size=70) / 2 > 0).astype(int)
TREES = [reference.random_tree(RNG, ["add", "sub", "mul", "div"], 3, [], 3) for _ in range(25)]
GOOD = (0, 1, "add")


def vicinity_of(sigma2=0.1, samples=40, head=0, rows=ROWS, weights=1.0):
    return draw_vicinity(rows, LABELS, np.ones(70) * weights, sigma2, samples, head, 0)


def score(tree, vicinity, meter, survival=np.inf, front=np.inf):
    """Against two members: the tree is dominated from `front` up, and discarded from `survival`."""
    front = min(front, survival)
    ranking = Ranking(np.array([front, survival, 0]), np.zeros(3), np.array([0, 1, 0]))
    evaluator = new_evaluator(vicinity.columns, np.empty(0), len(tree))
    contest = Contest(ranking, 2 if front < np.inf else 0, 1 if survival < np.inf else -1)
    return risk_of(evaluator, meter, reference.plant([tree], 3).codes[0], contest)


def binned(outputs, weights, scale):
    bins, sums = np.zeros(2048, np.uint32), np.zeros(BINS, np.int64)
    assign_bins(np.resize(outputs, 2048), scale, bins)
    assert tally(bins[: len(weights)].copy(), weights, sums)
    return bins[: len(weights)], sums


def plain_risk(tree, vicinity):
    rows = vicinity.features.tolist()
    outputs = np.array([reference.interpret(tree, row, np.float32) for row in rows])
    return reference.least_error(outputs, vicinity.weights) / np.abs(vicinity.weights).sum()


def test_samples_scatter_around_each_row_with_the_stated_variance():
    vicinity = vicinity_of(0.25, 200)
    replicates = vicinity.features.reshape(200, 70, 3).astype(float)
    order = np.random.default_rng(0).permutation(70)
    noise = replicates - ROWS[order]
    assert noise.mean() == pytest.approx(0, abs=0.01)
    assert noise.var() == pytest.approx(0.25, rel=0.02)
    assert (np.abs(noise) > 1).mean() == pytest.approx(0.0455, abs=0.004)
    assert (vicinity.weights.reshape(200, 70) == 2 * LABELS[order] - 1).all()


def test_no_variance_leaves_the_rows_and_many_samples_are_capped():
    assert sorted(vicinity_of(0).features.tolist()) == sorted(ROWS.tolist())
    assert MAX_SAMPLES - 70 < len(vicinity_of(samples=10**6).weights) <= MAX_SAMPLES


def test_the_searches_of_many_classes_share_the_samples():
    rows = np.empty((10_000, 3))
    assert [affordable(rows, 200, count) for count in (1, 5, 10, 50, 1000)] == [50, 50, 25, 5, 1]
    assert affordable(ROWS, 200, 30) == 200


@pytest.mark.parametrize("weights", [1.0, np.linspace(0.1, 2, 70)])
@pytest.mark.parametrize(("search", "slack"), [("exact", 0), ("binned", 0.003), ("golden", 0.5)])
def test_each_threshold_search_against_trying_every_threshold(search, slack, weights):
    vicinity = vicinity_of(weights=weights)
    meter = new_meter(vicinity, search)
    for tree in TREES[:12]:
        risk, read = score(tree, vicinity, meter)
        assert read == 2800
        assert -1e-12 <= risk - plain_risk(tree, vicinity) <= slack + 1e-12


@pytest.mark.parametrize("weights", [1.0, np.linspace(0.1, 2, 70)])
@pytest.mark.parametrize("sigma2", [0.001, 1])
def test_later_samples_are_counted_at_a_threshold_that_the_earlier_ones_settle(sigma2, weights):
    vicinity = vicinity_of(sigma2, 200, weights=weights)
    meter = new_meter(vicinity, "binned")
    assert meter.n_binned == 32 * 70
    for tree in [GOOD, (*GOOD, "neg"), *TREES[:6]]:
        risk, read = score(tree, vicinity, meter)
        assert read == 14_000
        assert -1e-12 <= risk - plain_risk(tree, vicinity) <= 0.006


@pytest.mark.parametrize(("sigma2", "samples", "head"), [(0, 200, 0), (1, 32, 0), (1, 200, 150)])
def test_no_threshold_is_settled_on_few_samples_or_before_jump_out(sigma2, samples, head):
    vicinity = vicinity_of(sigma2, samples, head)
    assert new_meter(vicinity, "binned").n_binned == vicinity.head * 70


@pytest.mark.parametrize("heaviest", [1, 2**30])
def test_the_best_edge_against_trying_every_edge(heaviest):
    rng, scale = np.random.default_rng(1), (np.float32(3), np.float32(2))
    for count in [1, 2, 30, 2001] * 10:
        outputs = (3 + rng.standard_cauchy(count)).astype(np.float32)
        chance = np.where(outputs > 3 + rng.standard_cauchy(), *rng.random(2))
        signs = np.where(rng.random(count) < chance, 1, -1)
        weights = (signs * rng.integers(1, heaviest + 1, count)).astype(np.int32)
        bins, sums = binned(outputs, weights, scale)
        total, class_1 = np.abs(weights).sum(dtype=int), weights.clip(0).sum(dtype=int)
        least = reference.least_error(bins, weights)
        assert least_errors(sums, total) == least
        edge = best_edge(sums, scale)
        above, finite = weight_above(edge, outputs, weights)
        assert finite
        assert (class_1 - above if edge.sign > 0 else total - class_1 + above) == least


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_edge_lies_midway_between_classes_that_are_apart(sign):
    scale, weights = (np.float32(3), np.float32(1)), np.array([-sign, sign], np.int32)
    edge = best_edge(binned(np.array([1, 5], np.float32), weights, scale)[1], scale)
    assert edge == (3, pytest.approx(0, abs=0.002), sign)


@pytest.mark.parametrize("sample", [0, 140, 2239, 2240, 2304, 13_999])
@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
def test_one_sample_that_is_not_finite_gives_the_worst_risk(sample, value):
    vicinity = vicinity_of(0.1, 200)
    vicinity.columns[0, sample] = value
    assert score(GOOD, vicinity, new_meter(vicinity, "binned"))[0] == WORST_RISK


@pytest.mark.parametrize("search", ["binned", "exact", "golden"])
def test_an_output_that_overflows_gets_the_worst_risk(search):
    rows = ROWS.copy()
    rows[40, 0] = 1e30
    vicinity = vicinity_of(0, rows=rows)
    meter = new_meter(vicinity, search)
    assert score((0, 0, "mul"), vicinity, meter)[0] == WORST_RISK
    assert score((0, 0, "mul", 0, 0, "mul", "sub"), vicinity, meter)[0] == WORST_RISK
    assert score((0,), vicinity, meter)[0] < 0.5


@pytest.mark.parametrize("sigma2", [0.001, 1])
def test_early_exit_drops_the_hopeless_and_leaves_the_others_exact(sigma2):
    vicinity = vicinity_of(sigma2, 200)
    for tree in TREES:
        risk, _ = score(tree, vicinity, new_meter(vicinity, "binned"))
        assert score(tree, vicinity, new_meter(vicinity, "binned"), risk + 0.01) == (risk, 14_000)
        estimate, read = score(tree, vicinity, new_meter(vicinity, "binned"), risk - 0.1)
        assert estimate > risk - 0.1
        assert read <= 1120


def test_early_exit_remembers_a_tree_that_it_has_scored():
    vicinity = vicinity_of()
    meter = new_meter(vicinity, "binned")
    risk, _ = score(GOOD, vicinity, meter, 0.9)
    assert score(GOOD, vicinity, meter, 0.9) == (risk, 0)
    assert score((1, 0, "add"), vicinity, meter, 0.9) == (risk, 140)
    assert score((1, 0, "add"), vicinity, meter) == (risk, 2800)


def test_a_tree_that_is_clearly_dominated_gets_an_estimate():
    vicinity = vicinity_of(0.1, 200)
    for tree in TREES:
        risk, _ = score(tree, vicinity, new_meter(vicinity, "binned"))
        estimate, read = score(tree, vicinity, new_meter(vicinity, "binned"), front=risk - 0.05)
        assert 14_000 * RANKING_SHARE <= read < 14_000 / 4
        assert estimate == pytest.approx(risk, abs=0.05)
        close = score(tree, vicinity, new_meter(vicinity, "binned"), front=risk + 0.02)
        assert close == (risk, 14_000)


@pytest.mark.parametrize(("again", "read"), [(GOOD, 0), ((*GOOD, "neg", "neg"), 140)])
def test_an_estimate_is_recalled_only_for_a_tree_that_is_dominated_too(again, read):
    vicinity = vicinity_of(0.1, 200)
    meter = new_meter(vicinity, "binned")
    estimate, _ = score(GOOD, vicinity, meter, front=0.01)
    assert score(again, vicinity, meter, front=0.01) == (estimate, read)
    exact = score(GOOD, vicinity, new_meter(vicinity, "binned"))
    assert score(again, vicinity, meter, front=0.9) == exact
    assert estimate != exact[0]


def test_hard_first_samples_do_not_shut_out_a_child_that_is_as_good():
    vicinity = vicinity_of(0.01, 200)
    vicinity.columns[0, :140] = vicinity.columns[2, :140]
    meter = new_meter(vicinity, "binned")
    risk, _ = score(GOOD, vicinity, new_meter(vicinity, "binned"))
    assert score(GOOD, vicinity, new_meter(vicinity, "binned"), risk + 0.001)[1] == 140
    for _ in range(30):
        score(GOOD, vicinity, meter)
    meter.memory[:] = 0
    assert score(GOOD, vicinity, meter, risk + 0.001) == (risk, 14_000)


def test_on_a_large_table_narrow_clouds_decide_once_every_row_is_in():
    rows = np.random.default_rng(2).normal(size=(3001, 3))
    vicinity = draw_vicinity(rows, rows.sum(axis=1) > 0, np.ones(3001), 1e-4, 20, 0, 0)
    risk, read = score(GOOD, vicinity, new_meter(vicinity, "binned"))
    outputs = vicinity.features[:, :2].sum(axis=1)
    assert risk == pytest.approx(reference.least_error(outputs, vicinity.weights) / read, abs=0.002)
    assert score(GOOD, vicinity, new_meter(vicinity, "binned"), risk - 0.004)[1] <= 3001
    assert score(GOOD, vicinity, new_meter(vicinity, "binned"), risk + 0.02) == (risk, read)


def test_jump_out_skips_rows_far_from_the_boundary():
    vicinity = vicinity_of(0.01, 200, head=8)
    risk, read = score(GOOD, vicinity, new_meter(vicinity, "binned"))
    assert (read - 8 * 70) % 192 == 0
    assert read < 14_000 / 3
    assert risk == pytest.approx(plain_risk(GOOD, vicinity), abs=0.01)


@pytest.mark.parametrize(("samples", "head", "fetched"), [(200, 0, 2), (40, 0, 0), (200, 150, 0)])
def test_long_runs_of_samples_fetch_each_column_ahead_once(samples, head, fetched):
    vicinity = vicinity_of(0.1, samples, head)
    tree = reference.plant([(*GOOD, *GOOD, "mul", 0, "sub")], 3).codes[0]
    evaluator = new_evaluator(vicinity.columns, np.empty(0), len(tree))
    nobody = Contest(Ranking(np.zeros(3), np.zeros(3), np.array([0, 1, 0])), 0, -1)
    risk_of(evaluator, new_meter(vicinity, "binned"), tree, nobody)
    addresses = evaluator.program[evaluator.program[:, MASK] == FETCHING, ADDRESS]
    assert addresses.tolist() == [column.ctypes.data for column in vicinity.columns[:fetched]]
