from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpcore.pipeline import costs
from gpcore.pipeline.jobs import _rectangles, blocks_of, cells_of
from gpcore.study.plan import Plan
from gpcore.study.settings.config import find_study
from gpcore.study.settings.study_file import load_study
from tests.study.folders import TREE, plan_of

pytestmark = pytest.mark.usefixtures("folder")


def runs_of(path):
    return [(key, cell) for key in path.parent.name.split("-") for cell in cells_of(path.name)]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_any_cells_are_cut_into_rectangles_without_overlap(cells):
    sides = _rectangles(sorted(cells))
    assert sorted((s, r) for splits, runs in sides for s in splits for r in runs) == sorted(cells)


@pytest.mark.parametrize("cores", [1, 2, 32, None])
@pytest.mark.parametrize("seconds", [0.01, 3, 500])
def test_every_run_is_in_exactly_one_block(cores, seconds):
    swept = TREE | {"sweep": {"max_depth": list(range(1, 12))}, "tune": "max_depth"}
    plan = plan_of(splits=7, runs=3, methods={"a": swept | {"seconds": seconds}, "b": swept})
    wanted = {(v.series.key, cell) for v in plan.variants + plan.tunings for cell in plan.cells(v)}
    found = Counter(run for path in blocks_of(plan, cores, True)[1] for run in runs_of(path))
    assert found == Counter(wanted)


def test_a_large_study_gets_jobs_of_minutes_and_a_small_one_still_fills_the_cores():
    plan = Plan("vrm", load_study(find_study("vrm")))
    each = {key: costs.seconds(plan, [variant]) for key, variant in plan.by_key.items()}
    for cores, longest in ((2, 225), (None, 450)):
        jobs = [sum(each[key] for key, _ in runs_of(path)) for path in blocks_of(plan, cores)[1]]
        assert max(jobs) < longest
        assert len(jobs) < 200
    assert len(blocks_of(plan_of(splits=40, methods={"tree": TREE | {"seconds": 1}}), 8)[1]) == 8
    assert len(blocks_of(plan_of(), 8, forks=True)[1]) == 1


@pytest.mark.parametrize("cores", [2, 8])
def test_the_cores_end_together_although_an_estimate_is_wrong(cores):
    methods = {"tree": TREE | {"seconds": 0.5}, "svm": {"estimator": "sklearn.svm.SVC"}}
    plan = plan_of(splits=20, runs=20, methods=methods)
    true_seconds, ends = {"tree": 0.35, "svm": 0.4}, [0.0] * cores
    new = blocks_of(plan, cores, forks=True)[1]
    for path in new:
        ends[ends.index(min(ends))] += true_seconds[path.parts[4]] * len(runs_of(path))
    assert max(ends) - min(ends) < 3
    assert len(new) < 10 * cores
    assert {path.parts[4] for path in new[:2]} == {"tree", "svm"}


def test_a_large_table_with_a_column_for_each_category_gets_more_memory():
    raw, expanded = (
        costs.megabytes(
            plan_of(datasets=["kdd99"], methods={"tree": TREE | {"input": input}}), "kdd99"
        )
        for input in ("raw", "standardised")
    )
    assert 1000 < raw < 2000 < expanded  # jobs have peaked at 1,000 and 1,900 MB


@pytest.mark.parametrize("seconds", [0.1, 200, 5000])
def test_a_cluster_job_asks_for_well_over_the_time_that_its_block_should_take(seconds):
    plan = plan_of(runs=40, methods={"tree": TREE | {"seconds": seconds}})
    for path in blocks_of(plan, None)[1]:
        assert 60 * costs.minutes(plan, path.parent.name) > 4 * seconds * len(runs_of(path))
